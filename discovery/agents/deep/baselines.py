"""The bridge to Stable-Baselines3, which takes no Gymnasium vector environment."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space, flatdim
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv

from discovery.agents.episodes import BatchStep
from discovery.agents.reinforcement import LearningRun
from discovery.agents.spaces import decoder, encoder

# Stable-Baselines3 wants finite limits on actions. These lie far outside the decoder's own.
OUTPUT_LIMIT = 1e3


class BaselinesEnv(VecEnv):
    """A run's stream as a network sees it, so that the trained network is the whole policy."""

    def __init__(self, run: LearningRun) -> None:
        self.stream, self.rewards = run.stream, _reward_rule(run)
        observations = run.task.specimen.observation_space
        self.encode = encoder(observations)
        actions, self.decode = _network_actions(run.task.specimen.action_space)
        features = Box(-np.inf, np.inf, (flatdim(observations),), np.float32)
        super().__init__(self.stream.envs.num_envs, features, actions)

    def reset(self) -> np.ndarray:
        """The stream resets itself, so this only reads its observations."""
        return self.encode(self.stream.observations)

    def step_async(self, actions: np.ndarray) -> None:
        self.actions = actions

    def step_wait(self) -> Any:
        before = self.stream.observations
        step = self.stream.step(self.decode(self.actions))
        ended = step.terminated | step.truncated
        infos: list[dict[str, Any]] = [{} for _ in ended]
        outcomes = self.encode(step.outcomes)
        for place in np.flatnonzero(ended):
            infos[place]["terminal_observation"] = outcomes[place]
            infos[place]["TimeLimit.truncated"] = not step.terminated[place]
        return self.reset(), self.rewards(before, step).astype(np.float32), ended, infos

    def close(self) -> None:
        """The run owns the stream, and closes it."""

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.stream.envs, attr_name)] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self.stream.envs, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        return [getattr(self.stream.envs, method_name)(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs


def _reward_rule(run: LearningRun) -> Callable[[Any, BatchStep], np.ndarray]:
    if run.task.engine is None:
        return lambda _, step: step.rewards
    from discovery.agents.deep.engine_rewards import EngineRewards  # Other tasks need no Numba.

    return EngineRewards(run.task.engine, run)


def _network_actions(space: Space) -> tuple[Space, Callable[[np.ndarray], Any]]:
    """Choices are numbered from 0. For other actions the network's outputs are the action."""
    if isinstance(space, Discrete):
        return Discrete(space.n), lambda choices: choices + space.start
    if isinstance(space, MultiDiscrete):
        shape = (-1, *space.shape)
        return MultiDiscrete(space.nvec.ravel()), lambda rows: rows.reshape(shape) + space.start
    return Box(-OUTPUT_LIMIT, OUTPUT_LIMIT, (flatdim(space),), np.float32), decoder(space)


def drive(model: BaseAlgorithm, run: LearningRun, check: Callable[[], None]) -> None:
    """Let the model learn until the run is over, and call `check` whenever a check is due."""

    def after_step(*_: Any) -> bool:
        if run.is_check_due:
            check()
        return not run.is_over

    model.set_logger(Logger(None, []))  # The default one leaves a folder behind.
    model.learn(sys.maxsize, after_step, log_interval=None)  # type: ignore[arg-type]


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums split over threads round differently, and a seed must give one result."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
