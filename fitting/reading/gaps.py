"""Missing readings: lone gaps, and sensors that were logged at different rates."""

from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import NDArray

from cycles.errors import InputError
from cycles.trace import Array
from fitting.reading import clocks
from fitting.reading.limits import LONG_RECORD, MIN_SAMPLES
from fitting.reading.tables import Column, Readings, left_out


def without_gaps(
    readings: Readings, columns: Mapping[str, Column], optional: Collection[Column]
) -> tuple[dict[str, Array], list[str]]:
    """Each quantity's numbers at the rows of the slowest sensor, and notes on what that left out."""
    numbers = {quantity: readings.numbers[column] for quantity, column in columns.items()}
    notes = []
    if "time" in numbers:
        if (time := _whole_time(numbers.pop("time"), columns["time"].is_clock)) is not None:
            numbers["time"] = time
        else:
            notes.append(f"No time was taken: {columns['time']} has too few different readings.")
    present = {quantity: ~np.isnan(values) for quantity, values in numbers.items()}
    if all(mask.all() for mask in present.values()):
        return numbers, notes
    slowest = min(present[each].sum() for each in present if columns[each] not in optional)
    for quantity, mask in present.items():
        fault = _fault(mask, columns[quantity], readings)
        if columns[quantity] in optional and (fault or mask.sum() < 0.9 * slowest):
            advice = fault or f"It has fewer readings. To keep only their rows, give --{quantity} COL."
            notes.append(f"No {quantity} was taken from {columns[quantity]}. {advice}")
            del numbers[quantity]
        elif fault:
            raise InputError(fault)
    numbers, on_rows = _whole_rows(numbers, columns, readings)
    return numbers, notes + on_rows


def _whole_rows(
    numbers: dict[str, Array], columns: Mapping[str, Column], readings: Readings
) -> tuple[dict[str, Array], list[str]]:
    """The rows that have every reading or, if those are few, the rows of the slowest sensor."""
    present, notes = {quantity: ~np.isnan(values) for quantity, values in numbers.items()}, []
    keep, sparsest = np.logical_and.reduce([*present.values()]), min(present.values(), key=np.sum)
    if 2 * keep.sum() < sparsest.sum():
        numbers = _interpolated(numbers)
        keep = sparsest & np.isfinite([*numbers.values()]).all(axis=0)
        notes.append(
            "The sensors were not read together, so the faster ones were interpolated to the slowest."
        )
    if len(lost := np.flatnonzero(~keep)):
        column = next((columns[each] for each, mask in present.items() if not mask[lost[0]]), "a column")
        notes.append(
            left_out(
                "for a missing reading",
                f"{readings.row_word.lower()} {readings.rows[lost[0]]} ({column})",
                len(lost),
            )
        )
    return {quantity: values[keep] for quantity, values in numbers.items()}, notes


def _fault(is_present: NDArray[np.bool_], column: Column, readings: Readings) -> str:
    """Why a column's gaps cannot be passed over. Nothing if they are regular, or short in a long record."""
    places = np.flatnonzero(is_present)
    steps = np.diff(places)
    if len(places) == len(is_present):
        return ""
    if len(places) < LONG_RECORD:
        if len(places) >= MIN_SAMPLES and steps.min() == steps.max() > 1:
            return ""
        first, reason = np.argmin(is_present), "and the table is too short to do without it"
    elif steps.max() > max(3 * np.median(steps), len(is_present) / 1000):
        first, reason = places[steps.argmax()] + 1, f"and so are the next {steps.max() - 2}: too long a gap"
    else:
        return ""
    return (
        f"{readings.row_word} {readings.rows[first]}, {column}: the cell is empty or has no value, {reason}."
    )


def _whole_time(time: Array, is_clock: bool) -> Array | None:
    """A time for every row, since it runs evenly between its readings. A clock's starts at zero."""
    places = np.flatnonzero(~np.isnan(time))
    known = time[places]
    if is_clock:
        known = clocks.elapsed(known)
        steps = np.diff(known)
        if (steps == 0).any():  # A clock coarser than the rows is right only at the rows where it ticks.
            places, known = places[1:][steps != 0], known[1:][steps != 0]
    if len(places) == len(time):
        return known
    if len(places) < 2:
        return None
    rows, slope = np.arange(len(time)), (known[-1] - known[0]) / (places[-1] - places[0])
    return np.interp(rows, places, known - slope * places) + slope * rows


def _interpolated(numbers: Mapping[str, Array]) -> dict[str, Array]:
    """Gaps filled by straight lines in time, or else from row to row. Those at the ends stay."""
    time = numbers.get("time")
    along = time if time is not None and (np.diff(time) >= 0).all() else np.arange(len(numbers["pressure"]))
    filled = {}
    for quantity, values in numbers.items():
        known = ~np.isnan(values)
        between = np.interp(along, along[known], values[known], left=np.nan, right=np.nan)
        filled[quantity] = np.where(known, values, between)
    return filled
