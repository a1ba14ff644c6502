"""What a column's header says: the quantity it holds, and its unit."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import filterfalse

from cycles.inputs.units import Unit, column_unit

DIMENSIONS = {
    "volume": "volume",
    "pressure": "pressure",
    "temperature": "temperature",
    "time": "time",
    "angle": "angle",
    "length": "length",
    "travel": "length",
}
_MAX_LENGTH = 200
_SUBSCRIPT = r"(\d*|meas|gas|cyl|abs|rel|tot)\b"
_NAMES = {
    "volume": rf"^v{_SUBSCRIPT}|\bvol\b|volum|objem|объем|体积|体積",
    "pressure": rf"^p{_SUBSCRIPT}|\bpress?\b|press[uia]|presi|druc?k"
    r"|tlak|tryck|давлен|压[力强]|圧力",
    "temperature": rf"^t{_SUBSCRIPT}|\btemp\d*\b|temperat|teplota|температур|温度",
    "time": r"^t$|\b(time|timestamp|zeit|temps|tiempo|tempo|tijd|cas|время)\b|时间|時間",
    "angle": r"\b(angle|crank|ca|theta|θ)\b|winkel",
    "length": r"\b(length|height)\b",
    "travel": r"\btravel\b",
}
# Uncertainties, derived columns and the surroundings: never taken unless they are asked for.
_NOT_THE_GAS = re.compile(
    r"delta|δ|±|\+/-|^1 ?/|^[dus] ?[pvt]\b|^t [ch]$|uncert|incert|\b(err|error|unc|std|stdev|sd"
    r"|sigma|σ|ln|log|inverse|flow|rate|ambient|amb|room|(?<!above )atmospheric|barometric|wall|bath|hot"
    r"|cold|water|coolant|oil|inlet|intake|exhaust)\b"
)
# A change is counted from a start that the file does not give. A pressure difference is a gauge pressure.
_CHANGE = re.compile(
    r"\b(changes?|rise|drop|increase|decrease|increment|displaced|displacement|swept|stroke vol\w*)\b"
    r"|variat|variac|variaz|cambio|anderung|изменен|变化|変化"
    r"|^(?=.*(vol|temp|^[vt]\b)).*(\bdiff|differen|\brel\b|relati[vf])|hubvol"
)
_GAUGE = re.compile(
    r"gau?ge press|[(\[,)\]] ?gau?ge|^p ?(gau?ge|g|rel)\b|\brel\b|relati[vf]|differen|manometri[cq]"
    r"|(above|over|minus|-) ?(p ?)?(atm|amb)|(ue?ber|over) ?(press|dru|try)|s(ur|obre|ovra)pres"
    r"|nadci|p.etlak|tulnyom|\b[pр]?изб|надлишк|манометрич|[表錶][压壓]|ケーシ圧|게이지"
)
# A gauge may be the instrument, and a vacuum is counted downwards or upwards.
_PERHAPS_GAUGE = re.compile(r"gau?ge|vacuum|unterdruck|разреж|вакуум|真空|^p ?e\b")
# What the words of another code page turn into: accented letters in a row, or Chinese ones.
_GARBLED = re.compile(r"[À-ÿ]{3}|\ufffd|^(?!.*[压圧壓]).*[\u3040-\u9fff]{2}")
_GARBLED_PRESSURE = "äàâëåíèå"  # Russian for pressure, which says nothing of a gauge.
_FACTOR = re.compile(
    r"10 ?(\^|\*\*) ?\(?[-+]?\d+|(?<![a-z])x?([\d.]+e[-+]?|e[-+])\d+|\b(thousand|million)s?\b"
    r"|((?<![a-z])x|[×*/·]) ?(10+(-\d+)?|0[.,]0*1)\b|^100+ |(?<=[)\]]) ?([×*/·]|per\b|x ?\d).*",
    re.IGNORECASE,
)
_BRACKETS = re.compile(r"[(\[]((?:[^()\[\]]|\(\w+\))*)[)\]]")
_NO_UNIT = re.compile(
    r"|-+|a\.?u\.?|arb.*|abs\w*\.?|rel\w*\.?|gauge|measured|mean|average|(run|trial)? ?#?\d", re.IGNORECASE
)
_SIGNAL = re.compile(r"m?v|volts?|ma|counts?|raw|adc", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    """`quantities` are those the header may stand for; `named` if its words, not its unit, say so."""

    text: str
    name: str
    unit_text: str
    quantities: tuple[str, ...]
    named: bool

    @cached_property
    def unit(self) -> Unit | None:
        return column_unit(self.unit_text)

    def answers_to(self, name: str) -> bool:
        """Whether `name` is this header, with or without its unit, in any letter case."""
        return _words(_tidy(name)) in (_words(self.text), _words(self.name))


@lru_cache(maxsize=4096)
def parse_header(text: str) -> Header:
    """Understand `Pressure (kPa)`, `V [cm³]`, `P/bar`, `volume_mL`, `T, °C` and their like."""
    text = _tidy(text)[:_MAX_LENGTH]
    name, unit_text = _split_unit(text)
    if factor := _FACTOR.search(text.replace(unit_text, "", 1)):
        # In `V x 10^6 (m3)` the factor may multiply the volume or its unit, so that is no known unit.
        unit_text = f"{unit_text} with a factor {factor[0].strip()}".strip()
    if _NOT_THE_GAS.search(_words(name)) or is_change(name):
        return Header(text, name, unit_text, (), named=False)
    quantities, unit = named_quantities(name), column_unit(unit_text)
    if unit is None:
        return Header(text, name, unit_text, quantities, bool(quantities))
    agreeing = tuple(each for each in quantities if DIMENSIONS[each] == unit.dimension)
    implied = (unit.dimension,) if unit.dimension not in ("length", "angle") else ()
    return Header(text, name, unit_text, agreeing or quantities or implied, bool(quantities))


def quantities_named(texts: Iterable[str]) -> int:
    """How many different quantities these headers name."""
    return len({header.quantities for header in map(parse_header, texts) if header.named})


def is_gauge(text: str) -> bool | None:
    """Whether a header says that its pressure is counted from the atmosphere's. None if it only may be."""
    words = _words(text)
    if says_absolute(text):
        return False
    return True if _GAUGE.search(words) else None if _PERHAPS_GAUGE.search(words) else False


def speaks_of_gauge(line: str) -> bool:
    """Whether a title or a comment has a word on gauge pressures, which may or may not be the column's."""
    words = _words(line)
    is_said = "press" in words and re.search(r"\bgau?ge\b", words)
    return bool(is_said or re.search(r"\b(psi|bar|kpa)g\b|ue?berdruck", words)) and not says_absolute(line)


def says_absolute(text: str) -> bool:
    return bool(re.search(r"\babs", _words(text)))


def is_change(name: str) -> bool:
    """Whether a name is that of a change in a quantity, as `Volume change` is."""
    return bool(_CHANGE.search(_words(name)))


def looks_garbled(text: str) -> bool:
    """Whether a pressure's header has words that were saved in a code page which is not read."""
    return bool(_GARBLED.search(text.lower().replace(_GARBLED_PRESSURE, "")))


def is_signal(unit_text: str) -> bool:
    """Whether this is the unit of a sensor's raw output."""
    return bool(_SIGNAL.fullmatch(unit_text))


def is_scale(text: str) -> bool:
    """Whether this is nothing but a unit or a factor."""
    return bool(column_unit(text) or _FACTOR.fullmatch(text))


def is_prefixed(unit_text: str) -> bool:
    """Whether this is a common unit behind one more letter, as `Nm3`, `dL` and `Mbar` are."""
    return unit_text[:1].isalpha() and column_unit(unit_text[1:]) is not None


def _tidy(text: str) -> str:
    """Plain characters and single spaces, without a tolerance such as `±0.5`."""
    with_powers = re.sub(r"10(?=[⁻⁰¹²³⁴-⁹])", "10^", re.sub(r"(±|\+/-) ?[\d.,]+%?", "", text))
    return " ".join(unicodedata.normalize("NFKC", with_powers).replace("−", "-").split())


@lru_cache(maxsize=4096)
def _words(name: str) -> str:
    """Lower-case words without accents: `cylPression_1` gives `cyl pression 1`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|_", " ", name)
    letters = unicodedata.normalize("NFD", spaced.casefold())
    return unicodedata.normalize("NFC", "".join(filterfalse(unicodedata.combining, letters))).strip()


def named_quantities(name: str) -> tuple[str, ...]:
    """The quantities that the words of a name stand for. A product such as `P*V` stands for none."""
    words = _words(name)
    if re.match(r"[pv] ?[*/·×x] ?[pvt]\b", words):
        return ()
    return tuple(quantity for quantity, pattern in _NAMES.items() if re.search(pattern, words))


def _split_unit(text: str) -> tuple[str, str]:
    brackets = [each.strip().removeprefix("in ") for each in _BRACKETS.findall(text)]
    name = " ".join(_BRACKETS.sub(" ", text).split())
    known = [each for each in brackets if column_unit(each)]
    if known:
        is_marked = brackets[-1] == "g" and column_unit(f"{known[0]}g")  # As in `P (kPa) (g)`.
        return name, f"{known[0]} (g)" if is_marked else known[0]
    unknown = [each for each in brackets if not _NO_UNIT.fullmatch(each)]
    return _split_trailing_unit(name) or (name, unknown[-1] if unknown else "")


def _split_trailing_unit(text: str) -> tuple[str, str] | None:
    """A last word is the unit only where it suits the name: the `m` of `V_m` is no metre.

    A word after a slash, or a suitable unit with another prefix, is a unit too, though it may be unknown.
    """
    if re.fullmatch(r"T_?[ch]|T_?H", text):
        return None
    for gap in re.finditer(r" in | ?[,/] ?|(?<![x×*]) (?![x×*] )|_", text):
        name, last = text[: gap.start()], text[gap.end() :]
        dimensions = [DIMENSIONS[quantity] for quantity in named_quantities(name)]
        unit = column_unit(last) or (column_unit(last[1:]) if is_prefixed(last) else None)
        is_divisor = "/" in gap[0] and last[:1] not in ("", name[:1])  # But `V/V0` is a ratio.
        if (unit and unit.dimension in dimensions) or (dimensions and is_divisor):
            return name, last
    return None
