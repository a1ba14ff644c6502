"""The numbers of SymPy expressions, for scalars and arrays.

An expression becomes a tree of closures. Most are evaluated a few times only, and generating code for
them would take a hundred times as long as that.
"""

import math
import operator
from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from typing import Any, ClassVar

import numpy as np
import sympy
from sympy import Basic, Expr

from cycles.algebra.symbols import Abbreviation

Numbers = Mapping[Any, Any]  # By symbol.
_Closure = Callable[[Numbers], Any]
NODES, WEIGHTS = np.polynomial.legendre.leggauss(48)
_LONGEST_CHAIN = 40  # Each term of a chain of closures takes a frame of Python's stack.


class Numerical(sympy.Function):
    """A function that is known by its `numbers` alone. A call that is a key of `Numbers` takes that value."""

    numbers: ClassVar[Callable[..., Any]]

    def fdiff(self, argindex: int = 1) -> Expr:
        return _partial(self.func, argindex - 1)(*self.args)


@lru_cache(maxsize=256)
def _partial(function: Any, index: int) -> type[Numerical]:
    def difference(*arguments: Any) -> Any:
        above, below = (
            function.numbers(*(x * (1 + step) if i == index else x for i, x in enumerate(arguments)))
            for step in (1e-6, -1e-6)
        )
        return (above - below) / (2e-6 * arguments[index])

    return type(f"d{function.__name__}_{index + 1}", (Numerical,), {"numbers": staticmethod(difference)})


def evaluate(expression: Basic, numbers: Numbers) -> Any:
    """The value of `expression`. It is NaN wherever it is not real."""
    return _closure(expression)(numbers)


@lru_cache(maxsize=2**15)
def _closure(node: Basic) -> _Closure:
    if isinstance(node, Abbreviation):
        return lambda numbers: numbers[node] if node in numbers else evaluate(node.meaning, numbers)
    if node.is_Symbol:
        return lambda numbers: x if type(x := numbers[node]) is np.float64 else np.asarray(x, float)[()]
    if node.is_Atom:
        value = np.float64(node if node.is_extended_real else np.nan)
        return lambda _: value
    if len(node.args) > _LONGEST_CHAIN and (node.is_Add or node.is_Mul):
        return _called(lambda *values: (sum if node.is_Add else math.prod)(values), node.args)
    if node.is_Add:
        taken = [each for each in node.args if each.is_Mul and each.args[0] is sympy.S.NegativeOne]
        added = [each for each in node.args if each not in taken] or [sympy.S.Zero]
        total = reduce(_joined(operator.add), map(_closure, added))
        return reduce(_joined(operator.sub), (_product(each.args[1:]) for each in taken), total)
    if node.is_Mul:
        return _product(node.args)
    if node.is_Pow:
        return _joined(operator.pow)(*map(_closure, node.args))
    if isinstance(node, sympy.Integral):
        return lambda numbers: _integral(node, numbers)
    if isinstance(node, Numerical):
        call = _called(node.numbers, node.args)
        return lambda numbers: numbers[node] if node in numbers else call(numbers)
    if isinstance(node, sympy.hyper):
        return _called(_kummer, (*node.ap, *node.bq, node.argument))
    if type(node) in _FUNCTIONS:
        return _called(_FUNCTIONS[type(node)], node.args)
    arguments = list(node.free_symbols)  # `dummify` keeps users' names out of the generated code.
    return _called(sympy.lambdify(arguments, node, ["scipy", "numpy"], dummify=True), arguments)


def _product(factors: tuple[Any, ...]) -> _Closure:
    """A division or a subtraction is one pass over an array, where SymPy's x**-1 and -1*x would make two."""
    below = [each for each in factors if each.is_Pow and each.exp is sympy.S.NegativeOne]
    above = [each for each in factors if each not in below] or [sympy.S.One]
    product = reduce(_joined(operator.mul), map(_closure, above))
    return reduce(_joined(operator.truediv), (_closure(each.base) for each in below), product)


def _joined(operation: Callable[[Any, Any], Any]) -> Callable[[_Closure, _Closure], _Closure]:
    return lambda left, right: lambda numbers: operation(left(numbers), right(numbers))


def _called(function: Callable[..., Any], arguments: Any) -> _Closure:
    parts = list(map(_closure, arguments))
    return lambda numbers: function(*[part(numbers) for part in parts])


def _integral(node: sympy.Integral, numbers: Numbers) -> Any:
    """Gauss's rule in the logarithm of the variable, which is positive."""
    ((variable, *limits),) = node.limits
    low, high = (np.log(evaluate(each, numbers))[..., None] for each in limits)
    points = np.exp(low + (high - low) * (NODES + 1) / 2)
    columns = {each: np.asarray(evaluate(each, numbers))[..., None] for each in node.free_symbols}
    return (evaluate(node.function, columns | {variable: points}) * points * (high - low) / 2) @ WEIGHTS


def _lambert_w(z: Any, branch: float = 0) -> Any:
    from scipy.special import lambertw

    w = lambertw(z, int(branch))
    return np.where(w.imag == 0, w.real, np.nan)[()]


def _kummer(above: Any, below: Any, z: Any) -> Any:
    from scipy.special import hyp1f1

    # Beyond this the function overflows, and SciPy can take minutes to say so.
    return hyp1f1(above, below, np.where(abs(z) < 700, z, np.nan))


_FUNCTIONS: dict[type, Callable[..., Any]] = {
    sympy.LambertW: _lambert_w,
    **{getattr(sympy, name): getattr(np, name) for name in ("exp", "log", "sinh", "cosh", "tanh")},
}
