"""Kernels: straight strokes of a timed engine that are given their durations, as collocation needs them."""

import math

import numpy as np

from discovery.engines import laws, stepping
from discovery.engines.strokes import NODES, WEIGHTS

RULES = 4  # the columns after the flows


def measure(numbers: np.ndarray, strokes: np.ndarray, found: np.ndarray) -> None:
    """For rows of (T0, V0, T1, V1, duration, is_hot, sign of heat), write each one's flows and its rules.

    The rules may not be negative: the duration less the time that the heat needs, and less that which the
    piston needs either way, and the heat from the reservoir times its sign.
    """
    for row in range(len(strokes)):
        T0, V0, T1, V1, time = (
            strokes[row, 0],
            strokes[row, 1],
            strokes[row, 2],
            strokes[row, 3],
            strokes[row, 4],
        )
        is_hot, sign = strokes[row, 5] > 0, strokes[row, 6]
        heat = leak = heating = moving = rate = lost = bypass = 0.0
        for i in range(len(NODES)):
            T, V, _, dQ, loss = stepping.element(numbers, T0, V0, T1, V1, NODES[i])
            dV = (V - laws.excluded_volume(numbers)) * growth(numbers, V0, V1)
            q = stepping.contact(numbers, is_hot, T, V, sign)
            heat, leak, rate = heat + WEIGHTS[i] * dQ, leak + WEIGHTS[i] * loss, rate + WEIGHTS[i] * q
            heating += WEIGHTS[i] * dQ / q
            moving += WEIGHTS[i] * dV / laws.max_speed(numbers, T, V)
            lost += WEIGHTS[i] * stepping.rubbed(numbers, T, V, abs(V1 - V0), time)
            bypass += WEIGHTS[i] * time * laws.bypass(numbers, T, V)
        suffered = leak * (1 - min(max((heat + leak) / (rate * time + leak), 0.0), 1.0))
        given, gained = heat + suffered, laws.energy(numbers, T1, V1) - laws.energy(numbers, T0, V0)
        hot = given * is_hot + bypass
        found[row, 0], found[row, 1] = heat - gained - lost, given * (sign > 0) + bypass
        found[row, 2], found[row, 3], found[row, 4] = time, hot, heat - hot
        found[row, 5], found[row, 6], found[row, 7] = time - heating, time - moving, time + moving
        found[row, 8] = sign * (heat + leak)


def growth(numbers: np.ndarray, V0: float, V1: float) -> float:
    return math.log((V1 - laws.excluded_volume(numbers)) / (V0 - laws.excluded_volume(numbers)))
