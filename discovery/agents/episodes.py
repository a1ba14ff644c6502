"""Episodes in batches: an endless stream of steps to learn from, and whole episodes to score."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import iterate

from discovery.agents.interface import Task
from discovery.agents.policies import Policy
from discovery.agents.spaces import stacked

if TYPE_CHECKING:
    from discovery.engines import Loop

# Training seeds lie below these, so no episode that scores a policy was learned from.
CHECK_SEEDS = 2**40
FRESH_SEEDS = 2**41

MAX_EPISODES = 10_000_000
NATIVE_BATCH = 4000
LOOPED_BATCH = 50

# The actions in some lanes, each of which is one episode, given what those lanes observe.
Act = Callable[[np.ndarray, Any], Any]


def play(task: Task, policy: Policy, episodes: int, seed: int) -> np.ndarray:
    """The return of each of so many episodes. The same seed gives the same episodes."""
    policy = replace(policy)  # A copy has drawn no random numbers yet.

    def act(_: np.ndarray, observations: Any) -> Any:
        return policy.act(observations)

    batch = min(episodes, NATIVE_BATCH if task.spec.vector_entry_point else LOOPED_BATCH)
    with closing(task.make_vector(batch)) as envs:
        returns = [play_together(envs, act, seed + first)[0] for first in range(0, episodes, batch)]
    return np.concatenate(returns)[:episodes]


def working_loop(task: Task, policy: Policy) -> "Loop | None":
    """The closed loop that the policy runs, if the task is an engine and the loop gives work."""
    if task.engine is None:
        return None
    from discovery.engines import replay  # Other tasks need no SymPy and no Numba.

    loop = replay(task.engine, replace(policy))
    return loop if loop is not None and loop.work > 0 else None


def play_together(envs: VectorEnv, act: Act, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The return and the length of one episode in each lane of a vector environment."""
    observations, _ = envs.reset(seed=seed)
    lanes, running = np.arange(envs.num_envs), np.ones(envs.num_envs, bool)
    returns, steps, actions = np.zeros(envs.num_envs), np.zeros(envs.num_envs, int), act(lanes, observations)
    while True:
        observations, rewards, terminated, truncated, _ = envs.step(actions)
        returns += np.where(running, rewards, 0.0)
        steps += running
        running &= ~(terminated | truncated)
        if not len(live := np.flatnonzero(running)):
            return returns, steps
        # One long episode should not keep a costly network at work on all the finished ones.
        if isinstance(observations, np.ndarray) and isinstance(actions, np.ndarray):
            actions[live] = act(live, observations.take(live, axis=0))
        else:
            actions = act(lanes, observations)


@dataclass(frozen=True)
class BatchStep:
    """One step of every environment. `outcomes` are the observations before any reset."""

    outcomes: Any
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    info: dict[str, Any]


class Stream:
    """Environments that start again on the step that ends an episode, so every step is real."""

    def __init__(self, task: Task, count: int, seed: int) -> None:
        self.envs = _same_step_envs(task, count)
        self.observations, _ = self.envs.reset(seed=seed * count)
        self.steps = self.episodes = self.episodes_begun = 0

    def step(self, actions: Any) -> BatchStep:
        self.observations, rewards, terminated, truncated, info = self.envs.step(actions)
        ended = terminated | truncated
        self.steps += len(ended)
        self.episodes_begun = self.episodes + len(ended)
        self.episodes += int(ended.sum())
        outcomes = self._outcomes(ended, info["final_obs"]) if ended.any() else self.observations
        return BatchStep(outcomes, rewards, terminated, truncated, info)

    def close(self) -> None:
        self.envs.close()

    def _outcomes(self, ended: np.ndarray, finals: Any) -> Any:
        if isinstance(self.observations, np.ndarray):
            outcomes = self.observations.copy()
            outcomes[ended] = np.stack(finals[ended])
            return outcomes
        current = iterate(self.envs.observation_space, self.observations)
        chosen = [finals[place] if ended[place] else now for place, now in enumerate(current)]
        return stacked(self.envs.single_observation_space, chosen)


def _same_step_envs(task: Task, count: int) -> VectorEnv:
    """Our native vector forms offer this mode. Gymnasium's own do not."""
    mode = {"autoreset_mode": AutoresetMode.SAME_STEP}
    if task.is_ours and task.spec.vector_entry_point:
        return task.make_vector(count, **mode)
    return task.make_vector(count, vectorization_mode="sync", vector_kwargs=mode)
