"""The one gas that serves a whole trace: a substance of `cycles`, with numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from sympy import Expr, Symbol

from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import GAS_CONSTANT, T, V
from cycles.errors import InputError
from cycles.substances import Substance
from cycles.substances.fluids import Fluid
from cycles.trace import Array
from fitting.thresholds import USUAL_GAMMAS

OFFSETS = ("V_offset", "P_offset")
_SECANT_STEPS, _ROOM_TEMPERATURE = 120, 300.0
_SKETCH = 50  # states, enough for a first guess
_SATURATED = 0.15  # of P. An error of 1 % in T moves the boiling pressure by about as much.


class Estimate(NamedTuple):
    """A fitted number. Its standard error is None where the data do not determine it."""

    value: float
    stderr: float | None

    @property
    def digits(self) -> int:
        """The significant digits that reach to the second of a positive error."""
        assert self.stderr
        return 2 + int(
            np.floor(np.log10(max(abs(self.value), self.stderr))) - np.floor(np.log10(self.stderr))
        )


@dataclass(frozen=True, eq=False)
class Gas:
    """`values` holds a number for each parameter of the substance, and any offset that is being fitted.

    `unknowns` maps each fitted name to a natural size for it. `gamma_basis` is None while nothing shows
    gamma, and `has_amount` false while nothing shows n: their values are then placeholders. A gas that
    does not `hold` is only a working guess, and gives no leg its name.
    """

    substance: Substance
    values: Mapping[str, float]
    unknowns: Mapping[str, float]
    gamma_basis: Literal["given", "fitted", "assumed"] | None
    has_amount: bool
    is_named: bool
    holds: bool = True
    follows_T: bool = False  # Whether a measured T agrees with V and P, and so sharpens them.
    is_rough: bool = False  # Whether its legs are approximate, so that a bend of one shows nothing.
    is_stand_in: bool = False  # Whether it is far nearer than the ideal gas, and yet not the fluid.
    estimates: Mapping[str, Estimate] = field(default_factory=dict)

    @property
    def offsets(self) -> tuple[float, float]:
        """What to add to V and to P."""
        return self.values.get(OFFSETS[0], 0.0), self.values.get(OFFSETS[1], 0.0)

    @property
    def sign(self) -> int:
        """That of P, which is -1 where the force pulls inwards, as a tension does."""
        return self.substance.coordinate.sign

    @cached_property
    def gamma_name(self) -> str | None:
        """The symbol that stands for gamma, if gamma is not known."""
        return next((name for name in self.unknowns if roles_of(self.substance).get(name) == "gamma"), None)

    @property
    def lacks_gamma(self) -> bool:
        """Whether its legs could show gamma, and none has yet."""
        return self.holds and self.gamma_name is not None and self.gamma_basis is None

    @cached_property
    def numbers(self) -> dict[Symbol, Any]:
        return {symbol: self.values[symbol.name] for symbol in self.substance.parameters}

    def with_values(self, values: Mapping[str, float]) -> "Gas":
        return replace(self, values={**self.values, **values})

    def with_gamma(self, gamma: float) -> "Gas":
        basis: Any = "fitted" if self.is_named or self.follows_T else "assumed"
        return replace(self.with_values({str(self.gamma_name): gamma}), gamma_basis=basis)

    def named(self, estimates: Mapping[str, Estimate]) -> dict[str, Estimate]:
        """Estimates under true names: while n is the placeholder 1, "a" is really a n^2 and "b" is b n."""
        products = {} if self.has_amount else {"a": "a*n**2", "b": "b*n"}
        return {products.get(name, name): estimate for name, estimate in estimates.items()}

    def at(self, expression: Expr, temperature: Array | float, volume: Array | float) -> Array:
        """A property of the substance in these states."""
        return evaluate(expression, self.numbers | {T: temperature, V: volume})

    def in_units(self, plane: Array) -> tuple[Array, Array]:
        """V and P, for measured values of ln V and ln |P|."""
        return np.exp(plane[0]) + self.offsets[0], self.sign * (np.exp(plane[1]) + self.offsets[1])

    def state(self, plane: Array) -> tuple[Array, Array, Array]:
        """V, P and T, for measured values of ln V and ln P."""
        volume, pressure = self.in_units(plane)
        return volume, pressure, self.temperature(volume, pressure)

    def temperature(self, volume: Array, pressure: Array) -> Array:
        """The equation of state solved for T: from a table, at once if P is linear in T, or by secants."""
        if isinstance(self.substance, Fluid):
            mass = evaluate(self.substance.mass, self.numbers)
            return self.substance.table.states("V", volume / mass, "P", pressure)[0]
        last, guess = np.array(_ROOM_TEMPERATURE), np.array(2 * _ROOM_TEMPERATURE)
        if terms := _linear_terms(self.substance):
            return (pressure - self.at(terms[0], last, volume)) / self.at(terms[1], last, volume)
        last_miss = self.at(self.substance.pressure, last, volume) - pressure
        for _ in range(_SECANT_STEPS):
            miss = self.at(self.substance.pressure, guess, volume) - pressure
            change = miss * (last - guess) / np.where(miss == last_miss, np.inf, miss - last_miss)
            last, last_miss, guess = guess, miss, np.clip(guess + change, guess / 2, guess * 2)
            if not (abs(change) > 1e-12 * guess).any():
                break
        return np.asarray(guess)


@lru_cache(maxsize=32)
def roles_of(substance: Substance) -> Mapping[str, str | None]:
    """For each symbol, the model's parameter that it stands for."""
    return {each.name: substance.role_of(each.name) for each in substance.parameters}


@lru_cache(maxsize=32)
def _linear_terms(substance: Substance) -> tuple[Expr, Expr] | None:
    """c and d, if P = c + d T."""
    constant, rest = substance.pressure.as_independent(T, as_Add=True)
    return None if (rest / T).has(T) else (constant, rest / T)


def _mass_shown(fluid: Fluid, levels: Array) -> float:
    """From the states of one phase. Wet ones only bound it: they lie between the liquid and the vapour."""
    V, P, T = levels[:, :: 1 + levels.shape[1] // _SKETCH]
    (_, liquid, boiling, *_), (_, vapour, *_) = (fluid.table.states("T", T, "x", x) for x in (0, 1))
    is_dry = ~(abs(P / boiling - 1) < _SATURATED)
    if is_dry.any():
        return float(np.nanmedian((V / fluid.table.states("T", T, "P", P)[1])[is_dry]))
    return float(np.sqrt((V / vapour).max() * (V / liquid).min()))


def first_guess(
    levels: Array, model: Substance, known: Mapping[str, float], offsets: Sequence[str], is_named: bool
) -> Gas:
    """Values to start from, for rows of V, P and perhaps T.

    Without T or n, the amount shows only through known values of a or b.
    """
    given, (V, P, *T) = {**model.values, **known}, levels
    roles = dict(roles_of(model))
    told = {role: given[name] for name, role in roles.items() if name in given}
    has_amount = bool(T) or "n" not in roles.values() or any(told.get(role) for role in "nab")
    warmth = T[0] if T else np.array([_ROOM_TEMPERATURE])
    most = V.min() / (2 * told["b"]) if told.get("b") else np.inf
    n = told.get("n", min(np.median(P * V / warmth) / GAS_CONSTANT, most) if has_amount else 1.0)
    sizes = {"n": n, "a": np.min(P * V**2) / n**2, "b": V.min() / n, "T_crit": warmth.mean(), "gamma": 1.0}
    # An isotherm shows b^2 better than b, so with T to fix the isotherm, b is approached from above.
    share = 0.2 if T else 1e-3
    starts = sizes | {"a": share * sizes["a"], "b": share * sizes["b"], "gamma": USUAL_GAMMAS[0]}
    # A real fluid's kilogram is only a default.
    if T and isinstance(model, Fluid) and "mass" in model.values and "mass" not in known:
        del given["mass"]
        roles["mass"], sizes["mass"] = "mass", _mass_shown(model, levels)
        starts["mass"] = sizes["mass"]
    missing = {name: role or "" for name, role in roles.items() if name not in given}
    values = {name: float(starts.get(role, model.declared[name].typical)) for name, role in missing.items()}
    unknowns = {name: float(sizes.get(role, values[name])) for name, role in missing.items()}
    unknowns = {name: size for name, size in unknowns.items() if has_amount or missing[name] != "n"}
    unknowns |= {
        name: float(np.ptp(x) or x[0]) for name, x in zip(OFFSETS, (V, P), strict=True) if name in offsets
    }
    basis: Any = None if "gamma" in missing.values() else "given"
    gas = Gas(model, given | values | dict.fromkeys(offsets, 0.0), unknowns, basis, has_amount, is_named)
    if V.min() <= (own := gas.at(model.excluded_volume, 1.0, 1.0)):
        raise InputError(f"The volume falls below n b = {own:.4g} m^3, the molecules' own. Check n and b.")
    return gas
