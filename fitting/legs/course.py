"""The fitted path as one continuous curve, along which work and heat are summed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cycles.trace import Array
from fitting.gas.states import States
from fitting.legs.curves import Curve
from fitting.legs.merging import Piece
from fitting.signal.leaps import Indices
from fitting.signal.work import step_works

_NEWTON_STEPS, _ON_CURVE = 8, 1e-10


@dataclass(frozen=True, eq=False)
class Section:
    """A `curve` through the states at `members`, or else chords through the places `loose`.

    It ends at `corner` if it meets the next curve. `doubts` are other ways that the samples leave open.
    One that is no leg joins two legs, and has an `apex` if it rounds their corner. A `hidden` leg lies
    within one step. A corner `may_be_cut` if the step across it follows a law too.
    """

    curve: Piece | None
    members: Indices
    corner: Array | None = None
    loose: Array | None = None
    doubts: tuple[Array, ...] = ()
    is_leg: bool = True
    apex: Array | None = None
    hidden: bool = False
    may_be_cut: bool = False

    @property
    def plane(self) -> Array:
        """ln V and ln P of its own points."""
        return self.curve.plane if self.curve else self.loose  # type: ignore[return-value]


@dataclass(frozen=True, eq=False)
class Course:
    """`sections` in order. On a loop the last leads to the first."""

    states: States
    sections: Sequence[Section]

    @property
    def doubted(self) -> int:
        """The number of sections whose way the samples leave open."""
        return sum(bool(each.doubts) for each in self.sections)

    def traced(self, count: int) -> list[Array]:
        """Each section as ln V and ln P at `count` places, or at its loose ones."""
        return [self._traced(index, count) for index in range(len(self.sections))]

    def plane(self, count: int) -> Array:
        """The whole course. A loop ends on its first place."""
        plane = np.hstack(self.traced(count))
        return np.hstack([plane, plane[:, :1]]) if self.states.points.closed else plane

    def heats(self, count: int) -> Array:
        """dQ = dU + P dV on each small step, in J. Round a loop they add up to the work."""
        gas, plane = self.states.gas, self.plane(count)
        V, _, T = gas.state(plane)
        return np.diff(gas.at(gas.substance.energy, T, V)) + step_works(plane) + gas.offsets[1] * np.diff(V)

    def ends(self, index: int) -> tuple[Array, Array]:
        """Where a leg starts and stops. A rounded corner counts as sharp."""
        return self._end(index, -1), self._end(index, 1)

    def _end(self, index: int, side: int) -> Array:
        own, count, edge = self.sections[index], len(self.sections), -(side > 0)
        if not (self.states.points.closed or 0 <= index + side < count):
            return own.plane[:, edge]
        beside = self.sections[(index + side) % count]
        for corner in ((own if side > 0 else beside).corner, beside.apex):
            if corner is not None:
                return corner
        # A leg that follows no law goes on to the law next to it.
        beyond = beside if beside.is_leg else self.sections[(index + 2 * side) % count]
        goes_on = isinstance(beyond.curve, Curve) and not isinstance(own.curve, Curve)
        is_next = beside.is_leg or self.states.points.closed or 0 <= index + 2 * side < count
        return beyond.plane[:, -1 - edge] if goes_on and is_next else own.plane[:, edge]

    def with_curves(self, states: States, curves: Sequence[Piece | None]) -> "Course":
        """The course through other curves, whose corners are found again."""
        sections = []
        for own, curve, following in zip(self.sections, curves, [*curves[1:], curves[0]], strict=True):
            has_moved = own.corner is not None and curve is not None and following is not None
            corner = meeting(curve, following, own.corner) if has_moved else own.corner  # type: ignore[arg-type]
            sections.append(replace(own, curve=curve, corner=own.corner if corner is None else corner))
        return Course(states, sections)

    def deviations(self) -> Iterator["Course"]:
        """The course, off by each independent standard error of each curve."""
        curves = [each.curve for each in self.sections]
        for index, curve in enumerate(curves):
            for moved in curve.deviations() if curve else ():
                yield self.with_curves(self.states, [*curves[:index], moved, *curves[index + 1 :]])

    def alternatives(self) -> Iterator[list["Course"]]:
        """For each section that is in doubt, the courses that go its other ways."""
        for index, own in enumerate(self.sections):
            sections = list(self.sections)
            if own.may_be_cut:
                yield [Course(self.states, [replace(x, corner=None) if x is own else x for x in sections])]
            sections[index - 1] = replace(sections[index - 1], corner=None)
            others = [Section(None, own.members, loose=way) for way in own.doubts]
            if others:
                yield [Course(self.states, [*sections[:index], x, *sections[index + 1 :]]) for x in others]

    def _traced(self, index: int, count: int) -> Array:
        own, before = self.sections[index], self.sections[index - 1].corner
        if own.curve is None:
            return own.plane
        if not isinstance(own.curve, Curve):
            last = own.curve.places[0] + 2 if own.curve.is_loop else own.curve.places[-1]
            return own.curve.at(np.linspace(own.curve.places[0], last, count * (1 + own.curve.size // 8)))
        start = own.plane[:, 0] if before is None else before
        return along(own.curve, start, own.plane[:, -1] if own.corner is None else own.corner, count)


def along(curve: Curve, start: Array, stop: Array, count: int) -> Array:
    """Places on a curve, found from the chord between two of them."""
    chord = stop - start
    plane, across = (
        start[:, None] + np.outer(chord, np.linspace(0, 1, count)),
        np.array([chord[1], -chord[0]]),
    )
    for _ in range(_NEWTON_STEPS if abs(chord).max() > _ON_CURVE else 0):
        miss = curve.miss(plane)
        change = np.outer(
            across, np.nan_to_num(miss[0] / (across @ miss[1:]), posinf=0, neginf=0).clip(-0.2, 0.2)
        )
        plane = plane - change
        if abs(change).max() < _ON_CURVE:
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
        if abs(change).max() < 100 * _ON_CURVE:
            return near
    return None


def _miss(piece: Piece, place: Array, end: int) -> Array:
    if isinstance(piece, Curve):
        return piece.miss(place[:, None])[:, 0]
    normal = piece.tangents[::-1, end] * [1, -1]
    return np.array([normal @ (place - piece.plane[:, end]), *normal])
