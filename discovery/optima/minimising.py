"""Sequential quadratic programming, for a problem whose every part comes from one evaluation."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import scipy

STEP = 1e-6  # for derivatives, in unknowns of order one
PATIENCE = 25  # iterations, over which progress is measured

# For a stack of points: each one's objective, its rules, which may not be negative, and its equalities.
Problem = Callable[[np.ndarray], tuple[Any, np.ndarray, np.ndarray]]


class _Iterate(NamedTuple):
    """A `point`, its objective, and the most by which it breaks a rule or an equality."""

    point: np.ndarray
    objective: float
    breach: float

    @property
    def merit(self) -> float:
        return self.objective + self.breach if math.isfinite(self.objective + self.breach) else math.inf


def minimised(
    problem: Problem, start: Any, bounds: Any, slack: float, enough: float = 0.0, **options: float
) -> tuple[np.ndarray, bool]:
    """The best point that keeps the rules and equalities within `slack`, and True; or the last, and False.

    `bounds` are a row of lowest and a row of highest values. With `enough`, the search ends once it gains
    less than that in PATIENCE iterations, and its best point is then moved onto the rules.
    """
    tried = _iterates(problem, np.clip(start, *bounds), bounds, enough, options)
    if enough and (best := min(tried, key=lambda each: each.merit)).breach >= slack:
        mending = {"ftol": slack / 2, "maxiter": 10}
        tried += _iterates(problem, best.point, bounds, 0, mending, weight=0)
    sound = [each for each in tried if each.breach < slack and each.merit < math.inf]
    return min(sound, key=lambda each: each.objective, default=tried[-1]).point, bool(sound)


def _iterates(
    problem: Problem, start: np.ndarray, bounds: Any, enough: float, options: Any, weight: float = 1
) -> list[_Iterate]:
    """The points that SLSQP passes through, with this `weight` on the objective."""

    @lru_cache(maxsize=1)
    def values(point: bytes) -> list[Any]:
        return [each[0] for each in problem(np.frombuffer(point)[None])]

    @lru_cache(maxsize=1)
    def slopes(point: bytes) -> list[np.ndarray]:
        nudges, count = STEP * np.eye(len(start)), len(start)
        parts = problem(np.frombuffer(point) + np.vstack([nudges, -nudges]))
        return [np.ascontiguousarray((each[:count] - each[count:]).T / (2 * STEP)) for each in parts]

    def part(place: int, factor: float = 1) -> dict[str, Any]:
        return {
            "fun": lambda x: factor * values(x.tobytes())[place],
            "jac": lambda x: factor * slopes(x.tobytes())[place],
        }

    tried: list[_Iterate] = []

    def keep(x: np.ndarray) -> None:
        objective, rules, equalities = values(x.tobytes())
        tried.append(_Iterate(x.copy(), objective, np.concatenate([[0], -rules, abs(equalities)]).max()))
        merits = [each.merit for each in tried]
        if enough and min(merits[:-PATIENCE], default=math.inf) - min(merits) < enough:
            raise StopIteration

    with np.errstate(all="ignore"), suppress(StopIteration):
        last = scipy.optimize.minimize(
            **part(0, weight),
            x0=start,
            method="SLSQP",
            bounds=np.transpose(bounds),
            constraints=[{"type": "ineq", **part(1)}, {"type": "eq", **part(2)}],
            callback=keep,
            options=options,
        )
        keep(last.x)
    return tried
