"""From a table to a trace: choose the columns, order the rows, close the gaps and convert the units."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cycles.errors import InputError
from cycles.trace import Trace
from fitting.reading.choices import OPTIONAL, choose, side_by_side
from fitting.reading.conversion import joined, settle_units, to_trace
from fitting.reading.gaps import without_gaps
from fitting.reading.limits import check_length
from fitting.reading.runs import timed_run
from fitting.reading.settings import Settings
from fitting.reading.tables import ColumnSource
from fitting.reading.timing import read_in_order


@dataclass(frozen=True)
class Wish:
    """What the user asked for: columns by quantity, a run, and settings."""

    columns: Mapping[str, object]
    run: int | None
    settings: Settings


def has_trace(table: ColumnSource, wish: Wish) -> bool:
    """Whether a table has the columns for a trace, whatever is in them."""
    try:
        choose(table.columns, side_by_side(table.columns, wish.columns)[0])
    except InputError:
        return False
    return True


def trace_of(table: ColumnSource, wish: Wish) -> Trace:
    """The trace in SI, with notes on what was taken and what was left out."""
    cycles = [choose(table.columns, asked) for asked in side_by_side(table.columns, wish.columns)]
    columns = [{quantity: choice.column for quantity, choice in choices.items()} for choices, _ in cycles]
    # Beside a volume, an angle is as optional as a temperature.
    unasked = {*OPTIONAL, *["angle"] * ("volume" in columns[0])} - wish.columns.keys()
    optional = {column for each in columns for quantity, column in each.items() if quantity in unasked}
    readings = timed_run(read_in_order(table, columns, optional), columns[0].get("time"), wish.run)
    check_length(len(readings.rows))
    traces = []
    for (choices, passed_over), each in zip(cycles, columns, strict=True):
        numbers, on_gaps = without_gaps(readings, each, optional)
        check_length(len(numbers["pressure"]))
        choices, in_doubt = settle_units({name: choices[name] for name in numbers}, numbers, wish.columns)
        traces.append(
            to_trace(choices, numbers, wish.settings, [*passed_over, *in_doubt, *on_gaps, *readings.notes])
        )
    return finished(joined(traces), wish.settings)


def finished(trace: Trace, settings: Settings) -> Trace:
    """With the settings applied, unless it is then no path of a gas."""
    trace = settings.applied_to(trace)
    check_length(len(trace))
    if trace.T is not None and trace.T.min() <= 0 and np.median(trace.T) <= 0:
        raise InputError(f"A temperature of {trace.T.min():g} K is not above absolute zero. Check its unit.")
    if np.ptp(trace.V) == 0 and np.ptp(trace.P) == 0:
        raise InputError("Neither the volume nor the pressure changes.")
    return trace
