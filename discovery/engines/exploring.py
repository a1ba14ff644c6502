"""Kernels: breadth-first search of an engine's states."""

import numpy as np

from discovery.engines import physics
from discovery.engines.goals import NO_FLOWS


def explore(
    numbers: np.ndarray,
    size: float,
    is_whole: bool,
    may_turn: bool,
    table: np.ndarray,
    headings: np.ndarray,
    states: np.ndarray,
    targets: np.ndarray,
    kept: np.ndarray,
    flows: np.ndarray,
) -> int:
    """Fill the arrays, a row for each state, and return the count.

    `flows` gets those of a move's flows whose places are `kept`. If the arrays are too short, the count of
    a graph that `is_whole` is 0. In a part of a graph, moves to further states are left void, and states are
    found a whole leg at a time, so that loops of few legs come first.
    A state's heading is the direction of the free move that found it. Unless the piston `may_turn`,
    a free move against it is left void.
    """
    add_state(numbers, table, states, 0, numbers[0].T_c, numbers[0].V_max)
    state, count = 0, 1
    while state < count:
        for move in range(targets.shape[1]):
            heading = numbers[0].directions[move] * (numbers[0].starts[move] == 0)
            origin = state if may_turn or heading * headings[state] >= 0 else -1
            targets[state, move], given = state, NO_FLOWS
            while origin >= 0:
                T, V, found = physics.outcome(numbers, states[origin, 0], states[origin, 1], move, size)
                target = add_state(numbers, table, states, count, T, V)
                if target < 0 and is_whole:
                    return 0
                if target >= 0 and origin == state:
                    targets[state, move], given = target, found
                origin = target if target == count and not is_whole else -1
                if target == count:
                    headings[count], count = heading * (numbers[0].T_c < T < numbers[0].T_h), count + 1
            for place in range(len(kept)):
                flows[place, state, move] = given[kept[place]]
        state += 1
    return count


def add_state(
    numbers: np.ndarray, table: np.ndarray, states: np.ndarray, count: int, T: float, V: float
) -> int:
    """The number of state (T, V), which becomes `count` if it is new, or -1 if there is no room for that.

    `table` is a hash table of state numbers plus one, keyed by volume and band of temperature.
    A temperature at the edge of a band may have its twin in the next, so both are searched.
    """
    position = int((numbers[0].V_max - V) / numbers[0].spacing + 0.5)
    band, margin = T / numbers[0].T_h * 2**30, 2 * physics.TOLERANCE * 2**30
    slot = 0
    for key in range(int(band - margin), int(band + margin) + 1):
        slot = ((key + (position << 31)) * 0x2545F4914F6CDD1D >> 32) & (len(table) - 1)
        while table[slot]:
            known = table[slot] - 1
            if physics.same_state(T, V, states[known, 0], states[known, 1]):
                return known
            slot = (slot + 1) & (len(table) - 1)
    if count == len(states):
        return -1
    table[slot], states[count, 0], states[count, 1] = count + 1, T, V
    return count
