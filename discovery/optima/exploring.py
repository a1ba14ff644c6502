"""Breadth-first search of an engine's states. Compiled with the engine's own kernels."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from discovery.engines.rules import COLD, CONTACTS, DIRECTIONS, HOT, LARGEST, LATTICE, same_state, step
    from discovery.engines.strokes import TOLERANCE


def explore(
    numbers: np.ndarray,
    size: float,
    may_turn: bool,
    table: np.ndarray,
    headings: np.ndarray,
    states: np.ndarray,
    targets: np.ndarray,
    work: np.ndarray,
    heat_in: np.ndarray,
) -> int:
    """Fill the arrays, a row for each state. Return the count, or 0 if they are too short.

    A state's heading is the direction of the insulated move that found it.
    Unless the piston `may_turn`, an insulated move against it is left void.
    """
    state, count = 0, 0
    count += add_state(numbers, table, states, count, numbers[COLD], numbers[LARGEST]) == count
    while state < count:
        for move in range(targets.shape[1]):
            heading = numbers[DIRECTIONS + move] * (numbers[CONTACTS + move] == 0)
            target, W, Q = state, 0.0, 0.0
            if may_turn or heading * headings[state] >= 0:
                T, V, W, Q, _ = step(numbers, states[state, 0], states[state, 1], move, size)
                target = add_state(numbers, table, states, count, T, V)
                if target == count:
                    headings[count], count = heading * (numbers[COLD] < T < numbers[HOT]), count + 1
            targets[state, move], work[state, move], heat_in[state, move] = target, W, Q
            if count == len(states):
                return 0
        state += 1
    return count


def add_state(
    numbers: np.ndarray, table: np.ndarray, states: np.ndarray, count: int, T: float, V: float
) -> int:
    """The number of state (T, V), which becomes `count` if it is new.

    `table` is a hash table of state numbers plus one, keyed by volume and band of temperature.
    A temperature at the edge of a band may have its twin in the next, so both are searched.
    """
    position = int((numbers[LARGEST] - V) / numbers[LATTICE] + 0.5)
    band, margin = T / numbers[HOT] * 2**30, 2 * TOLERANCE * 2**30
    slot = 0
    for key in range(int(band - margin), int(band + margin) + 1):
        slot = ((key + (position << 31)) * 0x2545F4914F6CDD1D >> 32) & (len(table) - 1)
        while table[slot]:
            known = table[slot] - 1
            if same_state(T, V, states[known, 0], states[known, 1]):
                return known
            slot = (slot + 1) & (len(table) - 1)
    table[slot], states[count, 0], states[count, 1] = count + 1, T, V
    return count
