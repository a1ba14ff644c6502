"""The conditions under which a cycle's formulas hold."""

from collections.abc import Iterator
from typing import NamedTuple

import sympy
from sympy import Add, Expr

from cycles.algebra.symbols import Abbreviation, gamma
from cycles.processes import Path
from cycles.solving.numeric.courses import heat_rate
from cycles.solving.numeric.solution import SINGULAR
from cycles.solving.symbolic.formulas import Formulas


class Condition(NamedTuple):
    """`expression` > 0, or = 0 if `is_equation`. If `is_required`, the cycle exists nowhere else."""

    expression: Expr
    is_equation: bool = False
    is_required: bool = False

    @property
    def relation(self) -> sympy.Rel:
        """As a textbook writes it: T_h > T_c."""
        terms = Add.make_args(self.expression)
        left = Add(*(term for term in terms if term.as_coeff_Mul()[0] > 0))
        right = left - self.expression
        if self.is_equation:
            return sympy.Eq(left, right, evaluate=False)
        return (
            sympy.Lt(right, left, evaluate=False) if left.is_number else sympy.Gt(left, right, evaluate=False)
        )


def conditions(formulas: Formulas) -> list[Condition]:
    """What keeps each leg running the same way, and its heat flowing the same way, as in the example."""
    found: dict[Expr, Condition] = {}
    for expression, is_required in _signs(formulas):
        for each in _factors(formulas, expression, is_required):
            if each.is_required or each.expression not in found:
                found[each.expression] = each
    equations = (Condition(formulas.short(zero), True) for zero in _zeros(formulas) if not zero.is_number)
    return [*found.values(), *dict.fromkeys(equations)]


def guards(formulas: Formulas) -> list[Expr]:
    """Expressions that are positive wherever the formulas keep their digits."""
    found = []
    for path, described in zip(formulas.solution.paths, formulas.solution.described, strict=True):
        law = path.plan.legs[path.index].law
        found += law.guards(formulas.corners.stroke(path))
        if law == described.law and (singular := law.singularity()):
            found.append(singular[0] ** 2 - SINGULAR**2)
    return [formulas.short(each) for each in found]


def _signs(formulas: Formulas) -> Iterator[tuple[Expr, bool]]:
    """Expressions whose signs matter, each with whether the other sign is refused."""
    solution, corners = formulas.solution, formulas.corners
    for path in solution.paths:
        before, after = solution.progress(path)
        leg = path.plan.legs[path.index]
        yield corners.known(after - before), bool(leg.direction)
        if isinstance(leg.law, Path) and leg.law.heat_can_turn and not leg.law.holds and not path.is_vertical:
            for end in (path.start, path.end):
                yield corners.known(end.at(heat_rate(path.plan, path.index))), False
    for each in solution.plan.corners:
        yield corners.states[each].V - corners.substance.excluded_volume, True
        yield corners.states[each].T, True
    yield corners.known(solution.plan.corners[0].at(corners.substance.heat_capacity)), True
    if solution.regenerator:
        one, other = (solution.paths[number - 1] for number in solution.regenerator.legs)
        for first, second in ((a, b) for a in (one.start, one.end) for b in (other.start, other.end)):
            yield corners.known(first.T - second.T), False


def _factors(formulas: Formulas, expression: Expr, is_required: bool) -> Iterator[Condition]:
    algebra = formulas.algebra
    bases = [base for base in algebra.powers(expression) if not base.is_positive]
    shown = [base for base in bases if not formulas.short(base).is_number]
    for base in shown:
        largest = max(abs(algebra.value(term)) for term in Add.make_args(base))
        is_zero = abs(algebra.value(base)) <= 1e-12 * largest
        positive = _without_roots(formulas, base if algebra.value(base) >= 0 else -base)
        yield Condition(formulas.short(positive), is_zero, is_required and len(shown) == 1)
    for name in formulas.closure(expression):
        for lambert in name.meaning.atoms(sympy.LambertW) if isinstance(name, Abbreviation) else ():
            if algebra.value(lambert) < 0:
                yield Condition(lambert.args[0] + sympy.exp(-1), False, True)


def _without_roots(formulas: Formulas, positive: Expr) -> Expr:
    """x**m > y**m is x > y, as m is positive, and u x**m > v y**m is u > v (y/x)**m."""
    terms = sorted(Add.make_args(positive), key=formulas.algebra.value)
    if len(terms) != 2 or formulas.algebra.value(terms[0]) >= 0:
        return positive
    powers = formulas.algebra.powers(-terms[1] / terms[0])
    above = {base: power for base, power in powers.items() if formulas.algebra.value(power) > 0}
    below = {base: sympy.cancel(-power) for base, power in powers.items() if base not in above}
    exponents = {*above.values(), *below.values()}
    if len(exponents) != 1 or not exponents.pop().free_symbols <= {gamma}:
        whole = sympy.Mul(*(base**power for base, power in above.items() if power.is_Integer))
        return positive if whole == 1 else whole + formulas.algebra.tidy(whole * terms[0] / terms[1])
    return sympy.Mul(*above) - sympy.Mul(*below)


def _zeros(formulas: Formulas) -> Iterator[Expr]:
    """What vanishes in the example but not for all values: singular parameters, and surplus constraints."""
    solution, corners = formulas.solution, formulas.corners
    for leg, described in zip(solution.plan.legs, solution.described, strict=True):
        if leg.law != described.law and (singular := described.law.singularity()):
            yield singular[0]
    for here, constraint in solution.plan.checks:
        if constraint.quantity is not None:
            found = corners.states[here]
            left = found.P if constraint.holds == "P" else found.at(constraint.quantity)
            yield formulas.algebra.gather_logs(corners.known(left) - corners.value_of(constraint))
