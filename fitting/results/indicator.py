"""What an engine's indicator diagram shows: work, frequency and power."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cycles.account import Block, Formula
from cycles.trace import Array
from fitting.legs.course import Course
from fitting.legs.curves import Curve
from fitting.legs.portions import Portion
from fitting.results.four_stroke import FourStroke, firing_of, measure_four_stroke
from fitting.results.measuring import measured
from fitting.signal.frequency import frequency_of
from fitting.signal.loops import is_sparse
from fitting.signal.record import Record, running_mean
from fitting.signal.work import loop_work, step_works
from fitting.thresholds import EXACT, MOST_NOISE, MOST_POINTS

_TRACED = 129  # places on each leg


@dataclass(frozen=True, eq=False)
class Indicator:
    """`works` holds the work done by the gas in each loop, or along an open path; in J if `has_units`."""

    loops: int
    works: Array
    has_units: bool
    frequency: float | None
    four_stroke: FourStroke | None
    work_stderr: float | None = None

    @property
    def work(self) -> float:
        return float(self.works.mean())

    @property
    def spread(self) -> float | None:
        """The standard deviation of the work from loop to loop."""
        return float(self.works.std(ddof=1)) if self.loops > 1 else None

    @property
    def power(self) -> float | None:
        """Work per loop times loops per second, in W."""
        return self.work * self.frequency if self.frequency and self.has_units else None

    def blocks(self) -> list[Block]:
        unit = "J" if self.has_units else "(in the units of P times V)"
        is_uncertain = self.work_stderr and self.work_stderr > EXACT * abs(self.work)
        error = f"± {self.work_stderr:.2g} " if is_uncertain else ""
        figures = [
            ("Whole loops", self.loops or None, ""),
            ("Work per loop" if self.loops else "Work along the open path", self.work, error + unit),
            ("Standard deviation between loops", self.spread, unit),
            ("Loops a second", self.frequency, "Hz"),
            ("Power", self.power, "W"),
        ]
        shown = [Formula(label, None, value, unit, 6) for label, value, unit in figures if value is not None]
        return [*shown, *(self.four_stroke.blocks(self.has_units) if self.four_stroke else [])]

    def to_json(self) -> dict[str, Any]:
        return {
            "loops": self.loops,
            "work": self.work,
            "work_stderr": self.work_stderr,
            "work_unit": "J" if self.has_units else None,
            "work_spread": self.spread,
            "frequency": self.frequency,
            "power": self.power,
            "four_stroke": self.four_stroke.to_json() if self.four_stroke else None,
        }


def measure(record: Record, loops: Sequence[range], portions: Sequence[Portion]) -> Indicator:
    """The figures of the `loops` of a record, or of its open path if there are none."""
    has_units = record.trace.has_units
    if not loops:
        firing = firing_of(record, range(len(record)), closed=False)
        work = sum(_open_work(record, each) for each in portions)
        return Indicator(
            0, np.array([work]), has_units, None, firing and measure_four_stroke(record, [firing], None)
        )
    works = portions[0].gas.sign * _loop_works(record, loops, portions[0])
    is_engine = firing_of(record, loops[len(loops) // 2], closed=True)
    firings = [each for loop in loops if (each := firing_of(record, loop, closed=True))] if is_engine else []
    engine = measure_four_stroke(record, firings, float(works.mean())) if firings else None
    error = _work_error(portions[0], works) if is_sparse(loops) else None
    return Indicator(len(loops), works, has_units, frequency_of(record, loops), engine, error)


def _work_error(portion: Portion, works: Array) -> float:
    """That of the fitted loop, whose shape all loops are taken to share, and that of their mean."""
    V, P = portion.record.values[:2, portion.stretch]
    if portion.states.points.level >= MOST_NOISE:  # Corners passed for noise, so any step may hide one.
        return float(np.linalg.norm((V - np.roll(V, 1)) * (P - np.roll(P, 1))) / 2)
    size = np.ptp(V) * np.ptp(P)
    share = measured(portion, lambda course, count: step_works(course.plane(count)).sum() / size).stderr
    return float(np.hypot(size * (share or 0), works.std() / len(works) ** 0.5))


def _open_work(record: Record, portion: Portion) -> float:
    """From the first sample's volume to the last's."""
    gas, rows = portion.gas, np.array([portion.stretch[0], portion.stretch[-1]])
    volumes = np.exp(record.logs[0, rows])
    if portion.is_approximate:
        work = step_works(record.logs[:2, portion.stretch]).sum()
    else:
        # A course ends on the mean of a bin, or slides along a smooth curve, so the samples may show more.
        ends, pressures = np.exp(portion.course.plane(2)[:, [0, -1]])
        volumes = np.where(abs(volumes / ends - 1) > 2 * record.sigma(rows)[0], volumes, ends)
        work = _along(portion.course) + np.diff(pressures * (volumes - ends))[0]
    return float(gas.sign * (work + (gas.offsets[1] - record.lifts[1]) * np.diff(volumes)[0]))


def _along(course: Course) -> float:
    """The work along a course. Chords miss by the square of their length, so two sums extrapolate to none."""
    fine, coarse = (step_works(course.plane(count)).sum() for count in (_TRACED, (_TRACED + 1) // 2))
    return float(fine + (fine - coarse) / 3)


def _loop_works(record: Record, loops: Sequence[range], portion: Portion) -> Array:
    """Each loop's samples, through the fitted corners, and with the bow that the fitted curves have between.

    Dense noisy samples are averaged first, since their jitter encloses areas that grow with their number.
    """
    course, points = portion.course, portion.states.points
    is_one_loop = portion.record is not record or portion.stretch in loops
    if is_sparse(loops) and is_one_loop and points.level < MOST_NOISE:
        return _along(course) + _beyond_fitted(record, loops, portion)
    curves = [each.curve for each in course.sections]
    is_known = all(isinstance(each, Curve) for each in curves) or (len(curves) == 1 and curves[0])
    if len(loops) == 1 and not portion.is_approximate and is_known:
        return np.array([_along(course)])
    noise = (record.sigma(points.positions)[:2] / points.ranges[:2, None]).mean(axis=1).min()
    plane = running_mean(record.logs[:2], min(int(noise * len(loops[0]) / 3), len(loops[0]) // MOST_POINTS))
    # Chords will do where the fitted curves are rough, are not those of one loop, or lie among dense samples.
    if portion.is_approximate or not is_one_loop or len(portion.stretch) > 5 * MOST_POINTS:
        so_far = np.append(0, np.cumsum(step_works(plane)))
        first, last = np.array([(loop[0], loop[-1]) for loop in loops]).T
        return so_far[last] - so_far[first] + step_works(plane[:, np.column_stack([last, first])])[:, 0]
    corners = np.reshape([each.corner for each in course.sections if each.corner is not None], (-1, 2)).T
    fitted = np.hstack([each.plane for each in course.sections])
    bow = (_along(course) - loop_work(fitted, corners)) * min(len(points) / len(portion.stretch), 1) ** 2
    return np.array([loop_work(plane[:, loop.start : loop.stop], corners) for loop in loops]) + bow


def _beyond_fitted(record: Record, loops: Sequence[range], portion: Portion) -> Array:
    """The work of each loop beyond that of the fitted ones, by how far its samples lie off their course."""
    plane, in_shares = portion.course.plane(_TRACED // 4), portion.states.in_shares
    starts, chords = in_shares(plane[:, :-1]), np.diff(in_shares(plane)) + 1e-100

    def beyond(loop: range) -> float:
        own = record.logs[:2, [*loop[:-1], loop[0]]]
        offsets = in_shares(own)[:, None] - starts
        shares = (offsets / chords).real.clip(0, 1)
        steps = abs(offsets - shares * chords).argmin(axis=1)
        nearest = plane[:, steps] + shares[range(len(steps)), steps] * np.diff(plane)[:, steps]
        return float(step_works(own).sum() - step_works(nearest).sum())

    works = np.array([beyond(loop) for loop in loops])
    is_fitted = np.isin(record.rows, portion.record.rows[portion.stretch])
    return works - works[[is_fitted[loop[1:-1]].any() for loop in loops]].mean()
