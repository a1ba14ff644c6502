"""SymPy expressions as NumPy functions."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import sympy
from sympy import Basic, Symbol
from sympy.printing.numpy import NumPyPrinter

from cycles.algebra.symbols import Abbreviation

Numbers = Mapping[Symbol, Any]


def evaluate(expression: Basic, numbers: Numbers) -> Any:
    """The value of `expression`, for scalars or arrays. It is NaN wherever it is not real."""
    if isinstance(expression, Abbreviation) and expression not in numbers:
        return evaluate(expression.meaning, numbers)
    if expression.is_Symbol:
        return numbers[expression]
    if expression.is_Number:
        return np.float64(expression)
    arguments, function = _compiled(expression)
    return function(*[np.float64(evaluate(argument, numbers)) for argument in arguments])


def _lambert_w(z: Any, branch: float = 0) -> Any:
    from scipy.special import lambertw

    w = lambertw(z, int(branch))
    return np.where(w.imag == 0, w.real, np.nan)[()]


def _hyper(above: Any, below: Any, z: Any) -> Any:
    from scipy.special import hyp1f1

    # Beyond this the function overflows, and SciPy can take minutes to say so.
    return hyp1f1(*above, *below, np.where(abs(z) < 700, z, np.nan))


class _Printer(NumPyPrinter):
    def _print_Float(self, number: sympy.Float) -> str:
        return repr(float(number))  # SymPy would round to 15 digits.


@lru_cache(maxsize=4096)
def _compiled(expression: Basic) -> tuple[tuple[Symbol, ...], Callable[..., Any]]:
    arguments = tuple(sorted(expression.free_symbols, key=str))
    # Users' names never reach the generated code.
    stand_ins = {old: Symbol(f"argument{index}") for index, old in enumerate(arguments)}
    with sympy.evaluate(False):
        anonymous = expression.xreplace(stand_ins)
    printer = _Printer({"fully_qualified_modules": False, "allow_unknown_functions": True, "order": "none"})
    special = {"LambertW": _lambert_w, "hyper": _hyper}
    function = sympy.lambdify(list(stand_ins.values()), anonymous, [special], printer, docstring_limit=0)
    return arguments, function
