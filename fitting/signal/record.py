"""The one stage that cleans a trace: glitches are left out, and restarts part it into runs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cycles.trace import Array, Trace
from fitting.signal.leaps import Indices, glitches, is_leap, pauses, restarts, strays, stuck
from fitting.signal.noise import LIFT, Noise, estimate_noise
from fitting.signal.strokes import find_strokes
from fitting.thresholds import EXACT, LEAP, LONGEST_GLITCH, RESTART, SHORTEST_REST, SIGNIFICANT, SPARSE_LOOP

_LINEAR_FROM = 0.03  # With more relative noise than this, a logarithm is biased.
_STEEP = 2 * SPARSE_LOOP  # Samples a loop. With more, a spike is far steeper than any leg.
_REPEATS = 6  # Loops. So many show where the path is, even if each has few samples.
_NEAR = 0.1  # Of the ranges: further than noise takes a machine at rest.


@dataclass(frozen=True, eq=False)
class Record:
    """`values` has the rows V, P and perhaps T, at the samples `rows` of the `trace`.

    Everywhere else a *position* counts these samples, and a *row* counts the trace's. Where several loops are
    pooled into one, `in_one_loop` holds for each sample the row of the middle loop that is nearest in phase.
    """

    trace: Trace
    rows: Indices
    values: Array
    noise: Noise
    in_one_loop: Indices | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def marks(self) -> Indices:
        """The rows by which positions are reported. They never fall."""
        return self.rows if self.in_one_loop is None else self.in_one_loop

    @property
    def is_sparse(self) -> bool:
        """Whether V and P rise and fall in so few samples that a whole leg can look like a glitch."""
        return self.period <= SPARSE_LOOP

    @property
    def is_steadied(self) -> bool:
        """Whether some value is so noisy that its logarithm is taken about a mean of its neighbours."""
        return self._steady is not self.values and not np.array_equal(self._steady, self.values)

    @cached_property
    def period(self) -> float:
        """Roughly the samples in which V and P both go to and fro. Both ends may lie in one extreme."""
        # The range leaves out the extremes, which may be spikes.
        low, high = np.quantile(self.values[:2], [0.01, 0.99], axis=1, method="nearest", keepdims=True)
        shares = ((self.values[:2] - low) / np.where(high > low, high - low, 1)).clip(0, 1)
        strokes = map(find_strokes, shares)
        return 2 * len(self) / (min(len(each.firsts) if each else 1 for each in strokes) - 0.5)

    @cached_property
    def lifts(self) -> Array:
        """What is added to a column that falls to zero, as a gauge pressure does, to give it a logarithm."""
        lowest = self._steady.min(axis=1)
        return np.where(lowest > 0, 0, LIFT * np.ptp(self.values, axis=1) - lowest + (lowest == 0))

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
        return np.maximum(spread, 0.05 * spread[:2].max() / np.where(self.lifts, LIFT, 1) + 1e-9)

    def shares(self, positions: slice = slice(None)) -> Array:
        """The logarithms as shares of their ranges."""
        return self.logs[:, positions] / self.ranges[:, None]

    @cached_property
    def runs(self) -> list[range]:
        """The positions between restarts, at which the clock goes back or the piston leaps."""
        leaps = restarts(self.values[0], self.rows, self.step_noise[0], self.trace.time, self.is_sparse)
        starts = sorted({step + 1 for step in [*leaps.tolist(), *self._resumed.tolist()]})
        return [range(*ends) for ends in pairwise([0, *starts, len(self)])]

    def moving(self, run: range) -> range:
        """A run without the rests before and after it, but for one sample of each."""
        V, P = self.shares(slice(run.start, run.stop))[:2]
        points = V + 1j * P
        sigma = self.sigma(np.array([run[0], run[-1]]))[:2] / self.ranges[:2, None]
        # A quiet sensor shows the start of a slow motion long before it has gone far.
        reaches = (_NEAR, min(_NEAR, SIGNIFICANT**2 * sigma.max()))
        before, after = _rest(points, reaches), _rest(points[::-1], reaches)
        return run[before : len(run) - after]

    @property
    def _resumed(self) -> Indices:
        """The pauses after which the path is elsewhere. At a dead centre, one may be the wait for heat."""
        V, P = self.values[:2]
        if self.trace.time is None or not len(steps := pauses(V, self.trace.time[self.rows])):
            return np.arange(0)
        noise = self.step_noise[0]
        early, before, after, late = V.take(steps + np.array([[-1], [0], [1], [2]]), mode="clip")
        is_midway = np.minimum(before - V.min(), V.max() - before) > RESTART * np.ptp(V)
        turns = is_midway & ((before - early) * (late - after) < -(noise[steps] ** 2))
        is_held = ~is_midway & (abs(after - before) <= noise[steps])
        return steps[turns | is_leap(V, steps, noise) | (is_leap(P, steps, self.step_noise[1]) & ~is_held)]

    def sigma(self, positions: Indices | slice = slice(None), noise: Noise | None = None) -> Array:
        """The standard deviation of single samples' logarithms."""
        sigma = (noise or self.noise).sigma(self._steady[:, positions]) / self.levels[:, positions]
        return np.hypot(sigma, EXACT * self.ranges[:, None])

    @cached_property
    def _steady(self) -> Array:
        """The values, but with a mean of its neighbours for each that is not far above its noise."""
        least = self.values.min(axis=1, keepdims=True)
        if (self.noise.scatter[1, :, None] <= (_LINEAR_FROM * least) ** 2).all():
            return self.values
        sigma = np.sqrt(self.noise.scatter[1, :, None])
        means = running_mean(self.values, min(3, int(min(self.period, len(self)) // SPARSE_LOOP)))
        # Where sparse samples bend, their mean is further from them than noise is.
        is_near = np.minimum(abs(means - self.values), self.values) < LEAP * sigma
        return np.where(is_near & (sigma > _LINEAR_FROM * abs(self.values)), means, self.values)

    @cached_property
    def step_noise(self) -> Array:
        """How far noise may move each value from one sample to the next."""
        relative, absolute = self.noise.scatter[:, :, None]
        variances = self.noise.of_rounding(self.values)
        variances += (relative + EXACT**2) * self.values**2 + absolute
        return np.sqrt(variances, out=variances) * (SIGNIFICANT * np.sqrt(2))


@np.errstate(all="ignore")
def clean(trace: Trace) -> Record:
    """The trace without its dropouts, spikes and stuck readings."""
    values = np.array([column for column in (trace.V, trace.P, trace.T) if column is not None])
    record = Record(trace, np.arange(len(trace)), values, estimate_noise(values))
    is_sound = np.ones(len(trace), dtype=bool)
    for column, row in enumerate(values) if len(trace) > 4 * LONGEST_GLITCH else ():
        noise = record.step_noise[column]
        is_sound[stuck(row, noise, record.noise.rounding[column])] &= record.is_sparse
        for stretch in glitches(row, noise):
            is_sound[stretch] &= _is_real(record, column, stretch)
    if record.period <= min(_STEEP, len(record) / _REPEATS):
        for column, place in strays(record.shares()):
            if len(values) > 2:
                is_sound[place] &= _is_real(record, column, slice(place, place + 1))
            else:  # One that lies between its neighbours was caught on a leg that is quicker than a step.
                around = values[:, place - 1 : place + 2]
                is_sound[place] &= np.array_equal(around[:, 1], np.median(around, axis=1))
    if is_sound.all() or is_sound.mean() < 0.5:
        return record
    values = values.compress(is_sound, axis=1)
    return Record(trace, np.flatnonzero(is_sound), values, estimate_noise(values))


def _is_real(record: Record, column: int, stretch: slice) -> bool:
    """Whether a spike is confirmed: P V/T stays or, without T, the piston stops for just that step.

    In a sparse record without T, any spike may be a leg unless it lies far outside the other samples.
    """
    values, inside = record.values, range(len(record))[stretch]
    if not inside or inside.start < 2 or inside.stop > len(record) - 2:
        return False
    if (values[column, inside] * values[column, inside.start - 1] <= 0).any():
        return False
    if len(values) < 3 and record.is_sparse:
        others = np.delete(values[column], inside)
        return bool((abs(values[column, inside] - others.mean()) < 2 * np.ptp(others)).all())
    if len(values) < 3:
        steps = abs(np.diff(values[0, inside.start - 2 : inside.start + 3]))
        noise = SIGNIFICANT * record.noise.sigma(values[:, inside])[0, 0]
        stops = np.minimum(steps[:2], steps[2:]) > LEAP * (steps[1:3] + noise)
        return column == len(inside) == 1 and bool(stops.any())
    logs = np.log(abs(values[:, inside.start - 1 : inside.stop + 1]))
    rises = logs[:, 1:-1] - (logs[:, :1] + logs[:, -1:]) / 2
    return bool((LEAP * abs([1, 1, -1] @ rises) < abs(rises[column])).all())


def _rest(points: NDArray[np.complex128], reaches: Iterable[float]) -> int:
    """The last of the samples that wait within a reach of the start far longer than it takes to leave."""
    away, longest = abs(points - points[0]), 0
    for reach in set(reaches):
        near, far = (int((away > each).argmax()) for each in (reach, 2 * reach))
        if min(near, far) < SHORTEST_REST:
            continue
        off = abs(points[:near] - points[: near // 2].mean())
        last = int(np.flatnonzero(off <= 1.5 * np.sqrt(np.mean(off[: near // 2] ** 2)) + EXACT)[-1])
        # A slow path that doubles back also stays near, but it spreads far more than its steps do.
        if last > LEAP * (far - last) and points[:last].std() <= LEAP * np.diff(points[:last]).std() + EXACT:
            longest = max(longest, last)
    return longest


def running_mean(values: Array, reach: int) -> Array:
    """The mean along rows, over `reach` samples each way.

    Near the ends it follows the straight line through the first or last samples.
    """
    if reach < 1:
        return values
    width = 2 * reach + 1
    sums = np.zeros((len(values), values.shape[1] + 1))
    np.cumsum(values - values[:, :1], axis=1, out=sums[:, 1:])
    means = values[:, :1] + (sums[:, width:] - sums[:, :-width]) / width
    places = np.arange(-reach, reach + 1)
    early, late = (each @ places / (places @ places) for each in (values[:, :width], values[:, -width:]))
    before, after = np.outer(early, places[:reach]), np.outer(late, places[-reach:])
    return np.hstack([means[:, :1] + before, means, means[:, -1:] + after])
