"""The default agent on engines: a genetic search that hands over to the planner."""

import math
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from gymnasium.spaces import flatten

from discovery.agents.episodes import working_loop
from discovery.agents.genetic.agents import GA
from discovery.agents.genetic.history import Evolved
from discovery.agents.interface import MAX_EVALUATIONS, Learned, Options
from discovery.agents.policies import Policy
from discovery.agents.schedule.policy import ScriptPolicy
from discovery.agents.task import Task
from discovery.engines import Engine, replay
from discovery.settings import within


@dataclass(frozen=True)
class Relay(GA):
    """`GA` for `handover` evaluations. If that falls short, and the engine has a fixed step, `Planner`.

    Both learn from true readings, and noisy ones would lead their policies astray. So on an engine with
    sensor noise, the policy is a script of the winner's moves.
    """

    handover: int = within(20_000, 1, MAX_EVALUATIONS)

    def learn(self, task: Task, options: Options) -> Evolved:
        learned = self._in_turn(task, options) if task.has_fixed_step else super().learn(task, options)
        engine = cast(Engine, task.engine)
        if engine.noise and working_loop(task, learned.policy):
            return replace(learned, policy=_scripted(engine, learned.policy))
        return learned

    def _in_turn(self, task: Task, options: Options) -> Evolved:
        budget = options.evaluations or self.budget
        first = super().learn(task, replace(options, evaluations=min(budget, self.handover)))
        if first.interrupted or options.is_met_by(first.score) or first.evaluations >= budget:
            return replace(first, finder="ga")
        try:
            return _joined(first, _planned(task, options, first))
        except KeyboardInterrupt:
            return replace(first, finder="ga", interrupted=True)


def _planned(task: Task, options: Options, first: Learned) -> Learned:
    """The planner's search, with the evaluations that the first one left."""
    from discovery.agents.planner.agents import Planner  # Most searches never need it, nor its imports.

    def progress(evaluations: int, best: float) -> None:
        options.report(first.evaluations + evaluations, max(first.score, best))

    left = options.evaluations and options.evaluations - first.evaluations
    planner = Planner(**Planner.defaults_for(task))
    return planner.learn(task, Options(options.seed, left, target=options.target, progress=progress))


def _joined(first: Evolved, second: Learned) -> Evolved:
    """One search after the other. The second's loop counts only if it is better by more than rounding."""
    gains = second.score > first.score and not math.isclose(second.score, first.score, rel_tol=1e-12)
    winner = second if gains else first
    later = {
        "evaluations": [first.evaluations + each for each in second.history["evaluations"]],
        "best": [max(first.score, each) for each in second.history["best"]],
    }
    blank = [math.nan] * len(later["best"])
    return replace(
        first,
        policy=winner.policy,
        score=winner.score,
        finder="planner" if gains else "ga",
        history={name: [*column, *later.get(name, blank)] for name, column in first.history.items()},
        evaluations=first.evaluations + second.evaluations,
        steps=first.steps + second.steps,
        interrupted=second.interrupted,
    )


def _scripted(engine: Engine, policy: Policy) -> ScriptPolicy:
    """The actions that a policy takes with true readings, up to the end of its first loop."""
    rows = []

    def noting(observation: np.ndarray) -> Any:
        action = policy(observation)
        rows.append(flatten(policy.action_space, action))
        return action

    noting.horizon = getattr(policy, "horizon", 0)  # type: ignore[attr-defined]
    loop = replay(engine, noting)
    period = len(rows) if engine.budgeted or loop is None else len(loop.strokes)
    spaces = policy.observation_space, policy.action_space
    return ScriptPolicy(*spaces, {"actions": np.array(rows)}, {"period": period})
