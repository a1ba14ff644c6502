"""A process is one constraint on (T, V), with its work and heat.

Work is done by the gas and heat goes into it, so heat = (change of U) + work.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import sympy
from sympy import Expr, log

from cycles.substances import Substance
from cycles.symbols import Abbreviation, P, T, V, symbol

Range = tuple[str, Expr, Callable[[Any], Any]]


@dataclass
class State:
    """A substance at (T, V), as expressions. P, U and S are worked out when asked for, unless set."""

    substance: Substance
    T: Expr
    V: Expr

    @cached_property
    def P(self) -> Expr:
        return self.at(self.substance.pressure)

    @cached_property
    def U(self) -> Expr:
        return self.at(self.substance.energy)

    @cached_property
    def S(self) -> Expr:
        return self.at(self.substance.entropy)

    def at(self, quantity: Expr) -> Expr:
        """A function of (T, V), taken here."""
        return quantity.xreplace({T: self.T, V: self.V})


@dataclass(frozen=True)
class Stroke:
    """A substance going from one state to another. `sense` is 1 as it expands and -1 as it shrinks."""

    substance: Substance
    start: State
    end: State
    sense: Expr


@dataclass(frozen=True)
class Process:
    """A subclass gives `conserved`, and either `work` or `heat`. Its fields are a leg's parameters."""

    holds: ClassVar[str | None] = None  # The one of P, V, T and S that stays constant.
    closes_corners: ClassVar[bool] = True  # False if the path follows from both ends, and so fixes neither.
    heat_can_turn: ClassVar[bool] = True

    def conserved(self, stroke: Stroke) -> Expr | None:
        """The function of (T, V) that is constant along the path; None if only its slope is known."""
        raise NotImplementedError

    def slope(self, stroke: Stroke) -> Expr:
        """dT/dV along the path."""
        conserved = self.conserved(stroke)
        assert conserved is not None
        return -conserved.diff(V) / conserved.diff(T)

    def equation(self, stroke: Stroke) -> tuple[Expr, Expr]:
        """The two sides of the path's equation, as a textbook writes it."""
        conserved = self.conserved(stroke)
        if conserved is None:
            return sympy.Derivative(T, V), self.slope(stroke)
        return conserved, stroke.start.at(conserved)

    def work(self, stroke: Stroke) -> Expr:
        """The integral of P dV."""
        return self.heat(stroke) - (stroke.end.U - stroke.start.U)

    def heat(self, stroke: Stroke) -> Expr:
        """The integral of dU + P dV."""
        return self.work(stroke) + stroke.end.U - stroke.start.U

    def ranges(self) -> list[Range]:
        """For each parameter that has limits: the rule in words, the parameter, and its test."""
        return []

    def singularity(self) -> "tuple[Expr, Process] | None":
        """An expression at whose zero the formulas divide by zero, and the process to use there."""
        return None

    def guards(self, stroke: Stroke) -> list[Expr]:
        """Expressions that are positive wherever the formulas keep their digits."""
        return []


@dataclass(frozen=True)
class Isothermal(Process):
    """T is constant."""

    holds = "T"

    def conserved(self, stroke: Stroke) -> Expr:
        return T

    def heat(self, stroke: Stroke) -> Expr:
        return stroke.start.T * (stroke.end.S - stroke.start.S)


@dataclass(frozen=True)
class Isochoric(Process):
    """V is constant."""

    holds = "V"
    heat_can_turn = False

    def conserved(self, stroke: Stroke) -> Expr:
        return V

    def work(self, stroke: Stroke) -> Expr:
        return sympy.S.Zero


@dataclass(frozen=True)
class Isobaric(Process):
    """P is constant."""

    holds = "P"

    def conserved(self, stroke: Stroke) -> Expr:
        return stroke.substance.pressure

    def equation(self, stroke: Stroke) -> tuple[Expr, Expr]:
        return P, stroke.start.P

    def work(self, stroke: Stroke) -> Expr:
        return stroke.start.P * (stroke.end.V - stroke.start.V)


@dataclass(frozen=True)
class Adiabatic(Process):
    """No heat flows, and S is constant."""

    holds: ClassVar[str | None] = "S"
    heat_can_turn = False

    def conserved(self, stroke: Stroke) -> Expr:
        adiabat = stroke.substance.adiabat
        return stroke.substance.entropy if adiabat is None else T * adiabat

    def heat(self, stroke: Stroke) -> Expr:
        return sympy.S.Zero


@dataclass(frozen=True)
class LossyAdiabatic(Adiabatic):
    """No heat flows, but friction makes entropy.

    An expansion gives `efficiency` times the isentropic change of enthalpy at the same final pressure,
    and a compression takes 1/`efficiency` times it. Where the final volume is given, U replaces H.
    """

    holds = None
    efficiency: Expr

    def equation(self, stroke: Stroke) -> tuple[Expr, Expr]:
        return symbol("Q"), sympy.S.Zero

    def ranges(self) -> list[Range]:
        return [("efficiency must be above 0 and at most 1", self.efficiency, lambda x: (x > 0) & (x <= 1))]


@dataclass(frozen=True)
class Polytropic(Process):
    """P V^exponent is constant."""

    exponent: Expr

    def conserved(self, stroke: Stroke) -> Expr:
        return stroke.substance.pressure * V**self.exponent

    def equation(self, stroke: Stroke) -> tuple[Expr, Expr]:
        return P * V**self.exponent, stroke.start.P * stroke.start.V**self.exponent

    def work(self, stroke: Stroke) -> Expr:
        return (stroke.start.P * stroke.start.V - stroke.end.P * stroke.end.V) / (self.exponent - 1)

    def singularity(self) -> tuple[Expr, Process]:
        return self.exponent - 1, Hyperbolic(self.exponent)


@dataclass(frozen=True)
class Hyperbolic(Polytropic):
    """The polytropic process at an exponent of 1."""

    def work(self, stroke: Stroke) -> Expr:
        return stroke.start.P * stroke.start.V * log(stroke.end.V / stroke.start.V)


@dataclass(frozen=True)
class Linear(Process):
    """A straight line in the P-V plane."""

    closes_corners = False

    def conserved(self, stroke: Stroke) -> Expr:
        start, end = stroke.start, stroke.end
        return stroke.substance.pressure - V * (end.P - start.P) / (end.V - start.V)

    def equation(self, stroke: Stroke) -> tuple[Expr, Expr]:
        start, end = stroke.start, stroke.end
        if start.V == end.V:
            return V, start.V
        return P, start.P + (end.P - start.P) / (end.V - start.V) * (V - start.V)

    def work(self, stroke: Stroke) -> Expr:
        return (stroke.start.P + stroke.end.P) / 2 * (stroke.end.V - stroke.start.V)


@dataclass(frozen=True)
class HeatLoss(Process):
    """dS = -C_v k |dV|, with k = -log(1 - K)/span. Over `span`, T falls below the adiabat by the share K."""

    heat_can_turn = False
    K: Expr
    span: Expr

    @property
    def rate(self) -> Expr:
        """k, in 1/m^3."""
        return Abbreviation("k", -log(1 - self.K) / self.span)

    def conserved(self, stroke: Stroke) -> Expr | None:
        adiabat = stroke.substance.adiabat
        if adiabat is None:
            return None
        base, exponent = adiabat.as_base_exp()
        return log(T) + exponent * log(base) + stroke.sense * self.rate * V

    def slope(self, stroke: Stroke) -> Expr:
        substance = stroke.substance
        return -T * (substance.pressure.diff(T) / substance.heat_capacity + stroke.sense * self.rate)

    def equation(self, stroke: Stroke) -> tuple[Expr, Expr]:
        if stroke.substance.adiabat is None:
            return super().equation(stroke)
        conserved, at_start = Adiabatic().equation(stroke)
        return conserved, at_start * sympy.exp(-stroke.sense * self.rate * (V - stroke.start.V))

    def heat(self, stroke: Stroke) -> Expr:
        """-k times the integral of C_v T |dV|, in closed form where C_v T goes as x^p exp(-q x)."""
        substance, loss = stroke.substance, stroke.sense * self.rate
        if (shape := self._shape(substance)) is None:
            return sympy.nan
        power, temperature_power = shape

        def antiderivative(state: State) -> Expr:
            x = state.V - substance.excluded_volume
            kummer = sympy.hyper([1], [power + 2], temperature_power * loss * x)
            return state.at(substance.heat_capacity) * state.T * x * kummer / (power + 1)

        return -loss * (antiderivative(stroke.end) - antiderivative(stroke.start))

    def _shape(self, substance: Substance) -> tuple[Expr, Expr] | None:
        """(p, j), where C_v T goes as T^j, and on an adiabat as the free volume to the power p."""
        if substance.adiabat is None:
            return None
        content, x = substance.heat_capacity * T, V - substance.excluded_volume
        j = T * content.diff(T) / content
        p = x * content.diff(V) / content - j * substance.adiabat.as_base_exp()[1]
        return None if p.has(T, V) else (p, j)

    def ranges(self) -> list[Range]:
        return [
            ("K must be at least 0 and below 1", self.K, lambda x: (x >= 0) & (x < 1)),
            ("span must be above 0", self.span, lambda x: x > 0),
        ]

    def singularity(self) -> tuple[Expr, Process]:
        return self.K, Adiabatic()

    def guards(self, stroke: Stroke) -> list[Expr]:
        # Kummer's function grows as exp(j k V), and has poles where p is a negative integer.
        p, j = self._shape(stroke.substance) or (sympy.S.Zero, sympy.S.Zero)
        return [16 - j * self.rate * stroke.end.V, (p + 1) ** 2 * (p + 2) ** 2 - 1e-12]


PROCESSES: dict[str, type[Process]] = {
    "isothermal": Isothermal,
    "adiabatic": Adiabatic,
    "isochoric": Isochoric,
    "isobaric": Isobaric,
    "polytropic": Polytropic,
    "linear": Linear,
    "heat-loss": HeatLoss,
}
