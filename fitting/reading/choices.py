"""Which column holds which quantity, and in what unit."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from cycles.errors import InputError, shown
from cycles.inputs.units import Unit
from fitting.reading.headers import DIMENSIONS, is_change, is_signal, named_quantities, parse_header
from fitting.reading.scales import given_unit, header_unit
from fitting.reading.tables import Column

VOLUME_SOURCES = ("volume", "angle", "length", "travel")
OPTIONAL = ("temperature", "time")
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


def side_by_side(columns: Sequence[Column], asked: Mapping[str, object]) -> list[dict[str, str]]:
    """What is asked for each cycle: a range such as `2-4:bar` stands for one column in each of three."""
    spread = {}
    for quantity, given in asked.items():
        text = str(given)
        ends = re.fullmatch(r" *(\d{1,4}) ?[-–] ?(\d{1,4}) *(:.*)?", text)
        if not ends or _matching(text.split(":")[0], columns):
            spread[quantity] = [text]
            continue
        spread[quantity] = [f"{number}{ends[3] or ''}" for number in range(int(ends[1]), int(ends[2]) + 1)]
    counts = {len(texts) for texts in spread.values()} - {1}
    if len(counts) > 1 or 0 in counts:
        raise InputError("Ranges of columns must run upwards, as 2-4 does, and be of one length.")
    return [
        {quantity: texts[cycle % len(texts)] for quantity, texts in spread.items()}
        for cycle in range(max(counts, default=1))
    ]


def choose(columns: Sequence[Column], asked: Mapping[str, str]) -> tuple[dict[str, Choice], list[str]]:
    """The columns that were asked for and those that the headers name, with notes on any passed over."""
    unwanted = {quantity for quantity in OPTIONAL if is_unwanted(asked.get(quantity))}
    chosen = {each: _as_asked(each, text, columns) for each, text in asked.items() if each not in unwanted}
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
    extras, notes = _optional([each for each in OPTIONAL if each not in asked], chosen, columns)
    return chosen | extras, notes


def _optional(
    quantities: Sequence[str], chosen: Mapping[str, Choice], columns: Sequence[Column]
) -> tuple[dict[str, Choice], list[str]]:
    """The columns that headers offer for these quantities, and for an angle. One in doubt gets a note."""
    taken = [choice.column for choice in chosen.values()]
    free = [column for column in columns if column.header.quantities and column not in taken]
    found, notes = {}, []
    for quantity in quantities:
        own = own_times(columns, [chosen["pressure"].column]) if quantity == "time" else {}
        if candidates := [*own.values()] or _candidates(quantity, free):
            try:
                found[quantity] = _only(quantity, candidates)
            except InputError as error:
                notes.append(f"No {quantity} was taken. {error}")
    if "volume" in chosen and len(angles := _candidates("angle", free)) == 1 and angles[0].header.unit:
        found["angle"] = _as_headed("angle", angles[0])
    return found, notes


def own_times(columns: Sequence[Column], sensors: Collection[Column]) -> dict[Column, Column]:
    """Each sensor's own time column, in a table such as `t, V, t, P` or `V, t, P, t`. Else nothing."""
    times = _candidates("time", columns)
    if len(times) < 2 or times[-1].index - times[0].index < len(times):
        return {}
    side = -1 if columns[-1] is times[-1] and columns[0] is not times[0] else 1
    owners = {}
    for sensor in sensors:
        passed = [time for time in times[::side] if side * time.index < side * sensor.index]
        owners[sensor] = passed[-1] if passed else times[0]
    return owners


def is_unwanted(asked: object) -> bool:
    """Whether the user wrote `none` in place of a column."""
    return isinstance(asked, str) and asked.strip().lower() == "none"


def _candidates(quantity: str, columns: Sequence[Column]) -> list[Column]:
    """The columns whose headers suit best: a name with a unit beats a name, which beats a unit or a clock."""
    ranks = {
        column: (not column.is_clock, column.header.named, column.rises, column.header.unit is not None)
        for column in columns
        if column.header.quantities == (quantity,)
    }
    best = max(ranks.values(), default=None)
    return [column for column, rank in ranks.items() if rank == best]


def _required(quantity: str, free: Sequence[Column], columns: Sequence[Column]) -> Choice:
    if candidates := _candidates(quantity, free):
        return _only(quantity, candidates)
    for column in free:
        if is_change(column.header.name) and quantity in named_quantities(column.header.name):
            raise InputError(
                f"There is no {quantity}, and {column} is only its change. Take it with --{quantity} "
                f"{column.index + 1}, and add the {quantity} from which it is counted with "
                f"--set {quantity[0].upper()}_offset=VALUE."
            )
    raise InputError(f"No {quantity} was found among {_listed(columns)}. {_HOW_TO_GIVE[quantity]}")


def _only(quantity: str, candidates: Sequence[Column]) -> Choice:
    if len(candidates) > 1:
        raise InputError(f"The {quantity} could be {_listed(candidates)}. Choose one with --{quantity} COL.")
    return _as_headed(quantity, candidates[0])


def _as_headed(quantity: str, column: Column) -> Choice:
    text = column.header.unit_text
    try:
        return Choice(column, header_unit(text, DIMENSIONS[quantity]) if text else None, text)
    except InputError as error:
        option = f"--{quantity} {column.index + 1}"
        advice = f'Give the unit with {option}:UNIT, or a calibration such as {option}:"2.5*x + 1 UNIT".'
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
    column, unit_text = matches[0], unit_text.strip()
    if column.is_clock and (quantity != "time" or unit_text not in ("", "s")):
        raise InputError(
            f"--{quantity} {shown(text)}: {column} holds clock times, which are read as seconds."
        )
    if not unit_text:
        return (
            Choice(column, None, "") if is_signal(column.header.unit_text) else _as_headed(quantity, column)
        )
    try:
        return Choice(column, given_unit(unit_text, DIMENSIONS[quantity]), unit_text)
    except InputError as error:
        raise InputError(f"--{quantity} {shown(text)}: {error}") from error


def _matching(name: str, columns: Sequence[Column]) -> list[Column]:
    """By number, else by header or by any cell above. Letter case counts only where it decides (t, T)."""
    name = name.strip()
    if name.isdigit():
        return [column for column in columns if str(column.index + 1) == name]
    if ":" in name:  # Nearly always `COL:UNIT`, which a thousand columns need not be compared with.
        columns = [column for column in columns if ":" in "".join([column.header.text, *column.cells])]
    headers = {column: [column.header, *map(parse_header, column.cells)] for column in columns}
    ways: tuple[Callable[[Column], bool], ...] = (
        lambda column: name in (column.header.text, column.header.name),
        lambda column: any(name in (each.text, each.name) for each in headers[column]),
        lambda column: any(each.answers_to(name) for each in headers[column]),
    )
    return next((found for way in ways if name and (found := list(filter(way, columns)))), [])


def _listed(columns: Sequence[Column]) -> str:
    return ", ".join(map(str, columns[:12])) + (", ..." if len(columns) > 12 else "") or "no columns"
