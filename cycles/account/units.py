"""The units in which tables and figures are shown. Numbers inside the program, and in JSON, are in SI."""

import math
from typing import NamedTuple

from cycles.errors import unknown_name

_BTU, _POUND, _CUBIC_FOOT, _RANKINE = 1055.05585262, 0.45359237, 0.3048**3, 5 / 9


class ShownUnit(NamedTuple):
    """A unit's name, and its size in SI."""

    name: str
    size: float = 1.0


SYSTEMS: dict[str, dict[str, ShownUnit]] = {
    "si": {},
    "metric": {si: ShownUnit(f"k{si}", 1e3) for si in ("Pa", "J", "W", "J/K", "J/kg", "J/(kg K)")},
    "english": {
        "Pa": ShownUnit("psia", 6894.757293168),
        "m^3": ShownUnit("ft^3", _CUBIC_FOOT),
        "K": ShownUnit("R", _RANKINE),
        "J": ShownUnit("Btu", _BTU),
        "W": ShownUnit("Btu/h", _BTU / 3600),
        "J/K": ShownUnit("Btu/R", _BTU / _RANKINE),
        "m^3/kg": ShownUnit("ft^3/lbm", _CUBIC_FOOT / _POUND),
        "J/kg": ShownUnit("Btu/lbm", _BTU / _POUND),
        "J/(kg K)": ShownUnit("Btu/(lbm R)", _BTU / _POUND / _RANKINE),
        "m/s": ShownUnit("ft/s", 0.3048),
    },
}


def shown_unit(si_unit: str, system: str) -> ShownUnit:
    """What stands for an SI unit in one of `SYSTEMS`."""
    if system not in SYSTEMS:
        raise unknown_name("system of units", system, SYSTEMS)
    return SYSTEMS[system].get(si_unit, ShownUnit(si_unit))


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
