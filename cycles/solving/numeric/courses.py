"""A leg between its solved corners: its samples, its work by quadrature, and where its heat turns."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from sympy import Expr

from cycles.algebra.evaluation import Numbers, evaluate
from cycles.algebra.symbols import T, V
from cycles.processes import Path, Process, Stroke
from cycles.solving.constraints import Corner
from cycles.solving.numeric.curves import curve, roots
from cycles.solving.plan import Plan
from cycles.substances import Substance
from cycles.trace import Array

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(48)


class Stretch(NamedTuple):
    """A part of a leg on which the heat keeps its sign. Heat below rounding error is 0."""

    path: "Course"
    work: float
    heat: float


@lru_cache(maxsize=1024)
def heat_rate(plan: Plan, index: int) -> Expr:
    """dQ/dV = C_v dT/dV + T dP/dT along a leg."""
    slope = plan.path(index, plan.corners[index]).slope
    return plan.substance.heat_capacity * slope + T * plan.substance.pressure.diff(T)


@lru_cache(maxsize=1024)
def _is_insulated(law: Process, substance: Substance) -> bool:
    return law.heat(Stroke.anywhere(substance, 1)) == 0


@dataclass(frozen=True)
class Course:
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
    def is_vertical(self) -> bool:
        """Whether V stays the same."""
        return bool(abs(self.numbers[self.end.V] / self.numbers[self.start.V] - 1) < 1e-13)

    def states(self, shares: Any) -> tuple[Any, Any]:
        """(T, V) at these shares of the way, which are even in the logarithm of the free volume."""
        floor = evaluate(self.plan.substance.excluded_volume, self.numbers)
        (T_start, V_start), (T_end, V_end) = (
            (self.numbers[x.T], self.numbers[x.V]) for x in (self.start, self.end)
        )
        volumes = V_start + (V_start - floor) * (((V_end - floor) / (V_start - floor)) ** shares - 1)
        if self.is_vertical:
            return T_start + (T_end - T_start) * shares, volumes
        if not self.law.is_path:  # Only its ends are in equilibrium.
            return T_start * (T_end / T_start) ** shares, volumes
        return curve(self.plan.path(self.index, self.start), self.numbers, floor)(volumes), volumes

    def along(self, quantity: Expr, shares: Array) -> Array:
        """A function of (T, V) at these shares of the way."""
        temperatures, volumes = self.states(shares)
        return evaluate(quantity, {**self.numbers, T: temperatures, V: volumes}) + 0 * volumes

    def change(self, quantity: Expr) -> float:
        """A function of (T, V) at the end, less that at the start."""
        ends = ({**self.numbers, T: self.numbers[x.T], V: self.numbers[x.V]} for x in (self.start, self.end))
        before, after = (evaluate(quantity, each) for each in ends)
        return float(after - before)

    def between(self, start: Corner, end: Corner) -> "Course":
        """The part of this leg's curve between two states on it."""
        return replace(self, start=start, end=end)

    def stretch(self) -> Stretch:
        """The path with its work and heat."""
        work, heat = self._work_and_heat()
        return Stretch(self, work, 0.0 if abs(heat) < 1e-12 * abs(work) else heat)

    def _work_and_heat(self) -> tuple[float, float]:
        """On a path, the integral of P dV by Gauss's rule. The first law gives the other of the two."""
        substance = self.plan.substance
        gain = self.change(substance.energy)
        if _is_insulated(self.law, substance):
            return -gain, 0.0
        if not self.law.is_path:
            heat = float(evaluate(self.law.heat(self.plan.stroke(self.index)), self.numbers))
            return heat - gain, heat
        if self.is_vertical:
            return 0.0, gain
        temperatures, volumes = self.states((_NODES + 1) / 2)
        floor = evaluate(substance.excluded_volume, self.numbers)
        pressures = evaluate(substance.pressure, {**self.numbers, T: temperatures, V: volumes})
        width = np.log1p(self.change(V) / (self.numbers[self.start.V] - floor))
        work = float(width / 2 * _WEIGHTS @ (pressures * (volumes - floor)))
        return work, work + gain

    def turning_points(self) -> list[tuple[float, float]]:
        """The states (T, V) inside the leg at which the heat changes sign."""
        if self.is_vertical or not (isinstance(self.law, Path) and self.law.heat_can_turn):
            return []
        rate, grid = heat_rate(self.plan, self.index), np.linspace(0, 1, 65)
        # A polytrope that is an adiabat has a rate of pure rounding error.
        rates = self.along(rate, grid) / np.max(abs(self.along(self.plan.substance.pressure, grid)))
        if rates.min() > -1e-10 or rates.max() < 1e-10:
            return []
        return [self.states(share) for share in roots(lambda share: self.along(rate, share), grid)]
