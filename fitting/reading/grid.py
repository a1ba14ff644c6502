"""Lines as a grid of cells."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from fitting.reading.limits import MAX_COLUMNS, check_limit
from fitting.reading.lines import TextLines
from fitting.reading.numerals import is_number

_LEAP_ROWS = 500  # Passed at once, since a spreadsheet may save a million empty rows.
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|%|//)")
_SPACED_CELL = re.compile(r'(?:"[^"]*"|[^ \t])+')
_QUOTED = re.compile(r'"[^"]*"')


class Specimen(NamedTuple):
    """The `cells` of a row that stands for `rows` of the same form, and the columns that hold a number."""

    cells: list[str]
    numeric: frozenset[int]
    rows: int


@dataclass(frozen=True)
class Grid:
    """The `rows` of some lines, split into cells on demand. A space as separator is any white space.

    `names` are the columns' headers, where those stood beside the numbers and not above them.
    A text that is not Unicode is in a `code_page`, which had to be guessed.
    """

    lines: TextLines
    separator: str
    rows: range
    names: tuple[str, ...] = ()
    code_page: bool = False

    @classmethod
    def of_rows(cls, rows: Iterable[Iterable[str]]) -> "Grid":
        """From cells that hold no tab and no line break."""
        lines = TextLines("\n".join([*map("\t".join, rows), ""]))
        return cls(lines, "\t", range(len(lines)))

    def split(self, line: str) -> list[str]:
        if self.separator == " ":
            return [cell.strip('"') for cell in _SPACED_CELL.findall(line)]
        if '"' not in line:
            return [cell.strip() for cell in line.split(self.separator)]
        cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))
        return [cell.strip() for cell in cells]

    def cells(self, row: int) -> list[str]:
        return self.split(self.lines[row])

    def numeric(self, row: int) -> frozenset[int]:
        """The columns in which a row holds a number."""
        return numeric_columns(self.cells(row))

    def filled(self, rows: range) -> Iterator[int]:
        """Those of the rows that are not blank. The range may run either way."""
        while rows:
            if not is_blank(self.lines[rows[0]]):
                yield rows[0]
            elif rows[0] % _LEAP_ROWS == 0 and is_blank(self.lines.text(rows[:_LEAP_ROWS][:: rows.step])):
                rows = rows[_LEAP_ROWS - 1 :]
            rows = rows[1:]

    @cached_property
    def sample(self) -> list[Specimen]:
        """A row of each form that has two or more numbers, from the top and from all along the grid."""
        return self.specimens(self.lines.sample(self.rows))

    def specimens(self, lines: Iterable[tuple[str, int]]) -> list[Specimen]:
        """Those of the lines, each with its count, that split into two or more numbers."""
        gaps, found = " \t" if self.separator == " " else self.separator, []
        for line, count in lines:
            bare = _QUOTED.sub("", line) if '"' in line else line
            if (gaps[0] in bare or gaps[-1] in bare) and not is_comment(line):
                cells = self.split(line)
                check_limit("columns", len(cells), MAX_COLUMNS)
                if "," not in cells and len(numeric := numeric_columns(cells)) >= 2:
                    found.append(Specimen(cells, numeric, count))
        return found


def cell_at(cells: Sequence[str], index: int) -> str:
    """Empty beyond the end of a row."""
    return cells[index] if index < len(cells) else ""


def numeric_columns(cells: list[str]) -> frozenset[int]:
    return frozenset([index for index, cell in enumerate(cells) if is_number(cell)])


def is_blank(line: str) -> bool:
    return not line.strip(' \t\n,;|"')


def is_comment(line: str) -> bool:
    """Whether a line starts with a comment sign, which the `#` of `#DIV/0!` is not."""
    return bool(_COMMENT.match(line))
