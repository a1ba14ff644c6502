"""Tabular Q-learning and double Q-learning, on any task with finitely many states."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from discovery.agents.interface import Task
from discovery.agents.learning_table import LearningTable
from discovery.agents.loop_learning import learn_best_loop
from discovery.agents.reinforcement import Run, ValueAgent, seeks_efficiency
from discovery.agents.settings import check_range


@dataclass(frozen=True)
class QLearning(ValueAgent):
    """Q(s, a) moves towards r + discount max Q(s', .), at the rate 1 / visits^`rate_power`.

    An action that was never tried goes first. On an engine see `loop_learning`.
    """

    sides: ClassVar[int] = 1

    steps: int = 1_000_000
    environments: int = 32
    discount: float = 0.97
    exploration_share: float = 0.5
    final_exploration: float = 0.1
    rate_power: float = 0.6

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range(self, 0, 1, "rate_power")

    @classmethod
    def defaults_for(cls, task: Task) -> Mapping[str, Any]:
        if seeks_efficiency(task):
            return {"environments": 64, "checks": 100, "exploration_share": 0, "final_exploration": 0.02}
        return {}

    def improve(self, run: Run) -> None:
        if seeks_efficiency(run.task):
            learn_best_loop(run, self.sides, self.exploration)
            return
        table = LearningTable(run, self.sides)
        while not run.is_over:
            moves, step = table.step(self.exploration(run))
            table.learn(moves, step.rewards, self.discount * ~step.terminated, self.rate_power)
            if run.is_check_due:
                run.check(table.policy(table.values))


@dataclass(frozen=True)
class DoubleQLearning(QLearning):
    """Two tables. One, picked at random, chooses the next action, and the other values it."""

    sides: ClassVar[int] = 2
