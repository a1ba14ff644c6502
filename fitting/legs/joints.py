"""What the path does between one piece and the next.

Mostly their curves cross within the step between them. Otherwise that step is a leg, or hides one.
Lengths are shares of the ranges.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from cycles.trace import Array
from fitting.gas.states import States
from fitting.legs.course import Section, meeting
from fitting.legs.curves import Curve, cheapest, fit_curve
from fitting.legs.laws import laws_of
from fitting.legs.pieces import Piece, heading
from fitting.signal.leaps import Indices
from fitting.thresholds import BEYOND_CHANCE, DRIFT, LEAP, ON_PACE, PARAMETER, SHARP, SIGNIFICANT

_CHORD = np.empty((2, 0))  # The way that goes straight from one piece to the next.
_STEADY = 8  # states on each side of a corner, which show the piston's pace


class _Hidden(NamedTuple):
    """A leg within one step. `corners` holds its start and its stop as columns."""

    cost: float
    curve: Curve
    corners: Array


@dataclass(frozen=True, eq=False)
class Joint:
    """The end of one piece, the states that no piece has, and the start of the next."""

    before: Piece
    gap: Indices
    after: Piece

    def sections(self) -> list[Section]:
        """The piece before, and whatever follows it."""
        own, corner = Section(self.before, self.before.members), self.corner
        if corner is not None and self._is_on_pace(corner):
            return self._through(own, corner)
        if self._are_steps_legs:
            return self._along_steps(own)
        hidden = self._hidden() if self._is_named else None
        if corner is not None:
            return self._through(own, corner, *([hidden.corners] if hidden else []))
        if hidden:
            (start, stop), ways = hidden.corners.T, (_CHORD, *self._other_ways())
            return [
                replace(own, corner=start),
                Section(hidden.curve, self._chain, stop, doubts=ways, hidden=True),
            ]
        is_jog = not self._is_named or (self._turns.min() < SHARP and self._span < DRIFT)
        if self._span < 2 * self._noise or (is_jog and self._span < LEAP * self._paces.max()):
            loose = self._states.plane[:, self.gap]
            return [own, Section(None, self.gap, loose=loose, doubts=self._other_ways(), is_leg=False)]
        return [own, *self._steps]

    @cached_property
    def corner(self) -> Array | None:
        """Where the curves cross, if the path can have gone there and back in the time."""
        if (corner := self._crossing) is None:
            return None
        # Noise moves the crossing of two laws the further, the more nearly they are parallel.
        sine = abs(np.sin(np.angle(self._headings[1] / self._headings[0])))
        slack, reaches = min(self._noise / sine, self._noise + DRIFT), self.reaches(corner)
        most = (LEAP if self._is_named else 1 + ON_PACE) * max(*self._paces, self._span)
        is_near = reaches.min() > -slack * self._is_named and reaches.sum() < most + slack * self._is_named
        return (
            corner
            if is_near and not (self._is_outside(corner) or self._outruns_piston(corner, slack))
            else None
        )

    def reaches(self, place: Array) -> Array:
        """How far the path goes on to a place, and then from there. Going back counts as negative."""
        offsets = (self._states.in_shares(place) - self._states.in_shares(self._ends)) * [1, -1]
        return abs(offsets) * np.sign((offsets / self._headings).real)

    @property
    def _states(self) -> States:
        return self.before.states

    @property
    def _is_named(self) -> bool:
        return isinstance(self.before, Curve) and isinstance(self.after, Curve)

    @cached_property
    def _chain(self) -> Indices:
        return np.concatenate([self.before.members[-1:], self.gap, self.after.members[:1]])

    @cached_property
    def _ends(self) -> Array:
        return np.array([self.before.plane[:, -1], self.after.plane[:, 0]]).T

    @cached_property
    def _crossing(self) -> Array | None:
        return meeting(self.before, self.after, self._ends.mean(axis=1))

    @cached_property
    def _chord(self) -> complex:
        return complex(self._states.in_shares(self._ends[:, 1] - self._ends[:, 0]))

    @property
    def _span(self) -> float:
        return abs(self._chord)

    @cached_property
    def _headings(self) -> Array:
        return np.array([heading(self.before, -1), heading(self.after, 0)])

    @property
    def _turns(self) -> Array:
        """The angle of each piece to the chord."""
        return np.abs(np.angle(self._chord / self._headings))

    @cached_property
    def _paces(self) -> Array:
        """On each side, how far the path would go in the time of the joint."""
        count, paces = 1 + len(self.gap), []
        for plane in (self.before.plane[:, ::-1], self.after.plane):
            # Over as many states as the joint has, lest their noise pass for speed.
            track, lag = self._states.in_shares(plane[:, : count + 2]), min(count, plane.shape[1] - 1) or 1
            paces.append(abs(track[lag:] - track[:-lag]).max(initial=1e-12) * count / lag)
        return np.array(paces)

    @cached_property
    def _noise(self) -> float:
        """How far noise may move a state."""
        errors = self._states.in_shares(self._states.errors[:, :, self._chain[[0, -1]]])
        return SIGNIFICANT * float(np.sqrt((abs(errors) ** 2).sum(axis=0).max()))

    @cached_property
    def _steps(self) -> list[Section]:
        return by_steps(self._states, self._chain)

    @property
    def _are_steps_lawful(self) -> bool:
        """Whether each follows a law, and none only continues a neighbour whose corner is on a sample."""
        curves = [step.curve for step in self._steps]
        laws = [getattr(each, "law", None) for each in (self.before, *curves, self.after)]
        return all(curves) and not any(one is other for one, other in pairwise(laws))

    @property
    def _are_steps_legs(self) -> bool:
        """Where the curves have a corner, only a step that fits a law beyond chance overrules it."""
        is_clear = self._span > (2 if self.corner is None else BEYOND_CHANCE) * self._noise
        return is_clear and (self._is_named or self._turns.max() >= SHARP) and self._are_steps_lawful

    def _along_steps(self, own: Section) -> list[Section]:
        """Steps that are legs meet their neighbours where the curves cross, so that errors carry over."""
        sections, far = [own, *self._steps], self._crossing
        # Unless the step fits beyond chance, rows may have been lost round a corner that is further off.
        is_unsure = far is not None and not len(self.gap) and self._span <= BEYOND_CHANCE * self._noise
        if far is not None and is_unsure and 0 < self.reaches(far).min() < DRIFT:
            sections[1] = replace(sections[1], doubts=(far[:, None],))
        curves = [*(each.curve for each in sections if each.curve), self.after]
        for index, (curve, following) in enumerate(pairwise(curves)):
            corner = meeting(curve, following, end := curve.plane[:, -1])
            if corner is not None and abs(self._states.in_shares(corner - end)) < 2 * self._noise:
                sections[index] = replace(sections[index], corner=corner)
        return sections

    def _through(self, own: Section, corner: Array, *shortcuts: Array) -> list[Section]:
        """States that cut the corner round it off. A stray one lies elsewhere, and is passed by."""
        if len(self.gap) < 2:
            # The one step across the corner may follow a third law, as in a log of one sample a step.
            may_be_leg = not len(self.gap) and self._span >= 2 * self._noise and self._are_steps_lawful
            return [replace(own, corner=corner, shortcuts=(*shortcuts, *[_CHORD] * may_be_leg))]
        # They are averaged as far as the bend allows, since the heat of mere jitter is not real.
        span = abs(self._states.scaled[self.gap, None] - self._states.in_shares(self._ends)).max()
        groups = np.array_split(self.gap, int(np.clip(3 * (span / self._noise) ** (1 / 3), 1, len(self.gap))))
        loose = np.column_stack([self._states.plane[:, each].mean(axis=1) for each in groups])
        return [
            own,
            Section(None, self.gap, loose=loose, doubts=(corner[:, None],), is_leg=False, apex=corner),
        ]

    def _is_on_pace(self, place: Array) -> bool:
        return bool((np.maximum(self.reaches(place) - self._noise, 0) / self._paces).sum() < 1 + ON_PACE)

    def _outruns_piston(self, corner: Array, slack: float) -> bool:
        """A piston that goes to and fro at one steady speed shows where it turns. No corner lies beyond."""
        states, reach = self._states, min(_STEADY, len(self._states) // 4)
        if reach < 3 or self._headings.real.prod() >= 0 or len(self.gap):
            return False
        first, last = self._chain
        around = last + np.arange(-reach, reach)  # The piston's pace does not change with the leg.
        around = (
            around % len(states) if states.points.closed else around[(around >= 0) & (around < len(states))]
        )
        times, V = states.times(around)[:-1], np.exp(states.plane[0, around])
        times -= times[(around == first) | (around == last)].mean()
        design = np.array([times**0, abs(times), np.sign(times), times**2]).T
        turn, speed, *_ = factors = np.linalg.lstsq(design, V)[0]
        sigma, scatter = (
            self._noise / SIGNIFICANT * states.points.ranges[0] * V.mean(),
            np.std(V - design @ factors),
        )
        is_steady = scatter < max(1.5 * sigma, abs(speed) / 100) and abs(speed) > sigma
        of_turn = 0.75 * max(sigma, scatter)  # The standard errors of the turn and of the corner.
        of_corner = (
            sigma * slack / self._noise / min(len(self.before.members), len(self.after.members)) ** 0.5
        )
        return bool(
            is_steady and (turn - np.exp(corner[0])) * np.sign(speed) > 3 * np.hypot(of_turn, of_corner)
        )

    def _is_outside(self, corner: Array) -> bool:
        """Whether V or P is further beyond all that the two pieces show than its steps and noise allow."""
        plane, errors = self._states.plane, self._states.errors
        shown = plane[:, np.concatenate([self.before.members, self.gap, self.after.members])]
        beyond = np.maximum(shown.min(axis=1) - corner, corner - shown.max(axis=1))
        if beyond.max() <= 0:
            return False
        around = np.concatenate([self.before.members[-3:], self.gap, self.after.members[:3]])
        sigma = np.sqrt((errors[:, :, around] ** 2).sum(axis=1).max(axis=1))
        steps = abs(np.diff(plane[:, around])).max(axis=1) * (1 + len(self.gap))
        return bool((beyond > LEAP * (steps + SIGNIFICANT * sigma)).any())

    def _hidden(self) -> _Hidden | None:
        """A leg without parameters from one end to the other's curve, which then takes just the step.

        An isochore is likeliest, since a contact with a reservoir begins with one.
        """
        laws = [law for law in laws_of(self._states.gas) if not law.free and not len(self.gap)]
        options = []
        for side, law in product((0, 1), laws):
            curve, corners = fit_curve(law, self._states, self._chain[[side]]), self._ends.copy()
            first, second = (self.before, curve) if side else (curve, self.after)
            if (corner := meeting(first, second, self._ends[:, 1 - side])) is None:
                continue
            reach, pace = self.reaches(corner)[1 - side], self._paces[1 - side]
            extent, corners[:, 1 - side] = abs(self._states.in_shares(corner - self._ends[:, side])), corner
            is_upright, volumes = law.path.holds == "V", self._states.plane[0]
            # One step is no pace, and nothing shows that the piston went further than in any sample.
            is_shown = len((self.after, self.before)[side].members) > 2 and (
                is_upright or volumes.min() <= corner[0] <= volumes.max()
            )
            if is_shown and abs(reach - pace) < 2 * ON_PACE * pace + self._noise and extent > self._noise:
                cost = abs(reach / pace - 1) + side * law.rank / 10 + (not is_upright)
                options.append(_Hidden(cost, curve, corners))
        return min(options, key=lambda option: option.cost, default=None)

    def _other_ways(self) -> tuple[Array, ...]:
        """Either piece may have gone on for the whole step."""
        ways = self._headings * self._paces * [1, -1] / (1 + len(self.gap))
        places = self._ends + np.array([ways.real, ways.imag]) * self._states.points.ranges[:2, None]
        inside = self._states.plane[:, self.gap]
        return np.hstack([places[:, :1], inside]), np.hstack([inside, places[:, 1:]])


def by_steps(states: States, chain: Indices) -> list[Section]:
    """Each step as a leg: that of a law without parameters if one fits, or else one that is unknown.

    Steps along one curve are one leg.
    """
    laws = [law for law in laws_of(states.gas) if not law.free]
    sections: list[Section] = []
    for pair in map(np.array, pairwise(chain)):
        # Among several short steps, one would fit some law by chance.
        is_long = (
            len(chain) == 2 or abs(np.diff(states.scaled[pair])[0]) > BEYOND_CHANCE * states.points.level
        )
        curve, plane = cheapest(laws, states, pair) if is_long else None, states.plane[:, pair]
        if curve and curve.chi_square < PARAMETER:
            if sections and isinstance(last := sections[-1].curve, Curve) and last.law is curve.law:
                whole = last.on(states, np.append(last.members, pair[1]))
                if whole.chi_square < PARAMETER:
                    sections[-1] = Section(whole, whole.members)
                    continue
            sections.append(Section(curve, pair))
        else:
            stairs = tuple(np.insert(plane, 1, [plane[0, x], plane[1, 1 - x]], axis=1) for x in (0, 1))
            sections.append(Section(None, pair, loose=plane, doubts=stairs))
    return sections
