"""Grid-World as a Gymnasium environment. The single form is a batch of one board."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode

from cycles.errors import InputError, shown
from discovery.envs.batches import BatchEnv, checked_render_mode
from discovery.envs.draws import Draw, draw_alone
from discovery.envs.grid_world_rules import MOVES, GridRules, rules_from

PLAYER, GOAL, OBSTACLE = 1.0, 0.5, -0.5
COLOURS = {PLAYER: (40, 90, 220), GOAL: (40, 170, 70), OBSTACLE: (220, 50, 40)}
PIXELS_PER_CELL = 32
UNIFORM = np.random.Generator.random
RENDERING = {"render_modes": ["rgb_array"], "render_fps": 4}

# Returns vary widely, so telling two policies apart takes many episodes. They are cheap here.
TABULAR_SETTINGS = {
    "steps": 10_000_000,
    "environments": 1000,
    "discount": 0.85,
    "rate_power": 0.75,
    "final_exploration": 0.3,
    "checks": 10,
    "check_episodes": 4000,
}


class Boards:
    """Many boards that move together. A board is its observation, flattened."""

    def __init__(self, rules: GridRules, count: int) -> None:
        self.rules = rules
        self.squares = np.zeros((count, rules.cells), np.float32)
        self.players = np.zeros(count, np.int64)
        self.every = np.arange(count)
        self._slipping = rules.chances[0].cumsum()

    def observe(self) -> np.ndarray:
        return self.squares.reshape(-1, self.rules.rows, self.rules.columns).copy()

    def move(self, actions: np.ndarray, draw: Draw) -> np.ndarray:
        """Take one step on every board, and return the rewards."""
        self.squares[self.every, self.players] = 0
        self.players = self.rules.neighbours[self.players, self._moves_made(actions, draw)]
        found = self.squares[self.every, self.players]
        self.squares[self.every, self.players] = PLAYER
        if len(won := (found == GOAL).nonzero()[0]):
            self.deal(won, draw)
        return np.sign(found, dtype=float)

    def _moves_made(self, actions: np.ndarray, draw: Draw) -> np.ndarray:
        is_laid_out = actions.shape == self.every.shape and actions.dtype.kind in "iu"
        if not is_laid_out or actions.min() < 0 or actions.max() >= len(MOVES):
            raise InputError(
                f"A Grid-World action is a whole number from 0 to 4, not {shown(actions.tolist())}."
            )
        slips = self._slipping.searchsorted(draw(self.every, 1)[:, 0])
        return (actions.astype(np.int64) + slips) % len(MOVES)

    def deal(self, boards: np.ndarray, draw: Draw) -> None:
        """Put the pieces on different random cells of the boards with these numbers."""
        pieces = [PLAYER, GOAL] + [OBSTACLE] * self.rules.obstacles
        places = draw(boards, self.rules.cells).argsort(axis=1)
        self.squares[boards] = 0
        self.squares[boards[:, None], places[:, : len(pieces)]] = pieces
        self.players[boards] = places[:, 0]


def _spaces(rules: GridRules) -> tuple[Box, Discrete]:
    return Box(OBSTACLE, PLAYER, (rules.rows, rules.columns), np.float32), Discrete(len(MOVES))


class GridWorldEnv(gymnasium.Env):
    """The observation is the board: 1 for the player, 0.5 for the goal, -0.5 for an obstacle."""

    metadata = {  # noqa: RUF012
        **RENDERING,
        "finite_states": True,
        "agent_settings": {"q": TABULAR_SETTINGS, "double-q": TABULAR_SETTINGS},
    }

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        self.rules, self.render_mode = rules_from(settings), checked_render_mode(render_mode, RENDERING)
        self.observation_space, self.action_space = _spaces(self.rules)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.boards, self._steps = Boards(self.rules, 1), 0
        self.boards.deal(self.boards.every, draw_alone(self.np_random, UNIFORM))
        return self.boards.observe()[0], {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        reward = float(self.boards.move(np.array([action]), draw_alone(self.np_random, UNIFORM))[0])
        self._steps += 1
        return self.boards.observe()[0], reward, False, self._steps >= self.rules.episode_length, {}

    def render(self) -> Any:
        return _picture(self.boards.observe()[0])


class GridWorldVectorEnv(BatchEnv):
    """The settings are those of `GridWorldEnv`."""

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **settings: Any,
    ) -> None:
        self.rules = rules_from(settings)
        spaces, limits = _spaces(self.rules), (self.rules.episode_length, max_episode_steps)
        chance = UNIFORM, self.rules.cells
        super().__init__(num_envs, spaces, limits, chance, RENDERING, render_mode, autoreset_mode)
        self.boards = Boards(self.rules, num_envs)

    def deal(self, lanes: np.ndarray, options: Mapping[str, Any]) -> None:
        self.boards.deal(lanes, self.draw)

    def play(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        return self.boards.move(np.asarray(actions), self.draw), np.zeros(self.num_envs, bool)

    def observe(self) -> np.ndarray:
        return self.boards.observe()

    def render(self) -> Any:
        return tuple(map(_picture, self.observe()))


def _picture(board: np.ndarray) -> np.ndarray:
    picture = np.full((*board.shape, 3), 245, np.uint8)
    for piece, colour in COLOURS.items():
        picture[board == piece] = colour
    return picture.repeat(PIXELS_PER_CELL, axis=0).repeat(PIXELS_PER_CELL, axis=1)
