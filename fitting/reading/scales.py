"""How a column's numbers turn into SI: by its header's unit, or by a unit or calibration that is given."""

import math
import re
from dataclasses import replace

from cycles.errors import InputError, shown
from cycles.inputs.dimensions import NAMED
from cycles.inputs.expressions import parse_expression
from cycles.inputs.quantities import unit_conversion
from cycles.inputs.units import Unit, column_unit
from fitting.reading.headers import is_prefixed

_CALIBRATION = re.compile(r"(?P<formula>(?:\d[eE][-+]?\d|[-+*/().\d\sx])++)(?P<unit>.*)")


def header_unit(text: str, dimension: str) -> Unit:
    """A header's `Mbar` or `mPa` is more often a slip than meant, so it must be confirmed."""
    if text[0] in "mM" and is_prefixed(text) and not column_unit(text):
        raise InputError(f"the prefix of {shown(text)} may mean milli or mega.")
    return _unit(text, dimension)


def given_unit(text: str, dimension: str) -> Unit:
    """A unit, or a straight line in the cell's number x with its unit, such as `250*(x - 0.5) kPa`."""
    parts = _CALIBRATION.fullmatch(text)
    if column_unit(text) or not parts or "x" not in parts["formula"]:
        return _unit(text, dimension)
    if not parts["unit"]:
        raise InputError("A calibration ends with its unit, as 2.5*x + 1 bar does.")
    line = parse_expression(re.sub(r"(?<=\d) *(?=[x(])", "*", parts["formula"].strip()))
    slope = line.diff(*line.free_symbols) if line.free_symbols else line.free_symbols
    if len(line.free_symbols) != 1 or not slope.is_number or not math.isfinite(slope):
        raise InputError("A calibration must be a straight line in x, as 2.5*x + 1 bar is.")
    unit, at_zero = _unit(parts["unit"], dimension), line.subs(*line.free_symbols, 0)
    return replace(unit, scale=unit.scale * float(slope), offset=unit.offset + unit.scale * float(at_zero))


def _unit(text: str, dimension: str) -> Unit:
    if unit := column_unit(text):
        if unit.dimension != dimension:
            raise InputError(f"{shown(text)} is not a unit of {dimension}.")
        return unit
    # Normal and standard volumes (Nm3, NL, Sm3) are amounts of gas, and must not pass for nano- units.
    if is_prefixed(text) and text[0].isupper() and text[0] != "M":
        raise InputError(f"{shown(text)} is not a known unit of {dimension}.")
    return Unit(dimension, *unit_conversion(text, NAMED[dimension][0]))
