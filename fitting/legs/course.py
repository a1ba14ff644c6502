"""The fitted path as one continuous curve, along which work and heat are summed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cycles.trace import Array
from fitting.gas.states import States
from fitting.legs.curves import Curve
from fitting.legs.pieces import Piece
from fitting.signal.leaps import Indices
from fitting.signal.work import step_works
from fitting.thresholds import MOST_LEGS

_NEWTON_STEPS = 8
_LAST_STEP = 1e-7  # in ln V and ln P. Newton's next would be lost in round-off.


@dataclass(frozen=True, eq=False)
class Section:
    """A `curve` through the states at `members`, or else chords through the places `loose`.

    It ends at `corner` if it meets the next curve. `doubts` are other ways that the samples leave open.
    One that is no leg joins two legs, and has an `apex` if it rounds their corner. A `hidden` leg lies
    within one step. `shortcuts` are ways that the path may have gone in place of its corner.
    """

    curve: Piece | None
    members: Indices
    corner: Array | None = None
    loose: Array | None = None
    doubts: tuple[Array, ...] = ()
    is_leg: bool = True
    apex: Array | None = None
    hidden: bool = False
    shortcuts: tuple[Array, ...] = ()

    @property
    def plane(self) -> Array:
        """ln V and ln P of its own points."""
        return self.curve.plane if self.curve else self.loose  # type: ignore[return-value]

    def traced(self, start: Array | None, count: int) -> Array:
        """ln V and ln P at about `count` places, from the corner `start` if there is one."""
        if (curve := self.curve) is None:
            return self.plane
        if (key := (count, None if start is None else start.tobytes())) in self._traces:
            return self._traces[key]
        if isinstance(curve, Curve):
            stop = self.plane[:, -1] if self.corner is None else self.corner
            self._traces[key] = along(curve, self.plane[:, 0] if start is None else start, stop, count)
        else:
            last = curve.places[0] + 2 if curve.is_loop else curve.places[-1]
            self._traces[key] = curve.at(np.linspace(curve.places[0], last, count * (1 + curve.size // 8)))
        return self._traces[key]

    @cached_property
    def _traces(self) -> dict[object, Array]:
        """Courses that differ in one curve share all their other sections, which are traced once."""
        return {}


@dataclass(frozen=True, eq=False)
class Course:
    """`sections` in order. On a loop the last leads to the first."""

    states: States
    sections: Sequence[Section]

    @property
    def doubted(self) -> int:
        """The number of sections whose way the samples leave open."""
        return sum(bool(each.doubts) for each in self.sections)

    @property
    def is_too_long(self) -> bool:
        """Whether it has more legs than a fit may have, so that some were thinned out before it."""
        return sum(each.is_leg for each in self.sections) > MOST_LEGS

    @cached_property
    def span(self) -> float:
        """The range of V over the corners."""
        ends = [self.ends(index) for index, each in enumerate(self.sections) if each.is_leg]
        return float(np.ptp(np.exp(ends)[..., 0]))

    def traced(self, count: int) -> list[Array]:
        """Each section as ln V and ln P at `count` places, or at its loose ones."""
        return [own.traced(self.sections[index - 1].corner, count) for index, own in enumerate(self.sections)]

    def plane(self, count: int) -> Array:
        """The whole course. A loop ends on its first place."""
        plane = np.hstack(self.traced(count))
        return np.hstack([plane, plane[:, :1]]) if self.states.points.closed else plane

    def heats(self, count: int) -> Array:
        """dQ = dU + P dV on each small step, in J. Round a loop they add up to the work."""
        gas, plane = self.states.gas, self.plane(count)
        V, _, T = gas.state(plane)
        works = gas.sign * (step_works(plane) + gas.offsets[1] * np.diff(V))
        return np.diff(gas.at(gas.substance.energy, T, V)) + works

    def ends(self, index: int) -> tuple[Array, Array]:
        """Where a leg starts and stops. A rounded corner counts as sharp."""
        return self._end(index, -1), self._end(index, 1)

    def _end(self, index: int, side: int) -> Array:
        own, count, edge = self.sections[index], len(self.sections), -(side > 0)
        if not (self.states.points.closed or 0 <= index + side < count):
            return own.plane[:, edge]
        if getattr(own.curve, "is_loop", False):
            return own.plane[:, 0]
        beside = self.sections[(index + side) % count]
        for corner in ((own if side > 0 else beside).corner, beside.apex):
            if corner is not None:
                return corner
        # A leg that follows no law goes on to the law next to it.
        beyond = beside if beside.is_leg else self.sections[(index + 2 * side) % count]
        goes_on = isinstance(beyond.curve, Curve) and not isinstance(own.curve, Curve)
        is_next = beside.is_leg or self.states.points.closed or 0 <= index + 2 * side < count
        return beyond.plane[:, -1 - edge] if goes_on and is_next else own.plane[:, edge]

    def with_curves(self, states: States, curves: Mapping[int, Piece]) -> "Course":
        """The course with other curves for the sections of these numbers. Their corners are found again."""
        sections, count = list(self.sections), len(self.sections)
        for index, curve in curves.items():
            sections[index] = replace(sections[index], curve=curve)
        for index in {*curves, *((each - 1) % count for each in curves)}:
            own, following = sections[index], sections[(index + 1) % count].curve
            if own.corner is not None and own.curve and following:
                corner = meeting(own.curve, following, own.corner)
                sections[index] = own if corner is None else replace(own, corner=corner)
        return Course(states, sections)

    @cached_property
    def deviations(self) -> list["Course"]:
        """The course, off by each independent standard error of each curve."""
        curves = [(index, each.curve) for index, each in enumerate(self.sections) if each.curve]
        return [self.with_curves(self.states, {index: x}) for index, own in curves for x in own.deviations()]

    def alternatives(self) -> Iterator[list["Course"]]:
        """For each section that is in doubt, the courses that go its other ways."""
        for index, own in enumerate(self.sections):
            if own.shortcuts:
                yield [self._by_way(way, index, index + 1) for way in own.shortcuts]
            if own.doubts:
                yield [self._by_way(way, index - 1, index + 1) for way in own.doubts]

    def _by_way(self, way: Array, last: int, following: int) -> "Course":
        """The course that leaves one section short of its corner, and goes by chords to another."""
        sections = list(self.sections)
        sections[last] = replace(sections[last], corner=None)
        sections[last + 1 : following] = [Section(None, sections[last].members, loose=way)]
        return Course(self.states, sections)


def along(curve: Curve, start: Array, stop: Array, count: int) -> Array:
    """Places on a curve, found from the chord between two of them."""
    chord = stop - start
    plane, across = (
        start[:, None] + np.outer(chord, np.linspace(0, 1, count)),
        np.array([chord[1], -chord[0]]),
    )
    for _ in range(_NEWTON_STEPS if abs(chord).max() > _LAST_STEP else 0):
        miss = curve.miss(plane)
        change = np.outer(
            across, np.nan_to_num(miss[0] / (across @ miss[1:]), posinf=0, neginf=0).clip(-0.2, 0.2)
        )
        plane = plane - change
        if abs(change).max() < _LAST_STEP:
            break
    return plane


def meeting(before: Piece, after: Piece, near: Array) -> Array | None:
    """Where two curves cross, by Newton's method. A smooth one goes on along its tangent."""
    for _ in range(_NEWTON_STEPS):
        (f, fx, fy), (g, gx, gy) = _miss(before, near, -1), _miss(after, near, 0)
        change = np.array([f * gy - g * fy, g * fx - f * gx]) / (fx * gy - fy * gx)
        if not abs(change).max() < 3:
            return None
        near = near - change
        if abs(change).max() < _LAST_STEP:
            return near
    return None


def _miss(piece: Piece, place: Array, end: int) -> Array:
    if isinstance(piece, Curve):
        return piece.miss(place[:, None])[:, 0]
    normal = piece.tangents[::-1, end] * [1, -1]
    return np.array([normal @ (place - piece.plane[:, end]), *normal])
