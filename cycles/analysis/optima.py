"""Searches over a cycle's values: its best ones, and where it ceases to exist."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from sympy import Expr, S

from cycles.algebra.stationary import factored, stationary_points
from cycles.algebra.symbols import size
from cycles.errors import InputError
from cycles.solving.problem import AnyProblem, Problem
from cycles.solving.symbolic.conditions import conditions
from cycles.trace import Array

_REACH = 14.0  # How far, in natural logarithms, a value may move from where it starts.


def in_closed_form(cycle: AnyProblem, names: Sequence[str], goal: str) -> AnyProblem | None:
    """The cycle with each of `names` tied to the formula of its best value; None if one has none."""
    cycle.require_symbols(names)
    formulas, expression, tied = cycle.formulas, cycle.derived(goal), dict[str, Expr]()
    if not (_can_be_tied(cycle, names) and formulas.is_closed(expression)):
        return None
    for name in names:
        x = cycle.solver_symbols[name]
        trials = [
            {other: each.xreplace({x: root}) for other, each in tied.items()} | {name: root}
            for root in stationary_points(expression, x)
        ]
        if (best := _best(cycle, goal, trials)) is None:
            return None
        tied, expression = best, factored(expression.xreplace({x: best[name]}))
    tied = {name: formulas.short(min(each, factored(each), key=size)) for name, each in tied.items()}
    values = {name: value for name, value in cycle.values.items() if name not in tied}
    return replace(cycle, values=values, tied={**cycle.tied, **tied})


def _can_be_tied(cycle: Problem, names: Sequence[str]) -> bool:
    """Whether these symbols stand only in the loops' own entries, and not in a substance or a reservoir."""
    whole, ones = cycle.description, {cycle.solver_symbols[name]: S.One for name in names}
    rest = replace(whole, circuits=tuple(each.with_entries(ones) for each in whole.circuits))
    return set(names) <= whole.names - rest.names


def _best(cycle: Problem, goal: str, trials: list[dict[str, Expr]]) -> dict[str, Expr] | None:
    """The formulas that give the most of the goal, unless that is less than the cycle has as it is."""
    own, algebra = cycle.full_solution, cycle.formulas.algebra
    best, most = None, getattr(own, goal) - 1e-12 * abs(getattr(own, goal))
    for trial in trials:
        with suppress(InputError, KeyError), np.errstate(all="ignore"):
            there = cycle.solve_at(own.values | {name: algebra.value(each) for name, each in trial.items()})
            if getattr(there, goal) >= most:
                best, most = trial, getattr(there, goal)
    return best


def optimise(
    cycle: AnyProblem, names: Sequence[str], goal: str, bounds: Mapping[str, Sequence[object]]
) -> AnyProblem:
    """Nelder and Mead's search in the logarithms, which copes with kinks and with values that are refused."""
    score = as_function(cycle, names, goal)
    limits = np.array([range_of(cycle, name, bounds.get(name)) for name in names])
    start = _feasible_start(score, np.array([cycle.solution.values[name] for name in names]), limits)
    box = np.clip(np.log(np.maximum(limits, 1e-300) / start[:, None]), -_REACH, _REACH)
    scale = abs(score(start)) or 1.0

    def cost(logs: Array) -> float:
        return np.nan_to_num(-score(start * np.exp(logs)) / scale, nan=1e300)

    best = _lowest(cost, box)
    if -cost(best) > np.exp(_REACH) and not bounds:
        raise InputError(
            f"The {goal} has no maximum: it rises without limit. Give bounds for {', '.join(names)}."
        )
    values = start * np.exp(best)
    for name, logarithm, value, limit in zip(names, best, values, limits, strict=True):
        is_at_bound = np.isclose(value, limit, rtol=0, atol=1e-5 * min(1, limit[1])).any()
        if abs(logarithm) > _REACH - 0.1 and not is_at_bound:
            raise InputError(f"The {goal} has no maximum in {name}: it keeps rising. Give bounds for {name}.")
    return cycle.with_values(**dict(zip(names, values.tolist(), strict=True)))


def _lowest(cost: Callable[[Array], float], box: Array) -> Array:
    """A minimum near the origin. A simplex can collapse early, so it starts again where it stopped."""
    from scipy.optimize import minimize

    best = np.zeros(len(box))
    for attempt, width in enumerate((0.05, -1e-3, 1e-3, -1e-3)):
        simplex = np.vstack([best, best + width * np.eye(len(box))])
        options = {"initial_simplex": np.clip(simplex, *box.T), "xatol": 1e-7, "fatol": 1e-13}
        before, best = cost(best), minimize(cost, best, method="Nelder-Mead", bounds=box, options=options).x
        if attempt and cost(best) > before - 1e-13:
            break
    return best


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
    cycle.require_symbols(names)
    if quantity != "efficiency" or set(cycle.free) - set(names):
        deciding = [cycle.derived(quantity), *(each.expression for each in conditions(cycle.formulas))]
        needed = {name for expression in deciding for name in cycle.needed_by(expression)}
        cycle.require_values(needed - set(names))
    idle = {name: cycle.solution.values[name] for name in cycle.free if name not in names}

    def function(values: Array) -> float:
        try:
            point = idle | dict(zip(names, values, strict=True))
            # What the description fixes must be solved for again at each point.
            solution = cycle.with_values(**point).solution if cycle.fixed else cycle.solve_at(point)
            return getattr(solution, quantity)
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

    def exists(value: float) -> bool:
        return not np.isnan(score(np.array([value])))

    outside, inside = sorted(range_of(cycle, name, between), key=exists)
    if exists(outside) or not exists(inside):
        raise InputError(
            f"The {cycle.name} cycle must exist at one end of the range of {name}, and not at the other."
        )
    for _ in range(40):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if exists(middle) else (inside, middle)
    return inside
