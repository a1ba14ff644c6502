"""Read a trace from wherever it is."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from cycles.errors import InputError
from cycles.trace import Trace
from fitting.reading.cells import GridTable
from fitting.reading.choosing import choose
from fitting.reading.converting import settle_units, to_trace
from fitting.reading.grid import Grid, read_grid
from fitting.reading.layout import find_layout
from fitting.reading.limits import MAX_BYTES, MAX_ROWS, MIN_SAMPLES, check_limit
from fitting.reading.settings import Settings, parse_settings
from fitting.reading.tables import Table, table_of_arrays

Selector = str | int | None


def read(
    source: object,
    *,
    volume: Selector = None,
    pressure: Selector = None,
    temperature: Selector = None,
    time: Selector = None,
    sheet: Selector = None,
    angle: Selector = None,
    length: Selector = None,
    travel: Selector = None,
    **settings: object,
) -> Trace:
    """A trace in SI from a text or xlsx file, a data frame, a mapping, arrays (V, P[, T]) or a Trace.

    Columns are recognised from their headers. `volume` and its like override that, as `"COL"` or
    `"COL:UNIT"`, where COL is a header or a number from 1. The settings are `bore`, `stroke`, `rod`,
    `compression_ratio`, `V_offset`, `P_offset`, `T` and `decimal`. `notes` says what was taken.
    """
    columns = {"volume": volume, "pressure": pressure, "temperature": temperature, "time": time}
    columns |= {"angle": angle, "length": length, "travel": travel}
    asked = {quantity: column for quantity, column in columns.items() if column is not None}
    parsed = parse_settings(settings)
    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source), sheet, asked, parsed)
    if sheet is not None:
        raise InputError("Only a workbook has sheets.")
    if not isinstance(source, Trace):
        return _read_table(table_of_arrays(source), asked, parsed)
    if asked:
        raise InputError(f"A Trace has no columns to choose the {', '.join(asked)} from.")
    parsed.check_sizes_are_used(())
    parsed.check_offsets(source.has_units, source.has_units)
    return _checked(parsed.applied_to(source))


def _read_file(path: Path, sheet: Selector, asked: Mapping[str, object], settings: Settings) -> Trace:
    try:
        _check_file(path)
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            return _read_workbook(path, sheet, asked, settings)
        if sheet is not None:
            raise InputError("Only an xlsx workbook has sheets.")
        return _read_table(_table(read_grid(path), settings), asked, settings)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _check_file(path: Path) -> None:
    size = path.stat().st_size
    if not path.is_file():
        raise InputError("This is not a file.")
    if size == 0:
        raise InputError("The file is empty.")
    check_limit("bytes", size, MAX_BYTES)


def _read_workbook(path: Path, sheet: Selector, asked: Mapping[str, object], settings: Settings) -> Trace:
    """Read the one sheet that holds a trace, or failing that the one with numbers, to say what it lacks."""
    from fitting.reading.workbook import read_sheets

    tables = {name: _table(grid, settings) for name, grid in read_sheets(path, sheet).items() if grid.sample}
    names = [name for name, table in tables.items() if _has_trace(table, asked)] or list(tables)
    if not names:
        raise InputError("No row of a sheet holds two or more numbers.")
    if len(names) > 1:
        raise InputError(f"The data could be in the sheets {names}. Choose one with --sheet NAME.")
    trace = _read_table(tables[names[0]], asked, settings)
    return replace(trace, notes=(f"Sheet: {names[0]!r}.", *trace.notes))


def _has_trace(table: Table, asked: Mapping[str, object]) -> bool:
    try:
        choose(table.columns, asked)
    except InputError:
        return False
    return True


def _table(grid: Grid, settings: Settings) -> Table:
    return GridTable(find_layout(grid), settings.decimal)


def _read_table(table: Table, asked: Mapping[str, object], settings: Settings) -> Trace:
    choices, passed_over = choose(table.columns, asked)
    arrays, left_out = table.numbers([choice.column for choice in choices.values()])
    _check_length(len(arrays[0]))
    numbers = dict(zip(choices, arrays, strict=True))
    choices, in_doubt = settle_units(choices, numbers, asked)
    trace = settings.applied_to(to_trace(choices, numbers, settings))
    return _checked(replace(trace, notes=(*trace.notes, *passed_over, *in_doubt, *left_out)))


def _check_length(samples: int) -> None:
    check_limit("samples", samples, MAX_ROWS)
    if samples < MIN_SAMPLES:
        raise InputError(f"Too few points: there are {samples}, and at least {MIN_SAMPLES} are needed.")


def _checked(trace: Trace) -> Trace:
    _check_length(len(trace))
    if trace.T is not None and trace.T.min() <= 0 and np.median(trace.T) <= 0:
        raise InputError(f"A temperature of {trace.T.min():g} K is not above absolute zero. Check its unit.")
    if np.ptp(trace.V) == 0 and np.ptp(trace.P) == 0:
        raise InputError("Neither the volume nor the pressure changes.")
    return trace
