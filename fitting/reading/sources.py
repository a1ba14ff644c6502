"""Read a trace from wherever it is."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cycles.errors import InputError
from cycles.trace import Trace
from fitting.reading.assembly import Wish, finished, has_trace, trace_of
from fitting.reading.cells import first_table
from fitting.reading.choices import OPTIONAL, is_unwanted
from fitting.reading.grid import Grid
from fitting.reading.limits import MAX_BYTES, check_limit
from fitting.reading.reshaping import turned
from fitting.reading.runs import table_of_run
from fitting.reading.settings import parse_settings
from fitting.reading.tables import LEFT_OUT, table_of_arrays
from fitting.reading.text import read_grid, split

Selector = str | int | None
_HEAD_BYTES = 2**18
# How a zip archive (xlsx, ods) and an xls file begin. Instruments also give the name .xls to plain text.
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read(
    source: object,
    *,
    volume: Selector = None,
    pressure: Selector = None,
    temperature: Selector = None,
    time: Selector = None,
    sheet: Selector = None,
    run: int | None = None,
    angle: Selector = None,
    length: Selector = None,
    travel: Selector = None,
    **settings: object,
) -> Trace:
    """A measured record as a trace in SI: V in m^3, P in Pa, T in K, time in s and angle in rad.

    Columns and their units are recognised from the headers. The trace's `notes` say what was taken and
    what was left out. Input that is damaged or ambiguous raises an `InputError` that names the cause.

    Args:
        source: A text file or workbook, a data frame, a mapping of columns, arrays (V, P[, T]) or a Trace.
        volume, pressure, temperature, time: `"COL"` or `"COL:UNIT"`, to override the headers. COL is a
            header, a number from 1, or a range such as `2-4` for cycles side by side. UNIT may be a
            calibration such as `2.5*x + 1 bar`. `"none"` leaves the temperature or the time out.
        angle, length, travel: Likewise, the column of a piston's place, from which the volume is built.
        sheet: The name of a workbook's sheet, or its number from 1.
        run: One of the runs that are stacked in a file or a data frame, from 1.
        **settings: `bore`, `stroke`, `rod` (m), `compression_ratio`, `V_offset` (m^3), `P_offset` (Pa) and
            `T` (K), as numbers in SI or as text with a unit, and `decimal`, "point" or "comma".

    >>> trace = read({"V (mL)": [60, 40, 20], "CH1": [0.4, 0.6, 1.2]}, pressure="CH1:250*x kPa", T="20 °C")
    >>> trace.P.tolist(), trace.T.tolist()
    ([100000.0, 150000.0, 300000.0], [293.15, 293.15, 293.15])
    """
    columns = {"volume": volume, "pressure": pressure, "temperature": temperature, "time": time}
    columns |= {"angle": angle, "length": length, "travel": travel}
    asked = {quantity: column for quantity, column in columns.items() if column is not None}
    wish = Wish(asked, run, parse_settings(settings))
    if isinstance(source, str | os.PathLike):
        try:
            return _read_file(Path(source), sheet, wish)
        except OSError as error:
            raise InputError(f"{Path(source)}: {error.strerror or error}.") from error
        except InputError as error:
            raise InputError(f"{Path(source)}: {error}") from error
    if sheet is not None:
        raise InputError("Only a workbook has sheets.")
    return _read_trace(source, wish) if isinstance(source, Trace) else trace_of(table_of_arrays(source), wish)


def _read_trace(trace: Trace, wish: Wish) -> Trace:
    asked = wish.columns
    if chosen := [each for each in asked if each not in OPTIONAL or not is_unwanted(asked[each])]:
        raise InputError(f"A Trace has no columns to choose the {', '.join(chosen)} from.")
    if wish.run is not None:
        raise InputError("A Trace has no runs.")
    wish.settings.check_sizes_are_used(())
    wish.settings.check_offsets(trace.has_units, trace.has_units)
    T, time = None if "temperature" in asked else trace.T, None if "time" in asked else trace.time
    return finished(replace(trace, T=T, time=time), wish.settings)


def _read_file(path: Path, sheet: Selector, wish: Wish) -> Trace:
    size = path.stat().st_size
    if not path.is_file():
        raise InputError("This is not a file.")
    if size == 0:
        raise InputError("The file is empty.")
    check_limit("bytes", size, MAX_BYTES)
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(_WORKBOOK_STARTS):
        return _read_workbook(path.read_bytes(), sheet, wish)
    if sheet is not None:
        raise InputError("Only a workbook has sheets.")
    return _read_grid(read_grid(path, head), wish)


def _read_workbook(content: bytes, sheet: Selector, wish: Wish) -> Trace:
    """Read the one sheet that holds a trace, or failing that the one with numbers, to say what it lacks."""
    from fitting.reading.workbook import read_sheets

    sheets = read_sheets(content, sheet)
    grids = {name: grid for name, grid in sheets.items() if grid.sample}
    # Text that was pasted in may have each line in one cell.
    grids = grids or {name: cells for name, grid in sheets.items() if (cells := split(grid.lines))}
    names = [name for name, grid in grids.items() if has_trace(first_table(grid), wish)] or list(grids)
    if not names:
        raise InputError(
            "No row of a sheet holds two or more numbers. If the cells are formulas, open the workbook in "
            "a spreadsheet program and save it once."
        )
    if len(names) > 1:
        raise InputError(f"The data could be in the sheets {names}. Choose one with --sheet NAME.")
    return _noted(f"Sheet: {names[0]!r}.", _read_grid(grids[names[0]], wish))


def _noted(note: str, trace: Trace) -> Trace:
    return replace(trace, notes=(note, *trace.notes))


def _read_grid(grid: Grid, wish: Wish) -> Trace:
    """Runs are looked for only if need be: a heading among the rows is either left out or refused."""
    if upright := turned(grid):
        return _noted("The table runs across, so its rows are called columns.", _read_grid(upright, wish))
    whole, trace = first_table(grid, wish.settings.decimal), None
    if wish.run is None:
        with suppress(InputError):
            trace = trace_of(whole, wish)
    if trace and not any(note.startswith(LEFT_OUT) for note in trace.notes):
        return trace
    table, note = table_of_run(whole, wish.run)
    if not note:
        return trace or trace_of(whole, wish)
    return _noted(note, trace_of(table, replace(wish, run=None)))
