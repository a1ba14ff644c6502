"""Every state, leg and total of a solved cycle, each as a formula and a number."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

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


Row = dict[str, Quantity]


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

    def state(self, here: Corner, gas: Substance) -> Row:
        """The properties of any solved state, under the substance's own names."""
        formulas, row = self.cycle.formulas, {}
        for name, value in self.cycle.solution.state(here, gas)._asdict().items():
            if value is not None and (name != "H" or gas.coordinate.is_volume):
                sign, form = (
                    gas.coordinate.sign if name == "P" else 1,
                    getattr(formulas.corners.state(here), name),
                )
                row[gas.coordinate.name_of(name)] = self.quantity(formulas.neat(sign * form), sign * value)
        return row

    @cached_property
    def legs_worked(self) -> list[Row]:
        formulas, solution, rows = self.cycle.formulas, self.cycle.solution, []
        for index, (path, leg) in enumerate(zip(solution.paths, solution.legs, strict=True)):
            row = {
                "work": self.quantity(formulas.leg_work(index), leg.work),
                "heat": self.quantity(formulas.leg_heat(index), leg.heat),
                "entropy_change": self.quantity(formulas.leg_change(index, "S"), leg.entropy_change),
            }
            if self.cycle.flow:
                row["enthalpy_change"] = self.quantity(formulas.leg_change(index, "H"), leg.enthalpy_change)
                row["shaft_work"] = self.quantity(formulas.leg_shaft_work(index), leg.shaft_work)
            if not path.law.drives_shaft and (mass := path.plan.substance.mass) is not None:
                speed = formulas.algebra.tidy(
                    sympy.sqrt(-2 * path.direction * row["enthalpy_change"].expression / mass)
                )
                row["speed"] = self.quantity(
                    speed, (2 * abs(leg.enthalpy_change) / evaluate(mass, solution.numbers)) ** 0.5
                )
            if "entropy_generated" in self.totals_worked:
                row["entropy_generated"] = self.quantity(
                    formulas.leg_generation(index), solution.generated_on(path)
                )
            rows.append(row)
        return rows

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
        (hot, cold), contact = (
            self.cycle.formulas.reservoirs,
            (self.cycle.solution.beside or [self.cycle.solution])[0].contact,
        )
        return {"hot": self.quantity(hot, contact.T_h), "cold": self.quantity(cold, contact.T_c)}

    @cached_property
    def regenerator_worked(self) -> tuple[Row, dict[str, Row]]:
        """Its heat and the effectiveness that it attains, and the states at its inlets and exits."""
        if not (exchange := self.cycle.solution.exchange) or self.cycle.regenerator is None:
            return {}, {}
        formulas, gas = self.cycle.formulas, exchange.sides[0].whole.path.plan.substance
        heat, attained = (
            self.quantity(formulas.regenerated, exchange.heat),
            self.cycle.regenerator.effectiveness,
        )
        states = {
            f"{stream}_{end}": self.state(here, gas)
            for stream, side in zip(("heated", "cooled"), exchange.sides, strict=True)
            for end, here in (("inlet", side.inside.start), ("exit", side.inside.end))
        }
        if exchange.exhausted:
            attained = formulas.attained_effectiveness
        return {"heat": heat, "effectiveness": self.quantity(attained, exchange.effectiveness)}, states

    def tabulated(self, expressions: list[Expr]) -> dict[str, float | None]:
        """The number of each of a real fluid's properties that these expressions rest on."""
        formulas = self.cycle.formulas
        names = [x for x in spelled_out(sympy.Tuple(*expressions)).free_symbols if isinstance(x, Tabulated)]
        return {x.name: self.quantity(x, formulas.algebra.value(x)).value for x in sorted(names, key=str)}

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
