"""Kernels: what `laws` and `strokes` would work out, read from a real fluid's `fluid_states`."""

import math

import numpy as np


def place_of(numbers: np.ndarray, T: float, V: float) -> tuple[int, int]:
    """The row and the column of a state."""
    row = round((numbers[0].V_max - V) / numbers[0].spacing)
    low, high = 0, len(numbers[0].entropies) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if numbers[0].table_T[row, middle] < T else (low, middle)
    return row, low


def pressure(numbers: np.ndarray, T: float, V: float) -> float:
    return numbers[0].table_P[place_of(numbers, T, V)]


def energy(numbers: np.ndarray, T: float, V: float) -> float:
    return numbers[0].table_U[place_of(numbers, T, V)]


def heat(numbers: np.ndarray, path: int, sense: float, T0: float, V0: float, T1: float, V1: float) -> float:
    """At fixed volume."""
    return energy(numbers, T1, V1) - energy(numbers, T0, V0)


def follow(
    numbers: np.ndarray, path: int, T: float, V: float, V_end: float, T_low: float, T_high: float
) -> tuple[float, float, float]:
    """As `strokes.follow`, along an adiabat or an isotherm."""
    (_, column), (row, onward) = place_of(numbers, T, V), place_of(numbers, T, V_end)
    if path == numbers[0].adiabat:
        T_end = numbers[0].table_T[row, column]
        return T_end if T_low <= T_end <= T_high else math.nan, 0.0, 0.0
    given = T * (numbers[0].entropies[onward] - numbers[0].entropies[column])
    return T, max(given, 0.0), max(-given, 0.0)
