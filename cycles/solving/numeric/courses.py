"""A leg between its solved corners: its samples, its work by quadrature, and where its heat turns."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from sympy import Expr

from cycles.algebra.equations import derivative
from cycles.algebra.evaluation import NODES, WEIGHTS, Numbers, evaluate
from cycles.algebra.symbols import T, V
from cycles.processes import Path, Process, Stroke
from cycles.solving.constraints import Corner, corner
from cycles.solving.numeric.curves import curve, newton, roots
from cycles.solving.plan import Plan
from cycles.substances import Fluid, Substance
from cycles.substances.fluids import EXTENSIVE
from cycles.trace import Array

SAMPLES = np.linspace(0, 1, 49)
# A liquid's volume hardly changes, so a fluid's leg is followed in the property that it holds and another.
_CHARTS = {"P": "PH", "T": "TS", "S": "SP", "V": "VU"}


class Stretch(NamedTuple):
    """A part of a leg on which the heat keeps its `sign`. Heat below rounding error is 0."""

    path: "LegCourse"
    work: float
    heat: float
    sign: int


@lru_cache(maxsize=1024)
def heat_rate(plan: Plan, index: int) -> Expr:
    """dQ/dV = C_v dT/dV + T dP/dT along a leg."""
    law = plan.legs[index].law
    assert isinstance(law, Path)
    return plan.substance.heat_capacity * law.slope(plan.stroke(index)) + T * derivative(
        plan.substance.pressure, T
    )


@lru_cache(maxsize=1024)
def is_insulated(law: Process, substance: Substance) -> bool:
    """Whether the process says that no heat flows."""
    return not law.absorbs and law.heat(Stroke.anywhere(substance, 1)) == 0


def is_duct(law: Process) -> bool:
    """Whether heat passes with no shaft and out of equilibrium. Friction can then only lower the pressure."""
    return not law.is_path and law.absorbs == "H"


@lru_cache(maxsize=1024)
def _stated_heat(plan: Plan, index: int, start: Corner, end: Corner) -> Expr:
    return plan.legs[index].law.heat(plan.stroke(index, start, end))


@dataclass(frozen=True, eq=False)
class LegCourse:
    """Leg `index` of a plan whose corners are in `numbers`, or the part of it from `start` to `end`."""

    plan: Plan
    index: int
    start: Corner
    end: Corner
    numbers: Numbers

    @property
    def law(self) -> Process:
        """The process that the leg follows."""
        return self.plan.legs[self.index].law

    @property
    def name(self) -> str:
        """The process, for a reader. What would make a jet if it expanded is a diffuser as it compresses."""
        return self.law.name if self.law.drives_shaft or self.direction >= 0 else "diffuser"

    @property
    def number(self) -> int:
        """The leg's number, from 1 and on through a cycle's loops."""
        return self.plan.first + self.index + 1

    @property
    def is_vertical(self) -> bool:
        """Whether V stays the same."""
        return self.law.holds == "V" or bool(
            abs(self.numbers[self.end.V] / self.numbers[self.start.V] - 1) < 1e-13
        )

    @property
    def chart(self) -> str | None:
        """Two properties in which the leg is a straight line, if it is followed in those."""
        if self.law.straight_in or not self.plan.substance.is_tabulated:
            return self.law.straight_in
        return _CHARTS.get(self.law.holds or "") if self.law.is_path else "PH"

    def at_ends(self, quantity: Expr) -> tuple[float, float]:
        """A function of (T, V) at the start and at the end."""
        return self.start.number(quantity, self.numbers), self.end.number(quantity, self.numbers)

    def change(self, quantity: Expr) -> float:
        """A function of (T, V) at the end, less that at the start. Rounding error is no change."""
        before, after = self.at_ends(quantity)
        return 0.0 if abs(after - before) < 4e-15 * abs(before) else float(after - before)

    def progress(self) -> tuple[Expr, Expr]:
        """The two expressions whose order is the leg's direction."""
        gas, law = self.plan.substance, self.law
        name, end = law.progress, self.end
        if gas.is_tabulated and name == "V":
            name = {"P": "H", "S": "-P"}.get((law.ideal or law).holds or "", "V")
        elif law.ideal:
            end = corner(f"{end.label}s")
        ends = self.start.at(gas.quantity(name[-1])), end.at(gas.quantity(name[-1]))
        return ends[::-1] if name[0] == "-" else ends

    @cached_property
    def direction(self) -> int:
        """1 for expansion or heating, -1 for the opposite, and 0 for neither."""
        before, after = (evaluate(each, self.numbers) for each in self.progress())
        return 0 if abs(after - before) < 1e-12 * abs(before) else 1 if after > before else -1

    def states(self, shares: Any) -> tuple[Any, Any]:
        """(T, V) at these shares of the way, which are even in the logarithm of the free volume."""
        floor = evaluate(self.plan.substance.excluded_volume, self.numbers)
        T_start, V_start, T_end, V_end = (
            self.numbers[x] for here in (self.start, self.end) for x in here[1:]
        )
        volumes = V_start + (V_start - floor) * (((V_end - floor) / (V_start - floor)) ** shares - 1)
        if chart := self.chart:
            return self._charted(chart, shares, volumes)
        if self.is_vertical:
            return T_start + (T_end - T_start) * shares, volumes
        if not self.law.is_path:  # Only its ends are in equilibrium.
            return T_start * (T_end / T_start) ** shares, volumes
        return curve(self.plan.path(self.index, self.start), self.numbers, floor)(volumes), volumes

    def _charted(self, chart: str, shares: Any, volumes: Any) -> tuple[Any, Any]:
        gas, lines = self.plan.substance, {}
        for name in chart:
            before, after = self.at_ends(gas.quantity(name))
            lines[name] = (
                before * (after / before) ** shares if name == "P" else before + (after - before) * shares
            )
        if not isinstance(gas, Fluid):
            return lines["T"], newton(gas.entropy, lines["S"], {**self.numbers, T: lines["T"], V: volumes}, V)
        mass = evaluate(gas.mass, self.numbers)
        first, second = (lines[name] / (mass if name in EXTENSIVE else 1) for name in chart)
        found = gas.table.states(chart[0], first, chart[1], second)
        return found[0], found[1] * mass

    def along(self, quantity: Expr, shares: Array) -> Array:
        """A function of (T, V) at these shares of the way."""
        temperatures, volumes = self.states(shares)
        return evaluate(quantity, {**self.numbers, T: temperatures, V: volumes}) + 0 * volumes

    @property
    def may_peak(self) -> bool:
        """Whether T may have an extreme between the ends."""
        return self.law.is_path and not (self.law.holds or self.law.straight_in)

    def temperatures(self) -> Array:
        """T at the ends, and between them if it may peak there."""
        first, last = self.at_ends(T)
        return np.array([first, *(self.states(SAMPLES[1:-1])[0] if self.may_peak else ()), last])

    def between(self, start: Corner, end: Corner) -> "LegCourse":
        """The part of this leg's curve between two states on it."""
        return replace(self, start=start, end=end)

    def stretch(self) -> Stretch:
        """The course with its work and heat."""
        work, heat = self._work_and_heat()
        heat = 0.0 if abs(heat) < 1e-12 * abs(work) else heat
        return Stretch(self, work, heat, int(np.sign(heat)) if np.isfinite(heat) else 0)

    def _work_and_heat(self) -> tuple[float, float]:
        """On a curve T(V), the integral of P dV by Gauss's rule. The first law gives the other of the two."""
        substance = self.plan.substance
        gain = self.change(substance.energy)
        if is_insulated(self.law, substance):
            return -gain, 0.0
        if self.chart or not self.law.is_path:
            heat = float(evaluate(_stated_heat(self.plan, self.index, self.start, self.end), self.numbers))
            return heat - gain, heat
        if self.is_vertical:
            return 0.0, gain
        temperatures, volumes = self.states((NODES + 1) / 2)
        floor = evaluate(substance.excluded_volume, self.numbers)
        pressures = evaluate(substance.pressure, {**self.numbers, T: temperatures, V: volumes})
        width = np.log1p(self.change(V) / (self.numbers[self.start.V] - floor))
        work = float(width / 2 * WEIGHTS @ (pressures * (volumes - floor)))
        return work, work + gain

    def turning_points(self) -> list[float]:
        """The shares of the way at which the heat changes sign."""
        if self.is_vertical or self.chart or not (isinstance(self.law, Path) and self.law.heat_can_turn):
            return []
        if self.law.absorbs and self.plan.substance.coordinate.is_volume:  # A stable fluid's C_p is positive.
            return []
        rate, grid = heat_rate(self.plan, self.index), np.linspace(0, 1, 65)
        # A polytrope that is an adiabat has a rate of pure rounding error.
        rates = self.along(rate, grid) / np.max(abs(self.along(self.plan.substance.pressure, grid)))
        if rates.min() > -1e-10 or rates.max() < 1e-10:
            return []
        return roots(lambda share: self.along(rate, share), grid)
