"""A derivation in words, formulas and tables."""

from dataclasses import dataclass

import sympy
from sympy import Expr

from cycles.account import Account, Block, Cell, Formula, Heading, Table
from cycles.account.units import shown_unit
from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import spelled_out, symbol
from cycles.reporting.quantities import Quantities, Quantity, Row
from cycles.solving.constraints import Step
from cycles.solving.symbolic.conditions import conditions
from cycles.substances import Substance
from cycles.substances.fluids import EXTENSIVE, specific_name
from cycles.substances.tables import UNITS

_UNITS = dict.fromkeys(
    ("U", "H", "work", "heat", "heat_in", "heat_out", "enthalpy_change", "shaft_work"), "J"
)
_UNITS |= dict.fromkeys(("S", "entropy_change", "entropy_generated"), "J/K")
_UNITS |= {"T": "K", "hot": "K", "cold": "K", "mean_effective_pressure": "Pa", "speed": "m/s", "power": "W"}
_LABELS = {
    "cop_cooling": "COP for cooling",
    "cop_heating": "COP for heating",
    "second_law_efficiency": "second-law efficiency",
    "back_work_ratio": "back-work ratio",
}


def account_of(derivation: Quantities, units: str, with_working: bool) -> Account:
    """The totals, what they rest on, the tables, and perhaps every step."""
    sheet, cycle = Sheet(derivation, units), derivation.cycle
    blocks = [
        *sheet.totals(),
        *sheet.notes(),
        *sheet.other_cases(),
        *sheet.definitions(with_working),
        *sheet.tables(),
    ]
    if with_working:
        blocks += [*sheet.substance(), *sheet.states(), *sheet.legs(), *sheet.loop()]
    substances = dict.fromkeys(each.substance.description for each in cycle.circuits)
    return Account(f"{cycle.name} cycle, {' and '.join(substances)}", blocks)


@dataclass(frozen=True)
class Sheet:
    """The parts of a derivation's account, in a system of `units`."""

    derivation: Quantities
    units: str

    @property
    def shown_totals(self) -> Row:
        cycle = self.derivation.cycle
        hidden = ["heat_out", *["efficiency"] * cycle.solution.is_reversed]
        hidden += ["mean_effective_pressure"] * (cycle.flow or not cycle.substance.coordinate.is_volume)
        return {name: each for name, each in self.derivation.totals_worked.items() if name not in hidden}

    def totals(self) -> list[Block]:
        blocks: list[Block] = []
        for name, each in self.shown_totals.items():
            case = self.derivation.cycle.cases(name)[0]
            condition = case._replace(regions=case.regions[:1]).condition(case.formulas.short)
            label = "net work" if name == "work" else None
            blocks.append(self._formula(name, each, label, None if condition == sympy.true else condition))
        return blocks

    def notes(self) -> list[Block]:
        cycle, totals, blocks = self.derivation.cycle, self.shown_totals, list[Block]()
        if "cop_cooling" in totals and (totals["cop_cooling"].value or 1) < 0:
            blocks.append(
                "This loop gives no net cooling: it sends more heat to the cold reservoir than it takes."
            )
        blocks += [
            Formula(f"best {name}", each, cycle.implied.get(name)) for name, each in cycle.tied.items()
        ]
        if cycle.solution.lacks_reservoirs:
            blocks.append(
                "This loop's temperatures overlap, so it has a COP only once its reservoirs are stated."
            )
        if cycle.solution.beside:
            blocks.append(
                "With these values the loop encloses nothing. Its ratios are the limits that they tend to."
            )
        if values := [
            f"{name} = {value:.10g}" for name, value in (cycle.known | cycle.implied).items() if name != "R"
        ]:
            blocks.append(f"Values, in SI: {', '.join(values)}.")
        if cycle.free:
            blocks.append(f"Free, with no value set: {', '.join(cycle.free)}.")
        if any(
            not cycle.formulas.is_closed(x.expression) or spelled_out(x.expression).has(sympy.Integral)
            for x in totals.values()
        ):
            blocks.append("Some of this has no closed form. Values come from root finding and quadrature.")
        blocks += [
            self._formula(x, each, f"{x} reservoir") for x, each in self.derivation.reservoirs_worked.items()
        ]
        for number, share in enumerate(self.derivation.shares_worked if cycle.joined else (), 1):
            blocks.append(self._formula("share", share, f"share of loop {number}"))
        return blocks

    def other_cases(self) -> list[Block]:
        name = next(iter(self.shown_totals))
        _, *others = self.derivation.cycle.cases(name)
        label = _LABELS.get(name, name)
        blocks: list[Block] = [Heading("In other cases")] * bool(others)
        for case in others:
            # Its abbreviations could have the names of the first case's.
            write = case.formulas.full
            blocks.append(Formula(label, write(case.expression), condition=case.condition(write)))
        return blocks

    def definitions(self, with_working: bool) -> list[Block]:
        derivation, formulas = self.derivation, self.derivation.cycle.formulas
        rows = (
            *derivation.states_worked,
            *derivation.legs_worked,
            *derivation.regenerator_worked[1].values(),
        )
        used = [
            each.expression
            for row in (self.shown_totals, derivation.regenerator_worked[0])
            for each in row.values()
        ]
        used += [x.expression for row in rows for x in row.values() if with_working or x.value is None]
        holds = [each.relation() for each in conditions(formulas)]
        blocks: list[Block] = []
        if definitions := derivation.definitions([*used, *derivation.equations_worked, *holds]):
            blocks += [Heading("Where"), *(Formula(each.lhs, each.rhs) for each in definitions)]
        return blocks + [Heading("This holds for")] * bool(holds) + [Formula(each, None) for each in holds]

    def tables(self) -> list[Block]:
        """The states and the legs of each loop, and the regenerator."""
        derivation, cycle, blocks = self.derivation, self.derivation.cycle, list[Block]()
        hidden = (
            "work" if cycle.flow else ""
        )  # In steady flow, the integral of P dV is not what a machine gives.
        for number, plan in enumerate(cycle.solution.plans, 1):
            own = slice(plan.first, plan.first + len(plan.legs))
            numbers, which = (
                list(range(own.start + 1, own.stop + 1)),
                f" of loop {number}" * bool(cycle.joined),
            )
            legs: dict[str, list] = {
                "leg": numbers,
                "process": self._leg_names()[own],
                "equation": derivation.equations_worked[own],
            }
            rows = [
                {name: x for name, x in row.items() if name != hidden} for row in derivation.legs_worked[own]
            ]
            blocks += [
                Heading(f"States{which}"),
                self._table({"corner": numbers}, derivation.states_worked[own], plan.substance),
                Heading(f"Legs{which}, with their {'shaft work' if cycle.flow else 'work'} and heat"),
                self._table(legs, rows, plan.substance),
            ]
        if exchange := cycle.solution.exchange:
            figures, states = derivation.regenerator_worked
            places = [
                f"leg {side.whole.path.number} {end}" for side in exchange.sides for end in ("inlet", "exit")
            ]
            blocks += [Heading("Regenerator"), *(self._formula(*each) for each in figures.items())]
            blocks.append(
                self._table(
                    {"at": places}, list(states.values()), exchange.sides[0].whole.path.plan.substance
                )
            )
        return blocks

    def _table(self, columns: dict[str, list], rows: list[Row], gas: Substance) -> Table:
        """A real fluid's is per kilogram. Columns of long formulas are left to the working."""
        cycle, always = self.derivation.cycle, ("T", gas.coordinate.symbol, gas.coordinate.force)
        for name in dict.fromkeys(name for row in rows for name in row):
            cells = [row.get(name) for row in rows]
            if name not in always and any(each and each.value is None for each in cells):
                continue
            if name in ("H", "U") and not gas.is_tabulated and (name == "H") != cycle.flow:
                continue
            label, si_unit, mass = name.replace("_", " "), self._unit_of(name), sympy.S.One
            if gas.is_tabulated and si_unit in ("m^3", "J", "J/K"):
                label = specific_name(label) if name in EXTENSIVE else label
                si_unit, mass = UNITS[{"m^3": "V", "J": "U", "J/K": "S"}[si_unit]], gas.mass
            unit = shown_unit(si_unit, self.units)
            heading = f"{label} ({unit.name})" if unit.name else label
            columns = columns | {heading: [self._cell(each, mass, unit.size) for each in cells]}
        return Table(list(columns), list(zip(*columns.values(), strict=True)))

    def _cell(self, quantity: Quantity | None, mass: Expr, size: float) -> Cell:
        cycle = self.derivation.cycle
        if quantity is None or quantity.value is None:
            return quantity and cycle.formulas.short(quantity.expression / mass)
        return float(quantity.value / evaluate(mass, cycle.solution.numbers) / size)

    def _unit_of(self, name: str) -> str:
        own = self.derivation.cycle.substance.coordinate
        return {own.symbol: own.state["V"].unit, own.force: own.state["P"].unit}.get(
            name, _UNITS.get(name, "")
        )

    def _formula(
        self,
        name: str,
        quantity: Quantity,
        label: str | Expr | None = None,
        condition: sympy.Basic | None = None,
    ) -> Formula:
        unit, short = (
            shown_unit(self._unit_of(name), self.units),
            self.derivation.cycle.formulas.short(quantity.expression),
        )
        if (spelled := spelled_out(short)).is_Rational:
            short = spelled
        value = None if quantity.value is None else quantity.value / unit.size
        # A bare number would be read as being in the unit beside it.
        shown = None if short.is_number and unit.size != 1 else short
        return Formula(
            label or _LABELS.get(name, name.replace("_", " ")), shown, value, unit.name, condition=condition
        )

    def _leg_names(self) -> list[str]:
        return [
            f"{x.law.name} {x.law.directions[x.direction < 0]}"
            for x in self.derivation.cycle.formulas.solution.paths
        ]

    def substance(self) -> list[Block]:
        blocks: list[Block] = []
        for gas in dict.fromkeys(each.substance for each in self.derivation.cycle.solution.plans):
            own = gas.coordinate
            properties = {
                "A": gas.helmholtz,
                own.force: own.sign * gas.pressure,
                "S": gas.entropy,
                "U": gas.energy,
            }
            if not gas.is_tabulated:
                blocks += [
                    Heading("The substance"),
                    f"{own.force} = {'-' * (own.sign > 0)}dA/d{own.symbol}, S = -dA/dT and U = A + T S.",
                    *(
                        Formula(symbol(name), own.shown(expression))
                        for name, expression in properties.items()
                    ),
                ]
        return blocks

    def states(self) -> list[Block]:
        """In the order in which they were solved, with those inside a leg."""
        blocks: list[Block] = []
        for step in list(self.derivation.cycle.solution.steps.values()):
            if isinstance(step, Step):
                label, reasons = step.corner.label, "; ".join(each.reason for each in step.constraints)
                state = self.derivation.state(step.corner, step.substance)
                blocks.append(Heading(f"State {label}: {reasons}"))
                blocks += [self._formula(x, each, symbol(f"{x}_{label}")) for x, each in state.items()]
        return blocks

    def legs(self) -> list[Block]:
        blocks: list[Block] = []
        described = zip(
            self._leg_names(), self.derivation.equations_worked, self.derivation.legs_worked, strict=True
        )
        for number, (name, equation, row) in enumerate(described, 1):
            blocks += [Heading(f"Leg {number}, {name}"), Formula(equation.lhs, equation.rhs)]
            blocks += [self._formula(*each) for each in row.items()]
        return blocks

    def loop(self) -> list[Block]:
        heated = [
            stretch.path for stretch in self.derivation.cycle.formulas.solution.external if stretch.heat > 0
        ]
        places = ", and from ".join(f"{path.start.label} to {path.end.label}" for path in heated)
        return [
            Heading("The loop"),
            f"Heat enters from state {places}.",
            self._formula("heat_out", self.derivation.totals_worked["heat_out"]),
            "The net work is the heat in less the heat out, and the efficiency is work over heat in.",
        ]
