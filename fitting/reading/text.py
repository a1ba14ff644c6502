"""A text file as a grid of cells."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import chardet

from cycles.errors import InputError
from fitting.reading.grid import Grid
from fitting.reading.lines import TextLines
from fitting.reading.reshaping import STAMP, labelled_readings, with_stamp_column

# A header has too few letters to tell the one-byte code pages apart: cm³ in one is cmł in another.
# A file that starts in ASCII may go on in UTF-8.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030", "cp932")
_TOP_CHARACTERS = 4000
_DOCUMENT = re.compile(r"\s*(<.*>|\{.*\}|\[\s*[\[{].*\])\s*", re.DOTALL)
_QUOTED_LINE = re.compile(r'(?m)^"(.*)"$')  # As a spreadsheet saves one that it had in a single cell.
_NO_TABLE = "Export the data as CSV, as text columns or as a workbook."


def read_grid(path: Path, head: bytes) -> Grid:
    """`head` is the start of the file, perhaps with the zeros that loggers pad a file with."""
    encoding = chardet.detect(head.rstrip(b"\0"), include_encodings=_ENCODINGS)["encoding"]
    text = path.read_text(encoding.replace("ascii", "utf-8"), "replace").rstrip("\0") if encoding else ""
    if not text:
        raise InputError(f"This is a binary file, not a table. {_NO_TABLE}")
    if _DOCUMENT.fullmatch(text[:100] + text[-100:]):
        raise InputError(f"This is a document such as XML or JSON, not a table. {_NO_TABLE}")
    grid = _grid_of(TextLines(text), text[:_TOP_CHARACTERS])
    return replace(grid, code_page=not str(encoding).lower().startswith(("ascii", "utf")))


def _grid_of(lines: TextLines, top: str) -> Grid:
    if grid := labelled_readings(lines, top):
        return grid
    if STAMP.search(top) and (grid := split(TextLines(STAMP.sub("", top)))):
        lines = with_stamp_column(lines, grid.separator)
    if grid := split(lines) or split(lines.rewritten(partial(_QUOTED_LINE.sub, r"\1"))):
        return grid
    raise InputError(f"No row holds two or more numbers, so this is not a table. {_NO_TABLE}")


def split(lines: TextLines) -> Grid | None:
    """Split at a separator that leaves most rows with numbers in them, if any does.

    Spaces and commas come last, since they also stand inside cells. Between those two, the one that
    leaves more of the text in numbers wins.
    """
    grids = [Grid(lines, separator, range(len(lines))) for separator in "\t;| ,"]
    counts = [sum(each.rows for each in grid.sample) for grid in grids]
    fitting = [grid for grid, count in zip(grids, counts, strict=True) if 2 * count > max(counts)]
    if not fitting:
        return None
    return fitting[0] if fitting[0].separator != " " else max(fitting, key=_characters_in_numbers)


def _characters_in_numbers(grid: Grid) -> int:
    return sum(rows * len(cells[index]) for cells, numeric, rows in grid.sample for index in numeric)
