"""What the time says about the rows: which sensor was read when, and in what order."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cycles.errors import InputError
from fitting.reading.choices import own_times
from fitting.reading.tables import Column, ColumnSource, Readings


def read_in_order(table: ColumnSource, cycles: list[dict[str, Column]], optional: set[Column]) -> Readings:
    """The numbers of each cycle's columns, with one row for each moment."""
    needed = [[column for column in cycle.values() if column not in optional] for cycle in cycles]
    if (time := cycles[0].get("time")) is None:
        return table.read(needed, optional)
    times = own_times(table.columns, [column for column in cycles[0].values() if column is not time])
    if len(cycles) > 1 or time not in times.values() or len(set(times.values())) == 1:
        return _in_time_order(table.read(needed, optional), time)
    return _on_one_clock(table.read([[column] for column in needed[0]], optional | {*times.values()}), times)


def _on_one_clock(readings: Readings, clock_of: Mapping[Column, Column]) -> Readings:
    """Sensors with time columns of their own, as one table with a row for every time that any was read."""
    numbers, clocks = readings.numbers, list(dict.fromkeys(clock_of.values()))
    if all(np.array_equal(numbers[clock], numbers[clocks[0]], equal_nan=True) for clock in clocks):
        return readings
    known = {clock: ~np.isnan(numbers[clock]) for clock in clocks}
    stamps = [numbers[clock][known[clock]] for clock in clocks]
    named = " and ".join(map(str, clocks))
    if len({clock.header.unit for clock in clocks}) > 1 or any((np.diff(each) <= 0).any() for each in stamps):
        raise InputError(
            f"The sensors have times of their own, in {named}, which must rise and be in one unit. "
            "To pair the readings row by row, give --time none."
        )
    times, firsts = np.unique(np.concatenate(stamps), return_index=True)
    merged = {column: np.full(len(times), np.nan) for column in numbers} | dict.fromkeys(clocks, times)
    for column, clock in clock_of.items():
        merged[column][np.searchsorted(times, numbers[clock][known[clock]])] = numbers[column][known[clock]]
    rows = np.concatenate([readings.rows[known[clock]] for clock in clocks])[firsts]
    note = f"The readings were paired by their own times, in {named}."
    return replace(readings, numbers=merged, rows=rows, notes=(note, *readings.notes))


def _in_time_order(readings: Readings, time: Column) -> Readings:
    """Undo a listing with the newest row first, or the sorting of an even record by another column."""
    times = readings.numbers[time]
    if (times[1:] > times[:-1]).all():
        return readings
    steps = np.diff(times[~np.isnan(times)])
    falls = (steps < 0).sum()
    if falls > 3 * max((steps > 0).sum(), 0.5):
        return readings.part(slice(None, None, -1), "The time falls, so the rows were read from the last up.")
    even = np.diff(np.sort(times))
    if falls > 3 and even[0] > 0 and np.allclose(even, even[0], rtol=0.05, atol=0):
        return readings.part(np.argsort(times), "The rows were put in the order of their times.")
    return readings


def restarts(readings: Readings, time: Column) -> list[int]:
    """Where the time starts again: it falls after a row without data, or falls and stays down."""
    known = np.flatnonzero(~np.isnan(readings.numbers[time]))
    times = readings.numbers[time][known]
    falls = np.flatnonzero(times[1:] < times[:-1])
    before, after = known[falls], known[falls + 1]
    is_new = readings.rows[after] - readings.rows[before] > after - before
    if time.is_clock:  # A clock also falls when it turns over, as at midnight.
        is_new &= times[falls] - times[falls + 1] < 23 * 3600
    elif 4 * len(falls) < len(times):
        is_new |= times.take(falls + 2, mode="clip") < times.take(falls - 1, mode="clip")
    return after[is_new].tolist()
