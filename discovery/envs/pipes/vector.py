"""cyclesmith/Pipes-v0, many boards at a time."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode

from discovery.envs.batches import BatchEnv, checked_autoreset_mode, checked_render_mode
from discovery.envs.pipes.drawing import RENDERING, render
from discovery.envs.pipes.observing import observation_space
from discovery.envs.pipes.rules import new_games, read_rules


class PipesVectorEnv(BatchEnv):
    """A board whose episode has ended is dealt anew, on the next step or on the same one."""

    metadata = RENDERING

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int = 200,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **settings: Any,
    ) -> None:
        self.metadata = {**RENDERING, "autoreset_mode": checked_autoreset_mode(autoreset_mode)}
        self.max_episode_steps = max_episode_steps
        self.render_mode = checked_render_mode(render_mode, RENDERING)
        self.rules = read_rules(settings)
        observations = observation_space(self.rules.observation, self.rules.size)
        super().__init__(num_envs, observations, Discrete(self.rules.size**2))
        self._games = new_games(self.rules, num_envs)
        self._steps = np.zeros(num_envs, int)
        self._ended = np.zeros(num_envs, bool)

    @property
    def boards(self) -> np.ndarray:
        return self._games.boards.copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._ended[:] = True
        self._deal_ended()
        return self._games.observe(), {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        rewards, solved = self._games.turn(np.asarray(actions))
        rewards[self._ended], solved[self._ended] = 0, False
        self._steps += 1
        self._deal_ended()
        timed_out = self._steps >= self.max_episode_steps
        self._ended = solved | timed_out
        observations, info = self._games.observe(), {}
        if self.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP and self._ended.any():
            info = {"final_obs": observations, "_final_obs": self._ended.copy()}
            self._deal_ended()
            observations = self._games.observe()
        return observations, rewards, solved, timed_out, info

    def render(self) -> Any:
        return tuple(render(board, self.render_mode) for board in self.boards)

    def _deal_ended(self) -> None:
        if self._ended.any():
            self._games.deal(np.flatnonzero(self._ended), self.np_random)
            self._steps[self._ended] = 0
            self._ended[:] = False
