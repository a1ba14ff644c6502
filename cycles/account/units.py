"""The units in which tables and figures are shown. Numbers inside the program, and in JSON, are in SI."""

import math
import re
from typing import NamedTuple

from cycles.errors import unknown_name

_BTU, _POUND, _FOOT = 1055.05585262, 0.45359237, 0.3048
_POUND_FORCE = 9.80665 * _POUND


class ShownUnit(NamedTuple):
    """A unit's name, and its size in SI."""

    name: str
    size: float = 1.0


# Each word of an SI unit. All are changed together, so that a page's numbers can be put into its formulas.
SYSTEMS: dict[str, dict[str, ShownUnit]] = {
    "si": {},
    "metric": {si: ShownUnit(f"k{si}", 1e3) for si in ("Pa", "J", "W", "N", "mol")},
    "english": {
        "Pa": ShownUnit("psia", _POUND_FORCE / (_FOOT / 12) ** 2),
        "m": ShownUnit("ft", _FOOT),
        "K": ShownUnit("R", 5 / 9),
        "J": ShownUnit("Btu", _BTU),
        "W": ShownUnit("Btu/h", _BTU / 3600),
        "N": ShownUnit("lbf", _POUND_FORCE),
        "kg": ShownUnit("lbm", _POUND),
        "mol": ShownUnit("lbmol", 1e3 * _POUND),
    },
}
_WORD = re.compile(r"([A-Za-z]+)(?:\^(\d+))?")
_PRODUCT = re.compile(rf"1?(?:{_WORD.pattern}[ *]?)*+(?:/\(?(?:{_WORD.pattern}[ *]?)++\)?)?")


def shown_unit(si_unit: str, system: str) -> ShownUnit:
    """What stands for an SI unit in one of `SYSTEMS`. One with a power that is not whole stays in SI.

    >>> [shown_unit(x, "english").name for x in ("J/(mol K)", "m^3/kg", "W/K", "m^(3/2)")]
    ['Btu/(lbmol R)', 'ft^3/lbm', 'Btu/(h R)', 'm^(3/2)']
    """
    if system not in SYSTEMS:
        raise unknown_name("system of units", system, SYSTEMS)
    words, size = SYSTEMS[system] if _PRODUCT.fullmatch(si_unit) else {}, 1.0
    for sign, side in zip((1, -1), si_unit.split("/"), strict=False):
        for word, power in _WORD.findall(side):
            size *= words.get(word, ShownUnit(word)).size ** (sign * int(power or 1))
    name = re.sub("[A-Za-z]+", lambda word: words.get(word[0], ShownUnit(word[0])).name, si_unit)
    return ShownUnit(re.sub(r"/h/\(?([^()]+)\)?", r"/(h \1)", name), size)


_PREFIXES = {-6: "µ", -3: "m", 3: "k", 6: "M", 9: "G"}
_VOLUMES = {-9: "µL", -6: "mL", -3: "L"}
_PREFIXED = ("Pa", "J", "W", "N", "m", "J/K", "J/kg", "J/(kg K)", "N/m")
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def suited_unit(unit: ShownUnit, largest: float) -> ShownUnit:
    """The multiple of a unit in which an axis that reaches `largest`, in SI, has short numbers.

    >>> [suited_unit(ShownUnit(x), y).name for x, y in [("Pa", 3e5), ("m^3", 5e-4), ("J", 3e-23)]]
    ['kPa', 'L', '10⁻²⁴ J']
    """
    size = largest / unit.size
    if not 0 < size < math.inf or 0.1 <= size < (5e3 if unit.name in _PREFIXED else 1e5):
        return unit
    power = 3 * math.floor(math.log10(size / (0.3 if size < 1 else 5)) / 3)
    if unit.name == "m^3" and power in _VOLUMES:
        name = _VOLUMES[power]
    elif unit.name in _PREFIXED and power in _PREFIXES:
        name = _PREFIXES[power] + unit.name
    else:
        name = f"10{str(power).translate(_RAISED)} {unit.name}".strip()
    return ShownUnit(name, unit.size * 10.0**power)
