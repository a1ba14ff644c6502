"""Split a record into whole loops.

A loop ends where the path comes back to an anchor sample, a whole number of revolutions later.
Counting the piston's strokes says where to look, so that the other side of a thin loop, or the
crossing of a figure of eight, is never taken for the return. Distances are shares of the ranges.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cycles.trace import Array
from fitting.signal.leaps import Indices
from fitting.signal.noise import Noise
from fitting.signal.record import Record, running_mean
from fitting.signal.strokes import Strokes, find_strokes
from fitting.thresholds import DRIFT, GAP, MOST_REVOLUTIONS, PARAMETER, SHORTFALL, SIGNIFICANT

Pairs = list[tuple[int, int]]
_BOTH_SIDES = np.array([[-1], [1]])
_WAYS = np.array([each(np.linspace(0, np.pi / 2, 13))[:, None] for each in (np.cos, np.sin)])
_ONWARD = SHORTFALL * np.array([(a, b) for a in range(21) for b in range(21 - a)]) / 20  # steps at each end


def find_loops(record: Record, noise: Noise) -> list[range]:
    """The positions of each whole loop. It includes the sample on which it closes, and the next starts."""
    pairs = [pair for run in record.runs for pair in _in_run(record, noise, record.moving(run))]
    pairs = max(pairs, _exact_repeats(record, noise), key=lambda each: (len(each), np.diff(each).sum()))
    if len(pairs) < 2 and np.diff(pairs).sum() < 0.9 * len(record) and _ends_meet(record, noise):
        pairs = [(0, len(record) - 1)]
    return [range(first, last + 1) for first, last in pairs]


def _exact_repeats(record: Record, noise: Noise) -> Pairs:
    """A simulated record, however tangled, comes to its final state exactly, after every period."""
    logs = record.logs[:2]
    same = np.flatnonzero(abs(logs[0] - logs[0, -1]) < 1e-9)
    same = same[abs(logs[1, same] - logs[1, -1]) < 1e-9]
    arrivals = same[np.diff(same, prepend=-2) > 1]
    if len(set(np.diff(arrivals))) != 1 or not _is_wide(record, noise, slice(arrivals[-2], None)):
        return []
    is_run_again = any(run.start - 1 in arrivals for run in record.runs) and arrivals[0] > 0
    return [] if is_run_again else list(pairwise(arrivals.tolist()))


def _ends_meet(record: Record, noise: Noise) -> bool:
    """Whether a record is one loop, though its strokes are too tangled or too abrupt to show that."""
    gap = abs(record.logs[:2, -1] - record.logs[:2, 0])
    slack = np.minimum(SIGNIFICANT * record.sigma(slice(1), noise)[:2, 0], GAP * record.ranges[:2])
    return bool((gap < slack).all()) and _is_wide(record, noise, slice(None))


def _is_wide(record: Record, noise: Noise, part: slice) -> bool:
    """Whether V and P both move by more than noise. In a few samples, corners pass for noise."""
    spread = np.ptp(record.logs[:2, part], axis=1)
    sigma = record.sigma(slice(part.start, part.stop, 1 + len(record) // 50), noise)[:2].mean(axis=1)
    return bool((spread > np.minimum(2 * SIGNIFICANT * sigma, 0.3)).all())


def _in_run(record: Record, noise: Noise, run: range) -> Pairs:
    """A long lead-in or run-down can dwarf the loops: then half of the run gives the scale."""
    middle = (run.start + run.stop) // 2
    for least, bulk in ((1, run), (2, range(middle, run.stop)), (2, range(run.start, middle))):
        part = slice(bulk.start, bulk.stop)
        if len(bulk) < 3 or not _is_wide(record, noise, part):
            continue
        low, spread = (each(record.logs[:, part], axis=1, keepdims=True) for each in (np.min, np.ptp))
        plane = (record.logs[:, run.start : run.stop] - low) / (spread + 1e-12)
        sigma = record.sigma(np.linspace(run.start, run.stop - 1, 50, dtype=int), noise) / (spread + 1e-12)
        sigma = np.maximum(sigma.mean(axis=1), sigma[:, [0, -1]].min(axis=1))
        strokes = find_strokes(plane[0])
        sigma[:2] = np.minimum(sigma[:2], DRIFT / 2)
        columns = 2 + (
            len(sigma) > 2 and sigma[2] > GAP and _follows(record.logs[:, :: 1 + len(record) // 500])
        )
        pairs = _best_cuts(plane[:columns], sigma[:columns], noise, strokes) if strokes else []
        if len(pairs) >= least:
            return [(run.start + first, run.start + last) for first, last in pairs]
    return []


def _follows(logs: Array) -> bool:
    """Whether T rises and falls with P V."""
    return bool(np.corrcoef(logs[0] + logs[1], logs[2])[0, 1] > 2 / 3)


def _best_cuts(plane: Array, sigma: Array, noise: Noise, strokes: Strokes) -> Pairs:
    """Anchor at the start, or at the end or the middle where that finds more loops or tighter ones."""
    # Averaging until the noise is about a step places the ends of a record well enough to tell a part.
    shares = np.minimum(4 * sigma * noise.memory**0.5, 0.3)
    reaches = np.minimum(shares * strokes.length, (plane.shape[1] - 1) // 2).astype(int)
    smooth = np.vstack([running_mean(row[None], reach) for row, reach in zip(plane, reaches, strict=True)])
    doubt, reach = (
        sigma * np.minimum(1, np.sqrt(4 * noise.memory / (2 * reaches + 1))),
        int(reaches[:2].max()),
    )
    blur = GAP + SIGNIFICANT * sigma[0]
    slack = doubt * np.sqrt(2 * PARAMETER)
    warmth = smooth[2] / slack[2] if len(slack) > 2 else 0 * smooth[0]
    path = _Path(smooth[0] + 1j * smooth[1], strokes.unfolded(blur), blur, slack[:2], reach, warmth)
    anchors = (0, len(path.points) - 1, int(strokes.turns[(len(strokes.turns) - 1) // 2]))
    for revolutions, drift in _periods(strokes, smooth[1], sigma[1]):
        tries = [path.cut(anchor, 2 * revolutions, drift) for anchor in anchors]
        tries[2] = tries[2] if len(tries[2][0]) > 1 else ([], 0.0)
        if most := max(len(pairs) for pairs, _ in tries):
            fullest = [(pairs, gap) for pairs, gap in tries if len(pairs) == most]
            tightest = min(gap for _, gap in fullest) + path.slack.max()
            return next(pairs for pairs, gap in fullest if gap <= 3 * tightest)
    return []


def _periods(strokes: Strokes, y: Array, sigma: float) -> list[tuple[int, float]]:
    """Revolutions in a loop, likeliest first, with the gap that such a loop may have.

    After the right number, each stroke repeats its pressure. If none does, all but one loop is a lead-in.
    """
    passes = strokes.passes(y)
    steps = np.median(abs(np.diff(y[: 10 * int(strokes.length) + 2])))
    for count in range(1, MOST_REVOLUTIONS + 1):
        changes = abs(passes[2 * count :] - passes[: -2 * count])
        if changes.size == 0 or np.median(changes) < DRIFT + min(2 * steps + 3 * sigma, DRIFT):
            return [(count, DRIFT if changes.size else GAP), *[(1, 0.0)] * (count > 1)]
    return [(1, 0.0)]


@dataclass(frozen=True)
class _Path:
    """Scaled samples as V + iP, averaged over `reach`, with the piston's `phase` good to within `blur`.

    `slack` is the gap in V and in P that noise may leave between two of them. `warmth` is T in units of
    that gap, where it follows P and V, and so shows a thin loop's width better than they do.
    """

    points: NDArray[np.complex128]
    phase: Array
    blur: float
    slack: Array
    reach: int
    warmth: Array

    def cut(self, anchor: int, period: int, drift: float) -> tuple[Pairs, float]:
        """The first and last samples of the loops between returns to the anchor, and their widest gap."""
        returns, laps = self._returns(anchor, period)
        if len(returns) < 2:
            return [], 0.0
        misses = np.diff(self._misses(returns, anchor))
        steps = abs(self._chords(returns)).max(axis=0)
        # A lone loop that leaves out the record's start must close well, or any crossing would make one.
        allowed = drift * (anchor == 0 or len(returns) > 2) + np.maximum(steps[1:], steps[:-1]) / 2
        for side, end in ((0, 0), (-1, len(self.points) - 1)):
            lengths, last = np.diff(returns), returns[side]
            is_at_end = abs(self.points[last] - self.points[end]) < self.slack.max()
            if is_at_end and abs(self.phase[last] - self.phase[end]) < 1 / 2 and last != anchor:
                allowed[side] = SHORTFALL * self._last_step(end, anchor, lengths[side])
                if len(returns) == 2 and last == end:
                    misses[0], allowed[0] = self._unreached(returns[0], returns[1], misses[0], allowed[0])
            # Where the machine is slow, a lap that is many samples short of the others is also near.
            is_short = lengths[side] + 2 * SHORTFALL < (1 - GAP) * min(np.delete(lengths, side), default=0)
            if is_short and last != anchor and (is_at_end or abs(last - end) < lengths[side] / 10):
                allowed[side] = 0
        beyond = np.maximum(abs(np.array([misses.real, misses.imag]))[:, None] - allowed * _WAYS, 0)
        scores = ((beyond / self.slack[:, None, None]) ** 2).sum(axis=0).min(axis=0)
        closes = (
            scores + np.maximum(abs(np.diff(self.warmth[returns])) - allowed * np.ptp(self.warmth), 0) ** 2
            <= 1
        )
        closes &= (np.diff(laps) == 1) & (np.diff(self.phase[returns]) > period - 0.9)
        heights = np.maximum.reduceat(self.points.imag, returns) - np.minimum.reduceat(
            self.points.imag, returns
        )
        closes &= heights[:-1] > 2 * DRIFT
        # Laps that wander come near one another by chance. A machine's nearly all close, and are alike.
        if drift and closes.any() and (closes.mean() < 2 / 3 or np.ptp(heights[:-1][closes]) > 2 * drift):
            return self.cut(anchor, period, 0.0)
        pairs = [pair for pair, closed in zip(pairwise(returns.tolist()), closes, strict=True) if closed]
        return pairs, float(abs(misses[closes]).max(initial=0))

    def _last_step(self, end: int, anchor: int, samples: int) -> float:
        """How long the step may be that would have closed the loop at this end of the record."""
        chords = self._chords(np.array([end, anchor]))
        is_above = (
            abs((self.points[end] - self.points[anchor]).real) <= SHORTFALL * abs(chords.real).max() + 1e-9
        )
        return float(max(abs(chords).max(), 3 / samples, is_above * self._upright_step))

    @cached_property
    def _upright_step(self) -> float:
        """The longest at fixed volume. A whole such leg may be one step, if another is."""
        steps = np.diff(self.points)
        return float(abs(steps[abs(steps.real) < abs(steps.imag) / 100]).max(initial=0))

    def _unreached(self, first: int, last: int, miss: complex, allowed: float) -> tuple[complex, float]:
        """The gap that a lone loop keeps if its ends go on as they were going, and how far they may bend.

        Across a thin loop or a cusp the ends lie within a step of each other, yet many steps apart.
        """
        steps = np.diff(self.points[first : last + 1])
        if len(steps) < 4:
            return miss, allowed
        gaps = self.points[last] + _ONWARD @ steps[[0, -1]] - self.points[first]
        bend = max(*abs(np.diff(steps)[[0, -1]]), GAP, self._upright_step * (abs(gaps.real).min() < GAP / 10))
        return (min(miss, *gaps, key=abs), bend) if bend < allowed else (miss, allowed)

    def _returns(self, anchor: int, period: int) -> tuple[Indices, Array]:
        """In each lap, the sample nearest the anchor among those at the anchor's phase; and its lap."""
        lag = self.phase - self.phase[anchor]
        laps = np.rint(lag / period)
        lag -= period * laps
        step = abs(np.diff(self.phase[max(anchor - 2, 0) : anchor + 3])).max()
        is_near = abs(lag) < 2 * self.blur + 2 * SHORTFALL * step
        is_near[:-1] |= (lag[:-1] < 0) & (lag[1:] >= 0)
        near = np.flatnonzero(is_near)
        # Beside a cusp the nearest sample may lie on the other leg, which runs the opposite way.
        side = (-1 if anchor == len(self.points) - 1 else 1) * (1 + self.reach)
        heading = self._chords(anchor, side)
        detour = abs(heading) * ((self._chords(near, side) * heading.conj()).real < 0)
        distances = abs(self.points[near] - self.points[anchor]) + detour
        distances[near == anchor] = -1
        order = np.lexsort((distances, laps[near]))
        returns = np.sort(near[order[np.diff(laps[near][order], prepend=np.nan) != 0]])
        return returns, laps[returns]

    def _misses(self, returns: Indices, anchor: int) -> NDArray[np.complex128]:
        """From the anchor to the nearest point on the two chords at each return."""
        here, chords = self.points[returns] - self.points[anchor], self._chords(returns)
        share = np.clip(-(here * chords.conj()).real / np.maximum(abs(chords) ** 2, 1e-300), 0, 1)
        both = here + share * chords
        return np.where(abs(both[0]) <= abs(both[1]), both[0], both[1])

    def _chords(self, samples: Indices | int, sides: Indices | int = _BOTH_SIDES) -> NDArray[np.complex128]:
        """From each sample to the one before it (-1) and the one after it (1)."""
        return self.points.take(samples + sides, mode="clip") - self.points[samples]
