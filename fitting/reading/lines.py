"""The lines of a long text, each made a string only when it is read."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fitting.reading.limits import MAX_LINE_LENGTH, MAX_ROWS, check_limit
from fitting.reading.numerals import form_of

BLOCK_ROWS = 5000
_SAMPLE_ROWS = (15, 150)  # The fewest and the most, from the top and again from the rest.
_SAMPLE_BYTES = 20_000
_QUOTED_CELL = re.compile(rb'"(?<![^,;\t\n]")(?:[^"]|""){0,1000}+"(?![^,;\t\n])')


class TextLines:
    """As `text.split("\\n")`, without the time and memory of a string for every line.

    A line break inside a quoted cell becomes a space, so that lines count as a spreadsheet's rows do.
    """

    def __init__(self, text: str) -> None:
        self._bytes = text.encode()
        self._samples: dict[range, list[tuple[str, int]]] = {}
        self._breaks = self._find_breaks()
        if '"' in text and (np.searchsorted(np.flatnonzero(self._is('"')), self._breaks) % 2).any():
            self._bytes = _QUOTED_CELL.sub(lambda cell: cell[0].replace(b"\n", b" "), self._bytes)
            self._breaks = self._find_breaks()
        for row in np.flatnonzero(np.diff(self._breaks) > MAX_LINE_LENGTH).tolist():
            check_limit("characters in one line", len(self[row]), MAX_LINE_LENGTH)

    def __len__(self) -> int:
        return len(self._breaks) - 1

    def __getitem__(self, row: int) -> str:
        return self._bytes[self._breaks.item(row) + 1 : self._breaks.item(row + 1)].decode()

    def text(self, rows: range) -> str:
        """The lines of these rising rows, with line breaks between them."""
        if rows and rows.step == 1:
            return self._bytes[self._breaks[rows.start] + 1 : self._breaks[rows.stop]].decode()
        chosen = np.arange(rows.start, rows.stop, rows.step)
        parts = map(slice, (self._breaks[chosen] + 1).tolist(), self._breaks[chosen + 1].tolist())
        return b"\n".join(map(self._bytes.__getitem__, parts)).decode()

    def sample(self, rows: range) -> list[tuple[str, int]]:
        """Lines from the top and from all along the rows: one of each form, and how many have that form."""
        if rows not in self._samples:
            count = np.clip(_SAMPLE_BYTES * len(self) // (len(self._bytes) + 1), *_SAMPLE_ROWS)
            text = f"{self.text(rows[:count])}\n{self.text(rows[count :: max(1, len(rows) // count)])}"
            forms = form_of(text).split("\n")
            line_of = dict(zip(forms, text.split("\n"), strict=True))
            self._samples[rows] = [(line_of[form], count) for form, count in Counter(forms).items()]
        return self._samples[rows]

    def rewritten(self, change: Callable[[str], str]) -> "TextLines":
        """With a change made to every line. It is made to a block of lines at a time, to save memory."""
        rows = range(len(self))
        blocks = (self.text(rows[first : first + BLOCK_ROWS]) for first in rows[::BLOCK_ROWS])
        return TextLines("\n".join(map(change, blocks)))

    def matching(self, pattern: str) -> list[int]:
        """The rows after the first that start with a regular expression."""
        places = [match.start() for match in re.finditer(rf"\n(?={pattern})".encode(), self._bytes)]
        return np.searchsorted(self._breaks, places).tolist()

    def _find_breaks(self) -> NDArray[np.intp]:
        is_break = self._is("\n")
        check_limit("rows", int(np.count_nonzero(is_break)), MAX_ROWS)
        return np.concatenate([[-1], np.flatnonzero(is_break), [len(self._bytes)]])

    def _is(self, character: str) -> NDArray[np.bool_]:
        return np.frombuffer(self._bytes, np.uint8) == ord(character)
