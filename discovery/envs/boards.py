"""The vector form of a board game: time limits and resets, lane by lane, as `SyncVectorEnv` has them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode

from cycles.errors import InputError
from discovery.envs.batches import BatchEnv, checked_render_mode


class BoardsEnv(BatchEnv, ABC):
    """An episode is truncated after the least of `limits`, of which None and -1 are no limit."""

    def __init__(
        self,
        num_envs: int,
        spaces: tuple[Space, Space],
        limits: tuple[int | None, ...],
        rendering: Mapping[str, Any],
        render_mode: str | None,
        autoreset_mode: AutoresetMode | str,
    ) -> None:
        super().__init__(num_envs, *spaces)
        self.metadata = {**rendering, "autoreset_mode": AutoresetMode(autoreset_mode)}
        self.render_mode = checked_render_mode(render_mode, rendering)
        self._limit = min((limit for limit in limits if limit not in (None, -1)), default=np.inf)  # type: ignore[type-var]
        if not self._limit > 0:  # type: ignore[operator]
            raise InputError(f"max_episode_steps must be positive, or -1 for no limit, not {self._limit}.")
        self._steps, self._ended = np.zeros(num_envs, int), np.zeros(num_envs, bool)

    @abstractmethod
    def deal(self, lanes: np.ndarray) -> None: ...

    @abstractmethod
    def play(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Move on every board. Returns the rewards, and which games are over."""

    @abstractmethod
    def observe(self) -> np.ndarray: ...

    def reset(
        self, *, seed: int | list[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """With `options={"reset_mask": mask}`, only the boards that the mask picks are dealt anew."""
        mask = self._begin_reset(seed, options)
        self._restart(mask)
        return self.observe(), {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        mode, waiting = self.metadata["autoreset_mode"], self._ended.copy()
        if mode is AutoresetMode.DISABLED and waiting.any():
            raise ResetNeeded("Reset the boards that have ended before the next step.")
        rewards, terminated = np.zeros(self.num_envs), np.zeros(self.num_envs, bool)
        if not waiting.all():
            rewards, terminated = self.play(np.asarray(actions))
            rewards[waiting], terminated[waiting] = 0, False
        self._steps += 1
        self._restart(waiting)
        truncated, info = self._steps >= self._limit, {}
        self._ended = terminated | truncated
        if mode is AutoresetMode.SAME_STEP and self._ended.any():
            info = _final(self.observe(), self._ended)
            self._restart(self._ended.copy())
        return self.observe(), rewards, terminated, truncated, info

    def _restart(self, mask: np.ndarray) -> None:
        if len(lanes := np.flatnonzero(mask)):
            self.deal(lanes)
            self._steps[lanes], self._ended[lanes] = 0, False


def _final(observations: np.ndarray, ended: np.ndarray) -> dict[str, Any]:
    last = np.full(len(ended), None)
    last[ended] = np.fromiter(observations[ended], object)
    return {"final_obs": last, "_final_obs": ended.copy(), "final_info": {}, "_final_info": ended.copy()}
