"""The noise of each column, estimated before any leg is known.

A third difference removes the smooth path and leaves noise. Uneven sampling also shows in it, but
only along the path, so only the part of the difference that lies across the path is counted.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cycles.trace import Array

_DIFFERENCE = np.array([-1, 3, -3, 1]) / np.sqrt(20)
_TANGENT = np.array([-3.0, -1, 1, 3])  # Orthogonal to the difference, so their noises are independent.
_MEDIAN_OF_SQUARE = 0.455  # of a standard normal variable
_CORNER = 12  # A window whose squared difference is this many variances holds a corner or an outlier.
# Relative noise, absolute noise or both, with the evidence that each needs: a few samples cannot tell.
_MIXES = (((1, 0), 0), ((0, 1), 3), ((0.5, 0.5), 12))
_MAX_WINDOWS = 1500
_EVENLY_SAMPLED = 0.4  # Then differences across the path have at least this share of the whole variance.
_ROUNDS = 12
_COARSE = 50  # In no more samples than this, a corner looks like a spike.
_ENOUGH_VALUES = 30
_ROUND_OFF = 1e-13


class Rounding(NamedTuple):
    """To `digits` significant digits, and to no finer than `step`."""

    digits: int = 30
    step: float = 0.0

    def last_place(self, values: Array) -> Array:
        """The worth of each value's last digit."""
        return np.maximum(10 ** (np.floor(np.log10(abs(values) + 1e-300)) + 1 - self.digits), self.step)

    def is_lost_in(self, scatter: Array, values: Array) -> bool:
        """Whether even the largest value is rounded more finely than the least scatter."""
        coarsest = self.last_place(abs(values).max(initial=0, keepdims=True))[0]
        return bool(coarsest / 12**0.5 <= scatter.min(initial=np.inf))


@dataclass(frozen=True)
class Noise:
    """By column: variance = (relative * value)^2 + absolute^2, but no less than that of its rounding."""

    relative: Mapping[str, float]
    absolute: Mapping[str, float]
    rounding: Mapping[str, Rounding]

    def sigma(self, name: str, values: Array) -> Array:
        """The standard deviation of these values of the column "V", "P" or "T"."""
        relative, absolute, rounding = self.relative[name], self.absolute[name], self.rounding[name]
        scatter = np.sqrt((relative * values) ** 2 + absolute**2) if absolute else abs(relative * values)
        if rounding == Rounding() or rounding.is_lost_in(scatter, values):
            return scatter
        return np.maximum(scatter, rounding.last_place(values) / 12**0.5)


def estimate_noise(values: Array) -> Noise:
    """The noise of the rows V, P and perhaps T."""
    names = "VPT"[: len(values)]
    # Far from zero a logarithm is linear, which suits a gauge pressure.
    lifts = np.array([0 if row.min() > 0 else 100 * (np.abs(row).max() or 1) for row in values])
    relative, absolute = np.sqrt(_variances(_windows(values) + lifts[:, None, None]))
    rounding = np.array([_resolution(row) / np.sqrt(12) for row in values])
    absolute, relative = np.hypot(absolute, relative * lifts), relative * (lifts == 0)
    absolute = np.maximum(absolute, rounding)
    # Round volumes beside exact pressures were chosen, not rounded.
    digits = dict.fromkeys(names, Rounding())
    if (of_pressure := rounding_of(values[1])) != Rounding():
        for name, row in zip(names, values, strict=True):
            digits[name] = of_pressure if name == "P" else rounding_of(row)
    shares, sizes = (dict(zip(names, part.tolist(), strict=True)) for part in (relative, absolute))
    return Noise(shares, sizes, digits)


def find_spikes(values: Array, sigma: Array) -> NDArray[np.bool_]:
    """Single samples that stand out from both neighbours by far more than noise and the path's steps."""
    spikes, steps = np.zeros(values.shape[1], dtype=bool), np.diff(values)
    if len(spikes) <= _COARSE:
        return spikes
    suspects = 1 + np.flatnonzero((np.abs(steps, out=steps)[:, :-1] > 5 * sigma[:, 1:-1]).any(axis=0))
    around = values[:, np.clip(suspects + np.arange(-2, 3)[:, None], 0, len(spikes) - 1)]
    before, rise, drop, after = np.diff(around, axis=1).swapaxes(0, 1)
    height = np.minimum(abs(rise), abs(drop)) * (rise * drop < 0)
    noise = sigma[:, suspects] + _ROUND_OFF * abs(around[:, 2])
    is_high = height > 5 * noise + 2 * np.maximum(abs(before), abs(after))
    spikes[suspects] = is_high.any(axis=0) & (height > 2 * abs(rise + drop)).any(axis=0)
    return spikes


def _windows(values: Array) -> Array:
    """Runs of four samples, spread over the record."""
    count = max(values.shape[1] - 3, 0)
    return values[:, np.arange(0, count, 1 + count // _MAX_WINDOWS)[:, None] + np.arange(4)]


def _variances(windows: Array) -> Array:
    """The relative and the absolute variance of each column, by iterated maximum likelihood."""
    if windows.size == 0:
        return np.zeros((2, len(windows)))
    logs, levels = np.log(windows), windows.mean(axis=2)
    own = _smoother(logs @ _DIFFERENCE, windows @ _DIFFERENCE / levels)
    either = _typical_squares(own) * np.array([np.ones(len(levels)), np.median(levels, axis=1) ** 2])
    squares, shares = _usable(either, *_across_the_path(logs @ _DIFFERENCE, logs @ _TANGENT, levels))
    if 4 * len(squares) <= windows.shape[1]:  # These few are the corners of an exact path.
        return either * [[1], [0]]
    if _scale(either.ravel() / 2, squares, shares) > _EVENLY_SAMPLED:
        more_squares, more_shares = _usable(either, *_column_by_column(own, levels))
        squares, shares = np.append(squares, more_squares), np.hstack([shares, more_shares])
    fits = [(_rescaled((either.T * mix).T.ravel(), squares, shares), price) for mix, price in _MIXES]
    best, _ = min(fits, key=lambda fit: _surprise(fit[0], squares, shares) + fit[1] * len(windows))
    return best.reshape(2, -1)


def _smoother(one: Array, other: Array) -> Array:
    """For each column, the differences in which less of the path is left."""
    return np.where((_typical_squares(one) < _typical_squares(other))[:, None], one, other)


def _usable(variances: Array, squares: Array, shares: Array) -> tuple[Array, Array]:
    usable = (variances.ravel() @ shares > 0) & (squares > 0)
    return squares[usable], shares.compress(usable, axis=1)


def _column_by_column(differences: Array, levels: Array) -> tuple[Array, Array]:
    """As `_across_the_path`, for whole differences. They part V's noise from P's even on a straight leg."""
    shares = np.repeat(np.eye(len(levels)), levels.shape[1], axis=1)
    squares = np.where(abs(differences) > _ROUND_OFF, differences**2, 0).ravel()
    return squares, np.concatenate([shares, shares / levels.ravel() ** 2])


def _scale(variances: Array, squares: Array, shares: Array) -> float:
    """The factor by which the variances fall short, judged robustly."""
    return float(np.median(squares / (variances @ shares))) / _MEDIAN_OF_SQUARE


def _surprise(variances: Array, squares: Array, shares: Array) -> float:
    """Twice the negative log-likelihood, in which a corner counts as a bounded miss."""
    expected = np.maximum(variances @ shares, 1e-150)
    return float(np.sum(np.log(expected) + np.minimum(squares / expected, _CORNER)))


def _typical_squares(differences: Array) -> Array:
    """Robust mean squares. A rounded column shows no noise while it stands still, so that is left out."""
    moving = [row[abs(row) > _ROUND_OFF] for row in differences]
    typical = [np.median(row**2) if 4 * len(row) > differences.shape[1] else 0 for row in moving]
    return np.array(typical) / _MEDIAN_OF_SQUARE


def _across_the_path(differences: Array, tangents: Array, levels: Array) -> tuple[Array, Array]:
    """For each pair of columns, the squared cross product, and what each variance adds to its mean."""
    squares, shares = [], []
    tangents, differences = (np.where(abs(part) > _ROUND_OFF, part, 0) for part in (tangents, differences))
    for one, other in combinations(range(len(levels)), 2):
        squares.append((tangents[other] * differences[one] - tangents[one] * differences[other]) ** 2)
        share = np.zeros_like(levels)
        share[[one, other]] = tangents[[other, one]] ** 2
        shares.append(np.concatenate([share, share / levels**2]))
    return np.concatenate(squares), np.concatenate(shares, axis=1)


def _rescaled(variances: Array, squares: Array, shares: Array) -> Array:
    """Variances that the data cannot tell apart keep their first ratio."""
    variances = variances * _scale(variances, squares, shares)
    for _ in range(_ROUNDS):
        expected = variances @ shares
        weights = (squares < _CORNER * expected) / np.maximum(expected, 1e-150)
        seen, due = shares @ (weights**2 * squares), shares @ weights
        variances = variances * np.divide(seen, due, out=np.ones_like(due), where=due > 0)
    return variances


def rounding_of(column: Array) -> Rounding:
    """How a column was rounded when it was written. A few values, or very round ones, show nothing."""
    values = np.unique(abs(column[:: 1 + len(column) // _MAX_WINDOWS]))
    values = values[values > 0]
    if len(values) >= _ENOUGH_VALUES:
        digits = next((d for d in range(1, 8) if _are_multiples(values, Rounding(d).last_place(values))), 0)
        if digits >= 3:
            places = np.unique(Rounding(digits).last_place(values))
            return Rounding(digits, next(step for step in places[::-1] if _are_multiples(values, step)))
    return Rounding()


def _are_multiples(values: Array, steps: Array | float) -> bool:
    counts = values / steps
    return bool(abs(counts - np.rint(counts)).max() <= 1e-6)


def _resolution(column: Array) -> float:
    """The step of a column that climbs like a staircase, whose differences would hide its rounding."""
    moves = column[1:] != column[:-1]
    risers = 1 + np.flatnonzero(moves[1:-1] & ~(moves[:-2] | moves[2:]))
    is_staircase = len(risers) > max(4, np.count_nonzero(moves) / 10)
    return float(np.median(abs(column[risers + 1] - column[risers]))) if is_staircase else 0.0
