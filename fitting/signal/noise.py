"""The one model of a record's noise: relative and absolute scatter, rounding, and memory.

It is first estimated from third differences, and again from the residuals of a fit.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from cycles.trace import Array
from fitting.signal.rounding import THIRD_DIFFERENCE, Rounding, rounding_of
from fitting.thresholds import PARAMETER

LIFT = 100  # Times its range, added to a column that has no logarithm. That of the sum is nearly linear.
_DIFFERENCE = THIRD_DIFFERENCE / np.sqrt(20)
_TANGENT = np.array([-3.0, -1, 1, 3])  # Orthogonal to the difference, so that their noises are independent.
_MEAN = np.full(4, 1 / 4)
_LOWEST_THIRD = 0.19  # A third of the squares of normal errors lie below this share of their variance.
_WINDOWS = 300  # Of four samples each, taken from all along a record.
_ROUNDS = 6  # Of the search for the likeliest variances.
_TINY = 1e-30
_PRIOR = 2.0  # The weight of the starting values, in observations.


@dataclass(frozen=True, eq=False)
class Noise:
    """`scatter` holds the relative and the absolute variance of each of V, P and perhaps T.

    `memory` is the number of successive samples that are worth one independent sample.
    """

    scatter: Array
    rounding: tuple[Rounding, ...]
    memory: float = 1.0

    @property
    def relative(self) -> Mapping[str, float]:
        """Each column's standard deviation as a share of its value."""
        return dict(zip("VPT", np.sqrt(self.scatter[0]).tolist(), strict=False))

    @property
    def absolute(self) -> Mapping[str, float]:
        """Each column's standard deviation in its own unit, which is no less than that of its step."""
        steps = np.array([each.step for each in self.rounding])
        return dict(zip("VPT", np.sqrt(self.scatter[1] + steps**2 / 12).tolist(), strict=False))

    def of_scatter(self, values: Array) -> Array:
        """The relative variance of the scatter, for rows of V, P and perhaps T."""
        return self.scatter[0, :, None] + self.scatter[1, :, None] / values**2

    def of_rounding(self, values: Array) -> Array:
        """The variance of the rounding, in the columns' units."""
        variances = np.empty(values.shape)
        for column, each in enumerate(self.rounding):
            variances[column] = each.last_place(values[column]) ** 2 / 12
        return variances

    def sigma(self, values: Array) -> Array:
        """The standard deviation of single samples, in the columns' units."""
        return np.sqrt(
            self.scatter[0, :, None] * values**2 + self.scatter[1, :, None] + self.of_rounding(values)
        )

    def scaled(self, factor: float) -> "Noise":
        """With the scatter's variance multiplied."""
        return replace(self, scatter=self.scatter * factor)


class Memory(NamedTuple):
    """How far a series repeats itself.

    `fresh` is the share of its variance that its past does not foretell, `length` the number of samples that
    are worth one independent sample, and `order` that of the autoregression which says so.
    """

    fresh: float = 1.0
    length: float = 1.0
    order: int = 0


def memory_of(series: Array, price: float = PARAMETER / 2, fitted: int = 0) -> Memory:
    """The memory of residuals, by an autoregression of order 0, 1 or 2.

    Each order must repay its `price` in chi-square. Each `fitted` parameter has taken some correlation away.
    """
    count, total = len(series), series @ series
    if count < 8 or not total > 0:
        return Memory()
    first, second = (float(series[lag:] @ series[:-lag] / total) for lag in (1, 2))
    partial = (second - first**2) / (1 - first**2)
    first = min(first + (1 + max(first, 0)) * fitted / count, max(first, 0.9))
    if first <= 0 or -count * np.log(1 - first**2) < price:
        return Memory()
    order = 1 + int(-count * np.log(1 - partial**2) > max(price, 4))
    partial *= order - 1
    length = (1 + first) / (1 - first) * (1 + partial) / (1 - partial)
    return Memory((1 - first**2) * (1 - partial**2), float(np.clip(length, 1, count / 4)), order)


def estimate_noise(values: Array) -> Noise:
    """The noise of the rows V, P and perhaps T, taken to have no memory."""
    columns, count = len(values), max(values.shape[1] - 3, 0)
    windows = values.take(np.arange(0, count, 1 + count // _WINDOWS) + np.arange(4)[:, None], axis=1)
    rounding = tuple(map(rounding_of, values, windows))
    if count < 2:
        return Noise(np.zeros((2, columns)), rounding)
    # A column that is not positive is lifted far from zero, as in a `Record`, and its noise is absolute.
    lifts = np.where(windows.min(axis=(1, 2)) > 0, 0, LIFT * abs(windows).max(axis=(1, 2)) + 1e-9)
    scatter = _scatter(windows + lifts[:, None, None])
    scatter = np.array([scatter[0] * (lifts == 0), scatter[1] + scatter[0] * lifts**2])
    noise = Noise(scatter, rounding)
    levels = _MEAN @ abs(windows)
    variances = scatter[0, :, None] * levels**2 + scatter[1, :, None] + _TINY
    rounded = (noise.of_rounding(levels) / variances).mean(axis=1)
    return replace(noise, scatter=scatter * np.maximum(1 - rounded, 0.01))


def _scatter(windows: Array) -> Array:
    """The variances that third differences show, in windows of shape (columns, 4, count).

    Uneven sampling shows in a column's own differences, but not in their part across the path. So the
    columns' own are used only if they are not much the larger.
    """
    logs, levels, columns = np.log(windows), _MEAN @ windows, len(windows)
    bends, tangents = _DIFFERENCE @ logs, _TANGENT @ logs
    plain = _DIFFERENCE @ windows / levels  # Even steps in a column are uneven in its logarithm.
    own = np.where((abs(bends) < abs(plain)).mean(axis=1, keepdims=True) > 0.4, bends, plain) ** 2
    moves = (windows != windows[:, :1]).any(axis=1)
    start = np.array([_typical(squares[used], 0.0) for squares, used in zip(own, moves, strict=True)])
    # A direction to look in, for each column and window: first across the path in each plane.
    one, other = (np.array(each[: 2 * columns - 3]) for each in ((0, 0, 1), (1, 2, 2)))
    axes = np.eye(columns)[:, :, None]
    normals = axes[:, one] * tangents[other] - axes[:, other] * tangents[one]
    squares, weights = (normals * bends[:, None]).sum(axis=0) ** 2, normals**2
    is_used = moves[one] & moves[other] & normals.any(axis=0)
    share = _typical((squares / ((start[:, None, None] * weights).sum(axis=0) + _TINY))[is_used], 1.0)
    if share > 1 / 3:
        squares, is_used = np.concatenate([squares, own]), np.concatenate([is_used, moves])
        weights = np.concatenate([weights, axes.repeat(own.shape[1], axis=2)], axis=1)
    else:
        start = share * (start + start[:2].mean()) / 2
    used = is_used.ravel().nonzero()[0]
    weights, levels = weights.reshape(columns, -1).take(used, 1), levels.take(used % own.shape[1], 1)
    return fit_scatter(squares.take(used), weights, levels, start)


def _typical(squares: Array, default: float) -> float:
    """The variance that squared errors show. Corners spoil a share of them, so the lowest third tells."""
    return float(np.sort(squares)[len(squares) // 3] / _LOWEST_THIRD) if len(squares) else default


def fit_scatter(
    squares: Array, weights: Array, levels: Array, start: Array, fixed: Array | float = 0.0
) -> Array:
    """The relative and absolute variances of the columns, by maximum likelihood with outliers left out.

    Each of `squares` is expected to be `fixed` plus the columns' relative variances at `levels`, weighted.
    `start` is a relative variance for each column. A column has both kinds only if that repays its price.
    """
    if not len(squares):
        return np.zeros((2, len(start)))
    typical = np.exp(2 * np.log(levels).mean(axis=1))
    shares = np.ascontiguousarray(np.concatenate([weights, weights * typical[:, None] / levels**2]))
    kinds, prices = _kinds(len(start))
    first = variances = kinds * (np.concatenate([start, start]) + _TINY)
    fixed = fixed + _TINY**2
    for _ in range(_ROUNDS):
        precisions = 1 / (variances @ shares + fixed)
        scores = squares * precisions
        kept = precisions * (scores < PARAMETER)
        seen, due = (kept * scores) @ shares.T, kept @ shares.T
        variances = (variances**2 * seen + _PRIOR * first) / (variances * due + _PRIOR)
    best = ((np.minimum(scores, PARAMETER) - np.log(precisions)).sum(axis=1) + prices).argmin()
    return variances[best].reshape(2, -1) * [np.ones_like(typical), typical]


@cache
def _kinds(columns: int) -> tuple[Array, Array]:
    """Each way to share the variances between the relative kind and then the absolute one, and its price."""
    relative = np.array([*product((1, 0), repeat=columns), [0.5] * columns])
    prices = PARAMETER * ((relative == 0.5).any(axis=1) + (1 - relative).sum(axis=1) / 3)
    return np.hstack([relative, 1 - relative]), prices
