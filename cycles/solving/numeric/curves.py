"""A constraint as a numerical curve T(V), and the points where two such curves meet."""

from collections.abc import Callable
from functools import lru_cache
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
_SEARCH = np.sinh(np.linspace(-4.4, 4.4, 441))
_MOST_ROOTS = 16
_FURTHEST_LOG_T, _MAX_STEPS = 4, 100  # Where an integrated curve ends.


def curve(constraint: Constraint, numbers: Numbers, floor: float) -> Curve:
    """T as a function of V under a constraint that does not fix V. It is NaN where there is no such state."""
    quantity, origin = constraint.quantity, constraint.origin
    if quantity is None:
        assert origin is not None
        return _integrated(constraint.slope, origin, floor, numbers)
    known = {**numbers, _LEVEL: constraint.number(numbers)}
    if (explicit := explicit_temperature(quantity)) is not None:
        return lambda volumes: evaluate(explicit, {**known, V: volumes}) + 0 * volumes
    guess = 300.0 if origin is None else numbers[origin.T]
    return lambda volumes: newton(quantity, known[_LEVEL], {**numbers, V: volumes, T: guess + 0 * volumes}, T)


@lru_cache(maxsize=1024)
def explicit_temperature(quantity: Expr) -> Expr | None:
    """T in terms of V and the quantity's level, if it has a closed form."""
    tabulated = [each for each in quantity.atoms(Lookup) if each.has(T)]
    if len(tabulated) == 1:  # Solve for the fluid's property, and let its table give T.
        (node,), stand_in = tabulated, sympy.Dummy(positive=True)
        values = isolate(quantity.xreplace({node: stand_in}) - _LEVEL, stand_in)
        if len(values) == 1 and not values[0].has(T):
            return lookup(node.table, "T", f"V{node.wanted}")(node.args[1], values[0])
    # Only numbers are wanted, and SymPy divides by a name much sooner than by a sum.
    terms = (factor * SignedAbbreviation("weight", weight) for factor, weight in parts(quantity, T).items())
    candidates = isolate(sympy.Add(*terms, -_LEVEL), T)
    return candidates[0] if len(candidates) == 1 else None


@lru_cache(maxsize=1024)
def _newton_step(quantity: Expr, variable: Symbol) -> Expr:
    return (_LEVEL - quantity) / (variable * derivative(quantity, variable))


def newton(quantity: Expr, level: Any, numbers: Numbers, variable: Symbol) -> Any:
    """The values of T or V, starting from those in `numbers`, at which `quantity` is `level`; else NaN."""
    values = numbers[variable]
    for _ in range(40):
        step = evaluate(_newton_step(quantity, variable), {**numbers, _LEVEL: level, variable: values})
        values = values * np.exp(np.clip(step, -0.7, 0.7))
        if not np.any(abs(step) > 1e-10):
            break
    return np.where(abs(step) <= 1e-10, values, np.nan)[()]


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
    solver = DOP853(rate, 0.0, [0.0], side * _SEARCH[-1], rtol=tolerance, atol=tolerance / 10)
    places, pieces = [0.0], list[Any]()
    while solver.status == "running" and abs(solver.y[0]) < _FURTHEST_LOG_T and len(pieces) < _MAX_STEPS:
        if solver.step() is None:
            places.append(solver.t)
            pieces.append(solver.dense_output())
    return OdeSolution(places, pieces) if pieces else None


def meetings(first: Curve, second: Curve, floor: float, reference: float) -> list[float]:
    """The volumes above `floor` at which two curves meet."""

    def gap(log_volume: Any) -> Any:
        volume = floor + (reference - floor) * np.exp(log_volume)
        return first(volume) / second(volume) - 1

    return [floor + (reference - floor) * np.exp(root) for root in roots(gap, _SEARCH)]


def roots(function: Curve, grid: Array) -> list[float]:
    """The zeros of a smooth function, also a pair of them that hides between two points of the grid."""
    from scipy.optimize import brentq, minimize_scalar

    values = function(grid)
    brackets = [(grid[i], grid[i + 1]) for i in np.flatnonzero(values[:-1] * values[1:] <= 0)]
    if len(brackets) > _MOST_ROOTS:  # The function is nothing but rounding error.
        brackets = sorted(brackets, key=lambda ends: abs(ends[0] - np.median(grid)))[:2]
    if not brackets and np.isfinite(values).any():
        i = int(np.nanargmin(abs(values)))
        if 0 < i < len(grid) - 1:
            around, side = (grid[i - 1], grid[i + 1]), np.sign(values[i])
            dip = minimize_scalar(lambda x: side * function(x), bounds=around, options={"xatol": 1e-12})
            brackets = [(around[0], dip.x), (dip.x, around[1])] if dip.fun < 0 else []
    found = []
    for low, high in brackets:
        ends = function(low), function(high)
        if ends[0] * ends[1] < 0:
            found.append(
                brentq(lambda x: 0.0 if np.isnan(y := function(x)) else y, low, high, xtol=1e-15, disp=False)
            )
        else:  # The zero lies on the grid, to within rounding.
            found.append(low if abs(ends[0]) < abs(ends[1]) else high)
    # A change of sign across a pole or a gap is no zero.
    sizes = np.sort(abs(values[~np.isnan(values)]))
    scale = sizes[(len(sizes) - 1) // 2] if found else 0
    return [root for root in dict.fromkeys(found) if abs(function(root)) <= 1e-8 * scale]
