"""A figure of the fitted path, with its standard error."""

from collections.abc import Callable, Iterable

import numpy as np

from cycles.trace import Array
from fitting.gas.model import Estimate
from fitting.legs.course import Course
from fitting.legs.portions import Portion
from fitting.thresholds import EXACT

_FINE, _ROUGH = 1025, 25  # Places on each leg: for a value, and for the change of one.
_FROM_A_TABLE = 257  # A real fluid's states are solved one by one, and these leave an error below 1e-7.


def measured(portion: Portion, figure: Callable[[Course, int], float]) -> Estimate:
    """A figure of the course, which is given the number of places to use on each leg.

    Its error is from the noise of each curve, from the gas, and from what the samples leave open.
    """
    course = portion.course
    value = figure(course, _FROM_A_TABLE if portion.gas.substance.is_tabulated else _FINE)
    rough = figure(course, _ROUGH)

    def changes(others: Iterable[Course]) -> Array:
        return np.array([figure(each, _ROUGH) - rough for each in others])

    errors = [EXACT / 10 * max(abs(value), 1), *changes([portion.bolder] if portion.bolder else [])]
    if portion.widening >= 1:
        errors += [*changes(portion.renamed)]
        errors += [*changes(course.deviations) * portion.widening]
        errors += [*changes(portion.for_other_gases) * 10 * portion.widening]
    # The farthest way is to lie well within the 95 % interval.
    errors += [abs(changes(ways)).max() / 1.5 for ways in course.alternatives()]
    return Estimate(value, float(np.linalg.norm(errors)))
