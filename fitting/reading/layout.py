"""Where the numbers lie in a grid, among titles and footers."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, takewhile
from statistics import mode

from cycles.errors import InputError
from fitting.reading.grid import Grid, cell_at, is_blank, is_comment, numeric_columns
from fitting.reading.headers import parse_header, quantities_named
from fitting.reading.numerals import is_missing

_MAX_TITLE_ROWS = 200
_SUMMARY_ROWS = 8
_LETTER = re.compile(r"[^\W\deE]")  # But for that of an exponent.
_SUMMARY = re.compile(
    r"(total|sum|mean|average|avg|median|min|max|std|stdev|sd|mittelwert|moyenne|media|promedio)\b", re.I
)


@dataclass(frozen=True)
class Layout:
    """`start` is the first row of data, and `numeric` the columns that usually hold numbers."""

    grid: Grid
    start: int
    numeric: frozenset[int]

    @cached_property
    def width(self) -> int:
        return mode(len(each.cells) for each in self.grid.sample for _ in range(each.rows))

    @cached_property
    def lines_above(self) -> set[str]:
        return set(self.grid.lines.text(range(self.grid.rows.start, self.start)).split("\n"))

    def stop(self, groups: list[list[int]]) -> int:
        """The row after the last one that is data and fills one of the groups of columns.

        A few last rows that stand apart and leave a usual column empty are a summary without labels.
        """
        upwards = range(self.start, self.grid.rows.stop)[::-1]
        data = (row for row in self.grid.filled(upwards) if any(self.is_data(row, each) for each in groups))
        last = next(data, self.grid.rows[-1])
        ending = chain([last], islice(data, _SUMMARY_ROWS - 1))
        full = next((row for row in ending if self.grid.numeric(row) >= self.numeric), last)
        return 1 + (full if full < last and is_blank(self.grid.lines[full + 1]) else last)

    def is_data(self, row: int, wanted: list[int]) -> bool:
        """Whether a row fills the wanted columns, and is neither a comment nor a summary.

        A summary has a label where other rows start with a number, or a label that says what it is.
        """
        if is_comment(self.grid.lines[row]):
            return False
        cells = self.grid.cells(row)
        numbers = numeric_columns(cells)
        labels = {
            index for index, cell in enumerate(cells[: min(numbers, default=0)]) if not is_missing(cell)
        }
        is_mean = any(cell.lower() in ("mean", "average") for cell in cells)
        if is_mean or any(index in self.numeric or _SUMMARY.match(cells[index]) for index in labels):
            return False
        is_damaged = bool(numbers) and not labels and all(cell_at(cells, index) for index in wanted)
        return is_damaged or numbers.issuperset(wanted)


def find_layout(grid: Grid) -> Layout:
    """Data starts at the first usual row below the names, or at damaged rows just above that one."""
    if not grid.sample:
        raise InputError("No row holds two or more numbers.")
    usual = mode(each.numeric for each in grid.sample for _ in range(each.rows))

    def numbers_in(row: int) -> frozenset[int]:
        """The usual columns that hold a number, unless those are names, as in `Angle,1,2,3`."""
        cells = [] if is_comment(grid.lines[row]) else grid.cells(row)
        numbers = numeric_columns(cells) & usual
        words = (cell for index, cell in enumerate(cells) if index in usual - numbers)
        return frozenset() if numbers and any(parse_header(word).named for word in words) else numbers

    top = (row for row in islice(grid.filled(grid.rows), _MAX_TITLE_ROWS) if _LETTER.search(grid.lines[row]))
    names = next((row for row in top if not numbers_in(row) and quantities_named(grid.cells(row)) >= 2), None)
    below = grid.filled(range(names or grid.rows.start, grid.rows.stop))
    enough = len(usual) if names is None else 2
    first = next((row for row in below if len(numbers_in(row)) >= enough), grid.rows.start)
    above = grid.filled(range(grid.rows.start, first)[::-1])
    return Layout(grid, min([first, *takewhile(numbers_in, above)]), usual)
