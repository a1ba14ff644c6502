"""Kernels: the sides of a timed engine's loop, as collocation needs them.

Along a side, T and V are parabolas in time. Each is given by its ends and Bezier's control point, so it stays
within any bounds that those three keep.
"""

import math
from typing import Any

import numpy as np

from discovery.engines import laws, timing
from discovery.engines.strokes import NODES, WEIGHTS

UNKNOWNS = 7  # of a side: T and V at its start, control point and end, and its duration
# After the flows come rules that may not be negative: two in s, and then two in J for each moment.
SPARE_TIMES, HEATS = 5, 7


def measure(
    numbers: np.ndarray,
    moments: np.ndarray,
    is_hot: np.ndarray,
    signs: np.ndarray,
    sides: np.ndarray,
    found: np.ndarray,
) -> None:
    """For each of a stack of loops, write each side's flows and rules.

    The rules are the time that the speed limit leaves spare; and, weighted by each row of `moments`, the heat
    from its reservoir times its sign, and the heat that the law would allow beyond that.
    """
    for loop in range(sides.shape[0]):
        for i in range(sides.shape[1]):
            differs = loop == 0
            for unknown in range(UNKNOWNS):
                differs |= sides[loop, i, unknown] != sides[0, i, unknown]
            if differs:
                measure_side(numbers, moments, sides[loop, i], is_hot[i], signs[i], found[loop, i])
            else:  # The loops of a derivative share nearly all their sides.
                for column in range(found.shape[2]):
                    found[loop, i, column] = found[0, i, column]


def measure_side(
    numbers: np.ndarray, moments: np.ndarray, side: np.ndarray, is_hot: bool, sign: float, row: np.ndarray
) -> None:
    time, work, leaked, lost, bypass = side[6], 0.0, 0.0, 0.0, 0.0
    for column in range(HEATS, len(row)):
        row[column] = 0.0
    for i in range(len(NODES)):
        T, V, swept, heat, leak = element(numbers, side, NODES[i])
        rate = timing.contact(numbers, is_hot, T, V, sign)
        spare = heat + leak if abs(rate) == timing.INSTANT else rate * time - heat
        for point in range(len(moments)):
            row[HEATS + 2 * point] += moments[point, i] * sign * (heat + leak)
            row[HEATS + 2 * point + 1] += moments[point, i] * sign * spare
        if leak != 0:  # It is suffered out of contact. That share is smooth at 0 and 1, where rules bind.
            leaked += WEIGHTS[i] * leak * (1 - min(max((heat + leak) / (rate * time + leak), -0.5), 1.5))
        work += WEIGHTS[i] * swept * laws.pressure(numbers, T, V)
        lost += WEIGHTS[i] * timing.rubbed(numbers, T, V, abs(swept), time)
        bypass += WEIGHTS[i] * time * laws.bypass(numbers, T, V)
    heat = work + laws.energy(numbers, side[4], side[5]) - laws.energy(numbers, side[0], side[1])
    hot = (heat + leaked) * is_hot + bypass
    row[0], row[1], row[2] = work - lost, (heat + leaked) * (sign > 0) + bypass, time
    row[3], row[4] = hot, heat - hot
    for end in range(2):
        T, V, swept, _, _ = element(numbers, side, float(end))
        row[SPARE_TIMES + end] = time - abs(swept) / laws.max_speed(numbers, T, V)


def element(numbers: np.ndarray, side: np.ndarray, place: float) -> tuple[float, float, float, float, float]:
    """T and V at a `place` from 0 to 1, and per unit of it dV, dQ and the loss if insulated."""
    T, rise = parabola(side[0], side[2], side[4], place)
    V, swept = parabola(side[1], side[3], side[5], place)
    heat = rise * laws.heat_capacity(numbers, T, V) + T * swept * laws.pressure_rise(numbers, T, V)
    leak = -swept * laws.heat_rate(numbers, numbers[0].insulated, math.copysign(1.0, swept), T, V)
    return T, V, swept, heat, leak


def parabola(start: Any, control: Any, end: Any, place: float) -> tuple[Any, Any]:
    """The value and the slope."""
    early, late = start + place * (control - start), control + place * (end - control)
    return early + place * (late - early), 2 * (late - early)
