"""The numbers in a grid's cells."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cycles.errors import InputError, shown
from cycles.inputs.units import find_unit
from cycles.trace import Array
from fitting.reading import numerals
from fitting.reading.grid import is_blank, is_comment, numeric_columns
from fitting.reading.headers import Header, parse_header
from fitting.reading.layout import Layout
from fitting.reading.tables import Column

_BLOCK_ROWS = 20_000
_SWAP_MARKS = str.maketrans(".,", ",.")


@dataclass(frozen=True)
class GridTable:
    """`decimal` is the decimal mark, or None to tell it from the cells."""

    layout: Layout
    decimal: str | None = None

    @cached_property
    def columns(self) -> list[Column]:
        rows = self.layout.grid.sample_numbers
        numeric = frozenset().union(*(row for row in rows if row & self.layout.numeric))
        return [
            Column.of(index, self._header(index), self._first_numbers(index)) for index in sorted(numeric)
        ]

    def numbers(self, columns: Sequence[Column]) -> tuple[list[Array], list[str]]:
        self._check_header_width()
        mark = self.decimal or self._decimal_mark(columns)
        start, stop = self.layout.start, self.layout.stop([column.index for column in columns])
        grid, blocks, skipped = self.layout.grid, [], list[int]()
        for first in range(start, stop, _BLOCK_ROWS):
            rows = range(first, min(first + _BLOCK_ROWS, stop))
            lines = grid.lines[first : rows.stop]
            block = self._plain_block(lines, columns, mark)
            if block is None:
                block = self._careful_block(dict(zip(rows, lines, strict=True)), columns, mark, skipped)
            blocks.append(block)
        notes = self._left_out(skipped, "among the numbers")
        notes += self._left_out(list(grid.filled(range(stop, len(grid.lines)))), "at the end")
        notes += self._left_out(self._numbers_above(), "above the header")
        notes += ["The comma was read as the decimal mark."] if mark == "," else []
        return list(np.concatenate(blocks, axis=1)), notes

    @cached_property
    def _header_rows(self) -> list[list[str]]:
        return self.layout.header_rows()

    def _header(self, index: int) -> Header:
        header = parse_header(" ".join(_cell(row, index) for row in self._header_rows))
        first = self.layout.grid.cells(self.layout.start)
        _, beside = numerals.parse_either(_cell(first, index)) or (None, "")
        return parse_header(f"{header.text} ({beside})") if beside and not header.unit else header

    def _first_numbers(self, index: int) -> Iterator[float]:
        readings = (numerals.parse_either(_cell(row, index)) for row in self.layout.grid.sample[:50])
        return (reading[0] for reading in readings if reading)

    def _check_header_width(self) -> None:
        names = max(map(len, self._header_rows), default=0)
        if self.layout.grid.separator == "," and 0 < names <= max(self.layout.numeric):
            raise InputError(
                f"The header has {names} cells but the rows have {self.layout.width}. "
                "If commas are also decimal marks, separate the columns with semicolons."
            )

    def _decimal_mark(self, columns: Sequence[Column]) -> str:
        grid = self.layout.grid
        wanted = {column: [_cell(row, column.index) for row in grid.sample] for column in columns}
        proven = numerals.proven_mark(cell for cells in wanted.values() for cell in cells)
        proven = proven or numerals.proven_mark(cell for row in grid.sample for cell in row)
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
        kinds |= {column.index: "f8" for column in columns}
        fields = [(str(index), kind) for index, kind in kinds.items()]
        try:
            delimiter = separator.strip(" ") or None
            table = np.loadtxt(lines, fields, None, delimiter, quotechar='"', ndmin=1)
        except ValueError:
            return None
        block = np.array([table[str(column.index)] for column in columns])
        is_whole = len(table) == len(lines) or len(table) == len(lines) - lines.count("")
        return block if is_whole and np.isfinite(block).all() else None

    def _careful_block(
        self, lines: dict[int, str], columns: Sequence[Column], mark: str, skipped: list[int]
    ) -> Array:
        """Lines by row, read cell by cell if need be. Comments and repeats of the header go to `skipped`."""
        kept = {}
        for row, line in lines.items():
            if is_blank(line):
                continue
            if is_comment(line) or line in self._heading:
                skipped.append(row)
            else:
                kept[row] = line
        if (
            len(kept) < len(lines)
            and (block := self._plain_block([*kept.values()], columns, mark)) is not None
        ):
            return block
        rows = zip(kept, map(self._aligned_cells, kept), strict=True)
        numbers = [[_number(cells, column, mark, row) for column in columns] for row, cells in rows]
        return np.array(numbers).reshape(-1, len(columns)).T

    @cached_property
    def _heading(self) -> set[str]:
        return set(self.layout.grid.lines[: self.layout.start])

    def _aligned_cells(self, row: int) -> list[str]:
        """A row's cells, unless a surplus or a gap may have shifted them into other columns."""
        cells, width = self.layout.grid.cells(row), self.layout.width
        is_spaced = self.layout.grid.separator == " "
        named = max([width, *map(len, self._header_rows)])
        if numeric_columns(cells[named:]) or (is_spaced and len(cells) < width):
            raise InputError(
                f"Row {row + 1} has {len(cells)} cells where the others have {width}: "
                f"{shown(self.layout.grid.lines[row])}."
            )
        return cells

    def _numbers_above(self) -> list[int]:
        grid, numeric = self.layout.grid, self.layout.numeric
        above = grid.filled(range(self.layout.start))
        return [row for row in above if numeric_columns(grid.cells(row)) >= numeric]

    def _left_out(self, rows: Sequence[int], where: str) -> list[str]:
        if not rows:
            return []
        more = f" and {len(rows) - 1} more" if len(rows) > 1 else ""
        text = " ".join(self.layout.grid.lines[rows[0]].split())
        return [f"Left out {where}: row {rows[0] + 1} ({shown(text)}){more}."]


def _cell(cells: list[str], index: int) -> str:
    return cells[index] if index < len(cells) else ""


def _number(cells: list[str], column: Column, mark: str, row: int) -> float:
    cell = _cell(cells, column.index)
    value, unit = numerals.parse(cell, mark) or (math.nan, "")
    if math.isfinite(value) and (not unit or find_unit(unit) == column.header.unit):
        return value
    if not cell:
        fault = "the cell is empty or holds an error"
    elif unit:
        fault = f"{cell!r} is not in the column's unit"
    elif numerals.parse(cell, numerals.OTHER_MARK[mark]) and math.isnan(value):
        fault = f"{cell!r} does not use the decimal mark of the other cells, {mark!r}"
    else:
        fault = f"{shown(cell)} is not a number"
    raise InputError(f"Row {row + 1}, {column}: {fault}.")
