"""From fitted pieces to legs. Not every piece is a leg.

A rounded corner, an outlier or a corner between two samples leaves small pieces, which are dropped.
A smooth bend leaves a chain of chords, which become one unexplained leg.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from fitting.processes import FLEXIBLE, HEAT_LOSS, Curve, fit_curve, is_noise
from fitting.segmenting import LEG
from fitting.shapes import Shape, reaches, shape_of, turn
from fitting.strokes import Indices

_SMALL, _DROPPABLE = 0.06, 0.15  # shares of the path's length
_LONG = 0.2  # of the samples
_BOW = 0.15  # radians
# A small piece fits some process by chance unless it is this many times longer than the error of its fit.
_RESOLVED, _RESOLVED_WITH_SLOPE = 150, 400


@dataclass(frozen=True, eq=False)
class Piece:
    """Consecutive states. `curve` and `shape` are None where no process explains them."""

    members: Indices
    length: float
    curve: Curve | None = None
    shape: Shape | None = None

    @property
    def is_explained(self) -> bool:
        return self.curve is not None


def piece_of(curve: Curve) -> Piece:
    shape = shape_of(curve)
    return Piece(curve.members, shape.length, curve, shape)


def unexplained(pieces: Sequence[Piece]) -> Piece:
    """One leg in place of several pieces."""
    return Piece(np.concatenate([piece.members for piece in pieces]), sum(piece.length for piece in pieces))


def tidy(curves: Sequence[Curve], closed: bool) -> list[Piece]:
    """The legs, in order. They need not cover every state."""
    shapes = [shape_of(curve) for curve in curves]
    whole = sum(shape.length for shape in shapes)
    pieces = [
        Piece(
            curve.members,
            shape.length,
            *((curve, shape) if not chord and _is_sound(curve, shape, whole) else ()),
        )
        for curve, shape, chord in zip(curves, shapes, _chords(curves, shapes), strict=True)
    ]
    if not any(piece.is_explained for piece in pieces):
        return [unexplained(pieces)]
    if not closed:
        legs = _joined(pieces, whole)
        ends = (legs[0], legs[-1])
        return [
            leg
            for leg in legs
            if leg.is_explained or leg not in ends or not _is_scrap(leg, whole, len(curves[0].states))
        ]
    # A loop is walked from its longest leg round to that leg again, so that every joint is seen once.
    first = int(np.argmax([piece.length * piece.is_explained for piece in pieces]))
    *legs, last = _joined(pieces[first:] + pieces[: first + 1], whole)
    if not legs or last is pieces[first]:
        return legs or [unexplained(pieces)]
    extra = last.members[: len(last.members) - len(pieces[first].members)]
    return [_refitted(last, np.concatenate([extra, legs[0].members])), *legs[1:]]


def _is_scrap(piece: Piece, whole: float, samples: int) -> bool:
    return piece.length < _SMALL * whole and len(piece.members) < _LONG * samples


def _is_sound(curve: Curve, shape: Shape, whole: float) -> bool:
    if not is_noise(curve.residuals) or (abs(shape.bow) > _BOW and abs(shape.bow_score) > 4.5):
        return False
    takes_long = len(curve.members) > _LONG * len(curve.states) and shape.length > 2 * shape.noise
    if (shape.length > _SMALL * whole or takes_long) and curve.freedom > 2:
        return True
    needed = _RESOLVED_WITH_SLOPE if curve.process.regressors else _RESOLVED
    return shape.length * max(curve.freedom, 0) ** 0.5 > needed * shape.noise


def _chords(curves: Sequence[Curve], shapes: list[Shape]) -> list[bool]:
    """Which pieces lie on a smooth bend: there the samples turn within the pieces as much as between them."""
    chains = [[shapes[0]]]
    for shape in shapes[1:]:
        before = chains[-1][-1]
        angle = turn(before, shape)
        if angle * shape.bow > 0 and angle**2 < 9 * before.bow * shape.bow:
            chains[-1].append(shape)
        else:
            chains.append([shape])
    scores = [abs(sum(shape.bow_score for shape in chain)) / len(chain) ** 0.5 for chain in chains]
    bowed = [
        len(chain) > 1 and score > 3.5 for chain, score in zip(chains, scores, strict=True) for _ in chain
    ]
    joints = [False, *(_is_one_bend(*pair) for pair in pairwise(curves)), False]
    tails = [curves[0].states.is_approximate and _is_tail(shapes, index) for index in range(len(shapes))]
    return [any(signs) for signs in zip(bowed, joints, joints[1:], tails, strict=False)]


def _is_tail(shapes: list[Shape], index: int) -> bool:
    """Whether a piece only carries on a much longer one, at a slightly different slope."""
    shape, before, after = shapes[index], shapes[index - 1], shapes[(index + 1) % len(shapes)]
    joints = ((before, turn(before, shape)), (after, turn(shape, after)))
    return any(other.length > 4 * shape.length and abs(angle) < 2 * _BOW for other, angle in joints)


def _is_one_bend(before: Curve, after: Curve) -> bool:
    """Whether the flexible function, which has no corner, fits two legs with free slopes as well as they do."""
    if not (before.process.regressors and after.process.regressors) or before.process is HEAT_LOSS:
        return False
    both = fit_curve(FLEXIBLE, before.states, np.concatenate([before.members[:-1], after.members]))
    one_way = np.prod([np.diff(curve.states.V[0, curve.members[[0, -1]]]) for curve in (before, after)]) > 0
    return bool(one_way and both.cost < before.cost + after.cost + LEG / 2)


def _joined(pieces: list[Piece], whole: float) -> list[Piece]:
    """Merge each run of doubtful pieces, drop it if its neighbours meet without it, and mend broken legs."""
    legs: list[Piece] = []
    for is_explained, run in groupby(pieces, lambda piece: piece.is_explained):
        for piece in list(run) if is_explained else [unexplained(list(run))]:
            if len(legs) > 1 and not legs[-1].is_explained and _meet(legs[-2], legs[-1], piece, whole):
                legs.pop()
            if legs and (merged := _merged(legs[-1], piece)):
                legs[-1] = merged
            else:
                legs.append(piece)
    return legs


def _meet(before: Piece, between: Piece, after: Piece, whole: float) -> bool:
    """Whether the samples between two legs only cut the corner, or stray from one curve."""
    assert before.shape and after.shape
    is_one_step = len(between.members) == 2
    if (
        not is_one_step
        and abs(after.shape.start - before.shape.end) < _SMALL * whole
        and _merged(before, after)
    ):
        return True
    slack = 10 * max(before.shape.noise, after.shape.noise)
    onward, back = reaches(before.shape, after.shape)
    do_cross = min(onward, back) > -slack and onward + back < 3 * between.length + slack
    if is_one_step and onward + back < 1.5 * (_step(before) + _step(after)) + slack:
        do_cross = min(onward, back) > -slack
    return between.length < 2 * slack or (do_cross and (is_one_step or between.length < _DROPPABLE * whole))


def _step(piece: Piece) -> float:
    return piece.length / (len(piece.members) - 1)


def _merged(before: Piece, after: Piece) -> Piece | None:
    """One leg in place of two, if they follow one curve in one direction."""
    if not (before.curve and after.curve and before.shape and after.shape):
        return None
    if before.curve.process is not after.curve.process or abs(turn(before.shape, after.shape)) > np.pi / 2:
        return None
    both = _refitted(before, np.concatenate([before.members, after.members]))
    assert both.curve
    return both if both.curve.cost < before.curve.cost + after.curve.cost + LEG else None


def _refitted(piece: Piece, members: Indices) -> Piece:
    assert piece.curve
    return piece_of(fit_curve(piece.curve.process, piece.curve.states, members))
