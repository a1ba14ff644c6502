"""`sweep`: run the points, here or on workers, and gather their rows."""

import hashlib
import os
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from cycles.errors import InputError, unknown_name
from cyclesmith.sweeps.grid import Point, points_of
from cyclesmith.sweeps.journal import Journal
from cyclesmith.sweeps.points import COMMANDS, row_at
from cyclesmith.sweeps.result import Sweep
from cyclesmith.sweeps.rows import Row, tabled, units_of
from cyclesmith.sweeps.shortcut import quick_rows
from discovery.inputs import inputs_of
from discovery.pools import pool_for

_OWN_OPTIONS = {"workers", "scheduler", "out", "resume", "progress"}


def sweep(
    command: str,
    subject: Any,
    over: Mapping[str, str | Iterable[Any]],
    /,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: str | os.PathLike[str] | None = None,
    progress: Callable[[int, int], None] = lambda finished, total: None,
    **settings: Any,
) -> Sweep:
    """Run "derive", "optimum" or "discover" on a cycle or an engine, at each point of a grid.

    `over` gives one or two names their values: a list, "4,6,8" or "LOW:HIGH:COUNT", in SI or with units.
    `settings` are the command's other arguments. Points run on `workers` processes or the Dask `scheduler`.
    Each is written down in the folder `out` as it ends, and those in `resume` or `out` are not run again.
    `progress(finished, total)` is called as they end.

    >>> [round(row["efficiency"], 4) for row in sweep("derive", "otto", {"r": [4, 8]}, gamma=1.4).rows]
    [0.4257, 0.5647]
    """
    if command not in COMMANDS:
        raise unknown_name("command to sweep", command, COMMANDS)
    for name in over.keys() & settings.keys():
        raise InputError(f"{name} is both set and swept.")
    for name in over.keys() & _OWN_OPTIONS:
        raise InputError(f"{name} is an option of the sweep itself, and cannot be swept.")
    points, inputs = points_of(over), inputs_of(subject)
    identity = {"command": command, "cycle or engine": _fingerprint(subject, inputs), **settings}
    journal = Journal(identity, *(None if folder is None else Path(folder) for folder in (resume, out)))
    missing = [point for point in points if journal.get(point) is None]
    finished = _run(command, subject, inputs, settings, missing, workers, scheduler)
    try:
        for count, (point, row) in enumerate(finished, len(points) - len(missing) + 1):
            journal.add(point, row)
            progress(count, len(points))
    finally:
        finished.close()
        journal.drop_if_fruitless()
    rows = [journal.get(point) or {} for point in points]
    if all("error" in row for row in rows):
        raise InputError(f"Every point of the sweep failed. The first: {rows[0]['error']}")
    table = tabled(points, rows)
    units = {name: unit for name, unit in units_of(points[-1], rows).items() if name in table[0]}
    return Sweep(command, _name_of(subject, inputs), tuple(over), table, units, inputs)


def _name_of(subject: Any, inputs: Mapping[str, bytes]) -> str:
    """That of the user's file, of a cycle, engine or class, or the name that was given."""
    names = (*inputs, getattr(subject, "name", None), getattr(subject, "__name__", None))
    return next(filter(None, names), None) or str(subject)


def _fingerprint(subject: Any, inputs: Mapping[str, bytes]) -> Any:
    """What tells one cycle or engine from another in a journal."""
    if inputs:
        return [hashlib.sha256(content).hexdigest() for content in inputs.values()]
    return subject.to_json() if hasattr(subject, "to_json") else _name_of(subject, inputs)


def _run(
    command: str,
    subject: Any,
    inputs: Mapping[str, bytes],
    settings: dict[str, Any],
    points: Sequence[Point],
    workers: int | None,
    scheduler: str | None,
) -> Generator[tuple[Point, Row], None, None]:
    """Each point with its row, as they end."""
    if command == "derive":
        done = set()
        for point, row in quick_rows(subject, settings, points, may_solve=not (workers or scheduler)):
            done.add(id(point))
            yield point, row
        points = [point for point in points if id(point) not in done]
    calls = [partial(row_at, command, subject, inputs, settings | point) for point in points]
    if (pool := pool_for(workers, scheduler)) is None:
        yield from zip(points, (call() for call in calls), strict=True)
        return
    with closing(pool):
        yield from ((points[number], row) for number, row in pool.results(calls))
