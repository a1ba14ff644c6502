"""What a column's header says: the quantity it holds, and its unit."""

import re
import unicodedata
from dataclasses import dataclass

from cycles.inputs.units import Unit, find_unit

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
_SUBSCRIPT = r"(\d*|meas|gas|cyl|abs|tot)\b"
_NAMES = {
    "volume": rf"^v{_SUBSCRIPT}|\bvol\b|volum|objem|объем|体积|体積",
    "pressure": rf"^p{_SUBSCRIPT}|\bpress?\b|press[uia]|presi|druc?k|tlak|tryck|давлен|压[力强]|圧力",
    "temperature": rf"^t{_SUBSCRIPT}|\btemp\d*\b|temperat|teplota|температур|温度",
    "time": r"^t$|\b(time|timestamp|zeit|temps|tiempo|tempo|tijd|cas|время)\b|时间|時間",
    "angle": r"\b(angle|crank|ca|theta|θ)\b|winkel",
    "length": r"\b(length|height)\b",
    "travel": r"\btravel\b",
}
# Uncertainties, derived columns and the surroundings: never taken unless they are asked for.
_NOT_THE_GAS = re.compile(
    r"delta|δ|±|\+/-|^1 ?/|^[dus] ?[pvt]\b|^t [ch]$|uncert|incert|\b(err|error|unc|std|stdev|sd"
    r"|sigma|σ|ln|log|inverse|flow|rate|ambient|amb|room|atmospheric|barometric|wall|bath|hot"
    r"|cold|water|coolant|oil|inlet|intake|exhaust)\b"
)
_BRACKETS = re.compile(r"[(\[]((?:[^()\[\]]|\(\w\))*)[)\]]")
_NO_UNIT = re.compile(
    r"|-+|a\.?u\.?|arb.*|abs\w*|gauge|measured|mean|average|(run|trial)? ?#?\d", re.IGNORECASE
)


@dataclass(frozen=True)
class Header:
    """`quantities` are those the header may stand for; `named` if its words, not its unit, say so."""

    text: str
    name: str
    unit_text: str
    quantities: tuple[str, ...]
    named: bool

    @property
    def unit(self) -> Unit | None:
        return find_unit(self.unit_text)

    @property
    def says_gauge(self) -> bool:
        return bool(re.search(r"gauge pressure|[(\[]gauge|^p gauge", _words(self.text)))

    def answers_to(self, name: str) -> bool:
        """Whether `name` is this header, with or without its unit, in any letter case."""
        return _words(_tidy(name)) in (_words(self.text), _words(self.name))


def parse_header(text: str) -> Header:
    """Understand `Pressure (kPa)`, `V [cm³]`, `P/bar`, `volume_mL`, `T, °C` and their like."""
    text = _tidy(text)[:_MAX_LENGTH]
    name, unit_text = _split_unit(text)
    if factor := re.search(r"10\^-?\d+|\b1e-?\d+|[x×*/] ?10+", text.replace(unit_text, ""), re.IGNORECASE):
        # In `V x 10^6 (m3)` the factor may multiply the volume or its unit, so that is no known unit.
        unit_text = f"{unit_text} with a factor {factor[0]}".strip()
    if _NOT_THE_GAS.search(_words(name)):
        return Header(text, name, unit_text, (), named=False)
    quantities, unit = _named_quantities(name), find_unit(unit_text)
    if unit is None:
        return Header(text, name, unit_text, quantities, bool(quantities))
    agreeing = tuple(each for each in quantities if DIMENSIONS[each] == unit.dimension)
    implied = (unit.dimension,) if unit.dimension not in ("length", "angle") else ()
    return Header(text, name, unit_text, agreeing or quantities or implied, bool(quantities))


def _tidy(text: str) -> str:
    """Plain characters and single spaces, without a tolerance such as `±0.5`."""
    with_powers = re.sub(r"10(?=[⁻⁰¹²³⁴-⁹])", "10^", re.sub(r"(±|\+/-) ?[\d.,]+%?", "", text))
    return " ".join(unicodedata.normalize("NFKC", with_powers).replace("−", "-").split())


def _words(name: str) -> str:
    """Lower-case words without accents: `cylPression_1` gives `cyl pression 1`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|_", " ", name)
    letters = unicodedata.normalize("NFD", spaced.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).strip()


def _named_quantities(name: str) -> tuple[str, ...]:
    words = _words(name)
    if re.match(r"[pv] ?[*/·×x] ?[pvt]\b", words):
        return ()
    return tuple(quantity for quantity, pattern in _NAMES.items() if re.search(pattern, words))


def _split_unit(text: str) -> tuple[str, str]:
    brackets = [each.strip() for each in _BRACKETS.findall(text)]
    name = " ".join(_BRACKETS.sub(" ", text).split())
    known = [each for each in brackets if find_unit(each)]
    if known:
        return name, known[0]
    unknown = [each for each in brackets if not _NO_UNIT.fullmatch(each)]
    return _split_trailing_unit(name) or (name, unknown[-1] if unknown else "")


def _split_trailing_unit(text: str) -> tuple[str, str] | None:
    """A last word is the unit only where it suits the name: the `m` of `V_m` is no metre."""
    if re.fullmatch(r"T_?[ch]|T_?H", text):
        return None
    for gap in re.finditer(r" in | ?[,/] ?|(?<![x×*]) (?![x×*] )|_", text):
        name, unit = text[: gap.start()], find_unit(text[gap.end() :])
        dimensions = [DIMENSIONS[quantity] for quantity in _named_quantities(name)]
        if unit and unit.dimension in dimensions:
            return name, text[gap.end() :]
    return None
