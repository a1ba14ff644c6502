"""`sweep`: run the points, here or on workers, and gather their rows."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from cycles.errors import InputError, unknown_name
from cyclesmith.sweeps.grid import plain_value, points_of
from cyclesmith.sweeps.journal import Journal
from cyclesmith.sweeps.points import COMMANDS, Row, row_at
from cyclesmith.sweeps.result import Sweep
from discovery.inputs import inputs_of
from discovery.pools import pool_for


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
    progress: Callable[[int, int], None] | None = None,
    **settings: Any,
) -> Sweep:
    """Run "derive", "optimum" or "discover" on a cycle or an engine, at each point of a grid.

    `over` gives one or two names their values: a list, "4,6,8" or "LOW:HIGH:COUNT", in SI or with units.
    `settings` are the command's other arguments. Points run on `workers` processes or the Dask `scheduler`.
    Each is written down in the folder `out` as it ends, and those in `resume` or `out` are not run again.
    `progress(finished, total)` is called after each.

    >>> [round(row["efficiency"], 4) for row in sweep("derive", "otto", {"r": [4, 8]}, gamma=1.4).rows]
    [0.4257, 0.5647]
    """
    if command not in COMMANDS:
        raise unknown_name("command to sweep", command, COMMANDS)
    for name in over.keys() & settings.keys():
        raise InputError(f"{name} is both set and swept.")
    points, inputs = points_of(over), inputs_of(subject)
    digests = [hashlib.sha256(content).hexdigest() for content in inputs.values()]
    label = (
        next(iter(inputs), None)
        or getattr(subject, "name", None)
        or getattr(subject, "__name__", str(subject))
    )
    described = subject.to_json() if hasattr(subject, "to_json") else label
    identity = {"command": command, "cycle or engine": digests or described, **settings}
    journal = Journal(identity, *(None if folder is None else Path(folder) for folder in (resume, out)))
    missing = [point for point in points if journal.get(point) is None]
    calls = [partial(row_at, command, subject, inputs, settings | point) for point in missing]
    try:
        for count, (number, row) in enumerate(_results(calls, workers, scheduler), 1):
            journal.add(missing[number], row)
            if progress is not None:
                progress(len(points) - len(missing) + count, len(points))
    finally:
        journal.drop_if_fruitless()
    rows = [journal.get(point) or {} for point in points]
    if all("error" in row for row in rows):
        raise InputError(f"Every point of the sweep failed. The first: {rows[0]['error']}")
    return Sweep(command, label, tuple(over), _tabled(points, rows), inputs)


def _results(
    calls: Sequence[Callable[[], Row]], workers: int | None, scheduler: str | None
) -> Iterator[tuple[int, Row]]:
    if (pool := pool_for(workers, scheduler)) is None:
        yield from enumerate(call() for call in calls)
        return
    with closing(pool):
        yield from pool.results(calls)


def _tabled(points: Sequence[Row], rows: Sequence[Row]) -> list[Row]:
    """Each row with every column: what is swept, any symbol that was solved for, the totals and the error."""
    values = [row["values"] for row in rows if "values" in row]
    solved = [name for each in values[:1] for name in each if len({x.get(name) for x in values}) > 1]
    swept = [{name: plain_value(name, value) for name, value in point.items()} for point in points]
    full = [row.get("values", {}) | row | point for point, row in zip(swept, rows, strict=True)]
    totals = [name for row in rows for name in row if name not in ("values", "error")]
    return [
        {name: row.get(name) for name in dict.fromkeys([*points[0], *solved, *totals, "error"])}
        for row in full
    ]
