"""A text file as a grid of cells."""

import re
from pathlib import Path

import chardet

from cycles.errors import InputError
from fitting.reading.grid import Grid
from fitting.reading.lines import TextLines

# A header has too few letters to tell the Latin code pages apart (cm³ in one is cmł in another), so the
# list has one code page for each script.
_ENCODINGS = (
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "cp1252",
    "cp1251",
    "gb18030",
    "cp932",
)
_DOCUMENT = re.compile(r"\s*(<.*>|\{.*\}|\[\s*[\[{].*\])\s*", re.DOTALL)
_NO_TABLE = "Export the data as CSV, as text columns or as a workbook."


def read_grid(path: Path, head: bytes) -> Grid:
    """`head` is the start of the file, perhaps with the zeros that loggers pad a file with."""
    encoding = chardet.detect(head.rstrip(b"\0"), include_encodings=_ENCODINGS)["encoding"]
    text = path.read_text(encoding, "replace") if encoding else ""
    if not text:
        raise InputError(f"This is a binary file, not a table. {_NO_TABLE}")
    if _DOCUMENT.fullmatch(text[:100] + text[-100:]):
        raise InputError(f"This is a document such as XML or JSON, not a table. {_NO_TABLE}")
    return _split(TextLines(text))


def _split(lines: TextLines) -> Grid:
    """Split at a separator that leaves most rows with numbers in them.

    Spaces and commas come last, since they also stand inside cells. Between those two, the one that
    leaves more of the text in numbers wins.
    """
    grids = [Grid(lines, separator, range(len(lines))) for separator in "\t;| ,"]
    most = max(len(grid.sample) for grid in grids)
    if most == 0:
        raise InputError(f"No row holds two or more numbers, so this is not a table. {_NO_TABLE}")
    fitting = [grid for grid in grids if 2 * len(grid.sample) > most]
    return fitting[0] if fitting[0].separator != " " else max(fitting, key=_characters_in_numbers)


def _characters_in_numbers(grid: Grid) -> int:
    rows = zip(grid.sample, grid.sample_numbers, strict=True)
    return sum(len(row[index]) for row, numeric in rows for index in numeric)
