"""Values with units, as people type them, to SI."""

import re
from functools import cache
from typing import Any

from sympy import Mul, Symbol, nsimplify

from cycles.errors import InputError, shown
from cycles.inputs.dimensions import NAMED, RADIAN, Dimension, described, si_unit
from cycles.inputs.expressions import MAX_LENGTH, MAX_MAGNITUDE, parse_expression
from cycles.inputs.units import ATMOSPHERE, find_unit

_NUMBER = r"(?:\d[\d.,]*+|\.\d++)(?:[eE][-+]?\d++)?"
_VALUE_AND_UNIT = re.compile(rf"((?:{_NUMBER}|[-−+*/^()\s])++)(.*)", re.DOTALL)
_DECIMAL = re.compile(r"-?\d{1,30}(?:\.\d{0,30})?(?:[eE][-+]?\d{1,3})?", re.ASCII)
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2},\d{3}(?!\d)")
_FACTOR = r"(?:[^\W\d]|[°%])++(?:2O)?(?:\^-?\d(?:\.5)?)?"
_UNIT = re.compile(rf"\(?{_FACTOR}\)?(?:[ */]{{1,3}}\(?{_FACTOR}\)?){{0,6}}")
_ENGLISH = {"R": "degR", "F": "degF", "C": "degC", "lbm": "lb", "psia": "psi", "Btu": "ITBtu", "BTU": "ITBtu"}
_PLAIN_CHARACTERS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻·⋅", "0123456789-**")


def to_si(name: str, value: object, dimension: Dimension | None) -> float:
    """A number, or text such as "5/3", "50mL" or "20 °C", in SI. `name` heads any message."""
    is_plain = isinstance(value, float) or (isinstance(value, str) and _DECIMAL.fullmatch(value))
    if is_plain and abs(plain := float(str(value))) <= MAX_MAGNITUDE:
        return plain
    number, unit = value, ""
    try:
        if parts := _value_and_unit(value):
            number, unit = _with_decimal_points(parts[1]), parts[2].strip()
        magnitude = parse_expression(number)
        if not magnitude.is_number:
            raise InputError(f"{shown(value)} is not a number.")
        scale, offset = unit_conversion(unit, dimension)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    return _without_last_bits(scale * float(magnitude) + offset) if unit else float(magnitude)


def dimension_of(value: object) -> Dimension | None:
    """The dimension of the unit in text such as "800 kJ/kg"; None if it has no unit that is known."""
    if not (parts := _value_and_unit(value)) or not (unit := parts[2].strip()):
        return None
    if common := find_unit(unit):
        return NAMED[common.dimension][0]
    try:
        return _dimension_of(_parse_unit(unit, None))
    except InputError:
        return None


def _value_and_unit(value: object) -> re.Match[str] | None:
    return _VALUE_AND_UNIT.fullmatch(value) if isinstance(value, str) and len(value) <= MAX_LENGTH else None


def _with_decimal_points(number: str) -> str:
    if re.search(r",\d*,", number):
        raise InputError(f"{shown(number.strip())} is a list, but one number is needed.")
    if _THOUSANDS.search(number):
        raise InputError(f"The comma in {shown(number.strip())} is ambiguous. Write a point, or no mark.")
    return number.replace(",", ".")


@cache
def unit_conversion(unit: str, dimension: Dimension | None) -> tuple[float, float]:
    """(scale, offset) such that the SI value is scale * x + offset. No unit means SI."""
    if not unit or (dimension is not None and unit == si_unit(dimension)):
        return 1.0, 0.0
    if (common := find_unit(unit)) and dimension in (None, NAMED[common.dimension][0]):
        return common.scale, common.offset + ATMOSPHERE * common.gauge
    zero, one = (_registry().Quantity(x, _parse_unit(unit, dimension)) for x in (0.0, 1.0))
    try:
        scale, offset = (_without_last_bits(x.to_base_units().magnitude) for x in (one - zero, zero))
    except OverflowError as error:
        raise InputError(f"The unit {shown(unit)} is too large.") from error
    return scale, offset


def _without_last_bits(converted: float) -> float:
    """Undo the rounding error of a conversion, so that 50 mL and 5e-5 are the same number."""
    return float(f"{converted:.15g}")


def _parse_unit(unit: str, dimension: Dimension | None) -> Any:
    plain = unit.strip().translate(_PLAIN_CHARACTERS).replace("**", "^")
    plain = re.sub(r"(?<=[A-Za-z])(-?\d)(?![\dO])", r"^\1", plain)
    # Engineers' spellings: R is a degree Rankine, and a degree inside a product is a difference.
    plain = re.sub(
        r"°?\b(?:deg)?[RFC]\b|\b(?:lbm|psia|Btu|BTU)\b",
        lambda x: _ENGLISH[x[0].lstrip("°").removeprefix("deg")],
        plain,
    )
    # People capitalise units, but the N of a normal cubic metre or litre is no nano.
    spellings = [plain, *[plain.lower()] * (not plain.startswith("N"))]
    known = [parsed for text in spellings if (parsed := _lookup(text)) is not None]
    for parsed in known:
        if dimension is None or _dimension_of(parsed) == dimension.subs(RADIAN, 1):
            return parsed
    if known:
        raise InputError(f"{shown(unit)} is not a unit of {described(dimension)}.")
    raise InputError(f"{shown(unit)} is not a known unit.")


def _dimension_of(unit: Any) -> Dimension:
    powers = ((kind.strip("[]").replace("substance", "amount"), x) for kind, x in unit.dimensionality.items())
    return Mul(*((NAMED[kind][0] if kind in NAMED else Symbol(kind)) ** nsimplify(x) for kind, x in powers))


def _lookup(text: str) -> Any:
    # pint evaluates the powers in a unit, so only short products of small powers reach it.
    if len(text) > 60 or not _UNIT.fullmatch(text):
        return None
    try:
        return _registry().parse_units(text)
    except Exception:  # pint reports bad text with a dozen unrelated exception types.
        return None


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry()
    registry.define("ITBtu = Btu_it")  # The steam tables' Btu, 2.326 kJ/kg for each pound.
    registry.define("lbmol = 453.59237 mol")
    return registry
