"""Split a record into whole loops.

A loop ends where the path comes back to an anchor sample, a whole number of revolutions later.
Counting the piston's strokes says where to look, so that the other side of a thin loop, or the
crossing of a figure of eight, is never taken for the return. Distances are shares of the loop's size.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cycles.trace import Array, Trace
from fitting.strokes import Indices, Strokes, find_strays, find_strokes

_MAX_REVOLUTIONS = 4
_SAME_STROKE = 0.12
_SEARCH_WINDOW = 0.35
_MAX_DRIFT = 0.15
_MAX_SHORTFALL = 0.03
_END_STEPS = 12


@dataclass(frozen=True)
class _Cuts:
    """Loops as pairs of first and last samples, and the widest gap that any of them leaves."""

    pairs: list[tuple[int, int]]
    gap: float


def find_loops(trace: Trace) -> tuple[range, ...]:
    """The samples of each whole loop; none for an open path.

    A loop includes the sample on which it closes, and the next loop starts on that sample.
    """
    kept = np.flatnonzero(~find_strays(trace))
    V, P, half = trace.V[kept], trace.P[kept], len(kept) // 2
    # A long lead-in or run-down can dwarf the loops: then take the scale from a part of the record.
    for bulk in (slice(None), slice(half, None), slice(half // 2, half + half // 2), slice(half)):
        strokes = find_strokes(V, P, bulk)
        pairs = _pairs(strokes) if strokes else []
        if strokes and pairs and _are_real(strokes, pairs, is_whole=bulk == slice(None)):
            return tuple(range(kept[first], kept[last] + 1) for first, last in pairs)
    return ()


def _pairs(strokes: Strokes) -> list[tuple[int, int]]:
    """Anchor at the start, or at the end or the middle where a lead-in makes that lose a loop."""
    if len(strokes.turns) < 2:
        return []
    points, phase = strokes.x + 1j * strokes.y, strokes.unfolded()
    for revolutions in _likely_revolutions(strokes, float(np.median(np.abs(np.diff(points))))):
        anchors = (0, len(points) - 1, int(strokes.turns[(len(strokes.turns) - 1) // 2]))
        tries = [_cut(points, phase, anchor, 2 * revolutions) for anchor in anchors]
        most = max(len(each.pairs) for each in tries)
        if most:
            fullest = [each for each in tries if len(each.pairs) == most]
            tightest = min(each.gap for each in fullest)
            return next(each.pairs for each in fullest if each.gap <= 10 * tightest + 1e-9)
    return []


def _likely_revolutions(strokes: Strokes, step: float) -> list[int]:
    """Revolutions in a loop, likeliest first: after that many, each stroke repeats its pressure."""
    for count in range(1, _MAX_REVOLUTIONS + 1):
        changes = np.abs(strokes.passes[2 * count :] - strokes.passes[: -2 * count])
        if changes.size == 0 or np.median(changes) < _SAME_STROKE + min(2 * step, _SAME_STROKE):
            return sorted({count, 1}, reverse=True)
    return [1]


def _cut(points: np.ndarray, phase: Array, anchor: int, period: int) -> _Cuts:
    """The loops between successive returns to the anchor, where the path does close."""
    laps = np.round((phase - phase[anchor]) / period)
    near = np.flatnonzero(np.abs(phase - phase[anchor] - period * laps) < _SEARCH_WINDOW)
    near = np.union1d(near, [0, len(points) - 1]) if len(points) < 50 else near
    visits = np.split(near, np.flatnonzero(np.diff(laps[near])) + 1)
    samples = np.array([_nearest(points, visit, anchor) for visit in visits])
    misses = _misses(points, samples, points[anchor])
    gaps = np.abs(np.diff(misses))
    steps = np.abs(points[np.minimum(samples + 1, len(points) - 1)] - points[np.maximum(samples - 1, 0)])
    allowed = np.minimum(_MAX_DRIFT, _MAX_SHORTFALL + 5 * np.median(gaps) if gaps.size else 0) + steps[1:] / 4
    for end, sample in ((0, 0), (-1, len(points) - 1)):
        if gaps.size and samples[end] == sample != anchor:
            allowed[end] = _shortfall_allowed(points, sample, anchor, misses[end])
    closes = (gaps <= allowed) & (np.diff(laps[samples]) == 1) & (np.diff(samples) >= 2)
    pairs = [pair for pair, closed in zip(pairwise(samples.tolist()), closes, strict=True) if closed]
    return _Cuts(pairs, float(gaps[closes].max(initial=0)))


def _nearest(points: np.ndarray, visit: Indices, anchor: int) -> int:
    if visit[0] <= anchor <= visit[-1]:
        return anchor
    return int(visit[np.abs(points[visit] - points[anchor]).argmin()])


def _misses(points: np.ndarray, samples: Indices, target: complex) -> np.ndarray:
    """From the target to the nearest point of the two chords at each sample."""
    here = points[samples] - target
    chords = points[np.clip(samples + np.array([[-1], [1]]), 0, len(points) - 1)] - points[samples]
    share = np.clip(-(here * chords.conj()).real / np.maximum(np.abs(chords) ** 2, 1e-300), 0, 1)
    both = here + share * chords
    return np.where(np.abs(both[0]) <= np.abs(both[1]), both[0], both[1])


def _shortfall_allowed(points: np.ndarray, end: int, anchor: int, miss: complex) -> float:
    """How far short of the anchor a record may stop: about a step, since the first row is seldom repeated."""
    around = [points[max(0, sample - _END_STEPS) : sample + _END_STEPS] for sample in (end, anchor)]
    # An agent takes a whole leg at fixed volume in one step, wherever in the loop it comes.
    stretches = [points] if abs(miss.real) < 1e-9 else around
    return max(_MAX_SHORTFALL, *(1.5 * np.abs(np.diff(stretch)).max() for stretch in stretches))


def _are_real(strokes: Strokes, pairs: list[tuple[int, int]], is_whole: bool) -> bool:
    """Tell loops from jitter, which is rough and irregular, and leaves most of the pressure range unused."""
    lengths = np.diff(pairs).ravel()
    first, last = pairs[len(pairs) // 2]
    fills_range = np.ptp(strokes.y[first : last + 1]) > 0.5
    if len(pairs) >= 2 and lengths.max() <= 1.25 * lengths.min() + 1 and fills_range:
        return True
    is_smooth = np.mean(np.diff(strokes.x) ** 2) < np.var(strokes.x)
    return bool(is_whole and (is_smooth or (fills_range and len(strokes.turns) <= 3)))
