"""A cycle's formula as a NumPy function that is right at every point.

The formula serves wherever its conditions hold. At any other point the cycle is solved afresh, and
the formula of that case then serves all the points like it.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial, reduce
from typing import Any

import numpy as np
from sympy import Expr, Symbol

from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import Abbreviation, P, T, V, symbols_in
from cycles.errors import InputError
from cycles.solving.problem import Problem
from cycles.solving.symbolic.cases import regime_of
from cycles.solving.symbolic.conditions import conditions, guards
from cycles.substances.stability import can_condense, is_supercritical
from cycles.trace import Array

_CHUNK = 131_072  # Points at a time, so that the formula's intermediate arrays stay in the cache.


def function(cycle: Problem, quantity: str) -> Callable[..., Any]:
    """See `Cycle.function`."""
    return partial(_Sweep(cycle, quantity).at, True)


def by_formula(cycle: Problem, quantity: str, /, **values: Any) -> Any:
    """As `function`, but no point is solved: each that the cycle's own case leaves open is NaN."""
    return _Sweep(cycle, quantity).at(False, **values)


class _Sweep:
    """One total of a cycle, with the formula of each case that has been met so far."""

    def __init__(self, cycle: Problem, quantity: str) -> None:
        self.cycle, self.quantity, self._cases = cycle, quantity, dict[object, _Case]()
        held = {each.name for each in cycle.formulas.depends_on(cycle.derived(quantity))}
        self.own = self._case_of(cycle)
        # A symbol that the formula holds, though its value does not matter, keeps that of the example.
        idle = (held - self.own.needs).intersection(cycle.free)
        self._defaults = {x: cycle.solution.values[x] for x in idle} | cycle.given

    def at(self, may_solve: bool, /, **values: Any) -> Any:
        """The total at these values, which broadcast."""
        arrays = {name: np.asarray(x, dtype=float) for name, x in (self._defaults | values).items()}
        self.cycle.require_symbols(arrays)
        self.cycle.require_values(self.own.needs - set(arrays))
        shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
        points = {name: np.broadcast_to(x, shape).ravel() if x.ndim else x[()] for name, x in arrays.items()}
        result = np.empty(shape).ravel()
        with np.errstate(all="ignore"):
            for start in range(0, len(result), _CHUNK):
                chunk = slice(start, start + _CHUNK)
                self._fill(result[chunk], _select(points, chunk), may_solve)
        return result.reshape(shape)[()]

    def _case_of(self, solved: Problem) -> "_Case":
        key = regime_of(solved.full_solution, self.quantity)
        return self._cases.get(key) or self._cases.setdefault(key, _Case(solved, self.quantity))

    def _fill(self, result: Array, points: Mapping[str, Any], may_solve: bool) -> None:
        tried = [self.own]
        result[:], left_open = self.own.apply(points)
        waiting = np.flatnonzero(np.broadcast_to(left_open, result.shape) if np.any(left_open) else [])
        result[waiting] = np.nan
        while may_solve and len(waiting):
            index, waiting = waiting[0], waiting[1:]
            try:
                there = self.cycle.with_values(**_select(points, index))
                case = self._case_of(there)
                value = getattr(there.solution, self.quantity)
            except InputError:
                result[index] = np.nan
                continue
            result[index] = value if case.needs <= set(points) else np.nan
            if len(waiting) and case not in tried and case.needs <= set(points):
                tried.append(case)
                result[waiting], left_open = case.apply(_select(points, waiting))
                waiting = waiting[np.broadcast_to(left_open, waiting.shape)]


def _select(points: Mapping[str, Any], which: Any) -> dict[str, Any]:
    return {name: value[which] if np.ndim(value) else value for name, value in points.items()}


def _any(masks: list[Any]) -> Any:
    return reduce(np.logical_or, masks) if masks else np.False_


class _Case:
    """The formula of one regime, with the tests of where it applies."""

    def __init__(self, cycle: Problem, quantity: str) -> None:
        self.cycle, formulas = cycle, cycle.formulas
        self.formula = formulas.short(cycle.derived(quantity))
        self.needs = cycle.needed_by(self.formula) - cycle.fixed.keys()
        self.conditions = conditions(formulas, quantity)
        # Two temperatures that are equal under a dome stay so, and the formula holds there.
        self.touching = [x for x in self.conditions if formulas.algebra.value(x.expression) == 0]
        self.guards = guards(formulas)
        corners = [formulas.corners.state(path.start) for path in formulas.solution.paths]
        self.temperatures = [formulas.short(each.T) for each in corners]
        self.ranges = [
            (entry, meant.allows)
            for entry, meant in cycle.description.uses
            if meant.is_bounded and not entry.has(P, V, T)
        ]

    def apply(self, points: Mapping[str, Any]) -> tuple[Any, Any]:
        """The values, NaN where the cycle cannot exist, and which points this case leaves open."""
        numbers: dict[Symbol, Any] = {
            self.cycle.solver_symbols[name]: value for name, value in points.items()
        }
        values = self._at(self.formula, numbers)
        if values is None:
            return np.nan, np.True_
        # Reductions come first, so that the usual sweep, in which all is well, builds no masks.
        doubtful = [] if np.isfinite(np.sum(values)) else [~np.isfinite(values)]
        doubtful += [~self._is_one_phase(numbers)] if can_condense(self.cycle.substance) else []
        # The algebra takes every symbol to be positive.
        margins = [*(self._at(each, numbers) for each in self.guards), *points.values()]
        doubtful += [~(margin > 0) for margin in margins if margin is not None and not np.min(margin) > 0]
        impossible = list(self._out_of_range(numbers))
        for condition in self.conditions:
            margin = self._at(condition.expression, numbers)
            if margin is None:
                doubtful += [np.True_] if self.cycle.formulas.has_unknowns(condition.expression) else []
            elif condition.is_equation:
                doubtful.append(margin != 0)
            elif not np.min(margin) > 0:
                doubtful.append(~(margin >= 0 if condition in self.touching else margin > 0))
                impossible += [margin < 0] if condition.is_required else []
        refused = _any(impossible)
        return (np.where(refused, np.nan, values) if impossible else values), _any(doubtful) & ~refused

    def _out_of_range(self, numbers: dict[Symbol, Any]) -> Iterator[Any]:
        for parameter, is_allowed in self.ranges:
            value = self._at(parameter, numbers)
            if value is not None and not (is_allowed(np.min(value)) and is_allowed(np.max(value))):
                yield ~is_allowed(value)

    def _at(self, expression: Expr, numbers: dict[Symbol, Any]) -> Any:
        """The expression's values; None if a symbol of it has none. Abbreviations are added to `numbers`."""
        for name in symbols_in(expression):
            if name not in numbers and isinstance(name, Abbreviation):
                numbers[name] = self._at(name.meaning, numbers)
            if numbers.get(name) is None:
                return None
        return evaluate(expression, numbers)

    def _is_one_phase(self, numbers: dict[Symbol, Any]) -> Any:
        """Where the loop stays above the critical temperature. Below it, only a full solution can tell."""
        substance = self.cycle.substance
        temperatures = [self._at(each, numbers) for each in self.temperatures]
        parameters = [numbers.get(each) for each in substance.parameters]
        if any(each is None for each in temperatures + parameters):
            return np.True_
        if any(isinstance(each, np.ndarray) for each in parameters):
            return np.False_
        coldest = np.min(np.broadcast_arrays(*temperatures), axis=0)
        volume = self.cycle.solution.states[0].V
        candidates = np.nanquantile(coldest, np.linspace(0, 1, 33))
        return coldest >= next(
            (x for x in candidates if is_supercritical(substance, numbers, x, volume)), np.inf
        )
