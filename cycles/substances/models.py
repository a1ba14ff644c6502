"""The substances that have a name, and how a name and parameters become one."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

import sympy

from cycles.algebra.symbols import MASS, spelled_out
from cycles.errors import InputError, unknown_name
from cycles.inputs.toml_files import check_keys
from cycles.substances import potentials
from cycles.substances.coolprop import fluid_names
from cycles.substances.critical_points import REAL_GASES, critical_point
from cycles.substances.entries import Entries
from cycles.substances.fluids import fluid
from cycles.substances.gases import CUBICS, GAS_PARAMETERS, gas
from cycles.substances.helmholtz import Substance
from cycles.substances.tables import FluidTable, IdealGasTable

AIR_MOLAR_MASS = 0.02896546  # kg/mol
AMOUNTS = ("n", "mass")


class Model(NamedTuple):
    """A function that makes the substance from these keyword `parameters`, and a line about it."""

    make: Callable[..., Substance]
    parameters: tuple[str, ...]
    summary: str


def _plain(make: Callable[..., Substance]) -> Model:
    return Model(make, tuple(inspect.signature(make).parameters), str(make.__doc__).rstrip("."))


def _fixed_gamma(name: str, gamma: str, **fixed: float) -> Model:
    parameters = tuple(each for each in (*AMOUNTS, "molar_mass") if each not in fixed)
    return Model(partial(gas, name, None, gamma=gamma, **fixed), parameters, f"ideal, with gamma = {gamma}")


def _fluid(name: str, n: object = None, mass: object = None, equation: str = "") -> Substance:
    """A fluid by its name: real, or under one of the simpler equations."""
    label = f"{name}:{equation}" if equation else name
    if str(equation) in CUBICS:
        point = REAL_GASES.get(name) or critical_point(FluidTable(_coolprop_name(name)))
        made = gas(label, CUBICS[equation][0], n=n, mass=mass, molar_mass=point.molar_mass)
        return replace(made, constants=tuple(point.constants(equation).items()))
    if equation not in ("", "variable-cp"):
        raise unknown_name("equation of state", equation, [*CUBICS, "variable-cp"])
    table, entries = (IdealGasTable if equation else FluidTable)(_coolprop_name(name)), Entries()
    is_given = n is not None or mass is not None
    moles, whole = entries.amount(n, mass if is_given else MASS, table.engine.molar_mass())
    constants = () if is_given else ((MASS.name, 1.0),)
    return fluid(label, table, whole, moles=moles, constants=constants, entries=tuple(entries.items()))


def _coolprop_name(name: str) -> str:
    if (found := fluid_names().get(name.replace("-", ""))) is None:
        raise unknown_name("substance", name, MODELS)
    return found


def _fluid_model(name: str) -> Model:
    summary = f"the real fluid; also {name}:variable-cp, :van-der-waals, :redlich-kwong and :peng-robinson"
    return Model(partial(_fluid, name), (*AMOUNTS, "equation"), summary)


MODELS: dict[str, Model] = {
    "ideal": Model(partial(gas, "ideal", None), GAS_PARAMETERS, "P V = n R T"),
    "monatomic": _fixed_gamma("monatomic", "5/3"),
    "diatomic": _fixed_gamma("diatomic", "7/5"),
    "air": _fixed_gamma("air", "7/5", molar_mass=AIR_MOLAR_MASS),
    **{
        name: Model(partial(gas, name, attraction), (*GAS_PARAMETERS, *own), str(attraction.__doc__))
        for name, (attraction, own) in CUBICS.items()
    },
    "photon": _plain(potentials.photon),
    "two-level": _plain(potentials.two_level),
    "harmonic-trap": _plain(potentials.harmonic_trap),
    "paramagnet": _plain(potentials.paramagnet),
    "rubber-band": _plain(potentials.rubber_band),
    "custom": _plain(potentials.custom),
    **{name: _fluid_model(name) for name in (*REAL_GASES, "r134a")},
}


def substance(model: str | Substance = "ideal", /, **parameters: object) -> Substance:
    """A substance by the name of its `model`, as `cyclesmith list` shows them, or of any CoolProp fluid.

    Each of the model's `parameters` is a number in SI, text with a unit, or an expression in symbols.
    One that is left out stays a symbol. `n` is in mol and `mass` in kg; `a`, `b` and `c_v` are molar.

    >>> substance("ideal", n=2, c_v="20 J/(mol K)").heat_capacity
    40
    """
    if isinstance(model, Substance):
        return model
    name, found = _model(model)
    made = found.make(**check_keys(parameters, found.parameters, f"the {name} substance"))
    made = replace(made.replacing(spelled_out), lettered=_shared(made))
    if made.helmholtz.has(sympy.zoo, sympy.nan, sympy.I):
        raise InputError(f"The {name} substance is undefined for these parameters: n and b must be above 0.")
    return _shared(made)


@lru_cache(maxsize=128)
def _shared(made: Substance) -> Substance:
    """The first of equal substances, whose properties may be derived already."""
    return made


def parameters_of(model: str) -> list[str]:
    """The parameters that a model takes."""
    return list(_model(model)[1].parameters)


def summary_of(name: str) -> str:
    """A line about the model of this name."""
    return MODELS[name].summary


def _model(model: object) -> tuple[str, Model]:
    """The model that text such as "argon:peng-robinson" names."""
    name, _, equation = str(model).strip().lower().replace("_", "-").replace(" ", "-").partition(":")
    name = "water" if name == "steam" else name
    if name in MODELS and not equation:
        return name, MODELS[name]
    if name not in REAL_GASES:
        _coolprop_name(name)
    return name, Model(partial(_fluid, name, equation=equation), AMOUNTS, "")


def model_of(table: Mapping[str, Any]) -> Any:
    """The model that a file's `[substance]` table names or implies."""
    return table.get("model", "custom" if "helmholtz" in table else "ideal")


def substance_from_table(table: object) -> Substance:
    """The substance of a file's `[substance]` table."""
    given = check_keys(table, None, "[substance]")
    return substance(model_of(given), **{name: x for name, x in given.items() if name != "model"})
