"""Tabular Q-learning and double Q-learning, on any task with finitely many states."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from discovery.agents.reinforcement import LearningRun, ValueAgent, seeks_ratio
from discovery.agents.tabular.loops import LoopLearner
from discovery.agents.tabular.table import LearningTable
from discovery.agents.task import Task
from discovery.settings import within

ON_ENGINES = {"environments": 64, "checks": 100, "exploration_share": 0, "final_exploration": 0.02}


@dataclass(frozen=True)
class QLearning(ValueAgent):
    """Q(s, a) moves towards r + discount max Q(s', .), at the rate 1 / visits^`rate_power`.

    An action that was never tried goes first. On an engine see `loops.LoopLearner`.
    """

    sides: ClassVar[int] = 1

    steps: int = 500_000
    environments: int = 32
    discount: float = 0.97
    exploration_share: float = 0.5
    final_exploration: float = 0.1
    rate_power: float = within(0.6, 0, 1)

    @classmethod
    def defaults_for(cls, task: Task) -> Mapping[str, Any]:
        if task.engine is None or not seeks_ratio(task):
            return {}
        # With heat loss, the states grow as the cube of the steps across the cylinder.
        return ON_ENGINES | {"steps": min(max(250 * task.engine.divisions**3, 200_000), 20_000_000)}

    def improve(self, run: LearningRun) -> None:
        if run.task.engine is not None and seeks_ratio(run.task):
            LoopLearner(run, self.sides, run.task.engine).learn(self.exploration)
        else:
            self._learn_online(run)

    def _learn_online(self, run: LearningRun) -> None:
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
