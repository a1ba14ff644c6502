"""Heat and temperature along one stroke of the piston, on any substance.

This file is compiled after the source that `cycles.source` writes for a substance, which
supplies the functions declared below. Heat is into the gas, in J.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    HAS_ADIABAT = True

    def adiabat_drop(numbers: np.ndarray, V0: float, V1: float) -> float: ...
    def cooling(numbers: np.ndarray, T: float, V: float) -> float: ...
    def energy(numbers: np.ndarray, T: float, V: float) -> float: ...
    def excluded_volume(numbers: np.ndarray) -> float: ...
    def heat_capacity(numbers: np.ndarray, T: float, V: float) -> float: ...
    def isothermal_heat(numbers: np.ndarray, T: float, V0: float, V1: float) -> float: ...
    def pressure(numbers: np.ndarray, T: float, V: float) -> float: ...


TOLERANCE = 1e-12  # temperatures closer than this, relatively, differ only by rounding
BISECTIONS = 26  # at a turning point the error is of second order in the volume's

# The five-point Gauss rule on [0, 1], and the Runge-Kutta method of order ten that shares it.
_ROOTS, _WIDTHS = np.polynomial.legendre.leggauss(5)
NODES, WEIGHTS = (_ROOTS + 1) / 2, _WIDTHS / 2
_POWERS = NODES[:, None] ** np.arange(5)
STAGES = (_POWERS * NODES[:, None] / np.arange(1, 6)) @ np.linalg.inv(_POWERS)


def isothermal(numbers: np.ndarray, T: float, V: float, V_end: float) -> tuple[float, float]:
    """Heat in and heat out along an isotherm, where dQ = T dS may change sign."""
    heat_in = heat_out = 0.0
    V_turn = V
    while abs(V_end - V) > 0:
        V_next = piece_end(numbers, V, V_end, 0.0)
        if cooling(numbers, T, V) * cooling(numbers, T, V_next) <= 0:
            V_from, V_turn = V_turn, turning_volume(numbers, T, V, V_next, 0.0, False)
            heat = isothermal_heat(numbers, T, V_from, V_turn)
            heat_in, heat_out = heat_in + max(heat, 0.0), heat_out + max(-heat, 0.0)
        V = V_next
    heat = isothermal_heat(numbers, T, V_turn, V_end)
    return heat_in + max(heat, 0.0), heat_out + max(-heat, 0.0)


def insulated(
    numbers: np.ndarray, T: float, V: float, V_end: float, k: float, T_low: float, T_high: float
) -> tuple[float, float]:
    """Final temperature and heat lost along dS = -C_v k |dV|.

    The temperature is NaN if it would leave [T_low, T_high] anywhere on the way.
    """
    lost, leak = 0.0, math.copysign(k, V_end - V)
    while abs(V_end - V) > 0:
        fall = cooling(numbers, T, V) + leak
        V_next = piece_end(numbers, V, V_end, abs(fall) + k)
        T_next = T_turn = temperature_after(numbers, T, V, V_next, leak)
        if fall * (cooling(numbers, T_next, V_next) + leak) < 0:
            V_turn = turning_volume(numbers, T, V, V_next, leak, True)
            T_turn = temperature_after(numbers, T, V, V_turn, leak)
        if not (T_low <= T_next <= T_high and T_low <= T_turn <= T_high):
            return math.nan, 0.0
        if k > 0:
            lost += heat_lost(numbers, T, V, V_next, leak)
        T, V = T_next, V_next
    return T, lost


def piece_end(numbers: np.ndarray, V: float, V_end: float, steepness: float) -> float:
    """How far to go at once, so that the Gauss rule is exact to rounding and T turns once."""
    reach = 0.2 * (V - excluded_volume(numbers))
    if steepness * reach > 0.25:
        reach = 0.25 / steepness
    return V_end if abs(V_end - V) <= reach else V + math.copysign(reach, V_end - V)


def temperature_after(numbers: np.ndarray, T: float, V0: float, V1: float, leak: float) -> float:
    """Solve d ln T/dV = -cooling - leak over one piece. `leak` is k with the sign of dV."""
    if HAS_ADIABAT:
        return T * math.exp(-adiabat_drop(numbers, V0, V1) - leak * (V1 - V0))
    return T * math.exp(-integrated_drop(numbers, T, V0, V1 - V0, leak))


def integrated_drop(numbers: np.ndarray, T: float, V: float, dV: float, leak: float) -> float:
    """The fall of ln T by Gauss collocation, which retraces an adiabat exactly when reversed."""
    falls = (0.0, 0.0, 0.0, 0.0, 0.0)  # at the nodes, from the one that is next to be renewed
    total = 0.0
    for _ in range(50):
        previous, total = total, 0.0
        for i in range(5):
            drop = 0.0
            for j in range(5):
                drop += STAGES[i, (i + j) % 5] * falls[j]
            fall = dV * (cooling(numbers, T * math.exp(-drop), V + NODES[i] * dV) + leak)
            falls = falls[1], falls[2], falls[3], falls[4], fall
            total += WEIGHTS[i] * fall
        if abs(total - previous) < 1e-16:
            break
    return total


def heat_lost(numbers: np.ndarray, T: float, V0: float, V1: float, leak: float) -> float:
    """The integral of k T C_v |dV| over one piece."""
    mean = 0.0
    for i in range(5):
        V = V0 + NODES[i] * (V1 - V0)
        T_node = temperature_after(numbers, T, V0, V, leak)
        mean += WEIGHTS[i] * T_node * heat_capacity(numbers, T_node, V)
    return mean * leak * (V1 - V0)


def turning_volume(
    numbers: np.ndarray, T: float, V0: float, V1: float, leak: float, is_insulated: bool
) -> float:
    """Where cooling + leak changes sign: T turns there if insulated, and the heat flow if not."""
    fall = cooling(numbers, T, V0) + leak
    near, far = V0, V1
    for _ in range(BISECTIONS):
        V = (near + far) / 2
        T_there = temperature_after(numbers, T, V0, V, leak) if is_insulated else T
        if fall * (cooling(numbers, T_there, V) + leak) > 0:
            near = V
        else:
            far = V
    return near
