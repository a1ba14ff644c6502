"""Kernels: the sides of a timed engine's loop, as collocation of order four needs them.

Along a side, T and V are parabolas in time. Each is given by its ends and Bezier's control point, so it stays
within any bounds that those three keep.
"""

import math
from typing import Any

import numpy as np

from discovery.engines import laws, timing
from discovery.engines.strokes import NODES, WEIGHTS

UNKNOWNS = 7  # of a side: T and V at its start, control point and end, and its duration
# After the flows come rules that may not be negative: two in J, two more in J, and four in s.
HEATS, SPARE_HEATS, SPARE_TIMES, COLUMNS = 5, 7, 9, 13
# These weights give the best straight line's values at the two Gauss points, whose mean is the integral.
MOMENTS = WEIGHTS * (1 + np.outer([-1, 1], math.sqrt(12) * (NODES - 0.5)))


def measure(
    numbers: np.ndarray, sides: np.ndarray, is_hot: np.ndarray, signs: np.ndarray, found: np.ndarray
) -> None:
    """For each of a stack of loops, write each side's flows and rules.

    The rules are the heat from its reservoir times its sign, the heat that the law would allow beyond that,
    and the time that the speed limit leaves spare.
    """
    for loop in range(sides.shape[0]):
        for i in range(sides.shape[1]):
            differs = loop == 0
            for unknown in range(UNKNOWNS):
                differs |= sides[loop, i, unknown] != sides[0, i, unknown]
            if differs:
                measure_side(numbers, sides[loop, i], is_hot[i], signs[i], found[loop, i])
            else:  # The loops of a derivative share nearly all their sides.
                for column in range(COLUMNS):
                    found[loop, i, column] = found[0, i, column]


def measure_side(numbers: np.ndarray, side: np.ndarray, is_hot: bool, sign: float, row: np.ndarray) -> None:
    time, work, leaked, lost, bypass = side[6], 0.0, 0.0, 0.0, 0.0
    row[HEATS] = row[HEATS + 1] = row[SPARE_HEATS] = row[SPARE_HEATS + 1] = 0.0
    for i in range(len(NODES)):
        T, V, swept, heat, leak = element(numbers, side, NODES[i])
        rate = timing.contact(numbers, is_hot, T, V, sign)
        spare = heat + leak if abs(rate) == timing.INSTANT else rate * time - heat
        for half in range(2):
            row[HEATS + half] += MOMENTS[half, i] * sign * (heat + leak)
            row[SPARE_HEATS + half] += MOMENTS[half, i] * sign * spare
        if (
            leak != 0
        ):  # It is suffered while out of contact. The share is smooth at 0 and 1, where rules bind.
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
        needed = swept / laws.max_speed(numbers, T, V)
        row[SPARE_TIMES + 2 * end], row[SPARE_TIMES + 2 * end + 1] = time - needed, time + needed


def element(numbers: np.ndarray, side: np.ndarray, place: float) -> tuple[float, float, float, float, float]:
    """T and V at a `place` from 0 to 1, and per unit of it dV, dQ and the loss if insulated."""
    T, rise = parabola(side[0], side[2], side[4], place)
    V, swept = parabola(side[1], side[3], side[5], place)
    heat = rise * laws.heat_capacity(numbers, T, V) + T * swept * laws.pressure_rise(numbers, T, V)
    return (
        T,
        V,
        swept,
        heat,
        -swept * laws.heat_rate(numbers, numbers[0].insulated, math.copysign(1.0, swept), T, V),
    )


def parabola(start: Any, control: Any, end: Any, place: float) -> tuple[Any, Any]:
    """The value and the slope."""
    early, late = start + place * (control - start), control + place * (end - control)
    return early + place * (late - early), 2 * (late - early)
