"""The laws that an engine may be given as expressions, and their form for the compiler."""

from dataclasses import fields, replace
from typing import Any, NamedTuple

import sympy
from sympy import Expr

from cycles.algebra.symbols import P, T, V, symbol
from cycles.inputs import dimensions as si
from cycles.inputs.parameters import Parameter
from cycles.processes import Path
from cycles.source import SPEED
from cycles.substances import Substance

SPEED_OF_PISTON = symbol("speed")


class EngineLaw(NamedTuple):
    """A law's dimension, as one times a power of the work coordinate's, and what holds if it is left out."""

    dimension: si.Dimension
    power: int
    absent: Expr


LAWS = {
    "q_hot": EngineLaw(si.POWER, 0, sympy.oo),
    "q_cold": EngineLaw(si.POWER, 0, sympy.oo),
    "bypass": EngineLaw(si.POWER, 0, sympy.S.Zero),
    "friction": EngineLaw(si.POWER, 0, sympy.S.Zero),
    "max_speed": EngineLaw(1 / si.SECOND, 1, sympy.oo),
    "loss": EngineLaw(si.ENERGY, -1, sympy.S.Zero),
}
TIMING = ("q_hot", "q_cold", "friction", "max_speed")  # any of these makes an engine timed


def declaration(name: str, gas: Substance) -> Parameter:
    return Parameter(LAWS[name].dimension * sympy.Pow(gas.coordinate.parameter.dimension, LAWS[name].power))


def in_state(law: Expr, gas: Substance) -> Expr:
    """A law as users write it, perhaps in P or in the substance's own letters, in T and V alone."""
    own = gas.coordinate
    return gas.in_state(law.xreplace({symbol(own.symbol): V, symbol(own.force): own.sign * P}))


def timed_functions(gas: Substance, laws: dict[str, Expr]) -> tuple[tuple[str, Expr], ...]:
    """The heads and formulas of what `timing` asks of a substance and its laws."""
    formulas = {"heat_capacity": gas.heat_capacity, "pressure_rise": gas.pressure.diff(T)} | laws
    rubbing = formulas.pop("friction").xreplace({SPEED_OF_PISTON: SPEED})
    heads = {f"{name}(numbers, T, V)": formula for name, formula in formulas.items()}
    return (*heads.items(), ("friction(numbers, T, V, speed)", rubbing))


def path_without_numbers(path: Path, found: dict[str, float]) -> Path:
    """`without_numbers`, for each of a path's parameters."""
    return replace(path, **{x.name: without_numbers(getattr(path, x.name), found) for x in fields(path)})


def without_numbers(expression: Any, found: dict[str, float], is_whole: bool = True) -> Expr:
    """The expression with a symbol for each number, which goes into `found`, so that none is compiled.

    Signs and whole exponents stay. So does a 1 that is part of a larger expression, and not `is_whole`.
    """
    if expression.is_Number and (is_whole or abs(expression) != 1):
        name = f"number {len(found)}"
        found[name] = float(expression if is_whole else abs(expression))
        return symbol(name) * (1 if is_whole else sympy.sign(expression))
    if expression.is_Pow and expression.exp.is_Integer:
        return without_numbers(expression.base, found, False) ** expression.exp
    parts = [without_numbers(part, found, False) for part in expression.args]
    return expression.func(*parts) if parts else expression
