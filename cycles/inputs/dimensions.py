"""Physical dimensions, each a product of powers of the SI base units, and what an expression implies."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import sympy
from sympy import Expr, Symbol

Dimension: TypeAlias = Expr
KILOGRAM, METRE, SECOND, KELVIN, MOLE, AMPERE, RADIAN = sympy.symbols("kg m s K mol A rad", positive=True)
PURE, VOLUME = sympy.S.One, METRE**3
ENERGY = KILOGRAM * METRE**2 / SECOND**2
PRESSURE, ENTROPY, POWER = ENERGY / VOLUME, ENERGY / KELVIN, ENERGY / SECOND
TESLA = ENERGY / (AMPERE * METRE**2)

# Each dimension that has a name, with its SI unit.
NAMED: dict[str, tuple[Dimension, str]] = {
    "pure number": (PURE, ""),
    "volume": (VOLUME, "m^3"),
    "pressure": (PRESSURE, "Pa"),
    "temperature": (KELVIN, "K"),
    "time": (SECOND, "s"),
    "length": (METRE, "m"),
    "angle": (RADIAN, "rad"),
    "amount": (MOLE, "mol"),
    "mass": (KILOGRAM, "kg"),
    "energy": (ENERGY, "J"),
    "power": (POWER, "W"),
    "entropy": (ENTROPY, "J/K"),
    "conductance": (POWER / KELVIN, "W/K"),
    "molar heat capacity": (ENTROPY / MOLE, "J/(mol K)"),
    "molar volume": (VOLUME / MOLE, "m^3/mol"),
    "molar mass": (KILOGRAM / MOLE, "kg/mol"),
    "volume flow": (VOLUME / SECOND, "m^3/s"),
    "force": (ENERGY / METRE, "N"),
    "force per kelvin": (ENTROPY / METRE, "N/K"),
    "stiffness": (ENERGY / METRE**2, "N/m"),
    "current": (AMPERE, "A"),
    "magnetic field": (TESLA, "T"),
    "magnetic moment": (ENERGY / TESLA, "J/T"),
    "attraction": (PRESSURE * VOLUME**2 / MOLE**2, "Pa m^6/mol^2"),
}
_BY_DIMENSION = {dimension: (name, unit) for name, (dimension, unit) in NAMED.items()}


def si_unit(dimension: Dimension) -> str:
    """The SI unit as people write it, such as "Pa"."""
    return _BY_DIMENSION[dimension][1] if dimension in _BY_DIMENSION else str(dimension).replace("**", "^")


def described(dimension: Dimension) -> str:
    """The dimension for a message, such as "pressure (Pa)"."""
    name, unit = _BY_DIMENSION.get(dimension, ("the dimension", si_unit(dimension)))
    return f"{name} ({unit or 1})"


def inferred(
    uses: Iterable[tuple[Expr, Dimension | None]],
    known: Mapping[Symbol, Dimension],
    usual: Mapping[Symbol, Dimension],
) -> dict[Symbol, Dimension]:
    """The dimension of each symbol that `uses`, pairs of an expression and its dimension, settle.

    The `usual` dimension of a symbol counts only where the uses leave it open.
    """
    uses, found = list(uses), dict(known)
    for assumed in ({}, usual):
        found, count = {**assumed, **found}, -1
        while len(found) > count:
            count = len(found)
            for use in uses:
                _demand(*use, found)
    return found


def _keeps_dimension(part: Expr) -> bool:
    return isinstance(part, sympy.Add | sympy.Abs)


def _of(part: Expr, known: Mapping[Symbol, Dimension]) -> Dimension | None:
    """The dimension of `part`, or None while it is open."""
    if part.is_Number:  # A digit or a ratio of two is a factor. Any other may carry a unit, as in 300*tau.
        return PURE if part.is_Rational and max(abs(part.p), part.q) < 10 else None
    if part.is_Symbol:
        return known.get(part)
    if _keeps_dimension(part) and not part.is_number:
        terms = (_of(term, known) for term in part.args if not term.is_number)
        return next((each for each in terms if each is not None), None)
    if part.is_Mul:
        factors = [_of(factor, known) for factor in part.args]
        return None if None in factors else sympy.Mul(*factors)
    if part.is_Pow:
        base = _of(part.base, known)
        return base**part.exp if base is not None and (part.exp.is_Rational or base == PURE) else None
    return PURE


def _demand(part: Expr, dimension: Dimension | None, known: dict[Symbol, Dimension]) -> None:
    """Add to `known` what follows from `part` having this dimension, or merely having one."""
    if part.is_Symbol and dimension is not None:
        known.setdefault(part, dimension)
    elif _keeps_dimension(part):
        dimension = _of(part, known) if dimension is None else dimension
        for term in part.args:
            _demand(term, dimension, known)
    elif part.is_Mul:
        factors = {factor: _of(factor, known) for factor in part.args}
        settled = [each for each in factors.values() if each is not None]
        is_fixed = dimension is not None and len(settled) == len(factors) - 1
        for factor, own in factors.items():
            _demand(factor, dimension / sympy.Mul(*settled) if is_fixed and own is None else own, known)
    elif part.is_Pow:
        is_fixed = dimension is not None and part.exp.is_Rational
        _demand(part.base, dimension ** (1 / part.exp) if is_fixed else None, known)
        _demand(part.exp, PURE, known)
    else:  # A logarithm of a volume is usual in a potential, and only shifts it.
        for argument in part.args:
            _demand(argument, None if isinstance(part, sympy.log) else PURE, known)
