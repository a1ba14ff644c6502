"""W/Q_in along a fitted loop, and its standard error."""

from collections.abc import Callable

import numpy as np

from fitting.gas.model import Estimate
from fitting.legs.course import Course
from fitting.legs.portions import Portion
from fitting.thresholds import EXACT

_FINE, _ROUGH = 1025, 25  # places on each leg: for a value, and for the change of one


def efficiency_of(portion: Portion) -> Estimate | None:
    """None if the loop takes in no heat."""

    def efficiency(course: Course, count: int) -> float:
        heats = course.heats(count)
        return float(heats.sum() / heats[heats > 0].sum())

    found = measured(portion, efficiency)
    return found if np.isfinite(found.value + (found.stderr or 0)) else None


def temperatures_of(portion: Portion) -> tuple[Estimate, Estimate]:
    """The lowest and the highest on the fitted path, which may lie between samples."""

    def extreme(pick: Callable[..., float]) -> Estimate:
        return measured(
            portion, lambda course, count: float(pick(course.states.gas.state(course.plane(count))[2]))
        )

    return extreme(np.min), extreme(np.max)


def measured(portion: Portion, figure: Callable[[Course, int], float]) -> Estimate:
    """A figure of the course. Its error is from the curves, the gas, and what the samples leave open."""
    course = portion.course
    value, rough = figure(course, _FINE), figure(course, _ROUGH)
    changes = [figure(each, _ROUGH) - rough for each in course.deviations()] if portion.widening >= 1 else []
    changes += [
        10 * (figure(each, _ROUGH) - rough) for each in portion.for_other_gases if portion.widening >= 1
    ]
    # The farthest way is to lie well within the 95 % interval.
    doubts = [max(abs(figure(each, _ROUGH) - rough) for each in ways) / 1.5 for ways in course.alternatives()]
    error = np.linalg.norm([*(np.array(changes) * portion.widening), *doubts])
    return Estimate(value, float(np.hypot(error, EXACT / 10 * max(abs(value), 1))))
