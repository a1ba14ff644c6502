"""A refrigerator's COP along a fitted loop, with its heat counted at the reservoirs."""

import numpy as np

from fitting.legs.portions import Portion
from fitting.thresholds import EXACT, SIGNIFICANT
from fitting.validation.efficiency import temperatures_of

_PLACES = 1025  # on each leg
_ALL = 0.999  # Of the heat that enters. The rest is the error of the small steps along an adiabat.


def cop_cooling_of(portion: Portion, T_c: float | None, T_h: float | None) -> float | None:
    """The net heat from the cold reservoir over the work put in, for a loop that takes work.

    With no reservoirs, it is None unless all heat enters colder than any leaves.
    """
    course = portion.course
    heats, T = course.heats(_PLACES), course.states.gas.state(course.plane(_PLACES))[2]
    T, taken = (T[1:] + T[:-1]) / 2, heats[heats > 0].sum()
    if T_c is None or T_h is None or not portion.gas.has_amount:
        return float(taken / -heats.sum()) if np.cumsum(heats[np.argsort(T)]).max() > _ALL * taken else None
    # An isotherm at a reservoir's temperature is fitted a little to either side of it.
    low, high = (SIGNIFICANT * (each.stderr or 0) + EXACT * each.value for each in temperatures_of(portion))
    is_cold = np.where(heats > 0, T <= T_c + low, T < T_h - high)
    return float(heats[is_cold].sum() / -heats.sum())
