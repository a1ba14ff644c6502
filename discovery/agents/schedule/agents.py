"""The schedule agent and its settings."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cycles.errors import unknown_name
from discovery.agents.interface import MAX_STEPS, Agent, Learned, Options, Tally
from discovery.agents.outcomes import one_number
from discovery.agents.schedule.playing import Terms
from discovery.agents.schedule.search import Search
from discovery.agents.task import Task
from discovery.settings import within


@dataclass(frozen=True)
class ScheduleSearch(Agent):
    """Keeps the best schedule of each shape, changes those at random, and polishes their levels by L-BFGS-B.

    A period has up to `longest` steps. A score is a period's mean reward, or its sum of the key `gain` of
    `info` over that of the key `cost`. On an engine it is the engine's goal. It stops after `steps`
    steps, or once it has gained nothing in `patience` steps, nor in the last nine tenths of its search.
    """

    steps: int = within(15_000_000, 1, MAX_STEPS)
    patience: int = within(1_000_000, 1, MAX_STEPS)
    longest: int = within(100, 1, 10_000)
    episodes: int = within(4, 1, 1000)
    gain: str | None = None
    cost: str | None = None

    @classmethod
    def defaults_for(cls, task: Task) -> Mapping[str, Any]:
        return {} if task.engine is None else {"steps": 3_000_000}

    def learn(self, task: Task, options: Options) -> Learned:
        options.require_one_process()
        if task.engine is not None:  # A schedule reads no sensor, and a long one needs time to come round.
            task = replace(task, engine=replace(task.engine, noise=0.0, steps=10 * self.longest))
        tally = Tally(options)
        overflows = np.errstate(all="ignore")  # Some schedules pump energy in without end.
        with closing(task.make(disable_env_checker=True)) as env, tally.until_interrupted(), overflows:
            Search(env, self._terms(task), tally, self.longest, self.episodes).run(self.steps, self.patience)
        return tally.learned()

    def _terms(self, task: Task) -> Terms | None:
        """How to read a step's gain and cost, or None for its reward and 1."""
        gain, cost, sign = self.gain, self.cost, 1
        if not (gain or cost):
            if task.engine is None:
                return None
            gain, cost, sign = task.engine.goal.gain, task.engine.goal.cost, task.engine.goal.sign

        def terms(reward: float, info: dict[str, Any]) -> tuple[float, float]:
            try:
                gained = one_number(info[gain], gain) if gain else reward
                return gained, sign * one_number(info[cost], cost) if cost else 1
            except KeyError as error:
                raise unknown_name("key of info", error.args[0], info) from error

        return terms
