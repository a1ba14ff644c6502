"""Which column holds which quantity, and in what unit."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cycles.errors import InputError, shown
from cycles.inputs.dimensions import NAMED
from cycles.inputs.quantities import unit_conversion
from cycles.inputs.units import Unit, find_unit
from fitting.reading.headers import DIMENSIONS
from fitting.reading.tables import Column

VOLUME_SOURCES = ("volume", "angle", "length", "travel")
_HOW_TO_GIVE = {
    "volume": "Give it with --volume COL:UNIT, or build it from a crank angle (--angle), the length of the "
    "gas column (--length) or the piston's travel (--travel).",
    "pressure": "Give it with --pressure COL:UNIT.",
}


@dataclass(frozen=True)
class Choice:
    """A column taken for a quantity. `unit` is None where nothing gives one."""

    column: Column
    unit: Unit | None
    unit_text: str

    def __str__(self) -> str:
        return f"{self.column}, " + (f"in {self.unit_text}" if self.unit else "with no unit")


def choose(columns: Sequence[Column], asked: Mapping[str, object]) -> tuple[dict[str, Choice], list[str]]:
    """The columns that were asked for and those that the headers name, with notes on any passed over."""
    chosen = {quantity: _as_asked(quantity, str(text), columns) for quantity, text in asked.items()}
    taken = [choice.column for choice in chosen.values()]
    if len(set(taken)) < len(taken):
        raise InputError(f"One column was given for two quantities, among {', '.join(asked)}.")
    if len(chosen.keys() & VOLUME_SOURCES) > 1:
        raise InputError("Give only one of --volume, --angle, --length and --travel.")
    free = [column for column in columns if column not in taken]
    if not chosen.keys() & VOLUME_SOURCES:
        source = next((each for each in VOLUME_SOURCES if _candidates(each, free)), "volume")
        chosen[source] = _required(source, free, columns)
    if "pressure" not in chosen:
        chosen["pressure"] = _required("pressure", free, columns)
    free = [column for column in free if column not in [choice.column for choice in chosen.values()]]
    notes = []
    for quantity in ("temperature", "time"):
        if quantity not in chosen and _candidates(quantity, free):
            try:
                chosen[quantity] = _only(quantity, _candidates(quantity, free))
            except InputError as error:
                notes.append(f"No {quantity} was taken. {error}")
    return chosen, notes


def _candidates(quantity: str, columns: Sequence[Column]) -> list[Column]:
    """The columns whose headers suit best: a name with a unit beats a name, which beats a unit."""
    ranks = {
        column: (column.header.named, column.header.unit is not None)
        for column in columns
        if column.header.quantities == (quantity,)
    }
    return [column for column, rank in ranks.items() if rank == max(ranks.values())]


def _required(quantity: str, free: Sequence[Column], columns: Sequence[Column]) -> Choice:
    candidates = _candidates(quantity, free)
    if not candidates:
        raise InputError(f"No {quantity} was found among {_listed(columns)}. {_HOW_TO_GIVE[quantity]}")
    return _only(quantity, candidates)


def _only(quantity: str, candidates: Sequence[Column]) -> Choice:
    if len(candidates) > 1:
        raise InputError(f"The {quantity} could be {_listed(candidates)}. Choose one with --{quantity} COL.")
    column = candidates[0]
    try:
        return _with_unit(quantity, column, column.header.unit_text)
    except InputError as error:
        advice = f"Give the unit with --{quantity} {column.index + 1}:UNIT."
        raise InputError(f"In {column}, {error} {advice}") from error


def _as_asked(quantity: str, text: str, columns: Sequence[Column]) -> Choice:
    """From `COL` or `COL:UNIT`. A header may have a colon of its own."""
    name, unit_text = text, ""
    if ":" in text and not _matching(text, columns):
        name, unit_text = text.rsplit(":", 1)
    matches = _matching(name, columns)
    if len(matches) != 1:
        fault = "names several columns" if matches else "names no column of numbers"
        raise InputError(f"--{quantity} {shown(name)} {fault}. Choose from {_listed(matches or columns)}.")
    column = matches[0]
    try:
        return _with_unit(quantity, column, unit_text.strip() or column.header.unit_text)
    except InputError as error:
        if unit_text or column.header.unit:
            raise InputError(f"--{quantity} {shown(text)}: {error}") from error
        return Choice(column, None, "")


def _matching(name: str, columns: Sequence[Column]) -> list[Column]:
    """By number, else by header. Letter case counts only where it decides, as between t and T."""
    name = name.strip()
    if name.isdigit():
        return [column for column in columns if str(column.index + 1) == name]
    exact = [column for column in columns if name in (column.header.text, column.header.name)]
    return exact or [column for column in columns if column.header.answers_to(name)]


def _with_unit(quantity: str, column: Column, text: str) -> Choice:
    if not text:
        return Choice(column, None, "")
    dimension = DIMENSIONS[quantity]
    if dimension == "volume":  # A sign that a Windows code page lost: in a volume it can only be the cube.
        text = re.sub("(?<=[mM])\ufffd$", "³", text)
    unit = find_unit(text)
    if unit and unit.dimension != dimension:
        raise InputError(f"{shown(text)} is not a unit of {dimension}.")
    return Choice(column, unit or Unit(dimension, *unit_conversion(text, NAMED[dimension][0])), text)


def _listed(columns: Sequence[Column]) -> str:
    return ", ".join(map(str, columns[:12])) + (", ..." if len(columns) > 12 else "") or "no columns"
