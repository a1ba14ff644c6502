"""A cycle from a TOML file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cycles.cycle import Cycle
from cycles.errors import InputError
from cycles.inputs.parameters import Parameter
from cycles.inputs.toml_files import check_keys, read_toml
from cycles.processes import PROCESSES
from cycles.processes.legs import LEG_KEYS, Leg, Regenerator
from cycles.substances import Substance, parameters_of, substance_from_table

_KEYS = ("name", "summary", "reversed", "substance", "start", "leg", "regenerator", "values", "example")


def load(path: str | os.PathLike[str], /, gas: str | Substance | None = None, **values: object) -> Cycle:
    """The cycle in the TOML file at `path`.

    `gas` replaces its substance, and `values`, in SI or as text with units, override its own.

    >>> load(Path(__file__).parent / "catalogue" / "carnot.toml").efficiency
    -T_c/T_h + 1
    """
    tables = check_keys(read_toml(path), _KEYS, Path(path).name)
    for needed in ("start", "leg"):
        if needed not in tables:
            raise InputError(f"{Path(path).name} has no {'[[leg]]' if needed == 'leg' else '[start]'} table.")
    if not isinstance(tables["leg"], list) or not isinstance(tables.get("reversed", False), bool):
        raise InputError("Write each leg under [[leg]], and `reversed` as true or false.")
    cycle = Cycle(
        str(tables.get("name", Path(path).stem)),
        _substance(tables.get("substance", {}), gas, values),
        check_keys(tables["start"], None, "[start]"),
        [_leg(table, number) for number, table in enumerate(tables["leg"], 1)],
        regenerator=_regenerator(tables.get("regenerator")),
        example=check_keys(tables.get("example", {}), None, "[example]"),
    )
    saved = check_keys(tables.get("values", {}), None, "[values]")
    if gas is not None:  # The values of the replaced substance go with it.
        replaced = {each.name for each in substance_from_table(tables.get("substance", {})).parameters}
        saved = {
            name: value for name, value in saved.items() if name in cycle.symbols or name not in replaced
        }
    cycle = cycle.with_values(**{**saved, **values})
    return cycle.reversed() if tables.get("reversed") else cycle


def _substance(table: object, gas: str | Substance | None, values: dict[str, object]) -> Substance:
    """A value that overrides a number of the table is taken out of `values`."""
    given = dict(check_keys(table, None, "[substance]"))
    if isinstance(gas, Substance):
        return gas
    if gas is not None:
        given = {"model": gas} | {name: given[name] for name in parameters_of(gas) if name in given}
    for name in set(values) & set(given) - {"model"}:
        if Parameter(None).entry(name, given[name]).is_number:
            given[name] = values.pop(name)
    return substance_from_table(given)


def _leg(table: Any, number: int) -> Leg:
    try:
        if "process" not in check_keys(table, None, "a leg"):
            taken = (name for kind in PROCESSES.values() for name in kind.chosen_by(table).declared())
            check_keys(table, [*LEG_KEYS, *taken], "a leg")
            raise InputError("It needs a process.")
        return Leg(**table)
    except InputError as error:
        raise InputError(f"Leg {number}: {error}") from error


def _regenerator(table: Mapping[str, Any] | None) -> Regenerator | None:
    return (
        None
        if table is None
        else Regenerator(**check_keys(table, ("legs", "effectiveness"), "[regenerator]"))
    )
