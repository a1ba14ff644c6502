"""Every state, leg and total of a solved cycle, each as a formula and a number."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import sympy
from sympy import Eq, Expr

from cycles.algebra.symbols import Abbreviation
from cycles.solving.problem import Problem
from cycles.solving.symbolic.conditions import conditions
from cycles.solving.symbolic.formulas import QUANTITIES


class Quantity(NamedTuple):
    """An expression from the cycle's `formulas`, and its number once the values determine it."""

    expression: Expr
    value: float | None


@dataclass(frozen=True, repr=False)
class Quantities:
    """`totals`, `states` and `legs` hold a Quantity under each name."""

    cycle: Problem

    @property
    def efficiency(self) -> Expr:
        """The cycle's formula."""
        return self.cycle.efficiency

    def quantity(self, expression: Expr, value: float) -> Quantity:
        """Keep the value only if it owes nothing to the examples that stand in for free symbols."""
        return Quantity(expression, float(value) if self.cycle.determines(expression) else None)

    @cached_property
    def totals(self) -> dict[str, Quantity]:
        """The loop's efficiency, work and heats, and its coefficients of performance if it takes work."""
        solution = self.cycle.solution
        names = [name for name in QUANTITIES if solution.is_reversed or not name.startswith("cop")]
        return {name: self.quantity(self.cycle.derived(name), getattr(solution, name)) for name in names}

    @cached_property
    def states(self) -> list[dict[str, Quantity]]:
        """P, V, T, U and S at the start of each leg."""
        formulas, solution = self.cycle.formulas, self.cycle.solution
        closed = [formulas.corners.states[corner] for corner in solution.plan.corners]
        return [
            {
                name: self.quantity(formulas.neat(getattr(forms, name)), value)
                for name, value in numbers._asdict().items()
            }
            for forms, numbers in zip(closed, solution.states, strict=True)
        ]

    @cached_property
    def legs(self) -> list[dict[str, Quantity]]:
        """The work, heat and change of entropy of each leg."""
        formulas = self.cycle.formulas
        return [
            {
                "work": self.quantity(formulas.leg_work(index), leg.work),
                "heat": self.quantity(formulas.leg_heat(index), leg.heat),
                "entropy_change": self.quantity(formulas.leg_entropy(index), leg.entropy_change),
            }
            for index, leg in enumerate(self.cycle.solution.legs)
        ]

    @cached_property
    def equations(self) -> list[Eq]:
        """The equation of each leg."""
        return [self.cycle.formulas.leg_equation(index) for index in range(len(self.cycle.legs))]

    @cached_property
    def conditions(self) -> list[sympy.Rel]:
        """Where the formulas hold."""
        return [each.relation for each in conditions(self.cycle.formulas)]

    def definitions(self, expressions: list[Expr]) -> list[Eq]:
        """The equations of the abbreviations and unknowns that these expressions rest on."""
        formulas = self.cycle.formulas
        used = sorted(formulas.closure(sympy.Tuple(*expressions)), key=str)
        unknowns = [
            formulas.corners.unknowns[name].equation for name in used if name in formulas.corners.unknowns
        ]
        abbreviations = [
            Eq(name, name.meaning, evaluate=False) for name in used if isinstance(name, Abbreviation)
        ]
        return abbreviations + [Eq(*map(formulas.short, each.args), evaluate=False) for each in unknowns]
