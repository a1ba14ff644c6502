"""A text file as a grid of cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cycles.errors import InputError
from fitting.reading.limits import MAX_COLUMNS, check_limit
from fitting.reading.lines import Lines
from fitting.reading.numerals import is_number

# The comma comes last, since it may be a decimal mark between any of the others.
_SEPARATORS = "\t;| ,"
_SAMPLE_ROWS = 150
_BLOCK_ROWS = 500
_HEAD_LENGTH = 10_000
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|%|//)")
_WRAPPED_CELL = re.compile(r'(?:^|(?<=[,;\t]))"[^"\n]{1,80}\n[^"]{1,80}"', re.MULTILINE)


@dataclass(frozen=True)
class Grid:
    """Lines, split into cells only on demand. A space as separator stands for any white space."""

    lines: Sequence[str]
    separator: str

    def split(self, line: str) -> list[str]:
        if self.separator == " ":
            return [cell.strip('"') for cell in re.findall(r'"[^"]*"|[^ \t]+', line)]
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
        stride = max(1, len(self.lines) // _SAMPLE_ROWS)
        lines = [*self.lines[:_SAMPLE_ROWS], *self.lines[_SAMPLE_ROWS::stride]]
        parted = [
            line for line in lines if self.separator in line or (self.separator == " " and "\t" in line)
        ]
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


def read_grid(path: Path) -> Grid:
    return grid_of_text(path.read_text(encoding="utf-8-sig", errors="replace"))


def grid_of_text(text: str) -> Grid:
    """Split at the first separator that leaves most rows with numbers in them."""
    head = _WRAPPED_CELL.sub(lambda cell: cell[0].replace("\n", " "), text[:_HEAD_LENGTH])
    lines = Lines(text if text.startswith(head) else head + text[_HEAD_LENGTH:])
    grids = [Grid(lines, separator) for separator in _SEPARATORS]
    most = max(len(grid.sample) for grid in grids)
    if most == 0:
        raise InputError("No row holds two or more numbers. A table is needed, saved as UTF-8 text or xlsx.")
    return next(grid for grid in grids if 2 * len(grid.sample) > most)
