"""What a policy achieves on an engine whose sensors are noisy."""

from contextlib import closing
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from discovery.agents.episodes import FRESH_SEEDS
from discovery.agents.interface import Task
from discovery.agents.policies import Policy
from discovery.engines import Engine
from discovery.engines.goals import FLOWS, Flows

EPISODES = 100
LENGTHENING = 5  # of the episodes, so that their open ends leave out little


@dataclass(frozen=True)
class UnderNoise:
    """The mean `flows` of an episode's longest closed stretch, and their `score` with its standard error."""

    flows: Flows
    score: float
    stderr: float


def under_noise(task: Task, policy: Policy, seed: int) -> UnderNoise:
    """With a heat budget, a score is the work up to the last return to the start."""
    engine, policy = cast(Engine, task.engine), policy.fresh()
    steps = engine.steps if engine.budgeted else min(LENGTHENING * engine.steps, 10_000)
    with closing(replace(task, engine=replace(engine, steps=steps)).make_vector(EPISODES)) as envs:
        observations, info = envs.reset(seed=FRESH_SEEDS + seed)
        rows = [[info[key] for key in ("T", "V", *FLOWS)]]
        for _ in range(steps):
            observations, _, _, _, info = envs.step(policy.act(observations))
            rows.append([info[key] for key in ("T", "V", *FLOWS)])
    episodes = np.transpose(rows, (2, 0, 1))
    flows = Flows(*np.transpose([_closed_stretch(episode, engine.budgeted) for episode in episodes]))
    gain, cost = (flows.work, np.ones(EPISODES)) if engine.budgeted else engine.goal.terms(flows)
    mean = Flows(*np.mean(flows, axis=1).tolist())
    if np.sum(cost) <= 0:
        return UnderNoise(mean, 0.0, 0.0)
    score = np.sum(gain) / np.sum(cost)
    return UnderNoise(
        mean, float(score), float(np.std(gain - score * cost, ddof=1) / np.mean(cost) / EPISODES**0.5)
    )


def _closed_stretch(rows: np.ndarray, from_start: bool) -> np.ndarray:
    """The sum of the flows between the two visits to one state that have the most moves between them."""
    states = np.ascontiguousarray(rows[:, :2], np.float32).view(np.int64).ravel()
    _, firsts, numbers = np.unique(states, return_index=True, return_inverse=True)
    first, moved = firsts[numbers], np.cumsum(np.diff(states, prepend=states[0]) != 0)
    last = int(np.argmax((moved - moved[first]) * (first == 0 if from_start else 1)))
    return rows[first[last] + 1 : last + 1, 2:].sum(axis=0)
