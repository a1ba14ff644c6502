"""From fitted pieces to legs: what is no leg is dropped where its neighbours meet, or else unexplained."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from fitting.legs.curves import Curve, fit_curve
from fitting.legs.geometry import Shape, reaches, shape_of, turn
from fitting.legs.plausibility import LONG, SMALL, are_legs
from fitting.legs.segmentation import LEG
from fitting.signal.strokes import Indices

_DROPPABLE = 0.15  # of the path's length
_SLACK = 10  # standard deviations


@dataclass(frozen=True, eq=False)
class Explained:
    """States that follow one curve."""

    curve: Curve
    shape: Shape

    @property
    def members(self) -> Indices:
        return self.curve.members

    @property
    def length(self) -> float:
        return self.shape.length


@dataclass(frozen=True, eq=False)
class Unexplained:
    """States that follow none."""

    members: Indices
    length: float = 1.0


Piece = Explained | Unexplained


def explained(curve: Curve) -> Explained:
    return Explained(curve, shape_of(curve))


def tidy(curves: Sequence[Curve], closed: bool) -> list[Piece]:
    """The legs, in order. They need not cover every state."""
    fitted = [explained(curve) for curve in curves]
    verdicts = are_legs(curves, [each.shape for each in fitted])
    if not any(verdicts):
        return [_unexplained(fitted)]
    pieces = [each if is_leg else _unexplained([each]) for each, is_leg in zip(fitted, verdicts, strict=True)]
    whole = sum(piece.length for piece in pieces)
    if closed:
        return _joined_in_a_loop(pieces, whole)
    legs = _joined(pieces, whole)
    scraps = [leg for leg in (legs[0], legs[-1]) if _is_scrap(leg, whole, len(curves[0].states))]
    return [leg for leg in legs if leg not in scraps]


def runs_on(before: Piece, after: Piece) -> bool:
    """Whether two pieces are of one process, and the second goes on the way that the first went."""
    return (
        isinstance(before, Explained)
        and isinstance(after, Explained)
        and before.curve.process is after.curve.process
        and abs(turn(before.shape, after.shape)) < np.pi / 2
    )


def _unexplained(pieces: Sequence[Piece]) -> Unexplained:
    members = np.concatenate([piece.members for piece in pieces])
    return Unexplained(members, sum(piece.length for piece in pieces))


def _is_scrap(piece: Piece, whole: float, samples: int) -> bool:
    is_small = piece.length < SMALL * whole and len(piece.members) < LONG * samples
    return isinstance(piece, Unexplained) and is_small


def _joined_in_a_loop(pieces: list[Piece], whole: float) -> list[Piece]:
    """Walk from the longest leg round to that leg again, so that every joint is seen once."""
    first = int(np.argmax([piece.length * isinstance(piece, Explained) for piece in pieces]))
    *legs, last = _joined(pieces[first:] + pieces[: first + 1], whole)
    if not legs:
        return [_unexplained(pieces)]
    if last is pieces[first] or not isinstance(last, Explained):
        return legs
    lead_in = last.members[: -len(pieces[first].members)]
    return [_refitted(last, np.concatenate([lead_in, legs[0].members])), *legs[1:]]


def _joined(pieces: list[Piece], whole: float) -> list[Piece]:
    legs: list[Piece] = []
    for kind, run in groupby(pieces, type):
        for piece in list(run) if kind is Explained else [_unexplained(list(run))]:
            match legs[-2:], piece:
                case [Explained() as before, Unexplained() as between], Explained():
                    if _meet(before, between, piece, whole):
                        legs.pop()
            if legs and (merged := _merged(legs[-1], piece)):
                legs[-1] = merged
            else:
                legs.append(piece)
    return legs


def _meet(before: Explained, between: Unexplained, after: Explained, whole: float) -> bool:
    """Whether the samples between two legs only cut their corner, or stray from their one curve."""
    is_one_step = len(between.members) == 2
    slack = _SLACK * max(before.shape.noise, after.shape.noise)
    if between.length < 2 * slack:
        return True
    if (
        not is_one_step
        and abs(after.shape.start - before.shape.end) < SMALL * whole
        and _merged(before, after)
    ):
        return True
    onward, back = reaches(before.shape, after.shape)
    if min(onward, back) < -slack:
        return False
    if is_one_step and onward < 1.5 * _step(before) + slack and back < 1.5 * _step(after) + slack:
        return True
    return (
        between.length < (SMALL if is_one_step else _DROPPABLE) * whole
        and onward + back < 3 * between.length + slack
    )


def _step(piece: Explained) -> float:
    return piece.length / (len(piece.members) - 1)


def _merged(before: Piece, after: Piece) -> Explained | None:
    """One leg in place of two, if they follow one curve."""
    if not (isinstance(before, Explained) and isinstance(after, Explained) and runs_on(before, after)):
        return None
    both = _refitted(before, np.concatenate([before.members, after.members]))
    return both if both.curve.cost < before.curve.cost + after.curve.cost + LEG else None


def _refitted(piece: Explained, members: Indices) -> Explained:
    return explained(fit_curve(piece.curve.process, piece.curve.states, members))
