"""A *piece* of the path is a named or a smooth curve through some states. Here is how pieces lie."""

from cmath import phase
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from fitting.gas.states import States
from fitting.legs.curves import Curve
from fitting.legs.smooth import SmoothCurve
from fitting.signal.leaps import Indices
from fitting.thresholds import PARAMETER

Piece = Curve | SmoothCurve


def gaps(states: States, pieces: Sequence[Piece]) -> list[Indices]:
    """The states that no piece has: before the first piece, and after each. A loop has none before."""
    if not pieces:
        return [np.arange(len(states))]
    inner = [states_between(*pair) for pair in pairwise(pieces)]
    if states.points.closed:
        return [np.arange(0), *inner, states_between(pieces[-1], pieces[0])]
    return [np.arange(pieces[0].members[0]), *inner, np.arange(pieces[-1].members[-1] + 1, len(states))]


def states_between(before: Piece, after: Piece) -> Indices:
    """Those after the last member of one piece and before the first of another."""
    count, stop = len(before.states), before.members[-1] + 1
    return np.arange(stop, stop + (after.members[0] - stop) % count) % count


def heading(piece: Piece, end: int) -> complex:
    """The unit vector in which a piece runs at its first (0) or last (-1) state, in shares of the ranges."""
    way = piece.states.in_shares(piece.tangents[:, end])
    return complex(way / abs(way))


def turn(before: Piece, after: Piece) -> float:
    """The angle by which the path turns from one piece into the next, in radians. Unknown is pi."""
    angle = abs(phase(heading(after, 0) * heading(before, -1).conjugate()))
    return angle if angle < np.pi else np.pi


@lru_cache(maxsize=16)
def length(piece: Piece) -> float:
    """In shares of the ranges. It is taken by five chords, to which noise adds little."""
    places = np.arange(6) * (len(piece.members) - 1) // 5
    return float(abs(np.diff(piece.states.in_shares(piece.plane[:, places]))).sum())


def is_within_noise(piece: Piece) -> bool:
    """Whether the residuals are so near the noise that no other curve need be tried."""
    return piece.chi_square < 2 * (len(piece.members) + PARAMETER)
