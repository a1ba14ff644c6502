"""Random numbers for many copies of an environment, each from the generator that it would have alone."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from cycles.errors import InputError, shown
from discovery.kernels import kernel

# So many numbers from a generator. Drawing n and then m must give what drawing n + m gives.
Distribution = Callable[[np.random.Generator, int], np.ndarray]
# For each of the lanes with these numbers, a row of its next so many draws.
Draw = Callable[[np.ndarray, int], np.ndarray]

SPARE = 500  # numbers that a lane draws ahead of need


class LaneDraws:
    """A generator for each lane. It is drawn from in blocks, since a call for each number would be slow.

    No more than `most` numbers may be taken from a lane at once.
    """

    def __init__(self, num_lanes: int, distribution: Distribution, most: int) -> None:
        self._distribution = distribution
        self._blocks = np.empty((num_lanes, most + SPARE), distribution(np.random.default_rng(0), 0).dtype)
        self._left = np.zeros(num_lanes, np.int64)  # the unused numbers, which end a lane's block
        self._generators = np.full(num_lanes, None)  # each is a mere seed until it is first needed

    def seed(self, seed: Any, mask: np.ndarray) -> None:
        """Seed each lane i that the mask picks with `seed + i`, or with `seed[i]` unless that is None."""
        if seed is None:
            return
        seeds = _seeds_of(seed, len(mask))
        lanes = mask & np.not_equal(seeds, np.array(None))
        self._generators[lanes], self._left[lanes] = seeds[lanes], 0

    def take(self, lanes: np.ndarray, count: int, paused: np.ndarray) -> np.ndarray:
        """A row of `count` numbers for each of these lanes. A `paused` lane will give the same ones again."""
        rows = np.empty((len(lanes), count), self._blocks.dtype)
        while not _take(self._blocks, self._left, lanes, paused, rows):
            self._refill(lanes[self._left[lanes] < count])
        return rows

    def _refill(self, lanes: np.ndarray) -> None:
        for lane, left in zip(lanes.tolist(), self._left[lanes].tolist(), strict=True):
            block = self._blocks[lane]
            random = self._generators[lane] = np.random.default_rng(self._generators[lane])
            block[:left] = block[len(block) - left :]
            block[left:] = self._distribution(random, len(block) - left)
        self._left[lanes] = self._blocks.shape[1]


def draw_alone(random: np.random.Generator, distribution: Distribution) -> Draw:
    """The draws of a single environment, which is its own only lane."""
    return lambda _, count: distribution(random, count)[None]


def _seeds_of(seed: Any, count: int) -> np.ndarray:
    if _is_seed(seed):
        return np.arange(count).astype(object) + int(seed)
    seeds = np.array(seed, object)
    if seeds.shape != (count,) or not all(each is None or _is_seed(each) for each in seeds):
        raise InputError(f"A seed must be a whole number from 0, or a list of {count}, not {shown(seed)}.")
    return seeds


def _is_seed(value: object) -> bool:
    return isinstance(value, Integral) and int(value) >= 0


@kernel
def _take(
    blocks: np.ndarray, left: np.ndarray, lanes: np.ndarray, paused: np.ndarray, rows: np.ndarray
) -> bool:
    """Fill `rows` from the lanes' blocks. If any has too few numbers left, take none and return False."""
    count = rows.shape[1]
    for lane in lanes:
        if left[lane] < count:
            return False
    for row, lane in enumerate(lanes):
        for column in range(count):
            rows[row, column] = blocks[lane, column - left[lane]]
        if not paused[lane]:
            left[lane] -= count
    return True
