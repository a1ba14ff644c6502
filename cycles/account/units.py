"""The units in which tables and figures are shown. Numbers inside the program, and in JSON, are in SI."""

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
