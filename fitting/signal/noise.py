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
from fitting.signal.rounding import Rounding, rounding_of
from fitting.thresholds import PARAMETER

_DIFFERENCE = np.array([-1, 3, -3, 1]) / np.sqrt(20)
_TANGENT = np.array([-3.0, -1, 1, 3])  # Orthogonal to the difference, so that their noises are independent.
_WINDOWS, _ROUNDS, _TINY = 300, 6, 1e-30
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
        places = [each.last_place(row) + 0 * row for each, row in zip(self.rounding, values, strict=True)]
        return np.square(places) / 12

    def sigma(self, values: Array) -> Array:
        """The standard deviation of single samples, in the columns' units."""
        return np.sqrt(
            self.scatter[0, :, None] * values**2 + self.scatter[1, :, None] + self.of_rounding(values)
        )

    def scaled(self, factor: float) -> "Noise":
        """With the scatter's variance multiplied."""
        return replace(self, scatter=self.scatter * factor)


class Memory(NamedTuple):
    """Of a series: the `fresh` share of its variance, which its past does not foretell, and its `length`."""

    fresh: float = 1.0
    length: float = 1.0
    order: int = 0


def memory_of(series: Array, price: float = PARAMETER / 2, fitted: int = 0) -> Memory:
    """By an autoregression of order 0, 1 or 2. Each `fitted` parameter has taken some correlation away."""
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
    if count < 2:
        return Noise(np.zeros((2, columns)), (Rounding(),) * columns)
    windows = values[:, np.arange(0, count, 1 + count // _WINDOWS)[:, None] + np.arange(4)]
    # Far from zero a logarithm is linear, which suits a gauge pressure.
    lifts = np.where(windows.min(axis=(1, 2)) > 0, 0, 100 * abs(windows).max(axis=(1, 2)) + 1e-9)
    scatter = _scatter(windows + lifts[:, None, None])
    scatter = np.array([scatter[0] * (lifts == 0), scatter[1] + scatter[0] * lifts**2])
    noise = Noise(scatter, tuple(map(rounding_of, values, windows)))
    levels = abs(windows).mean(axis=2)
    rounded = (
        noise.of_rounding(levels) / (scatter[0, :, None] * levels**2 + scatter[1, :, None] + _TINY)
    ).mean(axis=1)
    return replace(noise, scatter=scatter * np.maximum(1 - rounded, 0.01))


def _scatter(windows: Array) -> Array:
    """Uneven sampling shows in a column's differences, but not in their part across the path."""
    logs, levels, columns = np.log(windows), windows.mean(axis=2), len(windows)
    bends, tangents = logs @ _DIFFERENCE, logs @ _TANGENT
    plain = windows @ _DIFFERENCE / levels
    own = np.where((abs(bends) < abs(plain)).mean(axis=1, keepdims=True) > 0.4, bends, plain) ** 2
    moves = np.ptp(windows, axis=2) > 0
    # Corners spoil a share of the windows, so the start is a low quantile.
    start = np.array(
        [np.sort(x[m])[m.sum() // 3] / 0.19 if m.any() else 0 for x, m in zip(own, moves, strict=True)]
    )
    squares, weights, places = [], [], []
    for one, other in ((0, 1), (0, 2), (1, 2))[: 2 * columns - 3]:
        normal = np.zeros_like(bends)
        normal[one], normal[other] = tangents[other], -tangents[one]
        counts = np.flatnonzero(moves[one] & moves[other] & (abs(normal).sum(axis=0) > 0))
        squares.append((normal * bends).sum(axis=0)[counts] ** 2)
        weights.append(normal[:, counts] ** 2)
        places.append(counts)
    across = np.sort(np.concatenate(squares) / (start @ np.hstack(weights) + _TINY))
    share = across[len(across) // 3] / 0.19 if len(across) else 1.0
    if share > 1 / 3:
        for column, counts in enumerate(map(np.flatnonzero, moves)):
            squares.append(own[column, counts])
            weights.append(np.eye(columns)[:, [column] * len(counts)])
            places.append(counts)
    else:
        start = share * (start + start[:2].mean()) / 2
    return fit_scatter(np.concatenate(squares), np.hstack(weights), levels[:, np.concatenate(places)], start)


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
    shares, kinds = np.vstack([weights, weights * typical[:, None] / levels**2]), _kinds(len(start))
    first = variances = kinds * np.tile(start + _TINY, 2)
    for _ in range(_ROUNDS):
        expected = variances @ shares + fixed + _TINY**2
        scores = squares / expected
        inverse = (scores < PARAMETER) / expected
        seen, due = (inverse * scores) @ shares.T, inverse @ shares.T
        variances = (variances**2 * seen + _PRIOR * first) / (variances * due + _PRIOR)
    costs = (np.minimum(scores, PARAMETER) + np.log(expected)).sum(axis=1)
    best = np.argmin(
        costs + PARAMETER * ((kinds == 0.5).any(axis=1) + kinds[:, len(start) :].sum(axis=1) / 3)
    )
    return variances[best].reshape(2, -1) * [np.ones_like(typical), typical]


@cache
def _kinds(columns: int) -> Array:
    """The relative shares of the columns' variances, and then the absolute ones."""
    relative = np.array([*product((1, 0), repeat=columns), [0.5] * columns])
    return np.hstack([relative, 1 - relative])
