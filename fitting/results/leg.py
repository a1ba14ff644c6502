"""A fitted leg, as users see it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from sympy import Eq

from cycles.account.notation import as_latex, as_text
from cycles.trace import Array
from fitting.gas.model import OFFSETS, Estimate
from fitting.legs.course import along
from fitting.legs.curves import Curve, cheapest, price
from fitting.legs.laws import laws_of
from fitting.legs.own.law import OwnLaw
from fitting.legs.portions import UNEXPLAINED, Portion
from fitting.results.equations import equation_of, form_of, parameters_of
from fitting.results.harmonic import HARMONIC, WORK, Harmonics, is_harmonic
from fitting.signal.leaps import Indices
from fitting.thresholds import PARAMETER

_SHOWN = 2000  # samples of one leg


@dataclass(frozen=True, eq=False, repr=False)
class FittedLeg:
    """`start` and `stop` are the samples nearest its corners. `start` > `stop` if it wraps round the end.

    `V`, `P` and `T` lie on the fitted curve at the samples `rows`, which are thinned in a long record.
    `residuals` there are in P at the measured V, or in V on an isochore. `ends` holds (V, P) where the
    curve meets its neighbours. An unexplained leg has its samples as they are, and no equation.
    All are in SI if the trace has units.

    >>> import fitting
    >>> (leg,) = fitting.fit(([1, 2, 3, 4, 5], [7, 7, 7, 7, 7])).legs
    >>> leg.process, leg.start, leg.stop, round(leg.parameters["P"].value, 6)
    ('isobaric', 0, 4, 7.0)
    """

    portion: Portion
    sections: tuple[int, ...]
    first: int  # The positions of its ends in the portion's record.
    last: int

    def __repr__(self) -> str:
        return f"FittedLeg({self.process}, samples {self.start} to {self.stop})"

    @property
    def start(self) -> int:
        return int(self.portion.record.marks[self.first])

    @property
    def stop(self) -> int:
        return int(self.portion.record.marks[self.last])

    @property
    def curve(self) -> Curve | None:
        return _named(self.portion, self.sections[0])

    @cached_property
    def harmonics(self) -> Harmonics | None:
        """Those of a smooth loop. They need no zero of P or V."""
        curve: Any = self.portion.course.sections[self.sections[0]].curve
        return Harmonics(curve, self.portion) if is_harmonic(curve) else None

    @property
    def own_law(self) -> OwnLaw | None:
        """Its law, if that was given or found."""
        return self.curve.law if self.curve and isinstance(self.curve.law, OwnLaw) else None

    @property
    def form(self) -> Eq | None:
        """The equation of a law that was given or found, in the symbols of its `parameters`."""
        return self.own_law and form_of(self.own_law.sides)

    @property
    def other_forms(self) -> tuple[Eq, ...]:
        """Other forms of equation that fit about as well as the one that was found."""
        return tuple(map(form_of, self.own_law.rivals if self.own_law else ()))

    @property
    def process(self) -> str:
        if self.harmonics:
            return HARMONIC
        return self.portion.label or (self.curve.law.name if self.curve else UNEXPLAINED)

    @property
    def is_hidden(self) -> bool:
        """Whether it lies within one step, and was inferred from its neighbours."""
        return self.portion.course.sections[self.sections[0]].hidden

    @property
    def is_upright(self) -> bool:
        """Whether V is constant."""
        return self.curve is not None and self.curve.law.path.holds == "V"

    @cached_property
    def ends(self) -> tuple[tuple[float, float], tuple[float, float]]:
        (V_0, V_1), (P_0, P_1) = self.portion.in_units(self._ends).tolist()
        return (V_0, P_0), (V_1, P_1)

    @property
    def direction(self) -> int:
        """+1 if V grows along the leg, else -1; P in place of V on an isochore."""
        return 1 if np.diff(self.ends, axis=0)[0, int(self.is_upright)] > 0 else -1

    @cached_property
    @np.errstate(all="ignore")
    def parameters(self) -> dict[str, Estimate]:
        """Its own, and the unknowns of the gas on which its curve depends."""
        gas = self.portion.gas
        offsets = {name: each for name, each in gas.estimates.items() if name in OFFSETS}
        if self.curve is None:
            return self.harmonics.parameters if self.harmonics else {}
        others: list[Any] = [each.sections[self.sections[0]].curve for each in self.portion.for_other_gases]
        shared = {name: gas.estimates[name] for name in sorted(self.curve.law.uses & gas.estimates.keys())}
        own = parameters_of(self.curve, others, self.portion.widening)
        return own | (offsets if self.own_law else gas.named(shared) | offsets)

    @cached_property
    def equation(self) -> Eq | None:
        return self.harmonics.pressure if self.harmonics else self.curve and equation_of(self.curve)

    @property
    def latex(self) -> str | None:
        return None if self.equation is None else as_latex(self.equation)

    @cached_property
    @np.errstate(all="ignore")
    def rivals(self) -> tuple[str, ...]:
        """Other processes, no less simple, that fit about as well."""
        if (own := self.curve) is None or self.portion.label:
            return ()
        laws = [x for x in laws_of(own.states.gas) if x.name != own.law.name and len(x.free) < own.size]
        bound = own.chi_square + PARAMETER / 2
        most = bound + own.size * price(own.states.points.level) + 2 * own.rank
        curves = (cheapest([law], own.states, own.members, most) for law in laws)
        return tuple(each.law.name for each in curves if each and each.chi_square < bound)

    @property
    def rows(self) -> Indices:
        return self.portion.record.rows[self._positions]

    @property
    def V(self) -> Array:
        return self._fitted[0]

    @property
    def P(self) -> Array:
        return self._fitted[1]

    @cached_property
    def T(self) -> Array | None:
        gas, values = self.portion.gas, self.portion.record.values
        if self.curve and gas.holds and gas.has_amount:
            return gas.temperature(self.V, self.P)
        return values[2, self._positions] if len(values) > 2 else None

    @cached_property
    def residuals(self) -> Array | None:
        return (
            (self.portion.in_units(self._measured) - self._fitted)[int(not self.is_upright)]
            if self.curve
            else None
        )

    @cached_property
    def rms(self) -> float | None:
        """Of the residuals, less those of samples beyond the ones that were fitted."""
        if self.curve is None or self.residuals is None:
            return None
        first, last = self.portion.states.points.positions[self.curve.members[[0, -1]]]
        is_after, is_before = self._positions >= first, self._positions <= last
        counts = is_after & is_before if first <= last else is_after | is_before
        return float(np.sqrt(np.mean(self.residuals[counts] ** 2))) if counts.any() else 0.0

    def drawn(self) -> Array:
        """Rows of V and P along the fitted curve, from corner to corner."""
        if self.curve:
            return self.portion.in_units(along(self.curve, self._ends[:, 0], self._ends[:, 1], 65))
        traced = self.portion.course.traced(65)
        return self.portion.in_units(
            np.hstack([self._ends[:, :1], *(traced[x] for x in self.sections), self._ends[:, 1:]])
        )

    def to_json(self) -> dict[str, Any]:
        smooth = (
            {"volume": equation_text(self.harmonics.volume), "work": as_text(WORK)} if self.harmonics else {}
        )
        return {
            "process": self.process,
            "start": self.start,
            "stop": self.stop,
            "direction": self.direction,
            "equation": None if self.equation is None else equation_text(self.equation),
            "latex": self.latex,
            "parameters": {name: estimate._asdict() for name, estimate in self.parameters.items()},
            "rms": self.rms,
            "rivals": list(self.rivals),
            "form": None if self.form is None else equation_text(self.form),
            "other_forms": list(map(equation_text, self.other_forms)),
            **smooth,
        }

    @cached_property
    def _ends(self) -> Array:
        course = self.portion.course
        return np.column_stack([course.ends(self.sections[0])[0], course.ends(self.sections[-1])[1]])

    @cached_property
    def _positions(self) -> Indices:
        every = _from_to(self.portion.stretch, self.first, self.last)
        return every[np.linspace(0, len(every) - 1, min(len(every), _SHOWN), dtype=int)]

    @property
    def _measured(self) -> Array:
        return self.portion.record.logs[:2, self._positions]

    @cached_property
    def _fitted(self) -> Array:
        plane, axis = self._measured, int(not self.is_upright)
        with np.errstate(all="ignore"):
            for _ in range(4 * bool(self.curve)):
                miss = self.curve.miss(plane)  # type: ignore[union-attr]
                plane[axis] -= np.nan_to_num(miss[0] / miss[1 + axis]).clip(-1, 1)
        return self.portion.in_units(plane)


def equation_text(equation: Eq) -> str:
    return " = ".join(map(as_text, equation.args))


def legs_of(portion: Portion) -> list[FittedLeg]:
    """Neighbours that follow no law are one leg."""
    groups, stretch = list(_groups(portion)), portion.stretch
    is_closed = portion.states.points.closed
    if is_closed and len(groups) > 1 and not any(_named(portion, groups[end][0]) for end in (0, -1)):
        groups = [groups[-1] + groups[0], *groups[1:-1]]
    cuts = [_cut(portion, *pair) for pair in pairwise(groups + groups[: is_closed and len(groups) > 1])]
    firsts = [cuts[-1] if len(cuts) == len(groups) else stretch[0], *cuts]
    lasts = [*(stretch[-1] if cut == stretch[0] else cut for cut in cuts), stretch[-1]]
    return [FittedLeg(portion, *each) for each in zip(groups, firsts, lasts, strict=False)]


def _from_to(stretch: range, first: int, last: int) -> Indices:
    """The positions from one to another, round the end of the stretch if need be."""
    return (
        np.arange(first, last + 1) if first <= last else np.r_[first : stretch.stop, stretch.start : last + 1]
    )


def _named(portion: Portion, index: int) -> Curve | None:
    curve = portion.course.sections[index].curve
    return curve if isinstance(curve, Curve) and portion.label != UNEXPLAINED else None


def _groups(portion: Portion) -> Iterator[tuple[int, ...]]:
    indices = [index for index, each in enumerate(portion.course.sections) if each.is_leg]
    for _, group in groupby(indices, lambda index: index if _named(portion, index) else None):
        yield tuple(group)


def _cut(portion: Portion, before: tuple[int, ...], after: tuple[int, ...]) -> int:
    """The position of the sample that is nearest the corner of two legs."""
    states, stretch, course = portion.states, portion.stretch, portion.course
    one, other = course.sections[before[-1]], course.sections[after[0]]
    first, last = states.points.positions[[one.members[-1], other.members[0]]]
    if one.hidden or other.hidden or first == last:
        return int(first if one.hidden else last)
    window = _from_to(stretch, first, last)
    away = abs(states.in_shares(portion.record.logs[:2, window] - course.ends(after[0])[0][:, None]))
    position = int(window[away.argmin()])
    return stretch[0] if position == stretch[-1] else position
