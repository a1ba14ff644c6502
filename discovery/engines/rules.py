"""What a move does to the engine, and what it earns. Compiled after `strokes`.

`numbers` holds every setting, in the order below, so changing one compiles nothing.
Work is done by the gas; heat_in and heat_out are both positive. All are in J.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from discovery.engines.strokes import TOLERANCE, energy, insulated, isothermal, pressure

COLD, HOT, SMALLEST, LARGEST, LATTICE, LEAK, LEAST_HEAT = range(7)
BUDGET, HEAT_PRICE, IDLE_COST, PAYS_EFFICIENCY = range(7, 11)
CONTACTS = 11  # for each move, its reservoir's temperature, or 0 if it is insulated
DIRECTIONS = CONTACTS + 8  # for each move, the sign of dV
SUBSTANCE = DIRECTIONS + 8  # from here on, the substance's own numbers

State = tuple[float, float, float, float]  # T, V, heat taken in, work so far


def step(
    numbers: np.ndarray, T: float, V: float, move: int, size: float
) -> tuple[float, float, float, float, float]:
    """T, V, work, heat_in and heat_out after a move of `size` m^3. A void move changes nothing."""
    V_end = target_volume(numbers, V, numbers[DIRECTIONS + move] * size)
    T_end, heat_in, heat_out = numbers[CONTACTS + move], 0.0, 0.0
    if math.isnan(V_end):
        return T, V, 0.0, 0.0, 0.0
    if T_end > 0:
        if V_end != V:
            heat_in, heat_out = isothermal(numbers, T_end, V, V_end)
        heating = energy(numbers, T_end, V) - energy(numbers, T, V)
        heat_in, heat_out = heat_in + max(heating, 0.0), heat_out + max(-heating, 0.0)
    else:
        low, high = numbers[COLD] * (1 - TOLERANCE), numbers[HOT] * (1 + TOLERANCE)
        T_end, heat_out = insulated(numbers, T, V, V_end, numbers[LEAK], low, high)
        if math.isnan(T_end):
            return T, V, 0.0, 0.0, 0.0
        T_end = settled(numbers, T_end)
    work = heat_in - heat_out - (energy(numbers, T_end, V_end) - energy(numbers, T, V))
    return T_end, V_end, work, heat_in, heat_out


def target_volume(numbers: np.ndarray, V: float, change: float) -> float:
    """V + change, or NaN past a limit. An engine with no fixed steps stops at the limit.

    Volumes are counted in whole steps, so that a piston that comes back comes back exactly.
    """
    V_min, V_max, lattice = numbers[SMALLEST], numbers[LARGEST], numbers[LATTICE]
    if lattice == 0:
        return min(max(V + change, V_min), V_max)
    V = V_max - np.rint((V_max - V - change) / lattice) * lattice
    if not V_min - lattice / 2 < V <= V_max:
        return math.nan
    return V_min if V < V_min + lattice / 2 else V


def settled(numbers: np.ndarray, T: float) -> float:
    """A temperature that only rounding keeps from a reservoir's is the reservoir's."""
    if T <= numbers[COLD] * (1 + TOLERANCE):
        return numbers[COLD]
    return numbers[HOT] if T >= numbers[HOT] * (1 - TOLERANCE) else T


def same_state(T0: float, V0: float, T1: float, V1: float) -> bool:
    return V0 == V1 and abs(T0 - T1) <= TOLERANCE * T0


def closes(numbers: np.ndarray, heat_in: float) -> bool:
    """Whether a loop takes in enough heat for its efficiency to be more than rounding."""
    return heat_in > numbers[LEAST_HEAT]


def advance(numbers: np.ndarray, state: State, move: int, size: float) -> tuple[State, float, float, float]:
    """The next state of an episode, with the step's work, heat_in and reward."""
    T, V, work, heat_in, _ = step(numbers, state[0], state[1], move, size)
    return book(numbers, state, T, V, work, heat_in)


def book(
    numbers: np.ndarray, state: State, T: float, V: float, work: float, heat_in: float
) -> tuple[State, float, float, float]:
    """As `advance`, for a step that is already worked out."""
    T0, V0, heat_so_far, work_so_far = state
    if heat_so_far + heat_in > numbers[BUDGET]:
        T, V, work, heat_in = T0, V0, 0.0, 0.0
    heat_so_far, work_so_far = heat_so_far + heat_in, work_so_far + work
    if numbers[BUDGET] < math.inf:
        reward = work_so_far if T == numbers[COLD] and V == numbers[LARGEST] else 0.0
        work_so_far -= reward
    elif numbers[PAYS_EFFICIENCY]:
        reward = work_so_far / heat_so_far if closes(numbers, heat_so_far) else 0.0
    elif T == T0 and V == V0:
        reward = -numbers[IDLE_COST]
    else:
        reward = work - numbers[HEAT_PRICE] * heat_in
    return (T, V, heat_so_far, work_so_far), work, heat_in, reward


def sample_path(numbers: np.ndarray, is_insulated: bool, path: np.ndarray) -> None:
    """Complete rows of (V, P, T): P always, and on an insulated leg each T from the one before."""
    for row in range(len(path)):
        if is_insulated and row > 0:
            T, V = path[row - 1, 2], path[row - 1, 0]
            path[row, 2] = insulated(numbers, T, V, path[row, 0], numbers[LEAK], 0.0, math.inf)[0]
        path[row, 1] = pressure(numbers, path[row, 2], path[row, 0])
