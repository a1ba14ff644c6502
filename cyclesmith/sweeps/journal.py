"""The finished points of a sweep, written down as they come, so that a killed sweep can go on."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from cycles.errors import DAMAGE, InputError, shown
from cycles.saving import read_at_most, write_atomically
from cyclesmith.sweeps.grid import Point
from cyclesmith.sweeps.rows import Row, is_sound

FORMAT_VERSION = 1
FILE_NAME = "points.jsonl"
MAX_BYTES = 2**26
MAX_LINES = 200_000


class Journal:
    """The file's first line says what is swept. Each other line is a point and its row.

    `settings` are all that a row depends on beside its point, so a sweep may go on with more points.
    """

    def __init__(self, settings: Mapping[str, Any], resume: Path | None, out: Path | None) -> None:
        self.header = json.loads(_line({"format_version": FORMAT_VERSION, **settings}))
        self.path = (folder := out or resume) and folder / FILE_NAME
        self.rows: dict[str, Row] = {}
        if resume is not None and resume != folder:
            self._read(resume / FILE_NAME)
        if self.path and (resume == folder or self.path.exists()):
            self._read(self.path)
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            entries = ([json.loads(point), row] for point, row in self.rows.items())
            write_atomically(self.path, "".join(map(_line, [self.header, *entries])))

    def get(self, point: Point) -> Row | None:
        return self.rows.get(_key(point))

    def add(self, point: Point, row: Row) -> None:
        self.rows[_key(point)] = row
        if self.path:
            with self.path.open("a", encoding="utf-8") as file:
                file.write(_line([point, row]))

    def drop_if_fruitless(self) -> None:
        """Remove a file in which no point has a result."""
        if self.path and all("error" in row for row in self.rows.values()):
            self.path.unlink()

    def _read(self, path: Path) -> None:
        first, *lines = read_at_most(path, MAX_BYTES).split(b"\n", MAX_LINES + 1)
        if len(lines) > MAX_LINES:
            raise InputError(f"Cannot read {path}: it is longer than the limit of {MAX_LINES:,} lines.")
        try:
            header = {**json.loads(first)}
        except DAMAGE as error:
            raise InputError(f"{path} is damaged, or is not the journal of a sweep.") from error
        for name in (name for name in self.header | header if header.get(name) != self.header.get(name)):
            raise InputError(f"{path} comes from a sweep with another {shown(name)}. Choose another folder.")
        for line in lines:
            with suppress(*DAMAGE):  # A kill may have cut the line short. Its point is run again.
                point, row = json.loads(line)
                if is_sound(row):
                    self.rows[_key(point)] = row


def _key(point: Point) -> str:
    return json.dumps(point, sort_keys=True, default=repr)


def _line(entry: Any) -> str:
    return json.dumps(entry, default=repr) + "\n"
