"""Whether P, V and T obey an equation of state: the one test for identifying a gas and for validating.

The misfit is first searched for the signs of known faults, and what they leave gives its noise.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cycles.trace import Array
from fitting.gas.model import Gas
from fitting.gas.states import jet, nudge
from fitting.signal.leaps import Indices
from fitting.signal.noise import Noise, memory_of
from fitting.signal.record import Record
from fitting.thresholds import SIGNIFICANT, SUSPECT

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

    @classmethod
    def over(cls, record: Record, gas: Gas, noise: Noise, stretch: range) -> "Misfit":
        """A sample that repeats the last in every column repeats its rounding, and is passed over."""
        is_new = np.append(
            True, np.diff(record.values[:, stretch.start : stretch.stop : stretch.step]).any(axis=0)
        )
        return cls(record, gas, noise, stretch.start + stretch.step * np.flatnonzero(is_new))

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
        """An ideal gas passes an error of V or P to T as it is. A liquid enlarges it; steam shrinks it."""
        sigma = self.record.sigma(self.positions, self.noise)
        gains = jet(np.log(nudge(self.gas, self.record.logs[:2, self.positions])[2]))[1:]
        sigma[:2] *= np.nan_to_num(gains, nan=1.0)
        return np.sqrt((sigma**2).sum(axis=0))

    @cached_property
    def _signs(self) -> tuple[dict[str, float], float, float]:
        """The faults, the factor by which the noise exceeds the model's, and its memory."""
        scores, rows = self.shares / self._modelled, self.record.rows[self.positions]
        if len(scores) < 12:
            return {}, 1.0, self.noise.memory
        logs, ones = self.record.logs[:2, self.positions], np.ones(len(rows))
        shapes = {"amount": ones, "drift": (rows - rows.mean()) / np.ptp(rows)}
        shapes["lag"] = _rate(logs[1], rows, self._modelled.mean())
        design = np.array(list(shapes.values())) / self._modelled
        effects = np.sqrt((design**2).mean(axis=1)) + 1e-300
        design /= effects[:, None]
        inverse = np.linalg.pinv(design @ design.T)
        sizes = inverse @ (design @ scores)
        left = scores - sizes @ design
        most = _most_noise(scores)
        factor = max(1.0, min(_short_range(left), _short_range(scores), most))
        memory = min(memory_of(left.clip(-2 * factor, 2 * factor), 2, len(shapes)).length, 2 * _LONGEST_LAG)
        spread = min(float(np.sqrt(np.mean(left**2))), 2 * factor, max(most, 1.0))
        # A bias below the noise of one sample passes, because rounding does not average out.
        is_clear = abs(sizes) > np.maximum(SUSPECT * np.sqrt(inverse.diagonal() * memory), 1) * max(spread, 1)
        signs = {
            name: float(x) for name, x, clear in zip(shapes, sizes / effects, is_clear, strict=True) if clear
        }
        return signs, max(factor, spread), memory


def _rate(values: Array, rows: Indices, sigma: float) -> Array:
    """The change from sample to sample, taken over enough of them to stand out from the noise."""
    for reach in (1, 2, 4, 8, _LONGEST_LAG):
        changes = values[2 * reach :] - values[: -2 * reach]
        if changes.std() > 2 * SIGNIFICANT * sigma or 20 * reach > len(values):
            break
    return np.pad(changes / (rows[2 * reach :] - rows[: -2 * reach]), reach, "edge")


def _short_range(series: Array) -> float:
    """The standard deviation of a series over short lags, to which a lasting fault adds little."""
    lags = [lag for lag in (1, 2, 4, 8, _LONGEST_LAG) if lag == 1 or 10 * lag < len(series)]
    return max(_typical(series[lag:] - series[:-lag]) for lag in lags) / 2**0.5


def _most_noise(series: Array) -> float:
    """Second differences hardly see a fault. They see all white noise, and grow with the lag if filtered."""
    near, far = (_typical(series[2 * x :] - 2 * series[x:-x] + series[: -2 * x]) / 6**0.5 for x in (1, 2))
    return near * float(np.clip(1 + 12 * (far / (near or 1) - 1 + 2 / len(series) ** 0.5), 1.3, 6))


def _typical(values: Array) -> float:
    """The standard deviation of normal values, from their upper quartile."""
    sizes = np.sort(abs(values[:: 1 + len(values) // 2000]))
    return float(sizes[3 * len(sizes) // 4]) / 1.15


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
