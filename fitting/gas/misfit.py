"""Whether P, V and T obey an equation of state: the one test for identifying a gas and for validating.

The misfit is first searched for the signs of known faults, and what they leave gives its noise.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cycles.trace import Array
from fitting.gas.model import Gas, roles_of
from fitting.gas.states import jet, nudge
from fitting.signal.leaps import Indices
from fitting.signal.noise import Noise, memory_of
from fitting.signal.record import Record
from fitting.thresholds import LIKELY, SIGNIFICANT, SUSPECT

_SKETCH = 200  # samples, enough for a mean
_FEWEST = 12  # samples, in which the signs of faults are sought
_LONGEST_LAG = 16  # samples, over which a sensor's noise may hang together


class Excursion(NamedTuple):
    """Consecutive samples whose mean exceeds what noise allows by `excess` standard deviations."""

    where: slice
    excess: float


class _Regression(NamedTuple):
    """The `signs` of faults; the noise that they leave, as a `factor` of the model's; and its `memory`."""

    signs: dict[str, float]
    factor: float
    memory: float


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
        return np.nan_to_num(self._implied[0] - self.record.logs[2, self.positions], nan=1.0)

    @cached_property
    def sigma(self) -> Array:
        """The noise of `shares`. The model gives its shape, and the shares themselves may enlarge it."""
        return self._modelled * self._regression.factor

    @property
    def memory(self) -> float:
        return self._regression.memory

    @property
    def signs(self) -> dict[str, float]:
        """The faults that stand out from the noise, each with its size."""
        return self._regression.signs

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
    def _gains(self) -> Array:
        """An ideal gas passes an error of V or P to T as it is. A liquid enlarges it; steam shrinks it."""
        gains = np.nan_to_num(self._implied, nan=1.0)
        gains[0] = 1
        return np.roll(gains, -1, axis=0)

    @cached_property
    def _implied(self) -> Array:
        """The jet of the logarithm of the T that V and P imply."""
        return jet(np.log(nudge(self.gas, self.record.logs[:2, self.positions])[2]))

    def _sigma_under(self, noise: Noise, which: slice = slice(None)) -> Array:
        return np.linalg.norm(self.record.sigma(self.positions[which], noise) * self._gains[:, which], axis=0)

    @cached_property
    def _modelled(self) -> Array:
        return self._sigma_under(self.noise)

    @cached_property
    def _regression(self) -> _Regression:
        scores, rows = self.shares / self._modelled, self.record.rows[self.positions]
        if len(scores) < _FEWEST:
            # So few samples may not show their noise to the legs. One of them may be a slip of the pen.
            deviations = np.sort(abs(scores - np.median(scores)))
            return _Regression({}, max(1.0, deviations[:-1].max(initial=0) * _student(len(scores))), 1.0)
        shapes = {"amount": np.ones(len(rows)), "drift": (rows - rows.mean()) / np.ptp(rows)}
        shapes["lag"] = _rate(self.record.logs[1, self.positions], rows, self._modelled.mean())
        design = np.array(list(shapes.values())) / self._modelled
        effects = np.sqrt((design**2).mean(axis=1)) + 1e-300
        design /= effects[:, None]
        inverse = np.linalg.pinv(design @ design.T, hermitian=True)
        sizes = inverse @ (design @ scores)
        left, most = scores - sizes @ design, _most_noise(scores)
        factor = max(1.0, min(_short_range(left), _short_range(scores), most))
        memory = min(
            memory_of(left.clip(-2 * factor, 2 * factor), LIKELY, len(shapes)).length, 2 * _LONGEST_LAG
        )
        spread = min(float(np.sqrt(np.mean(left**2))), 2 * factor, max(most, 1.0))
        # The model may have taken a fault for noise, so only its rounding is trusted here.
        few = slice(None, None, 1 + len(scores) // _SKETCH)
        rounding = np.sqrt(np.mean((self._sigma_under(self.noise.scaled(0), few) / self._modelled[few]) ** 2))
        # A bias below the noise of one sample passes, because rounding does not average out.
        least = np.maximum(SUSPECT * np.sqrt(inverse.diagonal() * memory), 1) * max(spread, rounding)
        least *= _student(len(scores) - len(shapes))
        found = zip(shapes, (sizes / effects).tolist(), abs(sizes) > least, strict=True)
        signs = {name: x for name, x, is_clear in found if is_clear}
        # A fitted amount that is off by less than the noise is the fit's miss, and no fault of the trace.
        roles = roles_of(self.gas.substance)
        if "n" in map(roles.get, self.gas.unknowns) and abs(sizes[0]) < max(factor, spread):
            signs.pop("amount", None)
        return _Regression(signs, max(factor, spread), memory)


def _student(freedom: int) -> float:
    """About how much wider a limit of a few standard deviations must be, if so few samples showed them."""
    return 1 + SIGNIFICANT / freedom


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
