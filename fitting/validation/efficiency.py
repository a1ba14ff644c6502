"""W/Q_in along a fitted loop, and its standard error."""

from functools import cache

import numpy as np

from cycles.trace import Array
from fitting.gas.model import Estimate
from fitting.legs.course import Course
from fitting.legs.curves import Curve
from fitting.legs.portions import Portion
from fitting.results.measuring import measured


def efficiency_of(portion: Portion) -> Estimate | None:
    """W/Q_in, or None if the loop takes in no heat, or if noise leaves of it only one process."""
    curves = [each.curve for each in portion.course.sections if each.is_leg]
    if len(curves) == 1 and isinstance(curves[0], Curve):
        return None

    def efficiency(course: Course, count: int) -> float:
        heats = course.heats(count)
        return float(heats.sum() / heats[heats > 0].sum())

    found = measured(portion, efficiency)
    return found if np.isfinite(found.value + (found.stderr or 0)) else None


def temperatures_of(portion: Portion) -> tuple[Estimate, Estimate]:
    """The lowest and the highest on the fitted path, in K. They may lie between samples."""

    @cache
    def temperatures(course: Course, count: int) -> Array:
        return course.states.gas.state(course.plane(count))[2]

    lowest = measured(portion, lambda course, count: float(temperatures(course, count).min()))
    return lowest, measured(portion, lambda course, count: float(temperatures(course, count).max()))
