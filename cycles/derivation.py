"""A solved cycle as a result: every state, leg and total, with the working."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import sympy
from sympy import Eq, Expr

from cycles import diagrams
from cycles.account import Account, Block, Formula, Heading, Result, Table, quantity_json
from cycles.catalogue import named
from cycles.cycle import Cycle
from cycles.cycle_files import load
from cycles.errors import InputError
from cycles.legs import directions_of
from cycles.notation import as_text
from cycles.solving.conditions import conditions
from cycles.solving.formulas import spelled_out
from cycles.substances import Substance
from cycles.symbols import Abbreviation, T, V, symbol

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_UNITS = {
    "P": "Pa",
    "V": "m^3",
    "T": "K",
    "U": "J",
    "S": "J/K",
    "work": "J",
    "heat": "J",
    "entropy_change": "J/K",
}
_TOTALS = {
    "efficiency": ("efficiency", ""),
    "cop_cooling": ("COP for cooling", ""),
    "cop_heating": ("COP for heating", ""),
    "work": ("net work", "J"),
    "heat_in": ("heat in", "J"),
    "heat_out": ("heat out", "J"),
    "mean_effective_pressure": ("mean effective pressure", "Pa"),
}


class Quantity(NamedTuple):
    """An expression from the cycle's `formulas`, and its number once the values determine it."""

    expression: Expr
    value: float | None


def derive(
    cycle: str | os.PathLike[str] | Cycle,
    /,
    gas: str | Substance | None = None,
    *,
    working: bool = False,
    reverse: bool = False,
    **values: object,
) -> "Derivation":
    """Solve a cycle of the catalogue, a cycle file or a Cycle.

    `working` adds every step to the account, and `reverse` runs the cycle backwards.
    """
    if isinstance(cycle, Cycle):
        if gas is not None:
            raise InputError("A Cycle brings its own substance, so `gas` cannot be given with one.")
        chosen = cycle.with_values(**values) if values else cycle
    else:
        is_file = not isinstance(cycle, str) or bool(Path(cycle).suffix) or os.sep in cycle
        chosen = load(cycle, gas, **values) if is_file else named(str(cycle), gas, **values)
    chosen = chosen.reversed() if reverse else chosen
    chosen.derived("efficiency")  # Bad input is refused here, rather than when the result is first shown.
    return Derivation(chosen, working)


@dataclass(frozen=True, repr=False)
class Derivation(Result):
    """`totals`, `states` and `legs` hold a Quantity under each name."""

    cycle: Cycle
    working: bool = False

    def _quantity(self, expression: Expr, value: float) -> Quantity:
        return Quantity(expression, float(value) if self.cycle.determines(expression) else None)

    @cached_property
    def totals(self) -> dict[str, Quantity]:
        """The loop's efficiency, work and heats, and its coefficients of performance if it takes work."""
        solution = self.cycle.solution
        names = [name for name in _TOTALS if solution.is_reversed or not name.startswith("cop")]
        return {name: self._quantity(self.cycle.derived(name), getattr(solution, name)) for name in names}

    @cached_property
    def states(self) -> list[dict[str, Quantity]]:
        """P, V, T, U and S at the start of each leg."""
        formulas, solution = self.cycle.formulas, self.cycle.solution
        closed = [vars(formulas.corners.states[corner]) for corner in solution.plan.corners]
        return [
            {
                name: self._quantity(formulas.neat(forms[name]), value)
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
                "work": self._quantity(formulas.leg_work(index), leg.work),
                "heat": self._quantity(formulas.leg_heat(index), leg.heat),
                "entropy_change": self._quantity(formulas.leg_entropy(index), leg.entropy_change),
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

    def to_json(self) -> dict[str, Any]:
        def as_json(quantities: dict[str, Quantity]) -> dict[str, Any]:
            closed = self.cycle.formulas.closed
            return {
                name: quantity_json(closed(each.expression), each.value) for name, each in quantities.items()
            }

        described = zip(self.cycle.legs, self.equations, self.legs, strict=True)
        return {
            "cycle": self.cycle.name,
            "substance": self.cycle.substance.name,
            **as_json(self.totals),
            "states": [as_json(state) for state in self.states],
            "legs": [
                {
                    "process": leg.process,
                    "equation": " = ".join(self._texts(equation.args)),
                    **as_json(quantities),
                }
                for leg, equation, quantities in described
            ],
            "conditions": self._texts(self.conditions),
            "values": self.cycle.known,
            "free": self.cycle.free,
        }

    def _texts(self, expressions: Any) -> list[str]:
        return [as_text(each) for each in map(spelled_out, expressions)]

    def account(self) -> Account:
        cycle = self.cycle
        shown = {name: each for name, each in self.totals.items() if name != "heat_out"}
        if cycle.solution.is_reversed:
            del shown["efficiency"]
        blocks: list[Block] = [
            self._formula(_TOTALS[name][0], each, _TOTALS[name][1]) for name, each in shown.items()
        ]
        if values := [f"{name} = {value:.10g}" for name, value in cycle.known.items() if name != "R"]:
            blocks.append(f"Values, in SI: {', '.join(values)}.")
        if cycle.free:
            blocks.append(f"Free, with no value set: {', '.join(cycle.free)}.")
        if any(cycle.formulas.closed(each.expression) is None for each in shown.values()):
            blocks.append("There is no closed form throughout. Values come from root finding and quadrature.")
        expressions = [
            each.expression for table in (shown, *self.states, *self.legs) for each in table.values()
        ]
        if definitions := self.definitions(expressions):
            blocks += [Heading("Where"), *(Formula(each.lhs, each.rhs) for each in definitions)]
        if self.conditions:
            blocks += [Heading("This holds for"), *(Formula(each, None) for each in self.conditions)]
        blocks += [*self.tables(), *(self._working() if self.working else ())]
        return Account(f"{cycle.name} cycle, {cycle.substance.name} gas", blocks)

    def full_account(self) -> Account:
        return Derivation(self.cycle, working=True).account()

    def _formula(self, label: str | Expr, quantity: Quantity, unit: str) -> Formula:
        return Formula(label, self.cycle.formulas.short(quantity.expression), quantity.value, unit)

    def tables(self) -> list[Block]:
        """The states and the legs."""

        def table(rows: list[dict[str, Quantity]], lead: dict[str, list[Any]]) -> Table:
            # Columns of long formulas are left to the working.
            names = [x for x in rows[0] if x in "PVT" or all(row[x].value is not None for row in rows)]
            header = [*lead, *(f"{name.replace('_', ' ')} ({_UNITS[name]})" for name in names)]
            cells = [[self._cell(row[name]) for name in names] for row in rows]
            return Table(
                header, [[*first, *rest] for *first, rest in zip(*lead.values(), cells, strict=True)]
            )

        numbers = list(range(1, len(self.legs) + 1))
        legs = table(self.legs, {"leg": numbers, "process": self._leg_names(), "equation": self.equations})
        return [Heading("States"), table(self.states, {"corner": numbers}), Heading("Legs"), legs]

    def _cell(self, quantity: Quantity) -> Any:
        return self.cycle.formulas.short(quantity.expression) if quantity.value is None else quantity.value

    def _leg_names(self) -> list[str]:
        return [
            f"{leg.process} {directions_of(leg.process)[leg.direction < 0]}"
            for leg in self.cycle.solution.legs
        ]

    def _working(self) -> list[Block]:
        substance, formulas = self.cycle.substance, self.cycle.formulas
        properties = {
            "A": substance.helmholtz,
            "P": substance.pressure,
            "S": substance.entropy,
            "U": substance.energy,
        }
        blocks: list[Block] = [Heading("The substance"), "P = -dA/dV, S = -dA/dT and U = A + T S."]
        blocks += [Formula(symbol(name), expression) for name, expression in properties.items()]
        for step in self.cycle.solution.steps:
            label, reasons = step.corner.label, "; ".join(each.reason for each in step.constraints)
            blocks.append(Heading(f"State {label}: {reasons}"))
            state = vars(formulas.corners.states[step.corner])
            others = {x: self._quantity(state[x], formulas.algebra.value(state[x])) for x in "VT"}
            quantities = self.states[int(label) - 1] if label.isdigit() else others
            blocks += [
                self._formula(symbol(f"{x}_{label}"), each, _UNITS[x]) for x, each in quantities.items()
            ]
        for index, (name, equation) in enumerate(zip(self._leg_names(), self.equations, strict=True)):
            blocks += [Heading(f"Leg {index + 1}, {name}"), Formula(equation.lhs, equation.rhs)]
            blocks += [
                self._formula(x.replace("_", " "), each, _UNITS[x]) for x, each in self.legs[index].items()
            ]
        return [*blocks, *self._balance()]

    def _balance(self) -> list[Block]:
        solution = self.cycle.solution
        entering = [
            f"{each.path.start.label} to {each.path.end.label}"
            for each in solution.stretches
            if each.heat > 0
        ]
        blocks: list[Block] = [Heading("The loop"), f"Heat enters from state {', and from '.join(entering)}."]
        if solution.exchange:
            passed = self._quantity(self.cycle.formulas.regenerated, solution.exchange.heat)
            blocks.append(self._formula("heat from the regenerator", passed, "J"))
        blocks.append(self._formula("heat out", self.totals["heat_out"], "J"))
        return [
            *blocks,
            "The net work is the heat in less the heat out, and the efficiency is work over heat in.",
        ]

    def figure(self) -> "Figure":
        solution, substance = self.cycle.solution, self.cycle.substance
        note = f" (example values for {', '.join(self.cycle.free)})" if self.cycle.free else ""
        figure, (pv, ts) = diagrams.new_figure(2, f"{self.cycle.name} cycle{note}")
        shares = np.linspace(0, 1, 120)
        for axes, x, y, labels in (
            (pv, V, substance.pressure, diagrams.PV_LABELS),
            (ts, substance.entropy - solution.states[0].S, T, diagrams.TS_LABELS),
        ):
            pairs = zip(self.cycle.legs, solution.paths, strict=True)
            curves = [(leg.process, path.along(x, shares), path.along(y, shares)) for leg, path in pairs]
            diagrams.draw_legs(axes, curves, labels, legend=axes is pv)
        return figure
