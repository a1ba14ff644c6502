"""Engines by name or from a file, with users' settings applied."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cycles.algebra.symbols import symbol
from cycles.errors import InputError, unknown_name
from cycles.inputs.dimensions import POWER, PURE
from cycles.inputs.parameters import CONVENTIONAL, Parameter, declared_by
from cycles.inputs.toml_files import check_keys, read_toml
from cycles.source import parameters_of
from cycles.substances import Fluid, Substance, substance, substance_from_table
from discovery.engines.checks import check_engine
from discovery.engines.goals import COOLING, GOALS
from discovery.engines.model import Engine
from discovery.engines.moves import MOVES, OBLIQUES, own_move
from discovery.engines.own_laws import LAWS, SPEED_OF_PISTON, declaration, in_state
from discovery.settings import literal, typed

DEFAULT_VALUES = {"n": 1 / 22.4, "gamma": 5 / 3}
SETTINGS = (*Engine.declared(), "dV", "moves", "reward", "name", "goal", *LAWS)
TIMED_PARTS = 32  # of the span: a timed engine's default dV
_SUBSTANCE_NUMBERS = ("n", "gamma", "a", "b", "T_crit", "omega")


class Preset(NamedTuple):
    summary: str
    settings: Mapping[str, Any]
    gas: str = "ideal"


def _moves_without(*kinds: str) -> list[str]:
    return [name for name in MOVES if not name.startswith(kinds)]


def _filling(reservoir: str) -> str:
    """The heat that two-level systems take as their upper level fills towards its share at a reservoir."""
    return f"N*Gamma*E*(1/(1 + exp(E/(k_B*{reservoir}))) - 1/(1 + exp(E/(k_B*T))))"


ENGINES = {
    "carnot": Preset("all eight moves, with a fixed step", {}),
    "stirling": Preset("no insulated moves", {"moves": _moves_without("insulated")}),
    "otto": Preset("no isothermal moves", {"moves": _moves_without("hot", "cold"), "T_h": 1500}),
    "heat-loss": Preset("insulated moves lose heat", {"K": 0.4}),
    "variable-carnot": Preset("the agent picks one of five steps", {"dV": [1e-4, 1e-5, 1e-6, 1e-7, 1e-8]}),
    "continuous-carnot": Preset("the agent picks any step", {"dV": "any"}),
    "budget-carnot": Preset("a fixed supply of heat; the reward is work", {"Q_budget": 500}),
    "endoreversible": Preset(
        "heat flows at a finite rate; the goal is power",
        {
            "goal": "power",
            "q_hot": "kappa_h*(T_h - T)",
            "q_cold": "kappa_c*(T_c - T)",
            "kappa_h": 1,
            "kappa_c": 2,
        },
    ),
    "two-level": Preset(
        "a two-level system whose gap is driven, with k_B = 1; the goal is power",
        {"goal": "power", "q_hot": _filling("T_h"), "q_cold": _filling("T_c"), "Gamma": 1, "k_B": 1}
        | {"T_c": 0.5, "T_h": 1, "V_min": 0.75, "V_max": 2.5},
        "two-level",
    ),
}


Described = str | os.PathLike[str] | Engine | Mapping[str, Any]


def engine(source: Described = "carnot", /, gas: str | Substance | None = None, **settings: Any) -> Engine:
    """Make an engine and check it.

    `source` is a name from `cyclesmith list`, the path of a TOML file, or an engine or its JSON.
    `gas` is a substance or its name. Each of `settings` is a number in SI or text with a unit:
    `T_c`, `T_h` (K), `V_min`, `V_max`, `dV` (m^3), `Q_budget`, `idle_cost` (J), `K`, `heat_price`,
    `noise`, `steps`, or a symbol of the substance such as `n` (mol). `moves`, `reward`, `goal` and
    `name` are words. The laws `q_hot`, `q_cold`, `bypass`, `friction` (W), `max_speed` (m^3/s) and `loss`
    (J/m^3) are expressions, or "none", and their symbols are settings too.

    >>> engine("stirling", T_h="327 degC", dV="100 mL").sizes
    (0.0001,)
    """
    source = Engine.from_json(source) if isinstance(source, Mapping) else source
    base, own = (source, {}) if isinstance(source, Engine) else _described(source)
    if gas is not None:
        former = {each.name for each in parameters_of(base.substance)} - {"n"}
        own = {name: value for name, value in own.items() if name not in former}
        base = _filled_with(base, substance(gas))
    changed = _with_settings(base, *(_in_usual_names(each, base.substance) for each in (own, settings)))
    check_engine(changed)
    return base if changed == base else changed  # the old one has its numbers worked out


def _described(source: str | os.PathLike[str]) -> tuple[Engine, dict[str, Any]]:
    """The plain engine of this name and substance, and the settings that it is yet to get."""
    if isinstance(source, str) and source in ENGINES:
        gas = substance(ENGINES[source].gas)
        return _filled_with(Engine(source, gas, ()), gas), dict(ENGINES[source].settings)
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
    if isinstance(gas, Fluid):  # A kilogram would not fit, so it too has the usual moles.
        known["mass"] = known["n"] * gas.table.engine.molar_mass()
    names = [name.name for name in parameters_of(gas)]
    return replace(base, substance=gas, values=tuple((name, known[name]) for name in names if name in known))


def _in_usual_names(settings: Mapping[str, Any], gas: Substance) -> dict[str, Any]:
    """With E_min, E_max and dE, for a coordinate E, as V_min, V_max and dV; and a real fluid's n as mass."""
    letter = gas.coordinate.symbol
    aliases = {f"{letter}_min": "V_min", f"{letter}_max": "V_max", f"d{letter}": "dV"}
    usual = {aliases.get(name, name): given for name, given in settings.items()}
    if isinstance(gas, Fluid) and "n" in usual.keys() - gas.declared:
        usual["mass"] = CONVENTIONAL["n"].read("n", usual.pop("n")) * gas.table.engine.molar_mass()
    return usual


def _with_settings(base: Engine, own: Mapping[str, Any], overrides: Mapping[str, Any]) -> Engine:
    """The engine with the `own` settings of its preset or file, and then the user's `overrides`."""
    if clashes := base.substance.declared.keys() & set(SETTINGS):
        raise InputError(f"The substance's symbol {min(clashes)} is also an engine setting. Rename it.")
    settings = {**own, **overrides}
    changed = _with_formulas(base, settings)
    of_laws = _symbols_of_laws(changed)
    # A preset's number for a law that the user has replaced is no mistake.
    spare = _symbols_of_laws(_with_formulas(base, own)).keys() - overrides
    names = [*SETTINGS, *base.substance.declared, *of_laws]
    if unknown := [name for name in settings if name not in (*names, *spare)]:
        raise unknown_name("engine setting", unknown[0], names)
    plain = [name for name in settings if name in SETTINGS and name not in (*LAWS, "moves")]
    for name in sorted(plain, key=lambda name: name != "goal"):  # which gives the price its unit
        changed = replace(
            changed, **{"sizes" if name == "dV" else name: _read(name, settings[name], changed)}
        )
    gas_name = f"The {base.substance.name} substance"
    values = _values(gas_name, base.substance.declared, settings, base)
    changed = replace(changed, values=values, law_values=_values("The engine", of_laws, settings, base))
    return _with_timed_defaults(base, changed, settings)


def _values(
    owner: str, declared: Mapping[str, Parameter], settings: Mapping[str, Any], base: Engine
) -> tuple[tuple[str, float], ...]:
    """The number for each declared symbol: the one that is set, or else the one that `base` has."""
    given = {name: meant.read(name, settings[name]) for name, meant in declared.items() if name in settings}
    values = dict(base.values + base.law_values) | given
    if missing := [name for name in declared if name not in values]:
        raise InputError(f"{owner} needs a value for {', '.join(missing)}.")
    return tuple(sorted((name, values[name]) for name in declared))


def _with_formulas(base: Engine, settings: Mapping[str, Any]) -> Engine:
    """The engine with the laws and the moves of `settings`, which decide what symbols it has."""
    laws = dict(base.laws)
    for name in LAWS.keys() & settings.keys():
        laws.pop(name, None)
        if str(settings[name]).lower() != "none":
            laws[name] = declaration(name, base.substance).formula(name, settings[name])
    changed = replace(base, laws=tuple(sorted(laws.items())))
    if "moves" not in settings:
        return changed
    names, own = [], dict(base.own_moves)
    for item in _listed("moves", settings["moves"]):
        if isinstance(item, Mapping):
            name, own[name] = own_move(item)
            names.append(name)
        else:
            names += [word.strip() for word in str(item).split(",")]
    used = sorted((name, entries) for name, entries in own.items() if name in names)
    return replace(changed, moves=tuple(names), own_moves=tuple(used))


def _symbols_of_laws(engine: Engine) -> dict[str, Parameter]:
    """The symbols that the laws and the moves bring, beside the substance's and the limits."""
    gas = engine.substance
    uses = [(in_state(law, gas), declaration(name, gas)) for name, law in engine.laws]
    uses += [use for move in engine.definitions for use in move.path.uses.values()]
    length = gas.coordinate.parameter
    settings = Engine.declared() | {"V_min": length, "V_max": length}
    known = [(symbol(name), meant) for name, meant in (gas.declared | settings).items()]
    known += [(SPEED_OF_PISTON, declaration("max_speed", gas))]
    found = declared_by([*uses, *known], length.dimension) if engine.laws or engine.own_moves else {}
    taken = {*gas.declared, *engine.symbol_values.keys() - dict(engine.law_values), "speed"}
    if clashes := {each.name for entry, _ in uses for each in entry.free_symbols} & set(SETTINGS) - taken:
        raise InputError(f"A law's symbol {min(clashes)} is also an engine setting. Rename it.")
    return {name: meant for name, meant in found.items() if name not in taken and name not in SETTINGS}


def _with_timed_defaults(base: Engine, changed: Engine, settings: Mapping[str, Any]) -> Engine:
    """A timed engine's dV follows its span, and its moves its laws, unless they are set."""
    if changed.is_timed and "dV" not in settings:
        changed = replace(changed, sizes=(changed.span / (base.divisions if base.is_timed else TIMED_PARTS),))
    if "moves" not in settings and base.moves == _usual_moves(base):
        changed = replace(changed, moves=_usual_moves(changed))
    return changed


def _usual_moves(engine: Engine) -> tuple[str, ...]:
    """Where speed is free, isotherms and adiabats make the best loop. Where it is not, any stroke may.

    Heat keeps an insulated stroke on the lattice's diagonal. But gas at T_c or below has nowhere to shed it,
    and gas at T_h or above nowhere to get it, so an engine that needs such heat has other moves too.
    """
    if not engine.is_timed or engine.substance.is_tabulated:
        return tuple(MOVES)
    corners = np.meshgrid([engine.T_c, engine.T_h], [engine.V_min, engine.V_max])
    if engine.has("friction", "max_speed") or (
        engine.goal == COOLING and engine.off_diagonal(*corners).any()
    ):
        return (*MOVES, *OBLIQUES)
    is_stuck_at_start = engine.has("q_cold") and engine.off_diagonal(*engine.start[:2]) > 0
    return tuple(MOVES if is_stuck_at_start else _moves_without("heating", "cooling"))


def _read(name: str, given: Any, engine: Engine) -> Any:
    if name == "steps":
        return typed(name, given, int)
    length = engine.substance.coordinate.parameter
    if name in ("V_min", "V_max"):
        return length.read(name, given)
    if declared := Engine.declared().get(name):
        if name == "price":
            declared = replace(declared, dimension=POWER if engine.goal.unit else PURE)
        return declared.read(name, given)
    if name == "dV":
        return () if str(given) == "any" else tuple(length.read(name, size) for size in _listed(name, given))
    if name == "goal":
        if str(given).lower() not in GOALS:
            raise unknown_name("goal", given, GOALS)
        return GOALS[given.lower()]
    return str(given)


def _listed(name: str, given: Any) -> Sequence[Any]:
    """One item, a list, or a list written as in a file."""
    items = literal(given)
    if not isinstance(items, list | tuple):
        return [given]
    if not items:
        raise InputError(f"{name} must not be empty.")
    return items
