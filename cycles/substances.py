"""A substance is one Helmholtz energy A(T, V). Every property is a derivative of it."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any

import sympy
from sympy import Expr, Rational, Symbol, log, sqrt

from cycles.descriptions import check_keys
from cycles.errors import InputError, unknown_name
from cycles.expressions import parse_expression
from cycles.quantities import entry
from cycles.real_gases import REAL_GASES, RealGas
from cycles.symbols import GAS_CONSTANT, R, T, V, symbol

RADIATION_CONSTANT = 7.565733250280007e-16  # 4 sigma / c, in J/(m^3 K^4)


@dataclass(frozen=True)
class Substance:
    """`helmholtz` is A(T, V) in J. States need V > `excluded_volume`. `constants` are known numbers."""

    name: str
    helmholtz: Expr
    excluded_volume: Expr = sympy.S.Zero
    constants: tuple[tuple[str, float], ...] = ()

    @cached_property
    def pressure(self) -> Expr:
        """P = -dA/dV."""
        return _term_by_term(-self.helmholtz.diff(V))

    @cached_property
    def entropy(self) -> Expr:
        """S = -dA/dT, up to a constant."""
        return _term_by_term(-self.helmholtz.diff(T))

    @cached_property
    def energy(self) -> Expr:
        """U = A + T S, up to a constant."""
        return _term_by_term(self.helmholtz + T * self.entropy)

    @cached_property
    def heat_capacity(self) -> Expr:
        """C_v = dU/dT, in J/K."""
        return _term_by_term(self.energy.diff(T))

    @cached_property
    def adiabat(self) -> Expr | None:
        """g(V) such that T g(V) is constant at constant entropy, where g is a power of the free volume."""
        free_volume = V - self.excluded_volume
        exponent = free_volume * self.pressure.diff(T) / self.heat_capacity
        return None if exponent.has(T, V) else free_volume**exponent

    @cached_property
    def parameters(self) -> tuple[Symbol, ...]:
        """The symbols of A other than T and V, by name."""
        return tuple(sorted(self.helmholtz.free_symbols - {T, V}, key=str))

    @property
    def values(self) -> dict[str, float]:
        """The numbers that come with the substance, R among them."""
        return {"R": GAS_CONSTANT, **dict(self.constants)}


def _term_by_term(expression: Expr) -> Expr:
    """Multiply out the sums that hold T, so that like terms cancel. Denominators stay as they are."""
    terms = []
    for term in sympy.Add.make_args(expression):
        factors = sympy.Mul.make_args(term)
        inner = next((factor for factor in factors if factor.is_Add and factor.has(T)), None)
        parts = [term] if inner is None else [_term_by_term(term / inner * part) for part in inner.args]
        terms.extend(parts)
    return sympy.Add(*terms)


def _entry(name: str, given: object) -> Expr:
    return symbol(name) if given is None else entry(name, given)


def _thermal_part(gamma: object, c_v: object) -> Expr:
    """The molar A(T) whose heat capacity is R/(gamma - 1), or the sum of powers of T given as `c_v`."""
    if c_v is None:
        ratio = _entry("gamma", gamma)
        if ratio.is_number and ratio <= 1:
            raise InputError(f"gamma must be above 1, not {float(ratio):g}.")
        return R / (ratio - 1) * T * (1 - log(T))
    if gamma is not None:
        raise InputError("Give gamma or c_v, not both.")
    terms = sympy.Add.make_args(_term_by_term(parse_expression(c_v)))
    powers = [term.as_coeff_exponent(T) for term in terms]
    if any(c.has(T, V) or not (j.is_Integer and j != -1) for c, j in powers):
        raise InputError("c_v must be a polynomial in T, in J/(mol K).")
    return sum(c * T * (1 - log(T)) if j == 0 else -c * T ** (j + 1) / (j * (j + 1)) for c, j in powers)


def _fluid(name: str, n: Expr, b: Expr, thermal: Expr, attraction: Expr) -> Substance:
    return Substance(name, n * thermal - n * R * T * log((V - n * b) / n) - attraction, n * b)


def ideal(n: object = None, gamma: object = None, c_v: object = None) -> Substance:
    """P V = n R T."""
    return _fluid("ideal", _entry("n", n), sympy.S.Zero, _thermal_part(gamma, c_v), sympy.S.Zero)


def van_der_waals(
    n: object = None, a: object = None, b: object = None, gamma: object = None, c_v: object = None
) -> Substance:
    """P = n R T/(V - n b) - a n^2/V^2."""
    amount = _entry("n", n)
    attraction = _entry("a", a) * amount**2 / V
    return _fluid("van-der-waals", amount, _entry("b", b), _thermal_part(gamma, c_v), attraction)


def redlich_kwong(
    n: object = None, a: object = None, b: object = None, gamma: object = None, c_v: object = None
) -> Substance:
    """P = n R T/(V - n b) - a n^2/(sqrt(T) V (V + n b)), with a in Pa m^6 K^0.5/mol^2."""
    amount, size = _entry("n", n), _entry("b", b)
    attraction = _entry("a", a) * amount / (size * sqrt(T)) * (log(V + amount * size) - log(V))
    return _fluid("redlich-kwong", amount, size, _thermal_part(gamma, c_v), attraction)


def peng_robinson(
    n: object = None,
    a: object = None,
    b: object = None,
    T_crit: object = None,
    omega: object = None,
    gamma: object = None,
    c_v: object = None,
) -> Substance:
    """P = n R T/(V - n b) - a alpha(T) n^2/(V^2 + 2 n b V - n^2 b^2), with the acentric factor omega."""
    amount, size, acentric = _entry("n", n), _entry("b", b), _entry("omega", omega)
    kappa = 0.37464 + 1.54226 * acentric - 0.26992 * acentric**2
    reduced = T / _entry("T_crit", T_crit)
    alpha = (1 + kappa) ** 2 - 2 * kappa * (1 + kappa) * sqrt(reduced) + kappa**2 * reduced
    logarithm = log(V + (1 + sqrt(2)) * amount * size) - log(V + (1 - sqrt(2)) * amount * size)
    attraction = _entry("a", a) * amount * alpha / (2 * sqrt(2) * size) * logarithm
    return _fluid("peng-robinson", amount, size, _thermal_part(gamma, c_v), attraction)


def photon() -> Substance:
    """Black-body radiation: U = a_rad V T^4 and P = U/(3 V)."""
    return Substance("photon", -symbol("a_rad") * V * T**4 / 3, constants=(("a_rad", RADIATION_CONSTANT),))


def custom(helmholtz: object = None, excluded_volume: object = 0) -> Substance:
    """A user's own A(T, V)."""
    if helmholtz is None:
        raise InputError("A custom substance needs `helmholtz`, an expression in T and V.")
    made = Substance("custom", parse_expression(helmholtz), entry("V", excluded_volume))
    if made.pressure == 0 or made.heat_capacity == 0:
        raise InputError("This Helmholtz energy gives no pressure or no heat capacity. It needs T and V.")
    return made


def _fixed_gamma(name: str, gamma: Rational, n: object = None) -> Substance:
    return Substance(name, ideal(n, gamma).helmholtz)


def _real_gas(name: str, gas: RealGas, n: object = None, equation: str = "van-der-waals") -> Substance:
    constants = gas.constants(equation)
    model = substance(equation, n=n)
    return Substance(name, model.helmholtz, model.excluded_volume, tuple(constants.items()))


MODELS: dict[str, Callable[..., Substance]] = {
    "ideal": ideal,
    "monatomic": partial(_fixed_gamma, "monatomic", Rational(5, 3)),
    "diatomic": partial(_fixed_gamma, "diatomic", Rational(7, 5)),
    "air": partial(_fixed_gamma, "air", Rational(7, 5)),
    "van-der-waals": van_der_waals,
    "redlich-kwong": redlich_kwong,
    "peng-robinson": peng_robinson,
    "photon": photon,
    "custom": custom,
    **{name: partial(_real_gas, name, gas) for name, gas in REAL_GASES.items()},
}


def substance(model: str | Substance = "ideal", /, **parameters: object) -> Substance:
    """A substance by name. Parameters are numbers or expressions; those left out stay symbols."""
    if isinstance(model, Substance):
        return model
    name, equation = _model(model)
    parameters |= {"equation": equation} if equation else {}
    check_keys(parameters, parameters_of(name), f"the {name} substance")
    made = MODELS[name](**parameters)
    if made.helmholtz.has(sympy.zoo, sympy.nan, sympy.I):
        raise InputError(f"The {name} substance is undefined for these parameters: n and b must be above 0.")
    return _shared(made)


@lru_cache(maxsize=64)
def _shared(made: Substance) -> Substance:
    """The first of equal substances, whose properties may be derived already."""
    return made


def check_gas_values(values: Mapping[str, float]) -> None:
    """Refuse an amount or a gamma that no gas has."""
    for name, least in (("gamma", 1), ("n", 0)):
        if name in values and values[name] <= least:
            raise InputError(f"{name} must be above {least}, not {values[name]:g}.")


def parameters_of(model: str) -> list[str]:
    """The parameters that a model takes."""
    return list(inspect.signature(MODELS[_model(model)[0]]).parameters)


def summary_of(name: str) -> str:
    """A line about the model of this name."""
    if name in REAL_GASES:
        return f"van der Waals from its critical point; also {name}:redlich-kwong and :peng-robinson"
    made = MODELS[name]
    return (
        f"ideal, with gamma = {made.args[1]}" if isinstance(made, partial) else str(made.__doc__).rstrip(".")
    )


def _model(model: object) -> tuple[str, str]:
    """The name and the equation of state in text such as "argon:peng-robinson"."""
    name, _, equation = str(model).strip().lower().replace("_", "-").replace(" ", "-").partition(":")
    if name not in MODELS:
        raise unknown_name("substance", model, MODELS)
    return name, equation


def substance_from_table(table: Any) -> Substance:
    """The substance of a file's `[substance]` table."""
    parameters = dict(check_keys(table, None, "[substance]"))
    return substance(parameters.pop("model", "custom" if "helmholtz" in table else "ideal"), **parameters)
