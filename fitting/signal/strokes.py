"""A record in scaled coordinates: its stray samples, and the strokes of its piston."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cycles.trace import Array, Trace

Indices = NDArray[np.intp]

_LOW, _HIGH = 0.25, 0.75
_BLUR_LIMITS = (0.02, 0.15)
_LEAP = 0.1  # of a column's range
_STRAY_WINDOW = 9
_STRAY_STEPS = 12
_ENOUGH = 20_000  # samples for a quantile


def sound_rows(trace: Trace) -> Indices:
    """The numbers of the samples that are no strays."""
    return np.flatnonzero(~find_strays(trace))


def at_rows(columns: np.ndarray, rows: Indices) -> np.ndarray:
    """The samples with these rising numbers. Usually that is all of them, and nothing is copied."""
    return columns if len(rows) == columns.shape[-1] else columns.take(rows, axis=-1)


def typical_steps(values: Array, order: int = 1) -> Array:
    """The sizes of the differences of this order, spread over the record: enough for a quantile."""
    windows = np.lib.stride_tricks.sliding_window_view(values, order + 1)
    return np.abs(np.diff(windows[:: 1 + len(windows) // _ENOUGH].T, order, axis=0)[0])


def find_strays(trace: Trace) -> NDArray[np.bool_]:
    """Glitches: up to a few samples in a row that lie far off the path, such as a sensor's first zeros."""
    if len(trace) < 2 * _STRAY_WINDOW:
        return np.zeros(len(trace), dtype=bool)
    columns = [column for column in (trace.V, trace.P, trace.T) if column is not None]
    ranges = np.array([_bulk_range(column) or np.inf for column in columns])
    # Only a sample beside a leap can be a stray, which spares a running median of the whole record.
    if all(_largest_step(column) <= _LEAP * size for column, size in zip(columns, ranges, strict=True)):
        return np.zeros(len(trace), dtype=bool)
    points = np.array(columns) / ranges[:, None]
    steps = np.abs(np.diff(points)).max(axis=0)
    leaps = np.flatnonzero(steps > _LEAP)
    suspects = np.unique(np.clip(leaps[:, None] + np.arange(-2, 4), 0, len(trace) - 1))
    first = np.clip(suspects - _STRAY_WINDOW // 2, 0, len(trace) - _STRAY_WINDOW)
    windows = first[:, None] + np.arange(_STRAY_WINDOW)
    away = np.abs(points[:, suspects] - np.median(points[:, windows], axis=2)).max(axis=0)
    usual_step = np.maximum(np.median(steps[windows[:, :-1]], axis=1), np.median(steps))
    strays = np.zeros(len(trace), dtype=bool)
    strays[suspects] = away > _LEAP + _STRAY_STEPS * usual_step
    return strays


def _largest_step(column: Array) -> float:
    steps = np.diff(column)
    return float(max(steps.max(), -steps.min()))


def _bulk_range(column: Array) -> float:
    low, high = np.quantile(column[:: 1 + len(column) // _ENOUGH], [0.02, 0.98], method="nearest")
    return float(max(high - low, 0.02 * abs(high)))


@dataclass(frozen=True)
class Strokes:
    """`x` and `y` are volume and pressure, scaled to run from 0 to 1; `y` is nearly logarithmic.

    Stroke i runs from `turns[i - 1]` to `turns[i]`, so the first and last may be partial or empty.
    `passes` holds y each time the piston passes a quarter of its travel, in either direction.
    Differences in x below `blur` may be noise.
    """

    x: Array
    y: Array
    blur: float
    turns: Indices
    passes: Array
    starts_rising: bool

    def unfolded(self) -> Array:
        """The piston's distance travelled, in strokes: it grows by 2 a revolution."""
        numbers, lengths = np.arange(len(self.turns) + 1.0), np.diff([0, *self.turns, len(self.x)])
        is_rising = np.repeat((numbers % 2 == 0) == self.starts_rising, lengths)
        return np.where(is_rising, self.x, 1 - self.x) + np.repeat(numbers, lengths)


def find_strokes(V: Array, P: Array, bulk: slice = slice(None)) -> Strokes | None:
    """The strokes, on the scale of the samples in `bulk`; None if V or P is constant there."""
    if len(V[bulk]) < 2 or np.ptp(V[bulk]) == 0 or np.ptp(P[bulk]) == 0:
        return None
    # The floor keeps a gauge pressure near zero from stretching the logarithm.
    lowest = P[bulk].min()
    floor = max(lowest, 0.05 * np.ptp(P[bulk]))
    x, y = _scaled(V, bulk), _scaled(np.log(np.maximum(P - lowest + floor, floor / 2)), bulk)
    outer = np.flatnonzero((x < _LOW) | (x > _HIGH))
    changes = np.flatnonzero(np.diff(x[outer] > _HIGH)) + 1
    firsts, lasts = outer[np.append(0, changes)], outer[np.append(changes - 1, -1)]
    is_low = x[firsts] < _LOW
    before = np.column_stack([firsts[is_low] - 1, lasts[is_low]]).ravel()
    before = before[(before >= 0) & (before < len(x) - 1)]
    passes = y[before] + (y[before + 1] - y[before]) * (_LOW - x[before]) / (x[before + 1] - x[before])
    blur = _blur(x)
    return Strokes(x, y, blur, _turns(x, firsts, lasts, blur), passes, starts_rising=not is_low[0])


def _scaled(values: Array, bulk: slice) -> Array:
    return (values - values[bulk].min()) / (np.ptp(values[bulk]) or 1.0)


def _blur(x: Array) -> float:
    """About six standard deviations of the noise in x."""
    wobble = np.quantile(typical_steps(x, 2), 0.75) if len(x) > 2 else 0.0
    return float(np.clip(2 * wobble, *_BLUR_LIMITS))


def _turns(x: Array, firsts: Indices, lasts: Indices, blur: float) -> Indices:
    """The extreme of each visit to an outer quarter. A record may begin after one, or end before one."""
    reach = np.abs(x - 0.5)
    turns = np.array([a + reach[a : b + 1].argmax() for a, b in zip(firsts, lasts, strict=True)])
    for side, beyond in ((0, 0), (-1, len(x))):
        if reach[turns[side]] < min(0.5 - blur, reach[side] + blur):
            turns[side] = beyond
    return turns
