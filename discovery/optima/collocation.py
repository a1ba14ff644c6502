"""Moving a polygon's corners and durations to the best that the engine's laws allow."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy.optimize import minimize

from discovery.engines.goals import FLOWS, Flows
from discovery.optima.aims import Aim
from discovery.optima.polygons import Polygon, sides_of
from discovery.optima.segments import HEATS, SPARE_HEATS, SPARE_TIMES

STEP = 1e-6  # for derivatives, in the scaled unknowns
DURATIONS = (1e-4, 2)  # the least and the most for a side, as multiples of the mean
HASTE = 0.25  # how far a control point may leave the middle of the stroke, to spare friction
BROKEN = 1e-6  # a rule that is this far below zero is not kept
OPTIONS = {"ftol": 1e-9, "maxiter": 120}


def optimised(polygon: Polygon, aim: Aim) -> tuple[Polygon, bool]:
    """The best polygon nearby, by sequential quadratic programming, and whether it keeps the rules."""
    problem = _Problem(polygon, aim)
    values, slopes = (_remembered(function) for function in (problem.values, problem.slopes))
    constraints = [
        {"type": kind, "fun": lambda x, i=i: values(x)[i], "jac": lambda x, i=i: slopes(x)[i]}
        for i, kind in ((1, "ineq"), (2, "eq"))
    ]
    bounds = (problem.bounds / problem.units).reshape(2, -1)
    sound: list[tuple[float, np.ndarray]] = []

    def keep(x: np.ndarray) -> None:
        objective, rules, equalities = values(x)
        if rules.min() > -BROKEN and (abs(equalities) < BROKEN).all():
            sound.append((objective, x.copy()))

    found = minimize(
        lambda x: values(x)[0],
        np.clip((polygon.points / problem.units).ravel(), *bounds),
        jac=lambda x: slopes(x)[0],
        method="SLSQP",
        bounds=bounds.T,
        constraints=constraints,
        callback=keep,
        options=OPTIONS,
    )
    keep(found.x)
    _, best = min(sound, key=lambda each: each[0], default=(0, found.x))
    return replace(polygon, points=best.reshape(polygon.points.shape) * problem.units), bool(sound)


def _remembered(function: Any) -> Any:
    """The optimiser asks for the objective, the rules and the equalities of each point in turn."""
    cached = lru_cache(maxsize=1)(lambda data: function(np.frombuffer(data)))
    return lambda x: cached(x.tobytes())


@dataclass(frozen=True, eq=False)
class _Problem:
    """The objective, the rules and the equalities of a polygon, as functions of its scaled points."""

    polygon: Polygon
    aim: Aim

    @cached_property
    def units(self) -> np.ndarray:
        rise, swept = np.ptp(self.polygon.points[:, :2], axis=0)
        return np.array([rise, swept, rise, 4, self.polygon.points[:, -1].sum() / 2])

    @property
    def bounds(self) -> np.ndarray:
        """The lowest and the highest points. A side that takes heat is below its reservoir, all along."""
        polygon, engine = self.polygon, self.polygon.engine
        states = np.transpose([engine.T_range, (engine.V_min, engine.V_max)])
        shares = 0.5 + np.array([-1, 1]) * HASTE * engine.has("friction")
        limits = np.c_[states, engine.T_range, shares, polygon.points[:, -1].mean() * np.array(DURATIONS)]
        low, high = (np.tile(limit, (len(polygon.points), 1)) for limit in limits)
        for column, shift in ((0, 0), (2, 0), (0, 1)):  # its start, its control point and its end
            sign, T = np.roll(
                [polygon.signs, np.where(polygon.is_hot, engine.T_h, engine.T_c)], shift, axis=1
            )
            low[:, column] = np.where(sign < 0, np.maximum(low[:, column], T), low[:, column])
            high[:, column] = np.where(sign > 0, np.minimum(high[:, column], T), high[:, column])
        return np.array([low, high])

    def values(self, x: np.ndarray) -> list[np.ndarray]:
        return [each[0] for each in self._of(x[None])]

    def slopes(self, x: np.ndarray) -> list[np.ndarray]:
        """Central differences, all in one call of the kernel."""
        nudges = STEP * np.eye(len(x))
        halves = (np.split(each, 2) for each in self._of(x + np.r_[nudges, -nudges]))
        return [np.ascontiguousarray((above - below).T / (2 * STEP)) for above, below in halves]

    def _of(self, stack: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
        polygon, time = self.polygon, self.units[-1]
        sides = sides_of(stack.reshape(len(stack), *polygon.points.shape) * self.units)
        measured = polygon.measure(sides)
        totals = Flows(*measured[..., : len(FLOWS)].sum(axis=1).T)
        heats = measured[..., HEATS:SPARE_TIMES] / polygon.flows.heat_in
        times = measured[..., SPARE_TIMES:] / time if polygon.engine.has("max_speed") else heats[..., :0]
        changes = (sides[..., 2:6] - np.tile(sides[..., :2], 2)) / np.tile(self.units[:2], 2)
        held = {"T": changes[..., ::2], "V": changes[..., 3:]}
        kept = [
            held.get(path.holds or "", heats[..., : SPARE_HEATS - HEATS])[:, i]
            for i, path in enumerate(polygon.paths)
        ]
        equalities = np.column_stack([np.empty((len(stack), 0)), *self.aim.misses(totals), *kept])
        score = self.aim.goal.score(totals) / abs(self.aim.goal.score(polygon.flows))
        return -score, np.concatenate([heats, times], axis=-1).reshape(len(stack), -1), equalities
