"""Sequential quadratic programming, for a problem whose every part comes from one evaluation."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.optimize import minimize

STEP = 1e-6  # for derivatives, in unknowns of order one

# For a stack of points: each one's objective, its rules, which may not be negative, and its equalities.
Problem = Callable[[np.ndarray], tuple[Any, np.ndarray, np.ndarray]]


def minimised(
    problem: Problem, start: Any, bounds: Any, slack: float, **options: float
) -> tuple[np.ndarray, bool]:
    """The best point that keeps the rules and equalities within `slack`, and True; or the last, and False.

    `bounds` are a row of lowest and a row of highest values.
    """

    @lru_cache(maxsize=1)
    def values(point: bytes) -> list[Any]:
        return [each[0] for each in problem(np.frombuffer(point)[None])]

    @lru_cache(maxsize=1)
    def slopes(point: bytes) -> list[np.ndarray]:
        nudges = STEP * np.eye(len(start))
        halves = (np.split(each, 2) for each in problem(np.frombuffer(point) + np.r_[nudges, -nudges]))
        return [np.ascontiguousarray((above - below).T / (2 * STEP)) for above, below in halves]

    def part(place: int) -> dict[str, Any]:
        return {"fun": lambda x: values(x.tobytes())[place], "jac": lambda x: slopes(x.tobytes())[place]}

    sound: list[tuple[float, np.ndarray]] = []

    def keep(x: np.ndarray) -> None:
        objective, rules, equalities = values(x.tobytes())
        if np.r_[-rules, abs(equalities)].max() < slack:
            sound.append((objective, x.copy()))

    last = minimize(
        **part(0),
        x0=np.clip(start, *bounds),
        method="SLSQP",
        bounds=np.transpose(bounds),
        constraints=[{"type": "ineq", **part(1)}, {"type": "eq", **part(2)}],
        callback=keep,
        options=options,
    ).x
    keep(last)
    return min(sound, key=lambda each: each[0], default=(0, last))[1], bool(sound)
