"""The common units, as people spell them.

This list tells a unit from any other word in a header, and spares most commands the loading of pint.
Letter case is ignored, because headers get upper-cased: in a laboratory `ML` is never a megalitre.
Only a spelling in mixed case, such as `mPa` or `Mbar`, is held to its milli or mega.
"""

import math
import re
import unicodedata
from dataclasses import dataclass, replace

ATMOSPHERE = 101325.0


@dataclass(frozen=True)
class Unit:
    """The SI value is `scale` x + `offset`. A `gauge` pressure is counted from the atmosphere's.

    A pressure may also say that it is `absolute`, as `bara` does, or say neither.
    """

    dimension: str
    scale: float
    offset: float = 0.0
    gauge: bool = False
    absolute: bool = False


_SPELLINGS = {
    "m3 м3": Unit("volume", 1.0),
    "l dm3 liter liters litre litres л": Unit("volume", 1e-3),
    "ml cm3 cc ccm milliliters millilitres мл см3": Unit("volume", 1e-6),
    "ul μl mm3": Unit("volume", 1e-9),
    "in3 cuin": Unit("volume", 0.0254**3),
    "ft3 cuft": Unit("volume", 0.3048**3),
    "pa pascal pascals n/m2 па": Unit("pressure", 1.0),
    "hpa mbar": Unit("pressure", 1e2),
    "kpa kn/m2 кпа": Unit("pressure", 1e3),
    "bar bars бар": Unit("pressure", 1e5),
    "mpa n/mm2": Unit("pressure", 1e6),
    "gpa": Unit("pressure", 1e9),
    "atm": Unit("pressure", ATMOSPHERE),
    "torr": Unit("pressure", ATMOSPHERE / 760),
    "mmhg": Unit("pressure", 133.322387415),
    "inhg": Unit("pressure", 25.4 * 133.322387415),
    "cmh2o": Unit("pressure", 98.0665),
    "psi": Unit("pressure", 6894.757293168),
    "kelvin k °k": Unit("temperature", 1.0),
    "celsius c °c oc degc": Unit("temperature", 1.0, 273.15),
    "fahrenheit f °f degf": Unit("temperature", 5 / 9, 459.67 * 5 / 9),
    "rankine °r degr": Unit("temperature", 5 / 9),
    "s sec secs second seconds": Unit("time", 1.0),
    "ms msec millis": Unit("time", 1e-3),
    "us μs": Unit("time", 1e-6),
    "min minutes": Unit("time", 60.0),
    "h hours": Unit("time", 3600.0),
    "m": Unit("length", 1.0),
    "cm": Unit("length", 1e-2),
    "mm": Unit("length", 1e-3),
    "inch inches": Unit("length", 0.0254),
    "deg ° degree degrees cad °ca degca °kw degkw": Unit("angle", math.pi / 180),
    "rad radian radians": Unit("angle", 1.0),
}
UNITS = {spelling: unit for spellings, unit in _SPELLINGS.items() for spelling in spellings.split()}
_REFERENCES = dict.fromkeys(("a", "abs", "absolute"), False)
_REFERENCES |= dict.fromkeys(("g", "gauge", "gage", "rel", "relative", "ü"), True)
UNITS |= {
    spelling + suffix: replace(unit, gauge=gauge, absolute=not gauge)
    for spelling, unit in UNITS.items()
    if unit.dimension == "pressure"
    for suffix, gauge in _REFERENCES.items()
}
UNITS |= {f"{spelling}atdc": unit for spelling, unit in UNITS.items() if unit.dimension == "angle"}
# In a header these are more often names than units, so only a value may have them, in exactly this case.
_OF_VALUES = {
    "R": UNITS["rankine"],
    "kg": Unit("mass", 1.0),
    "g": Unit("mass", 1e-3),
    "lb": Unit("mass", 0.45359237),
    "lbm": Unit("mass", 0.45359237),
    "J": Unit("energy", 1.0),
    "kJ": Unit("energy", 1e3),
    "MJ": Unit("energy", 1e6),
    "Btu": Unit("energy", 1055.05585262),  # The International Table's, as in steam tables.
}
_FACTOR = re.compile(r"(?:[x×*]?(?:10\^|1e)(?P<power>-?\d\d?)|[x×]1(?P<zeros>0+))(?![\d^])", re.IGNORECASE)


def find_unit(text: str) -> Unit | None:
    """The unit of a value, such as `kJ` or any unit of a column, if it is a common one."""
    return _OF_VALUES.get(text.strip()) or column_unit(text)


def column_unit(text: str) -> Unit | None:
    """The unit that `text` spells, such as `cm³`, `(KPA)`, `bar(g)` or `10^5 Pa`, if it is a common one."""
    plain = re.sub(r"[\s()\[\]]|(?<=\w), ?(?=[a-z]{3})|\.$", "", unicodedata.normalize("NFKC", text))
    factor = _FACTOR.match(plain)
    spelling = re.sub(r"[\^*]", "", plain[factor.end() if factor else 0 :])
    unit = UNITS.get(spelling.casefold())
    if unit is None or _has_other_prefix(spelling, unit):
        return None
    power = int(factor["power"] or len(factor["zeros"])) if factor else 0
    return replace(unit, scale=unit.scale * 10.0**power)


def _has_other_prefix(spelling: str, unit: Unit) -> bool:
    """Whether the spelling says mega where the listed unit is milli, or the other way round."""
    base = UNITS.get(spelling[1:].casefold())
    if spelling[0] not in "mM" or base is None or spelling.isupper() or spelling.islower():
        return False
    return (spelling[0] == "M") != (unit.scale > base.scale)
