"""Kernels: what the refinement of a stepped loop must know about a path, beyond its end."""

import math

import numpy as np

from discovery.engines import laws, strokes
from discovery.engines.strokes import NODES, WEIGHTS

PARTS = 8


def turning_temperature(numbers: np.ndarray, path: int, T: float, V: float, V_end: float) -> float:
    """The temperature at which T first turns back on the way to V_end, or NaN if it does not."""
    sense = math.copysign(1.0, V_end - V)
    for _ in range(strokes.MOST_PIECES):
        if not abs(V_end - V) > 0:
            break
        fall = laws.fall(numbers, path, sense, T, V)
        V_next = strokes.piece_end(numbers, path, sense, T, V, V_end, fall)
        T_next, _ = strokes.across(numbers, path, sense, T, V, V_next)
        if fall * laws.fall(numbers, path, sense, T_next, V_next) < 0:
            return strokes.turning_point(numbers, path, sense, T, V, V_next, False)[0]
        T, V = T_next, V_next
    return math.nan


def heat_of_teeth(numbers: np.ndarray, path: int, sense: float, T: float, V0: float, V1: float) -> float:
    """The heat along ever shorter pieces of a path, each of which starts at the temperature T."""
    heat, growth = 0.0, math.log(V1 / V0) / PARTS
    for part in range(PARTS):
        for i in range(len(NODES)):
            V = V0 * math.exp((part + NODES[i]) * growth)
            heat += WEIGHTS[i] * V * growth * laws.heat_rate(numbers, path, sense, T, V)
    return heat
