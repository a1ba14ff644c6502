"""A solved cycle as a result: every state, leg and total, with the working."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cycles import diagrams
from cycles.account import Account, Block, Result, quantity_json
from cycles.account.notation import as_text
from cycles.algebra.symbols import T, V
from cycles.reporting import working
from cycles.reporting.quantities import Quantities, Quantity
from cycles.solving.symbolic.formulas import spelled_out

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Derivation(Quantities, Result):
    """What `derive` returns. With `working`, its account has every step."""

    working: bool = False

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
        return working.account_of(self, self.working)

    def full_account(self) -> Account:
        return working.account_of(self, with_working=True)

    def tables(self) -> list[Block]:
        """The states and the legs, for another result's account."""
        return working.tables(self)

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
