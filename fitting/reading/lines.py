"""The lines of a long text, each made a string only when it is read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fitting.reading.limits import MAX_LINE_LENGTH, MAX_ROWS, check_limit


class Lines(Sequence[str]):
    """Equal to `text.split("\\n")`, without the time and memory of a string for every line."""

    def __init__(self, text: str) -> None:
        self._bytes = text.encode()
        is_break = np.frombuffer(self._bytes, np.uint8) == ord("\n")
        check_limit("rows", int(np.count_nonzero(is_break)), MAX_ROWS)
        self._breaks = np.concatenate([[-1], np.flatnonzero(is_break), [len(self._bytes)]])
        for row in np.flatnonzero(np.diff(self._breaks) > MAX_LINE_LENGTH):
            check_limit("characters in one line", len(self[row]), MAX_LINE_LENGTH)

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
