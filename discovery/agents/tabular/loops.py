"""Q-learning of an engine's most efficient loop, from stepping alone.

Two tables are learned, and both go over the remembered moves again in each round. The one that
acts is paid -1 a step, so it heads for the nearest untried move, where random actions would
rarely get. The other is paid W - lambda Q_in, with no discount: a discount would favour work that
comes soon over a loop that is better by a part in a million.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from discovery.agents.episodes import BatchStep
from discovery.agents.reinforcement import LearningRun
from discovery.agents.tables import grown
from discovery.agents.tabular.table import LearningTable, Moves, update

if TYPE_CHECKING:
    from discovery.engines import Engine

EXPLORING_PASSES = 30
LEARNING_PASSES = 100
# At the rate 1, values go round a loop in waves, and the greedy actions keep changing.
RATE = 0.6
# These two are in units of the engine's energy scale. The cost breaks ties against going to and fro.
STEP_COST = 1e-12
UNTRIED = -1e4


class LoopLearner:
    """`explorer` is the table that acts, and `values` the one that learns the best loop."""

    def __init__(self, run: LearningRun, sides: int, engine: "Engine") -> None:
        self.run, self.sides, self.engine = run, sides, engine
        self.explorer = LearningTable(run, 1)
        # An engine does the same every time, so one outcome, gain and cost are kept for each move.
        self.memory = np.zeros((0, self.explorer.actions.n, 3))
        self.values = np.zeros(0)
        self.lesson: tuple[float, int] | None = None  # the price and the count of moves behind `values`

    def learn(self, exploration: Callable[[LearningRun], float]) -> None:
        ones = np.ones(len(self.explorer.states))
        while not self.run.is_over:
            moves, step = self.explorer.step(exploration(self.run))
            self.explorer.learn(moves, -ones, ones, rate_power=0)
            self._remember(moves, step)
            if self.run.is_check_due:
                self._review()

    def _remember(self, moves: Moves, step: BatchStep) -> None:
        if len(self.memory) < len(self.explorer.visits):
            self.memory = grown(self.memory, len(self.explorer.visits))
        results = moves.outcomes, *self.engine.goal.terms(step.info)
        self.memory[moves.states, moves.actions] = np.column_stack(results)

    def _review(self) -> None:
        """Learn at lambda and run the greedy policy, for as long as that raises lambda."""
        moves, _, _ = self._recall(idle_too=True)
        _rehearse(self.explorer.values, moves, -np.ones(len(moves.states)), 1.0, EXPLORING_PASSES)
        price = -1.0
        while price < self.run.price:
            price = self.run.price
            self._learn_at(price)
            self.run.check(self.explorer.policy(self.values))

    def _learn_at(self, price: float) -> None:
        moves, gain, cost = self._recall(idle_too=False)
        # Values without a discount grow without end, so those of an earlier lesson would mislead.
        if self.lesson != (price, len(gain)):
            self.lesson = price, len(gain)
            self.values = np.full((len(self.memory), self.sides, self.explorer.actions.n), UNTRIED)
            self.values[moves.states, :, moves.actions] = 0
        rewards = (gain - price * cost) / self.engine.energy_scale - STEP_COST
        _rehearse(self.values, moves, rewards, RATE, LEARNING_PASSES)
        # Left apart, two sides can each wait for ever on the other's stale choice.
        self.values[:] = self.values.mean(axis=1, keepdims=True)

    def _recall(self, idle_too: bool) -> tuple[Moves, np.ndarray, np.ndarray]:
        """The moves made so far, shuffled, with the gain and the cost of each."""
        states, actions = self.explorer.random.permutation(np.argwhere(self.explorer.visits)).T
        outcomes, gain, cost = self.memory[states, actions].T
        kept = idle_too | (outcomes != states)
        return Moves(states[kept], actions[kept], outcomes[kept].astype(int)), gain[kept], cost[kept]


def _rehearse(values: np.ndarray, moves: Moves, rewards: np.ndarray, rate: float, passes: int) -> None:
    ones = np.ones(len(rewards))
    rates, sides = rate * ones, [np.full(len(rewards), side) for side in range(values.shape[1])]
    for side in sides * passes:
        update(values, moves, rewards, ones, rates, side)
