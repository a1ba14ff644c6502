"""The common units, as people spell them.

This list tells a unit from any other word in a header, and spares most commands the loading of pint.
Letter case is ignored, because headers get upper-cased: in a laboratory `ML` is never a megalitre.
"""

import math
import re
import unicodedata
from dataclasses import dataclass, replace

ATMOSPHERE = 101325.0


@dataclass(frozen=True)
class Unit:
    """The SI value is `scale` x + `offset`. A `gauge` pressure is counted from the atmosphere's."""

    dimension: str
    scale: float
    offset: float = 0.0
    gauge: bool = False


# U+FFFD is what is left of a degree or micro sign in a file from a Windows code page.
_SPELLINGS = {
    "m3": Unit("volume", 1.0),
    "l dm3 liter liters litre litres": Unit("volume", 1e-3),
    "ml cm3 cc ccm milliliters millilitres": Unit("volume", 1e-6),
    "ul μl \ufffdl mm3": Unit("volume", 1e-9),
    "in3": Unit("volume", 0.0254**3),
    "ft3": Unit("volume", 0.3048**3),
    "pa pascal pascals n/m2": Unit("pressure", 1.0),
    "hpa mbar": Unit("pressure", 1e2),
    "kpa kn/m2": Unit("pressure", 1e3),
    "bar bars": Unit("pressure", 1e5),
    "mpa n/mm2": Unit("pressure", 1e6),
    "atm": Unit("pressure", ATMOSPHERE),
    "torr": Unit("pressure", ATMOSPHERE / 760),
    "mmhg": Unit("pressure", 133.322387415),
    "inhg": Unit("pressure", 25.4 * 133.322387415),
    "cmh2o": Unit("pressure", 98.0665),
    "psi": Unit("pressure", 6894.757293168),
    "kelvin k °k": Unit("temperature", 1.0),
    "celsius c °c \ufffdc oc degc": Unit("temperature", 1.0, 273.15),
    "fahrenheit f °f \ufffdf degf": Unit("temperature", 5 / 9, 459.67 * 5 / 9),
    "s sec secs second seconds": Unit("time", 1.0),
    "ms msec millis": Unit("time", 1e-3),
    "us μs \ufffds": Unit("time", 1e-6),
    "min minutes": Unit("time", 60.0),
    "h hours": Unit("time", 3600.0),
    "m": Unit("length", 1.0),
    "cm": Unit("length", 1e-2),
    "mm": Unit("length", 1e-3),
    "inch inches": Unit("length", 0.0254),
    "deg ° degree degrees cad °ca degca": Unit("angle", math.pi / 180),
    "rad radian radians": Unit("angle", 1.0),
}
UNITS = {spelling: unit for spellings, unit in _SPELLINGS.items() for spelling in spellings.split()}
UNITS |= {
    spelling + suffix: replace(unit, gauge=suffix.startswith("g"))
    for spelling, unit in UNITS.items()
    if unit.dimension == "pressure"
    for suffix in ("a", "abs", "g", "gauge")
}
_FACTOR = re.compile(r"(?:[x×*]?(?:10\^|1e)(?P<power>-?\d\d?)|[x×]1(?P<zeros>0+))(?![\d^])")


def find_unit(text: str) -> Unit | None:
    """The unit that `text` spells, such as `cm³`, `(KPA)`, `bar(g)` or `10^5 Pa`, if it is a common one."""
    if text == "mPa":
        return None
    plain = re.sub(r"[\s()\[\]]", "", unicodedata.normalize("NFKC", text).casefold())
    factor = _FACTOR.match(plain)
    unit = UNITS.get(re.sub(r"[\^*]", "", plain[factor.end() if factor else 0 :]))
    if unit is None or factor is None:
        return unit
    return replace(unit, scale=unit.scale * 10.0 ** int(factor["power"] or len(factor["zeros"])))
