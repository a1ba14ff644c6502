"""Where a page's formulas hold, and the formulas of the other cases."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import Any

import sympy
from sympy import Expr

from cycles.account import Block, Formula, Heading
from cycles.account.parts import WIDEST, width
from cycles.algebra.symbols import Abbreviation, Tabulated
from cycles.reporting.glossary import Glossary
from cycles.reporting.wording import as_powers
from cycles.solving.symbolic.cases import Case
from cycles.solving.symbolic.conditions import Condition, conditions

_WIDEST = 44


def own_condition(glossary: Glossary, total: str) -> Any:
    """The condition of the cycle's own case, or None if there is no other."""
    case = glossary.cycle.cases(total)[0]
    condition = case._replace(regions=case.regions[:1]).condition(lambda x: as_powers(case.formulas.short(x)))
    return None if condition == sympy.true else glossary.distinct(condition)


def requirements(glossary: Glossary, total: str) -> list[Block]:
    """The conditions that the answer's own line does not give. The long ones are said in words."""
    cycle, wording = glossary.cycle, glossary.wording
    stated = cycle.cases(total)[0].regions[0]
    limited = (
        x._replace(expression=as_powers(x.expression.xreplace(wording.limits)))
        for x in conditions(cycle.formulas)
        if x not in stated
    )
    listed = [x for x in dict.fromkeys(limited) if _can_fail(x.expression)]
    short = [x for x in listed if width(x.expression) <= _WIDEST and _has_short_names(glossary, x.expression)]
    blocks: list[Block] = [Formula(glossary.distinct(x.relation()), None, reason="holds for") for x in short]
    exchange = cycle.solution.exchange
    passing = ", and the regenerator has heat to spare" if exchange and not exchange.exhausted else ""
    words = f"These formulas hold while each leg and its heat run as in the table{passing}."
    return blocks if short == listed else [*blocks, words]


def _can_fail(margin: Expr) -> bool:
    return bool(margin.free_symbols) and not margin.rewrite([sympy.sinh, sympy.cosh], sympy.exp).is_positive


def _has_short_names(glossary: Glossary, margin: Expr) -> bool:
    """A short condition is no help if it brings lines of definitions with it."""
    names = (x for x in glossary.cycle.formulas.closure(margin) if isinstance(x, Abbreviation))
    return all(isinstance(x, Tabulated) or width(x.meaning) <= WIDEST for x in names)


def other_cases(glossary: Glossary, total: str, label: str) -> list[Block]:
    """Each with its condition."""
    _, *others = glossary.cycle.cases(total)
    blocks: list[Block] = [Heading("In other cases")] * bool(others)
    for case in others:
        write = _writer(case)
        condition = case._replace(regions=_merged(case.regions)).condition(write)
        blocks.append(
            replace(glossary.formula(label, [write(case.expression)], None, ""), condition=condition)
        )
    return blocks


def _writer(case: Case) -> Callable[[Expr], Expr]:
    """Letters stay. A case's own abbreviations could have the names of the first case's, so they go."""

    def opened(expression: Expr) -> Expr:
        names = (
            x for x in expression.atoms(Abbreviation) if not (x.meaning.is_number or isinstance(x, Tabulated))
        )
        return expression.xreplace({name: opened(name.meaning) for name in names})

    return lambda expression: opened(as_powers(case.formulas.short(expression)))


def _merged(regions: list[list[Condition]]) -> list[list[Condition]]:
    """Two regions that differ only in the sign of one condition are one, without it."""
    for first, second in combinations(regions, 2):
        differing = {x.expression for x in first} ^ {x.expression for x in second}
        if len(differing) == 2 and sympy.Add(*differing) == 0:
            rest = [x for x in regions if x is not first and x is not second]
            return _merged([[x for x in first if x.expression not in differing], *rest])
    return regions
