"""The cycle with the greatest ratio of gain to cost, by Howard's policy iteration.

A policy picks one move in each state, or stops there. Letting it stop copes with what the
textbook form cannot: cycles that cost nothing, and states that cannot reach the best cycle.
An edge is numbered state * moves + move.
"""

from dataclasses import dataclass

import numpy as np

from discovery.kernels import kernel

STOP = -1
ROUNDING = 1e-13  # of the largest gain or cost: a smaller improvement is not one
# On a fine lattice each cycle is only one step from the last. So after some have been found, the search asks
# for a ratio that is further on by a multiple of the last rise, until two sweeps close no cycle.
LEAP, LEAP_AFTER = 1.5, 12


@dataclass(frozen=True)
class BestRatio:
    """On every edge, gain - ratio * cost + potentials[target] <= potentials[source].

    `edges` is a cycle with that ratio. It is empty if no cycle's ratio is above the floor.
    """

    ratio: float
    edges: np.ndarray
    potentials: np.ndarray
    tolerance: float


def best_ratio(
    targets: np.ndarray, gain: np.ndarray, cost: np.ndarray, scale: float, floor: float = 0.0
) -> BestRatio:
    """Arrays have a row for each state and a column for each move. A cycle that gains must cost.

    `scale` is the size of the numbers whose rounding errors the gains carry.
    """
    ratio, tolerance, best = float(floor), ROUNDING * scale, np.empty(0, np.int64)
    potentials, policy = np.zeros(len(targets)), np.full(len(targets), STOP, np.int64)
    marks, order, path, cycle = np.empty((4, len(targets)), np.int64)
    leap, rises, idle = 0.0, 0, 0
    # Sweeping both ways spreads potentials ten times faster, but closes only small cycles.
    while (
        _improve(targets, gain, cost, ratio + leap, tolerance, ratio * idle > 0, policy, potentials) or leap
    ):
        marks.fill(0)
        found, length = _cut_cycles(targets, gain, cost, policy, marks, path, order, cycle)
        if found > ratio and gain.flat[cycle[:length]].sum() > 1e3 * tolerance:
            leap = LEAP * (found - ratio) if rises >= LEAP_AFTER else 0.0
            ratio, best, rises = found, cycle[:length].copy(), rises + 1
        elif length:  # only rounding can close a cycle that is no better
            tolerance *= 2
        idle = 0 if length else idle + 1
        leap = leap if idle < 2 else 0.0
        _evaluate(targets, gain, cost, ratio + leap, policy, order, potentials)
    return BestRatio(ratio, best, potentials, tolerance)


@kernel
def _improve(
    targets: np.ndarray,
    gain: np.ndarray,
    cost: np.ndarray,
    ratio: float,
    tolerance: float,
    both_ways: bool,
    policy: np.ndarray,
    potentials: np.ndarray,
) -> bool:
    """Give each state its best move. Any cycle that this closes beats `ratio`.

    The sweep runs from the last state to the first, and back again if `both_ways`.
    """
    changed = False
    for place in range(1 - len(targets), len(targets) if both_ways else 1):
        state = abs(place)
        best = potentials[state] + tolerance
        for move in range(targets.shape[1]):
            value = gain[state, move] - ratio * cost[state, move] + potentials[targets[state, move]]
            if value > best:
                best = potentials[state] = value
                policy[state], changed = move, True
    return changed


@kernel
def _cut_cycles(
    targets: np.ndarray,
    gain: np.ndarray,
    cost: np.ndarray,
    policy: np.ndarray,
    marks: np.ndarray,
    path: np.ndarray,
    order: np.ndarray,
    cycle: np.ndarray,
) -> tuple[float, int]:
    """Stop each of the policy's cycles at one state, and return the best one's ratio and length.

    Its edges go in `cycle`. `order` gets every state, each after the one that it moves to.
    """
    best, length, ordered = -np.inf, 0, 0
    for first in range(len(targets)):
        state, depth = first, 0
        while marks[state] == 0:
            marks[state], path[depth], depth = first + 1, state, depth + 1
            if policy[state] != STOP:
                state = targets[state, policy[state]]
        if depth and marks[state] == first + 1 and policy[state] != STOP:
            start, gained, paid = depth, 0.0, 1e-300
            while start == depth or path[start] != state:
                start -= 1
                gained += gain[path[start], policy[path[start]]]
                paid += cost[path[start], policy[path[start]]]
            if gained / paid > best:
                best, length = gained / paid, depth - start
                for i in range(length):
                    cycle[i] = path[start + i] * targets.shape[1] + policy[path[start + i]]
            policy[state] = STOP
        for i in range(depth):
            order[ordered + i] = path[depth - 1 - i]
        ordered += depth
    return best, length


@kernel
def _evaluate(
    targets: np.ndarray,
    gain: np.ndarray,
    cost: np.ndarray,
    ratio: float,
    policy: np.ndarray,
    order: np.ndarray,
    potentials: np.ndarray,
) -> None:
    """A potential is the sum of gain - ratio * cost up to a stop, plus the stop's own."""
    for state in order:
        move = policy[state]
        if move != STOP:
            onward = potentials[targets[state, move]]
            potentials[state] = gain[state, move] - ratio * cost[state, move] + onward
