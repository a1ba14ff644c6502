"""Loops a second while the machine runs. A jump of the clock, or a rest, is no part of a loop's time."""

from collections.abc import Sequence

import numpy as np

from cycles.trace import Array
from fitting.signal.laps import Plane
from fitting.signal.leaps import is_leap
from fitting.signal.record import Record
from fitting.thresholds import LEAP, SPARSE_LOOP

_PAUSED = 1.25  # times the usual period: a loop that takes longer held a rest


def frequency_of(record: Record, loops: Sequence[range]) -> float | None:
    """None without a clock that runs forwards through each loop."""
    if record.trace.time is None:
        return None
    ticks, moving = np.diff(record.trace.time[record.rows]), record.moving(range(len(record)))
    V, P = record.shares()[:2]
    plane = V + 1j * P
    ends = np.clip([(loop[0], loop[-1]) for loop in loops], moving[0], moving[-1])
    times = np.array([_duration(ticks[first:last], plane[first : last + 1]) for first, last in ends.tolist()])
    if not (times > 0).all():
        return None
    is_steady = times - ticks[ends[:, 1] - 1] < _PAUSED * np.sort(times)[(len(times) - 1) // 2]
    firsts, lasts = ends[is_steady].T
    # A loop ends on the nearest sample, but what it gains the next loses. So only a chain's end is mended.
    is_break = firsts[1:] != lasts[:-1]
    firsts, lasts = firsts[np.append(True, is_break)], lasts[np.append(is_break, True)]
    steps = plane[lasts] - plane[lasts - 1]
    closing = ((plane[firsts] - plane[lasts]) / np.where(steps, steps, 1)).real.clip(-1, 1)
    return float(is_steady.sum() / (times[is_steady].sum() + closing @ ticks[lasts - 1]))


def _duration(ticks: Array, plane: Plane) -> float:
    """From a loop's first sample to its last, or NaN if the clock goes back."""
    total = ticks.sum()
    if ticks.min(initial=0) < 0:
        return np.nan
    if len(ticks) <= SPARSE_LOOP or ticks.max() <= total / 10:
        return total
    usual = np.median(ticks) or ticks.mean()
    jumps = np.flatnonzero(ticks > max(LEAP * usual, total / 10))
    travel = np.append(0, np.cumsum(abs(np.diff(plane))))
    jumps = jumps[~is_leap(travel, jumps, 0 * travel)]  # Over a leap, rows were lost.
    return total - (ticks[jumps] - usual).sum()
