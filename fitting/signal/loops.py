"""Split a record into whole loops.

A loop ends where the path comes back to an anchor sample, a whole number of revolutions later.
Counting the piston's strokes says where to look, so that the other side of a thin loop, or the
crossing of a figure of eight, is never taken for the return. Distances are shares of the ranges.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from cycles.trace import Array
from fitting.signal.laps import Laps, Pairs
from fitting.signal.noise import Noise
from fitting.signal.record import Record, running_mean
from fitting.signal.strokes import Strokes, find_strokes
from fitting.thresholds import (
    DRIFT,
    GAP,
    LEAP,
    MOST_REVOLUTIONS,
    PARAMETER,
    SHORTFALL,
    SIGNIFICANT,
    SPARSE_LOOP,
)

_STRETCHES = (100, 50, 25)  # Into which a noisy record is cut, to compare their means.
_NARROWEST = 3  # Samples in a stretch. The mean of fewer hides the width of a thin loop.
_SKETCH = 500  # Samples, which are enough for an average.
_SAME = 1e-9  # Logarithms that differ by round-off.


def find_loops(record: Record, noise: Noise) -> list[range]:
    """The positions of each whole loop. It includes the sample on which it closes, and the next starts."""
    pairs = [pair for run in record.runs for pair in _in_run(record, noise, record.moving(run))]
    pairs = max(pairs, _exact_repeats(record, noise), key=lambda each: (len(each), _samples_in(each)))
    if len(pairs) < 2 and _samples_in(pairs) < 0.9 * len(record) and _ends_meet(record, noise):
        pairs = [(0, len(record) - 1)]
    return [range(first, last + 1) for first, last in pairs]


def is_sparse(loops: Sequence[range]) -> bool:
    """Whether there are loops, and the middle one has too few samples to be sure of the way between them."""
    return bool(loops) and len(loops[len(loops) // 2]) <= SPARSE_LOOP


def _samples_in(pairs: Pairs) -> int:
    return sum(last - first for first, last in pairs)


def _exact_repeats(record: Record, noise: Noise) -> Pairs:
    """A simulated record, however tangled, comes to its final state exactly, after every period."""
    logs = record.logs[:2]
    same = np.flatnonzero(abs(logs[0] - logs[0, -1]) < _SAME)
    same = same[abs(logs[1, same] - logs[1, -1]) < _SAME]
    arrivals = same[np.diff(same, prepend=-2) > 1]
    if len(set(np.diff(arrivals))) != 1 or not _is_wide(record, noise, range(arrivals[-2], len(record))):
        return []
    is_run_again = any(run.start - 1 in arrivals for run in record.runs) and arrivals[0] > 0
    return [] if is_run_again else list(pairwise(arrivals.tolist()))


def _ends_meet(record: Record, noise: Noise) -> bool:
    """Whether a record is one loop, though its strokes are too tangled, abrupt or noisy to show that.

    Its ends must lie within the noise of each other. They must also be close, or else, in a long record,
    their means must be no further apart than those of neighbouring stretches are elsewhere.
    """
    gap = abs(record.logs[:2, -1] - record.logs[:2, 0])
    if (gap >= SIGNIFICANT * record.sigma(slice(1), noise)[:2, 0]).any():
        return False
    widths = [len(record) // count for count in _STRETCHES]
    is_close = (gap < GAP * record.ranges[:2]).all() or (
        min(widths) >= _NARROWEST and all(_is_seamless(record.logs, width) for width in widths)
    )
    return bool(is_close) and _is_wide(record, noise, range(len(record)))


def _is_seamless(logs: Array, width: int) -> bool:
    """Whether the means of the first and last `width` samples differ no more than neighbours' means may."""
    means = np.add.reduceat(logs, np.arange(0, logs.shape[1], width), axis=1)[:, :-1] / width
    seam = abs(logs[:, -width:].mean(axis=1) - means[:, 0])
    return bool((seam < SHORTFALL * abs(np.diff(means)).max(axis=1)).all())


def _is_wide(record: Record, noise: Noise, part: range) -> bool:
    """Whether V and P both move by more than noise, or by a third. Sparse corners can pass for noise."""
    spread = np.ptp(record.logs[:2, part.start : part.stop], axis=1)
    sigma = record.sigma(slice(part.start, part.stop, 1 + len(record) // 50), noise)[:2].mean(axis=1)
    return bool((spread > np.minimum(2 * SIGNIFICANT * sigma, 0.3)).all())


def _in_run(record: Record, noise: Noise, run: range) -> Pairs:
    """A long lead-in or run-down can dwarf the loops. Then half of the run gives their scale."""
    half = len(run) // 2
    for least, bulk in ((1, run), (2, run[half:]), (2, run[:half])):
        if len(bulk) < 3 or not _is_wide(record, noise, bulk):
            continue
        plane, sigma = _scaled(record, noise, run, bulk)
        strokes = find_strokes(plane[0])
        if strokes and len(pairs := _best_cuts(_averaged(plane, sigma, noise, strokes), strokes)) >= least:
            return [(run.start + first, run.start + last) for first, last in pairs]
    return []


def _scaled(record: Record, noise: Noise, run: range, bulk: range) -> tuple[Array, Array]:
    """The logarithms of a run and their noise, as shares of the ranges in its `bulk`.

    T is kept only if it is noisy, and yet rises and falls with P V.
    """
    logs = record.logs[:, bulk.start : bulk.stop]
    low = logs.min(axis=1, keepdims=True)
    spread = logs.max(axis=1, keepdims=True) - low + 1e-12
    sigma = record.sigma(np.linspace(run[0], run[-1], 50, dtype=int), noise) / spread
    sigma = np.maximum(sigma.mean(axis=1), np.minimum(sigma[:, 0], sigma[:, -1]))
    sigma[:2] = np.minimum(sigma[:2], DRIFT / 2)
    V, P, *T = record.logs[:, :: 1 + len(record) // _SKETCH]
    columns = 3 if T and sigma[2] > GAP and np.corrcoef(V + P, T[0])[0, 1] > 2 / 3 else 2
    return (record.logs[:columns, run.start : run.stop] - low[:columns]) / spread[:columns], sigma[:columns]


def _averaged(plane: Array, sigma: Array, noise: Noise, strokes: Strokes) -> Laps:
    """Averaging until the noise is about a step places the ends of a record well enough to tell a part."""
    shares = np.minimum(4 * sigma * noise.memory**0.5, 0.3)
    reaches = np.minimum(shares * strokes.length, (plane.shape[1] - 1) // 2).astype(int)
    V, P, *T = (running_mean(row[None], reach)[0] for row, reach in zip(plane, reaches, strict=True))
    # At its ends a running mean has four times the variance that it has elsewhere.
    slack = sigma * np.sqrt(2 * PARAMETER * np.minimum(1, 4 * noise.memory / (2 * reaches + 1)))
    warmth = T[0] / slack[2] if T else np.zeros(len(V))
    blur = GAP + SIGNIFICANT * sigma[0]
    return Laps(V + 1j * P, strokes.unfolded(blur), blur, sigma[1], slack[:2], int(reaches[:2].max()), warmth)


def _best_cuts(laps: Laps, strokes: Strokes) -> Pairs:
    """Anchor at the start, or at the end or the middle where that finds more loops or far tighter ones."""
    middle, slack = int(strokes.turns[(len(strokes.turns) - 1) // 2]), laps.slack.max()
    for count, drift in _periods(laps, strokes):
        pairs, gap = laps.cut(0, count, drift)
        has_room_for_more = np.ptp(laps.phase) + 1 >= count * (len(pairs) + 1)
        if pairs and gap <= LEAP * slack and not has_room_for_more:
            return pairs
        tries = [(pairs, gap), laps.cut(len(laps.points) - 1, count, drift)]
        tries += [each for each in [laps.cut(middle, count, drift)] if len(each[0]) > 1]
        if most := max(len(pairs) for pairs, _ in tries):
            fullest = [(pairs, gap) for pairs, gap in tries if len(pairs) == most]
            tightest = min(gap for _, gap in fullest) + slack
            return next(pairs for pairs, gap in fullest if gap <= LEAP * tightest)
    return []


def _periods(laps: Laps, strokes: Strokes) -> list[tuple[int, float]]:
    """The strokes in a loop, likeliest first, with the drift that such a loop may have.

    After the right number, each stroke repeats its pressure. If none does, all but one loop is a lead-in.
    """
    P = laps.points.imag
    passes, steps = strokes.passes(P), abs(np.diff(P[: 10 * int(strokes.length) + 2]))
    allowed = DRIFT + min(2 * np.median(steps[:: 1 + len(steps) // _SKETCH]) + 3 * laps.P_noise, DRIFT)
    for count in range(2, 2 * MOST_REVOLUTIONS + 1, 2):
        changes = abs(passes[count:] - passes[:-count])
        if changes.size == 0 or np.median(changes) < allowed:
            return [(count, DRIFT if changes.size else GAP), *[(2, 0.0)] * (count > 2)]
    return [(2, 0.0)]
