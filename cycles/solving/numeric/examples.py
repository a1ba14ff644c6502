"""Numbers for the symbols that have none, which tell the algebra which way each leg runs."""

import random
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import numpy as np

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
        odd = oddness(found[-1])
        if not any(odd[:1] if is_chosen(found[-1], unset, hints) else odd):
            return found[-1]
    if found:
        return min(found, key=oddness)
    message, guess = refusals[0]
    if len({other for other, _ in refusals}) > 1:  # Its numbers may come from the guess.
        taken = ", ".join(f"{name} = {value:.4g}" for name, value in guess.items())
        common = Counter(other for other, _ in refusals).most_common(1)[0]
        trial = (
            f"No values of {', '.join(unset)} were found that give this cycle. With the trial values {taken}:"
        )
        message = common[0] if common[1] > _TRIES / 2 else f"{trial} {message}"
    raise InputError(message)


def is_chosen(solution: Solution, unset: Collection[str], hints: Mapping[str, float]) -> bool:
    """Whether the legs' directions or the user's example settle the case, however odd it is."""
    numbers = {
        each.name: value for each, value in solution.numbers.items() if each.is_Symbol and not each.is_Dummy
    }
    followed = [numbers[name] == hints[name] for name in unset if name in hints]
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


def oddness(solution: Solution) -> tuple[bool, int, int, bool]:
    """Whether it has no COP, how many symbols belie their names, its doubling back, and if it takes work."""
    named = {
        name.name: value for name, value in solution.numbers.items() if name.is_Symbol and not name.is_Dummy
    }
    temperatures, volumes = (
        [solution.numbers[getattr(x, y)] for x in solution.plans[0].corners] for y in "TV"
    )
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
