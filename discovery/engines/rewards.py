"""Kernels: an episode's running totals, and the reward of each step."""

import math

import numpy as np

from discovery.engines import goals, physics

Ledger = tuple[float, float, float, float]  # T, V, the goal's cost so far, and its gain not yet paid


def advance(numbers: np.ndarray, state: Ledger, move: int, size: float) -> tuple[Ledger, float, float, float]:
    """The next state of an episode, with the step's work, heat_in and reward."""
    T, V, work, heat_in, _ = physics.step(numbers, state[0], state[1], move, size)
    return book(numbers, state, T, V, work, heat_in)


def book(
    numbers: np.ndarray, state: Ledger, T: float, V: float, work: float, heat_in: float
) -> tuple[Ledger, float, float, float]:
    """As `advance`, for a step that is already worked out."""
    engine, (T0, V0, spent, gained) = numbers[0], state
    gain, cost = goals.terms(numbers, (work, heat_in))
    if spent + cost > engine.budget:
        T, V, work, heat_in, gain, cost = T0, V0, 0.0, 0.0, 0.0, 0.0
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
    return (T, V, spent, gained), work, heat_in, reward


def advance_all(
    numbers: np.ndarray, before: np.ndarray, moves: np.ndarray, sizes: np.ndarray, after: np.ndarray
) -> None:
    """`advance` for many engines. Each has a column: its state, and then the work, heat_in and reward."""
    for i in range(len(moves)):
        state = before[0, i], before[1, i], before[2, i], before[3, i]
        state, after[4, i], after[5, i], after[6, i] = advance(numbers, state, moves[i], sizes[i])
        after[0, i], after[1, i], after[2, i], after[3, i] = state
