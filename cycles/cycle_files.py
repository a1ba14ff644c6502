"""A cycle from a TOML file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cycles.analysis.optima import in_closed_form
from cycles.cycle import Cycle
from cycles.errors import InputError, shown
from cycles.inputs.parameters import Parameter
from cycles.inputs.toml_files import check_keys, read_toml
from cycles.processes import PROCESSES, Exchanger, Leg, Regenerator, Reservoirs
from cycles.processes.legs import LEG_KEYS
from cycles.solving.description import Circuit
from cycles.substances import Substance, parameters_of, substance_from_table
from cycles.substances.models import AMOUNTS, model_of

_SWITCHES = ("reversed", "flow", "split")
_LOOP_KEYS = ("substance", "start", "leg")
_KEYS = (
    "name",
    "summary",
    *_SWITCHES,
    *_LOOP_KEYS,
    "regenerator",
    "reservoirs",
    "loop",
    "exchanger",
    "values",
    "example",
    "greatest",
)
MAX_OPTIMISED = 6


def load(path: str | os.PathLike[str], /, gas: str | Substance | None = None, **values: object) -> Cycle:
    """The cycle in the TOML file at `path`.

    `gas` replaces its substance, and `values`, in SI or as text with units, override its own.

    >>> load(Path(__file__).parent / "catalogue" / "carnot.toml").efficiency
    -T_c/T_h + 1
    """
    tables = check_keys(read_toml(path), _KEYS, Path(path).name)
    filling, values = _substance(tables.get("substance", {}), gas, values)
    cycle = _described(tables, filling, Path(path))
    values = _own_values(tables, cycle, is_gas_replaced=gas is not None) | values
    if "greatest" not in tables:
        return cycle.with_values(**values)
    goal, names = goal_and_names(tables["greatest"])
    if (closed := in_closed_form(cycle, names, goal)) is not None:  # It then follows later values too.
        return closed.with_values(**values)
    return cycle.with_values(**values).at_greatest(goal, names)


def goal_and_names(text: object) -> tuple[str, list[str]]:
    """The total and the symbols in text such as "work:r"."""
    goal, _, listed = str(text).partition(":")
    names = list(dict.fromkeys(name.strip() for name in listed.split(",")))
    if "" in names:
        raise InputError(
            f'Write what is to be greatest as TOTAL:SYMBOLS, such as "work:r", not {shown(text)}.'
        )
    if len(names) > MAX_OPTIMISED:
        raise InputError(f"At most {MAX_OPTIMISED} symbols can be chosen to make a total greatest.")
    return goal.strip(), names


def _described(tables: Mapping[str, Any], filling: Substance, path: Path) -> Cycle:
    """The cycle on this substance, with no values yet."""
    for name in (name for name in _SWITCHES if not isinstance(tables.get(name, False), bool)):
        raise InputError(f"Write `{name}` as true or false.")
    circuits = [_circuit(tables, filling, path.name, 0)]
    for number, table in enumerate(_listed(tables, "loop"), 2):
        own = check_keys(table, _LOOP_KEYS, f"loop {number}").get("substance")
        gas = filling if own is None else substance_from_table(own)
        circuits.append(_circuit(table, gas, f"Loop {number}", sum(len(each.legs) for each in circuits)))
    cycle = Cycle(
        str(tables.get("name", path.stem)),
        **vars(circuits[0]),
        regenerator=_made(Regenerator, tables.get("regenerator"), ("legs", "effectiveness")),
        reservoirs=_made(Reservoirs, tables.get("reservoirs"), ("hot", "cold", "q_hot", "q_cold")),
        example=check_keys(tables.get("example", {}), None, "[example]"),
        flow=tables.get("flow", False),
        joined=circuits[1:],
        exchangers=[_made(Exchanger, table, ("legs",)) for table in _listed(tables, "exchanger")],
        split=tables.get("split", False),
    )
    return cycle.reversed() if tables.get("reversed") else cycle


def _own_values(tables: Mapping[str, Any], cycle: Cycle, is_gas_replaced: bool) -> dict[str, object]:
    """The file's [values]. Those of a substance that is replaced go with it."""
    values = check_keys(tables.get("values", {}), None, "[values]")
    replaced = substance_from_table(tables.get("substance", {})).parameters if is_gas_replaced else ()
    gone = {each.name for each in replaced} - cycle.symbols.keys()
    return {name: value for name, value in values.items() if name not in gone}


def _circuit(tables: Mapping[str, Any], gas: Substance, where: str, first: int) -> Circuit:
    for needed in ("start", "leg"):
        if needed not in tables:
            raise InputError(f"{where} has no {'[[leg]]' if needed == 'leg' else '[start]'} table.")
    legs = [_leg(table, number) for number, table in enumerate(_listed(tables, "leg"), first + 1)]
    return Circuit(gas, check_keys(tables["start"], None, "[start]"), legs)


def _listed(tables: Mapping[str, Any], key: str) -> list[Any]:
    if not isinstance(found := tables.get(key, []), list):
        raise InputError(f"Write each {key} under [[{key}]].")
    return found


def _substance(
    table: object, gas: str | Substance | None, values: Mapping[str, object]
) -> tuple[Substance, dict[str, object]]:
    """The substance, made with those `values` that are its parameters but not its symbols, and the others."""
    given, left = dict(check_keys(table, None, "[substance]")), dict(values)
    if isinstance(gas, Substance):
        return gas, left
    if gas is not None:
        given = {"model": gas} | {name: given[name] for name in parameters_of(gas) if name in given}
    if values.keys() & AMOUNTS:
        given = {name: x for name, x in given.items() if name in values or name not in AMOUNTS}
    are_read_together = "c_p" in values or values.keys() >= set(AMOUNTS)
    symbols = () if are_read_together else substance_from_table(given).declared
    for name in (values.keys() & parameters_of(model_of(given))).difference(symbols):
        if name not in given or Parameter(None).entry(name, given[name]).is_number:
            given[name] = left.pop(name)
    return substance_from_table(given), left


def _leg(table: Any, number: int) -> Leg:
    try:
        if "process" not in check_keys(table, None, "a leg"):
            taken = (name for kind in PROCESSES.values() for name in (kind.refined or kind).declared())
            check_keys(table, dict.fromkeys([*LEG_KEYS, *taken, "loss"]), "a leg")  # It may be misspelt.
            raise InputError("It needs a process.")
        return Leg(**table)
    except InputError as error:
        raise InputError(f"Leg {number}: {error}") from error


def _made(kind: type, table: object, keys: tuple[str, ...]) -> Any:
    return None if table is None else kind(**check_keys(table, keys, f"[{kind.__name__.lower()}]"))
