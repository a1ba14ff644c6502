"""A refrigerator's COP along a fitted loop, with its heat counted at the reservoirs."""

from functools import partial

import numpy as np

from cycles.trace import Array
from fitting.gas.model import Estimate
from fitting.legs.course import Course
from fitting.legs.portions import Portion
from fitting.results.measuring import measured
from fitting.thresholds import EXACT, SIGNIFICANT
from fitting.validation.efficiency import temperatures_of

_PLACES = 257  # on each leg
_ALL = 0.999  # Of the heat that enters. The rest is the error of the small steps along an adiabat.


def cop_cooling_of(portion: Portion, T_c: float | None, T_h: float | None) -> Estimate | None:
    """The net heat from the cold reservoir over the work put in, for a loop that takes work.

    With no reservoirs, it is None unless all heat enters colder than any leaves.
    """
    if T_c is not None and T_h is not None and portion.gas.has_amount:
        # An isotherm at a reservoir's temperature is fitted a little to either side of it.
        low, high = (SIGNIFICANT * (x.stderr or 0) + EXACT * x.value for x in temperatures_of(portion))
        return measured(portion, partial(_cop, T_c + low, T_h - high))
    heats, T = _steps(portion.course, _PLACES)
    is_parted = np.cumsum(heats[np.argsort(T)]).max() > _ALL * heats[heats > 0].sum()
    return measured(portion, partial(_cop, np.inf, 0)) if is_parted else None


def _cop(taken_below: float, given_below: float, course: Course, count: int) -> float:
    """Heat is the cold side's if the gas takes it below one temperature, or gives it below the other."""
    heats, T = _steps(course, count)
    return float(heats[T < np.where(heats > 0, taken_below, given_below)].sum() / -heats.sum())


def _steps(course: Course, count: int) -> tuple[Array, Array]:
    """The heat of each small step, and its temperature."""
    T = course.states.gas.state(course.plane(count))[2]
    return course.heats(count), (T[1:] + T[:-1]) / 2
