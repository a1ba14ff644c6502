"""Arithmetic text to SymPy, by a walk over a whitelisted syntax tree. The text is never run."""

import ast
import operator
import re
import warnings
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from numbers import Real

import sympy
from sympy import Expr

from cycles.algebra.symbols import symbol
from cycles.errors import InputError, shown

MAX_LENGTH = 2000
MAX_DEPTH = 50
# Functions deep, from a hyperbolic one inwards. Each trebles SymPy's time for deciding whether it is real.
MAX_HYPERBOLIC_DEPTH = 8
MAX_EXPONENT = 100
MAX_MAGNITUDE = 1e150
# Longer fractions are hard to read, and make SymPy's powers very slow.
_MAX_NUMERATOR, _MAX_DENOMINATOR = 200, 100

FUNCTIONS = {name: getattr(sympy, name) for name in ("exp", "log", "ln", "sqrt", "sinh", "cosh", "tanh")}
# SymPy makes Abs of this where it knows x to be real. Elsewhere Abs would bring in complex parts.
FUNCTIONS["abs"] = lambda x: sympy.sqrt(x**2)
_HYPERBOLIC = ("_sinh", "_cosh", "_tanh")
_DASHES = str.maketrans("−–", "--")
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")


class NotArithmetic(InputError):
    """Text that is no arithmetic expression at all."""


def parse_expression(given: object) -> Expr:
    """A number, or text made of numbers, symbols, pi, + - * / ** ^ and `FUNCTIONS`.

    >>> parse_expression("lambda * abs(T - 300)^1.25")
    lambda*Abs(T - 300)**(5/4)
    """
    if isinstance(given, Expr):
        return given.xreplace({old: symbol(old.name) for old in given.atoms(sympy.Symbol)})
    try:
        return _parse_text(given) if isinstance(given, str) else _number(given)
    except (OverflowError, ZeroDivisionError) as error:
        raise InputError(f"{shown(given)} is too large to evaluate, or is not a real number.") from error


def _parse_text(text: str) -> Expr:
    if len(text) > MAX_LENGTH:
        raise InputError(f"{shown(text)} is longer than the limit of {MAX_LENGTH} characters.")
    try:
        return _convert(syntax_tree(text), 0, 0)
    except (RecursionError, MemoryError) as error:
        limits = f"{MAX_DEPTH} operations, or {MAX_HYPERBOLIC_DEPTH} functions from a hyperbolic one"
        raise InputError(f"{shown(text)} is nested deeper than the limit of {limits}.") from error
    except (SyntaxError, ValueError) as error:
        raise NotArithmetic(
            f"{shown(text)} is not arithmetic. Use numbers, symbols, + - * / ** and {', '.join(FUNCTIONS)}."
        ) from error


def syntax_tree(text: str) -> ast.expr:
    """Each name in it starts with an underscore, which lets keywords such as `lambda` serve as names."""
    source = _NAME.sub(r"_\g<0>", " ".join(text.split())).replace("^", "**").translate(_DASHES)
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source.replace("#", "?"), mode="eval").body


def _convert(node: ast.expr, depth: int, calls: int) -> Expr:
    """`depth` operations lie round the node, and `calls` functions from the outermost hyperbolic one."""
    if depth > MAX_DEPTH or calls > MAX_HYPERBOLIC_DEPTH:
        raise RecursionError
    counts = isinstance(node, ast.Call) and (calls > 0 or getattr(node.func, "id", "") in _HYPERBOLIC)
    inner = partial(_convert, depth=depth + 1, calls=calls + counts)
    match node:
        case ast.Constant(value):
            return _number(value)
        case ast.Name(name):
            return sympy.pi if name == "_pi" else symbol(name[1:])
        case ast.UnaryOp(ast.UAdd(), operand):
            return inner(operand)
        case ast.UnaryOp(ast.USub(), operand):
            return -inner(operand)
        case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
            return _checked(OPERATORS[type(sign)](inner(left), inner(right)))
        case ast.Call(ast.Name(name), [argument], []) if name[1:] in FUNCTIONS:
            return _checked(FUNCTIONS[name[1:]](inner(argument)))
    raise SyntaxError


def _number(value: object) -> Expr:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise NotArithmetic(f"{shown(value)} is not a number or an arithmetic expression.")
    if not abs(float(value)) <= MAX_MAGNITUDE:
        raise OverflowError
    simple = Fraction(float(value)).limit_denominator(_MAX_DENOMINATOR)
    limit = 1e12 if simple.denominator == 1 else _MAX_NUMERATOR
    if float(simple) == float(value) and abs(simple.numerator) <= limit:
        return sympy.Rational(simple.numerator, simple.denominator)
    return sympy.Float(float(value))


def _power(base: Expr, exponent: Expr) -> Expr:
    if abs(exponent.as_coeff_Add()[0]) > MAX_EXPONENT and not base.is_Number:
        raise OverflowError
    if base.is_Number and exponent.is_Number and abs(float(base) ** float(exponent)) > MAX_MAGNITUDE:
        raise OverflowError
    return (sympy.Float(base) if exponent.is_Number and abs(exponent) > MAX_EXPONENT else base) ** exponent


def _checked(result: Expr) -> Expr:
    if result.has(sympy.zoo, sympy.nan, sympy.I):
        raise ZeroDivisionError
    if result.is_number and (complex(result).imag or not abs(complex(result)) <= MAX_MAGNITUDE):
        raise OverflowError
    if any(power.exp.is_Number and abs(power.exp) > MAX_EXPONENT for power in result.atoms(sympy.Pow)):
        raise OverflowError
    return result.xreplace({number: _number(float(number)) for number in result.atoms(sympy.Number)})


OPERATORS: dict[type, Callable[[Expr, Expr], Expr]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: _power,
}
