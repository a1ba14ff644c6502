"""Substances that are no gas of molecules, each given by its Helmholtz energy."""

from typing import Any

from sympy import Abs, Expr, cosh, exp, log

from cycles.algebra.symbols import NAMESAKES, P, T, V, symbol
from cycles.errors import InputError
from cycles.inputs import dimensions as si
from cycles.inputs.expressions import parse_expression
from cycles.inputs.parameters import Parameter
from cycles.substances.coordinates import Coordinate, coordinate_of
from cycles.substances.entries import Entries
from cycles.substances.helmholtz import Substance

RADIATION_CONSTANT = 7.565733250280007e-16  # 4 sigma / c, in J/(m^3 K^4)
BOLTZMANN, BOHR_MAGNETON = 1.380649e-23, 9.2740100657e-24  # J/K, J/T


def photon() -> Substance:
    """Black-body radiation: U = a_rad V T^4 and P = U/(3 V)."""
    return Substance("photon", -symbol("a_rad") * V * T**4 / 3, constants=(("a_rad", RADIATION_CONSTANT),))


def two_level(N: object = None, k_B: object = None) -> Substance:
    """N systems of two levels, with the gap E: A = -N k_B T log(1 + exp(-E/(k_B T)))."""
    entries, count, thermal = _particles(N, k_B)
    gap = Coordinate("E", Parameter(si.ENERGY, 4e-21), "N_up", -1)
    return _made("two-level", -count * thermal * log(1 + exp(-V / thermal)), entries, gap)


def harmonic_trap(N: object = None, k_B: object = None) -> Substance:
    """N classical particles in a trap of stiffness k, in one dimension: A = N k_B T log(sqrt(k)/T)."""
    entries, count, thermal = _particles(N, k_B)
    stiffness = Coordinate("k", Parameter(si.ENERGY / si.METRE**2, 1e-6), "X", -1)
    return _made("harmonic-trap", count * thermal * (log(V) / 2 - log(T)), entries, stiffness)


def paramagnet(N: object = None, mu: object = None, k_B: object = None) -> Substance:
    """N spins of moment mu in the field B: A = -N k_B T log(2 cosh(mu B/(k_B T)))."""
    entries, count, thermal = _particles(N, k_B)
    moment = entries.read("mu", mu, Parameter(si.ENERGY / si.TESLA, BOHR_MAGNETON, above=0))
    helmholtz = -count * thermal * log(2 * cosh(moment * V / thermal))
    return _made("paramagnet", helmholtz, entries, Coordinate("B", Parameter(si.TESLA, 1), "M"))


def rubber_band(k: object = None, L_0: object = None, C: object = None) -> Substance:
    """Ideal rubber of rest length L_0 and heat capacity C, with the tension F = k T (L/L_0 - L_0^2/L^2)."""
    entries = Entries()
    stiffness = entries.read("k", k, Parameter(si.ENTROPY / si.METRE, 0.01, above=0))
    rest = entries.read("L_0", L_0, Parameter(si.METRE, 0.1, above=0))
    thermal = entries.read("C", C, Parameter(si.ENTROPY, 1, above=0)) * T * (1 - log(T))
    helmholtz = thermal + stiffness * T * (V**2 / (2 * rest) + rest**2 / V)
    return _made("rubber-band", helmholtz, entries, Coordinate("L", Parameter(si.METRE, 0.2), "F", -1))


def custom(
    helmholtz: object = None,
    excluded_volume: object = 0,
    coordinate: object = None,
    unit: object = None,
    force: object = None,
) -> Substance:
    """A user's own A(T, V), or A in T and a coordinate of their own."""
    if helmholtz is None:
        raise InputError("A custom substance needs `helmholtz`, an expression in T and V.")
    own = coordinate_of(coordinate, unit, force)
    energy = parse_expression(helmholtz).xreplace({P: NAMESAKES[P], V: NAMESAKES[V], symbol(own.symbol): V})
    if any(each.has(T, V) for each in energy.atoms(Abs)):
        raise InputError(f"A Helmholtz energy must be smooth, so it takes no abs of T or {own.symbol}.")
    made = Substance(
        "custom", energy, own.parameter.entry("excluded_volume", excluded_volume), coordinate=own
    )
    if made.pressure == 0 or made.heat_capacity == 0:
        raise InputError(
            f"This Helmholtz energy gives no pressure or no heat capacity. It needs T and {own.symbol}."
        )
    return made


def _particles(N: Any, k_B: Any) -> tuple[Entries, Expr, Expr]:
    """The entries, the count, and k_B T."""
    entries = Entries()
    count = entries.read("N", N, Parameter(si.PURE, 1, above=0))
    return entries, count, entries.read("k_B", k_B, Parameter(si.ENTROPY, BOLTZMANN, above=0)) * T


def _made(name: str, helmholtz: Expr, entries: Entries, coordinate: Coordinate) -> Substance:
    usual = {"N": 1.0, "k_B": BOLTZMANN, "mu": BOHR_MAGNETON}
    constants = tuple((each, value) for each, value in usual.items() if helmholtz.has(symbol(each)))
    return Substance(
        name, helmholtz, constants=constants, entries=tuple(entries.items()), coordinate=coordinate
    )
