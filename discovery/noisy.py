"""What a policy achieves on an engine whose sensors are noisy."""

from contextlib import closing
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from discovery.agents.episodes import FRESH_SEEDS, working_loop
from discovery.agents.policies import Policy
from discovery.agents.task import Task
from discovery.engines import Engine
from discovery.engines.goals import FLOWS, Flows
from discovery.engines.replaying import LONGEST_EPISODE

EPISODES = 100
LENGTHENING = 5  # of the episodes, so that their open ends leave out little
MOST_STEPS = 10_000  # of an episode, unless the policy's loop needs more


@dataclass(frozen=True)
class UnderNoise:
    """The mean `flows` of an episode's longest closed stretch, and their `score` with its standard error."""

    flows: Flows
    score: float
    stderr: float


def under_noise(task: Task, policy: Policy, seed: int) -> UnderNoise:
    """Measure a policy on fresh episodes. With a heat budget, a score is the work up to the last return."""
    engine = cast(Engine, task.engine)
    if not policy.observes and (loop := working_loop(task, policy)):
        return UnderNoise(loop.flows, loop.work if engine.budgeted else loop.score, 0.0)
    longest = max(min(LENGTHENING * engine.steps, MOST_STEPS), getattr(policy, "horizon", 0))
    lengthened = engine if engine.budgeted else replace(engine, steps=min(longest, LONGEST_EPISODE))
    episodes = _episodes(task, lengthened, policy.fresh(), seed)
    flows = Flows(*np.transpose([_closed_stretch(episode, engine.budgeted) for episode in episodes]))
    gain, cost = (flows.work, np.ones(EPISODES)) if engine.budgeted else engine.goal.terms(flows)
    mean = Flows(*np.mean(flows, axis=1).tolist())
    if np.sum(cost) <= 0:
        return UnderNoise(mean, 0.0, 0.0)
    score = np.sum(gain) / np.sum(cost)
    stderr = np.std(gain - score * cost, ddof=1) / np.mean(cost) / EPISODES**0.5
    return UnderNoise(mean, float(score), float(stderr))


def _episodes(task: Task, engine: Engine, policy: Policy, seed: int) -> np.ndarray:
    """For each episode, a row of the true T and V and of the flows, at the start and after each step."""
    keys = ("T", "V", *FLOWS)
    rows = np.empty((engine.steps + 1, len(keys), EPISODES))
    with closing(replace(task, engine=engine).make_vector(EPISODES)) as envs:
        observations, info = envs.reset(seed=FRESH_SEEDS + seed * EPISODES)
        rows[0] = [info[key] for key in keys]
        for row in rows[1:]:
            observations, _, _, _, info = envs.step(policy.act(observations))
            row[:] = [info[key] for key in keys]
    return rows.transpose(2, 0, 1)


def _closed_stretch(rows: np.ndarray, from_start: bool) -> np.ndarray:
    """The summed flows of the longest stretch from a state back to it, or `from_start` back to the start."""
    states = np.ascontiguousarray(rows[:, :2], np.float32).view(np.int64).ravel()
    _, firsts, numbers = np.unique(states, return_index=True, return_inverse=True)
    first, moved = firsts[numbers], np.cumsum(np.diff(states, prepend=states[0]) != 0)
    last = int(np.argmax((moved - moved[first]) * (first == 0 if from_start else 1)))
    return rows[first[last] + 1 : last + 1, 2:].sum(axis=0)
