"""Grid-World as a Gymnasium environment. The single form is a batch of one board."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode

from cycles.errors import InputError, shown
from discovery.envs.batches import BatchEnv
from discovery.envs.grid_world_rules import MOVES, GridRules, rules_from

PLAYER, GOAL, OBSTACLE = 1.0, 0.5, -0.5
COLOURS = {PLAYER: (40, 90, 220), GOAL: (40, 170, 70), OBSTACLE: (220, 50, 40)}
PIXELS_PER_CELL = 32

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

    def __init__(self, rules: GridRules, count: int, random: np.random.Generator) -> None:
        self.rules, self.random = rules, random
        self.squares = np.zeros((count, rules.cells), np.float32)
        self.players = np.zeros(count, np.int64)
        self.every = np.arange(count)
        self.steps = 0
        self._deal(self.every)

    @property
    def is_over(self) -> bool:
        return self.steps >= self.rules.episode_length

    def observe(self) -> np.ndarray:
        return self.squares.reshape(-1, self.rules.rows, self.rules.columns).copy()

    def move(self, actions: np.ndarray) -> np.ndarray:
        """Take one step on every board, and return the rewards."""
        self.squares[self.every, self.players] = 0
        self.players = self.rules.neighbours[self.players, self._moves_made(actions)]
        found = self.squares[self.every, self.players]
        self.squares[self.every, self.players] = PLAYER
        self._deal(np.flatnonzero(found == GOAL))
        self.steps += 1
        return np.sign(found, dtype=float)

    def _moves_made(self, actions: np.ndarray) -> np.ndarray:
        is_laid_out = actions.shape == self.every.shape and actions.dtype.kind in "iu"
        if not is_laid_out or actions.min() < 0 or actions.max() >= len(MOVES):
            raise InputError(
                f"A Grid-World action is a whole number from 0 to 4, not {shown(actions.tolist())}."
            )
        slips = self.rules.chances[0].cumsum().searchsorted(self.random.random(len(actions)))
        return (actions.astype(np.int64) + slips) % len(MOVES)

    def _deal(self, boards: np.ndarray) -> None:
        pieces = [PLAYER, GOAL] + [OBSTACLE] * self.rules.obstacles
        places = self.random.random((len(boards), self.rules.cells)).argsort(axis=1)
        self.squares[boards] = 0
        self.squares[boards[:, None], places[:, : len(pieces)]] = pieces
        self.players[boards] = places[:, 0]


def _spaces(rules: GridRules) -> tuple[Box, Discrete]:
    return Box(OBSTACLE, PLAYER, (rules.rows, rules.columns), np.float32), Discrete(len(MOVES))


class GridWorldEnv(gymnasium.Env):
    """The observation is the board: 1 for the player, 0.5 for the goal, -0.5 for an obstacle."""

    metadata = {  # noqa: RUF012
        "render_modes": ["rgb_array"],
        "render_fps": 4,
        "finite_states": True,
        "agent_settings": {"q": TABULAR_SETTINGS, "double-q": TABULAR_SETTINGS},
    }

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        self.rules, self.render_mode = rules_from(settings), render_mode
        self.observation_space, self.action_space = _spaces(self.rules)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.boards = Boards(self.rules, 1, self.np_random)
        return self.boards.observe()[0], {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        reward = float(self.boards.move(np.array([action]))[0])
        return self.boards.observe()[0], reward, False, self.boards.is_over, {}

    def render(self) -> Any:
        board = self.boards.observe()[0]
        picture = np.full((*board.shape, 3), 245, np.uint8)
        for piece, colour in COLOURS.items():
            picture[board == piece] = colour
        return picture.repeat(PIXELS_PER_CELL, axis=0).repeat(PIXELS_PER_CELL, axis=1)


class GridWorldVectorEnv(BatchEnv):
    """Episodes have one length, so all the boards end and start again together."""

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **settings: Any,
    ) -> None:
        self.rules = rules_from(settings)
        self.metadata = {"autoreset_mode": AutoresetMode(autoreset_mode)}
        super().__init__(num_envs, *_spaces(self.rules))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.boards = Boards(self.rules, self.num_envs, self.np_random)
        return self.boards.observe(), {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        mode, never = self.metadata["autoreset_mode"], np.zeros(self.num_envs, bool)
        if self.boards.is_over and mode == AutoresetMode.NEXT_STEP:
            return self.reset()[0], np.zeros(self.num_envs), never, never.copy(), {}
        rewards = self.boards.move(np.asarray(actions))
        observations, truncated = self.boards.observe(), never | self.boards.is_over
        if self.boards.is_over and mode == AutoresetMode.SAME_STEP:
            info = {"final_obs": observations, "_final_obs": truncated}
            return self.reset()[0], rewards, never, truncated, info
        return observations, rewards, never, truncated, {}
