"""A stretch of a record, fitted from end to end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cycles.inputs.parameters import VOLUME
from cycles.substances import substance
from cycles.trace import Array
from fitting.gas.identification import identify
from fitting.gas.least_squares import moved
from fitting.gas.model import Estimate, Gas, first_guess
from fitting.gas.states import States, states_of
from fitting.legs.corners import course_through, legs_among
from fitting.legs.course import Course
from fitting.legs.curves import Curve, cheapest, fit_curve
from fitting.legs.explanation import Explanation
from fitting.legs.laws import laws_of
from fitting.legs.own.naming import with_own_laws
from fitting.legs.pieces import Piece
from fitting.legs.request import Request
from fitting.legs.search import at_noise, explain
from fitting.legs.smooth import SmoothCurve, fit_smooth
from fitting.signal.noise import Noise
from fitting.signal.points import Points, points_of
from fitting.signal.record import Record
from fitting.thresholds import CLEAN, LIKELY, MOST_NOISE, NOISE_STEP, NOISY, PARAMETER, USUAL_GAMMAS

COEXISTENCE, UNEXPLAINED = "coexistence", "unexplained"
_SHORT = 10  # points. On a leg with fewer, the misfit of a wrong law can pass for the noise.
_ROUND_OFF = 1e-3  # of the least noise: the errors that an exact trace is given


@dataclass(frozen=True, eq=False)
class Portion:
    """The `course` through the positions `stretch` of a record, and the `noise` of its samples.

    Each row of `errors` is an independent standard error of the gas's unknowns `names`. All errors are
    multiplied by `widening`. `label` replaces the names of the legs.
    """

    record: Record
    stretch: range
    course: Course
    noise: Noise
    names: Sequence[str]
    errors: Array
    widening: float
    label: str | None = None
    added: Mapping[str, float] = field(default_factory=dict)  # Offsets that the record already has.

    @property
    def states(self) -> States:
        return self.course.states

    @property
    def is_approximate(self) -> bool:
        return self.states.points.tolerance > CLEAN

    def in_units(self, plane: Array) -> Array:
        """Rows of the true V and P at places in the plane."""
        return (
            np.array(self.states.gas.in_units(plane)) - (self.record.lifts[:2] * [1, self.gas.sign])[:, None]
        )

    @cached_property
    def gas(self) -> Gas:
        """With the `estimates` of its unknowns. An error far beyond an unknown's natural size is None."""
        gas, errors = self.states.gas, np.linalg.norm(self.errors, axis=0) * self.widening
        estimates = {
            name: Estimate(
                gas.values[name] + self.added.get(name, 0), x if x < 1e3 * gas.unknowns[name] else None
            )
            for name, x in zip(self.names, errors.tolist(), strict=True)
        }
        return replace(gas, estimates=estimates)

    @cached_property
    def for_other_gases(self) -> list[Course]:
        """The course, were the gas off by a tenth of each of its errors. More might leave its bounds."""
        named = {
            x: each.curve for x, each in enumerate(self.course.sections) if isinstance(each.curve, Curve)
        }
        courses = []
        for change in self.errors if np.isfinite(self.errors).all() else ():
            states = states_of(self.states.points, moved(self.states.gas, self.names, change / 10))
            courses.append(self.course.with_curves(states, {x: each.on(states) for x, each in named.items()}))
        return courses

    @cached_property
    def renamed(self) -> list[Course]:
        """The course with the law that a short leg would get if a parameter cost only what is likely."""
        courses, states = [], self.states
        if states.points.is_exact:  # Then no misfit has been taken for noise.
            return []
        for index, own in enumerate(each.curve for each in self.course.sections):
            if isinstance(own, Curve) and 2 < len(own.members) < _SHORT and own.chi_square > LIKELY:
                others = filter(None, (cheapest([x], states, own.members) for x in laws_of(states.gas)))
                best = min(own, *others, key=lambda x: x.chi_square + LIKELY * x.size + x.rank)
                if best.law is not own.law:
                    courses.append(self.course.with_curves(states, {index: best}))
        return courses

    @cached_property
    def bolder(self) -> Course | None:
        """The course that is found if a fitted number costs less. In much noise it is just as likely."""
        points = self.states.points
        if points.level < NOISY or self.is_approximate:
            return None
        share = -2 * np.log(min(points.level, 2 * MOST_NOISE)) / PARAMETER
        found = at_noise(replace(points, inflation=share), self.states.gas)
        states = states_of(points, self.states.gas)
        return course_through(states, [each.on(states) for each in legs_among(found.states, found.pieces)])


def fit_portion(
    record: Record, stretch: range, closed: bool, request: Request, has_gas: bool = True
) -> Portion:
    """With `has_gas` false, only laws in P and V alone are tried."""

    def explained(noise: Noise) -> Explanation:
        points = points_of(record, noise, stretch, closed)
        gas, points = identify(record, points, request.named, request.known, request.offsets)
        return explain(points, gas if has_gas else replace(gas, holds=False, follows_T=False, is_rough=True))

    found = explained(record.noise)
    noise = _of_samples(found, record.noise)
    # The first noise judged the gas, and may have been far too small.
    is_refused = has_gas and len(record.logs) > 2 and not found.gas.follows_T
    if is_refused and _ratio(found.states.points, noise, record.noise) > NOISE_STEP:
        found = explained(noise)
        noise = _of_samples(found, record.noise)
    return _finished(record, stretch, found, noise, request)


def fit_plateau(record: Record, stretch: range) -> Portion:
    """A stretch on which liquid and vapour coexist, at one pressure."""
    points = points_of(record, record.noise, stretch, closed=False)
    gas = first_guess(points.levels, substance("ideal"), {}, (), is_named=False)
    states = states_of(points, replace(gas, holds=False))
    law = next(each for each in laws_of(states.gas) if each.path.holds == "P")
    found = Explanation(states, [fit_curve(law, states, np.arange(len(states)))])
    return replace(_finished(record, stretch, found, record.noise, Request()), label=COEXISTENCE)


def _finished(record: Record, stretch: range, found: Explanation, noise: Noise, request: Request) -> Portion:
    """Fit the legs and the gas once more, with the noise that their residuals show."""
    points = found.states.points
    if not (found.is_plain and points.is_exact):
        points = points.with_noise(found.noise)
    states = states_of(points, found.gas)
    refit = [_refitted(each, states) for each in legs_among(found.states, found.pieces)]
    final, names, errors = Explanation(states, with_own_laws(states, refit, request.law)).settled()
    course = _with_held(_surest_course(final), request.held)
    freedom = max(len(states) / points.noise.memory - final.size / points.noise.memory**0.5, 3)
    # The noise is itself estimated, and so is its memory, and few independent points show both poorly.
    widening = _ROUND_OFF if final.variance < _ROUND_OFF**2 and points.is_exact else 1 + 3 / freedom
    label = UNEXPLAINED if course.is_too_long else None
    return Portion(record, stretch, course, noise, names, errors, widening, label)


def _refitted(piece: Piece, states: States) -> Piece:
    """A smooth curve that is to be integrated gets more terms, for less bias."""
    if isinstance(piece, SmoothCurve):
        piece = fit_smooth(states, piece.members, piece.is_loop, worth=0.4, spare=1) or piece
    return piece.on(states)


def _surest_course(found: Explanation) -> Course:
    """Where no piece shows gamma, a step between two may: a usual gamma is taken if it leaves less doubt."""
    gas, best = found.gas, course_through(found.states, found.pieces)
    for gamma in USUAL_GAMMAS if gas.lacks_gamma and best.doubted else ():
        states = found.states.with_gamma(gamma)
        other = course_through(states, [replace(each, states=states) for each in found.pieces])
        best = min(best, other, key=lambda each: each.doubted)
    return best


def _of_samples(found: Explanation, first: Noise) -> Noise:
    """The noise of single samples. Points that are means show only its product with its memory."""
    noise, points = found.noise, found.states.points
    # Of noise with the memory m, third differences see the share 1/m, and long means m times as much.
    memory = float(
        np.clip(_ratio(points, noise, first) ** 0.5, noise.memory, noise.memory * np.median(points.counts))
    )
    return replace(noise.scaled(noise.memory / memory), memory=memory)


def _ratio(points: Points, noise: Noise, other: Noise) -> float:
    """Of the variances that two noises give the points."""
    return (points.with_noise(noise).level / points.with_noise(other).level) ** 2


def _with_held(course: Course, given: Mapping[str, float]) -> Course:
    """A parameter that no curve shows has its given value. A volume's default is the range of the corners."""
    sections = list(course.sections)
    for index, section in enumerate(sections):
        curve = section.curve
        if isinstance(curve, Curve) and (held := curve.law.declared.keys() - curve.law.free.keys()):
            volumes = {x for x in held if curve.law.declared[x].dimension == VOLUME.dimension}
            values = dict.fromkeys(volumes, course.span) | {x: given[x] for x in held & given.keys()}
            start = curve.law.start(course.states.nudged[0, 0]) | values
            refit = fit_curve(curve.law, course.states, curve.members, start)
            if refit.cost < curve.cost + 1:  # K may be 1 to all its digits.
                sections[index] = replace(section, curve=refit)
    return replace(course, sections=sections)
