"""A cycle's solution in numbers and in formulas."""

import math
import random
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

import numpy as np
from sympy import Expr, Symbol

from cycles.algebra.evaluation import evaluate
from cycles.algebra.stationary import factored
from cycles.algebra.symbols import Abbreviation, T, V
from cycles.errors import InputError, unknown_name
from cycles.inputs.parameters import Parameter
from cycles.solving.description import MAX_LEGS
from cycles.solving.numeric.examples import find_example, is_chosen, oddness
from cycles.solving.numeric.limits import moved
from cycles.solving.numeric.solution import Solution
from cycles.solving.statement import Statement
from cycles.solving.symbolic.cases import (
    Case,
    TooManyCases,
    cases_of,
    explore,
    explored,
    is_main,
    open_conditions,
    piecewise,
)
from cycles.solving.symbolic.conditions import kind_of
from cycles.solving.symbolic.formulas import QUANTITIES, Formulas
from cycles.substances import Fluid
from cycles.trace import Trace

__all__ = ["MAX_LEGS", "AnyProblem", "Problem"]
_Kept = TypeVar("_Kept")
AnyProblem = TypeVar("AnyProblem", bound="Problem")
_MISSING = {
    "cop_cooling": "lifts no heat, so it has no cop_cooling. Reverse it, or give it values or an example",
    "cop_heating": "lifts no heat, so it has no cop_heating. Reverse it, or give it values or an example",
    "back_work_ratio": "has no back_work_ratio, which belongs to an engine with a turbine and flow = true",
    "mean_effective_pressure": "has several loops, and so no mean_effective_pressure",
}


class Problem(Statement):
    """A stated cycle with its numbers and formulas, each worked out when it is first asked for."""

    @cached_property
    def solution(self) -> Solution:
        """The numbers of the loop, with example values for the free symbols."""
        if isinstance(self._closing, InputError):
            raise self._closing
        if not (unset := {name: self.declared[name] for name in self.free}):
            return self.solve_at({})
        found = [find_example(self.solve_at, unset, self.example, self._narrow)]
        if not is_chosen(found[0], unset, self.example) and any(oddness(found[0])):
            with suppress(TooManyCases):
                for case in explored([Formulas(found[0])], self.solve_at, self._varied(unset), "efficiency"):
                    found.append(case.solution)
                    if not any(oddness(case.solution)):
                        break
        return min(found, key=oddness) if len(found) > 1 else found[0]

    @cached_property
    def full_solution(self) -> Solution:
        """The `solution`, or one close by in which a leg that the values shrink to nothing has a length."""
        return moved(self.solution, self._exactly_at)[0]

    @cached_property
    def formulas(self) -> Formulas:
        """The working behind the totals, in which every leg has its place."""
        return Formulas(self.full_solution)

    def _varied(self, names: Iterable[str]) -> dict[Symbol, Parameter]:
        constants = {name for each in self.circuits for name in each.substance.values}
        return {self.solver_symbols[name]: self.declared[name] for name in names if name not in constants}

    def cases(self, quantity: str = "efficiency") -> list[Case]:
        """The formulas of a total with where each holds, that of the cycle's own values first."""
        self._check_quantity(quantity)
        return self._once(("cases", quantity), lambda: self._cases(quantity))

    def _cases(self, quantity: str) -> list[Case]:
        found, is_complete = self._explored(self._kind(quantity))
        having = [each for each in found if quantity in each.solution.quantities]
        own, *others = cases_of(having, is_complete, quantity)
        return [own._replace(expression=self.derived(quantity)), *others]

    def _kind(self, quantity: str) -> str:
        kind = kind_of(self.full_solution, quantity)
        return kind if kind in self.solution.quantities else quantity

    def _explored(self, kind: str) -> tuple[list[Formulas], bool]:
        def search() -> tuple[list[Formulas], bool]:
            known = [self.formulas] if is_main(self.formulas, kind) else self._explored("efficiency")[0]
            return explore(known, self.solve_at, self._varied(self.symbols), kind)

        return self._once(("explored", kind), search)

    def _once(self, key: tuple[str, str], compute: Callable[[], _Kept]) -> _Kept:
        """What `compute` gives, kept under `key` for as long as the cycle lives."""
        kept = vars(self).setdefault("_kept", {})
        return kept[key] if key in kept else kept.setdefault(key, compute())

    def evaluate(self) -> Solution:
        """The numbers `efficiency`, `work`, `heat_in`, `states` and `legs`. Every symbol needs a value."""
        self.require_values(self.free)
        return self.solution

    def derived(self, quantity: str) -> Expr:
        """One of the loop's totals in its own case, in the canonical form of `formulas`."""
        self._check_quantity(quantity)
        return self._once(("derived", quantity), lambda: self._derived(quantity))

    def _derived(self, quantity: str) -> Expr:
        """With each optimum put in, and the square roots that those bring gathered."""
        with np.errstate(all="ignore"):
            found = getattr(self.formulas, quantity)
            names = {x: x.meaning for x in found.atoms(Abbreviation) if x.name in self.tied}
            if not names:
                return found
            product = factored(at_optimum := found.xreplace(names))
            tidy = self.formulas.algebra.tidy
            return min(tidy(product), at_optimum, product, 1 - tidy(1 - product), key=self.formulas.length)

    def _check_quantity(self, quantity: str) -> None:
        if quantity not in QUANTITIES:
            raise unknown_name("quantity", quantity, QUANTITIES)
        if quantity not in self.solution.quantities:
            reason = _MISSING.get(quantity, f"states no reservoirs, so it has no {quantity}")
            raise InputError(f"The {self.name} cycle {reason}.")

    def expression(self, quantity: str = "efficiency") -> Expr:
        """A total in plain symbols. With several cases it is a Piecewise, which is NaN outside them all."""
        return self._once(("expression", quantity), lambda: piecewise(self.cases(quantity)))

    def formula(self, quantity: str = "efficiency") -> Expr | None:
        """The closed form of a total in the user's own symbols, or None if there is none."""
        if not self.formulas.is_closed(self.derived(quantity)):
            return None
        return self.expression(quantity) if all(each.is_closed for each in self.cases(quantity)) else None

    def value(self, quantity: str = "efficiency") -> float | None:
        """The number of a total in SI, or None while it depends on a symbol that has no value.

        A symbol that decides which case holds is one such, as where it can turn a leg round.

        >>> from cycles import named
        >>> otto = named("otto", r=4, gamma=1.5)
        >>> round(otto.value("efficiency"), 6), otto.value("work")
        (0.5, None)
        """
        self._check_quantity(quantity)
        value = float(getattr(self.solution, quantity))
        is_fixed = not self.free or self._stays(quantity, value) or self.determines(self.derived(quantity))
        return value if is_fixed and self._holds_in_every_case(quantity, value) else None

    def _holds_in_every_case(self, quantity: str, value: float) -> bool:
        """Whether a total is known to have this value in each case that the free symbols can bring about."""
        if not self.free or (self._elsewhere and self._elsewhere.is_like(self.solution)):
            return True
        kind = self._kind(quantity)
        if all(self.determines(each.expression) for each in open_conditions(self.formulas, kind)):
            return True
        others = explored([self.formulas], self.solve_at, self._varied(self.free), kind)
        try:
            having = (each.solution for each in others if quantity in each.solution.quantities)
            return all(math.isclose(getattr(each, quantity), value, rel_tol=1e-9) for each in having)
        except TooManyCases:
            return False

    def _stays(self, quantity: str, value: float) -> bool:
        """Whether a total keeps its value as the free symbols move, which takes no formula to see."""
        other = self._elsewhere
        is_alike = other is not None and quantity in other.quantities and not other.lacks_reservoirs
        return is_alike and math.isclose(getattr(other, quantity), value, rel_tol=1e-13)

    @cached_property
    def _elsewhere(self) -> Solution | None:
        """The loop with each free symbol smaller than in `solution`, and no two by a like factor."""
        example, chance = self.solution.values, random.Random(0)
        with suppress(InputError):
            return self.solve_at({name: example[name] * chance.uniform(0.8, 0.95) for name in self.free})
        return None

    @property
    def implied(self) -> dict[str, float]:
        """The numbers that follow from the values: optima, and an amount that P, V and T at a corner fix."""
        found = dict(self.tied)
        for stated, solved in zip(self.circuits, self.description.circuits, strict=True):
            amounts = (
                x for x in (solved.substance.moles, solved.substance.mass) if isinstance(x, Abbreviation)
            )
            found |= {x.name: x for x in amounts if x.name == str(stated.substance.amount_symbol)}
        return {
            name: float(evaluate(x, self.solution.numbers)) for name, x in found.items() if self.determines(x)
        }

    def determines(self, expression: Expr) -> bool:
        """Whether the values that are set fix an expression from `formulas`."""
        return not self.free or self.needed_by(expression).isdisjoint(self.free)

    def needed_by(self, expression: Expr) -> set[str]:
        """The names of the symbols that an expression from `formulas` depends on."""
        formulas, gases = self.formulas, (each.substance for each in self.description.circuits)
        names = formulas.depends_on(expression)
        if any(isinstance(x, Fluid) and not x.has_dome for x in gases) and not formulas.has_unknowns(
            expression
        ):
            # The algebra cannot see into a table, where an ideal gas's pressure cancels.
            short, numbers = formulas.short(expression), {x: formulas.solution.numbers[x] for x in names}
            here = evaluate(short, numbers)
            there = {x: evaluate(short, numbers | {x: 1.01 * numbers[x]}) for x in names}
            names = {x for x in names if not math.isclose(there[x], here, rel_tol=1e-10)}
        return {each.name for each in names}

    @property
    def efficiency(self) -> Expr:
        """W/Q_in. Without a closed form it keeps unknowns, whose equations the cycle prints."""
        return self.expression("efficiency")

    @property
    def work(self) -> Expr:
        """The net work done by the gas in one loop."""
        return self.expression("work")

    @property
    def heat_in(self) -> Expr:
        """The integral of max(dQ, 0), less what a regenerator supplies."""
        return self.expression("heat_in")

    def trace(self, samples: int = 100) -> Trace:
        """The first loop with `samples` points on each leg, each corner among them."""
        solution, shares = self.evaluate(), np.arange(samples) / samples
        paths = solution.paths[: len(self.legs)]
        points = [path.states(shares) for path in paths] + [paths[0].states(shares[:1])]
        temperatures, volumes = map(np.concatenate, zip(*points, strict=True))
        states = {**solution.numbers, T: temperatures, V: volumes}
        return Trace(volumes, evaluate(paths[0].plan.substance.pressure, states), temperatures)
