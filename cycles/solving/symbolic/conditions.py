"""The conditions under which a cycle's formulas hold."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import sympy
from sympy import Add, Expr

from cycles.algebra.canonical_form import MINUS, plain_exponent
from cycles.algebra.symbols import Abbreviation, R, V, gamma
from cycles.processes import Path
from cycles.solving.numeric.courses import heat_rate, is_duct
from cycles.solving.numeric.loops import SINGULAR
from cycles.solving.numeric.solution import Solution
from cycles.solving.symbolic.formulas import AT_RESERVOIRS, Formulas


class Condition(NamedTuple):
    """`expression` > 0, or = 0 if `is_equation`. If `is_required`, the cycle exists nowhere else."""

    expression: Expr
    is_equation: bool = False
    is_required: bool = False

    def relation(self, is_strict: bool = True) -> sympy.Rel:
        """As a textbook writes it: T_h > T_c."""
        terms = Add.make_args(self.expression)
        left = Add(*(term for term in terms if term.as_coeff_Mul()[0] > 0))
        right, sign = left - self.expression, "==" if self.is_equation else ">" if is_strict else ">="
        written = sympy.Rel(left, right, sign, evaluate=False)
        return written.reversed if left.is_number and not self.is_equation else written


class _Margin(NamedTuple):
    """An expression that has the `sign` in the example. With no sign given, its value shows it."""

    expression: Expr
    is_required: bool
    sign: int = 0


def kind_of(solution: Solution, quantity: str) -> str:
    """The total whose cases are also this one's."""
    if quantity in AT_RESERVOIRS:
        return "entropy_generated"
    has_own = quantity == "mean_effective_pressure" or (
        quantity == "back_work_ratio" and loose_shafts(solution)
    )
    return quantity if has_own else "efficiency"


def loose_shafts(solution: Solution) -> list[int]:
    """The legs, from 0, that may give or take shaft work whichever way they run, as a straight line may."""
    return [i for i, x in enumerate(solution.paths) if x.law.has_shaft and not (x.law.holds or x.law.ideal)]


def conditions(formulas: Formulas, quantity: str = "efficiency") -> list[Condition]:
    """What keeps each leg running the same way, and its heat flowing the same way, as in the example."""
    if (kind := kind_of(formulas.solution, quantity)) not in formulas.conditions:
        with np.errstate(all="ignore"):
            formulas.conditions[kind] = _conditions(formulas, list(_all_margins(formulas, quantity)))
    return formulas.conditions[kind]


def _all_margins(formulas: Formulas, quantity: str) -> Iterator[_Margin]:
    yield from _margins(formulas)
    yield from _at_reservoirs(formulas, quantity in AT_RESERVOIRS)
    if quantity in AT_RESERVOIRS and not all(leg.direction for leg in formulas.solution.description.legs):
        yield _Margin(formulas.work, False)
    if quantity == "mean_effective_pressure":
        yield from _sweep_margins(formulas)
    if quantity == "back_work_ratio":
        yield from (
            _Margin(formulas.leg_shaft_work(index), False) for index in loose_shafts(formulas.solution)
        )


def _sweep_margins(formulas: Formulas) -> Iterator[_Margin]:
    """What keeps the least and the greatest volume where they are. They lie where the piston turns."""
    moves = [(x.start, np.sign(x.change(V))) for x in formulas.solution.paths if not x.is_vertical]
    extremes = dict(zip((1, -1), formulas.solution.extreme_corners(), strict=True))
    for (_, before), (here, way) in zip(moves[-1:] + moves[:-1], moves, strict=True):
        if way != before and (gap := formulas.corners.known(here.V - extremes[way].V)) != 0:
            yield _Margin(gap, False, int(way))


def is_plainly_one_case(formulas: Formulas, quantity: str) -> bool:
    """Whether every condition is required, which is far quicker to see than what the conditions are."""
    margins = _all_margins(formulas, quantity)
    laws = zip(formulas.solution.paths, formulas.solution.description.legs, strict=True)
    is_regular = all(path.law == leg.law for path, leg in laws)
    return is_regular and all(each.is_required for each in margins) and _has_fixed_corners(formulas)


def _has_fixed_corners(formulas: Formulas) -> bool:
    """A leg with losses that may turn round moves the corners, and with them all that is required."""
    return all(
        path.plan.legs[path.index].direction
        or not (path.law.ideal or path.plan.path(path.index, path.start).sense)
        for path in formulas.solution.paths
    )


def _conditions(formulas: Formulas, margins: list[_Margin]) -> list[Condition]:
    """The margins without the factors whose sign an earlier one settles, and what the closed forms need."""
    is_fixed = _has_fixed_corners(formulas)
    split = [(margin, _factors(formulas, margin.expression)) for margin in margins]
    settled: set[Expr] = set()
    found: dict[Expr, Condition] = {}
    for margin, factors in sorted(split, key=lambda each: (not each[0].is_required, len(each[1]))):
        if left := [each for each in factors if each not in settled]:
            condition = _condition(formulas, margin, sympy.Mul(*left))
            is_required = margin.is_required and is_fixed
            found.setdefault(condition.expression, condition._replace(is_required=is_required))
            settled.update(left if len(left) == 1 and not condition.is_equation else [])
    used = formulas.closure(sympy.Tuple(*(margin.expression for margin in margins)))
    for name in sorted((name for name in used if isinstance(name, Abbreviation)), key=str):
        for lambert in name.meaning.atoms(sympy.LambertW):
            if formulas.algebra.value(lambert) < 0:
                found[lambert] = Condition(lambert.args[0] + sympy.exp(-1), False, is_fixed)
    equations = (Condition(formulas.short(x), True, y) for x, y in _zeros(formulas) if formulas.depends_on(x))
    return [*found.values(), *dict.fromkeys(equations)]


def _factors(formulas: Formulas, expression: Expr) -> list[Expr]:
    """The factors whose sign the user's symbols could change."""
    powers = formulas.algebra.powers(expression).items()
    return [
        x for x, power in powers if formulas.depends_on(x) - {R} and not (x.is_nonnegative or power.is_even)
    ]


def _condition(formulas: Formulas, margin: _Margin, factor: Expr) -> Condition:
    algebra = formulas.algebra
    is_zero = abs(algebra.value(factor)) <= 1e-12 * max(abs(algebra.value(x)) for x in Add.make_args(factor))
    if is_zero and margin.sign:
        is_negated = MINUS in algebra.powers(margin.expression)
        return Condition(formulas.short(margin.sign * (-factor if is_negated else factor)))
    positive = _without_roots(formulas, factor if algebra.value(factor) >= 0 else -factor)
    return Condition(formulas.short(positive), is_zero)


def guards(formulas: Formulas) -> list[Expr]:
    """Expressions that are positive wherever the formulas keep their digits and need no further check."""
    found, solution = [], formulas.solution
    is_limited = solution.description.reservoirs and solution.description.reservoirs.uses
    for path, described in zip(solution.paths, solution.description.legs, strict=True):
        stroke = formulas.corners.stroke(path)
        found += path.law.guards(stroke)
        if path.law == described.law and (singular := path.law.singularity()):
            found.append(singular[0] ** 2 - SINGULAR**2)
        if is_limited and path.may_peak and isinstance(path.law, Path):  # T keeps rising, or keeps falling.
            slope = path.law.slope(stroke)
            found.append(stroke.start.at(slope) * stroke.end.at(slope))
        if stroke.substance.is_tabulated:  # These are NaN outside the fluid's range.
            found += [stroke.start.T, stroke.start.V]
            found += [] if path.chart and not (solution.exchange or path.law.straight_in) else [sympy.S.Zero]
    return [formulas.short(each) for each in found + [sympy.S.Zero] * len(solution.description.joints)]


def _margins(formulas: Formulas) -> Iterator[_Margin]:
    """What keeps each corner possible, and each leg, its heat and the regenerator's running as they do."""
    solution, corners = formulas.solution, formulas.corners
    for path in solution.paths:
        (before, after), law, gas = path.progress(), path.law, path.plan.substance
        yield _Margin(corners.known(after - before), bool(path.plan.legs[path.index].direction))
        if isinstance(law, Path) and law.heat_can_turn and not law.holds and not path.is_vertical:
            for end in (path.start, path.end):
                yield _Margin(corners.known(end.at(heat_rate(path.plan, path.index))), False)
        if is_duct(law):
            yield _Margin(1 - corners.state(path.end).P / corners.state(path.start).P, True, 1)
        if not gas.is_tabulated:
            yield _Margin(corners.state(path.start).V - gas.excluded_volume, True)
            yield _Margin(corners.state(path.start).T, True)
            if path.index == 0:
                yield _Margin(corners.known(path.start.at(gas.heat_capacity)), True)
    if exchange := solution.exchange:
        for side in exchange.sides:
            spare = side.whole.sign * formulas.heat(side.whole) - formulas.regenerated
            if side is exchange.exhausted:
                spare = formulas.asked_of_regenerator - formulas.feedback * formulas.regenerated
            yield _Margin(spare, False, 1)
        taken, given = map(formulas.heat, exchange.reaches)
        if formulas.algebra.tidy(taken + given) != 0:
            yield _Margin((taken + given) * taken, False, 1 if exchange.limiting else -1)


def _at_reservoirs(formulas: Formulas, is_asked: bool) -> Iterator[_Margin]:
    """What keeps each stretch within stated reservoirs and, if that `is_asked` about, with the same one."""
    solution = formulas.solution
    if not (is_asked or (solution.description.reservoirs and solution.description.reservoirs.uses)):
        return
    contact, (hot, cold) = solution.contact, formulas.reservoirs
    is_stated = None not in (contact.stated.hot, contact.stated.cold)
    yield _Margin(hot - cold, is_stated, 1)
    for stretch in contact.at_hot + contact.at_cold:
        path, way = stretch.path, stretch.sign
        (limit, other), stated = (hot, cold)[::way], contact.stated.hot if way > 0 else contact.stated.cold
        is_whole = (path.start, path.end) == path.plan.ends(path.index)
        is_required = stated is not None and is_whole and bool(path.plan.legs[path.index].direction)
        for level in (formulas.corners.state(each).T for each in (path.start, path.end)):
            if stated is not None or is_asked:
                yield _Margin(limit - level, is_required, way)
            if is_asked:
                yield _Margin(level - other, False, 1 if stretch in contact.at_hot else -1)


def _without_roots(formulas: Formulas, positive: Expr) -> Expr:
    """x**m > y**m is x > y, as m is positive, and u x**m > v y**m is u > v (y/x)**m."""
    terms = sorted(Add.make_args(positive), key=formulas.algebra.value)
    if len(terms) != 2 or formulas.algebra.value(terms[0]) >= 0:
        return positive
    powers = formulas.algebra.powers(-terms[1] / terms[0])
    above = {base: power for base, power in powers.items() if formulas.algebra.value(power) > 0}
    below = {base: plain_exponent(-power) for base, power in powers.items() if base not in above}
    exponents = {*above.values(), *below.values()}
    if len(exponents) != 1 or any(x.name != gamma.name for x in exponents.pop().free_symbols):
        whole = sympy.Mul(*(base**power for base, power in above.items() if power.is_Integer))
        return positive if whole == 1 else whole + formulas.algebra.tidy(whole * terms[0] / terms[1])
    return sympy.Mul(*above) - sympy.Mul(*below)


def _zeros(formulas: Formulas) -> Iterator[tuple[Expr, bool]]:
    """What vanishes in the example but not for all values: singular parameters, and surplus constraints."""
    solution, corners = formulas.solution, formulas.corners
    for path, described in zip(solution.paths, solution.description.legs, strict=True):
        if path.law != described.law and (singular := described.law.singularity()):
            yield singular[0], False
    for here, constraint in (check for plan in solution.plans for check in plan.checks):
        if constraint.quantity is not None:
            is_pressure = constraint.holds == "P"
            left = corners.state(here).P if is_pressure else corners.known(here.at(constraint.quantity))
            yield formulas.algebra.gather_logs(left - corners.value_of(constraint)), True
