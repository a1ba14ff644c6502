"""Expressions as SymPy text and as LaTeX, in the order that a textbook writes them."""

from typing import Any, cast

import sympy
from sympy import Basic, Expr
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from cycles.algebra.symbols import under_one_root


class _PositiveTermsFirst:
    """Writes T_h - T_c where SymPy would write -T_c + T_h, and one root for several."""

    def _print_Mul(self, expr: Expr) -> str:
        joined, printer = under_one_root(expr), cast(Any, super())
        return printer._print_Mul(joined) if joined is expr or joined.is_Mul else printer._print(joined)

    def _as_ordered_terms(self, expr: Expr, order: Any = None) -> list[Expr]:
        return sorted(expr.as_ordered_terms(), key=lambda term: bool(term.as_coeff_Mul()[0] < 0))


class _Text(_PositiveTermsFirst, StrPrinter):
    def _print_Exp1(self, _: Expr) -> str:
        return "exp(1)"  # E is a symbol like any other.


class _Latex(_PositiveTermsFirst, LatexPrinter):
    def _print_hyper(self, expr: Any, exp: str | None = None) -> str:
        above, below = (", ".join(map(self._print, part)) for part in (expr.ap, expr.bq))
        name = rf"\;{{}}_{{{len(expr.ap)}}}F_{{{len(expr.bq)}}}"
        text = rf"{name}\left({above}; {below}; {self._print(expr.argument)}\right)"
        return text if exp is None else f"{{{text}}}^{{{exp}}}"


def as_text(expression: Basic) -> str:
    """SymPy text, with the positive terms of each sum first.

    >>> as_text(sympy.Symbol("T_h") - sympy.Symbol("T_c"))
    'T_h - T_c'
    """
    return _Text({"full_prec": False}).doprint(expression)


def as_latex(expression: Basic) -> str:
    """LaTeX without dollar signs, with the positive terms of each sum first.

    >>> as_latex(sympy.Symbol("T_h") - sympy.Symbol("T_c"))
    'T_{h} - T_{c}'
    """
    return _Latex({"ln_notation": True}).doprint(expression)


def rounded(expression: Basic, digits: int = 6) -> Basic:
    """The expression with its decimal numbers cut to a length that people read."""
    return expression.xreplace(
        {number: sympy.Float(number, digits) for number in expression.atoms(sympy.Float)}
    )


def symbol(name: str) -> sympy.Symbol:
    """The symbol of this name as it stands in a result's formulas. It is SymPy's plain one.

    >>> symbol("r") == sympy.Symbol("r")
    True
    """
    return sympy.Symbol(name)
