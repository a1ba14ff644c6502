"""From pieces to a continuous course: what the path does between one piece and the next.

Mostly their curves cross within the step between them. Otherwise that step is a leg, or hides one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from cycles.trace import Array
from fitting.gas.states import States
from fitting.legs.course import Course, Section, meeting
from fitting.legs.curves import Curve, cheapest, fit_curve
from fitting.legs.laws import laws_of
from fitting.legs.merging import Piece, gaps, heading, length, rounding_gain, states_between
from fitting.legs.smooth import SmoothCurve
from fitting.signal.leaps import Indices
from fitting.thresholds import DRIFT, GAP, LEAP, ON_PACE, PARAMETER, SIGNIFICANT

_NOWHERE = np.empty((2, 0))
_STEADY = 8  # states on each side of a corner, which show the pace


def legs_among(states: States, pieces: Sequence[Piece]) -> list[Piece]:
    """The pieces less those that only round a corner, each with the states on its side of the corners."""
    legs, is_open = list(pieces), not states.points.closed
    for count in (4, 3, 2, 1):
        index = 0
        while index < len(legs) - is_open * (count + 1) and len(legs) > count + 1:
            before, *inside, after = (legs[(index + each) % len(legs)] for each in range(count + 2))
            if _is_bend(before, inside, after):
                legs = [
                    x if _is_speck(inside) else _trimmed(x, before, after) for x in legs if x not in inside
                ]
            index += 1
    for index in range(is_open, len(legs) if len(legs) > 1 else 0):
        legs[index - 1], legs[index] = _parted(legs[index - 1], legs[index])
    return [part for leg in legs for part in _one_way(leg)]


def course_through(states: States, pieces: Sequence[Piece]) -> Course:
    """A section for each piece, and for what lies between them."""
    lead, *between = gaps(states, pieces)
    if not pieces:
        return Course(states, _by_steps(states, np.append(lead, lead[: states.points.closed])))
    if isinstance(pieces[0], SmoothCurve) and pieces[0].is_loop:
        return Course(states, [Section(pieces[0], pieces[0].members)])
    sections = _loose_end(states, np.append(lead, pieces[0].members[0]))
    for index, (piece, gap) in enumerate(zip(pieces, between, strict=True)):
        if states.points.closed or index + 1 < len(pieces):
            sections += _Joint(piece, gap, pieces[(index + 1) % len(pieces)]).sections()
        else:
            sections += [
                Section(piece, piece.members),
                *_loose_end(states, np.append(piece.members[-1], gap)),
            ]
    return Course(states, sections)


@dataclass(frozen=True, eq=False)
class _Joint:
    """The end of one piece, the states that no piece has, and the start of the next."""

    before: Piece
    gap: Indices
    after: Piece

    @property
    def states(self) -> States:
        return self.before.states

    @cached_property
    def chain(self) -> Indices:
        return np.concatenate([self.before.members[-1:], self.gap, self.after.members[:1]])

    @cached_property
    def ends(self) -> Array:
        return np.column_stack([self.before.plane[:, -1], self.after.plane[:, 0]])

    @cached_property
    def headings(self) -> Array:
        return np.array([heading(self.before, -1), heading(self.after, 0)])

    @cached_property
    def steps(self) -> Array:
        """On each side, how far the path would go in the time of the joint."""
        sides = self.before.plane[:, -3:], self.after.plane[:, :3]
        return np.array([abs(np.diff(self.states.in_shares(x))).max(initial=1e-12) for x in sides]) * (
            1 + len(self.gap)
        )

    @cached_property
    def noise(self) -> float:
        """How far noise may move a state."""
        errors = self.states.in_shares(self.states.errors[:, :, self.chain[[0, -1]]])
        return SIGNIFICANT * float(np.sqrt((abs(errors) ** 2).sum(axis=0).max()))

    @cached_property
    def corner(self) -> Array | None:
        """Where the curves cross, if the path can have gone there and back in the time."""
        corner = meeting(self.before, self.after, self.ends.mean(axis=1))
        if corner is None:
            return None
        reaches, (first, last) = self._reaches(corner), self.states.in_shares(self.ends)
        slack = min(
            self.noise / abs(np.sin(np.angle(self.headings[1] / self.headings[0]))), self.noise + DRIFT
        )
        is_named = isinstance(self.before, Curve) and isinstance(self.after, Curve)
        most = (LEAP if is_named else 1 + ON_PACE) * max(*self.steps, abs(last - first))
        is_near = reaches.min() > -slack * is_named and reaches.sum() < most + slack * is_named
        return (
            corner
            if is_near and not (self._is_outside(corner) or self._outruns_piston(corner, slack))
            else None
        )

    def sections(self) -> list[Section]:
        """The piece before, and whatever follows it."""
        own = Section(self.before, self.before.members)
        if self.corner is not None and self._is_on_pace(self.corner):
            return self._through(own, self.corner)
        steps = _by_steps(self.states, self.chain)
        span = abs(np.diff(self.states.in_shares(self.ends))[0])
        is_smooth = isinstance(self.before, SmoothCurve) or isinstance(self.after, SmoothCurve)
        turns = abs(np.angle(np.diff(self.states.in_shares(self.ends)) / self.headings))
        is_clear = span > (PARAMETER**2 if self.corner is not None else 2) * self.noise
        is_clear &= not (is_smooth and turns.max() < 1)
        if is_clear and all(each.curve for each in steps) and not self._runs_on(steps):
            # Unless the step fits beyond chance, rows may have been lost round a corner that is further off.
            far = meeting(self.before, self.after, self.ends.mean(axis=1)) if len(steps) == 1 else None
            if far is None or span > PARAMETER**2 * self.noise or not 0 < self._reaches(far).min() < DRIFT:
                return [own, *steps]
            return [own, replace(steps[0], doubts=(far[:, None],))]
        if self.corner is not None:
            return self._through(own, self.corner)
        if not is_smooth and (hidden := self._hidden()):
            return [replace(own, corner=hidden[0]), hidden[1]]
        is_jog = is_smooth or (turns.min() < 1 and span < DRIFT)
        if span < 2 * self.noise or (is_jog and span < LEAP * self.steps.max()):
            loose = self.states.plane[:, self.gap]
            return [own, Section(None, self.gap, loose=loose, doubts=self._other_ways(), is_leg=False)]
        return [own, *steps]

    def _through(self, own: Section, corner: Array) -> list[Section]:
        """States that cut the corner round it off. A stray one lies elsewhere, and is passed by."""
        if len(self.gap) < 2:
            return [replace(own, corner=corner, may_be_cut=self._is_a_leg_too())]
        # They are averaged as far as the bend allows, since the heat of mere jitter is not real.
        span = abs(self.states.scaled[self.gap, None] - self.states.in_shares(self.ends)).max()
        groups = np.array_split(self.gap, int(np.clip(3 * (span / self.noise) ** (1 / 3), 1, len(self.gap))))
        loose = np.column_stack([self.states.plane[:, each].mean(axis=1) for each in groups])
        return [
            own,
            Section(None, self.gap, loose=loose, doubts=(corner[:, None],), is_leg=False, apex=corner),
        ]

    def _is_a_leg_too(self) -> bool:
        """Whether the one step across the corner follows a third law, as in a log of one sample a step."""
        if len(self.gap) or abs(np.diff(self.states.in_shares(self.ends))[0]) < 2 * self.noise:
            return False
        steps = _by_steps(self.states, self.chain)
        return steps[0].curve is not None and not self._runs_on(steps)

    def _reaches(self, place: Array) -> Array:
        """How far the path goes on to a place, and then from there."""
        offsets = (self.states.in_shares(place) - self.states.in_shares(self.ends)) * [1, -1]
        return abs(offsets) * np.sign((offsets / self.headings).real)

    def _is_on_pace(self, place: Array) -> bool:
        return bool((np.maximum(self._reaches(place) - self.noise, 0) / self.steps).sum() < 1 + ON_PACE)

    def _outruns_piston(self, corner: Array, slack: float) -> bool:
        """A piston that goes to and fro at one steady speed shows where it turns. No corner lies beyond."""
        sides = [self.before.members[-_STEADY:], self.after.members[:_STEADY]]
        if min(map(len, sides)) < 3 or self.headings.real.prod() >= 0 or len(self.gap):
            return False
        times, V = (
            np.arange(sum(map(len, sides))) - len(sides[0]) + 0.5,
            np.exp(self.states.plane[0, np.concatenate(sides)]),
        )
        design = np.column_stack([times**0, abs(times), np.sign(times), times**2])
        (turn, speed, *_), (squares,), *_ = np.linalg.lstsq(design, V)
        sigma, scatter = (
            self.noise / SIGNIFICANT * self.states.points.ranges[0] * V.mean(),
            (squares / len(V)) ** 0.5,
        )
        doubt = sigma * slack / self.noise / min(len(self.before.members), len(self.after.members)) ** 0.5
        beyond = (turn - np.exp(corner[0])) * np.sign(speed)
        is_steady = scatter < max(1.5 * sigma, abs(speed) / 100) and abs(speed) > sigma
        return bool(is_steady and beyond > 3 * np.hypot(max(sigma, scatter) * 0.75, doubt))

    def _is_outside(self, corner: Array) -> bool:
        """Whether V or P is further beyond all that the two pieces show than its steps and noise allow."""
        around = np.concatenate([self.before.members[-3:], self.gap, self.after.members[:3]])
        plane = self.states.plane[:, np.concatenate([self.before.members, self.gap, self.after.members])]
        sigma = np.sqrt((self.states.errors[:, :, around] ** 2).sum(axis=1).max(axis=1))
        allowed = LEAP * (
            abs(np.diff(self.states.plane[:, around])).max(axis=1) * (1 + len(self.gap)) + SIGNIFICANT * sigma
        )
        return bool((np.maximum(plane.min(axis=1) - corner, corner - plane.max(axis=1)) > allowed).any())

    def _runs_on(self, steps: list[Section]) -> bool:
        """Whether a step only continues a neighbour, whose corner is then on a sample."""
        laws = [getattr(each, "law", None) for each in (self.before, *(x.curve for x in steps), self.after)]
        return any(one is other for one, other in pairwise(laws))

    def _hidden(self) -> tuple[Array | None, Section] | None:
        """A leg without parameters from one end to the other's curve, which then takes just the step."""
        options = []
        for side, law in ((side, law) for side in (0, -1) for law in laws_of(self.states.gas)):
            if not law.free and not len(self.gap):
                curve = fit_curve(law, self.states, self.chain[[side]])
                near = self.ends[:, -1 - side]
                corner = meeting(self.before, curve, near) if side else meeting(curve, self.after, near)
                if corner is not None:
                    reach, step = self._reaches(corner)[-1 - side], self.steps[-1 - side]
                    extent = abs(self.states.in_shares(corner - self.ends[:, side]))
                    if abs(reach - step) < 2 * ON_PACE * step + self.noise and extent > self.noise:
                        options.append(
                            (
                                abs(reach / step - 1) + law.rank * side * -0.1 + (law.path.holds != "V"),
                                side,
                                curve,
                                corner,
                            )
                        )
        if not options:
            return None
        _, side, curve, corner = min(options, key=lambda option: option[0])
        ends = (corner, self.ends[:, 1]) if side else (self.ends[:, 0], corner)
        return ends[0], Section(
            curve, self.chain, ends[1], doubts=(_NOWHERE, *self._other_ways()), hidden=True
        )

    def _other_ways(self) -> tuple[Array, ...]:
        """Either piece may have gone on for the whole step."""
        ways = self.headings * self.steps * [1, -1] / (1 + len(self.gap))
        places = self.ends + np.array([ways.real, ways.imag]) * self.states.points.ranges[:2, None]
        inside = self.states.plane[:, self.gap]
        return np.hstack([places[:, :1], inside]), np.hstack([inside, places[:, 1:]])


def _by_steps(states: States, chain: Indices) -> list[Section]:
    """Each step as a leg: that of a law without parameters if one fits, or else one that is unknown."""
    laws, sections = [law for law in laws_of(states.gas) if not law.free], []
    for pair in map(np.array, pairwise(chain)):
        # Among several short steps, one would fit some law by chance.
        is_long = len(chain) == 2 or abs(np.diff(states.scaled[pair])[0]) > PARAMETER**2 * states.points.level
        curve, plane = cheapest(laws, states, pair) if is_long else None, states.plane[:, pair]
        if curve and curve.residuals @ curve.residuals < PARAMETER:
            sections.append(Section(curve, pair))
        else:
            stairs = tuple(np.insert(plane, 1, [plane[0, x], plane[1, 1 - x]], axis=1) for x in (0, 1))
            sections.append(Section(None, pair, loose=plane, doubts=stairs))
    return sections


def _loose_end(states: States, chain: Indices) -> list[Section]:
    """States before an open path's first piece or after its last. If they go nowhere, they are no leg."""
    span = abs(states.scaled[chain] - states.scaled[chain[0]]).max()
    if len(chain) < 2:
        return []
    sections = _by_steps(states, chain)
    is_leg = span > DRIFT / 2 or (sections[0].curve and span > PARAMETER**2 * states.points.level)
    return sections if is_leg else [Section(None, chain, loose=states.plane[:, chain], is_leg=False)]


def _is_bend(before: Piece, inside: Sequence[Piece], after: Piece) -> bool:
    """Whether some pieces only round the corner of two named ones. If these meet, a speck does too."""
    if not (isinstance(before, Curve) and isinstance(after, Curve)):
        return False
    is_smooth = all(isinstance(x, SmoothCurve) for x in inside) and 3 * sum(map(length, inside)) < length(
        before
    ) + length(after)
    is_cheaper = is_smooth or _is_speck(inside) or rounding_gain(before, *inside, after) > 0
    return is_cheaper and _Joint(before, states_between(before, after), after).corner is not None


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
    turn = heading(after, 0) / heading(before, -1)
    if turn.real > 0 or min(len(before.members), len(after.members)) < 8:
        return before, after
    members, cut = np.append(before.members, after.members), len(before.members)
    advance = (states.scaled[members] / (heading(before, -1) - heading(after, 0))).real
    window = slice(cut // 2, cut + len(after.members) // 2)
    peak = window.start + 1 + int(np.convolve(advance[window], [1, 1, 1], "valid").argmax())
    if abs(peak + 0.5 - cut) < 2:
        return before, after
    parted = before.on(states, members[:peak]), after.on(states, members[peak:])
    return (
        parted
        if sum(each.cost for each in parted) < before.cost + after.cost + PARAMETER
        else (before, after)
    )


def _one_way(piece: Piece) -> Iterator[Piece]:
    """A piece that turns back along its own curve is two legs."""
    track = piece.states.scaled[piece.members]
    advance = (track / ((track[abs(track - track[0]).argmax()] - track[0]) or 1)).real
    retreat = np.maximum.accumulate(advance) - advance
    least = 6 * SIGNIFICANT * piece.states.points.level / abs(track - track[0]).max()
    turn = int(advance[: (retreat > least).argmax() + 1].argmax())
    turn = turn or int(advance.argmin())
    if (
        not isinstance(piece, Curve)
        or retreat.max() <= least
        or not piece.size <= turn < len(track) - piece.size - 1
    ):
        yield piece
    else:
        yield piece.on(piece.states, piece.members[: turn + 1])
        yield from _one_way(piece.on(piece.states, piece.members[turn + 1 :]))
