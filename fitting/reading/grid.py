"""Lines as a grid of cells."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from fitting.reading.limits import MAX_COLUMNS, check_limit
from fitting.reading.lines import TextLines
from fitting.reading.numerals import is_number

_SAMPLE_ROWS = 150
_BLOCK_ROWS = 500
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|%|//)")
_SPACED_CELL = re.compile(r'(?:"[^"]*"|[^ \t])+')


@dataclass(frozen=True)
class Grid:
    """The `rows` of some lines, split into cells on demand. A space as separator is any white space.

    `names` are the columns' headers, where those stood beside the numbers and not above them.
    """

    lines: TextLines
    separator: str
    rows: range
    names: tuple[str, ...] = ()

    def split(self, line: str) -> list[str]:
        if self.separator == " ":
            return [cell.strip('"') for cell in _SPACED_CELL.findall(line)]
        cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))
        return [cell.strip() for cell in cells]

    def cells(self, row: int) -> list[str]:
        return self.split(self.lines[row])

    def filled(self, rows: range) -> Iterator[int]:
        """Those of the rows that are not blank. The range may run either way."""
        for first in range(0, len(rows), _BLOCK_ROWS):
            block = rows[first : first + _BLOCK_ROWS]
            low, high = sorted([block[0], block[-1]])
            lines = self.lines[low : high + 1][:: rows.step]
            if not is_blank("".join(lines)):
                yield from (row for row, line in zip(block, lines, strict=True) if not is_blank(line))

    @cached_property
    def sample(self) -> list[list[str]]:
        """Rows of two or more numbers, from the top and from all along the grid."""
        return [row for row, _ in self._sampled]

    @property
    def sample_numbers(self) -> list[frozenset[int]]:
        """The columns that hold a number, in each row of the sample."""
        return [numeric for _, numeric in self._sampled]

    @cached_property
    def _sampled(self) -> list[tuple[list[str], frozenset[int]]]:
        rest = self.rows[_SAMPLE_ROWS :: max(1, len(self.rows) // _SAMPLE_ROWS)]
        lines = [self.lines[row] for row in (*self.rows[:_SAMPLE_ROWS], *rest)]
        gap = re.compile(r"[ \t]" if self.separator == " " else re.escape(self.separator))
        parted = [line for line in lines if gap.search(re.sub(r'"[^"]*"', "", line))]
        rows = [self.split(line) for line in parted if not is_comment(line)]
        check_limit("columns", max(map(len, rows), default=0), MAX_COLUMNS)
        return [
            (row, numeric) for row in rows if "," not in row and len(numeric := numeric_columns(row)) >= 2
        ]


def numeric_columns(cells: list[str]) -> frozenset[int]:
    return frozenset([index for index, cell in enumerate(cells) if is_number(cell)])


def is_blank(line: str) -> bool:
    return not line.strip(' \t,;|"')


def is_comment(line: str) -> bool:
    """Whether a line starts with a comment sign, which the `#` of `#DIV/0!` is not."""
    return bool(_COMMENT.match(line))
