"""Devices of which only the inlet and the outlet are known: machines, nozzles, throttles and ducts."""

from dataclasses import dataclass

from sympy import Expr

from cycles.algebra.symbols import symbol
from cycles.inputs.dimensions import PURE
from cycles.inputs.parameters import Parameter
from cycles.processes.paths import Adiabatic
from cycles.processes.process import Stroke, Transition, parameter


@dataclass(frozen=True)
class Machine(Transition, refines=Adiabatic):
    """A real turbine or compressor: no heat flows, but friction makes entropy.

    An expansion gives `efficiency` times the isentropic change of enthalpy at the same final pressure,
    and a compression takes 1/`efficiency` times it. Where the final volume is given, U replaces H.
    """

    colour, ideal = Adiabatic.colour, Adiabatic()
    closes_corners = False

    efficiency: Expr = parameter(Parameter(PURE, 0.85, above=0, at_most=1))

    def rating(self, sense: Expr) -> Expr:
        return self.efficiency**sense


@dataclass(frozen=True)
class Nozzle(Adiabatic, name="nozzle"):
    """Isentropic, with no shaft: enthalpy becomes the speed of a jet or, in a diffuser, comes from it."""

    drives_shaft = is_fitted = False


@dataclass(frozen=True)
class RealNozzle(Machine, refines=Nozzle):
    """A nozzle or diffuser with an isentropic efficiency."""

    drives_shaft = False


@dataclass(frozen=True)
class Throttle(Transition, name="throttle"):
    """A valve: no heat and no shaft work, so H is the same on both sides, and the pressure falls."""

    colour = "#882255"
    holds, progress, only_direction = "H", "-P", 1

    def conserved(self, stroke: Stroke) -> Expr:
        return stroke.substance.enthalpy

    def equation(self, stroke: Stroke) -> tuple[Expr, Expr]:
        return symbol("H"), stroke.start.H


@dataclass(frozen=True)
class Duct(Transition, name="duct"):
    """A heater or cooler whose pressure drops. It has no shaft, so its heat is its change of H."""

    colour, directions = "#AA7700", ("heating", "cooling")
    absorbs, progress = "H", "H"
    closes_corners, suits_regenerator = False, True

    def heat(self, stroke: Stroke) -> Expr:
        return stroke.end.H - stroke.start.H
