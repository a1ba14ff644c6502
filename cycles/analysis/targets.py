"""Inverse questions: the value of a symbol at which a total is as wanted, or the same as another cycle's."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import KILOGRAMS
from cycles.analysis.optima import as_function, range_of
from cycles.analysis.sweeps import function
from cycles.errors import InputError
from cycles.inputs import dimensions as si
from cycles.inputs.parameters import ENERGY, NUMBER, PRESSURE, STATE, Parameter
from cycles.inputs.quantities import to_si
from cycles.solving.numeric.curves import roots
from cycles.solving.problem import AnyProblem, Problem

DECLARED = dict.fromkeys(("work", "heat_in", "heat_out"), ENERGY) | {
    "mean_effective_pressure": PRESSURE,
    "entropy_generated": STATE["S"],
    "power": Parameter(si.POWER),
}
_REACH = np.sinh(np.linspace(-4.4, 4.4, 67))  # Logarithms about the example: close together near it.


def solve_for(cycle: AnyProblem, quantity: str, wanted: object) -> AnyProblem:
    """The cycle with the one free symbol that `quantity` depends on set so that it is `wanted`."""
    gas, needed = cycle.substance, cycle.needed_by(cycle.derived(quantity))
    amount = {gas.amount_symbol.name} - cycle.values.keys() if gas.amount_symbol is not None else set()
    is_per_kilogram = DECLARED.get(quantity, NUMBER).per_amount(wanted)[1] == KILOGRAMS
    if is_per_kilogram and amount & set(cycle.free) and gas.mass is not None:
        one_kilogram = {min(amount): float(gas.amount_symbol / gas.mass)}
        return solve_for(cycle.with_values(**one_kilogram), quantity, wanted)
    names = sorted(needed & set(cycle.free) or needed & amount)
    if len(names) != 1:
        found = f"on {', '.join(names)}. Set all but one" if names else "on none. Leave one out"
        raise InputError(
            f"To set the {quantity}, it must depend on one symbol with no value, but it depends {found}."
        )
    (name,), target = names, _read(cycle, quantity, wanted)
    example = cycle.solution.values[name]
    curve = _curve(cycle, name, quantity)
    with np.errstate(all="ignore"):
        candidates = example * np.exp(
            roots(lambda x: curve(example * np.exp(x)) - target, _REACH, to_edges=True)
        )
    values = _distinct(
        [x for x in candidates if np.isclose(_value(cycle, name, x, quantity), target, 1e-6, 1e-12)]
    )
    if len(values) != 1:
        listed = " and ".join(f"{each:.10g}" for each in values)
        found = f"for {name} = {listed}. Set the one that you mean" if values else f"for no value of {name}"
        raise InputError(f"The {quantity} of the {cycle.name} cycle is {target:g} {found}.")
    return cycle.with_values(**{name: values[0]})


def crossing(
    first: Problem,
    second: Problem | float | str,
    name: str,
    between: Sequence[object],
    quantity: str = "efficiency",
) -> float:
    """The value of the symbol `name`, inside `between`, at which two cycles have the same `quantity`.

    `second` may be a number instead. Numbers are in SI or text with units, and the answer is in SI.

    >>> from cycles import named
    >>> round(crossing(named("otto", gamma=1.4), 0.6, "r", between=(2, 20)), 6)
    9.882118
    """
    cycles = [first, second] if isinstance(second, Problem) else [first]
    holders = [cycle for cycle in cycles if name in cycle.symbols] or [first]
    grid = np.linspace(*range_of(holders[0], name, between), 65)
    curves = [_curve(cycle, name, quantity) for cycle in cycles]
    level = 0.0 if isinstance(second, Problem) else _read(first, quantity, second)
    with np.errstate(all="ignore"):
        found = roots(
            lambda x: curves[0](x) - sum(curve(x) for curve in curves[1:]) - level, grid, to_edges=True
        )
    found = _distinct(
        [x for x in found if all(np.isfinite(_value(each, name, x, quantity)) for each in holders)]
    )
    if len(found) != 1:
        where = f"at {len(found)} values, the first {found[0]:.6g}" if found else "nowhere"
        what = (
            f"the two cycles have the same {quantity}" if len(cycles) > 1 else f"the {quantity} is {level:g}"
        )
        raise InputError(f"In this range of {name}, {what} {where}.")
    return found[0]


def _read(cycle: Problem, quantity: str, given: object) -> float:
    dimension, amount = DECLARED.get(quantity, NUMBER).per_amount(given)
    value = to_si(quantity, given, dimension)
    if amount == si.PURE:
        return value
    gas = cycle.description.circuits[0].substance
    whole = gas.mass if dimension == DECLARED[quantity].dimension / si.KILOGRAM else gas.moles
    if whole is None or not cycle.determines(whole):
        raise InputError(f"{quantity}: a value per kilogram or per mole needs the amount. Set mass or n.")
    return value * float(evaluate(whole, cycle.solution.numbers))


def _curve(cycle: Problem, name: str, quantity: str) -> Callable[[Any], Any]:
    """The quantity as `name` varies. Symbols that cancel need no value, since its formula then serves."""
    formula = cycle.formulas.short(cycle.derived(quantity))
    cycle.require_values(cycle.needed_by(formula) - {name})
    if name not in cycle.symbols:
        return lambda x: cycle.value(quantity) + 0 * x
    if not set(cycle.free) - {name}:
        swept = function(cycle, quantity)
        return lambda x: swept(**{name: x})
    if not cycle.fixed and not cycle.formulas.has_unknowns(formula):
        numbers = {each: cycle.solution.numbers[each] for each in cycle.solver_symbols.values()}
        return lambda x: evaluate(formula, numbers | {cycle.solver_symbols[name]: x}) + 0 * x
    solved = as_function(cycle, [name], quantity)
    return np.vectorize(lambda x: solved(np.array([x])), otypes=[float])


def _value(cycle: Problem, name: str, value: float, quantity: str) -> float:
    try:
        return getattr(cycle.with_values(**{name: float(value)}).solution, quantity)
    except InputError:
        return np.nan


def _distinct(values: Sequence[float]) -> list[float]:
    return [float(x) for i, x in enumerate(values) if not np.isclose(x, values[:i], rtol=1e-9, atol=0).any()]
