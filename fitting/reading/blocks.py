"""The numbers in the rows of a grid, a block at a time: by NumPy if it can, and else cell by cell."""

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cycles.errors import InputError, shown
from cycles.inputs.units import column_unit
from cycles.trace import Array
from fitting.reading import clocks, numerals
from fitting.reading.grid import cell_at, is_blank, is_comment, numeric_columns
from fitting.reading.layout import Layout
from fitting.reading.lines import BLOCK_ROWS
from fitting.reading.tables import Column

Rows = NDArray[np.intp]
_SWAP_MARKS = str.maketrans(".,", ",.")
_unit_of = lru_cache(column_unit)


@dataclass(frozen=True)
class BlockReader:
    """Reads `columns` with the decimal `mark`. Text in an `optional` one is a gap, as an empty cell is.

    `named` is the number of columns that the header has.
    """

    layout: Layout
    columns: Sequence[Column]
    optional: Collection[Column]
    mark: str
    calendars: Mapping[Column, clocks.Calendar | None]
    named: int

    def read(self, rows: range) -> tuple[Array, Rows, list[int]]:
        """Each column's numbers, the rows that they are from, and the rows of comments and headers."""
        numbers, kept = np.empty((len(self.columns), len(rows))), np.empty(len(rows), np.intp)
        skipped, count = list[int](), 0
        for first in range(0, len(rows), BLOCK_ROWS):
            block, places = self._block(rows[first : first + BLOCK_ROWS], skipped)
            numbers[:, count : count + len(places)], kept[count : count + len(places)] = block, places
            count += len(places)
        return numbers[:, :count], kept[:count], skipped

    def _block(self, rows: range, skipped: list[int]) -> tuple[Array, Rows]:
        text = self.layout.grid.lines.text(rows)
        if not ("#" in text or "%" in text or ("/" in text and "//" in text)):
            block = self._by_numpy(text, len(rows))
            if block is not None and not np.isnan(block).all(axis=0).any():
                return block, np.arange(rows.start, rows.stop)
        data = {}
        for row, line in zip(rows, text.split("\n"), strict=True):
            if is_blank(line):
                continue
            if is_comment(line) or line in self.layout.lines_above:
                skipped.append(row)
            else:
                data[row] = line
        if (block := self._by_numpy("\n".join(data.values()), len(data))) is None:
            block = np.array([self._by_cell(*each) for each in data.items()]).reshape(-1, len(self.columns)).T
        return block, np.array([*data], np.intp)

    def _by_numpy(self, text: str, count: int) -> Array | None:
        """None unless the text is `count` regular rows, whose cells are plain numbers or empty."""
        separator = self.layout.grid.separator
        if self.mark == ",":
            text, separator = text.translate(_SWAP_MARKS), separator.translate(_SWAP_MARKS)
        text = text.replace(numerals.STORED_MARK, ".")
        for is_filled in (False, True) if text.strip() else ():
            with suppress(ValueError):
                block = self._loaded(_with_nan(text, separator) if is_filled else text, separator)
                return block if block.shape[1] == count and not np.isinf(block).any() else None
        return None

    def _loaded(self, text: str, separator: str) -> Array:
        # Naming every field, wanted or not, makes loadtxt refuse a row of another width.
        kinds = dict.fromkeys(range(self.layout.width), "U1")
        kinds |= {column.index: "f8" for column in self.columns}
        kinds |= {index: "U40" for column in self.columns for index in column.clock_cells}
        converters: Any = {
            column.index: lambda cell, unit=column.beside: float(cell.rstrip().removesuffix(unit))
            for column in self.columns
            if column.beside
        }
        fields = [(str(index), kind) for index, kind in kinds.items()]
        lines, delimiter = text.split("\n"), separator.strip(" ") or None
        table = np.loadtxt(lines, fields, None, delimiter, converters, quotechar='"', ndmin=1)
        return np.array([self._field(table, column) for column in self.columns])

    def _field(self, table: NDArray[np.void], column: Column) -> Array:
        if not column.is_clock:
            return table[str(column.index)]
        cells, *others = (table[str(index)] for index in column.clock_cells)
        for other in others:
            cells = cells + " " + other
        return clocks.all_seconds(cells, self.calendars[column])

    def _by_cell(self, row: int, line: str) -> list[float]:
        """A row's numbers, unless a surplus or a gap may have shifted its cells into other columns."""
        cells, width = self.layout.grid.split(line), self.layout.width
        is_short = self.layout.grid.separator == " " and len(cells) < width
        if is_short or numeric_columns(cells[max(width, self.named) :]):
            raise InputError(
                f"Row {row + 1} has {len(cells)} cells where the others have {width}: {shown(line)}."
            )
        return [
            clocks.seconds(column.clock_in(cells), self.calendars[column])
            if column.is_clock
            else self._number(cell_at(cells, column.index), column, row)
            for column in self.columns
        ]

    def _number(self, cell: str, column: Column, row: int) -> float:
        value, unit = numerals.parse(cell, self.mark) or (math.nan, "")
        if math.isfinite(value) and (not unit or _unit_of(unit) == column.header.unit):
            return value
        if cell == numerals.UNCALCULATED:
            fault = (
                "the formula has no stored value. Open the workbook in a spreadsheet program and save it once"
            )
        elif column in self.optional or numerals.is_missing(cell):
            return math.nan
        elif unit:
            fault = f"{cell!r} is not in the column's unit"
        elif numerals.parse(cell, numerals.OTHER_MARK[self.mark]) and math.isnan(value):
            fault = f"{cell!r} does not use the decimal mark of the other cells, {self.mark!r}"
        else:
            fault = f"{shown(cell)} is not a number"
        raise InputError(f"Row {row + 1}, {column}: {fault}.")


def _with_nan(text: str, separator: str) -> str:
    """With `nan` in each empty cell. Between spaces no cell is empty."""
    if separator == " ":
        return text
    codes = np.frombuffer(f"\n{text}\n".encode(), np.uint8)
    is_edge = (codes == ord(separator)) | (codes == ord("\n"))
    empty = np.flatnonzero(is_edge[1:] & is_edge[:-1]) + 1
    return np.insert(codes, empty, 0)[1:-1].tobytes().replace(b"\0", b"nan").decode()
