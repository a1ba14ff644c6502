"""Numbers for the symbols that have none, which tell the algebra which way each leg runs."""

import random
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from cycles.errors import InputError
from cycles.inputs.parameters import LIMITS, Parameter
from cycles.solving.numeric.solution import Solution

_TRIES, _TRIES_FOR_A_BETTER_ONE = 150, 60


def check_names(values: Mapping[str, float]) -> None:
    """Refuse values that contradict what their names say."""
    for low, high in LIMITS.values():
        if low in values and high in values and values[high] <= values[low]:
            raise InputError(f"{high} must be above {low}, but {values[high]:g} <= {values[low]:g}.")


def find_example(
    solve: Callable[[Mapping[str, float]], Solution],
    unset: Mapping[str, Parameter],
    hints: Mapping[str, float],
    narrow: Collection[str],
) -> Solution:
    """The most ordinary solution found: true to its symbols' names, without crossings, and an engine.

    The search starts from `hints` or else typical values, and keeps the `narrow` symbols near them.
    """
    found: list[Solution] = []
    refusals: list[tuple[str, dict[str, float]]] = []
    for attempt, guess in enumerate(_guesses(unset, hints, narrow)):
        if found and attempt > _TRIES_FOR_A_BETTER_ONE:
            break
        try:
            found.append(solve(guess))
        except InputError as error:
            refusals.append((str(error), guess))
            continue
        if all(leg.direction for leg in found[-1].described) or not any(_oddness(found[-1])):
            return found[-1]
    if found:
        return min(found, key=_oddness)
    message, guess = refusals[0]
    if sum(other == message for other, _ in refusals) < _TRIES / 2:  # Its numbers come from the guess.
        taken = ", ".join(f"{name} = {value:.4g}" for name, value in guess.items())
        message += f" (This is with {taken}; other values failed too.)"
    raise InputError(message)


def _guesses(
    unset: Mapping[str, Parameter], hints: Mapping[str, float], narrow: Collection[str]
) -> Iterator[dict[str, float]]:
    first = {name: hints.get(name) or _typical(name, declared) for name, declared in unset.items()}
    yield first
    chance = random.Random(0)
    for attempt in range(1, _TRIES):
        spread = 0.3 + 30 * (attempt / _TRIES) ** 4
        yield {
            name: value * 2 ** chance.gauss(0, 0.1 if name in narrow else spread * (chance.random() < 0.7))
            for name, value in first.items()
        }


def _typical(name: str, declared: Parameter) -> float:
    # No two symbols may agree by chance, or a clash between them would pass unseen.
    return declared.typical * (1 + zlib.crc32(name.encode()) % 997 / 2e4)


def _oddness(solution: Solution) -> tuple[int, int, bool]:
    named = {name.name: value for name, value in solution.numbers.items()}
    temperatures = [solution.numbers[each.T] for each in solution.plan.corners]
    volumes = [solution.numbers[each.V] for each in solution.plan.corners]
    extremes = {
        "T_c": min(temperatures),
        "T_h": max(temperatures),
        "V_min": min(volumes),
        "V_max": max(volumes),
    }
    misnamed = sum(abs(named[name] / value - 1) > 1e-9 for name, value in extremes.items() if name in named)
    misnamed += named.get("r", 2) < 1
    moves = [solution.direction(path) for path in solution.paths if not path.is_vertical]
    heats = [stretch.heat for stretch in solution.stretches if stretch.heat]
    return misnamed, _turns(moves) + _turns(heats) - 4, solution.is_reversed


def _turns(changes: Sequence[float]) -> int:
    return max(2, sum(change * changes[index - 1] < 0 for index, change in enumerate(changes)))
