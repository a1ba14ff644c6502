"""A file that ends within its last number, as one does whose logger was switched off."""

import re
from collections.abc import Sequence

import numpy as np

from cycles.trace import Array
from fitting.reading.limits import LONG_RECORD, MIN_SAMPLES
from fitting.reading.numerals import parse

_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d*)?")
_OTHER_SIZE = 5  # A lost digit of the whole part or of the exponent changes a number tenfold or more.
_FAR = 3  # Times the largest error with which the other numbers were foretold.
_POWERS = 10.0 ** np.arange(-30, 30)


def is_cut_off(cells: Sequence[str], mark: str) -> bool:
    """Whether the last of a column's cells has lost its end. `mark` is the decimal mark.

    A last line often lacks its line break, and a last number is often round. So it must be shorter than
    those before it, and also be of another size, break their format or leave their course.
    """
    if not _NUMBER.fullmatch(last := cells[-1]):
        return False
    if last[-1] in "eE+-,":
        return True
    numbers = [(cell, reading[0]) for cell in cells if (reading := parse(cell, mark))]
    earlier, values = [cell for cell, _ in numbers[:-1]], np.array([value for _, value in numbers])
    if len(earlier) < MIN_SAMPLES or numbers[-1][0] != last or not (abs(values) < 1e150).all():
        return False
    if len(last) >= max(map(len, earlier[-MIN_SAMPLES:])):
        return False
    sizes = abs(values)
    if not sizes[:-1].min() / _OTHER_SIZE <= sizes[-1] <= sizes[:-1].max() * _OTHER_SIZE:
        return True
    if len(earlier) < LONG_RECORD:
        return False
    return _breaks_format(earlier, last, mark) or _leaves_course(values[-LONG_RECORD - 1 :], last)


def _breaks_format(earlier: Sequence[str], last: str, mark: str) -> bool:
    """Whether it has fewer places than the others, which are padded with zeros to one number of them."""
    places = {len(cell.partition(mark)[2]) for cell in earlier}
    is_padded = any(re.search(r"[.,]\d+0(?!\d)", cell) for cell in earlier)
    return is_padded and len(places) == 1 and len(last.partition(mark)[2]) < min(places)


def _leaves_course(values: Array, last: str) -> bool:
    """Whether the last value is far from what the others foretell, and yet has the first digits of that."""
    errors = min((np.diff(values, order) for order in (1, 2, 3)), key=lambda each: abs(each[:-1]).max())
    foretold = abs(values[-1] - errors[-1])
    doubt = _FAR * abs(errors[:-1]).max() + 1e-9 * foretold
    digits = float("0" + re.sub(r"\D", "", re.split("[eE]", last)[0]))
    has_its_digits = (digits * _POWERS <= foretold + doubt) & (foretold - doubt < (digits + 1) * _POWERS)
    return bool(abs(errors[-1]) > doubt and has_its_digits.any())
