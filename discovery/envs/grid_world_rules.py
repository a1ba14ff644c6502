"""The rules of Grid-World (Beeler 2019, section 3.4.4), and the best return that they allow."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb
from typing import Any

import numpy as np

from cycles.errors import InputError, unknown_name
from discovery.settings import Bounded, check_range, from_settings, within

MAX_SIDE = 100
MAX_EPISODE_LENGTH = 100_000
MAX_SOLVED_STATES = 1_000_000
MAX_SOLVED_STATE_STEPS = 200_000_000

# Stay, up, left, down, right, as (rows, columns).
MOVES = ((0, 0), (-1, 0), (0, -1), (1, 0), (0, 1))
CHANCE_OF_OBEYING = {"direct": 1.0, "probabilistic": 0.5}


@dataclass(frozen=True)
class GridRules(Bounded):
    """A grid that wraps round. The goal pays 1 and deals a new board. An obstacle costs 1, once."""

    control: str = "direct"
    rows: int = within(5, 2, MAX_SIDE)
    columns: int = within(5, 2, MAX_SIDE)
    obstacles: int = 1
    episode_length: int = within(50, 1, MAX_EPISODE_LENGTH)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.control not in CHANCE_OF_OBEYING:
            raise unknown_name("control", self.control, CHANCE_OF_OBEYING)
        check_range("obstacles", self.obstacles, 0, self.cells - 2)

    @property
    def cells(self) -> int:
        return self.rows * self.columns

    @cached_property
    def neighbours(self) -> np.ndarray:
        """The cell reached from [cell, move]."""
        grid = np.arange(self.cells).reshape(self.rows, self.columns)
        return np.column_stack([np.roll(grid, np.negative(move), (0, 1)).ravel() for move in MOVES])

    @cached_property
    def chances(self) -> np.ndarray:
        """The probability of [action, move]. The other four moves share what is left."""
        obeying = CHANCE_OF_OBEYING[self.control]
        return np.where(np.eye(len(MOVES)), obeying, (1 - obeying) / (len(MOVES) - 1))


def rules_from(settings: dict[str, Any]) -> GridRules:
    return from_settings(GridRules, settings, "Grid-World setting")


def best_return(**settings: Any) -> float:
    """The greatest expected return of an episode, by dynamic programming over the steps left.

    The grid wraps round, so the goal may be put at cell 0. A state is then the set of obstacles
    still standing and the player's cell.
    """
    rules = rules_from(settings)
    _check_solvable(rules)
    standing, after_visit = _obstacle_sets(rules)
    cells = np.arange(rules.cells)
    is_start = (standing.sum(axis=1, keepdims=True) == rules.obstacles) & ~standing & (cells > 0)
    value = np.zeros(standing.shape)
    for _ in range(rules.episode_length):
        on_arrival = value[after_visit, cells] - standing
        on_arrival[:, 0] = 1 + value[is_start].mean()
        value = (on_arrival[:, rules.neighbours] @ rules.chances.T).max(axis=2)
    return float(value[is_start].mean())


def _check_solvable(rules: GridRules) -> None:
    states = 0
    for count in range(rules.obstacles + 1):
        states += rules.cells * comb(rules.cells - 1, count)
        if states > MAX_SOLVED_STATES or states * rules.episode_length > MAX_SOLVED_STATE_STEPS:
            raise InputError(
                f"The exact optimum is limited to {MAX_SOLVED_STATES:,} states "
                f"and {MAX_SOLVED_STATE_STEPS:,} states times steps."
            )


def _obstacle_sets(rules: GridRules) -> tuple[np.ndarray, np.ndarray]:
    """By [set, cell]: whether an obstacle stands there, and the set that a visit leaves."""
    counts, places = range(rules.obstacles + 1), range(1, rules.cells)
    sets = [frozenset(chosen) for count in counts for chosen in combinations(places, count)]
    numbers = {chosen: number for number, chosen in enumerate(sets)}
    after_visit = np.array([[numbers[chosen - {cell}] for cell in range(rules.cells)] for chosen in sets])
    return after_visit != np.arange(len(sets))[:, None], after_visit
