"""The rules of the game, played on a stack of boards at once."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, Space

from cycles.errors import InputError, unknown_name
from discovery.envs.draws import Draw
from discovery.envs.pipes.dealing import deal, words_per_board
from discovery.envs.pipes.flooding import wet_tiles
from discovery.envs.pipes.observing import FORMS, observation_space
from discovery.envs.pipes.tiles import LARGEST_SIZE, SMALLEST_SIZE, as_board, turned
from discovery.kernels import kernel
from discovery.settings import Bounded, from_settings, within

REWARDS = ("steps", "shaped")
REPEAT_PENALTY = 100


@dataclass(frozen=True)
class PipesRules(Bounded):
    size: int = within(3, SMALLEST_SIZE, LARGEST_SIZE)
    observation: str = "flow"
    reward: str = "steps"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.observation not in FORMS:
            raise unknown_name("observation", self.observation, FORMS)
        if self.reward not in REWARDS:
            raise unknown_name("reward", self.reward, REWARDS)

    def spaces(self) -> tuple[Space, Discrete]:
        """One game's observations and actions."""
        return observation_space(self.observation, self.size), Discrete(self.size**2)


def rules_from(settings: Mapping[str, Any]) -> PipesRules:
    return from_settings(PipesRules, settings, "Pipes setting")


class Games:
    """Several games side by side. A step costs 1, and a game ends when its outlet is wet."""

    def __init__(self, rules: PipesRules, count: int) -> None:
        self.rules = rules
        self.boards = np.zeros((count, rules.size, rules.size), np.uint8)
        self.wet = np.zeros(self.boards.shape, bool)

    def deal(self, games: np.ndarray, draw: Draw, options: Mapping[str, Any]) -> None:
        """Begin these games, each on a random board, or all on `options["board"]`."""
        size = self.rules.size
        if "board" not in options:
            self.start(games, deal(draw(games, words_per_board(size)), size))
        elif len(board := as_board(options["board"])) == size:
            self.start(games, board[None])
        else:
            raise InputError(f"The board has size {len(board)}, and the environment size {size}.")

    def start(self, games: np.ndarray, boards: np.ndarray) -> None:
        self.boards[games] = boards
        self.wet[games] = wet_tiles(boards)

    def turn(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turn one tile of each board. Returns the rewards, and which games are solved."""
        is_whole = actions.shape == (len(self.boards),) and actions.dtype.kind in "iu"
        if not (is_whole and _turn_tiles(self.boards, actions.astype(np.int64))):
            last = self.rules.size**2 - 1
            raise InputError(f"Each board takes one action, a whole number from 0 to {last}.")
        self.wet = wet_tiles(self.boards)
        return np.full(len(actions), -1.0), self.wet[:, -1, -1].copy()

    def observe(self) -> np.ndarray:
        return FORMS[self.rules.observation](self.boards, self.wet)


_turned = kernel(turned)


@kernel
def _turn_tiles(boards: np.ndarray, actions: np.ndarray) -> bool:
    """Turn the tile that each action names. If any names none, turn nothing and return False."""
    size = boards.shape[1]
    if actions.min() < 0 or actions.max() >= size**2:
        return False
    for number, action in enumerate(actions):
        tile = (number, action // size, action % size)
        boards[tile] = _turned(boards[tile], 1)
    return True


class ShapedGames(Games):
    """Also +1 for each tile that is wet for the first time, and -100 for a board seen before."""

    def __init__(self, rules: PipesRules, count: int) -> None:
        super().__init__(rules, count)
        self._ever_wet = self.wet.copy()
        self._seen: list[set[bytes]] = [set() for _ in range(count)]

    def start(self, games: np.ndarray, boards: np.ndarray) -> None:
        super().start(games, boards)
        self._ever_wet[games] = self.wet[games]
        for game in games:
            self._seen[game] = {self.boards[game].tobytes()}

    def turn(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rewards, solved = super().turn(actions)
        rewards += (self.wet & ~self._ever_wet).sum(axis=(1, 2))
        self._ever_wet |= self.wet
        for game, seen in enumerate(self._seen):
            board = self.boards[game].tobytes()
            rewards[game] -= REPEAT_PENALTY * (board in seen)
            seen.add(board)
        return rewards, solved


def new_games(rules: PipesRules, count: int) -> Games:
    return (ShapedGames if rules.reward == "shaped" else Games)(rules, count)
