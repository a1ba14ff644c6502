"""Stationary points in closed form.

With each positive symbol written as a square, the roots that such points usually hold are rational, and
the derivative falls into factors of low degree.
"""

import sympy
from sympy import Dummy, Expr, Symbol

from cycles.algebra.symbols import size

_MAX_SIZE, _MAX_SYMBOLS = 250, 9  # Factoring anything larger can take minutes.


def stationary_points(goal: Expr, x: Symbol) -> list[Expr]:
    """Candidates for the x > 0 at which `goal` is stationary; none if the shape is not a known one."""
    goal, u = goal.as_independent(x, as_Add=False)[1], Dummy(positive=True)
    powers = {each for each in goal.atoms(sympy.Pow) if each.base == x and not each.exp.is_Integer}
    unit = min((each.exp for each in powers), key=size, default=sympy.S.One)
    multiples = {each: sympy.cancel(each.exp / unit) for each in powers}
    rational = goal.xreplace(
        {each: u**multiple for each, multiple in multiples.items()} | {x: u ** (1 / unit)}
    )
    if not (_is_small(rational) and rational.is_rational_function(u)):
        return []
    squared, back = _in_squares(rational, rational.free_symbols - {u})
    found = []
    for factor, _ in sympy.factor_list(sympy.together(squared.diff(u)).as_numer_denom()[0])[1]:
        if 0 < (polynomial := sympy.Poly(factor, u)).degree() <= 2:
            found += [sympy.factor(root).xreplace(back) ** (1 / unit) for root in sympy.roots(polynomial)]
    return found


def factored(expression: Expr) -> Expr:
    """A product of factors that may hold square roots, if the expression is small enough to look for them."""
    if not _is_small(expression):
        return expression
    roots = (each.base for each in expression.atoms(sympy.Pow) if each.exp.is_Rational and each.exp.q == 2)
    squared, back = _in_squares(expression, sympy.Tuple(*roots).free_symbols)
    return sympy.factor(squared).xreplace(back)


def _is_small(expression: Expr) -> bool:
    return size(expression) <= _MAX_SIZE and len(expression.free_symbols) <= _MAX_SYMBOLS


def _in_squares(expression: Expr, names: set[Symbol]) -> tuple[Expr, dict[Symbol, Expr]]:
    """With `names` as squares and a symbol for each part that is not algebraic, and the way back."""
    opaque = [x for x in expression.atoms(sympy.Function, sympy.Pow) if not (x.is_Pow and x.exp.is_Rational)]
    stand_ins = {each: Dummy() for each in sympy.ordered(opaque)}
    named = expression.xreplace(stand_ins)
    roots = {each: Dummy(positive=True) for each in sympy.ordered(names) if each.is_positive}
    back = {root: sympy.sqrt(each) for each, root in roots.items()} | {
        x: each for each, x in stand_ins.items()
    }
    return named.xreplace({each: root**2 for each, root in roots.items()}), back
