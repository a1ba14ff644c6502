"""The lines of a long text, each made a string only when it is read."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fitting.reading.limits import MAX_LINE_LENGTH, MAX_ROWS, check_limit

_QUOTED_CELL = re.compile(rb'"(?<![^,;\t\n]")(?:[^"]|""){0,1000}+"(?![^,;\t\n])')


class TextLines(Sequence[str]):
    """As `text.split("\\n")`, without the time and memory of a string for every line.

    A line break inside a quoted cell becomes a space, so that lines count as a spreadsheet's rows do.
    """

    def __init__(self, text: str) -> None:
        self._bytes = text.encode()
        self._breaks = self._find_breaks()
        if '"' in text and (np.searchsorted(np.flatnonzero(self._is('"')), self._breaks) % 2).any():
            self._bytes = _QUOTED_CELL.sub(lambda cell: cell[0].replace(b"\n", b" "), self._bytes)
            self._breaks = self._find_breaks()
        for row in np.flatnonzero(np.diff(self._breaks) > MAX_LINE_LENGTH):
            check_limit("characters in one line", len(self[row]), MAX_LINE_LENGTH)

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

    def __len__(self) -> int:
        return len(self._breaks) - 1

    def __getitem__(self, place: Any) -> Any:
        rows = range(len(self))[place]
        if isinstance(rows, int):
            return self._text(rows, rows + 1)
        if rows and rows.step == 1:
            return self._text(rows.start, rows.stop).split("\n")
        return [self._text(row, row + 1) for row in rows]

    def _text(self, start: int, stop: int) -> str:
        return self._bytes[self._breaks[start] + 1 : self._breaks[stop]].decode()
