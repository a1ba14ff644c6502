"""Steps that no change of pace explains: those of glitches, and of restarts."""

from collections.abc import Iterator
from itertools import accumulate, takewhile

import numpy as np
from numpy.typing import NDArray

from cycles.trace import Array
from fitting.signal.rounding import Rounding
from fitting.thresholds import DRIFT, LEAP, LONGEST_GLITCH, RESTART

Indices = NDArray[np.intp]
_BLOCK = 2000  # Samples that are compared. Among ones that repeat exactly, a tree takes quadratic time.
_AROUND = np.array([-4, -3, -2, -1, 1, 2, 3, 4])


def restarts(V: Array, rows: Indices, noise: Array, time: Array | None, is_sparse: bool) -> Indices:
    """The steps in which the clock goes back or the piston leaps. `noise` is the most that it moves V."""
    steps = np.diff(V) / np.diff(rows)
    suspects = np.flatnonzero(abs(steps) > RESTART * np.ptp(V))
    middle, _ = usual_steps(steps, suspects)
    # A short leap the way that the piston was going is a few lost rows.
    is_onward = (steps[suspects] * middle > 0) & (abs(steps[suspects]) < LEAP * RESTART * np.ptp(V))
    around = _around(steps, suspects)
    # Among sparse samples one step may be most of a stroke, and only those beside it are on that stroke.
    if is_sparse:
        is_onward |= steps[suspects] * around[:, abs(_AROUND) == 1].sum(axis=1) > 0
    leaps = suspects[(abs(steps[suspects]) > LEAP * abs(around).max(axis=1) + noise[suspects]) & ~is_onward]
    # A clock that often goes back is no clock.
    if time is None or np.mean((ticks := np.diff(time[rows])) >= 0) < 0.75:
        return leaps
    return np.union1d(leaps, np.flatnonzero(ticks < 0))


def pauses(V: Array, time: Array) -> Indices:
    """The steps in which a clock jumps by so much that the piston could have made a whole stroke."""
    ticks = np.diff(time)
    stroke = np.ptp(V) / (abs(np.diff(V)).mean() or 1)
    suspects = np.flatnonzero(ticks > stroke * ticks[ticks > 0].min(initial=np.inf))
    middle, spread = usual_steps(ticks, suspects)
    return suspects[(middle > 0) & (ticks[suspects] > max(stroke, LEAP) * (middle + spread))]


def is_leap(values: Array, places: Indices, noise: Array) -> NDArray[np.bool_]:
    """Whether the steps at these places are far longer than those around them."""
    steps = np.diff(values)
    middle, spread = usual_steps(steps, places)
    return abs(steps[places]) > LEAP * (abs(middle) + spread) + noise[places]


def glitches(values: Array, noise: Array) -> Iterator[slice]:
    """The stretches of a column that are spikes, wild readings at either end, or dropouts."""
    yield from _spikes(values, noise)
    inner = values[LONGEST_GLITCH:-LONGEST_GLITCH]
    low, high = inner.min(), inner.max()
    if count := _wild_start(values, low, high):
        yield slice(count)
    if count := _wild_start(values[::-1], low, high):
        yield slice(-count, None)
    # A sensor that drops out reads zero, which a gauge reaches only step by step.
    if 0 in (values.min(), values.max()):
        lowest = np.unique(abs(values))[:5]
        if len(lowest) > 2 and lowest[1] > 2 * np.diff(lowest[1:]).max():
            yield from (slice(each, each + 1) for each in np.flatnonzero(values == 0))


def strays(shares: Array) -> Iterator[tuple[int, int]]:
    """The column and place of each lone sample that no other loop comes near. Rows are V, P and perhaps T.

    Among sparse samples a spike is no steeper than a leg, but a leg comes again.
    """
    from scipy.spatial import KDTree  # Slow to import, and few records need it.

    for places in np.array_split(np.arange(shares.shape[1]), 1 + shares.shape[1] // _BLOCK):
        block = shares[:, places]
        apart = KDTree(block.T).query(block.T, [2])[0][:, 0]
        is_far = np.pad(apart > LEAP * np.quantile(apart, 0.95) + DRIFT, 1)
        for place in np.flatnonzero(is_far[1:-1] & ~is_far[:-2] & ~is_far[2:]):
            # Its column is the one without which it would lie nearest to another sample.
            offsets = np.delete(block - block[:, [place]], place, axis=1) ** 2
            if 0 < places[place] < shares.shape[1] - 1:
                yield int((offsets.sum(axis=0) - offsets).min(axis=1).argmin()), int(places[place])


def stuck(values: Array, noise: Array, rounding: Rounding) -> Indices:
    """Readings that repeat the last to every digit, where that is rare and the noise is far above a digit."""
    held = np.flatnonzero(values[1:] == values[:-1]) + 1
    if not len(held) or len(values) <= 10 * max(len(held), 3):
        return held[:0]
    held = held[noise[held] > 20 * rounding.last_place(values[held]) + 1e-3 * abs(values[held])]
    # Where the path moves less than its noise, a repeat may be chance, and does no harm.
    around = values.take(held[:, None] + _AROUND, mode="clip")
    return held[np.ptp(around, axis=1) > noise[held]]


def _spikes(values: Array, noise: Array) -> Iterator[slice]:
    """Stretches that a column enters by a leap, and leaves by a leap back."""
    steps = np.diff(values)
    if not len(kinks := np.flatnonzero(abs(np.diff(steps)) > noise[1:-1])):
        return
    suspects = np.union1d(kinks, kinks + 1)
    middle, spread = usual_steps(steps, suspects)
    excess = steps[suspects] - middle
    is_far = abs(excess) > LEAP * spread + np.minimum(noise[suspects], noise[suspects + 1])
    leaps, done = dict(zip(suspects[is_far].tolist(), excess[is_far].tolist(), strict=True)), -1
    for first, size in leaps.items():
        heights = accumulate(leaps.get(first + each, 0.0) for each in range(LONGEST_GLITCH + 1))
        length = next((each for each, height in enumerate(heights) if abs(height) < abs(size) / 2), 0)
        if first > done and length:
            done = first + length
            yield slice(first + 1, done + 1)


def _wild_start(values: Array, low: float, high: float) -> int:
    """How many samples at the start lie far outside the range of the rest, and then leap into it."""
    count = sum(
        1 for _ in takewhile(lambda x: abs(x - (low + high) / 2) > high - low, values[:LONGEST_GLITCH])
    )
    if not count:
        return 0
    steps = abs(np.diff(values[count - 1 : count + 4]))
    return count if steps[0] > max(high - low, LEAP * steps[1:].max()) else 0


def usual_steps(steps: Array, places: Indices) -> tuple[Array, Array]:
    """The middle and the spread of the steps around each place, less the extremes, which a glitch makes."""
    ordered = np.sort(_around(steps, places))
    return (ordered[:, -2] + ordered[:, 1]) / 2, (ordered[:, -2] - ordered[:, 1]) / 2


def _around(steps: Array, places: Indices) -> Array:
    around = abs(places[:, None] + _AROUND)
    return steps[np.minimum(around, 2 * len(steps) - 2 - around).clip(0)]
