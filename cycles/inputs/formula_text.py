"""Reading a result's formula back from its JSON. The text is parsed, never run."""

import ast
from functools import partial
from typing import Any

import sympy
from sympy import Basic, Symbol

from cycles.errors import DAMAGE, InputError, shown
from cycles.inputs.expressions import FUNCTIONS, OPERATORS, syntax_tree

MAX_LENGTH = 1_000_000
_OF_SYMPY = ("LambertW", "hyper", "Integral", "Derivative", "Eq", "Ne", "Abs", "sign", "sin", "cos")
_CALLS = FUNCTIONS | {name: getattr(sympy, name) for name in _OF_SYMPY}
_CALLS["Piecewise"] = partial(sympy.Piecewise, evaluate=False)
_CONSTANTS = {"pi": sympy.pi, "True": sympy.true, "False": sympy.false}
_OPERATORS = OPERATORS | {ast.BitAnd: sympy.And, ast.BitOr: sympy.Or}
_COMPARISONS = {ast.Gt: ">", ast.GtE: ">=", ast.Lt: "<", ast.LtE: "<="}


def read_formula(text: str) -> Basic:
    """The SymPy expression of a `formula`, an `equation` or a condition in a result's JSON.

    Every name but `pi` is a plain symbol, `gamma`, `E` and `lambda` among them. A function that only its
    result could evaluate stays undefined, and a fluid's `h(P=P_1, s=s_1)` becomes `h_Ps(P_1, s_1)`.

    >>> read_formula("1 - r**(1 - gamma)").subs({"r": 4, "gamma": 2})
    3/4
    """
    if not isinstance(text, str) or len(text) > MAX_LENGTH:
        raise InputError(f"A formula is text of at most {MAX_LENGTH:,} characters, not {shown(text)}.")
    try:
        sides = [sympy.sympify(_convert(syntax_tree(x)), strict=True) for x in text.split(" = ")]
        return sides[0] if len(sides) == 1 else sympy.Eq(*sides, evaluate=False)
    except (*DAMAGE, SyntaxError, MemoryError) as error:
        raise InputError(f"{shown(text)} is not a formula.") from error


def _convert(node: ast.expr) -> Any:
    match node:
        case ast.Constant(int(value) | float(value)):
            return sympy.Number(value)
        case ast.Name(name):
            return _CONSTANTS.get(name[1:], Symbol(name[1:]))
        case ast.Tuple([ast.Name("_nan"), ast.Name("_True")]):  # Elsewhere it is a user's symbol.
            return sympy.nan, sympy.true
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
        case ast.Call(ast.Name(name), arguments, named):
            given = "".join(str(each.arg)[1:] for each in named)
            function = sympy.Function(f"{name[1:]}_{given}" if named else name[1:])
            return function(*map(_convert, [*arguments, *(each.value for each in named)]))
    raise SyntaxError
