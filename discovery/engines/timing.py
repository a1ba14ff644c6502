"""Kernels: a move of a timed engine, which is a straight stroke in ln T and the log of the free volume.

A stroke lasts as long as the law of heat and the piston need. Where the piston is the slower, the substance
touches the reservoir for only a share of the time, and is insulated for the rest.
"""

import math

import numpy as np

from discovery.engines import laws
from discovery.engines.goals import NO_FLOWS, FlowTuple
from discovery.engines.strokes import NODES, WEIGHTS

INSTANT = 1e200  # W, for a contact with no law: finite, so that no time at that rate is no heat
ROUNDING = 1e-10  # of the two terms of dQ, which cancel on an adiabat, and where a loss vanishes
INSULATED, HOT, COLD, EITHER = range(4)  # what a move touches
# The ends have no weight. They are there because a stroke that reaches a rate of zero never ends.
PLACES, SHARES = np.array([0, *NODES, 1]), np.array([0, *WEIGHTS, 0])


def outcome(
    numbers: np.ndarray, T: float, V: float, move: int, size: float
) -> tuple[float, float, FlowTuple]:
    """As `physics.outcome`. The lattice fixes the stroke, so `size` is not read."""
    engine, floor = numbers[0], laws.excluded_volume(numbers)
    column = np.rint(math.log((engine.V_max - floor) / (V - floor)) / engine.V_step) - engine.directions[move]
    level = np.rint(math.log(T / engine.T_c) / engine.T_step) + engine.rises[move]
    if not (0 <= column <= engine.columns and -engine.margin <= level <= engine.levels + engine.margin):
        return T, V, NO_FLOWS
    T_end = engine.T_h if level == engine.levels else engine.T_c * math.exp(level * engine.T_step)
    V_end = max(engine.V_max + (engine.V_max - floor) * math.expm1(-column * engine.V_step), engine.V_min)
    flows = straight(numbers, engine.touches[move], T, V, T_end, V_end)
    return (T_end, V_end, flows) if math.isfinite(flows[0] + flows[1] + flows[2]) else (T, V, NO_FLOWS)


def straight(numbers: np.ndarray, touches: int, T0: float, V0: float, T1: float, V1: float) -> FlowTuple:
    """The flows of one stroke. Its duration is NaN if heat would have to flow as its law does not allow."""
    engine = numbers[0]
    heats_cold = touches == COLD or (touches != HOT and max(T0, T1) <= engine.T_c)
    cools_hot = touches == HOT or (touches != COLD and min(T0, T1) >= engine.T_h)
    cruise = cruise_at(numbers, math.sqrt(T0 * T1), (V0 + V1) / 2)
    heat_in = duration = hot = cold = lost = bypass = 0.0
    for i in range(len(PLACES)):
        T, V, swept, heat, leak = element(numbers, T0, V0, T1, V1, PLACES[i])
        is_hot = cools_hot if heat + leak < 0 else not heats_cold
        least = swept / min(cruise, laws.max_speed(numbers, T, V))
        time, leak = pace(numbers, touches, is_hot, T, V, least, heat, leak)
        given = SHARES[i] * (heat + leak)
        heat_in, duration = heat_in + max(given, 0.0), duration + SHARES[i] * time
        hot, cold = hot + given * is_hot, cold + given * (not is_hot) - SHARES[i] * leak
        lost += SHARES[i] * rubbed(numbers, T, V, swept, time)
        bypass += SHARES[i] * time * laws.bypass(numbers, T, V)
    work = hot + cold - (laws.energy(numbers, T1, V1) - laws.energy(numbers, T0, V0)) if V1 != V0 else 0.0
    return work - lost, heat_in + bypass, duration, hot + bypass, cold - bypass


def cruise_at(numbers: np.ndarray, T: float, V: float) -> float:
    """The speed that `pacing.cruises` gives the cell of this state."""
    engine, floor = numbers[0], laws.excluded_volume(numbers)
    rows, columns = engine.cruises.shape
    row = rows / 2 + engine.cells[0] * math.log(T / math.sqrt(engine.T_c * engine.T_h))
    column = engine.cells[1] * math.log((V - floor) / (engine.V_min - floor))
    return engine.cruises[min(max(int(row), 0), rows - 1), min(max(int(column), 0), columns - 1)]


def element(
    numbers: np.ndarray, T0: float, V0: float, T1: float, V1: float, place: float
) -> tuple[float, float, float, float, float]:
    """T and V at a `place` from 0 to 1 of a stroke; and per unit of it |dV|, dQ and the loss if insulated."""
    floor = laws.excluded_volume(numbers)
    rise, growth = math.log(T1 / T0), math.log((V1 - floor) / (V0 - floor))
    T = T1 if place == 1 else T0 * math.exp(place * rise)
    free = (V0 - floor) * math.exp(place * growth)
    V, dV = floor + free, free * growth
    warming = T * rise * laws.heat_capacity(numbers, T, V)
    heat = warming + T * dV * laws.pressure_rise(numbers, T, V)
    leak = -dV * laws.heat_rate(numbers, numbers[0].insulated, math.copysign(1.0, dV), T, V)
    noise = ROUNDING * abs(warming)
    return T, V, abs(dV), heat if abs(heat) > noise else 0.0, leak if abs(leak) > noise else 0.0


def pace(
    numbers: np.ndarray,
    touches: int,
    is_hot: bool,
    T: float,
    V: float,
    least: float,
    heat: float,
    leak: float,
) -> tuple[float, float]:
    """The time that an element takes, at `least` the piston's, and how much of its `leak` it suffers."""
    needed = heat + leak
    if needed == 0:
        return least, leak
    rate = contact(numbers, is_hot, T, V, needed)
    if not rate * needed > 0:
        return math.nan, 0.0
    if touches == INSULATED:  # Off a lattice that fits the insulated path, contact makes up the difference.
        return least + needed / rate, leak
    most = rate * least + leak
    return (least, leak * (1 - needed / most)) if 0 <= needed / most <= 1 else (heat / rate, 0.0)


def contact(numbers: np.ndarray, is_hot: bool, T: float, V: float, needed: float) -> float:
    """The heat in W from a reservoir. With no law, it is whatever is `needed` that does not flow uphill."""
    rate = laws.q_hot(numbers, T, V) if is_hot else laws.q_cold(numbers, T, V)
    if rate < math.inf:
        return rate
    gap = (numbers[0].T_h if is_hot else numbers[0].T_c) - T
    return math.copysign(INSTANT, gap if gap else needed)


def rubbed(numbers: np.ndarray, T: float, V: float, swept: float, time: float) -> float:
    """The work in J that friction takes while the piston sweeps this volume in this time."""
    return time * laws.friction(numbers, T, V, swept / time) if time > 1 / math.sqrt(INSTANT) else 0.0


def sample_stroke(numbers: np.ndarray, touches: int, rows: np.ndarray) -> None:
    """Complete rows of (V, P, T, time) of which the first and the last have their V and T."""
    last = len(rows) - 1
    T0, V0, T1, V1 = rows[0, 2], rows[0, 0], rows[last, 2], rows[last, 0]
    rows[0, 3] = 0.0
    for row in range(last + 1):
        if 0 < row < last:
            T, V, _, _, _ = element(numbers, T0, V0, T1, V1, row / last)
            rows[row, 2], rows[row, 0] = T, V if V0 != V1 else V0
        T, V = rows[row, 2], rows[row, 0]
        rows[row, 1] = laws.pressure(numbers, T, V)
        if row > 0:
            time = straight(numbers, touches, rows[row - 1, 2], rows[row - 1, 0], T, V)[2]
            rows[row, 3] = rows[row - 1, 3] + time
