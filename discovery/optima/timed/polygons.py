"""A timed engine's loop as a few sides, whose corners and durations are free.

It starts from the best loop of the lattice, which also says which reservoir each side touches.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import pairwise

import numpy as np
from numpy.polynomial import legendre

from cycles.processes import Path
from cycles.processes.paths import Isothermal
from discovery.engines import Engine, Loop, timing
from discovery.engines.compiling import compiled
from discovery.engines.goals import FLOWS, Flows
from discovery.engines.legs import LoopLeg, Piece, added, merged
from discovery.engines.moves import CONTACT, OBLIQUES, Oblique
from discovery.engines.strokes import NODES, WEIGHTS
from discovery.optima.refined import Refined
from discovery.optima.timed import segments

FIRST_SIDES = 12
MOST_SIDES = 16  # at first: a loop that changes its kind of stroke more often is a sawtooth
FLAT = 1e-4  # a change below this share of the loop's is none
SHRUNK = 2e-3  # a loop whose stroke is this share of its volume is on its way to none
PIECES = 4  # in which a side is drawn


@dataclass(frozen=True, eq=False)
class Polygon:
    """A row of `points` is a corner's T and V, and the control point and the duration of the side from it.
    The control point's V is given as a share of the side's stroke.

    Each side touches the reservoir that `is_hot` names, and takes heat of its sign in `signs`. On an engine
    with no oblique moves, it keeps to its one of `paths`.
    """

    engine: Engine
    points: np.ndarray
    is_hot: np.ndarray
    signs: np.ndarray
    paths: tuple[Path, ...] = ()

    @classmethod
    def near(cls, loop: Loop) -> "Polygon | None":
        """Few sides that follow a loop of the lattice, or None if it is a sawtooth of too many."""
        engine, is_free = loop.engine, bool(OBLIQUES.keys() & loop.engine.moves)
        legs, pieces = zip(*((leg, piece) for leg in loop.legs for piece in leg.pieces), strict=True)
        corners, kinds = np.array([x.start for x in pieces]), [_kind(engine, piece) for piece in pieces]
        labels = [(kind, is_free or leg.kind) for kind, leg in zip(kinds, legs, strict=True)]
        kept = [i for i, label in enumerate(labels) if label != labels[i - 1]]
        if not 2 <= len(kept) <= MOST_SIDES:
            return None
        clock = np.cumsum([0, *(piece.duration for piece in pieces)])
        kept = _outline(corners, clock, kept)
        durations = np.diff(clock[kept], append=clock[-1] + clock[kept[0]])
        middles = np.c_[(corners[kept, 0] + corners[np.roll(kept, -1), 0]) / 2, np.full(len(kept), 0.5)]
        points, (is_hot, signs) = np.c_[corners[kept], middles, durations], np.transpose(kinds)[:, kept]
        paths = () if is_free else tuple(legs[i].path for i in kept)
        return cls(engine, points, is_hot > 0, signs * 1.0, paths)

    def divided(self, count: int) -> "Polygon":
        """The same loop with `count` sides, made by halving the longest in time and in the plane."""
        if len(self.points) >= count:
            return self
        (start, control, end, time), share = np.split(self.sides, [2, 4, 6], axis=1), self.points[:, 3:4]
        lengths = np.linalg.norm((end - start) / np.ptp(start, axis=0), axis=1)
        i = np.argmax(time[:, 0] / time.sum() + lengths / lengths.sum() / 2)
        first = np.c_[start, (start + control)[:, :1] / 2, 2 * share / (1 + 2 * share), time / 2]
        second = np.c_[self._along(0.5), (control + end)[:, :1] / 2, 1 / (3 - 2 * share), time / 2]
        order = np.insert(np.arange(len(start)), i, i)
        points, paths = self.points[order], tuple(self.paths[side] for side in order if self.paths)
        points[i : i + 2] = first[i], second[i]
        return Polygon(self.engine, points, self.is_hot[order], self.signs[order], paths).divided(count)

    @property
    def sides(self) -> np.ndarray:
        return sides_of(self.points)

    @cached_property
    def flows(self) -> Flows:
        return Flows(*self.measure(self.sides)[:, : len(FLOWS)].sum(axis=0))

    def measure(self, sides: np.ndarray) -> np.ndarray:
        """The flows and rules of these sides, or of each of a stack of such."""
        could_cheat = len(self.points) <= MOST_SIDES or self.engine.insulated != self.engine.adiabat
        moments = _moments(2 if could_cheat else 1)
        found = np.empty((*sides.shape[:-1], segments.HEATS + 2 * len(moments)))
        stacks = (each.reshape(-1, *each.shape[-2:]) for each in (np.ascontiguousarray(sides), found))
        self._kernel(moments, self.is_hot, self.signs, *stacks)
        return found

    def refined(self) -> Refined:
        """The sides as legs. One that has closed up joins its neighbour."""
        places = np.stack([self._along(share) for share in np.linspace(0, 1, PIECES + 1)], axis=1)
        changes = np.ptp(places, axis=1) / np.ptp(self.points[:, :2], axis=0)
        legs: list[LoopLeg] = []
        for side in zip(places, changes, self.is_hot, self.measure(self.sides), strict=True):
            leg = self._leg(*side)
            if legs and side[1].max() < 10 * FLAT:
                last = legs.pop()
                flows = added([last.flows, leg.flows])
                leg = replace(last, end=leg.end, flows=flows, pieces=last.pieces + leg.pieces)
            legs.append(leg)
        has_shrunk = np.ptp(self.points[:, 1]) < SHRUNK * self.points[:, 1].mean()
        return Refined(self.engine, tuple(merged(legs)), self.flows if has_shrunk else None)

    def _leg(self, states: np.ndarray, changes: np.ndarray, is_hot: bool, row: np.ndarray) -> LoopLeg:
        """One side, which is named by what stays flat along it: V, T or the heat."""
        flows, points = Flows(*row[: len(FLOWS)].tolist()), [(T, V) for T, V in states.tolist()]
        if abs(flows.work) < 1e-9 * self.flows.heat_in:
            flows = flows._replace(work=0.0)
        touches, time = timing.HOT if is_hot else timing.COLD, flows.duration / PIECES
        pieces = tuple(Piece(touches, *ends, time) for ends in pairwise(points))
        heat = abs(row[segments.HEATS :: 2]).max() / self.flows.heat_in
        flat = [(changes[1], CONTACT), (changes[0], Isothermal()), (heat, self.engine.insulated)]
        path = next((path for change, path in flat if change < FLAT), Oblique())
        return LoopLeg(path, points[0], points[-1], flows, PIECES, pieces)

    def _along(self, share: float) -> np.ndarray:
        """T and V at this share of each side's duration."""
        start, control, end = np.split(self.sides[:, :6], 3, axis=1)
        return segments.parabola(start, control, end, share)[0]

    @cached_property
    def _kernel(self) -> Callable[..., None]:
        kernels = compiled(self.engine)
        return partial(kernels.bind(segments, timing=kernels.stepping).measure, kernels.numbers)


def sides_of(points: np.ndarray) -> np.ndarray:
    """Each side's start, control point, end and duration, for one polygon's points or a stack of them."""
    sides = np.concatenate([points[..., :4], np.roll(points[..., :2], -1, axis=-2), points[..., 4:]], axis=-1)
    sides[..., 3] = sides[..., 1] + sides[..., 3] * (sides[..., 5] - sides[..., 1])
    return sides


@cache
def _moments(degree: int) -> np.ndarray:
    """Weights that give a function's best polynomial of this degree at its Gauss points.

    A rule that holds at these holds for its integral. With degree 1 the score has an error of fourth order,
    but long sides, or any with a loss, can cheat. With degree 2 they cannot, and the score is a little low.
    """
    at_points, at_nodes = (
        legendre.legvander(x, degree) for x in (legendre.leggauss(degree + 1)[0], 2 * NODES - 1)
    )
    return at_points * (2 * np.arange(degree + 1) + 1) @ at_nodes.T * WEIGHTS


def _kind(engine: Engine, piece: Piece) -> tuple[bool, int]:
    """Whether a stroke touches the hot reservoir, and the sign of its heat.

    One with no heat is counted with the reservoir that could take it the way that it goes.
    """
    (low, high), heat = sorted((piece.start[0], piece.end[0])), piece.heat_needed(engine)
    if heat:
        takes = heat > 0
    elif engine.T_c <= low and high <= engine.T_h:
        takes = piece.end[0] == high
    else:
        return (True, 1) if high <= engine.T_h else (False, -1)
    return (high > engine.T_c, 1) if takes else (low >= engine.T_h, -1)


def _outline(corners: np.ndarray, clock: np.ndarray, kept: list[int]) -> list[int]:
    """`kept`, and then the corners that most shorten a side or a detour from it, up to FIRST_SIDES in all."""
    points, times = corners / np.ptp(corners, axis=0) @ [1, 1j], clock[:-1] / clock[-1]
    while len(kept) < min(FIRST_SIDES, len(points)):
        before = np.searchsorted(kept, np.arange(len(points)), "right") - 1
        first, last = np.take(kept, before), np.take(kept, before + 1, mode="wrap")
        detours = abs(points - points[first]) + abs(points[last] - points) - abs(points[last] - points[first])
        waits = np.minimum((times - times[first]) % 1, (times[last] - times) % 1)
        kept = sorted({*kept, int(np.argmax(np.where(first == np.arange(len(points)), -1, detours + waits)))})
    return kept
