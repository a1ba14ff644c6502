"""Searches over a cycle's values: its best ones, and where it ceases to exist."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from sympy import Expr, S

from cycles.algebra.canonical_form import size
from cycles.algebra.stationary import factored, stationary_points
from cycles.errors import InputError
from cycles.solving.problem import AnyProblem, Problem
from cycles.solving.symbolic.conditions import conditions
from cycles.trace import Array

_REACH = 14.0  # How far, in natural logarithms, a value may move from where it starts.


def in_closed_form(cycle: AnyProblem, names: Sequence[str], goal: str) -> AnyProblem | None:
    """The cycle with each of `names` tied to the formula of its best value; None if one has none."""
    for name in set(names) - cycle.symbols.keys():
        raise cycle.no_such_symbol(name)
    formulas = cycle.formulas
    expression, tied = cycle.derived(goal), dict[str, Expr]()
    entries = [
        each.with_entries({cycle.solver_symbols[x]: S.One for x in names})
        for each in cycle.description.circuits
    ]
    left = replace(cycle.description, circuits=tuple(entries)).names  # Only a loop's own entries can be tied.
    if left & set(names) or not set(names) <= cycle.description.names or not formulas.is_closed(expression):
        return None
    numbers = {name: cycle.full_solution.numbers[each] for name, each in cycle.solver_symbols.items()}
    for name in names:
        best, most = None, getattr(formulas.solution, goal) - 1e-12 * abs(getattr(formulas.solution, goal))
        for root in stationary_points(expression, cycle.solver_symbols[name]):
            trial = {x: y.xreplace({cycle.solver_symbols[name]: root}) for x, y in tied.items()} | {
                name: root
            }
            with suppress(InputError, KeyError), np.errstate(all="ignore"):
                reached = getattr(
                    cycle.solve_at(numbers | {x: formulas.algebra.value(y) for x, y in trial.items()}), goal
                )
                best, most = (trial, reached) if reached >= most else (best, most)
        if best is None:
            return None
        tied, expression = best, factored(expression.xreplace({cycle.solver_symbols[name]: best[name]}))
    tied = {name: formulas.short(min(x, factored(x), key=size)) for name, x in tied.items()}
    values = {name: value for name, value in cycle.values.items() if name not in tied}
    return replace(cycle, values=values, tied={**cycle.tied, **tied})


def optimise(
    cycle: AnyProblem, names: Sequence[str], goal: str, bounds: Mapping[str, Sequence[object]]
) -> AnyProblem:
    """Nelder and Mead's search in the logarithms, which copes with kinks and with values that are refused."""
    from scipy.optimize import minimize

    score = as_function(cycle, names, goal)
    limits = np.array([range_of(cycle, name, bounds.get(name)) for name in names])
    start = _feasible_start(score, np.array([cycle.numbers[name] for name in names]), limits)
    box = np.clip(np.log(np.maximum(limits, 1e-300) / start[:, None]), -_REACH, _REACH)
    scale, best = abs(score(start)) or 1.0, np.zeros(len(names))

    def cost(logs: Array) -> float:
        return np.nan_to_num(-score(start * np.exp(logs)) / scale, nan=1e300)

    # A simplex can collapse early, so it starts again where it stopped.
    for attempt, width in enumerate((0.05, -1e-3, 1e-3, -1e-3)):
        simplex = np.vstack([best, best + width * np.eye(len(names))])
        options = {"initial_simplex": np.clip(simplex, *box.T), "xatol": 1e-7, "fatol": 1e-13}
        before, best = cost(best), minimize(cost, best, method="Nelder-Mead", bounds=box, options=options).x
        if attempt and cost(best) > before - 1e-13:
            break
    if -cost(best) > np.exp(_REACH) and not bounds:
        raise InputError(
            f"The {goal} has no maximum: it rises without limit. Give bounds for {', '.join(names)}."
        )
    values = start * np.exp(best)
    for name, logarithm, value, limit in zip(names, best, values, limits, strict=True):
        if (
            abs(logarithm) > _REACH - 0.1
            and not np.isclose(value, limit, rtol=0, atol=1e-5 * min(1, limit[1])).any()
        ):
            raise InputError(f"The {goal} has no maximum in {name}: it keeps rising. Give bounds for {name}.")
    return cycle.with_values(**dict(zip(names, values.tolist(), strict=True)))


def range_of(cycle: Problem, name: str, given: Sequence[object] | None) -> tuple[float, float]:
    """The ends of a symbol's range in SI."""
    low, high = (0.0, np.inf) if given is None else (cycle.read(name, each) for each in given)
    if not 0 <= low < high:
        raise InputError(
            f"The range of {name} must run upwards from 0 or more, not from {low:g} to {high:g}."
        )
    return low, high


def _feasible_start(score: Callable[[Array], float], example: Array, limits: Array) -> Array:
    low, high = limits[:, 0], np.where(np.isinf(limits[:, 1]), limits[:, 0] + 4 * example, limits[:, 1])
    scattered = np.random.default_rng(0).uniform(low, high, (200, len(example)))
    for point in [np.clip(example, low, high), *scattered]:
        if np.all(point > 0) and np.isfinite(score(point)):
            return point
    raise InputError("No values inside these bounds give a working cycle.")


def as_function(cycle: Problem, names: Sequence[str], quantity: str) -> Callable[[Array], float]:
    """The quantity as a function of `names`; NaN where the cycle is refused."""
    for name in names:
        if name not in cycle.symbols:
            raise cycle.no_such_symbol(name)
    if quantity != "efficiency" or set(cycle.free) - set(names):
        deciding = [cycle.derived(quantity), *(each.expression for each in conditions(cycle.formulas))]
        needed = {name for expression in deciding for name in cycle.needed_by(expression)}
        cycle.require_values(needed - set(names))
    idle = {name: cycle.numbers[name] for name in cycle.free if name not in names}

    def function(values: Array) -> float:
        try:
            point = idle | dict(zip(names, values, strict=True))
            # What the description fixes must be solved for again at each point.
            return getattr(
                cycle.with_values(**point).solution if cycle.known != cycle.given else cycle.solve_at(point),
                quantity,
            )
        except InputError:
            return np.nan

    return function


def limit(cycle: Problem, name: str, between: Sequence[object]) -> float:
    """The value of `name` at which the cycle ceases to exist. It must exist at just one end of `between`.

    The ends of the range are in SI or text with units, and the answer is in SI.

    >>> from cycles import named
    >>> round(limit(named("otto", gamma=2, T_c=300, T_h=1200), "r", between=(2, 8)), 6)
    4.0
    """
    score = as_function(cycle, [name], "efficiency")
    inside, outside = sorted(range_of(cycle, name, between), key=lambda x: np.isnan(score(np.array([x]))))
    if np.isnan(score(np.array([inside]))) or not np.isnan(score(np.array([outside]))):
        raise InputError(
            f"The {cycle.name} cycle must exist at one end of the range of {name}, and not at the other."
        )
    for _ in range(40):
        middle = (inside + outside) / 2
        inside, outside = (inside, middle) if np.isnan(score(np.array([middle]))) else (middle, outside)
    return inside
