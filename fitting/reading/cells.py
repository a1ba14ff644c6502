"""A grid as a table of named columns, with notes on the rows that are no part of it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice

from cycles.errors import InputError, shown
from cycles.inputs.units import column_unit
from fitting.reading import clocks, numerals
from fitting.reading.blocks import BlockReader
from fitting.reading.grid import Grid, cell_at
from fitting.reading.header_rows import HeaderRows, find_header_rows
from fitting.reading.headers import looks_garbled, parse_header
from fitting.reading.layout import Layout, find_layout
from fitting.reading.tables import FIRST_ROWS, Column, Readings, left_out
from fitting.reading.truncation import is_cut_off


def first_table(grid: Grid, decimal: str | None = None) -> "GridTable":
    """The table that begins first in a grid. It reaches to the grid's end."""
    layout = find_layout(grid)
    return GridTable(layout, find_header_rows(layout), decimal)


@dataclass(frozen=True)
class GridTable:
    """`decimal` is the decimal mark, or None to tell it from the cells."""

    layout: Layout
    header_rows: HeaderRows
    decimal: str | None = None

    @cached_property
    def columns(self) -> list[Column]:
        sample = self.layout.grid.sample
        numeric = frozenset().union(*(each.numeric for each in sample if each.numeric & self.layout.numeric))
        timed = set(filter(self._is_clock, range(self.layout.width)))
        return [
            self._clock(each) if each in timed else self._column(each) for each in sorted(numeric | timed)
        ]

    def read(self, needed: Sequence[Collection[Column]], optional: Collection[Column]) -> Readings:
        self._check_header_width()
        grid, columns = self.layout.grid, list(dict.fromkeys(chain(*needed, optional)))
        mark = self.decimal or self._decimal_mark(columns)
        stop = self.layout.stop([[column.index for column in group] for group in needed])
        rows = range(self.layout.start, stop - self._is_cut_off(stop, mark))
        calendars = {column: self._calendar(column, rows) for column in columns if column.is_clock}
        reader = BlockReader(self.layout, columns, optional, mark, calendars, len(self.header_rows.texts))
        numbers, kept, skipped = reader.read(rows)
        above = grid.filled(range(grid.rows.start, rows.start))
        notes = [
            *self._left_out(skipped, "among the numbers"),
            *self._left_out(range(rows.stop, stop), "as cut off within its last number"),
            *self._left_out([*grid.filled(range(stop, grid.rows.stop))], "at the end"),
            *self._left_out([x for x in above if grid.numeric(x) >= self.layout.numeric], "above the header"),
        ]
        cells = (cell for column in columns if not column.is_clock for cell, _ in self._sample(column.index))
        if mark == "," and "," in "".join(cells):
            notes.append("The comma was read as the decimal mark.")
        return Readings(dict(zip(columns, numbers, strict=True)), kept + 1, "Row", (*notes,))

    def _sample(self, index: int) -> list[tuple[str, int]]:
        """Cells of a column, each with the number of sampled rows that it stands for."""
        return [(cell_at(each.cells, index), each.rows) for each in self.layout.grid.sample]

    def _is_clock(self, index: int) -> bool:
        if index in self.layout.numeric:
            return False
        return sum(rows if clocks.seconds(cell) >= 0 else -rows for cell, rows in self._sample(index)) > 0

    def _clock(self, index: int) -> Column:
        """A clock that has no date of its own takes one from another column."""
        usual = max(self.layout.grid.sample, key=lambda each: each.rows).cells[: self.layout.width]
        headers = (self.header_rows.header(each).text for each in range(len(usual)))
        beside = [
            each
            for each, both in enumerate(zip(usual, headers, strict=True))
            if clocks.is_beside_clock(*both)
        ]
        column = Column.clock(index, self.header_rows.header(index), self.header_rows.cells(index))
        return replace(column, clock_cells=(index, *beside))

    def _column(self, index: int) -> Column:
        header = self.header_rows.header(index)
        _, beside = numerals.parse_either(cell_at(self._first_row, index)) or (None, "")
        header = parse_header(f"{header.text} ({beside})") if beside and not header.unit else header
        column = Column.of(index, header, self._first_numbers(index), self.header_rows.cells(index))
        return replace(
            column,
            beside=beside if beside and column_unit(beside) == header.unit else "",
            is_garbled=self.layout.grid.code_page and looks_garbled(header.text),
            details=self.header_rows.details,
        )

    @cached_property
    def _first_row(self) -> list[str]:
        return self.layout.grid.cells(self.layout.start)

    def _first_numbers(self, index: int) -> Iterator[float]:
        grid = self.layout.grid
        for row in islice(grid.filled(range(self.layout.start, grid.rows.stop)), FIRST_ROWS):
            if reading := numerals.parse_either(cell_at(grid.cells(row), index)):
                yield reading[0]

    def _check_header_width(self) -> None:
        names = len(self.header_rows.texts)
        if self.layout.grid.separator == "," and 0 < names <= max(self.layout.numeric):
            raise InputError(
                f"The header has {names} cells but the rows have {self.layout.width}. "
                "If commas are also decimal marks, separate the columns with semicolons."
            )

    def _decimal_mark(self, columns: Sequence[Column]) -> str:
        grid, samples = self.layout.grid, {column: self._sample(column.index) for column in columns}
        proven = numerals.proven_mark(chain(*samples.values()))
        proven = proven or numerals.proven_mark((cell, x.rows) for x in grid.sample for cell in x.cells)
        mark = proven or ("," if grid.separator == ";" else ".")
        for column, sample in samples.items():
            numerals.check_unambiguous(str(column), sample, mark, is_proven=bool(proven))
        return mark

    def _calendar(self, column: Column, rows: range) -> clocks.Calendar | None:
        sampled = [*rows[:: 1 + len(rows) // FIRST_ROWS], *rows[-1:]]
        return clocks.calendar_of(column.clock_in(self.layout.grid.cells(row)) for row in sampled)

    def _is_cut_off(self, stop: int, mark: str) -> bool:
        """Whether the data end with the file, with no line break, and within a number."""
        grid = self.layout.grid
        if stop < len(grid.lines) or grid.lines[stop - 1].endswith(('"', " ", "\t")):
            return False
        rows = [grid.cells(row) for row in grid.filled(range(self.layout.start, stop)[-FIRST_ROWS:])]
        return is_cut_off([cell_at(cells, len(rows[-1]) - 1) for cells in rows], mark)

    def _left_out(self, rows: Sequence[int], where: str) -> list[str]:
        if not rows:
            return []
        text = " ".join(self.layout.grid.lines[rows[0]].split())
        return [left_out(where, f"row {rows[0] + 1} ({shown(text)})", len(rows))]
