"""Every state, leg and total of a solved cycle, each as a formula and a number."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import sympy
from sympy import Eq, Expr

from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import Abbreviation, Tabulated, plain, spelled_out
from cycles.solving.constraints import Corner
from cycles.solving.problem import Problem
from cycles.solving.symbolic.conditions import conditions
from cycles.solving.symbolic.formulas import AT_RESERVOIRS
from cycles.substances import Substance


class Quantity(NamedTuple):
    """An expression, and its number in SI once the values determine it."""

    expression: Expr
    value: float | None


class Deferred(NamedTuple):
    """A number in SI, and a function for its closed form, which a table of numbers never needs."""

    closed: Callable[[], Expr]
    value: float


Row = dict[str, Quantity]
Cells = dict[str, Deferred]


@dataclass(frozen=True, repr=False)
class Quantities:
    """`totals`, `states` and `legs` hold a Quantity in plain symbols under each name.

    Their twins whose names end in `_worked` hold the solver's own expressions, with its abbreviations.
    """

    cycle: Problem

    @property
    def efficiency(self) -> Expr:
        """The cycle's formula."""
        return self.cycle.efficiency

    @cached_property
    def totals(self) -> Row:
        """The loop's efficiency, work and heats, and whichever other totals it has."""
        return {
            name: Quantity(self.cycle.expression(name), x.value) for name, x in self.totals_worked.items()
        }

    @cached_property
    def states(self) -> list[Row]:
        """P, V, T, U, S and H at the start of each leg, and a real fluid's quality x where it has one."""
        return list(map(self._plain, self.states_worked))

    @cached_property
    def legs(self) -> list[Row]:
        """The work, heat and change of entropy of each leg, and what steady flow and reservoirs add."""
        return list(map(self._plain, self.legs_worked))

    @cached_property
    def equations(self) -> list[Eq]:
        """The equation of each leg."""
        return [
            Eq(*map(plain, map(spelled_out, each.args)), evaluate=False) for each in self.equations_worked
        ]

    @cached_property
    def conditions(self) -> list[sympy.Rel]:
        """Where the formulas of the cycle's own case hold."""
        formulas = self.cycle.formulas
        return [x._replace(expression=formulas.full(x.expression)).relation() for x in conditions(formulas)]

    def _plain(self, row: Row) -> Row:
        return {name: Quantity(self.cycle.formulas.full(x.expression), x.value) for name, x in row.items()}

    def quantity(self, expression: Expr, value: float) -> Quantity:
        """Keep the value only if it owes nothing to the examples that stand in for free symbols."""
        return Quantity(expression, float(value) + 0.0 if self.cycle.determines(expression) else None)

    @cached_property
    def totals_worked(self) -> Row:
        solution = self.cycle.solution
        names = [x for x in solution.quantities if not (x in AT_RESERVOIRS and solution.lacks_reservoirs)]
        return {name: self.quantity(self.cycle.derived(name), getattr(solution, name)) for name in names}

    @cached_property
    def states_worked(self) -> list[Row]:
        return [self.state(path.start, path.plan.substance) for path in self.cycle.solution.paths]

    def _worked(self, cells: Cells) -> Row:
        return {name: self.quantity(each.closed(), each.value) for name, each in cells.items()}

    def state(self, here: Corner, gas: Substance) -> Row:
        """The properties of any solved state, under the substance's own names."""
        return self._worked(self.state_cells(here, gas))

    def state_cells(self, here: Corner, gas: Substance) -> Cells:
        """As `state`, with each closed form left until it is asked for."""
        formulas, own, row = self.cycle.formulas, gas.coordinate, {}

        def closed(name: str, sign: int) -> Expr:
            return formulas.neat(sign * getattr(formulas.corners.state(here), name))

        for name, value in self.cycle.solution.state(here, gas)._asdict().items():
            if value is not None and (name != "H" or own.is_volume):
                sign = own.sign if name == "P" else 1
                row[own.name_of(name)] = Deferred(cache(partial(closed, name, sign)), sign * value)
        return row

    def leg_cells(self, index: int) -> Cells:
        """One row of `legs`, with each closed form left until it is asked for."""
        formulas, solution, leg = self.cycle.formulas, self.cycle.solution, self.cycle.solution.legs[index]
        path = solution.paths[index]
        row: dict[str, tuple[Callable[[int], Expr], float]] = {
            "work": (formulas.leg_work, leg.work),
            "heat": (formulas.leg_heat, leg.heat),
            "entropy_change": (partial(formulas.leg_change, name="S"), leg.entropy_change),
        }
        if self.cycle.flow:
            row["enthalpy_change"] = partial(formulas.leg_change, name="H"), leg.enthalpy_change
            row["shaft_work"] = formulas.leg_shaft_work, leg.shaft_work
        if not path.law.drives_shaft and (mass := path.plan.substance.mass) is not None:
            speed = (2 * abs(leg.enthalpy_change) / evaluate(mass, solution.numbers)) ** 0.5
            row["speed"] = formulas.leg_speed, speed
        if "entropy_generated" in self.totals_worked:
            row["entropy_generated"] = formulas.leg_generation, solution.generated_on(path)
        return {name: Deferred(cache(partial(closed, index)), value) for name, (closed, value) in row.items()}

    @cached_property
    def legs_worked(self) -> list[Row]:
        return [self._worked(self.leg_cells(index)) for index in range(len(self.cycle.solution.paths))]

    @cached_property
    def equations_worked(self) -> list[Eq]:
        return [self.cycle.formulas.leg_equation(index) for index in range(len(self.cycle.solution.paths))]

    @cached_property
    def shares_worked(self) -> list[Quantity]:
        """What each loop's work and heats are multiplied by."""
        pairs = zip(self.cycle.formulas.shares.values(), self.cycle.solution.shares.values(), strict=True)
        return [self.quantity(*pair) for pair in pairs]

    @cached_property
    def reservoirs_worked(self) -> Row:
        """The temperatures `hot` and `cold`, if any total is counted at them."""
        if self.totals_worked.keys().isdisjoint(AT_RESERVOIRS):
            return {}
        (hot, cold), contact = self.cycle.formulas.reservoirs, self.cycle.solution.nearby.contact
        return {"hot": self.quantity(hot, contact.T_h), "cold": self.quantity(cold, contact.T_c)}

    @cached_property
    def regenerator_worked(self) -> Row:
        """Its heat and the effectiveness that it attains."""
        if not (exchange := self.cycle.solution.exchange) or self.cycle.regenerator is None:
            return {}
        formulas = self.cycle.formulas
        attained = (
            formulas.attained_effectiveness if exchange.exhausted else self.cycle.regenerator.effectiveness
        )
        return {
            "heat": self.quantity(formulas.regenerated, exchange.heat),
            "effectiveness": self.quantity(attained, exchange.effectiveness),
        }

    @cached_property
    def regenerator_states(self) -> dict[str, Row]:
        """The states at its inlets and exits."""
        exchange = self.cycle.solution.exchange
        return {
            f"{stream}_{end}": self.state(here, side.whole.path.plan.substance)
            for stream, side in zip(("heated", "cooled"), exchange.sides if exchange else (), strict=False)
            for end, here in (("inlet", side.inside.start), ("exit", side.inside.end))
        }

    @cached_property
    def properties(self) -> dict[str, float | None]:
        """The number of each of a real fluid's properties that any formula, case or condition rests on."""
        cycle, formulas = self.cycle, self.cycle.formulas
        if not any(each.substance.is_tabulated for each in cycle.circuits):
            return {}
        rows: list[dict[Any, Quantity]] = [
            self.totals_worked,
            self.reservoirs_worked,
            self.regenerator_worked,
        ]
        rows += [*self.states_worked, *self.legs_worked, *self.regenerator_states.values()]
        rows += [dict(enumerate(self.shares_worked))]
        own: list[Any] = [*(x for row in rows for x in row.values()), *conditions(formulas)]
        cases = [case for name in self.totals_worked for case in cycle.cases(name)]
        others: list[Any] = [*cases, *(x for case in cases for region in case.regions for x in region)]
        found: dict[str, Tabulated] = {}
        for group in (others, own):  # Where two cases have one name, it means what it does in the own case.
            names = formulas.closure(sympy.Tuple(*(each.expression for each in group)))
            found |= {each.name: each for each in names if isinstance(each, Tabulated)}
        return {name: self._looked_up(found[name]) for name in sorted(found)}

    def _looked_up(self, name: Tabulated) -> float | None:
        """Another case's state may rest on its own unknowns, or lie outside the fluid's range."""
        formulas = self.cycle.formulas
        plain_names = {x for x in formulas.closure(name) if not isinstance(x, Abbreviation)}
        if not plain_names <= formulas.algebra.example.keys():
            return None
        value = formulas.algebra.value(name)
        return self.quantity(name, value).value if math.isfinite(value) else None

    def definitions(self, expressions: list[Expr]) -> list[Eq]:
        """The equations of the abbreviations and unknowns that these expressions rest on."""
        formulas = self.cycle.formulas
        used = sorted(formulas.closure(sympy.Tuple(*expressions)), key=str)
        sides = [(name, name.meaning) for name in used if isinstance(name, Abbreviation)]
        unknowns = (formulas.corners.unknowns[name] for name in used if name in formulas.corners.unknowns)
        sides += [equation.args for each in unknowns for equation in each.equations]
        shown = self.cycle.substance.coordinate.shown
        return [
            Eq(*(shown(formulas.short(side)) for side in pair), evaluate=False)
            for pair in dict.fromkeys(sides)
        ]
