"""Numbers for the symbols that have none, which tell the algebra which way each leg runs."""

import random
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain

import numpy as np

from cycles.errors import InputError
from cycles.inputs.parameters import LIMITS, Parameter
from cycles.solving.numeric.solution import Solution, Solver

_TRIES, _TRIES_FOR_A_BETTER_ONE = 150, 60


def check_names(values: Mapping[str, float]) -> None:
    """Refuse values that contradict what their names say."""
    for low, high in LIMITS.values():
        if low in values and high in values and values[high] <= values[low]:
            raise InputError(f"{high} must be above {low}, but {values[high]:g} <= {values[low]:g}.")


def find_example(
    solve: Solver,
    unset: Mapping[str, Parameter],
    hints: Mapping[str, float],
    narrow: Collection[str],
    will_do: Callable[[Solution], bool] = lambda _: False,
) -> Solution:
    """The most ordinary solution found: true to its symbols' names, without crossings, and an engine.

    The search starts from `hints` or else typical values, and keeps the `narrow` symbols near them.
    It also ends at one that `will_do`.
    """
    found: list[Solution] = []
    refusals: dict[str, list[list[float]]] = defaultdict(list)  # The guesses that met each message.
    guesses = _guesses(unset, hints, narrow)
    for attempt, guess in enumerate(chain([first := next(guesses)], guesses)):
        if found and attempt > _TRIES_FOR_A_BETTER_ONE:
            break
        try:
            found.append(solution := solve(guess))
        except InputError as error:
            refusals[str(error)].append([*guess.values()])
            continue
        if will_do(solution) or not any(
            oddness(solution)[: 1 if is_chosen(solution, unset, hints) else None]
        ):
            return solution
    if found:
        return min(found, key=oddness)
    message, met = max(refusals.items(), key=lambda each: len(each[1]))
    # A message that stays while every symbol moves quotes none of the guessed numbers.
    if len(met) > _TRIES / 2 and (np.ptp(met, axis=0) > 0.01 * np.abs(met).min(axis=0)).all():
        raise InputError(message)
    taken = ", ".join(f"{name} = {value:.4g}" for name, value in first.items())
    raise InputError(
        f"No values of {', '.join(unset)} were found that give this cycle. "
        f"The first trial was {taken}. {next(iter(refusals))}"
    )


def is_chosen(solution: Solution, unset: Collection[str], hints: Mapping[str, float]) -> bool:
    """Whether the legs' directions or the user's example settle the case, however odd it is."""
    followed = [solution.values[name] == hints[name] for name in unset if name in hints]
    return all(leg.direction for leg in solution.description.legs) or (bool(followed) and all(followed))


def _guesses(
    unset: Mapping[str, Parameter], hints: Mapping[str, float], narrow: Collection[str]
) -> Iterator[dict[str, float]]:
    first = {name: hints.get(name) or _typical(name, declared) for name, declared in unset.items()}
    yield first
    chance = random.Random(0)
    for attempt in range(1, _TRIES):
        spread, alone = 0.3 + 30 * (attempt / _TRIES) ** 4, list(first)[attempt // 2 % len(first)]
        # Every other guess moves one symbol far, since often only one stands in the way.
        widths = {x: spread * (chance.random() < 0.7) if attempt % 2 else 2.0 * (x == alone) for x in first}
        yield {
            x: value * 2 ** chance.gauss(0, 0.1 if x in narrow else widths[x]) for x, value in first.items()
        }


def _typical(name: str, declared: Parameter) -> float:
    # No two symbols may agree by chance, or a clash between them would pass unseen.
    return declared.typical * (1 + zlib.crc32(name.encode()) % 997 / 2e4)


@np.errstate(all="ignore")
def oddness(solution: Solution) -> tuple[bool, int, int, bool]:
    """Whether it has no COP, how many symbols belie their names, its doubling back, and if it takes work."""
    named, corners = solution.values, solution.plans[0].corners
    temperatures, volumes = ([solution.numbers[getattr(x, name)] for x in corners] for name in "TV")
    extremes = dict(zip((*LIMITS["T"], *LIMITS["V"]), (*_range(temperatures), *_range(volumes)), strict=True))
    misnamed = sum(abs(named[name] / value - 1) > 1e-9 for name, value in extremes.items() if name in named)
    misnamed += named.get("r", 2) < 1
    paths = solution.paths[: len(volumes)]
    moves = [path.direction for path in paths if not path.is_vertical]
    heats = [each.heat for each in solution.stretches if each.heat and each.path.plan is paths[0].plan]
    has_throttle = any(path.law.only_direction for path in paths)  # Which only a refrigerator wants.
    crossings = _crossings(np.log(volumes) + 1j * np.log(temperatures))
    return (
        solution.lacks_reservoirs,
        misnamed,
        _turns(moves) + _turns(heats) - 4 + crossings,
        solution.is_reversed != has_throttle,
    )


def _range(values: Sequence[float]) -> tuple[float, float]:
    return min(values), max(values)


def _crossings(points: np.ndarray) -> int:
    """How often the polygon through these points crosses itself."""
    steps = np.roll(points, -1) - points
    start, end = ((np.conj(steps)[:, None] * (x - points[:, None])).imag for x in (points, points + steps))
    straddles = start * end < -1e-18
    return int(np.sum(straddles & straddles.T)) // 2


def _turns(changes: Sequence[float]) -> int:
    return max(2, sum(change * changes[index - 1] < 0 for index, change in enumerate(changes)))
