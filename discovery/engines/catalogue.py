"""Engines by name or from a file, with users' settings applied."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from cycles.errors import InputError, unknown_name
from cycles.inputs.parameters import VOLUME, Parameter
from cycles.inputs.toml_files import check_keys, read_toml
from cycles.source import parameters_of
from cycles.substances import Substance, substance, substance_from_table
from discovery.engines.checks import check_engine
from discovery.engines.model import Engine
from discovery.engines.moves import MOVES
from discovery.settings import literal, typed

DEFAULT_VALUES = {"n": 1 / 22.4, "gamma": 5 / 3}
SETTINGS = (*Engine.declared(), "dV", "moves", "reward", "name")
_SUBSTANCE_NUMBERS = ("n", "gamma", "a", "b", "T_crit", "omega")


class Preset(NamedTuple):
    summary: str
    settings: Mapping[str, Any]


def _moves_without(*kinds: str) -> list[str]:
    return [name for name in MOVES if not name.startswith(kinds)]


ENGINES = {
    "carnot": Preset("all eight moves, with a fixed step", {}),
    "stirling": Preset("no insulated moves", {"moves": _moves_without("insulated")}),
    "otto": Preset("no isothermal moves", {"moves": _moves_without("hot", "cold"), "T_h": 1500}),
    "heat-loss": Preset("insulated moves lose heat", {"K": 0.4}),
    "variable-carnot": Preset("the agent picks one of five steps", {"dV": [1e-4, 1e-5, 1e-6, 1e-7, 1e-8]}),
    "continuous-carnot": Preset("the agent picks any step", {"dV": "any"}),
    "budget-carnot": Preset("a fixed supply of heat; the reward is work", {"Q_budget": 500}),
}


def engine(
    source: str | os.PathLike[str] | Engine = "carnot", /, gas: str | Substance | None = None, **settings: Any
) -> Engine:
    """Make an engine and check it.

    `source` is a name from `cyclesmith list`, the path of a TOML file, or an engine to change.
    `gas` is a substance or its name. Each of `settings` is a number in SI or text with a unit:
    `T_c`, `T_h` (K), `V_min`, `V_max`, `dV` (m^3), `Q_budget`, `idle_cost` (J), `K`, `heat_price`,
    `noise`, `steps`, or a symbol of the substance such as `n` (mol). `moves`, `reward` and `name` are words.

    >>> engine("stirling", T_h="327 degC", dV="100 mL").sizes
    (0.0001,)
    """
    base, own = (source, {}) if isinstance(source, Engine) else _described(source)
    if gas is not None:
        own = {name: value for name, value in own.items() if name in SETTINGS or name == "n"}
        base = _filled_with(base, substance(gas))
    changed = _with_settings(base, own | settings)
    check_engine(changed)
    return base if changed == base else changed  # the old one has its numbers worked out


def _described(source: str | os.PathLike[str]) -> tuple[Engine, dict[str, Any]]:
    """The plain engine of this name and substance, and the settings that it is yet to get."""
    if isinstance(source, str) and source in ENGINES:
        return _filled_with(Engine(source, substance(), ()), substance()), dict(ENGINES[source].settings)
    if not (isinstance(source, os.PathLike) or str(source).lower().endswith(".toml")):
        raise unknown_name("engine", source, [*ENGINES, "a .toml file"])
    settings = read_toml(source)
    table = check_keys(settings.pop("substance", {}), None, "[substance]")
    # Numbers stay out of the formula, so that --set reaches them and changing them compiles nothing.
    numbers = {
        k: v for k, v in table.items() if k in _SUBSTANCE_NUMBERS and Parameter(None).entry(k, v).is_number
    }
    gas = substance_from_table({key: value for key, value in table.items() if key not in numbers})
    numbers |= check_keys(settings.pop("values", {}), None, "[values]")
    return _filled_with(Engine(Path(source).stem, gas, ()), gas), numbers | settings


def _filled_with(base: Engine, gas: Substance) -> Engine:
    known = DEFAULT_VALUES | {name: value for name, value in base.values if name == "n"} | gas.values
    names = [name.name for name in parameters_of(gas)]
    return replace(base, substance=gas, values=tuple((name, known[name]) for name in names if name in known))


def _with_settings(base: Engine, settings: Mapping[str, Any]) -> Engine:
    symbols = [name.name for name in parameters_of(base.substance)]
    if clashes := set(symbols) & set(SETTINGS):
        raise InputError(f"The substance's symbol {min(clashes)} is also an engine setting. Rename it.")
    values, changes = dict(base.values), {}
    for name, given in settings.items():
        if name in symbols:
            values[name] = base.substance.declared[name].read(name, given)
        elif name in SETTINGS:
            changes["sizes" if name == "dV" else name] = _read(name, given)
        else:
            raise unknown_name("engine setting", name, [*SETTINGS, *symbols])
    if missing := [name for name in symbols if name not in values]:
        raise InputError(f"The {base.substance.name} substance needs a value for {', '.join(missing)}.")
    return replace(base, values=tuple(sorted(values.items())), **changes)


def _read(name: str, given: Any) -> Any:
    if name == "steps":
        return typed(name, given, int)
    if declared := Engine.declared().get(name):
        return declared.read(name, given)
    if name == "dV":
        return () if str(given) == "any" else tuple(VOLUME.read(name, size) for size in _listed(name, given))
    if name == "moves":
        return tuple(move.strip() for item in _listed(name, given) for move in str(item).split(","))
    return str(given)


def _listed(name: str, given: Any) -> Sequence[Any]:
    """One item, a list, or a list written as in a file."""
    items = literal(given)
    if not isinstance(items, list | tuple):
        return [given]
    if not items:
        raise InputError(f"{name} must not be empty.")
    return items
