"""Moving a polygon's corners and durations to the best that the engine's laws allow."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from discovery.engines.goals import FLOWS, Flows
from discovery.optima.minimising import minimised
from discovery.optima.timed.aims import Aim
from discovery.optima.timed.polygons import Polygon, sides_of
from discovery.optima.timed.segments import HEATS, SPARE_TIMES

DURATIONS = (1e-4, 2)  # the least and the most for a side, as multiples of the mean
# How far a control point may leave the middle of its stroke. Against friction the piston must start gently.
HASTE = {False: 0.06, True: 0.25}
BROKEN = 2e-6  # a rule that is this far below zero is not kept
ENOUGH = 2e-5  # of the score: progress below this ends the search


def optimised(polygon: Polygon, aim: Aim) -> tuple[Polygon, bool]:
    """The best polygon nearby, by sequential quadratic programming, and whether it keeps the rules."""
    problem = _Problem(polygon, aim)
    start, bounds = (polygon.points / problem.units).ravel(), (problem.bounds / problem.units).reshape(2, -1)
    best, is_sound = minimised(problem.of, start, bounds, BROKEN, ENOUGH, ftol=1e-9, maxiter=120)
    return replace(polygon, points=best.reshape(polygon.points.shape) * problem.units), is_sound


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
        shares = 0.5 + np.array([-1, 1]) * HASTE[engine.has("friction")]
        limits = np.c_[states, engine.T_range, shares, polygon.points[:, -1].mean() * np.array(DURATIONS)]
        low, high = (np.tile(limit, (len(polygon.points), 1)) for limit in limits)
        for column, shift in ((0, 0), (2, 0), (0, 1)):  # its start, its control point and its end
            sign, T = np.roll(
                [polygon.signs, np.where(polygon.is_hot, engine.T_h, engine.T_c)], shift, axis=1
            )
            low[:, column] = np.where(sign < 0, np.maximum(low[:, column], T), low[:, column])
            high[:, column] = np.where(sign > 0, np.minimum(high[:, column], T), high[:, column])
        return np.array([low, high])

    def of(self, stack: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
        polygon = self.polygon
        sides = sides_of(stack.reshape(len(stack), *polygon.points.shape) * self.units)
        measured = polygon.measure(sides)
        totals: Any = Flows(*measured[..., : len(FLOWS)].sum(axis=1).T)
        # Rules are shares of the loop's own heat and time, or a loop could shrink until none of them counts.
        heats = measured[..., HEATS:] / abs(totals.heat_in)[:, None, None]
        times = measured[..., SPARE_TIMES:HEATS] / totals.duration[:, None, None] * 2
        times = times if polygon.engine.has("max_speed") else times[..., :0]
        changes = (sides[..., 2:6] - np.tile(sides[..., :2], 2)) / np.tile(self.units[:2], 2)
        held = {"T": changes[..., ::2], "V": changes[..., 3:]}
        kept = [held.get(path.holds or "", heats[..., [0, -2]])[:, i] for i, path in enumerate(polygon.paths)]
        equalities = np.column_stack([np.empty((len(stack), 0)), *self.aim.misses(totals), *kept])
        score = self.aim.goal.score(totals) / abs(self.aim.goal.score(polygon.flows))
        return -score, np.concatenate([heats, times], axis=-1).reshape(len(stack), -1), equalities
