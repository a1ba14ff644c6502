"""cyclesmith/Pipes-v0, many boards at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from discovery.envs.batches import BatchEnv
from discovery.envs.pipes.dealing import random_words, words_per_board
from discovery.envs.pipes.drawing import RENDERING, render
from discovery.envs.pipes.rules import new_games, rules_from


class PipesVectorEnv(BatchEnv):
    """The settings are those of `PipesEnv`."""

    metadata = RENDERING

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int | None = 200,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **settings: Any,
    ) -> None:
        self.rules = rules_from(settings)
        spaces, limits = self.rules.spaces(), (max_episode_steps,)
        chance = random_words, words_per_board(self.rules.size)
        super().__init__(num_envs, spaces, limits, chance, RENDERING, render_mode, autoreset_mode)
        self._games = new_games(self.rules, num_envs)

    @property
    def boards(self) -> np.ndarray:
        return self._games.boards.copy()

    def deal(self, lanes: np.ndarray, options: Mapping[str, Any]) -> None:
        self._games.deal(lanes, self.draw, options)

    def play(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        return self._games.turn(np.asarray(actions))

    def observe(self) -> np.ndarray:
        return self._games.observe()

    def render(self) -> Any:
        return tuple(render(board, self.render_mode) for board in self.boards)
