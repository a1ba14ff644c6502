"""From pieces to a continuous course: which of them are legs, and where one ends and the next begins."""

from collections.abc import Iterator, Sequence

import numpy as np

from fitting.gas.states import States
from fitting.legs.course import Course, Section
from fitting.legs.curves import Curve, cheapest
from fitting.legs.joints import Joint, by_steps
from fitting.legs.laws import laws_of
from fitting.legs.merging import rounding_gain
from fitting.legs.pieces import Piece, gaps, heading, length, states_between, turn
from fitting.legs.smooth import SmoothCurve
from fitting.signal.leaps import Indices
from fitting.thresholds import BEYOND_CHANCE, DRIFT, GAP, PARAMETER, SIGNIFICANT

_MOST_IN_A_BEND = 4  # pieces
_FEWEST_PARTED = 8  # states in each of two pieces, whose cut may then move


def legs_among(states: States, pieces: Sequence[Piece]) -> list[Piece]:
    """The pieces less those that only round a corner, each with the states on its side of the corners."""
    legs, is_open = list(pieces), not states.points.closed
    for count in range(_MOST_IN_A_BEND, 0, -1):
        index = 0
        while index < len(legs) - is_open * (count + 1) and len(legs) > count + 1:
            before, *inside, after = (legs[(index + each) % len(legs)] for each in range(count + 2))
            if _is_bend(before, inside, after):
                legs = [each for each in legs if each not in inside]
                legs = legs if _is_speck(inside) else [_trimmed(each, before, after) for each in legs]
            index += 1
    for index in range(is_open, len(legs) if len(legs) > 1 else 0):
        legs[index - 1], legs[index] = _parted(legs[index - 1], legs[index])
    return [part for leg in legs for part in _one_way(leg)]


def course_through(states: States, pieces: Sequence[Piece]) -> Course:
    """A section for each piece, and for what lies between them."""
    lead, *between = gaps(states, pieces)
    if not pieces:
        return Course(states, by_steps(states, np.append(lead, lead[: states.points.closed])))
    if isinstance(pieces[0], SmoothCurve) and pieces[0].is_loop:
        return Course(states, [Section(pieces[0], pieces[0].members)])
    sections = _loose_end(states, np.append(lead, pieces[0].members[0]))
    for index, (piece, gap) in enumerate(zip(pieces, between, strict=True)):
        if states.points.closed or index + 1 < len(pieces):
            sections += Joint(piece, gap, pieces[(index + 1) % len(pieces)]).sections()
        else:
            sections += [
                Section(piece, piece.members),
                *_loose_end(states, np.append(piece.members[-1], gap)),
            ]
    return Course(states, sections)


def _loose_end(states: States, chain: Indices) -> list[Section]:
    """States before an open path's first piece or after its last. If they go nowhere, they are no leg."""
    span = abs(states.scaled[chain] - states.scaled[chain[0]]).max()
    if len(chain) < 2:
        return []
    sections = by_steps(states, chain)
    is_leg = span > DRIFT / 2 or (sections[0].curve and span > BEYOND_CHANCE * states.points.level)
    return sections if is_leg else [Section(None, chain, loose=states.plane[:, chain], is_leg=False)]


def _is_bend(before: Piece, inside: Sequence[Piece], after: Piece) -> bool:
    """Whether some pieces only round the corner of two named ones. If these meet, a speck does too."""
    if not (isinstance(before, Curve) and isinstance(after, Curve)):
        return False
    is_smooth = all(isinstance(each, SmoothCurve) for each in inside)
    is_short, is_speck = 3 * sum(map(length, inside)) < length(before) + length(after), _is_speck(inside)
    if not (is_speck or (is_smooth and is_short) or rounding_gain(before, *inside, after)):
        return False
    joint = Joint(before, states_between(before, after), after)
    return joint.corner is not None and (is_speck or joint.reaches(joint.corner).sum() > 0)


def _is_speck(pieces: Sequence[Piece]) -> bool:
    """Whether they are no longer than noise, so that their direction is chance."""
    return sum(map(length, pieces)) < 2 * min(SIGNIFICANT * pieces[0].states.points.level, GAP)


def _trimmed(piece: Piece, before: Piece, after: Piece) -> Piece:
    """A rounded corner begins before it shows, and must not decide the name of a leg beside it."""
    tail = min(len(states_between(before, after)) // 2, len(piece.members) // 8)
    if not tail or piece not in (before, after):
        return piece
    members = piece.members[:-tail] if piece is before else piece.members[tail:]
    return cheapest(laws_of(piece.states.gas), piece.states, members) or piece


def _parted(before: Piece, after: Piece) -> tuple[Piece, Piece]:
    """Beside a corner noise lets a state fit either curve, so the states are parted where the path turns."""
    states = before.states
    if not (isinstance(before, Curve) and isinstance(after, Curve)) or len(states_between(before, after)):
        return before, after
    if turn(before, after) < np.pi / 2 or min(len(before.members), len(after.members)) < _FEWEST_PARTED:
        return before, after
    members, cut = np.append(before.members, after.members), len(before.members)
    advance = (states.scaled[members] / (heading(before, -1) - heading(after, 0))).real
    window = slice(cut // 2, cut + len(after.members) // 2)
    peak = window.start + 1 + int(np.convolve(advance[window], [1, 1, 1], "valid").argmax())
    if abs(peak + 0.5 - cut) < 2:
        return before, after
    parted = before.on(states, members[:peak]), after.on(states, members[peak:])
    is_as_good = sum(each.cost for each in parted) < before.cost + after.cost + PARAMETER
    return parted if is_as_good else (before, after)


def _one_way(piece: Piece) -> Iterator[Piece]:
    """A piece that turns back along its own curve is two legs."""
    states, members = piece.states, piece.members
    track = states.scaled[members] - states.scaled[members[0]]
    farthest = track[abs(track).argmax()] or 1
    advance = (track / farthest).real
    sigma = np.linalg.norm((states.in_shares(states.errors[:, :, members]) / farthest).real, axis=0)
    turns_back = np.maximum.accumulate(advance) - advance > 2 * SIGNIFICANT * sigma.max()
    tip = int(advance[: turns_back.argmax() + 1].argmax() or advance.argmin())
    if isinstance(piece, Curve) and turns_back.any() and piece.size <= tip < len(track) - piece.size - 1:
        yield piece.on(states, members[: tip + 1])
        yield from _one_way(piece.on(states, members[tip + 1 :]))
    else:
        yield piece
