"""Gases whose Helmholtz energy is a formula: the ideal one and the cubics."""

from collections.abc import Callable
from typing import Any

import sympy
from sympy import Expr, log, sqrt

from cycles.algebra.symbols import GAS_CONSTANT, Abbreviation, P, R, T, V
from cycles.errors import InputError
from cycles.inputs import dimensions as si
from cycles.inputs.parameters import Parameter
from cycles.inputs.quantities import dimension_of
from cycles.substances.entries import DECLARED, Entries
from cycles.substances.helmholtz import MAX_TERMS, Substance, term_by_term

Attraction = Callable[[Entries, dict[str, Any], Expr, Expr], Expr]  # Of the entries, what is given, n and b.
GAS_PARAMETERS = ("n", "mass", "molar_mass", "gamma", "c_v", "c_p")
_PER_KILOGRAM = Parameter(si.ENTROPY / si.KILOGRAM, above=0)


def gas(name: str, attraction: Attraction | None, **given: Any) -> Substance:
    """A = n A_thermal(T) - n R T log((V - n b)/n) - attraction. With no attraction it is ideal."""
    entries, given = Entries(), _without_c_p(given)
    n, mass = entries.amount(given.get("n"), given.get("mass"), given.get("molar_mass"))
    b = entries.read("b", given.get("b")) if attraction else sympy.S.Zero
    thermal = _thermal_part(entries, given.get("gamma"), given.get("c_v"))
    helmholtz = n * thermal - n * R * T * log((V - n * b) / n)
    helmholtz -= attraction(entries, given, n, b) if attraction else 0
    return Substance(name, helmholtz, n * b, entries=tuple(entries.items()), moles=n, mass=mass)


def _without_c_p(given: dict[str, Any]) -> dict[str, Any]:
    """c_p is c_v + R. Per kilogram, it gives the molar mass together with gamma or c_v, as books do."""
    if (c_p := given.get("c_p")) is None:
        return given
    c_v, gamma = given.get("c_v"), given.get("gamma")
    others = [each for each in (c_v, gamma, given.get("molar_mass")) if each is not None]
    if dimension_of(c_p) != _PER_KILOGRAM.dimension:
        if c_v is not None or gamma is not None:
            raise InputError("Give one of gamma, c_v and a molar c_p.")
        return given | {"c_v": DECLARED["c_v"].formula("c_p", c_p) - GAS_CONSTANT}
    if len(others) != 1:
        raise InputError("A c_p per kilogram needs one of gamma, c_v and molar_mass.")
    high = _PER_KILOGRAM.read("c_p", c_p)
    if c_v is None and gamma is None:
        return given | {"c_v": high * DECLARED["molar_mass"].read("molar_mass", others[0]) - GAS_CONSTANT}
    low = high / DECLARED["gamma"].read("gamma", gamma) if c_v is None else _PER_KILOGRAM.read("c_v", c_v)
    if low >= high:
        raise InputError("c_p must be above c_v.")
    return given | {"molar_mass": GAS_CONSTANT / (high - low)}


def _thermal_part(entries: Entries, gamma: object, c_v: object) -> Expr:
    """The molar A(T) whose heat capacity is R/(gamma - 1), or the sum of powers of T given as `c_v`."""
    if c_v is None:
        return R / (entries.read("gamma", gamma) - 1) * T * (1 - log(T))
    if gamma is not None:
        raise InputError("Give gamma or c_v, not both.")
    if dimension_of(c_v) == _PER_KILOGRAM.dimension:
        if "molar_mass" not in entries:
            raise InputError("A c_v per kilogram needs the molar_mass too.")
        capacity = _PER_KILOGRAM.formula("c_v", c_v) * entries["molar_mass"][0]
    else:
        capacity = DECLARED["c_v"].formula("c_v", c_v)
    entries["c_v"] = capacity, DECLARED["c_v"]
    if capacity.is_number and capacity > 0:
        capacity = Abbreviation("c_v", capacity)
    powers = [term.as_coeff_exponent(T) for term in sympy.Add.make_args(term_by_term(capacity, powers=True))]
    if any(c.has(T, V, P) or not (j.is_Integer and j != -1) for c, j in powers):
        raise InputError(f"c_v must be a polynomial in T, in J/(mol K), of {MAX_TERMS} terms at most.")
    return sum(c * T * (1 - log(T)) if j == 0 else -c * T ** (j + 1) / (j * (j + 1)) for c, j in powers)


def van_der_waals(entries: Entries, given: dict[str, Any], n: Expr, b: Expr) -> Expr:
    """P = n R T/(V - n b) - a n^2/V^2"""
    return entries.read("a", given.get("a")) * n**2 / V


def redlich_kwong(entries: Entries, given: dict[str, Any], n: Expr, b: Expr) -> Expr:
    """P = n R T/(V - n b) - a n^2/(sqrt(T) V (V + n b)), with a in Pa m^6 K^0.5/mol^2"""
    declared = Parameter(DECLARED["a"].dimension * sqrt(si.KELVIN), 0.1, at_least=0)
    return entries.read("a", given.get("a"), declared) * n / (b * sqrt(T)) * (log(V + n * b) - log(V))


def peng_robinson(entries: Entries, given: dict[str, Any], n: Expr, b: Expr) -> Expr:
    """P = n R T/(V - n b) - a alpha(T) n^2/(V^2 + 2 n b V - n^2 b^2), with the acentric factor omega"""
    a, T_crit, omega = (entries.read(name, given.get(name)) for name in ("a", "T_crit", "omega"))
    kappa = 0.37464 + 1.54226 * omega - 0.26992 * omega**2
    alpha = (1 + kappa) ** 2 - 2 * kappa * (1 + kappa) * sqrt(T / T_crit) + kappa**2 * T / T_crit
    logarithm = log(V + (1 + sqrt(2)) * n * b) - log(V + (1 - sqrt(2)) * n * b)
    return a * n * alpha / (2 * sqrt(2) * b) * logarithm


# Each cubic's attraction, and the parameters that it adds.
CUBICS: dict[str, tuple[Attraction, tuple[str, ...]]] = {
    "van-der-waals": (van_der_waals, ("a", "b")),
    "redlich-kwong": (redlich_kwong, ("a", "b")),
    "peng-robinson": (peng_robinson, ("a", "b", "T_crit", "omega")),
}
