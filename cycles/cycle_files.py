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
_AMOUNTS = ("n", "mass")


def load(path: str | os.PathLike[str], /, gas: str | Substance | None = None, **values: object) -> Cycle:
    """The cycle in the TOML file at `path`.

    `gas` replaces its substance, and `values`, in SI or as text with units, override its own.

    >>> load(Path(__file__).parent / "catalogue" / "carnot.toml").efficiency
    -T_c/T_h + 1
    """
    tables = check_keys(read_toml(path), _KEYS, Path(path).name)
    if wrong := [name for name in _SWITCHES if not isinstance(tables.get(name, False), bool)]:
        raise InputError(f"Write `{wrong[0]}` as true or false.")
    circuits = [_circuit(tables, _substance(tables.get("substance", {}), gas, values), Path(path).name, 0)]
    for number, table in enumerate(_listed(tables, "loop"), 2):
        own = check_keys(table, _LOOP_KEYS, f"loop {number}").get("substance")
        filling = circuits[0].substance if own is None else substance_from_table(own)
        circuits.append(_circuit(table, filling, f"Loop {number}", sum(len(each.legs) for each in circuits)))
    cycle = Cycle(
        str(tables.get("name", Path(path).stem)),
        **vars(circuits[0]),
        regenerator=_made(Regenerator, tables.get("regenerator"), ("legs", "effectiveness")),
        reservoirs=_made(Reservoirs, tables.get("reservoirs"), ("hot", "cold", "q_hot", "q_cold")),
        example=check_keys(tables.get("example", {}), None, "[example]"),
        flow=tables.get("flow", False),
        joined=circuits[1:],
        exchangers=[_made(Exchanger, table, ("legs",)) for table in _listed(tables, "exchanger")],
        split=tables.get("split", False),
    )
    saved = check_keys(tables.get("values", {}), None, "[values]")
    if gas is not None:  # The values of the replaced substance go with it.
        replaced = {each.name for each in substance_from_table(tables.get("substance", {})).parameters}
        saved = {
            name: value for name, value in saved.items() if name in cycle.symbols or name not in replaced
        }
    cycle = cycle.reversed() if tables.get("reversed") else cycle
    if "greatest" not in tables:
        return cycle.with_values(**{**saved, **values})
    goal, names = goal_and_names(tables["greatest"])
    if (closed := in_closed_form(cycle, names, goal)) is not None:  # It then follows later values too.
        return closed.with_values(**{**saved, **values})
    return cycle.with_values(**{**saved, **values}).at_greatest(goal, names)


def goal_and_names(text: object) -> tuple[str, list[str]]:
    """The total and the symbols in text such as "work:r"."""
    goal, _, names = str(text).partition(":")
    if not names.strip():
        raise InputError(
            f'Write what is to be greatest as TOTAL:SYMBOLS, such as "work:r", not {shown(text)}.'
        )
    return goal.strip(), [name.strip() for name in names.split(",")]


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


def _substance(table: object, gas: str | Substance | None, values: dict[str, object]) -> Substance:
    """A value for a parameter that is no symbol of the substance is taken out of `values`."""
    given = dict(check_keys(table, None, "[substance]"))
    if isinstance(gas, Substance):
        return gas
    if gas is not None:
        given = {"model": gas} | {name: given[name] for name in parameters_of(gas) if name in given}
    if values.keys() & _AMOUNTS:
        given = {name: x for name, x in given.items() if name in values or name not in _AMOUNTS}
    symbols = substance_from_table(given).declared
    needed_at_once = "c_p" in values or values.keys() >= set(_AMOUNTS)  # These are read together.
    for name in values.keys() & parameters_of(
        given.get("model", "custom" if "helmholtz" in given else "ideal")
    ):
        if (name not in symbols or needed_at_once) and (
            name not in given or Parameter(None).entry(name, given[name]).is_number
        ):
            given[name] = values.pop(name)
    return substance_from_table(given)


def _leg(table: Any, number: int) -> Leg:
    try:
        if "process" not in check_keys(table, None, "a leg"):
            taken = (name for kind in PROCESSES.values() for name in (kind.refined or kind).declared())
            check_keys(table, [*LEG_KEYS, *taken, "loss"], "a leg")
            raise InputError("It needs a process.")
        return Leg(**table)
    except InputError as error:
        raise InputError(f"Leg {number}: {error}") from error


def _made(kind: type, table: object, keys: tuple[str, ...]) -> Any:
    return None if table is None else kind(**check_keys(table, keys, f"[{kind.__name__.lower()}]"))
