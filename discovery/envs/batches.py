"""What every vector environment shares: the seeds, time limits and resets of `SyncVectorEnv`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from cycles.errors import InputError, shown, unknown_name
from discovery.envs.draws import Distribution, LaneDraws


class BatchEnv(VectorEnv, ABC):
    """Many copies of one environment, each in a lane. A subclass deals, plays and observes them.

    `spaces` are one lane's observations and actions. An episode is truncated after the least of `limits`,
    of which None and -1 are no limit. `chance` is the distribution that the single environment draws from,
    and the most numbers that it draws at once.
    """

    def __init__(
        self,
        num_envs: int,
        spaces: tuple[Space, Space],
        limits: tuple[int | None, ...],
        chance: tuple[Distribution, int],
        rendering: Mapping[str, Any],
        render_mode: str | None,
        autoreset_mode: AutoresetMode | str,
    ) -> None:
        if not _is_count(num_envs):
            raise InputError(f"num_envs must be at least 1, and whole, not {shown(num_envs)}.")
        self.num_envs, self.autoreset_mode = num_envs, AutoresetMode(autoreset_mode)
        self.single_observation_space, self.single_action_space = spaces
        self.observation_space, self.action_space = (batch_space(space, num_envs) for space in spaces)
        self.metadata = {**rendering, "autoreset_mode": self.autoreset_mode}
        self.render_mode = checked_render_mode(render_mode, rendering)
        self._limit = min(map(_checked_limit, limits))
        self._elapsed, self._ended = np.zeros(num_envs, int), np.zeros(num_envs, bool)
        self._draws, self._has_begun = LaneDraws(num_envs, *chance), False

    @abstractmethod
    def deal(self, lanes: np.ndarray, options: Mapping[str, Any]) -> None:
        """Begin an episode in each of the lanes with these numbers. `options` are those of `reset`."""

    @abstractmethod
    def play(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        """Act in every lane. Returns the rewards, and which episodes have terminated."""

    @abstractmethod
    def observe(self) -> np.ndarray:
        """A new array, with a row for each lane."""

    def info(self, mask: np.ndarray | None = None) -> dict[str, Any]:
        """Gymnasium's `info` for the lanes that the mask picks, by default all."""
        return {}

    def draw(self, lanes: np.ndarray, count: int) -> np.ndarray:
        """A row of random numbers for each of these lanes.

        A lane that waits for its reset is played with the rest, to no effect, so it uses none up.
        """
        return self._draws.take(lanes, count, paused=self._ended)

    def reset(
        self, *, seed: int | list[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Lane i is seeded with `seed + i`, or with `seed[i]` of a list.

        With `options={"reset_mask": mask}`, only the lanes that the mask picks begin again.
        """
        options = options or {}
        mask = np.array(options.get("reset_mask", np.ones(self.num_envs, bool)))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise InputError(f"reset_mask must be {self.num_envs} booleans, not {shown(mask)}.")
        self._draws.seed(seed, mask)
        super().reset(seed=seed if isinstance(seed, int) else None)  # for wrappers that read `np_random`
        self._restart(mask, options)
        self._has_begun = True
        return self.observe(), self.info(mask)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        waiting = np.count_nonzero(self._ended)
        if not self._has_begun or (waiting and self.autoreset_mode is AutoresetMode.DISABLED):
            raise ResetNeeded("Call reset before step, for every lane whose episode has ended.")
        if waiting < self.num_envs:
            rewards, terminated = self.play(actions)
        else:
            rewards, terminated = np.zeros(self.num_envs), np.zeros(self.num_envs, bool)
        self._elapsed += 1
        if waiting:
            rewards[self._ended], terminated[self._ended] = 0, False
            self._restart(self._ended, {})
        truncated, final = self._elapsed >= self._limit, {}
        self._ended = terminated | truncated
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._ended.any():
            final = self._final()
            self._restart(self._ended, {})
        return self.observe(), rewards, terminated, truncated, self.info() | final

    def _restart(self, mask: np.ndarray, options: Mapping[str, Any]) -> None:
        if len(lanes := np.flatnonzero(mask)):
            self._elapsed[lanes], self._ended[lanes] = 0, False
            self.deal(lanes, options)

    def _final(self) -> dict[str, Any]:
        """The last observation and `info` of the episodes that have just ended."""
        last = np.full(self.num_envs, None)
        last[self._ended] = np.fromiter(self.observe()[self._ended], object)
        final = {"final_obs": last, "final_info": self.info(self._ended.copy())}
        return final | {f"_{key}": self._ended.copy() for key in final}


def checked_render_mode(mode: str | None, metadata: Mapping[str, Any]) -> str | None:
    if mode is not None and mode not in metadata["render_modes"]:
        raise unknown_name("render mode", mode, metadata["render_modes"])
    return mode


def _checked_limit(limit: int | None) -> float:
    if limit is None or limit == -1:
        return math.inf
    if not _is_count(limit):
        raise InputError(f"max_episode_steps must be positive and whole, or -1 for none, not {shown(limit)}.")
    return limit


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) > 0
