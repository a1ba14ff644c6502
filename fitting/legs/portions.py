"""A stretch of a record, fitted from end to end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from sympy import Expr

from cycles.inputs.parameters import VOLUME
from cycles.substances import Substance, substance
from cycles.trace import Array
from fitting.gas.identification import identify
from fitting.gas.least_squares import moved
from fitting.gas.model import Estimate, Gas, first_guess
from fitting.gas.states import States, states_of
from fitting.legs.corners import course_through, legs_among
from fitting.legs.course import Course
from fitting.legs.curves import Curve, fit_curve
from fitting.legs.explanation import Explanation
from fitting.legs.laws import laws_of
from fitting.legs.own.naming import with_own_laws
from fitting.legs.search import at_noise, explain
from fitting.legs.smooth import SmoothCurve, fit_smooth
from fitting.signal.noise import Noise
from fitting.signal.points import points_of
from fitting.signal.record import Record
from fitting.thresholds import CLEAN, EXACT, MOST_NOISE, NOISE_STEP, NOISY, PARAMETER, USUAL_GAMMAS

_ROUND_OFF = 1e-3  # of the least noise: the errors that an exact trace is given
_WORTH = 0.4  # A smooth curve that is to be integrated gets more terms, for less bias.


@dataclass(frozen=True)
class Request:
    """What the user said: the substance, known numbers of the gas and the legs, and the offsets to fit."""

    named: Substance | None = None
    known: Mapping[str, float] = field(default_factory=dict)
    held: Mapping[str, float] = field(default_factory=dict)
    offsets: Sequence[str] = ()
    law: Expr | None = None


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

    @cached_property
    def gas(self) -> Gas:
        gas, errors = self.states.gas, np.linalg.norm(self.errors, axis=0) * self.widening
        shown = [
            float(x) if x < 1e3 * gas.unknowns[name] else None
            for name, x in zip(self.names, errors, strict=True)
        ]
        return replace(
            gas,
            estimates={
                x: Estimate(gas.values[x] + self.added.get(x, 0), e)
                for x, e in zip(self.names, shown, strict=True)
            },
        )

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
    def bolder(self) -> Course | None:
        """The course, were a fitted number to cost only its digits. In much noise, that is as likely."""
        points = self.states.points
        share = -2 * np.log(min(points.level, 2 * MOST_NOISE)) / PARAMETER
        if points.level < NOISY or self.is_approximate:
            return None
        found = at_noise(replace(points, inflation=share), self.states.gas)
        states = states_of(points, self.states.gas)
        return course_through(states, [each.on(states) for each in legs_among(found.states, found.pieces)])


def fit_portion(
    record: Record, stretch: range, closed: bool, request: Request, has_gas: bool = True
) -> Portion:
    """With `has_gas` false, only laws in P and V alone are tried."""

    def explained(noise: Noise) -> tuple[Explanation, Noise]:
        points = points_of(record, noise, stretch, closed)
        gas, points = identify(record, points, request.named, request.known, request.offsets)
        found = explain(points, gas if has_gas else replace(gas, holds=False, follows_T=False, is_rough=True))
        return found, _of_samples(found, record.noise)

    found, noise = explained(record.noise)
    ratio = (
        found.states.points.with_noise(noise).level / found.states.points.with_noise(record.noise).level
    ) ** 2
    # The first noise judged the gas, and may have been far too small.
    is_misjudged = len(record.logs) > 2 and not found.gas.follows_T
    if ratio > NOISE_STEP and has_gas and is_misjudged:
        found, noise = explained(noise)
    return _finished(record, stretch, found, noise, request)


def fit_plateau(record: Record, stretch: range) -> Portion:
    """A stretch on which liquid and vapour coexist, at one pressure."""
    points = points_of(record, record.noise, stretch, closed=False)
    states = states_of(
        points, replace(first_guess(points.levels, substance("ideal"), {}, (), False), holds=False)
    )
    law = next(each for each in laws_of(states.gas) if each.path.holds == "P")
    found = Explanation(states, [fit_curve(law, states, np.arange(len(states)))])
    return replace(_finished(record, stretch, found, record.noise, Request()), label="coexistence")


def _finished(record: Record, stretch: range, found: Explanation, noise: Noise, request: Request) -> Portion:
    """Fit the legs and the gas once more, with the noise that their residuals show."""
    legs = legs_among(found.states, found.pieces)
    own = found.states.points if found.is_plain and found.states.points.level < 2 * EXACT else None
    points = own or found.states.points.with_noise(found.noise)
    states = states_of(points, found.gas)
    refit = [
        ((isinstance(x, SmoothCurve) and fit_smooth(states, x.members, x.is_loop, _WORTH, 1)) or x).on(states)
        for x in legs
    ]
    final, names, errors = Explanation(states, with_own_laws(states, refit, request.law)).settled()
    course = _with_held(_surest_course(final), request.held)
    freedom = max(len(states) / points.noise.memory - final.size / points.noise.memory**0.5, 3)
    # The noise is itself estimated, and so is its memory, and few independent points show both poorly.
    widening = _ROUND_OFF if final.variance < _ROUND_OFF**2 and points.level < 2 * EXACT else 1 + 3 / freedom
    return Portion(record, stretch, course, noise, names, errors, widening)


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
    ratio = (points.with_noise(noise).level / points.with_noise(first).level) ** 2
    # Of noise with the memory m, third differences see the share 1/m, and long means m times as much.
    memory = float(np.clip(ratio**0.5, noise.memory, noise.memory * np.median(points.counts)))
    return replace(noise.scaled(noise.memory / memory), memory=memory)


def _with_held(course: Course, given: Mapping[str, float]) -> Course:
    """A parameter that no curve shows has its given value. A volume's default is the range of the corners."""
    curves = [each.curve for each in course.sections]
    for index, curve in enumerate(curves):
        if isinstance(curve, Curve) and (held := curve.law.declared.keys() - curve.law.free.keys()):
            ends = [course.ends(x)[0][0] for x, each in enumerate(course.sections) if each.is_leg]
            span = float(np.ptp(np.exp([*ends, *course.ends(index)[1][:1], course.plane(2)[0, -1]])))
            values = {x: span for x in held if curve.law.declared[x].dimension == VOLUME.dimension}
            values |= {x: given[x] for x in held if x in given}
            start = curve.law.start(course.states.nudged[0, 0]) | values
            refit = fit_curve(curve.law, course.states, curve.members, start)
            curves[index] = refit if refit.cost < curve.cost + 1 else curve  # K may be 1 to all its digits.
    return replace(
        course, sections=[replace(x, curve=y) for x, y in zip(course.sections, curves, strict=True)]
    )
