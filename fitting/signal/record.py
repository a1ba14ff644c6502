"""The one stage that cleans a trace: glitches are left out, and restarts part it into runs."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cycles.trace import Array, Trace
from fitting.signal.noise import Noise, estimate_noise
from fitting.thresholds import EXACT, LEAP, LONGEST_GLITCH, RESTART, SIGNIFICANT

Indices = NDArray[np.intp]

_LINEAR_FROM = 0.03  # With more relative noise than this, a logarithm is biased.
_AROUND = np.array([-4, -3, -2, -1, 1, 2, 3, 4])


@dataclass(frozen=True, eq=False)
class Record:
    """`values` has the rows V, P and perhaps T, at the samples `rows` of the `trace`.

    Everywhere else a *position* counts these samples, and a *row* counts the trace's.
    """

    trace: Trace
    rows: Indices
    values: Array
    noise: Noise

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def lifts(self) -> Array:
        """What is added to a column that falls to zero, as a gauge pressure does, to give it a logarithm."""
        lowest = self._steady.min(axis=1)
        return np.where(lowest > 0, 0, 100 * np.ptp(self.values, axis=1) - lowest + (lowest == 0))

    @cached_property
    def levels(self) -> Array:
        """The size of each value, lifted, and steadied where the noise is a large share of it."""
        return self._steady + self.lifts[:, None] if self.lifts.any() else self._steady

    @cached_property
    def logs(self) -> Array:
        """The logarithms. Those of very noisy values are taken along the tangent, which has no bias."""
        logs = np.log(self.levels)
        return logs if self._steady is self.values else logs + (self.values - self._steady) / self.levels

    @cached_property
    def ranges(self) -> Array:
        """Of the logarithms, kept from vanishing where a quantity stays constant."""
        spread = np.ptp(self.logs, axis=1)
        return np.maximum(spread, 0.05 * spread[:2].max() / np.where(self.lifts, 100, 1) + 1e-9)

    @cached_property
    def runs(self) -> list[range]:
        """The positions between restarts, at which the clock goes back or the piston leaps."""
        V, time = self.values[0], self.trace.time
        steps = np.diff(V) / np.diff(self.rows)
        suspects = np.flatnonzero(abs(steps) > RESTART * np.ptp(V))
        middle, spread = _usual(steps, suspects)
        noise = self.noise_of_steps(0)[suspects] if len(suspects) else 0
        leaps = suspects[abs(steps[suspects]) > LEAP * (abs(middle) + spread) + noise]
        if time is not None and np.mean((ticks := np.diff(time[self.rows])) >= 0) > 0.75:
            leaps = np.union1d(leaps, np.flatnonzero(ticks < 0))
        return [range(*ends) for ends in pairwise([0, *(leaps + 1).tolist(), len(self)])]

    def sigma(self, positions: Indices | slice = slice(None), noise: Noise | None = None) -> Array:
        """The standard deviation of single samples' logarithms."""
        sigma = (noise or self.noise).sigma(self._steady[:, positions]) / self.levels[:, positions]
        return np.hypot(sigma, EXACT * self.ranges[:, None])

    @cached_property
    def _steady(self) -> Array:
        least = self.values.min(axis=1, keepdims=True)
        if (self.noise.scatter[1, :, None] <= (_LINEAR_FROM * least) ** 2).all():
            return self.values
        is_noisy = self.noise.scatter[1, :, None] > (_LINEAR_FROM * self.values) ** 2
        return np.where(is_noisy, running_mean(self.values, min(3, len(self) // 20)), self.values)

    def noise_of_steps(self, column: int) -> Array:
        """How far noise may move a column from one sample to the next."""
        values, (relative, absolute) = self.values[column], self.noise.scatter[:, column]
        rounding = self.noise.rounding[column].last_place(values)
        return SIGNIFICANT * np.sqrt(2 * ((relative + EXACT**2) * values**2 + absolute + rounding**2 / 12))


def clean(trace: Trace) -> Record:
    """The trace without its dropouts, spikes and stuck readings."""
    values = np.array([column for column in (trace.V, trace.P, trace.T) if column is not None])
    record = Record(trace, np.arange(len(trace)), values, estimate_noise(values))
    is_sound = np.ones(len(trace), dtype=bool)
    for column in range(len(values)) if len(trace) > 4 * LONGEST_GLITCH else ():
        for first, stop in (*_glitches(record, column), *_stuck(record, column)):
            is_sound[first:stop] = False
    if is_sound.all() or is_sound.mean() < 0.5:
        return record
    return Record(trace, np.flatnonzero(is_sound), values[:, is_sound], estimate_noise(values[:, is_sound]))


def running_mean(values: Array, reach: int) -> Array:
    """Along rows. Near the ends it follows the straight line through the first or last samples."""
    if reach < 1:
        return values
    width = 2 * reach + 1
    sums = np.cumsum(np.hstack([0 * values[:, :1], values - values[:, :1]]), axis=1)
    means = values[:, :1] + (sums[:, width:] - sums[:, :-width]) / width
    places = np.arange(-reach, reach + 1)
    early, late = (each @ places / (places @ places) for each in (values[:, :width], values[:, -width:]))
    before, after = np.outer(early, places[:reach]), np.outer(late, places[-reach:])
    return np.hstack([means[:, :1] + before, means, means[:, -1:] + after])


def _usual(steps: Array, places: Indices) -> tuple[Array, Array]:
    """The middle and the spread of the steps around each place, less the extremes, which may be a glitch's."""
    around = abs(places[:, None] + _AROUND)
    ordered = np.sort(steps[np.minimum(around, 2 * len(steps) - 2 - around).clip(0)])
    return (ordered[:, -2] + ordered[:, 1]) / 2, (ordered[:, -2] - ordered[:, 1]) / 2


def _glitches(record: Record, column: int) -> list[tuple[int, int]]:
    """Stretches that a column enters by a leap and leaves by a leap back, or that end the record."""
    values = record.values[column]
    steps, noise = np.diff(values), record.noise_of_steps(column)
    kinks = np.flatnonzero(abs(np.diff(steps)) > noise[1:-1])
    suspects = np.union1d(kinks, kinks + 1)
    middle, spread = _usual(steps, suspects)
    is_leap = abs(excess := steps[suspects] - middle) > LEAP * spread + np.minimum(
        noise[suspects], noise[suspects + 1]
    )
    leaps = dict(zip(suspects[is_leap].tolist(), excess[is_leap].tolist(), strict=True))
    found = [
        (one + 1, other + 1)
        for one, other in pairwise(leaps)
        if other - one <= LONGEST_GLITCH
        and abs(leaps[one] + leaps[other]) < abs(leaps[one] - leaps[other]) / 3
    ]
    inner = values[LONGEST_GLITCH:-LONGEST_GLITCH]
    low, high = inner.min(), inner.max()
    for ends in (
        each for x in range(1, LONGEST_GLITCH + 1) for each in ((0, x), (len(values) - x, len(values)))
    ):
        edge, others = (
            (steps[ends[1] - 1], steps[ends[1] : ends[1] + 3])
            if ends[0] == 0
            else (steps[ends[0] - 1], steps[ends[0] - 4 : ends[0] - 1])
        )
        if (
            abs(edge) > max(high - low, LEAP * abs(others).max())
            and (abs(values[slice(*ends)] - (low + high) / 2) > high - low).all()
        ):
            found.append(ends)
    if values.min() == 0:  # A sensor that drops out reads zero, which a gauge reaches only step by step.
        edges = np.flatnonzero(np.diff(values == 0, prepend=False, append=False)).reshape(-1, 2)
        lowest = np.unique(values)[:5]
        found += edges.tolist() if len(lowest) > 2 and lowest[1] > 2 * np.diff(lowest[1:]).max() else []
    return found


def _stuck(record: Record, column: int) -> list[tuple[int, int]]:
    """Readings that repeat the last to every digit, in a column whose noise would not let them."""
    held = 1 + np.flatnonzero(np.diff(record.values[column]) == 0)
    if not 0 < len(held) < len(record) / 10:
        return []
    values = record.values[:, held]
    noise = record.noise.sigma(values)[column]
    is_noisy = noise > 10 * np.sqrt(record.noise.of_rounding(values)[column]) + 100 * EXACT * abs(
        values[column]
    )
    is_even = len(record) > 10 * LONGEST_GLITCH
    return [(each, each + 1) for each in held[is_noisy & is_even].tolist()]
