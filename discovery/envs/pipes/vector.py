"""cyclesmith/Pipes-v0, many boards at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode

from discovery.envs.batches import BatchEnv
from discovery.envs.pipes.dealing import random_words, words_per_board
from discovery.envs.pipes.drawing import RENDERING, render
from discovery.envs.pipes.observing import observation_space
from discovery.envs.pipes.rules import new_games, read_rules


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
        self.rules = read_rules(settings)
        spaces = observation_space(self.rules.observation, self.rules.size), Discrete(self.rules.size**2)
        limits, chance = (max_episode_steps,), (random_words, words_per_board(self.rules.size))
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
