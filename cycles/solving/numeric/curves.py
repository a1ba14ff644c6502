"""A constraint as a numerical curve T(V), and the points where two such curves meet."""

import math
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any

import numpy as np
import sympy
from sympy import Expr, Symbol

from cycles.algebra.equations import derivative, isolate, parts
from cycles.algebra.evaluation import Numbers, Numerical, evaluate
from cycles.algebra.symbols import SignedAbbreviation, T, V
from cycles.solving.constraints import Constraint, Corner
from cycles.substances.fluids import Lookup, lookup
from cycles.trace import Array

Curve = Callable[[Any], Any]

_LEVEL = sympy.Dummy("level")
# Logarithms of the volumes to search, about a reference: close together near it, and reaching very far.
FAR = np.sinh(np.linspace(-4.4, 4.4, 441))
NEAR = FAR[abs(FAR) < 4]
_MOST_ROOTS, _HALVINGS = 16, 24
_FURTHEST_LOG_T, _MAX_STEPS = 4, 100  # Where an integrated curve ends.


def curve(constraint: Constraint, numbers: Numbers, floor: float) -> Curve:
    """T as a function of V under a constraint that does not fix V. It is NaN where there is no such state."""
    quantity, origin = constraint.quantity, constraint.origin
    if quantity is None:
        assert origin is not None
        return _integrated(constraint.slope, origin, floor, numbers)
    known = {**numbers, _LEVEL: constraint.number(numbers)}
    if (explicit := _explicit(quantity)) is not None:
        return lambda volumes: evaluate(explicit, {**known, V: volumes}) + 0 * volumes
    guess = 300.0 if origin is None else numbers[origin.T]
    return lambda volumes: newton(quantity, known[_LEVEL], {**numbers, V: volumes, T: guess + 0 * volumes}, T)


@lru_cache(maxsize=1024)
def _explicit(quantity: Expr) -> Expr | None:
    """T in terms of V and the quantity's level, if it has a closed form."""
    tabulated = [each for each in quantity.atoms(Lookup) if each.has(T)]
    if len(tabulated) == 1:  # Solve for the fluid's property, and let its table give T.
        (node,), stand_in = tabulated, sympy.Dummy(positive=True)
        values = isolate(quantity.xreplace({node: stand_in}) - _LEVEL, stand_in)
        if len(values) == 1 and not values[0].has(T):
            return lookup(node.table, "T", f"V{node.wanted}")(node.args[1], values[0])
    candidates = isolate(_weighted(quantity, T)[0] - _LEVEL, T)
    return candidates[0] if len(candidates) == 1 else None


@lru_cache(maxsize=1024)
def _weighted(quantity: Expr, variable: Symbol) -> tuple[Expr, list[Symbol]]:
    """With a name for the weight of each term in `variable`, which saves much work, and those names."""
    weights = {x: SignedAbbreviation("weight", y) for x, y in parts(quantity, variable).items()}
    return sympy.Add(*(factor * name for factor, name in weights.items())), list(weights.values())


@lru_cache(maxsize=1024)
def _newton_step(quantity: Expr, variable: Symbol) -> Expr:
    return (_LEVEL - quantity) / (variable * derivative(quantity, variable))


def newton(quantity: Expr, level: Any, numbers: Numbers, variable: Symbol) -> Any:
    """The values of T or V, starting from those in `numbers`, at which `quantity` is `level`; else NaN."""
    quantity, weights = _weighted(quantity, variable)
    known = {**numbers, _LEVEL: level, **{each: evaluate(each, numbers) for each in weights}}
    for _ in range(40):
        step = evaluate(_newton_step(quantity, variable), known)  # In the logarithm of the variable.
        known[variable] = known[variable] * np.exp(np.minimum(np.maximum(step, -0.7), 0.7))
        if not np.count_nonzero(abs(step) > 1e-10):
            break
    return np.where(abs(step) <= 1e-10, known[variable], np.nan)[()]


def _integrated(slope: Expr, origin: Corner, floor: float, numbers: Numbers) -> Curve:
    """Solve dT/dV = slope in the logarithms of T and of the free volume, each side once and when needed."""
    own = tuple((name, evaluate(name, numbers)) for name in slope.free_symbols - {T, V})
    start = numbers[origin.T], numbers[origin.V] - floor

    def temperatures(volumes: Any) -> Any:
        targets = np.log((np.atleast_1d(volumes) - floor) / start[1])
        found = np.where(targets == 0, 0.0, np.nan)
        for side in (-1, 1):
            if (side * targets > 0).any() and (path := _one_side(slope, own, floor, *start, side)):
                reached = (side * targets > 0) & (path.t_min <= targets) & (targets <= path.t_max)
                found[reached] = path(targets[reached])[0] if reached.any() else []
        return (start[0] * np.exp(found)).reshape(np.shape(volumes))[()]

    return temperatures


@lru_cache(maxsize=64)
def _one_side(slope: Expr, own: tuple, floor: float, temperature: float, free: float, side: int) -> Any:
    from scipy.integrate import DOP853, OdeSolution

    def rate(log_free: float, log_T: Array) -> Array:
        here = {**dict(own), T: temperature * np.exp(log_T[0]), V: floor + free * np.exp(log_free)}
        return np.array([evaluate(slope, here) * (here[V] - floor) / here[T]])

    if not np.isfinite(rate(0.0, np.zeros(1))):
        return None
    tolerance = 1e-8 if slope.has(Numerical) else 1e-12  # A table's slopes have fewer digits.
    solver = DOP853(rate, 0.0, [0.0], side * FAR[-1], rtol=tolerance, atol=tolerance / 10)
    places, pieces = [0.0], list[Any]()
    while solver.status == "running" and abs(solver.y[0]) < _FURTHEST_LOG_T and len(pieces) < _MAX_STEPS:
        if solver.step() is None:
            places.append(solver.t)
            pieces.append(solver.dense_output())
    return OdeSolution(places, pieces) if pieces else None


def awkwardness(constraint: Constraint) -> tuple[bool, ...]:
    """Of a corner's two constraints, the one with less of this gives its V, or its T from V."""
    quantity, holds = constraint.quantity, constraint.holds
    is_implicit = quantity is None or _explicit(quantity) is None
    return holds != "V", holds != "T", quantity is None, is_implicit, constraint.scale == 0


def shortfall(constraint: Constraint, numbers: Numbers, floor: float) -> Callable[[Any, Any], Any]:
    """A function of (T, V) that is 0 on a constraint's curve, and near it the share by which T is too low."""
    if (quantity := constraint.quantity) is None or _explicit(quantity) is not None:
        on_curve = curve(constraint, numbers, floor)
        return lambda temperatures, volumes: 1 - temperatures / on_curve(volumes)
    step, known = _newton_step(_weighted(quantity, T)[0], T), {**numbers, _LEVEL: constraint.number(numbers)}
    return lambda temperatures, volumes: np.arcsinh(evaluate(step, {**known, T: temperatures, V: volumes}))


def roots(function: Curve, grid: Array, to_edges: bool = False) -> list[float]:
    """The zeros of a smooth function, which takes arrays. `to_edges` follows it up to where it turns NaN."""
    from scipy.optimize import brentq

    values, at = function(grid), cache(lambda x: float(function(np.float64(x))))
    brackets = [(grid[i], grid[i + 1]) for i in np.flatnonzero(values[:-1] * values[1:] <= 0)]
    if len(brackets) > _MOST_ROOTS:  # The function is nothing but rounding error.
        brackets = sorted(brackets, key=lambda ends: abs(ends[0] - np.median(grid)))[:2]
    brackets += _at_edges(at, grid, values) if to_edges else []
    found = []
    for low, high in brackets or _in_a_dip(at, grid, values):
        if at(low) * at(high) < 0:
            found.append(
                brentq(lambda x: 0.0 if math.isnan(at(x)) else at(x), low, high, xtol=1e-15, disp=False)
            )
        else:  # The zero lies on the grid, to within rounding.
            found.append(low if abs(at(low)) < abs(at(high)) else high)
    # A change of sign across a pole or a gap is no zero.
    sizes = np.sort(abs(values[~np.isnan(values)]))
    return sorted(root for root in set(found) if abs(at(root)) <= 1e-8 * sizes[len(sizes) // 2])


def _in_a_dip(at: Curve, grid: Array, values: Array) -> list[tuple[float, float]]:
    """Brackets for a pair of zeros that hides between two points of the grid."""
    from scipy.optimize import minimize_scalar

    if not np.isfinite(values).any() or not 0 < (i := int(np.nanargmin(abs(values)))) < len(grid) - 1:
        return []
    (low, high), side = grid[[i - 1, i + 1]], np.sign(values[i])
    dip = minimize_scalar(lambda x: side * at(x), bounds=(low, high), options={"xatol": 1e-12})
    return [(low, dip.x), (dip.x, high)] if dip.fun < 0 else []


def _at_edges(at: Curve, grid: Array, values: Array) -> Iterator[tuple[float, float]]:
    """Brackets for the zeros that lie between the last point with a value and the first without one."""
    is_known = np.isfinite(values)
    for i in np.flatnonzero(is_known[:-1] != is_known[1:]):
        last, way = (i, 1) if is_known[i] else (i + 1, -1)
        if 0 <= last - way < len(grid) and 0 < values[last - way] / values[last] < 1.25:
            continue  # It is not falling towards zero fast enough to get there.
        inside, outside = grid[last], grid[last + way]
        for _ in range(_HALVINGS):
            if at(middle := (inside + outside) / 2) * values[last] <= 0:
                yield min(inside, middle), max(inside, middle)
                break
            inside, outside = (inside, middle) if math.isnan(at(middle)) else (middle, outside)
