"""The amount of substance, where a description implies it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import sympy
from sympy import Expr, Symbol

from cycles.algebra.equations import isolate
from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import KILOGRAMS, MOLES, Abbreviation, T, V, spelled_out
from cycles.errors import InputError
from cycles.solving.description import Circuit
from cycles.solving.numeric.curves import roots
from cycles.substances import Fluid, Substance
from cycles.substances.fluids import lookup
from cycles.substances.stability import fault


def fixes_amount(circuit: Circuit) -> int | None:
    """The index of a corner whose P, V and T fix the amount, if that is a symbol."""
    if (name := circuit.substance.amount_symbol) is None:
        return None
    for index, corner in enumerate(map(dict, circuit.given)):
        if {"P", "V", "T"} <= corner.keys() and not any(
            x.has(name, KILOGRAMS, MOLES) for x in corner.values()
        ):
            return index
    return None


def with_amount_fixed(circuit: Circuit, values: Mapping[str, float]) -> Circuit:
    """With the amount that P, V and T at a corner give, unless `values` set it."""
    gas, given, index = circuit.substance, circuit.given, fixes_amount(circuit)
    if index is None or (name := gas.amount_symbol) is None or name.name in values:
        return circuit
    amount = Abbreviation(name.name, _amount(gas, name, dict(given[index]), gas.values | dict(values)))
    # The one that the other corners are not given by follows from the rest.
    implied = "V" if gas.is_tabulated else "P" if sum("T" in dict(x) for x in given) > 1 else "T"
    given[index] = tuple(level for level in given[index] if level[0] != implied)
    return replace(circuit.with_given(given), substance=gas.replacing(lambda x: x.xreplace({name: amount})))


def one_kilogram(circuit: Circuit, is_joined: bool) -> dict[str, float]:
    """The moles in 1 kg, for a gas with no amount whose values are per kilogram."""
    gas, name = circuit.substance, circuit.substance.amount_symbol
    if name is None or gas.mass is None or not (per_mole := gas.mass / name).is_number:
        return {}
    is_needed = is_joined or any(entry.has(KILOGRAMS) for entry, _ in circuit.uses)
    return {name.name: float(1 / per_mole)} if is_needed else {}


def _amount(gas: Substance, name: Symbol, corner: dict[str, Expr], values: Mapping[str, float]) -> Expr:
    if isinstance(gas, Fluid):
        return corner["V"] / lookup(gas.table, "V", "PT")(corner["P"], corner["T"]) * name / gas.mass
    excess = gas.pressure.xreplace({T: corner["T"], V: corner["V"]}) - corner["P"]
    if len(closed := isolate(excess, name)) == 1:
        return closed[0]
    excess = spelled_out(excess)
    if missing := sorted(each.name for each in excess.free_symbols - {name} if each.name not in values):
        raise InputError(f"For P, V and T to fix the amount of this gas, set {', '.join(missing)}.")
    needed = (excess.free_symbols | set(gas.parameters)) - {name}
    numbers = {each: values.get(each.name, 1.5) for each in needed}  # Only gamma, which P lacks, is unset.
    state = [np.atleast_1d(evaluate(corner[x], numbers)) for x in "TV"]
    with np.errstate(all="ignore"):
        for root in roots(
            lambda x: evaluate(excess, numbers | {name: np.exp(x)}), np.linspace(-30, 30, 2001)
        ):
            if fault(gas, numbers | {name: np.exp(root)}, *state) is None:
                return sympy.Float(np.exp(root))
    raise InputError(f"No amount of the {gas.name} gas has this P, V and T as one stable phase.")
