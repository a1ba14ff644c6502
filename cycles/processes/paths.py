"""The textbook paths. Their colours are Okabe and Ito's, which colour-blind readers can tell apart."""

from dataclasses import dataclass

import sympy
from sympy import Expr, log

from cycles.algebra.equations import derivative
from cycles.algebra.symbols import Abbreviation, P, T, V, symbol
from cycles.inputs.dimensions import PURE, VOLUME
from cycles.inputs.parameters import NUMBER, Parameter
from cycles.processes.process import Path, Process, State, Stroke, parameter
from cycles.substances import Substance


@dataclass(frozen=True)
class Isothermal(Path, name="isothermal"):
    """T is constant."""

    colour = "#D55E00"
    holds = "T"

    def conserved(self, stroke: Stroke) -> Expr:
        return T

    def heat(self, stroke: Stroke) -> Expr:
        return stroke.start.T * (stroke.end.S - stroke.start.S)


@dataclass(frozen=True)
class Isochoric(Path, name="isochoric"):
    """V is constant."""

    colour = "#009E73"
    suits_regenerator = True
    directions = ("heating", "cooling")
    holds, absorbs, progress = "V", "U", "T"
    heat_can_turn = False

    def conserved(self, stroke: Stroke) -> Expr:
        return V

    def work(self, stroke: Stroke) -> Expr:
        return sympy.S.Zero


@dataclass(frozen=True)
class Isobaric(Path, name="isobaric"):
    """P is constant."""

    colour = "#E69F00"
    suits_regenerator = True
    holds, absorbs = "P", "H"

    def conserved(self, stroke: Stroke) -> Expr:
        return P

    def work(self, stroke: Stroke) -> Expr:
        return stroke.start.P * (stroke.end.V - stroke.start.V)

    def heat(self, stroke: Stroke) -> Expr:
        return stroke.end.H - stroke.start.H if stroke.substance.is_tabulated else super().heat(stroke)


@dataclass(frozen=True)
class Adiabatic(Path, name="adiabatic"):
    """No heat flows, and S is constant."""

    colour = "#0072B2"
    holds = "S"
    heat_can_turn = False

    def conserved(self, stroke: Stroke) -> Expr:
        adiabat = stroke.substance.adiabat
        return stroke.substance.entropy if adiabat is None else T * adiabat

    def heat(self, stroke: Stroke) -> Expr:
        return sympy.S.Zero


@dataclass(frozen=True)
class Polytropic(Path, name="polytropic"):
    """P V^exponent is constant."""

    colour = "#56B4E9"
    suits_regenerator = True

    exponent: Expr = parameter(NUMBER)

    def conserved(self, stroke: Stroke) -> Expr:
        return P * V**self.exponent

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
class Linear(Path, name="linear"):
    """A straight line in the P-V plane."""

    colour = "#000000"
    closes_corners = False

    def conserved(self, stroke: Stroke) -> Expr:
        start, end = stroke.start, stroke.end
        return P - V * (end.P - start.P) / (end.V - start.V)

    def family(self, substance: Substance, sense: int) -> Expr:
        return P - symbol("slope") * V

    def equation(self, stroke: Stroke) -> tuple[Expr, Expr]:
        start, end = stroke.start, stroke.end
        if start.V == end.V:
            return V, start.V
        return P, start.P + (end.P - start.P) / (end.V - start.V) * (V - start.V)

    def work(self, stroke: Stroke) -> Expr:
        return (stroke.start.P + stroke.end.P) / 2 * (stroke.end.V - stroke.start.V)


@dataclass(frozen=True)
class LinearInEntropy(Path, name="linear-ts"):
    """A straight line in the T-S plane."""

    colour, directions = "#999933", ("heating", "cooling")
    progress, straight_in = "S", "TS"
    closes_corners = heat_can_turn = is_fitted = False

    def conserved(self, stroke: Stroke) -> Expr:
        start, end = stroke.start, stroke.end
        return T * (end.S - start.S) - stroke.substance.entropy * (end.T - start.T)

    def equation(self, stroke: Stroke) -> tuple[Expr, Expr]:
        start, end = stroke.start, stroke.end
        if (rise := end.S - start.S) == 0:
            return symbol("S"), start.S
        return sympy.Derivative(T, symbol("S")), (end.T - start.T) / rise

    def heat(self, stroke: Stroke) -> Expr:
        return (stroke.start.T + stroke.end.T) / 2 * (stroke.end.S - stroke.start.S)


@dataclass(frozen=True)
class HeatLoss(Path, name="heat-loss"):
    """dS = -C_v k |dV|, with k = -log(1 - K)/span. Over `span`, T falls below the adiabat by the share K."""

    colour = "#CC79A7"
    heat_can_turn = False
    K: Expr = parameter(Parameter(PURE, 0.1, at_least=0, below=1))
    span: Expr = parameter(Parameter(VOLUME, 1e-3, above=0))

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
        return -T * (derivative(substance.pressure, T) / substance.heat_capacity + stroke.sense * self.rate)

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
        j = T * derivative(content, T) / content
        p = x * derivative(content, V) / content - j * substance.adiabat.as_base_exp()[1]
        return None if p.has(T, V) else (p, j)

    def singularity(self) -> tuple[Expr, Process]:
        return self.K, Adiabatic()

    def guards(self, stroke: Stroke) -> list[Expr]:
        # Kummer's function grows as exp(j k V), and has poles where p is a negative integer.
        p, j = self._shape(stroke.substance) or (sympy.S.Zero, sympy.S.Zero)
        return [16 - j * self.rate * stroke.end.V, (p + 1) ** 2 * (p + 2) ** 2 - 1e-12]
