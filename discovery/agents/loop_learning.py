"""Q-learning of an engine's most efficient loop, from stepping alone.

Two tables are learned. The one that acts is paid -1 a step, so it heads for the nearest move that
it has not tried, where random actions would rarely get. The other learns from the remembered
moves, with the reward W - lambda Q_in and no discount: a discount favours work that comes soon
over a loop that is better by a part in a million.
"""

from collections.abc import Callable

import numpy as np

from discovery.agents.episodes import Step
from discovery.agents.learning_table import LearningTable, Moves, grown, update
from discovery.agents.reinforcement import Run

PASSES = 100
# At the rate 1, values circle round a loop in waves and its greedy actions keep changing.
RATE = 0.6
# These two are shares of the engine's energy scale. The cost breaks ties against going to and fro.
STEP_COST = 1e-12
UNTRIED = -1e4


class Memory:
    """What each move did, by [state, action]. An engine does the same thing every time."""

    def __init__(self, table: LearningTable) -> None:
        self.table = table
        self.results = np.zeros((0, table.actions.n, 3))

    def add(self, moves: Moves, step: Step) -> None:
        if len(self.results) < len(self.table.visits):
            self.results = grown(self.results, len(self.table.visits))
        results = moves.outcomes, step.info["work"], step.info["heat_in"]
        self.results[moves.states, moves.actions] = np.column_stack(results)

    def recall(self) -> tuple[Moves, np.ndarray, np.ndarray]:
        """The moves that changed something, shuffled, with their work and heat taken in."""
        states, actions = self.table.random.permutation(np.argwhere(self.table.visits)).T
        outcomes, work, heat_in = self.results[states, actions].T
        moved = outcomes != states
        return Moves(states[moved], actions[moved], outcomes[moved].astype(int)), work[moved], heat_in[moved]


def learn_best_loop(run: Run, sides: int, exploration: Callable[[Run], float]) -> None:
    table = LearningTable(run, 1)
    memory, learner = Memory(table), LoopLearner(run, sides)
    ones = np.ones(len(table.states))
    while not run.is_over:
        moves, step = table.step(exploration(run))
        table.learn(moves, -ones, ones, rate_power=0)
        memory.add(moves, step)
        if run.is_check_due:
            while learner.learn_round(table, memory):
                pass


class LoopLearner:
    def __init__(self, run: Run, sides: int) -> None:
        self.run, self.sides = run, sides
        self.values = np.zeros(0)
        self.lesson: tuple[float, int] | None = None

    def learn_round(self, table: LearningTable, memory: Memory) -> bool:
        """Learn at today's lambda, run the greedy policy, and say whether lambda rose."""
        price = self.run.heat_price
        moves, work, heat_in = memory.recall()
        if self.lesson != (price, len(work)):
            self.lesson = price, len(work)
            self.values = np.full((len(table.visits), self.sides, table.actions.n), UNTRIED)
            self.values[moves.states, :, moves.actions] = 0
        rewards = (work - price * heat_in) / self.run.task.engine.energy_scale - STEP_COST
        ones = np.ones(len(rewards))
        rates, sides = RATE * ones, np.arange(self.sides)[:, None].repeat(len(ones), axis=1)
        for turn in range(PASSES * self.sides):
            update(self.values, moves, rewards, ones, rates, sides[turn % self.sides])
        # Left apart, two sides can each wait for ever on the other's stale choice.
        self.values[:] = self.values.mean(axis=1, keepdims=True)
        self.run.check(table.policy(self.values))
        return self.run.heat_price > price
