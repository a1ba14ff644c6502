"""Numbers for the symbols that have none, which tell the algebra which way each leg runs."""

import random
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence

from cycles.errors import InputError
from cycles.solving.solution import Solution

_TRIES, _TRIES_FOR_A_BETTER_ONE = 150, 60
_TYPICAL = {
    r"T_?(h|hot|max|high)": 700.0,
    r"T_crit": 130.0,
    r"T.*": 300.0,
    r"V_?(min|low)": 1e-4,
    r"V.*|span": 1e-3,
    r"P_?(h|max|high)": 3e5,
    r"P.*": 1e5,
    r"n": 0.04,
    r"a": 0.1,
    r"b": 3e-5,
    r"gamma": 1.5,
    r"c_?[v0]": 20.0,
    r"c_?1": 5e-3,
    r"c_?[2-9]": 1e-8,
    r"K.*|omega": 0.1,
    r"(eta|eps).*": 0.85,
    r"r": 3.0,
    r".*": 1.8,
}
_NARROW = ("gamma", "a", "b", "omega", "T_crit")


def check_names(values: Mapping[str, float]) -> None:
    """Refuse values that contradict what their names say."""
    for low, high in (("T_c", "T_h"), ("V_min", "V_max"), ("P_min", "P_max")):
        if low in values and high in values and values[high] <= values[low]:
            raise InputError(f"{high} must be above {low}, but {values[high]:g} <= {values[low]:g}.")


def find_example(
    solve: Callable[[Mapping[str, float]], Solution], unset: Sequence[str], hints: Mapping[str, float]
) -> Solution:
    """The most ordinary solution found: true to its symbols' names, without crossings, and an engine."""
    found: list[Solution] = []
    refusals: list[tuple[str, dict[str, float]]] = []
    for attempt, guess in enumerate(_guesses(unset, hints)):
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


def _guesses(unset: Sequence[str], hints: Mapping[str, float]) -> Iterator[dict[str, float]]:
    first = {name: hints.get(name) or _typical(name) for name in unset}
    yield first
    chance = random.Random(0)
    for attempt in range(1, _TRIES):
        spread = 0.3 + 30 * (attempt / _TRIES) ** 4
        yield {
            name: value * 2 ** chance.gauss(0, 0.1 if name in _NARROW else spread * (chance.random() < 0.7))
            for name, value in first.items()
        }


def _typical(name: str) -> float:
    value = next(value for names, value in _TYPICAL.items() if re.fullmatch(names, name))
    numbered = re.fullmatch(r"[TVP]_?([1-9])", name)
    # No two symbols may agree by chance, or a clash between them would pass unseen.
    return (
        value
        * (1 + zlib.crc32(name.encode()) % 997 / 2e4)
        * (1.4 ** (int(numbered[1]) - 1) if numbered else 1)
    )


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
