"""Episodes in batches: an endless stream of steps to learn from, and whole episodes to score."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import iterate

from discovery.agents.policies import Policy
from discovery.agents.spaces import stacked
from discovery.agents.task import Task

if TYPE_CHECKING:
    from discovery.engines import Loop

# Training seeds lie below these, so no episode that scores a policy was learned from.
CHECK_SEEDS = 2**40
FRESH_SEEDS = 2**41

CLOSED = 1e-4  # relative: in an environment of one's own, a loop that comes back this near is closed
LEAST_GAIN = 1e-10  # of an engine's energy scale: a loop that gains less gains only rounding errors
MAX_EPISODES = 10_000_000
NATIVE_BATCH = 4000
LOOPED_BATCH = 50

# The actions in some lanes, each of which is one episode, given what those lanes observe.
Act = Callable[[np.ndarray, Any], Any]


def play(task: Task, policy: Policy, episodes: int, seed: int) -> np.ndarray:
    """The return of each of so many episodes. The same seed gives the same episodes."""
    batch, returns = min(episodes, NATIVE_BATCH if task.has_vector_form else LOOPED_BATCH), []
    with closing(task.make_vector(batch)) as envs:
        for first in range(0, episodes, batch):
            returns.append(play_together(envs, _in_any_lane(policy.fresh()), seed + first)[0])
    return np.concatenate(returns)[:episodes]


def _in_any_lane(policy: Policy) -> Act:
    return lambda _, observations: policy.act(observations)


def working_loop(task: Task, policy: Policy, seed: int = 0) -> "Loop | None":
    """The closed loop that the policy runs, if the task is an engine and the loop serves its goal."""
    if task.engine is None:
        return None
    from discovery.engines import replay  # Other tasks need no SymPy and no Numba.

    loop = replay(task.engine, policy.fresh(), seed)
    is_working = loop is not None and task.engine.goal.terms(loop)[0] > LEAST_GAIN * task.engine.energy_scale
    return loop if is_working else None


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
    """One step of every environment. `outcomes` and `info` are from before any reset."""

    outcomes: Any
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    info: dict[str, Any]


class Stream:
    """Environments that start again on the step that ends an episode, so every step is real."""

    def __init__(self, task: Task, count: int, seed: int) -> None:
        self.envs = task.make_vector(count, autoreset_mode=AutoresetMode.SAME_STEP)
        self.observations, _ = self.envs.reset(seed=seed * count)
        self.steps = self.episodes = self.episodes_begun = 0

    def step(self, actions: Any) -> BatchStep:
        self.observations, rewards, terminated, truncated, info = self.envs.step(actions)
        ended = terminated | truncated
        self.steps += len(ended)
        self.episodes_begun = self.episodes + len(ended)
        self.episodes += int(ended.sum())
        if not ended.any():
            return BatchStep(self.observations, rewards, terminated, truncated, info)
        finals = {key: x for key, x in info.get("final_info", {}).items() if np.ndim(x) == 1}
        info |= {key: np.where(ended, x, info.get(key, x)) for key, x in finals.items()}
        return BatchStep(self._outcomes(ended, info["final_obs"]), rewards, terminated, truncated, info)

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
