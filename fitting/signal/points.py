"""A stretch of a record as the few hundred points that say the same, each with its variance."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cycles.trace import Array
from fitting.signal.leaps import Indices
from fitting.signal.noise import Noise
from fitting.signal.record import Record
from fitting.thresholds import CLEAN, EXACT, LEAP, MOST_LEGS, MOST_POINTS, SHORTEST_REST

_DITHER = 6  # Times the variance of the rounding: scatter of 0.7 steps.


@dataclass(frozen=True, eq=False)
class Points:
    """`logs` has the rows ln V, ln P and perhaps ln T. Each point is the mean of `counts` samples.

    `positions` are their middles in the record, and `levels` their values. `rounded` is the variance of
    their rounding, and `ranges` is that of each row. The last point of a `closed` path leads to its first.
    """

    logs: Array
    levels: Array
    positions: Indices
    counts: Indices
    rounded: Array
    ranges: Array
    noise: Noise
    closed: bool
    inflation: float = 1.0  # Of all variances, where more noise is tried.
    T_memory: float = 1.0  # A thermometer is often slower than the other sensors, and then counts for less.
    tolerance: float = EXACT  # A further error, as a share of the ranges.

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def floor(self) -> Array:
        """The variance that no fit can explain away."""
        return self.rounded + (self.tolerance * self.ranges[:, None]) ** 2

    @cached_property
    def variances(self) -> Array:
        """Of the logarithms, enlarged by the noise's memory so that the points count as independent."""
        memory = self.noise.memory * np.array([[1], [1], [self.T_memory]])[: len(self.logs)]
        return (self.noise.of_scatter(self.levels) * memory / self.counts + self.floor) * self.inflation

    @cached_property
    def level(self) -> float:
        """The typical noise of a point, as a share of the ranges of ln V and ln P."""
        shares = (self.variances[:2] / self.ranges[:2, None] ** 2).sum(axis=0)
        return float(np.exp(np.log(shares / 2).mean() / 2))

    @property
    def is_exact(self) -> bool:
        """Whether the noise is hardly more than the least that any trace is given."""
        return self.level < 2 * EXACT

    def with_noise(self, noise: Noise) -> "Points":
        return replace(self, noise=noise, inflation=1.0)


def points_of(record: Record, noise: Noise, stretch: range, closed: bool) -> Points:
    """Rests and dense noisy samples are averaged. Of clean samples some are kept, and all near a kink."""
    logs = record.logs[:, stretch.start : stretch.stop]
    spread = np.ptp(logs, axis=1)
    ranges = np.maximum(spread, record.ranges / 20)
    sketch = record.sigma(slice(stretch.start, stretch.stop, 1 + len(stretch) // 50), noise)
    sigma = np.sqrt((sketch**2).mean(axis=1))
    if (sigma / ranges)[:2].max() < CLEAN:
        firsts = _thinned(logs[:2] / ranges[:2, None], float((sigma / ranges)[:2].max()))
        counts, means = np.ones_like(firsts), logs[:, firsts]
    else:
        firsts = _bins(logs[:2] / sigma[:2, None])
        counts = np.diff(firsts, append=len(stretch))
        means = np.add.reduceat(logs, firsts, axis=1) / counts
    if closed and len(firsts) > 3 and _repeats_start(means[:2] / ranges[:2, None]):
        firsts, counts, means = firsts[:-1], counts[:-1], means[:, :-1]
    positions = stretch.start + firsts + counts // 2
    levels = record.levels[:, positions]
    rounded = noise.of_rounding(record.values[:, positions]) / levels**2
    # Equal readings have one error, however many they are, unless other noise dithers them.
    is_undithered = (rounded > 0) & (noise.of_scatter(levels) <= _DITHER * rounded)
    rounded /= counts
    for column in np.flatnonzero(is_undithered.any(axis=1)):
        ordered, readings = np.sort(logs[column]), logs[column, positions - stretch.start]
        equal = np.searchsorted(ordered, readings, "right") - np.searchsorted(ordered, readings)
        rounded[column] *= np.where(is_undithered[column], equal, 1)
    # The mean of a bin lies a little inside a curved leg.
    tolerance = EXACT if counts.max() == 1 else CLEAN / 10
    return Points(means, levels, positions, counts, rounded, ranges, noise, closed, tolerance=tolerance)


def _repeats_start(plane: Array) -> bool:
    """Whether a loop's last sample is at or past its first, and so belongs to the next loop."""
    return bool(np.hypot(*(plane[:, -2] - plane[:, 0])) < np.hypot(*(plane[:, -2] - plane[:, -1])) + 1e-9)


def _thinned(plane: Array, sigma: float) -> Indices:
    """The samples that move, thinned evenly but for those around each kink.

    At a kink the third difference stands out from those four samples away, and from the noise `sigma`.
    """
    moving = np.flatnonzero(np.append(True, np.diff(plane).any(axis=0)))
    if len(moving) <= MOST_POINTS:
        return moving
    bends = abs(np.diff(plane[:, moving], 3)).sum(axis=0)
    wide = np.pad(bends, 4, mode="edge")
    excess = bends - LEAP * np.minimum(wide[:-8], wide[8:]) - (40 * sigma if sigma > 2 * EXACT else 1e-10)
    kinks = np.flatnonzero(excess > 0)
    kinks = kinks[np.argsort(-excess[kinks])[: 3 * MOST_LEGS]]
    near = (kinks[:, None] + np.arange(-2, 6)).clip(0, len(moving) - 1)
    return moving[np.union1d(np.linspace(0, len(moving) - 1, MOST_POINTS, dtype=int), near)]


def _bins(plane: Array) -> Indices:
    """The first sample of each bin. `plane` is in standard deviations.

    A block of 16, 32, 64, ... samples that go nowhere is one bin, and so a rest is a few. A block goes
    nowhere if it is small, and its halves differ little beside its spread.
    """
    is_first, width = np.ones(plane.shape[1], dtype=bool), SHORTEST_REST
    blocks = (plane - plane[:, :1])[:, : plane.shape[1] // width * width].reshape(2, -1, width)
    means, squares = blocks @ np.full(width, 1 / width), np.einsum("ijk,ijk->j", blocks, blocks) / width
    trends = np.full(len(squares), np.inf)
    while len(squares) > 4:
        spreads = squares - (means**2).sum(axis=0)
        # A filtered sensor wanders more than its estimated noise, but far less than the machine moves.
        is_still = (3 * trends <= spreads + 1e-9) & (spreads < np.clip(spreads.max() / 100, 3.5, 100))
        is_first[: len(is_still) * width].reshape(-1, width)[is_still, 1:] = False
        even = len(squares) // 2 * 2
        trends = ((means[:, 0:even:2] - means[:, 1:even:2]) ** 2).sum(axis=0)
        means, squares = ((each[..., 0:even:2] + each[..., 1:even:2]) / 2 for each in (means, squares))
        width *= 2
    firsts = np.flatnonzero(is_first)
    return firsts[np.linspace(0, len(firsts), min(len(firsts), MOST_POINTS), endpoint=False, dtype=int)]
