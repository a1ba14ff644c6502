"""Split a record into whole loops.

A loop ends where the path comes back to an anchor sample, a whole number of revolutions later.
Counting the piston's strokes says where to look, so that the other side of a thin loop, or the
crossing of a figure of eight, is never taken for the return. Distances are shares of the loop's size.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cycles.trace import Array, Trace
from fitting.signal.strokes import Indices, Strokes, at_rows, find_strokes, sound_rows, typical_steps

Points = NDArray[np.complex128]
Pairs = list[tuple[int, int]]

_MAX_REVOLUTIONS = 4
_SAME_STROKE = 0.12
_MAX_DRIFT = 0.15
_MAX_SHORTFALL = 0.03
_NEIGHBOURS = 12
_BOTH_SIDES = np.array([[-1], [1]])


def find_loops(trace: Trace, kept: Indices | None = None) -> tuple[range, ...]:
    """The samples of each whole loop; none for an open path.

    A loop includes the sample on which it closes, and the next loop starts on that sample.
    `kept` is the trace's `sound_rows`, if they are at hand.
    """
    kept = sound_rows(trace) if kept is None else kept
    V, P = at_rows(trace.V, kept), at_rows(trace.P, kept)
    pairs = max(
        _loops_at_any_scale(V, P), _exact_repeats(V, P), key=lambda each: (len(each), np.diff(each).sum())
    )
    if len(pairs) < 2 and np.diff(pairs).sum() < 0.9 * len(V) and _ends_meet(V, P):
        pairs = [(0, len(V) - 1)]
    return tuple(range(kept[first], kept[last] + 1) for first, last in pairs)


def _ends_meet(V: Array, P: Array) -> bool:
    """Whether a record is one loop though its strokes are too tangled to show that."""
    strokes = find_strokes(V, P)
    if strokes is None or _is_jitter(V) or _is_jitter(P):
        return False
    points = strokes.x + 1j * strokes.y
    steps = np.abs([np.diff(points[:_NEIGHBOURS]), np.diff(points[-_NEIGHBOURS:])])
    return bool(abs(points[-1] - points[0]) < min(1.5 * steps.max(), _MAX_DRIFT))


def _exact_repeats(V: Array, P: Array) -> Pairs:
    """A simulated record, however tangled, comes to its final state exactly, after every period."""
    same = np.isclose(V, V[-1], rtol=1e-9, atol=0) & np.isclose(P, P[-1], rtol=1e-9, atol=0)
    arrivals = np.flatnonzero(same & np.append(True, ~same[:-1]))
    if len(set(np.diff(arrivals))) != 1:
        return []
    is_large = all(np.ptp(column[arrivals[0] :]) > 0.05 * np.ptp(column) for column in (V, P))
    return list(pairwise(arrivals.tolist())) if is_large and not _is_jitter(V) else []


def _loops_at_any_scale(V: Array, P: Array) -> Pairs:
    """A long lead-in or run-down can dwarf the loops: then a part of the record gives the scale."""
    half = len(V) // 2
    for bulk in (slice(None), slice(half, None), slice(half // 2, half + half // 2), slice(half)):
        strokes = find_strokes(V, P, bulk)
        if strokes is None or not (pairs := _best_cuts(strokes)):
            continue
        if _are_regular(strokes, pairs) or (bulk == slice(None) and not _is_jitter(V)):
            return pairs
    return []


def _are_regular(strokes: Strokes, pairs: Pairs) -> bool:
    lengths = np.diff(pairs).ravel()
    first, last = pairs[len(pairs) // 2]
    fills_range = np.ptp(strokes.y[first : last + 1]) > 0.5
    return bool(len(pairs) >= 2 and lengths.max() <= 1.25 * lengths.min() + 1 and fills_range)


def _is_jitter(column: Array) -> bool:
    """Whether a column is one value plus noise: each step is as large as its whole scatter."""
    is_corners_only = len(column) < 30 and np.ptp(column) > 0.2 * np.abs(column).max()
    return bool(np.mean(np.diff(column) ** 2) > 0.5 * np.var(column) and not is_corners_only)


def _best_cuts(strokes: Strokes) -> Pairs:
    """Anchor at the start, or at the end or the middle where that finds more loops or tighter ones."""
    if len(strokes.turns) < 2:
        return []
    path = _Path(strokes.x + 1j * strokes.y, strokes.unfolded(), strokes.blur)
    anchors = (0, len(path.points) - 1, int(strokes.turns[(len(strokes.turns) - 1) // 2]))
    for revolutions in _likely_revolutions(strokes):
        tries = [path.cut(anchor, period=2 * revolutions) for anchor in anchors]
        if most := max(len(pairs) for pairs, _ in tries):
            fullest = [(pairs, gap) for pairs, gap in tries if len(pairs) == most]
            tightest = min(gap for _, gap in fullest)
            return next(pairs for pairs, gap in fullest if gap <= 10 * tightest + 1e-9)
    return []


def _likely_revolutions(strokes: Strokes) -> list[int]:
    """Revolutions in a loop, likeliest first: after that many, each stroke repeats its pressure."""
    tolerance = _SAME_STROKE + min(2 * np.median(typical_steps(strokes.y)), _SAME_STROKE)
    for count in range(1, _MAX_REVOLUTIONS + 1):
        changes = np.abs(strokes.passes[2 * count :] - strokes.passes[: -2 * count])
        if changes.size == 0 or np.median(changes) < tolerance:
            return sorted({count, 1}, reverse=True)
    return [1]


def _least_of_each(groups: Indices, values: Array) -> Indices:
    """The first place of each group's least value."""
    groups = groups - groups.min()
    least = np.full(groups.max() + 1, np.inf)
    np.minimum.at(least, groups, values)
    places = np.flatnonzero(values == least[groups])
    return places[np.unique(groups[places], return_index=True)[1]]


@dataclass(frozen=True)
class _Path:
    """Scaled samples as V + iP, and the piston's `phase` at each in strokes, good to within `blur`."""

    points: Points
    phase: Array
    blur: float

    def cut(self, anchor: int, period: int) -> tuple[Pairs, float]:
        """The first and last samples of the loops between returns to the anchor, and their widest gap."""
        returns, laps = self._returns(anchor, period)
        if len(returns) < 2:
            return [], 0.0
        misses = self._misses(returns, anchor)
        gaps = np.abs(np.diff(misses))
        closes = gaps <= self._gaps_allowed(returns, anchor, misses)
        closes &= (np.diff(laps) == 1) & (np.diff(returns) >= 2)
        pairs = [pair for pair, closed in zip(pairwise(returns.tolist()), closes, strict=True) if closed]
        return pairs, float(gaps[closes].max(initial=0))

    def _returns(self, anchor: int, period: int) -> tuple[Indices, Array]:
        """In each lap, the sample nearest the anchor among those at the anchor's phase; and its lap."""
        lag = self.phase - self.phase[anchor]
        laps = np.rint(lag / period)
        lag -= period * laps
        is_near = np.abs(lag) < 2 * self.blur + 1.5 * np.abs(self._steps_around(anchor).real).max()
        is_near[:-1] |= (lag[:-1] < 0) & (lag[1:] >= 0)
        near = np.flatnonzero(is_near)
        # Beside a cusp the nearest sample may lie on the other leg, which runs the opposite way.
        side = -1 if anchor == len(self.points) - 1 else 1
        heading = self._chords(anchor, side)
        detour = 2 * abs(heading) * ((self._chords(near, side) * heading.conj()).real < 0)
        distances = np.abs(self.points[near] - self.points[anchor]) + detour
        distances[near == anchor] = -1
        returns = np.sort(near[_least_of_each(laps[near].astype(int), distances)])
        return returns, laps[returns]

    def _misses(self, returns: Indices, anchor: int) -> Points:
        """From the anchor to the nearest point on the two chords at each return."""
        here, chords = self.points[returns] - self.points[anchor], self._chords(returns)
        share = np.clip(-(here * chords.conj()).real / np.maximum(np.abs(chords) ** 2, 1e-300), 0, 1)
        both = here + share * chords
        return np.where(np.abs(both[0]) <= np.abs(both[1]), both[0], both[1])

    def _gaps_allowed(self, returns: Indices, anchor: int, misses: Points) -> Array:
        """A loop may drift as much as the others do. The record itself may stop only about a step short."""
        drift = min(_MAX_DRIFT, _MAX_SHORTFALL + 5 * np.median(np.abs(np.diff(misses))))
        allowed = drift + np.abs(self._chords(returns[1:])).max(axis=0) / 2
        for side, end in ((0, 0), (-1, len(self.points) - 1)):
            if returns[side] == end != anchor:
                steps = np.append(self._steps_around(end), self._steps_around(anchor))
                # A whole leg at fixed volume may be one step, wherever in the loop it comes.
                steps = np.diff(self.points) if abs(misses[side].real) < 0.01 else steps
                allowed[side] = max(min(_MAX_SHORTFALL, self._area(returns) / 4), 1.5 * np.abs(steps).max())
        return allowed

    def _area(self, returns: Indices) -> float:
        """Of the first loop. A thin loop passes close to its start well before it is whole."""
        loop = self.points[returns[0] : returns[1] + 1]
        return abs(float((loop.conj() * np.roll(loop, 1)).imag.sum())) / 2

    def _chords(self, samples: Indices | int, sides: Indices | int = _BOTH_SIDES) -> Points:
        """From each sample to the one before it (-1) or after it (1)."""
        return self.points.take(samples + sides, mode="clip") - self.points[samples]

    def _steps_around(self, sample: int) -> Points:
        return np.diff(self.points[max(0, sample - _NEIGHBOURS) : sample + _NEIGHBOURS])
