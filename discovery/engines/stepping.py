"""Kernels: a move of an engine in which nothing takes time. Work is done by the gas, in J."""

import math

import numpy as np

from discovery.engines import laws, strokes
from discovery.engines.goals import FlowTuple

TOLERANCE = 1e-12  # temperatures closer than this, relatively, differ only by rounding
CONTACT = 0  # the place of `moves.CONTACT` in `engine.paths`


def outcome(
    numbers: np.ndarray, T: float, V: float, move: int, size: float
) -> tuple[float, float, FlowTuple]:
    """As `physics.outcome`. Out of contact, heat comes from the hot side and goes to the cold."""
    T, V, work, heat_in, heat_out = step(numbers, T, V, move, size)
    touched = numbers[0].starts[move]
    hot = heat_in if touched == 0 else heat_in - heat_out if touched == numbers[0].T_h else 0.0
    return T, V, (work, heat_in, 0.0, hot, heat_in - heat_out - hot)


def step(
    numbers: np.ndarray, T: float, V: float, move: int, size: float
) -> tuple[float, float, float, float, float]:
    """T, V, work, heat_in and heat_out after a move of `size` m^3. A void move changes nothing."""
    engine = numbers[0]
    V_end = target_volume(numbers, V, engine.directions[move] * size)
    if math.isnan(V_end):
        return T, V, 0.0, 0.0, 0.0
    T_start = engine.starts[move] if engine.starts[move] else T
    low, high = engine.T_c * (1 - TOLERANCE), engine.T_h * (1 + TOLERANCE)
    T_end, heat_in, heat_out = strokes.follow(numbers, engine.paths[move], T_start, V, V_end, low, high)
    if math.isnan(T_end):
        return T, V, 0.0, 0.0, 0.0
    if T_start != T:
        heating = laws.heat(numbers, CONTACT, 0.0, T, V, T_start, V)
        heat_in, heat_out = heat_in + max(heating, 0.0), heat_out + max(-heating, 0.0)
    T_end = settled(numbers, T_end)
    work = heat_in - heat_out - (laws.energy(numbers, T_end, V_end) - laws.energy(numbers, T, V))
    return T_end, V_end, work if V_end != V else 0.0, heat_in, heat_out


def target_volume(numbers: np.ndarray, V: float, change: float) -> float:
    """V + change, or NaN past a limit. An engine with no fixed steps stops at the limit.

    Volumes are counted in whole steps, so that a piston that comes back comes back exactly.
    """
    V_min, V_max, spacing = numbers[0].V_min, numbers[0].V_max, numbers[0].spacing
    if spacing == 0:
        return min(max(V + change, V_min), V_max)
    if numbers[0].V_step > 0:
        steps = np.rint(math.log(V_max / V) / numbers[0].V_step - change / spacing)
        last = np.rint((V_max - V_min) / spacing)
        if not 0 <= steps <= last:
            return math.nan
        return V_min if steps == last else V_max * math.exp(-steps * numbers[0].V_step)
    V = V_max - np.rint((V_max - V - change) / spacing) * spacing
    if not V_min - spacing / 2 < V <= V_max:
        return math.nan
    return V_min if V < V_min + spacing / 2 else V


def settled(numbers: np.ndarray, T: float) -> float:
    """A reservoir's temperature if T differs from it only by rounding, and otherwise T."""
    if T <= numbers[0].T_c * (1 + TOLERANCE):
        return numbers[0].T_c
    return numbers[0].T_h if T >= numbers[0].T_h * (1 - TOLERANCE) else T
