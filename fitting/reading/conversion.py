"""From the chosen columns to a trace in SI."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cycles.errors import InputError, shown
from cycles.inputs.units import ATMOSPHERE, column_unit
from cycles.trace import Array, Trace
from fitting.reading.choices import OPTIONAL, VOLUME_SOURCES, Choice
from fitting.reading.cylinder import DIMENSIONS_NEEDED, cylinder_volume
from fitting.reading.headers import DIMENSIONS, is_gauge, parse_header, says_absolute, speaks_of_gauge
from fitting.reading.settings import Settings
from fitting.reading.tables import LEFT_OUT

# Below this, a temperature without a unit may as well be in degrees Celsius or Fahrenheit.
_COLDEST_BARE_KELVIN = 150.0
_SPREADSHEET_DAYS = (36526, 73051)  # The years 2000 to 2100.


def settle_units(
    choices: Mapping[str, Choice], numbers: Mapping[str, Array], asked: Collection[str]
) -> tuple[dict[str, Choice], list[str]]:
    """Give a unit to each column that has none but can only be in one. V and P are never guessed."""
    settled, notes = {}, []
    for quantity, choice in choices.items():
        option = f"--{quantity} {choice.column.index + 1}:UNIT"
        fault = f"The {quantity} in {choice.column} has no unit. Give it with {option}."
        if choice.unit or quantity in ("volume", "pressure"):
            settled[quantity] = choice
        elif unit := _evident_unit(quantity, numbers[quantity], quantity in asked):
            settled[quantity] = replace(choice, unit=column_unit(unit), unit_text=f"{unit} (assumed)")
        elif quantity in OPTIONAL and quantity not in asked:
            notes.append(f"No {quantity} was taken. {fault}")
        else:
            raise InputError(fault)
    return settled, notes


def _evident_unit(quantity: str, numbers: Array, is_asked: bool) -> str | None:
    if quantity == "angle":
        return "degrees" if np.isclose(np.ptp(numbers), [360, 720], rtol=0.02).any() else None
    if quantity == "temperature":
        return "K" if numbers.min() > _COLDEST_BARE_KELVIN else None
    if quantity == "time":
        return "s" if is_asked or not _may_be_days_or_milliseconds(numbers) else None
    return "m" if quantity == "travel" else None


def _may_be_days_or_milliseconds(times: Array) -> bool:
    """Spreadsheets count days from 1900, and a microcontroller's clock skips whole milliseconds."""
    first, last = _SPREADSHEET_DAYS
    if first < times[0] < last and np.ptp(times) < len(times) / 1000:
        return True
    return bool(np.ptp(times) >= 2 * (len(times) - 1) and (times == np.rint(times)).all())


def to_trace(
    choices: Mapping[str, Choice], numbers: Mapping[str, Array], settings: Settings, remarks: Sequence[str]
) -> Trace:
    """Convert the units and build the volume. The notes say which columns were taken, then `remarks`."""
    source = next(each for each in VOLUME_SOURCES if each in choices)
    settings.check_sizes_are_used(DIMENSIONS_NEEDED[source])
    known = (choices[source].unit is not None, choices["pressure"].unit is not None)
    settings.check_offsets(*known)
    si = {quantity: _in_si(numbers[quantity], choice) for quantity, choice in choices.items()}
    if source == "volume" and "angle" in si and not _is_from_top(si["angle"], si["volume"]):
        del si["angle"]
    notes = [f"{quantity.capitalize()}: {choices[quantity]}." for quantity in DIMENSIONS if quantity in si]
    if "P_offset" not in settings.values and _is_gauge(choices["pressure"]):
        si["pressure"] = si["pressure"] + ATMOSPHERE
        notes.append("The pressure is a gauge pressure, so 1 atm was added. Set P_offset to add another.")
    V = si[source] if source == "volume" else cylinder_volume(source, si[source], settings.values)
    return Trace(
        V,
        si["pressure"],
        si.get("temperature"),
        si.get("time"),
        si.get("angle"),
        all(known),
        (*notes, *remarks),
    )


def joined(cycles: Sequence[Trace]) -> Trace:
    """Cycles that stood side by side, one after the other. Times that they share run on."""
    first = cycles[0]
    if len(cycles) == 1:
        return first
    if len({cycle.has_units for cycle in cycles}) > 1:
        raise InputError("Only some of the columns side by side have a unit. Give it with FIRST-LAST:UNIT.")
    parts = {name: [getattr(cycle, name) for cycle in cycles] for name in ("V", "P", "T", "time", "angle")}
    parts = {
        name: arrays if all(each is not None for each in arrays) else [] for name, arrays in parts.items()
    }
    if parts["time"] and all(time[0] == parts["time"][0][0] for time in parts["time"]):
        # A cycle lasts one step longer than its rows, unless its last row repeats its first.
        steps = len(first) - (first.V[0] == first.V[-1])
        period = np.ptp(parts["time"][0]) * steps / (len(first) - 1)
        parts["time"] = [time + number * period for number, time in enumerate(parts["time"])]
    columns: dict[str, Any] = {name: np.concatenate(each) if each else None for name, each in parts.items()}
    note = f"{len(cycles)} cycles stand side by side, and were read one after another from those columns on."
    others = (note for cycle in cycles[1:] for note in cycle.notes if note.startswith(LEFT_OUT))
    return replace(first, **columns, notes=(*dict.fromkeys([*first.notes, note, *others]),))


def _is_from_top(angle: Array, V: Array) -> bool:
    """Whether an angle is a crank's that is 0 at top dead centre: then V grows as its cosine falls."""
    ordered = V[np.argsort(-np.cos(angle))]
    return bool((np.maximum.accumulate(ordered) - ordered).max() < np.ptp(V) / 50 and np.ptp(angle) > np.pi)


def _in_si(numbers: Array, choice: Choice) -> Array:
    with np.errstate(over="ignore"):
        return numbers * choice.unit.scale + choice.unit.offset if choice.unit else numbers


def _is_gauge(pressure: Choice) -> bool:
    """What the unit says, or else the header."""
    column = pressure.column
    if pressure.unit is None:
        return False
    for unit in (pressure.unit, column.header.unit):
        if unit and (unit.gauge or unit.absolute):
            return unit.gauge
    # Of the other cells above it, a title such as "Relative humidity 40 %" says nothing of the pressure.
    cells = (cell for cell in column.cells if " " not in cell or "pressure" in parse_header(cell).quantities)
    said = is_gauge(header := " ".join([column.header.text, *cells]))
    if not (said or says_absolute(header)) and (line := next(filter(speaks_of_gauge, column.details), None)):
        raise InputError(
            f"The line {shown(line.strip())} speaks of a gauge, and the header of {column} does not. "
            "Say which it is with --set P_offset=0 or --set P_offset=1atm."
        )
    if said is None or (not said and column.is_garbled):
        advice = 'Its name is in a code page that is not read: save the file as "CSV UTF-8", or say'
        raise InputError(
            f"The pressure in {column} may be absolute or counted from the atmosphere's. "
            f"{'Say' if said is None else advice} which with --set P_offset=0 or --set P_offset=1atm."
        )
    return said
