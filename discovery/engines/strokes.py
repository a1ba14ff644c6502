"""Kernels: temperature and heat along one stroke of the piston, on any path and any substance."""

import math

import numpy as np

from discovery.engines import laws

MOST_PIECES = 2000  # of one stroke: a path that needs more is too steep to follow
BISECTIONS = 26  # at a turning point the error is of second order in the volume's

# The five-point Gauss rule on [0, 1], and the Runge-Kutta method of order ten that shares it.
_ROOTS, _WIDTHS = np.polynomial.legendre.leggauss(5)
NODES, WEIGHTS = (_ROOTS + 1) / 2, _WIDTHS / 2
_POWERS = NODES[:, None] ** np.arange(5)
STAGES = (_POWERS * NODES[:, None] / np.arange(1, 6)) @ np.linalg.inv(_POWERS)


def follow(
    numbers: np.ndarray, path: int, T: float, V: float, V_end: float, T_low: float, T_high: float
) -> tuple[float, float, float]:
    """The final temperature, heat in and heat out along a path from (T, V) to V_end.

    The temperature is NaN if it would leave [T_low, T_high] anywhere on the way.
    """
    heat_in = heat_out = 0.0
    sense = math.copysign(1.0, V_end - V)
    for _ in range(MOST_PIECES):
        if V == V_end:
            return T, heat_in, heat_out
        fall = laws.fall(numbers, path, sense, T, V)
        V_next = piece_end(numbers, path, sense, T, V, V_end, fall)
        T_next, heat = across(numbers, path, sense, T, V, V_next)
        T_turn = T_next
        if fall and fall * laws.fall(numbers, path, sense, T_next, V_next) < 0:
            T_turn, _ = turning_point(numbers, path, sense, T, V, V_next, False)
        if not (T_low <= T_next <= T_high and T_low <= T_turn <= T_high):
            break
        if laws.heat_can_turn(path):
            rate = laws.heat_rate(numbers, path, sense, T, V)
            if rate * laws.heat_rate(numbers, path, sense, T_next, V_next) < 0:
                _, early = turning_point(numbers, path, sense, T, V, V_next, True)
                heat_in, heat_out, heat = heat_in + max(early, 0.0), heat_out + max(-early, 0.0), heat - early
        heat_in, heat_out = heat_in + max(heat, 0.0), heat_out + max(-heat, 0.0)
        T, V = T_next, V_next
    return math.nan, 0.0, 0.0


def piece_end(
    numbers: np.ndarray, path: int, sense: float, T: float, V: float, V_end: float, fall: float
) -> float:
    """How far to go at once, so that the Gauss rule is exact to rounding and T turns once at most."""
    reach, steepness = 0.2 * (V - laws.excluded_volume(numbers)), abs(fall)
    if not laws.has_drop(path):  # A strong loss pulls T back to a level, and is stiff even where it is flat.
        stiffness = abs(laws.fall(numbers, path, sense, T * (1 + 1e-4), V) - fall) / 1e-4
        steepness = max(steepness, stiffness / 2)
    if steepness * reach > 0.25:
        reach = 0.25 / steepness
    return V_end if abs(V_end - V) <= reach else V + math.copysign(reach, V_end - V)


def across(
    numbers: np.ndarray, path: int, sense: float, T0: float, V0: float, V1: float
) -> tuple[float, float]:
    """The final temperature and the heat over one piece: by the path's own formulas, or else Gauss's rule."""
    if laws.has_drop(path):
        drop, nodes = laws.drop(numbers, path, sense, V0, V1), (T0, T0, T0, T0, T0)
    else:
        drop, nodes = integrated_drop(numbers, path, sense, T0, V0, V1 - V0)
    T1, mean = T0 * math.exp(-drop), 0.0
    if laws.has_heat(path):
        return T1, laws.heat(numbers, path, sense, T0, V0, T1, V1)
    for i in range(5):
        V = V0 + NODES[i] * (V1 - V0)
        T = T0 * math.exp(-laws.drop(numbers, path, sense, V0, V)) if laws.has_drop(path) else nodes[i]
        mean += WEIGHTS[i] * laws.heat_rate(numbers, path, sense, T, V)
    return T1, mean * (V1 - V0)


def integrated_drop(
    numbers: np.ndarray, path: int, sense: float, T: float, V: float, dV: float
) -> tuple[float, tuple[float, float, float, float, float]]:
    """The fall of ln T, and T at each node, by Gauss collocation, which retraces a reversed path exactly."""
    falls = nodes = (0.0, 0.0, 0.0, 0.0, 0.0)  # each from the node that is next to be renewed
    total = 0.0
    for _ in range(50):
        previous, total = total, 0.0
        for i in range(5):
            drop = 0.0
            for j in range(5):
                drop += STAGES[i, (i + j) % 5] * falls[j]
            nodes = nodes[1], nodes[2], nodes[3], nodes[4], T * math.exp(-drop)
            fall = dV * laws.fall(numbers, path, sense, nodes[4], V + NODES[i] * dV)
            falls = falls[1], falls[2], falls[3], falls[4], fall
            total += WEIGHTS[i] * fall
        if abs(total - previous) < 1e-15:
            break
    return total, nodes


def turning_point(
    numbers: np.ndarray, path: int, sense: float, T0: float, V0: float, V1: float, of_heat: bool
) -> tuple[float, float]:
    """`across` as far as the place in one piece where dQ changes sign if `of_heat`, and otherwise dT."""
    first = trend(numbers, path, sense, T0, V0, of_heat)
    reached, near, far = (T0, 0.0), V0, V1
    for _ in range(BISECTIONS):
        V = (near + far) / 2
        trial = across(numbers, path, sense, T0, V0, V)
        if first * trend(numbers, path, sense, trial[0], V, of_heat) > 0:
            reached, near = trial, V
        else:
            far = V
    return reached


def trend(numbers: np.ndarray, path: int, sense: float, T: float, V: float, of_heat: bool) -> float:
    return laws.heat_rate(numbers, path, sense, T, V) if of_heat else laws.fall(numbers, path, sense, T, V)


def sample_path(numbers: np.ndarray, path: int, rows: np.ndarray) -> None:
    """Complete rows of (V, P, T): P always, and where V has changed, T from the row before."""
    for row in range(len(rows)):
        if row > 0 and rows[row, 0] != rows[row - 1, 0]:
            T, V = rows[row - 1, 2], rows[row - 1, 0]
            rows[row, 2] = follow(numbers, path, T, V, rows[row, 0], 0.0, math.inf)[0]
        rows[row, 1] = laws.pressure(numbers, rows[row, 2], rows[row, 0])
