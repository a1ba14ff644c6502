"""Reading a result's formula back from its JSON. The text is parsed, never run."""

import ast
from typing import Any

import sympy
from sympy import Basic, Symbol

from cycles.errors import InputError, shown
from cycles.inputs.expressions import FUNCTIONS, OPERATORS, syntax_tree

MAX_LENGTH = 1_000_000
_CALLS = (
    FUNCTIONS
    | {name: getattr(sympy, name) for name in ("LambertW", "hyper", "Integral", "Eq", "Abs")}
    | {"Piecewise": lambda *pieces: sympy.Piecewise(*pieces, evaluate=False)}
)
_CONSTANTS = {"pi": sympy.pi, "nan": sympy.nan, "True": sympy.true, "False": sympy.false}
_OPERATORS = OPERATORS | {ast.BitAnd: sympy.And, ast.BitOr: sympy.Or}
_COMPARISONS = {ast.Gt: ">", ast.GtE: ">=", ast.Lt: "<", ast.LtE: "<="}


def read_formula(text: str) -> Basic:
    """The SymPy expression of a `formula` or a condition in a result's JSON.

    Every name but `pi` is a plain symbol, `gamma`, `E` and `lambda` among them.

    >>> read_formula("1 - r**(1 - gamma)").subs({"r": 4, "gamma": 2})
    3/4
    """
    if not isinstance(text, str) or len(text) > MAX_LENGTH:
        raise InputError(f"A formula is text of at most {MAX_LENGTH:,} characters, not {shown(text)}.")
    try:
        return _convert(syntax_tree(text))
    except (
        SyntaxError,
        ValueError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
        MemoryError,
    ) as error:
        raise InputError(f"{shown(text)} is not a formula.") from error


def _convert(node: ast.expr) -> Any:
    match node:
        case ast.Constant(int(value) | float(value)):
            return sympy.Number(value)
        case ast.Name(name):
            return _CONSTANTS.get(name[1:], Symbol(name[1:]))
        case ast.Tuple(items):
            return tuple(map(_convert, items))
        case ast.UnaryOp(ast.USub(), operand):
            return -_convert(operand)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](*(sympy.sympify(_convert(x), strict=True) for x in (left, right)))
        case ast.Compare(left, [sign], [right]) if type(sign) in _COMPARISONS:
            return sympy.Rel(_convert(left), _convert(right), _COMPARISONS[type(sign)])
        case ast.Call(ast.Name(name), arguments, []) if name[1:] in _CALLS:
            return _CALLS[name[1:]](*map(_convert, arguments))
    raise SyntaxError
