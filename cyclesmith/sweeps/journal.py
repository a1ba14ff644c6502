"""The finished points of a sweep, written down as they come, so that a killed sweep can go on."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from cycles.errors import InputError
from cycles.saving import write_atomically
from cyclesmith.sweeps.points import Row

FORMAT_VERSION = 1
FILE_NAME = "points.jsonl"


class Journal:
    """The file's first line says what is swept. Each other line is a point and its row.

    `settings` are all that a row depends on beside its point, so a sweep may go on with more points.
    """

    def __init__(self, settings: Mapping[str, Any], resume: Path | None, out: Path | None) -> None:
        self.header = json.loads(_line({"format_version": FORMAT_VERSION, **settings}))
        self.path = (folder := out or resume) and folder / FILE_NAME
        self.rows: dict[str, Row] = {}
        if resume is not None:
            self._read(resume / FILE_NAME)
        if self.path and self.path.exists():
            self._read(self.path)
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            entries = ([json.loads(point), row] for point, row in self.rows.items())
            write_atomically(self.path, "".join(map(_line, [self.header, *entries])))

    def get(self, point: Mapping[str, Any]) -> Row | None:
        return self.rows.get(_key(point))

    def add(self, point: Mapping[str, Any], row: Row) -> None:
        self.rows[_key(point)] = row
        if self.path:
            with self.path.open("a", encoding="utf-8") as file:
                file.write(_line([point, row]))

    def drop_if_fruitless(self) -> None:
        if self.path and all("error" in row for row in self.rows.values()):
            self.path.unlink()

    def _read(self, path: Path) -> None:
        try:
            first, *lines = path.read_bytes().splitlines()
            header = dict(json.loads(first))
        except OSError as error:
            raise InputError(f"Cannot resume the sweep from {path}: {error.strerror}.") from error
        except (ValueError, TypeError) as error:
            raise InputError(f"{path} is damaged, or is not the journal of a sweep.") from error
        if changed := [name for name in self.header | header if header.get(name) != self.header.get(name)]:
            raise InputError(f"{path} comes from a sweep with another {changed[0]}. Choose another folder.")
        for line in lines:
            with suppress(
                ValueError, TypeError
            ):  # A kill may have cut the line short. Its point is run again.
                point, row = json.loads(line)
                self.rows[_key(point)] = dict(row)


def _key(point: Mapping[str, Any]) -> str:
    return json.dumps(point, sort_keys=True, default=repr)


def _line(entry: Any) -> str:
    return json.dumps(entry, default=repr) + "\n"
