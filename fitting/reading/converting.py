"""From the chosen columns to a trace in SI."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from cycles.errors import InputError
from cycles.inputs.units import ATMOSPHERE, find_unit
from cycles.trace import Array, Trace
from fitting.reading.choosing import VOLUME_SOURCES, Choice
from fitting.reading.cylinder import DIMENSIONS_NEEDED, cylinder_volume
from fitting.reading.headers import DIMENSIONS
from fitting.reading.settings import Settings

# Below this, a temperature without a unit may as well be in degrees Celsius or Fahrenheit.
_COLDEST_BARE_KELVIN = 150.0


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
        elif unit := _evident_unit(quantity, numbers[quantity]):
            settled[quantity] = replace(choice, unit=find_unit(unit), unit_text=f"{unit} (assumed)")
        elif quantity == "temperature" and quantity not in asked:
            notes.append(f"No temperature was taken. {fault}")
        else:
            raise InputError(fault)
    return settled, notes


def _evident_unit(quantity: str, numbers: Array) -> str | None:
    if quantity == "angle":
        return "degrees" if np.isclose(np.ptp(numbers), [360, 720], rtol=0.02).any() else None
    if quantity == "temperature":
        return "K" if numbers.min() > _COLDEST_BARE_KELVIN else None
    return {"time": "s", "travel": "m"}.get(quantity)


def to_trace(choices: Mapping[str, Choice], numbers: Mapping[str, Array], settings: Settings) -> Trace:
    """Convert the units and build the volume. The notes say which columns were taken."""
    source = next(each for each in VOLUME_SOURCES if each in choices)
    settings.check_sizes_are_used(DIMENSIONS_NEEDED[source])
    known = (choices[source].unit is not None, choices["pressure"].unit is not None)
    settings.check_offsets(*known)
    notes = [
        f"{quantity.capitalize()}: {choices[quantity]}." for quantity in DIMENSIONS if quantity in choices
    ]
    si = {quantity: _in_si(numbers[quantity], choice) for quantity, choice in choices.items()}
    if _is_gauge(choices["pressure"]) and "P_offset" not in settings.values:
        si["pressure"] = si["pressure"] + ATMOSPHERE
        notes.append("The pressure is a gauge pressure, so 1 atm was added. Set P_offset to add another.")
    V = si[source] if source == "volume" else cylinder_volume(source, si[source], settings.values)
    return Trace(
        V, si["pressure"], si.get("temperature"), si.get("time"), si.get("angle"), all(known), (*notes,)
    )


def _in_si(numbers: Array, choice: Choice) -> Array:
    with np.errstate(over="ignore"):
        return numbers * choice.unit.scale + choice.unit.offset if choice.unit else numbers


def _is_gauge(pressure: Choice) -> bool:
    return pressure.unit is not None and (pressure.unit.gauge or pressure.column.header.says_gauge)
