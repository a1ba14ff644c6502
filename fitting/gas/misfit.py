"""Whether P, V and T obey an equation of state: the one test for identifying a gas and for validating.

The misfit is first searched for the signs of known faults, and what they leave gives its noise.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cycles.trace import Array
from fitting.gas.model import Gas
from fitting.signal.noise import Noise, memory_of
from fitting.signal.record import Indices, Record
from fitting.thresholds import SIGNIFICANT

_LONGEST_LAG = 16  # samples, over which a sensor's noise may hang together


class Excursion(NamedTuple):
    """Consecutive samples whose mean exceeds what noise allows by `excess` standard deviations."""

    where: slice
    excess: float


@dataclass(frozen=True, eq=False)
class Misfit:
    """The T that V and P imply, against the measured one, at some `positions` of a record."""

    record: Record
    gas: Gas
    noise: Noise
    positions: Indices

    @cached_property
    def shares(self) -> Array:
        """ln of the implied T over the measured one."""
        logs = self.record.logs[:, self.positions]
        return np.nan_to_num(np.log(self.gas.state(logs)[2]) - logs[2], nan=1.0)

    @cached_property
    def sigma(self) -> Array:
        """The noise of `shares`. The model gives its shape, and the shares themselves may enlarge it."""
        return self._modelled * self._signs[1]

    @property
    def memory(self) -> float:
        return self._signs[2]

    @cached_property
    def signs(self) -> dict[str, float]:
        """The faults that stand out from the noise, each with its size."""
        return self._signs[0]

    @cached_property
    def worst(self) -> Excursion:
        scores = self.shares / self.sigma
        return max((excursion(sign * scores, self.memory) for sign in (1, -1)), key=lambda each: each.excess)

    @property
    def is_noise(self) -> bool:
        return not self.signs and self.worst.excess <= 0

    @property
    def rms(self) -> float:
        return float(np.sqrt(np.mean(self.shares**2)))

    @cached_property
    def _modelled(self) -> Array:
        return np.sqrt((self.record.sigma(self.positions, self.noise) ** 2).sum(axis=0))

    @cached_property
    def _signs(self) -> tuple[dict[str, float], float, float]:
        """The faults, the factor by which the noise exceeds the model's, and its memory."""
        scores, rows = self.shares / self._modelled, self.record.rows[self.positions]
        if len(scores) < 12:
            return {}, 1.0, self.noise.memory
        logs, ones = self.record.logs[:2, self.positions], np.ones(len(rows))
        shapes = {"amount": ones, "drift": (rows - rows.mean()) / np.ptp(rows)}
        # The rate of P holds P's own noise, but not that of the sample at which it is taken.
        shapes["lag"] = np.concatenate([[0], (logs[1, 2:] - logs[1, :-2]) / (rows[2:] - rows[:-2]), [0]])
        design = np.array(list(shapes.values())) / self._modelled
        inverse = np.linalg.pinv(design @ design.T)
        sizes = inverse @ (design @ scores)
        left = scores - sizes @ design
        factor = max(1.0, _short_range(left))
        memory = max(memory_of(left.clip(-2 * factor, 2 * factor), 2, len(shapes)).length, 1.0)
        spread = min(float(np.sqrt(np.mean(left**2))), 2 * factor)
        # A bias below the noise of one sample passes, because rounding does not average out.
        effects, errors = np.sqrt((design**2).mean(axis=1)), np.sqrt(inverse.diagonal() * memory)
        is_clear = (abs(sizes) > SIGNIFICANT * spread * errors) & (abs(sizes) * effects > max(spread, 1))
        signs = {name: float(size) for name, size, clear in zip(shapes, sizes, is_clear, strict=True) if clear}
        return signs, max(factor, spread), min(memory, 2 * _LONGEST_LAG)


def _short_range(series: Array) -> float:
    """The standard deviation of a series over short lags, to which a lasting fault adds little."""
    lags = [lag for lag in (1, 2, 4, 8, _LONGEST_LAG) if lag == 1 or 10 * lag < len(series)]
    stride = 1 + len(series) // 500
    steps = [np.sort(abs(series[lag::stride] - series[:-lag:stride])) for lag in lags]
    return float(max(each[3 * len(each) // 4] for each in steps)) / 1.15 / 2**0.5


def excursion(scores: Array, memory: float) -> Excursion:
    """Of the stretches of 1, 2, 4, ... samples, that whose mean is most clearly above zero.

    `scores` are in standard deviations. One is always allowed, since rounding does not average out.
    """
    best, means, width = Excursion(slice(0, 1), -np.inf), scores, 1
    while means.size:
        first = int(means.argmax())
        excess = float(means[first] - 1 - SIGNIFICANT * min(1, memory / width) ** 0.5)
        best = Excursion(slice(first, first + width), excess) if excess > best.excess else best
        means, width = (means[:-width] + means[width:]) / 2, 2 * width
    return best
