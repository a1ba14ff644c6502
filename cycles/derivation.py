"""A solved cycle as a result: every state, leg and total, with the working."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import sympy
from sympy import Eq, Expr

from cycles import derivation_account, diagrams
from cycles.account import Account, Block, Result, quantity_json
from cycles.catalogue import named
from cycles.cycle import Cycle
from cycles.cycle_files import load
from cycles.errors import InputError
from cycles.notation import as_text
from cycles.solving.conditions import conditions
from cycles.solving.formulas import QUANTITIES, spelled_out
from cycles.substances import Substance
from cycles.symbols import Abbreviation, T, V

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
        return derivation_account.account_of(self, self.working)

    def full_account(self) -> Account:
        return derivation_account.account_of(self, with_working=True)

    def tables(self) -> list[Block]:
        """The states and the legs, for another result's account."""
        return derivation_account.tables(self)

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
