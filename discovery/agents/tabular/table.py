"""A table of action values that grows as states are met, and the Q-learning update."""

from collections import defaultdict
from itertools import count, repeat
from typing import Any, NamedTuple, cast

import numpy as np
from gymnasium.spaces import Discrete

from discovery.agents.episodes import BatchStep
from discovery.agents.reinforcement import LearningRun
from discovery.agents.tables import grown
from discovery.agents.tabular.policy import TablePolicy, state_keys
from discovery.kernels import kernel

# States met after the table has filled share row 0, which no policy uses.
MAX_TABLE_BYTES = 250_000_000


class Moves(NamedTuple):
    """Rows and columns of the table: where each move began, what was done, and where it led."""

    states: np.ndarray
    actions: np.ndarray
    outcomes: np.ndarray


@kernel
def update(
    values: np.ndarray,
    moves: Moves,
    rewards: np.ndarray,
    discounts: np.ndarray,
    rates: np.ndarray,
    sides: np.ndarray,
) -> None:
    """Q(s, a) += rate (r + discount Q'(s', argmax Q(s', .)) - Q(s, a)), for each move in turn.

    `values` is [state, side, action]. Q is the move's side, and Q' the other one if there are two.
    """
    for i, own in enumerate(sides):
        state, action, outcome = moves.states[i], moves.actions[i], moves.outcomes[i]
        best = 0
        for choice in range(1, values.shape[2]):
            if values[outcome, own, choice] > values[outcome, own, best]:
                best = choice
        target = rewards[i] + discounts[i] * values[outcome, values.shape[1] - 1 - own, best]
        values[state, own, action] += rates[i] * (target - values[state, own, action])


@kernel
def choose(
    values: np.ndarray, visits: np.ndarray, states: np.ndarray, draws: np.ndarray, exploration: float
) -> np.ndarray:
    """An action for each state: an untried one, else a random one by `exploration`, else the best.

    It adds one to `visits` for each.
    """
    actions, choices = np.empty_like(states), values.shape[2]
    for i, state in enumerate(states):
        best, first = -np.inf, int(draws[1, i] * choices)
        for action in range(first, first + choices):  # A random start breaks ties.
            worth = 0.0 if draws[0, i] < exploration else values[state, :, action % choices].sum()
            if visits[state, action % choices] == 0:
                worth = np.inf
            if worth > best or action == first:
                best, actions[i] = worth, action % choices
        visits[state, actions[i]] += 1
    return actions


class LearningTable:
    """Steps a run's stream, and numbers the states as it meets them."""

    def __init__(self, run: LearningRun, sides: int) -> None:
        self.stream, self.env = run.stream, run.task.specimen
        self.random = np.random.default_rng(run.options.seed)
        self.actions = cast(Discrete, self.env.action_space)
        self.rows: dict[bytes, int] = defaultdict(count(1).__next__)
        self.values = np.zeros((1, sides, self.actions.n))
        self.visits = np.zeros((1, self.actions.n), np.int64)
        self.states = self._number(self.stream.observations)

    def step(self, exploration: float) -> tuple[Moves, BatchStep]:
        states, draws = self.states, self.random.random((2, len(self.states)))
        actions = choose(self.values, self.visits, states, draws, exploration)
        step = self.stream.step(actions + self.actions.start)
        self.states = outcomes = self._number(step.outcomes)
        if step.outcomes is not self.stream.observations:
            self.states = self._number(self.stream.observations)
        return Moves(states, actions, outcomes), step

    def learn(self, moves: Moves, rewards: np.ndarray, discounts: np.ndarray, rate_power: float) -> None:
        """One update for each move, at the rate 1 / visits^rate_power, to a side picked at random."""
        sides = self.values.shape[1]
        rates = np.ceil(self.visits[moves.states, moves.actions] / sides) ** -rate_power
        picked = self.random.integers(sides, size=len(rates))
        update(self.values, moves, rewards.astype(float), discounts, rates, picked)

    def policy(self, values: np.ndarray) -> TablePolicy:
        """Greedy in the mean of the sides, among the actions that were tried."""
        used = slice(1, len(self.rows) + 1)
        states = np.frombuffer(b"".join(self.rows), np.float32).reshape(len(self.rows), -1)
        tried = self.visits[used] > 0
        known = tried.any(axis=1)
        means = np.where(tried, values[used].mean(axis=1), -np.inf)
        arrays = {"states": states[known], "values": means[known]}
        return TablePolicy(self.env.observation_space, self.actions, arrays)

    def _number(self, observations: Any) -> np.ndarray:
        keys = state_keys(observations)
        row_bytes = len(keys[0]) + self.values[0].nbytes + self.visits[0].nbytes
        is_full = len(self.rows) * row_bytes >= MAX_TABLE_BYTES
        rows = map(self.rows.get, keys, repeat(0)) if is_full else map(self.rows.__getitem__, keys)
        numbers = np.fromiter(rows, np.int64, len(keys))
        if len(self.rows) >= len(self.values):
            size = 2 * len(self.rows)
            self.values, self.visits = grown(self.values, size), grown(self.visits, size)
        return numbers
