"""The one gas that serves a whole trace: a substance of `cycles`, with numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Literal, NamedTuple

import numpy as np
from sympy import Expr, Symbol

from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import T, V
from cycles.substances import Substance
from cycles.trace import Array

OFFSETS = ("V_offset", "P_offset")
_NEWTON_STEPS = 30


class Estimate(NamedTuple):
    """A fitted number. Its standard error is None where the data do not determine it."""

    value: float
    stderr: float | None


@dataclass(frozen=True, eq=False)
class Gas:
    """`values` holds a number for each parameter of the substance, and any offset that is being fitted.

    `unknowns` maps each fitted name to a natural size for it. `gamma_basis` is None while nothing shows
    gamma, and `has_amount` false while nothing shows n: their values are then placeholders.
    """

    substance: Substance
    values: Mapping[str, float]
    unknowns: Mapping[str, float]
    gamma_basis: Literal["given", "fitted", "assumed"] | None
    has_amount: bool
    is_trusted: bool  # T was measured, or the user named the gas
    miss: float = 0.0  # of the measured T from the equation of state, as a share, where it is more than noise
    estimates: Mapping[str, Estimate] = field(default_factory=dict)
    deviations: tuple[Mapping[str, float], ...] = ()  # `values`, each one standard error off, independently

    @property
    def offsets(self) -> Array:
        """What to add to V, P and T."""
        return np.array([*(self.values.get(name, 0.0) for name in OFFSETS), 0.0])

    def with_values(self, values: Mapping[str, float]) -> "Gas":
        return replace(self, values={**self.values, **values})

    def without_offsets(self) -> "Gas":
        """The gas for samples to which the offsets have been added."""
        return replace(self, values={name: x for name, x in self.values.items() if name not in OFFSETS})

    def named(self, estimates: Mapping[str, Estimate]) -> dict[str, Estimate]:
        """Estimates under true names: while n is the placeholder 1, "a" is really a n^2 and "b" is b n."""
        products = {} if self.has_amount else {"a": "a*n**2", "b": "b*n"}
        return {products.get(name, name): estimate for name, estimate in estimates.items()}

    def at(self, expression: Expr, temperature: Array | float, volume: Array | float) -> Array:
        """A property of the substance in these states."""
        return evaluate(expression, self._numbers | {T: temperature, V: volume})

    @cached_property
    def _numbers(self) -> dict[Symbol, Array | float]:
        return {symbol: self.values[symbol.name] for symbol in self.substance.parameters}

    def temperature(self, volume: Array, pressure: Array) -> Array:
        """The equation of state, solved for T. Each step is exact where P = c + d T^e, as for most gases."""
        by_T, _, by_T_twice = pressure_slopes(self.substance)
        guess, is_linear = np.array(300.0), by_T_twice.is_zero
        for _ in range(_NEWTON_STEPS):
            slope = self.at(by_T, guess, volume)
            power = 1 if is_linear else 1 + guess * self.at(by_T_twice, guess, volume) / slope
            shortfall = (pressure - self.at(self.substance.pressure, guess, volume)) / (guess * slope)
            factor = np.maximum(1 + power * shortfall, 1e-6) ** (1 / power)
            guess = guess * factor
            # Where P is linear in T one step is enough, unless it fell so far that it lost digits.
            if not np.any(factor < 0.01 if is_linear else abs(factor - 1) > 1e-9):
                break
        return guess


@cache
def pressure_slopes(substance: Substance) -> tuple[Expr, Expr, Expr]:
    """dP/dT, dP/dV and d2P/dT2."""
    by_T = substance.pressure.diff(T)
    return by_T, substance.pressure.diff(V), by_T.diff(T)
