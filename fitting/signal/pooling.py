"""Several sparse loops as one dense loop. A clock that is not locked to the machine samples each elsewhere.

The samples are ordered by their place round the loop, so neither the clock nor the speed need be steady.
"""

from collections.abc import Sequence

import numpy as np

from cycles.trace import Array
from fitting.signal.laps import Plane
from fitting.signal.leaps import Indices
from fitting.signal.noise import estimate_noise
from fitting.signal.record import Record
from fitting.thresholds import DETOUR, EXACT, LEAP, LOCKED

_MOST = 150  # samples. Between more, noise would hide their order.
_JITTER = 0.2  # radians by which noise may take a sample back, where the machine hardly moves


def pooled(record: Record, loops: Sequence[range]) -> Record | None:
    """The samples of the loops round the middle one, if they form one path and show more of it.

    A machine drifts, so ever fewer loops are tried.
    """
    middle = len(loops) // 2
    count = min(len(loops), _MOST // len(loops[middle]))
    while count > 1:
        if found := _as_one(record, loops[middle - count // 2 :][:count], loops[middle]):
            return found
        count = (count + 1) // 2
    return None


def _as_one(record: Record, loops: Sequence[range], shown: range) -> Record | None:
    positions = np.unique(np.concatenate(loops))
    logs = record.logs[:2, positions]
    plane = logs / np.ptp(logs, axis=1, keepdims=True)
    points, first = plane[0] + 1j * plane[1], int(np.searchsorted(positions, shown.start))
    turns = turns_round(plane)[:-1]
    # A loop that crosses itself, or is no wider than its noise, does not go steadily round its middle.
    if not (turns[np.diff(positions) == 1] > -_JITTER).all():
        return None
    angles = np.append(0, np.cumsum(turns))
    angles -= angles[first]
    order = np.argsort(angles % (2 * np.pi))
    order = order[_untangled(points[order], len(loops))]
    order = np.roll(order, -int(np.flatnonzero(order == first)[0]))
    longest = max(_steps(points[np.searchsorted(positions, each)]).sum() for each in loops)
    paces = np.convolve(np.pad(abs(np.diff(points)), 1, "edge"), [0.5, 0.5], "valid")[order] + EXACT
    gaps = _steps(points[order]) * 2 / (paces + np.roll(paces, -1))  # In steps of the clock.
    usual = gaps @ gaps / gaps.sum()
    if usual > LOCKED or _steps(points[order]).sum() > (1 + DETOUR) * longest:
        return None
    # Samples that huddle show no more of the path than one of them does, and would pass for a leg.
    kept = _spaced(gaps, usual / LEAP)
    if len(kept) * LOCKED < len(shown):  # Drift has stretched the huddles of a locked clock.
        return None
    phases = np.sort(angles % (2 * np.pi))[kept]
    nearest = abs(phases[:, None] - np.maximum.accumulate(angles[first:][: len(shown)])).argmin(axis=1)
    values, rows = record.values[:, positions[order[kept]]], record.rows[positions[order[kept]]]
    return Record(record.trace, rows, values, estimate_noise(values), record.rows[shown][nearest])


def turns_round(plane: Array) -> Array:
    """The angles between a loop's points, seen from its middle once it has been stretched to a circle."""
    path = np.hstack([plane, plane[:, :1]])
    weights = np.hypot(*np.diff(path)) + 1e-300
    centred = path - np.average(plane, axis=1, weights=weights)[:, None]
    sizes, axes = np.linalg.eigh(np.cov(plane, aweights=weights, ddof=0))
    points = [1, 1j] @ (axes.T @ centred / np.sqrt(abs(sizes) + 1e-300)[:, None])
    turns = np.angle(points[1:] / points[:-1])
    return turns * np.sign(turns.sum())


def _spaced(gaps: Array, least: float) -> Indices:
    """The points of a loop that have these gaps after them, less each that follows the last too closely."""
    places, kept = np.append(0, np.cumsum(gaps)), [0]
    for index, place in enumerate(places):
        if min(place - places[kept[-1]], places[-1] - place) >= least:
            kept.append(index)
    return np.array(kept)


def _untangled(points: Plane, reach: int) -> Indices:
    """The order in which no stretch of up to `reach` points would shorten the loop by being reversed.

    An uneven speed puts some samples a little out of turn, which would look like legs that run backwards.
    """
    order, firsts, widths = np.arange(len(points)), np.arange(len(points))[:, None], np.arange(1, reach + 2)
    while True:
        before, first, last, after = (
            points[order].take(firsts + x, mode="wrap") for x in (-1, 0, widths, widths + 1)
        )
        gains = abs(first - before) + abs(after - last) - abs(last - before) - abs(after - first)
        if not gains.max() > EXACT:
            return order
        start, width = divmod(int(gains.argmax()), len(widths))
        stretch = np.arange(start, start + widths[width] + 1) % len(order)
        order[stretch] = order[stretch[::-1]]


def _steps(points: Plane) -> Array:
    """From each point of a loop to the next."""
    return np.abs(np.roll(points, -1) - points)
