"""Textbook form: one product of powers, with common factors pulled out of every sum.

General simplification is slow because it knows no signs. Here one numerical example of the cycle
supplies them, so that every base can be made positive, and every rule of powers and logarithms holds.
"""

import math
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import product

import numpy as np
import sympy
from sympy import Add, Expr, Mul, Symbol, exp, log

from cycles.algebra.equations import ONE, parts
from cycles.algebra.evaluation import Numbers, evaluate
from cycles.algebra.symbols import Abbreviation, rebuilt, size, symbols_in

Powers = dict[Expr, Expr]  # {base: exponent}

MINUS = sympy.S.NegativeOne
_MAX_TERMS = 24
_MAX_EXPONENT_SIZE = 60


class Algebra:
    """Rewrites expressions in ways that hold wherever their factors have the signs of `example`."""

    def __init__(self, example: Numbers) -> None:
        self.example = dict(example)
        self._decimals: dict[Expr, Symbol] = {}
        self._known_powers: dict[Expr, Powers] = {}
        self._known_values: dict[Expr, float] = {}
        self._known_groups: dict[Expr, Expr] = {}
        self._presented: dict[Expr, Expr] = {}

    def value(self, expression: Expr) -> float:
        """The expression's value in the example; NaN if it is not real."""
        if expression not in self._known_values:
            self._known_values[expression] = self._compute(expression)
        return self._known_values[expression]

    def _compute(self, expression: Expr) -> float:
        # Sums, products and logarithms are most of the work, and are far quicker to walk than to compile.
        if expression.is_Add or expression.is_Mul:
            return (sum if expression.is_Add else math.prod)(map(self.value, expression.args))
        if expression.is_Pow:
            return _pow(self.value(expression.base), self.value(expression.exp))
        if isinstance(expression, log):
            return math.log(argument) if (argument := self.value(expression.args[0])) > 0 else math.nan
        with np.errstate(all="ignore"):
            return float(evaluate(expression, self.example))

    def forget(self, name: Symbol) -> None:
        """Take a symbol out of the example, so that it can be given another value."""
        del self.example[name]
        self._known_values = {x: value for x, value in self._known_values.items() if not x.has(name)}
        self._known_powers = {x: powers for x, powers in self._known_powers.items() if not x.has(name)}

    def tidy(self, expression: Expr) -> Expr:
        """The canonical form, in which equal factors look equal and so cancel."""
        return _product(self.powers(expression))

    def powers(self, expression: Expr) -> Powers:
        """The expression as powers of positive bases, and of -1."""
        if expression not in self._known_powers:
            self._known_powers[expression] = self._split(expression)
        return self._known_powers[expression]

    def _split(self, expression: Expr) -> Powers:
        if expression.is_Number:
            return self._split_number(expression)
        if expression.is_Mul:
            return _merge(map(self.powers, expression.args))
        if expression.is_Pow:
            return _raise(self.powers(expression.base), self._exact(expression.exp))
        if expression.is_Add:
            return self._split_sum(expression)
        if isinstance(expression, exp):
            terms = parts(self._exact(expression.exp), log).items()
            return _merge(
                _raise(self.powers(factor.args[0]), weight)
                if isinstance(factor, log)
                else {sympy.E: plain_exponent(factor * weight)}
                for factor, weight in terms
            )
        if isinstance(expression, log):
            argument = self.tidy(expression.args[0])
            if self.value(argument) < 1:
                return {MINUS: ONE, log(self.tidy(1 / argument), evaluate=False): ONE}
            return {log(argument): ONE}
        if isinstance(expression, sympy.LambertW):
            return {sympy.LambertW(self.tidy(expression.args[0]), *expression.args[1:]): ONE}
        return {expression: ONE}

    def _split_number(self, number: Expr) -> Powers:
        if number < 0:
            return {MINUS: ONE, **self._split_number(-number)}
        if number.is_Rational:
            primes = sympy.factorrat(number, limit=1000)
            return {sympy.Integer(prime): sympy.Integer(count) for prime, count in primes.items()}
        return {self._exact(number): ONE}

    def _exact(self, expression: Expr) -> Expr:
        """Decimals would not cancel, so a symbol stands in for each until `present`."""
        decimals = expression.atoms(sympy.Float)
        for decimal in {abs(x) for x in decimals} - set(self._decimals):
            self._decimals[decimal] = _stand_in(decimal)
            self.example[self._decimals[decimal]] = float(decimal)
        return expression.xreplace({x: sympy.sign(x) * self._decimals[abs(x)] for x in decimals})

    def _split_sum(self, total: Expr) -> Powers:
        terms = [term for term in map(self.powers, total.args) if sympy.S.Zero not in term]
        bases = {base for term in terms for base in term} - {MINUS}
        least = {
            base: min((term.get(base, sympy.S.Zero) for term in terms), key=self.value) for base in bases
        }
        divisor = _raise(least, MINUS)
        terms = [_merge([term, divisor]) for term in terms]
        rest = Add(*map(_product, terms))
        if not rest.is_Add or len(rest.args) < len(terms):
            return _merge([least, self.powers(rest)])
        as_it_is = {MINUS: ONE, -rest: ONE} if self.value(rest) < 0 else {rest: ONE}
        opened = _multiplied_out(terms)
        options = [as_it_is] if opened in (None, rest) else [as_it_is, self.powers(opened)]
        options += self._by_grouping(rest)
        return _merge([least, min(options, key=lambda option: sum(map(size, option)))])

    def _by_grouping(self, total: Expr) -> list[Powers]:
        """a (x - 1) + b x - b as (a + b) (x - 1), where b stands for a number that would else show twice."""
        names = {x for x in symbols_in(total) if isinstance(x, Abbreviation | sympy.Dummy)}
        for term in total.args if names and len(total.args) == 3 else ():
            brackets = [x for x in Mul.make_args(term) if x.has(Add)]
            if len(brackets) != 1 or not (bracket := brackets[0]).is_Add:
                continue
            others = total - term
            for ratio in (others.args[0] / x for x in bracket.args):
                if ratio.as_coeff_Mul()[1] in names and Add(*(ratio * x for x in bracket.args)) == others:
                    weight = Mul(*(x for x in term.args if x != bracket))
                    return [_merge([self.powers(weight + ratio), self.powers(bracket)])]
        return []

    def shared_factor(self, terms: Iterable[Expr]) -> Expr:
        """The product of the powers that most of the terms hold."""
        split = [self.powers(term) for term in terms]
        counts = Counter(power for term in split for power in term.items() if power[0] != MINUS)
        return _product(dict(power for power, count in counts.items() if 2 * count > len(split)))

    def sum_over(self, terms: Iterable[Expr], divisor: Expr) -> Expr:
        """The sum of each term over `divisor`, with no common denominator formed."""
        return Add(*(self.tidy(term / divisor) for term in terms))

    def split_logs(self, expression: Expr) -> dict[Expr, Expr]:
        """As `parts`, with each logarithm split until it holds one base."""
        found: dict[Expr, Expr] = {}
        for factor, weight in parts(expression, log).items():
            bases = self.powers(factor.args[0]) if isinstance(factor, log) else None
            split = {factor: ONE} if bases is None else {log(base): power for base, power in bases.items()}
            for part, power in split.items():
                found[part] = found.get(part, sympy.S.Zero) + weight * power
        return {part: tidied for part, weight in found.items() if (tidied := self.tidy(weight)) != 0}

    def gather_logs(self, expression: Expr) -> Expr:
        """The canonical form, with c log(x) - c log(y) written as c log(x/y)."""
        split = self.split_logs(expression)
        rest = Add(*(part * weight for part, weight in split.items() if not isinstance(part, log)))
        logs = {part.args[0]: weight for part, weight in split.items() if isinstance(part, log)}
        while logs:
            unit = min(logs.values(), key=lambda weight: abs(self.value(weight)))
            ratios = {base: ratio for base in logs if (ratio := self.tidy(logs[base] / unit)).is_Rational}
            rest += unit * log(_product(ratios))
            logs = {base: weight for base, weight in logs.items() if base not in ratios}
        return self.tidy(rest)

    def present(self, expression: Expr) -> Expr:
        """For a reader: x**m * y**-m becomes (x/y)**m, and the decimals are back."""
        if expression not in self._presented:
            grouped = self._grouped(expression)
            restored = grouped.xreplace({y: x for x, y in self._decimals.items()})
            self._presented[expression] = without_shared_decimals(restored)
        return self._presented[expression]

    def _grouped(self, expression: Expr) -> Expr:
        if expression not in self._known_groups:
            inner = rebuilt(expression, self._grouped)
            self._known_groups[expression] = self._group_powers(inner) if inner.is_Mul else inner
        return self._known_groups[expression]

    def _group_powers(self, term: Expr) -> Expr:
        groups: dict[Expr, list[tuple[Expr, Expr]]] = {}
        for factor in term.args:
            if factor.is_Pow and not factor.exp.is_Integer:
                sign = 1 if self.value(factor.exp) > 0 else -1
                groups.setdefault(plain_exponent(sign * factor.exp), []).append((factor, factor.base**sign))
        shared = {exponent: group for exponent, group in groups.items() if len(group) > 1}
        if not shared:
            return _with_tanh(term)
        taken = {factor for group in shared.values() for factor, _ in group}
        joined = (Mul(*(base for _, base in group)) ** exponent for exponent, group in shared.items())
        return _with_tanh(Mul(*(factor for factor in term.args if factor not in taken), *joined))


@lru_cache(maxsize=2**12)
def _stand_in(decimal: Expr) -> Symbol:
    """Named by its value, so that the order of a formula's terms owes nothing to earlier derivations."""
    return sympy.Dummy(repr(float(decimal)), positive=True)


def _with_tanh(term: Expr) -> Expr:
    """sinh(x)/cosh(x) as tanh(x)."""
    factors = Mul.make_args(term)
    for angle in (x.args[0] for x in factors if isinstance(x, sympy.sinh)):
        if 1 / sympy.cosh(angle) in factors:
            term *= sympy.tanh(angle) * sympy.cosh(angle) / sympy.sinh(angle)
    return term


@lru_cache(maxsize=2**15)
def without_shared_decimals(expression: Expr) -> Expr:
    """y/(2.5 x - 2.5) as 0.4 y/(x - 1)."""
    term = rebuilt(expression, without_shared_decimals)
    if not term.is_Mul:
        return term
    factors = []
    for factor in term.args:
        base, power = factor.as_base_exp()
        weights = [x.as_coeff_Mul() for x in base.args] if base.is_Add else []
        if len(shared := {abs(x) for x, _ in weights}) == 1 and (decimal := shared.pop()).is_Float:
            factors += [decimal**power, Add(*(sympy.sign(x) * rest for x, rest in weights)) ** power]
        else:
            factors.append(factor)
    return term if len(factors) == len(term.args) else Mul(*factors)


def _pow(base: float, exponent: float) -> float:
    try:
        return math.pow(base, exponent)
    except (ValueError, OverflowError):
        return math.nan


@lru_cache(maxsize=2**12)
def plain_exponent(exponent: Expr) -> Expr:
    """As one fraction in lowest terms, so that equal exponents look equal."""
    if exponent.is_Atom or size(exponent) > _MAX_EXPONENT_SIZE:
        return exponent
    has_fraction = any(
        not power.base.is_Number and power.exp.is_negative for power in exponent.atoms(sympy.Pow)
    )
    if not has_fraction:
        return sympy.expand_mul(exponent)
    _, (above, below) = sympy.sring(exponent.as_numer_denom())  # Quicker than `sympy.cancel`.
    above, below = above.cancel(below)
    return above.as_expr() / below.as_expr()


def _merge(factors: Iterable[Powers]) -> Powers:
    merged: Powers = {}
    for powers in factors:
        for base, exponent in powers.items():
            merged[base] = plain_exponent(merged[base] + exponent) if base in merged else exponent
    if MINUS in merged and merged[MINUS].is_Integer:
        merged[MINUS] %= 2
    return {base: exponent for base, exponent in merged.items() if exponent != 0}


def _raise(powers: Powers, exponent: Expr) -> Powers:
    return _merge([{base: plain_exponent(power * exponent) for base, power in powers.items()}])


def _product(powers: Powers) -> Expr:
    return Mul(*(base**exponent for base, exponent in powers.items()))


def _multiplied_out(terms: list[Powers]) -> Expr | None:
    """The sum with its brackets opened, unless that takes too many terms."""
    brackets = [[base for base, power in term.items() if base.is_Add and power == 1] for term in terms]
    if not any(brackets) or sum(math.prod(len(base.args) for base in row) for row in brackets) > _MAX_TERMS:
        return None
    opened = []
    for term, row in zip(terms, brackets, strict=True):
        outside = _product({base: power for base, power in term.items() if base not in row})
        opened += [Mul(outside, *choice) for choice in product(*(base.args for base in row))]
    return Add(*opened)
