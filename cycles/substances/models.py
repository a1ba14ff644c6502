"""The substances that have a name, and how a name and parameters become one."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import sympy
from sympy import Expr, Rational, log, sqrt

from cycles.algebra.symbols import NAMESAKES, P, R, T, V, symbol
from cycles.errors import InputError, unknown_name
from cycles.inputs.dimensions import ENTROPY, KELVIN, MOLE, PURE
from cycles.inputs.expressions import parse_expression
from cycles.inputs.parameters import CONVENTIONAL, VOLUME, Parameter, Use
from cycles.inputs.toml_files import check_keys
from cycles.substances.critical_points import REAL_GASES, RealGas
from cycles.substances.helmholtz import Substance, term_by_term

RADIATION_CONSTANT = 7.565733250280007e-16  # 4 sigma / c, in J/(m^3 K^4)


_DECLARED = {
    **{name: CONVENTIONAL[name] for name in ("n", "gamma", "a", "b")},
    "c_v": Parameter(ENTROPY / MOLE, 20),
    "T_crit": Parameter(KELVIN, 130, above=0),
    "omega": Parameter(PURE, 0.1),
}


class _Entries(dict[str, Use]):
    """A model's parameters as they are read. One that is left out stays a symbol."""

    def read(self, name: str, given: object, declared: Parameter | None = None) -> Expr:
        declared = declared or _DECLARED[name]
        entry = symbol(name) if given is None else declared.entry(name, given)
        self[name] = entry, declared
        if entry.is_number:
            declared.check(name, float(entry))
        return entry

    def thermal_part(self, gamma: object, c_v: object) -> Expr:
        """The molar A(T) whose heat capacity is R/(gamma - 1), or the sum of powers of T given as `c_v`."""
        if c_v is None:
            return R / (self.read("gamma", gamma) - 1) * T * (1 - log(T))
        if gamma is not None:
            raise InputError("Give gamma or c_v, not both.")
        self["c_v"] = _DECLARED["c_v"].formula("c_v", c_v), _DECLARED["c_v"]
        powers = [term.as_coeff_exponent(T) for term in sympy.Add.make_args(term_by_term(self["c_v"][0]))]
        if any(c.has(T, V, P) or not (j.is_Integer and j != -1) for c, j in powers):
            raise InputError("c_v must be a polynomial in T, in J/(mol K).")
        return sum(c * T * (1 - log(T)) if j == 0 else -c * T ** (j + 1) / (j * (j + 1)) for c, j in powers)

    def gas(self, name: str, gamma: object, c_v: object, attraction: Expr = sympy.S.Zero) -> Substance:
        n, b = self["n"][0], self["b"][0] if "b" in self else sympy.S.Zero
        helmholtz = n * self.thermal_part(gamma, c_v) - n * R * T * log((V - n * b) / n) - attraction
        return Substance(name, helmholtz, n * b, entries=tuple(self.items()))


def ideal(n: object = None, gamma: object = None, c_v: object = None) -> Substance:
    """P V = n R T."""
    (entries := _Entries()).read("n", n)
    return entries.gas("ideal", gamma, c_v)


def van_der_waals(
    n: object = None, a: object = None, b: object = None, gamma: object = None, c_v: object = None
) -> Substance:
    """P = n R T/(V - n b) - a n^2/V^2."""
    (entries := _Entries()).read("b", b)
    return entries.gas("van-der-waals", gamma, c_v, entries.read("a", a) * entries.read("n", n) ** 2 / V)


def redlich_kwong(
    n: object = None, a: object = None, b: object = None, gamma: object = None, c_v: object = None
) -> Substance:
    """P = n R T/(V - n b) - a n^2/(sqrt(T) V (V + n b)), with a in Pa m^6 K^0.5/mol^2."""
    entries = _Entries()
    amount, size = entries.read("n", n), entries.read("b", b)
    strength = entries.read("a", a, Parameter(_DECLARED["a"].dimension * sqrt(KELVIN), 0.1, at_least=0))
    attraction = strength * amount / (size * sqrt(T)) * (log(V + amount * size) - log(V))
    return entries.gas("redlich-kwong", gamma, c_v, attraction)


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
    entries = _Entries()
    amount, size, acentric = entries.read("n", n), entries.read("b", b), entries.read("omega", omega)
    kappa = 0.37464 + 1.54226 * acentric - 0.26992 * acentric**2
    reduced = T / entries.read("T_crit", T_crit)
    alpha = (1 + kappa) ** 2 - 2 * kappa * (1 + kappa) * sqrt(reduced) + kappa**2 * reduced
    logarithm = log(V + (1 + sqrt(2)) * amount * size) - log(V + (1 - sqrt(2)) * amount * size)
    attraction = entries.read("a", a) * amount * alpha / (2 * sqrt(2) * size) * logarithm
    return entries.gas("peng-robinson", gamma, c_v, attraction)


def photon() -> Substance:
    """Black-body radiation: U = a_rad V T^4 and P = U/(3 V)."""
    return Substance("photon", -symbol("a_rad") * V * T**4 / 3, constants=(("a_rad", RADIATION_CONSTANT),))


def custom(helmholtz: object = None, excluded_volume: object = 0) -> Substance:
    """A user's own A(T, V)."""
    if helmholtz is None:
        raise InputError("A custom substance needs `helmholtz`, an expression in T and V.")
    energy = parse_expression(helmholtz).xreplace({P: NAMESAKES[P]})
    made = Substance("custom", energy, VOLUME.entry("excluded_volume", excluded_volume))
    if made.pressure == 0 or made.heat_capacity == 0:
        raise InputError("This Helmholtz energy gives no pressure or no heat capacity. It needs T and V.")
    return made


def _fixed_gamma(name: str, gamma: Rational, n: object = None) -> Substance:
    return replace(ideal(n, gamma), name=name)


def _real_gas(name: str, gas: RealGas, n: object = None, equation: str = "van-der-waals") -> Substance:
    constants = gas.constants(equation)
    return replace(substance(equation, n=n), name=name, constants=tuple(constants.items()))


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
    """A substance by the name of its `model`, as `cyclesmith list` shows them.

    Each of the model's `parameters` is a number in SI, text with a unit, or an expression in symbols.
    One that is left out stays a symbol. `n` is in mol, and `a`, `b` and `c_v` are molar.

    >>> substance("ideal", n=2, c_v="20 J/(mol K)").heat_capacity
    40
    """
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
