"""The laws that an engine may be given as expressions, and their form for the compiler."""

from typing import Any, NamedTuple

import sympy
from sympy import Expr

from cycles.algebra.symbols import T, symbol
from cycles.inputs import dimensions as si
from cycles.inputs.parameters import Parameter
from cycles.source import SPEED
from cycles.substances import Substance

SPEED_OF_PISTON = symbol("speed")


class Law(NamedTuple):
    """A law's dimension, and what holds if it is left out."""

    dimension: si.Dimension
    absent: Expr


LAWS = {
    "q_hot": Law(si.POWER, sympy.oo),
    "q_cold": Law(si.POWER, sympy.oo),
    "bypass": Law(si.POWER, sympy.S.Zero),
    "friction": Law(si.POWER, sympy.S.Zero),
    "max_speed": Law(si.VOLUME / si.SECOND, sympy.oo),
    "loss": Law(si.PRESSURE, sympy.S.Zero),
}
TIMING = ("q_hot", "q_cold", "friction", "max_speed")  # any of these makes an engine timed


def declaration(name: str, gas: Substance) -> Parameter:
    return Parameter(LAWS[name].dimension)


def in_state(law: Expr, gas: Substance) -> Expr:
    """A law as users write it, in T and V alone."""
    return gas.in_state(law)


def timed_functions(gas: Substance, laws: dict[str, Expr]) -> tuple[tuple[str, Expr], ...]:
    """The heads and formulas of what `timing` asks of a substance and its laws."""
    properties = {"entropy": gas.entropy, "heat_capacity": gas.heat_capacity}
    formulas = properties | {"pressure_rise": gas.pressure.diff(T)} | laws
    rubbing = formulas.pop("friction").xreplace({SPEED_OF_PISTON: SPEED})
    heads = {f"{name}(numbers, T, V)": formula for name, formula in formulas.items()}
    return (*heads.items(), ("friction(numbers, T, V, speed)", rubbing))


def without_numbers(expression: Any, found: dict[str, float], is_whole: bool = True) -> Expr:
    """The expression with a symbol for each number, which goes into `found`, so that none is compiled.

    Signs and whole exponents stay.
    """
    if expression.is_Number and (is_whole or abs(expression) != 1):
        name = f"number {len(found)}"
        found[name] = float(expression if is_whole else abs(expression))
        return symbol(name) * (1 if is_whole else sympy.sign(expression))
    if expression.is_Pow and expression.exp.is_Integer:
        return without_numbers(expression.base, found, False) ** expression.exp
    parts = [without_numbers(part, found, False) for part in expression.args]
    return expression.func(*parts) if parts else expression
