"""Kernels: an episode's running totals, and the reward of each step."""

import math

import numpy as np

from discovery.engines import goals, laws, physics
from discovery.engines.goals import FLOWS, NO_FLOWS, FlowTuple

Ledger = tuple[float, float, float, float]  # T, V, the goal's cost so far, and its gain not yet paid
REPORT = ("T", "V", "spent", "gained", "reward", "P", *FLOWS)  # the rows that `advance_all` writes


def advance(
    numbers: np.ndarray, state: Ledger, move: int, size: float
) -> tuple[Ledger, float, float, FlowTuple]:
    """The next state of an episode, with the step's reward, the pressure there and the step's flows."""
    T, V, flows = physics.outcome(numbers, state[0], state[1], move, size)
    after, reward = enter(numbers, state, T, V, flows)
    is_made = after[0] == T and after[1] == V
    return after, reward, laws.pressure(numbers, after[0], after[1]), flows if is_made else NO_FLOWS


def enter(numbers: np.ndarray, state: Ledger, T: float, V: float, flows: FlowTuple) -> tuple[Ledger, float]:
    """The next state and the reward, given a move's outcome. A move that the budget cannot pay is void."""
    engine, (T0, V0, spent, gained) = numbers[0], state
    gain, cost = goals.terms(numbers, flows)
    if spent + cost > engine.budget:
        T, V, gain, cost = T0, V0, 0.0, 0.0
    spent, gained = spent + cost, gained + gain
    if engine.budget < math.inf:
        reward = gained if T == engine.T_c and V == engine.V_max else 0.0
        gained -= reward
    elif engine.pays_ratio:
        reward = gained / spent if goals.counts(numbers, spent) else 0.0
    elif T == T0 and V == V0:
        reward = -engine.idle_cost
    else:
        reward = gain - engine.price * cost
    return (T, V, spent, gained), reward


def advance_all(
    numbers: np.ndarray, before: np.ndarray, moves: np.ndarray, sizes: np.ndarray, after: np.ndarray
) -> None:
    """`advance` for many engines. Each has a column, whose rows are those of `REPORT`."""
    for i in range(len(moves)):
        state = before[0, i], before[1, i], before[2, i], before[3, i]
        state, after[4, i], after[5, i], flows = advance(numbers, state, moves[i], sizes[i])
        after[0, i], after[1, i], after[2, i], after[3, i] = state
        after[6, i], after[7, i], after[8, i], after[9, i], after[10, i] = flows
