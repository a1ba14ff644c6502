"""Where the header and the numbers lie in a grid, among titles, units rows and footers."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile

from cycles.inputs.units import find_unit
from fitting.reading.grid import Grid, is_comment, numeric_columns
from fitting.reading.headers import parse_header

_MAX_TITLE_ROWS = 200
_HEADER_ROWS = 3
_SUMMARY = re.compile(r"(total|sum|mean|average|avg|median|min|max|std|stdev)\b", re.IGNORECASE)
_SPACED_NAMES = (r"\S+(?: +[(\[][^)\]]*[)\]])?", r"[^\s,]+(?: [^\s,]+)*", r"[^\s,][^)\]]*[)\]]")


@dataclass(frozen=True)
class Layout:
    """`start` is the first row of data, and `numeric` the columns that usually hold numbers."""

    grid: Grid
    start: int
    numeric: frozenset[int]

    @cached_property
    def width(self) -> int:
        return Counter(map(len, self.grid.sample)).most_common(1)[0][0]

    def header_rows(self) -> list[list[str]]:
        """The rows that name the columns or give their units, top first."""
        above = self.grid.filled(range(self.start)[::-1])
        rows = [self._header_cells(row) for row in islice(above, _HEADER_ROWS)]
        kept: list[list[str]] = []
        for cells in rows:
            is_named = any(_quantities_named(row) >= 2 for row in kept)
            if _is_units_row(cells):
                kept.insert(0, [f"({cell.strip('()[]')})" if cell else "" for cell in cells])
            elif not is_named and sum(map(bool, cells)) >= 2:
                kept.insert(0, cells)
        return kept

    def stop(self, wanted: list[int]) -> int:
        """The row after the last one that is data and fills each wanted column."""
        for row in self.grid.filled(range(self.start, len(self.grid.lines))[::-1]):
            if not is_comment(self.grid.lines[row]) and self._is_data(row, wanted):
                return row + 1
        return len(self.grid.lines)

    def _is_data(self, row: int, wanted: list[int]) -> bool:
        cells = self.grid.cells(row)
        numbers = numeric_columns(cells)
        labels = [cell for cell in cells[: min(numbers, default=0)] if cell]
        is_damaged = bool(numbers) and not labels and all(any(cells[i : i + 1]) for i in wanted)
        return is_damaged or (numbers.issuperset(wanted) and not any(map(_SUMMARY.match, labels)))

    def _header_cells(self, row: int) -> list[str]:
        line = self.grid.lines[row].lstrip("#%/ ")
        if self.grid.separator != " ":
            return self.grid.split(line)
        # Names have spaces in them too: keep the way of splitting that gives one name a column.
        ways = [*(re.findall(pattern, line) for pattern in _SPACED_NAMES), self.grid.split(line)]
        return next((cells for cells in ways if len(cells) == self.width), [])


def find_layout(grid: Grid) -> Layout:
    """Data starts at the first usual row below the names, or at damaged rows just above that one."""
    usual = Counter(grid.sample_numbers).most_common(1)[0][0]

    def numbers_in(row: int) -> frozenset[int]:
        return frozenset() if is_comment(grid.lines[row]) else numeric_columns(grid.cells(row))

    top = list(islice(grid.filled(range(len(grid.lines))), _MAX_TITLE_ROWS))
    names = (row for row in top if not numbers_in(row) and _quantities_named(grid.cells(row)) >= 2)
    below = grid.filled(range(next(names, 0), len(grid.lines)))
    first = next((row for row in below if numbers_in(row) >= usual), 0)
    above = grid.filled(range(first)[::-1])
    return Layout(grid, min([first, *takewhile(lambda row: numbers_in(row) & usual, above)]), usual)


def _quantities_named(cells: list[str]) -> int:
    headers = map(parse_header, cells)
    return len({header.quantities for header in headers if header.named})


def _is_units_row(cells: list[str]) -> bool:
    has_unit = any(find_unit(cell) or re.fullmatch(r"(?i)volts?|mv", cell) for cell in cells)
    return has_unit and _quantities_named(cells) < 2
