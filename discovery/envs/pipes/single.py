"""cyclesmith/Pipes-v0, one board at a time."""

from typing import Any

import gymnasium
import numpy as np

from discovery.envs.batches import checked_render_mode
from discovery.envs.draws import draw_alone
from discovery.envs.pipes.dealing import random_words
from discovery.envs.pipes.drawing import RENDERING, render
from discovery.envs.pipes.recommending import recommendations
from discovery.envs.pipes.rules import new_games, rules_from

ONLY_GAME = np.array([0])


class PipesEnv(gymnasium.Env):
    """Action row * size + column turns that tile a quarter turn clockwise.

    The settings are `size`, `observation` and `reward`. `reset(options={"board": ...})` plays a
    board of the caller's.
    """

    metadata = RENDERING

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        self.render_mode = checked_render_mode(render_mode, RENDERING)
        self.rules = rules_from(settings)
        self.observation_space, self.action_space = self.rules.spaces()
        self.metadata = RENDERING | recommendations(self.observation_space)
        self._games = new_games(self.rules, 1)

    @property
    def board(self) -> np.ndarray:
        return self._games.boards[0].copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._games.deal(ONLY_GAME, draw_alone(self.np_random, random_words), options or {})
        return self._games.observe()[0], {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        rewards, solved = self._games.turn(np.array([action]))
        return self._games.observe()[0], float(rewards[0]), bool(solved[0]), False, {}

    def render(self) -> Any:
        return render(self.board, self.render_mode)
