"""Values at which a leg has no length, as Diesel's heating has at a cut-off ratio of 1."""

from collections.abc import Mapping
from contextlib import suppress

from cycles.errors import InputError
from cycles.solving.numeric.solution import Solution, Solver

_STEP = 1e-5


def moved(solution: Solution, solve: Solver) -> tuple[Solution, dict[str, float]]:
    """A solution close by in which as many legs as can be have a length, and the steps that lead to it."""
    if solution.beside:
        return solution.beside[0], {}
    values, steps = solution.values, dict[str, float]()
    for name, value in values.items():
        for step in (_STEP * value, -_STEP * value) if _lack(solution) else ():
            with suppress(InputError):
                other = solve(_stepped(values, steps | {name: step}, 1))
                if _lack(other) < _lack(solution):
                    solution, steps[name] = other, step
                    break
    return solution, steps


def approach(empty: Solution, solve: Solver) -> None:
    """Give an empty loop the solutions beside it, whose limit it is, or refuse it."""
    if not empty.heat_out > 1e-9 * empty.scale:  # Where heat only leaves, W/Q_in has no limit.
        near, steps = moved(empty, solve)
        with suppress(InputError):
            far = solve(_stepped(empty.values, steps, 2))
            if not near.is_empty and abs(far.efficiency - near.efficiency) < 1e-3:
                empty.beside = near, far
                return
    if all(path.is_vertical for path in empty.paths):
        raise InputError("The volume never changes in this loop, so it does no work.")
    raise InputError("No heat enters this loop, so it is neither an engine nor a heat pump.")


def _lack(solution: Solution) -> int:
    return sum(path.direction == 0 for path in solution.paths) + solution.is_empty


def _stepped(values: Mapping[str, float], steps: Mapping[str, float], times: int) -> dict[str, float]:
    return {name: value + times * steps.get(name, 0) for name, value in values.items()}
