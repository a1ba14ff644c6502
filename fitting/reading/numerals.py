"""Numbers as people write them: either decimal mark, thousands marks, a unit beside them."""

import re
from collections.abc import Iterable, Sequence

from cycles.errors import InputError
from cycles.inputs.units import column_unit

OTHER_MARK = {".": ",", ",": "."}
# The decimal mark of a workbook's stored numbers, which may stand among text with either of the others.
STORED_MARK = "·"
# Stands for a workbook's formula that has no stored value. It counts as a number, but is too large to read.
UNCALCULATED = "9e999"
_MISSING = re.compile(r"|-*|[-+]?nan|n\.?/?a\.?|null|none|#n/?[av]|#[a-z/0]+[!?]", re.IGNORECASE)
_SPACERS = " '\u2019\u00a0\u2009\u202f"


def _numeral(mark: str) -> re.Pattern[str]:
    """A number with this decimal mark, and perhaps a unit beside it. `5.` is a number, but `5,` is not."""
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{OTHER_MARK[mark]}{_SPACERS}]\d{{3}})+|\d{{1,40}})"
    fraction = rf"[{mark}{STORED_MARK}]\d{{{int(mark == ',')},40}}"
    return re.compile(
        rf"(?P<number>[-+\u2212]?(?:{whole}(?:{fraction})?|(?=.\d){fraction})"
        r"(?:[eEdD][-+\u2212]?\d{1,3})?)\s?(?P<unit>[^-+.,·\d\s].{0,11})?"
    )


_NUMERALS = {mark: _numeral(mark) for mark in OTHER_MARK}
_PLAIN = {
    mark: str.maketrans(mark + STORED_MARK + "\u2212dD", "..-ee", other + _SPACERS)
    for mark, other in OTHER_MARK.items()
}
_DIGITS_ALIKE = bytes.maketrans(b"0123456789", b"1" * 10)


def form_of(text: str) -> str:
    """The text with its digits made alike, but for a zero before a mark: `0,123` is no thousand."""
    return text.encode().replace(b"0,", b"o,").replace(b"0.", b"o.").translate(_DIGITS_ALIKE).decode()


def parse(cell: str, mark: str) -> tuple[float, str] | None:
    """The number in a cell and the unit typed beside it, or None if the cell holds no number."""
    match = _match(cell, mark)
    return match and (float(match["number"].translate(_PLAIN[mark])), match["unit"] or "")


def parse_either(cell: str) -> tuple[float, str] | None:
    return parse(cell, ".") or parse(cell, ",")


def is_number(cell: str) -> bool:
    return bool(_match(cell, ".") or _match(cell, ","))


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, or says that it has no value as `NaN`, `n/a` and `#DIV/0!` do."""
    return bool(_MISSING.fullmatch(cell))


def _match(cell: str, mark: str) -> re.Match[str] | None:
    match = _NUMERALS[mark].fullmatch(cell)
    return None if match is None or (match["unit"] and column_unit(match["unit"]) is None) else match


def proven_mark(cells: Iterable[tuple[str, int]]) -> str | None:
    """The mark that most of the counted cells can only be read with: `0,5` proves one, `1,234` none."""
    lead = sum(count * (bool(_match(cell, ".")) - bool(_match(cell, ","))) for cell, count in cells)
    return None if lead == 0 else "." if lead > 0 else ","


def check_unambiguous(name: str, sample: Sequence[tuple[str, int]], mark: str, is_proven: bool) -> None:
    """Refuse a column of cells like `1.234` unless something shows that `mark` is their decimal mark.

    Numbers like `987` beside them suggest thousands. And a column of points in a file of decimal
    commas may have been pasted in from an instrument.
    """
    if (is_proven and mark == ".") or proven_mark(sample):
        return
    cells = [cell for cell, _ in sample]
    suggests_thousands = any(re.fullmatch(r"-?\d{3}", cell) for cell in cells)
    for cell in cells:
        if parse(cell, ".") == parse(cell, ","):
            continue
        as_decimal = mark in cell and (is_proven or not suggests_thousands)
        as_thousands = is_proven and suggests_thousands
        if not (as_decimal or as_thousands):
            raise InputError(
                f"The mark in {cell!r} in {name} may be a decimal mark or a thousands mark. "
                "Say which is the decimal mark with --set decimal=point or --set decimal=comma."
            )
