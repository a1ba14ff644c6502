"""The numbers in a grid's cells."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

import numpy as np

from cycles.errors import InputError, shown
from cycles.inputs.units import column_unit
from cycles.trace import Array
from fitting.reading import clocks, numerals
from fitting.reading.grid import is_blank, is_comment, numeric_columns
from fitting.reading.header_rows import HeaderRows, cell_at
from fitting.reading.headers import parse_header
from fitting.reading.layout import Layout
from fitting.reading.tables import LEFT_OUT, Column, Readings

_BLOCK_ROWS = 20_000
_SWAP_MARKS = str.maketrans(".,", ",.")


@dataclass(frozen=True)
class GridTable:
    """`decimal` is the decimal mark, or None to tell it from the cells."""

    layout: Layout
    header_rows: HeaderRows
    decimal: str | None = None

    @cached_property
    def columns(self) -> list[Column]:
        grid = self.layout.grid
        numeric = frozenset().union(*(x.numeric for x in grid.sample if x.numeric & self.layout.numeric))
        timed = set(filter(self._is_clock, range(self.layout.width)))
        return [self._column(index, index in timed) for index in sorted(numeric | timed)]

    def read(self, needed: Sequence[Collection[Column]], optional: Collection[Column]) -> Readings:
        self._check_header_width()
        columns = list(dict.fromkeys(chain(*needed, optional)))
        mark = self.decimal or self._decimal_mark(columns)
        stop = max(self.layout.stop([column.index for column in group]) for group in needed)
        grid, blocks, kept, skipped = self.layout.grid, [], [], list[int]()
        for first in range(self.layout.start, stop, _BLOCK_ROWS):
            rows = np.arange(first, min(first + _BLOCK_ROWS, stop))
            lines = grid.lines.text(range(first, first + len(rows))).split("\n")
            if not all(lines):
                rows, lines = rows[list(map(bool, lines))], list(filter(None, lines))
            block = self._plain_block(lines, columns, mark)
            if block is None:
                data = self._data_lines(dict(zip(rows.tolist(), lines, strict=True)), skipped)
                rows, block = np.array([*data], int), self._careful_block(data, columns, optional, mark)
            blocks.append(block)
            kept.append(rows + 1)
        notes = self._left_out(skipped, "among the numbers")
        notes += self._left_out(list(grid.filled(range(stop, grid.rows.stop))), "at the end")
        notes += self._left_out(self._numbers_above(), "above the header")
        cells = (cell for column in columns if not column.is_clock for cell in self._sample(column.index))
        notes += ["The comma was read as the decimal mark."] if mark == "," and "," in "".join(cells) else []
        numbers = dict(zip(columns, np.concatenate(blocks, axis=1), strict=True))
        return Readings(numbers, np.concatenate(kept), "Row", (*notes,))

    def _sample(self, index: int) -> list[str]:
        return [cell_at(each.cells, index) for each in self.layout.grid.sample]

    def _is_clock(self, index: int) -> bool:
        sample = self.layout.grid.sample
        return sum(x.rows * (1 if clocks.seconds(cell_at(x.cells, index)) >= 0 else -1) for x in sample) > 0

    def _column(self, index: int, is_clock: bool) -> Column:
        header, cells = self.header_rows.header(index), self.header_rows.cells(index)
        if is_clock:
            return Column.clock(index, header, cells)
        _, beside = numerals.parse_either(cell_at(self._first_row, index)) or (None, "")
        header = parse_header(f"{header.text} ({beside})") if beside and not header.unit else header
        return Column.of(index, header, self._first_numbers(index), cells)

    @cached_property
    def _first_row(self) -> list[str]:
        return self.layout.grid.cells(self.layout.start)

    def _first_numbers(self, index: int) -> Iterator[float]:
        rows = islice(self.layout.grid.filled(range(self.layout.start, self.layout.grid.rows.stop)), 50)
        readings = (numerals.parse_either(cell_at(self.layout.grid.cells(row), index)) for row in rows)
        return (reading[0] for reading in readings if reading)

    def _check_header_width(self) -> None:
        names = self.header_rows.width
        if self.layout.grid.separator == "," and 0 < names <= max(self.layout.numeric):
            raise InputError(
                f"The header has {names} cells but the rows have {self.layout.width}. "
                "If commas are also decimal marks, separate the columns with semicolons."
            )

    def _decimal_mark(self, columns: Sequence[Column]) -> str:
        grid = self.layout.grid
        wanted = {column: self._sample(column.index) for column in columns}
        proven = numerals.proven_mark(
            (cell_at(x.cells, column.index), x.rows) for x in grid.sample for column in columns
        )
        proven = proven or numerals.proven_mark((cell, x.rows) for x in grid.sample for cell in x.cells)
        mark = proven or ("," if grid.separator == ";" else ".")
        for column, cells in wanted.items():
            numerals.check_unambiguous(str(column), cells, mark, is_proven=bool(proven))
        return mark

    def _plain_block(self, lines: Sequence[str], columns: Sequence[Column], mark: str) -> Array | None:
        """Regular rows of plain numbers, read at NumPy's speed; None if any row needs care."""
        separator, text = self.layout.grid.separator, "\n".join(lines)
        if not text.strip() or "#" in text or "%" in text:
            return None
        if mark == ",":
            lines = text.translate(_SWAP_MARKS).split("\n")
            separator = separator.translate(_SWAP_MARKS)
        # Naming every field, wanted or not, makes loadtxt refuse a row of another width.
        kinds = dict.fromkeys(range(self.layout.width), "U1")
        kinds |= {column.index: "U40" if column.is_clock else "f8" for column in columns}
        fields = [(str(index), kind) for index, kind in kinds.items()]
        try:
            delimiter = separator.strip(" ") or None
            table = np.loadtxt(lines, fields, None, delimiter, quotechar='"', ndmin=1)
        except ValueError:
            return None
        fields_read = ((table[str(column.index)], column.is_clock) for column in columns)
        block = np.array(
            [clocks.all_seconds(cells) if is_clock else cells for cells, is_clock in fields_read]
        )
        return block if len(table) == len(lines) and not np.isinf(block).any() else None

    def _data_lines(self, lines: dict[int, str], skipped: list[int]) -> dict[int, str]:
        """Those of the lines, by row, that hold data. Comments and repeats of the header go to `skipped`."""
        kept = {}
        for row, line in lines.items():
            if is_blank(line):
                continue
            if is_comment(line) or line in self.layout.lines_above:
                skipped.append(row)
            else:
                kept[row] = line
        return kept

    def _careful_block(
        self, lines: dict[int, str], columns: Sequence[Column], optional: Collection[Column], mark: str
    ) -> Array:
        """Lines by row, with NaN for their empty cells, and read cell by cell if need be."""
        text, separator = "\n".join(["", *lines.values(), ""]), self.layout.grid.separator
        if separator != " ":
            for left, right in ((separator, separator),) * 2 + ((separator, "\n"), ("\n", separator)):
                text = text.replace(left + right, f"{left}nan{right}")
        if (block := self._plain_block(text.split("\n")[1:-1], columns, mark)) is not None:
            return block
        rows = zip(lines, map(self._aligned_cells, lines), strict=True)
        numbers = [
            [
                _number(cell_at(cells, column.index), column, mark, row, column in optional)
                for column in columns
            ]
            for row, cells in rows
        ]
        return np.array(numbers).reshape(-1, len(columns)).T

    def _aligned_cells(self, row: int) -> list[str]:
        """A row's cells, unless a surplus or a gap may have shifted them into other columns."""
        cells, width = self.layout.grid.cells(row), self.layout.width
        is_spaced = self.layout.grid.separator == " "
        named = max(width, self.header_rows.width)
        if numeric_columns(cells[named:]) or (is_spaced and len(cells) < width):
            raise InputError(
                f"Row {row + 1} has {len(cells)} cells where the others have {width}: "
                f"{shown(self.layout.grid.lines[row])}."
            )
        return cells

    def _numbers_above(self) -> list[int]:
        grid, numeric = self.layout.grid, self.layout.numeric
        above = grid.filled(range(grid.rows.start, self.layout.start))
        return [row for row in above if numeric_columns(grid.cells(row)) >= numeric]

    def _left_out(self, rows: Sequence[int], where: str) -> list[str]:
        if not rows:
            return []
        more = f" and {len(rows) - 1} more" if len(rows) > 1 else ""
        text = " ".join(self.layout.grid.lines[rows[0]].split())
        return [f"{LEFT_OUT} {where}: row {rows[0] + 1} ({shown(text)}){more}."]


def _number(cell: str, column: Column, mark: str, row: int, is_optional: bool) -> float:
    if column.is_clock:
        return clocks.seconds(cell)
    value, unit = numerals.parse(cell, mark) or (math.nan, "")
    if math.isfinite(value) and (not unit or column_unit(unit) == column.header.unit):
        return value
    if cell == numerals.UNCALCULATED:
        fault = "the formula has no stored value. Open the workbook in a spreadsheet program and save it once"
    elif is_optional or numerals.is_missing(cell):
        return math.nan
    elif unit:
        fault = f"{cell!r} is not in the column's unit"
    elif numerals.parse(cell, numerals.OTHER_MARK[mark]) and math.isnan(value):
        fault = f"{cell!r} does not use the decimal mark of the other cells, {mark!r}"
    else:
        fault = f"{shown(cell)} is not a number"
    raise InputError(f"Row {row + 1}, {column}: {fault}.")
