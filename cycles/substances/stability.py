"""Whether a state exists as one stable phase."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from sympy import Expr

from cycles.algebra.equations import derivative
from cycles.algebra.evaluation import Numbers, evaluate
from cycles.algebra.symbols import T, V
from cycles.substances.helmholtz import Substance

# Multiples of a volume from 2e-11 to 5e10, closest together near 1.
_RIVAL_VOLUMES = np.exp(np.sinh(np.linspace(-3.9, 3.9, 1201)))


def instability(substance: Substance, values: Mapping[str, float], T: Any, V: Any) -> str | None:
    """What is wrong with the first bad state among (T, V), scalars or arrays; None if all are sound."""
    known = substance.values | dict(values)
    numbers = {name: known[name.name] for name in substance.parameters}
    with np.errstate(all="ignore"):
        return fault(substance, numbers, *np.broadcast_arrays(np.atleast_1d(T), V))


def fault(substance: Substance, numbers: Numbers, temperatures: Any, volumes: Any) -> str | None:
    """As `instability`, for numbers keyed by symbol and for flat arrays."""
    states = {**numbers, T: temperatures, V: volumes}
    floor, own = evaluate(substance.excluded_volume, numbers), substance.coordinate
    too_small = f"V <= n b = {floor:.4g} m^3, the molecules' own volume" if floor else f"{own.symbol} <= 0"
    tests = [(too_small, lambda: volumes > floor), ("T <= 0", lambda: temperatures > 0)]
    if substance.is_tabulated:
        tests += [
            ("the fluid is outside its range", lambda: np.isfinite(evaluate(substance.pressure, states)))
        ]
    else:
        tests += [
            ("the heat capacity is not positive", lambda: evaluate(substance.heat_capacity, states) > 0)
        ]
    if can_condense(substance):
        tests += [
            (
                "the fluid is mechanically unstable (dP/dV > 0), inside the two-phase region",
                lambda: evaluate(_stiffness(substance), states) >= 0,
            ),
            ("the fluid is in the two-phase region", lambda: _is_one_phase(substance, states, floor)),
        ]
    for problem, test in tests:
        if not np.all(sound := test()):
            first = np.argmin(sound)
            place = f"{own.symbol} = {volumes[first]:.4g} {own.parameter.unit}"
            return f"{problem} at {place}, T = {temperatures[first]:.4g} K"
    return None


@cache
def can_condense(substance: Substance) -> bool:
    """Whether the formula may describe states that part into two phases. Only a volume can be shared out."""
    return (
        not substance.is_tabulated
        and substance.coordinate.is_volume
        and not _stiffness(substance).is_nonnegative
    )


def is_supercritical(substance: Substance, numbers: Numbers, temperature: float, volume: float) -> bool:
    """Whether P falls with V along the whole isotherm. `volume` only sets the scale of the search."""
    floor = evaluate(substance.excluded_volume, numbers)
    states = {**numbers, T: temperature, V: floor + (floor or volume) * _RIVAL_VOLUMES}
    return bool(np.all(evaluate(_stiffness(substance), states) >= 0))


@cache
def _stiffness(substance: Substance) -> Expr:
    return -derivative(substance.pressure, V)


def _is_one_phase(substance: Substance, states: Numbers, floor: float) -> Any:
    """Maxwell's rule: the tangent to A(V) at a stable state lies below A at every other volume."""
    column = {**states, T: states[T][:, None], V: states[V][:, None]}
    rivals = floor + (floor or np.median(states[V])) * _RIVAL_VOLUMES
    here, pressure = evaluate(substance.helmholtz, column), evaluate(substance.pressure, column)
    above = evaluate(substance.helmholtz, {**column, V: rivals}) - here + pressure * (rivals - column[V])
    return ~np.any(above < -1e-9 * (abs(here) + abs(pressure * column[V])), axis=1)
