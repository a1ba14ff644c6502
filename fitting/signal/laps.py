"""Where a path comes back to one of its samples, the anchor, and whether each such lap closes.

Points are V + iP, and distances are shares of the ranges of ln V and ln P.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cycles.trace import Array
from fitting.signal.leaps import Indices, usual_steps
from fitting.thresholds import DRIFT, GAP, LEAP, SHORTFALL, TOLERANCE

Pairs = list[tuple[int, int]]
Plane = NDArray[np.complex128]
_BOTH_SIDES = np.array([[-1], [1]])
# The ways to share an allowed gap between V and P.
_WAYS = np.array([each(np.linspace(0, np.pi / 2, 13))[:, None] for each in (np.cos, np.sin)])
# The steps that may be missing after the last sample and before the first. A negative one is an overshoot.
_MISSING = np.array([(a, b) for a in range(-14, 21) for b in range(21 - a if a >= 0 else 1)]) * SHORTFALL / 20
_FEWEST_STEPS = 6  # With fewer, every sample may be a corner, and none shows where the path was going.


class Gap(NamedTuple):
    """How far a lap misses its start, and the distance that its sampling and the machine's drift explain."""

    miss: complex
    allowed: float


@dataclass(frozen=True)
class Laps:
    """`points` are averaged over `reach` samples each way. The piston's `phase` is good to within `blur`.

    `P_noise` is that of one sample. `slack` is the gap in V and in P that noise may leave between points.
    `warmth` is T in units of its own slack, where it shows a thin loop's width better than they do, else 0.
    """

    points: Plane
    phase: Array
    blur: float
    P_noise: float
    slack: Array
    reach: int
    warmth: Array

    def cut(self, anchor: int, strokes: int, drift: float) -> tuple[Pairs, float]:
        """The first and last samples of the loops of so many strokes, and the widest gap that they leave.

        `drift` is how far the machine may move from one lap to the next.
        """
        returns, laps = self._returns(anchor, strokes)
        if len(returns) < 2:
            return [], 0.0
        misses, allowed = self._gaps(returns, anchor, drift)
        P = self.points.imag
        heights = (np.maximum.reduceat(P, returns) - np.minimum.reduceat(P, returns))[:-1]
        is_whole = (np.diff(laps) == 1) & (np.diff(self.phase[returns]) > strokes - 0.9)
        closes = self._is_explained(returns, misses, allowed) & is_whole & (heights > 2 * DRIFT)
        if closes.sum() == 1 and self._is_crossing(returns[:-1][closes][0], returns[1:][closes][0], drift):
            bows = abs(self._chords(returns).sum(axis=0)) / 4  # How far a curve may lie from its chords.
            closes &= self._is_explained(returns, misses, bows[1:] if anchor == 0 else bows[:-1])
        # Laps that wander come near one another by chance. A machine's nearly all close, and are alike.
        if drift and closes.any() and (closes.mean() < 2 / 3 or np.ptp(heights[closes]) > 2 * drift):
            return self.cut(anchor, strokes, 0.0)
        pairs = [pair for pair, closed in zip(pairwise(returns.tolist()), closes, strict=True) if closed]
        return pairs, float(abs(misses[closes]).max(initial=0))

    def _returns(self, anchor: int, strokes: int) -> tuple[Indices, Array]:
        """In each lap, the sample nearest the anchor among those at the anchor's phase; and its lap."""
        lag = self.phase - self.phase[anchor]
        laps = np.rint(lag / strokes)
        lag -= strokes * laps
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
        returns = np.sort(near[order[np.unique(laps[near][order], return_index=True)[1]]])
        return returns, laps[returns]

    def _gaps(self, returns: Indices, anchor: int, drift: float) -> tuple[Plane, Array]:
        """Each lap's `Gap`, as two arrays."""
        here, chords = self.points[returns] - self.points[anchor], self._chords(returns)
        nearest = here + chords * np.clip(-(here * chords.conj()).real / (abs(chords) ** 2 + 1e-300), 0, 1)
        misses = np.diff(np.where(abs(nearest[0]) <= abs(nearest[1]), nearest[0], nearest[1]))
        steps, lengths, is_lone = abs(chords).max(axis=0), np.diff(returns), len(returns) == 2
        # A lone loop that leaves out the record's start must close well, or any crossing would make one.
        allowed = drift * (anchor == 0 or not is_lone) + np.maximum(steps[1:], steps[:-1]) / 2
        for side, end in ((0, 0), (-1, len(self.points) - 1)):
            if (last := returns[side]) == anchor:
                continue
            is_at_end = abs(self.points[last] - self.points[end]) < self.slack.max()
            if is_at_end and abs(self.phase[last] - self.phase[end]) < 1 / 2:
                allowed[side] = SHORTFALL * self._last_step(end, anchor, lengths[side])
                if is_lone and last == end:
                    misses[0], allowed[0] = self._at_seam(returns[0], returns[1], Gap(misses[0], allowed[0]))
            # Where the machine is slow, a lap that is many samples short of the others is also near.
            others = 0 if is_lone else np.delete(lengths, side).min()
            if lengths[side] + 2 * SHORTFALL < (1 - GAP) * others and (
                is_at_end or abs(last - end) < lengths[side] / 10
            ):
                allowed[side] = 0
        return misses, allowed

    def _is_explained(self, returns: Indices, misses: Plane, allowed: Array) -> NDArray[np.bool_]:
        """Whether noise explains what each lap misses beyond the distance that is allowed."""
        beyond = np.maximum(abs(np.array([misses.real, misses.imag]))[:, None] - allowed * _WAYS, 0)
        scores = ((beyond / self.slack[:, None, None]) ** 2).sum(axis=0).min(axis=0)
        in_T = np.maximum(abs(np.diff(self.warmth[returns])) - allowed * self._warmth_range, 0)
        return scores + in_T**2 <= 1

    def _is_crossing(self, first: int, last: int, drift: float) -> bool:
        """Whether the path may only cross itself at the ends of a lap, as a part of a four-stroke does.

        After a loop it goes on as the loop began, and before one it comes as the loop ends.
        """
        after = len(self.points) - 1 - last
        start, back, way = (first, last, 1) if after >= first else (last, first, -1)
        ahead = min(max(after, first), (last - first) // 2)
        again = self.points[start + way * np.arange(min(2 * ahead + 2, last - first + 1))]
        distance = abs(again - self.points[back + way * ahead]).min()
        return bool(ahead and distance > abs(np.diff(again)).max() / 2 + drift + self.slack.max())

    def _last_step(self, end: int, anchor: int, samples: int) -> float:
        """How long the step may be that would have closed the loop at this end of the record."""
        chords, sideways = (
            self._chords(np.array([end, anchor])),
            (self.points[end] - self.points[anchor]).real,
        )
        is_above = abs(sideways) <= SHORTFALL * abs(chords.real).max() + 1e-9
        return float(max(abs(chords).max(), 3 / samples, self._jump if is_above else 0))

    def _at_seam(self, first: int, last: int, direct: Gap) -> Gap:
        """The gap that a lone loop keeps if its ends go on as they were going, unless `direct` is wider.

        Across a thin loop, a cusp or a dead centre, the ends lie near each other and yet many steps apart.
        """
        if last - first < _FEWEST_STEPS:
            return direct
        steps = np.diff([self.points[last - 4 : last + 1], self.points[first : first + 5]])
        steps[0] = steps[0, ::-1]  # Each row now begins at the seam.
        changes = -np.diff(steps)
        # Each end is continued as a parabola if that foretold it better than a straight line did.
        straight, curved = abs(changes[:, :2]).max(axis=1), abs(np.diff(changes)).max(axis=1)
        onward = _MISSING @ steps[:, 0] + (_MISSING * (_MISSING + 1) / 2) @ (
            changes[:, 0] * (curved < straight)
        )
        misses = self.points[last] + onward - self.points[first]
        # P may drift, or change at once, but the piston must get there.
        misses.imag = np.maximum(abs(misses.imag) - SHORTFALL * self._jump - GAP / 2, 0)
        allowed = abs(_MISSING) @ np.minimum(straight, curved) + TOLERANCE
        best = (abs(misses) - allowed).argmin()
        return max(direct, Gap(misses[best], allowed[best]), key=lambda gap: abs(gap.miss) - gap.allowed)

    @cached_property
    def _jump(self) -> float:
        """The largest step in P, if it is a whole leg, as a sudden heating is. Then another may be too."""
        steps = np.diff(self.points)
        rises = abs(steps.imag)
        place = np.array([rises.argmax()])
        middle, spread = usual_steps(rises, place)
        is_sudden = len(steps) < 2 * _FEWEST_STEPS or rises[place] > middle + LEAP * spread
        return float(rises[place[0]]) if is_sudden else 0.0

    @cached_property
    def _warmth_range(self) -> float:
        return float(np.ptp(self.warmth))

    def _chords(self, samples: Indices | int, sides: Indices | int = _BOTH_SIDES) -> Plane:
        """From each sample to the one before it (-1) and the one after it (1)."""
        return self.points.take(samples + sides, mode="clip") - self.points[samples]
