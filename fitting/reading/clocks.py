"""Times of day and durations, such as `12:00:05.25`, as seconds."""

import math
import re

import numpy as np
from numpy.typing import NDArray

from cycles.trace import Array

# Without hours only a fraction shows that `02:03.5` is minutes and seconds.
_CLOCK = re.compile(
    r"(?<![\d:+-])(?:(\d{1,6}):|(?=\d+:\d\d[.,]\d))(\d\d?):(\d\d)(?:[.,:](\d{1,9}))?", re.ASCII
)
_HALF_HOUR = 1800


def seconds(cell: str) -> float:
    """The time in a cell, whatever date is beside it, or NaN if there is none."""
    if ":" in cell and (match := _CLOCK.search(cell)):
        hours, minutes, whole, fraction = match.groups("0")
        return 3600 * int(hours) + 60 * int(minutes) + float(f"{whole}.{fraction}")
    return math.nan


def all_seconds(cells: NDArray[np.str_]) -> Array:
    """As `seconds`, and at NumPy's speed if all the cells have their digits in the same places."""
    digits = cells.copy().view(np.uint32).reshape(len(cells), -1)[:, : len(cells[0]) + 2] - ord("0")
    match = _CLOCK.search(cells[0])
    if not match or ((digits <= 9) != (digits[0] <= 9)).any():
        return np.array([seconds(cell) for cell in cells.tolist()])
    worths = (3600, 60, 1, 10.0 ** -len(match[4] or ""))
    parts = (digits[:, slice(*match.span(group))] for group in range(1, 5))
    wholes = (part @ 10.0 ** np.arange(part.shape[1])[::-1] for part in parts)
    return np.sum([worth * whole for worth, whole in zip(worths, wholes, strict=True)], axis=0)


def elapsed(times: Array) -> Array:
    """Seconds from the first reading, of a clock that may turn over at midnight, at one or at the hour."""
    steps = np.diff(times, prepend=times[:1])
    for period in (3600, 12 * 3600):
        steps[(steps >= -period) & (steps < _HALF_HOUR - period)] += period
    steps[steps < -_HALF_HOUR] += 24 * 3600
    return steps.cumsum()
