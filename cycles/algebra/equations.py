"""Solving an equation for one unknown, and calculus, in the few shapes that have a closed form."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

import sympy
from sympy import Expr, LambertW, Symbol, exp, log

from cycles.algebra.symbols import size, symbols_in
from cycles.errors import InputError

ONE = sympy.S.One
MAX_DERIVATIVE_SIZE = 50_000  # The time that a law takes goes with this, and not with the length of its text.


@lru_cache(maxsize=2**12)
def parts(expression: Expr, marker: Symbol | type) -> Mapping[Expr, Expr]:
    """{factor: coefficient} whose products sum to `expression`. Only the factors hold `marker`."""
    found: dict[Expr, Expr] = defaultdict(lambda: sympy.S.Zero)
    for term in sympy.Add.make_args(expression):
        factors = sympy.Mul.make_args(term)
        marked = [factor for factor in factors if factor.has(marker)]
        coefficient = sympy.Mul(*(factor for factor in factors if factor not in marked))
        sums = [factor for factor in marked if factor.is_Add]
        if len(sums) != 1:
            found[sympy.Mul(*marked)] += coefficient
            continue
        others = sympy.Mul(*(factor for factor in marked if not factor.is_Add))
        for factor, inner in parts(sums[0], marker).items():
            found[factor * others] += coefficient * inner
    return {factor: coefficient for factor, coefficient in found.items() if coefficient != 0}


@lru_cache(maxsize=2**12)
def isolate(zero: Expr, x: Symbol) -> list[Expr]:
    """Candidates for the x > 0 that makes `zero` vanish; none if the shape is not a known one."""
    terms = dict(parts(zero, x))
    constant = terms.pop(ONE, sympy.S.Zero)
    if set(terms) == {x, log(x)}:
        scale = terms[log(x)] / terms[x]
        return [scale * LambertW(exp(-constant / terms[log(x)]) / scale, k, evaluate=False) for k in (0, -1)]
    if len(terms) == 2 and constant == 0:
        (first, first_weight), (second, second_weight) = terms.items()
        return _invert(sympy.powsimp(first / second), -second_weight / first_weight, x)
    if len(terms) == 1:
        ((factor, weight),) = terms.items()
        return _invert(factor, -constant / weight, x)
    return []


def _invert(factor: Expr, value: Expr, x: Symbol) -> list[Expr]:
    if factor == x:
        return [value]
    if factor.is_Pow and not factor.exp.has(x):
        return isolate(factor.base - value ** (1 / factor.exp), x)
    if isinstance(factor, log):
        return isolate(factor.args[0] - exp(value), x)
    return []


@lru_cache(maxsize=2**12)
def derivative(expression: Expr, x: Symbol) -> Expr:
    """As `expression.diff(x)`, which spends most of its time on asking whether each part is zero."""
    if size(found := _derivative(expression, x)) > MAX_DERIVATIVE_SIZE:
        raise InputError(
            f"A law or substance is too long: its derivative has more than {MAX_DERIVATIVE_SIZE:,} nodes."
        )
    return found


def _derivative(expression: Expr, x: Symbol) -> Expr:
    if x not in symbols_in(expression):
        return sympy.S.Zero
    if expression.is_Add:
        return sympy.Add(*(derivative(term, x) for term in expression.args))
    if expression.is_Mul:
        factors = expression.args
        return sympy.Add(
            *(
                sympy.Mul(*factors[:i], derivative(each, x), *factors[i + 1 :])
                for i, each in enumerate(factors)
                if x in symbols_in(each)
            )
        )
    if expression.is_Pow and x not in symbols_in(expression.exp):
        return sympy.Mul(expression, expression.exp * derivative(expression.base, x), 1 / expression.base)
    if isinstance(expression, log):
        return derivative(expression.args[0], x) / expression.args[0]
    if isinstance(expression, exp | sympy.sinh | sympy.cosh | sympy.tanh):
        return expression.fdiff() * derivative(expression.args[0], x)
    return ONE if expression == x else expression.diff(x)


def antiderivative(rate: Expr, x: Symbol) -> Expr | None:
    """The integral of a sum of powers and exponentials of x > 0; None for any other shape."""
    found = sympy.S.Zero
    for factor, weight in parts(sympy.expand_power_base(rate), x).items():
        base, exponent = sympy.powsimp(factor, force=True).as_base_exp()
        if factor == ONE or (base == x and not exponent.has(x)):
            power = ONE if factor == ONE else sympy.cancel(exponent + 1)
            found += weight * (log(x) if power == 0 else x**power / power)
        elif base == sympy.E and not (growth := exponent.diff(x)).has(x):
            found += weight * factor / growth
        else:
            return None
    return found
