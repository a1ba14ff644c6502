"""The planner's search: scout, plan, and scout again."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from discovery.agents.episodes import working_loop
from discovery.agents.interface import MAX_STEPS, Agent, Learned, Options, Tally
from discovery.agents.planner.chart import Chart
from discovery.agents.planner.policy import RoutePolicy
from discovery.agents.planner.scouting import scout
from discovery.agents.task import Task
from discovery.engines import Engine
from discovery.engines.replaying import LONGEST_EPISODE
from discovery.howard import best_ratio
from discovery.optima.graph import affordable
from discovery.optima.ties import most_work
from discovery.settings import within

MOST_LANES = 4096
FIRST_PLAN = 2e6  # steps, in which a small engine is charted whole, and so shows its largest best loop
GROWTH = 1.3  # of the steps spent between one plan and the next, so that planning costs a bounded share


@dataclass(frozen=True)
class Planner(Agent):
    """Tries every move in every state that it reaches, and takes the best loop among those that it has tried.

    It knows the engine only through `reset` and `step`. It stops when no move is untried, after `steps`
    steps, or when it has met `states` states.
    """

    steps: int = within(200_000_000, 1, MAX_STEPS)
    states: int = within(2_000_000, 1, 100_000_000)

    @classmethod
    def defaults_for(cls, task: Task) -> Mapping[str, Any]:
        return {"states": affordable(cast(Engine, task.engine), cls.states)}

    def learn(self, task: Task, options: Options) -> Learned:
        options.require_one_process()
        engine = replace(cast(Engine, task.engine), noise=0.0, steps=LONGEST_EPISODE)
        task, tally = replace(task, engine=engine), Tally(options)
        spaces = task.specimen.observation_space, task.specimen.action_space
        chart = Chart(task.specimen.reset()[0], spaces[1].n)  # type: ignore[attr-defined]
        with tally.until_interrupted():
            for _ in self._plans_due(task, chart, tally):
                policy = RoutePolicy(*spaces, chart.route(_best_loop(chart, engine.energy_scale)))
                replayed = working_loop(task, policy)
                tally.offer(policy, 0.0 if replayed is None else engine.goal.score(replayed))
        return tally.learned()

    def _plans_due(self, task: Task, chart: Chart, tally: Tally) -> Iterator[None]:
        """Scout, and yield whenever a plan is due: now and then, and at the end."""
        random, due = np.random.default_rng(tally.options.seed), FIRST_PLAN
        goal = cast(Engine, task.engine).goal
        while tally.left > 0 and tally.steps < self.steps and chart.size <= self.states:
            edges = chart.frontier(random)[: min(MOST_LANES, tally.left)]
            if not len(edges):
                break
            with closing(task.make_vector(len(edges))) as envs:
                tally.spend(len(edges), len(edges) * scout(chart, envs, edges, goal, random, LONGEST_EPISODE))
            if tally.steps >= due:
                due = GROWTH * tally.steps
                yield
        yield


def _best_loop(chart: Chart, scale: float) -> np.ndarray:
    """The best loop's edges, or the first edge if no loop gains. Ties are broken once the chart is whole."""
    graph = chart.graph()
    best = best_ratio(graph.targets, *graph.terms, scale)
    if not len(best.edges):
        return np.zeros(1, int)
    return most_work(graph, best) if chart.is_whole else best.edges  # type: ignore[arg-type]
