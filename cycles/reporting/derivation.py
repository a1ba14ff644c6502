"""A solved cycle as a result: every state, leg and total, with the working."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cycles.account import Account, Block, Result, quantity_json
from cycles.account.notation import as_text
from cycles.account.tables import DataTable
from cycles.reporting.quantities import Quantities, Quantity, Row
from cycles.reporting.sheet import Sheet
from cycles.saving import write_atomically
from cycles.solving.problem import Problem

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Derivation(Quantities, Result):
    """What `derive` returns. With `working`, its account has every step. It is shown in `units`."""

    working: bool = False
    units: str = "si"

    def to_json(self) -> dict[str, Any]:
        cycle, totals = self.cycle, self.totals_worked
        described = zip(cycle.description.legs, self.equations, self.legs_worked, strict=True)
        cycle_optima = {name: cycle.formulas.full(each) for name, each in cycle.tied.items()}
        regenerator, its_states = self.regenerator_worked, self.regenerator_states
        sheet = Sheet(self, "si")
        return {
            "cycle": cycle.name,
            "substance": cycle.substance.name,
            **{
                name: quantity_json(cycle.formula(name), each.value) | {"short": sheet.short_json(name)}
                for name, each in totals.items()
            },
            "states": [self._state_json(state) for state in self.states_worked],
            "legs": [
                {
                    "process": leg.process,
                    "equation": " = ".join(map(as_text, equation.args)),
                    **self._json(row),
                }
                for leg, equation, row in described
            ],
            "reservoirs": self._json(self.reservoirs_worked) or None,
            "regenerator": self._json(regenerator) | {k: self._state_json(x) for k, x in its_states.items()}
            or None,
            "shares": list(map(self._one_json, self.shares_worked)),
            "properties": self.properties,
            "optima": {x: quantity_json(each, cycle.implied.get(x)) for x, each in cycle_optima.items()},
            "conditions": list(map(as_text, self.conditions)),
            "values": cycle.known | cycle.implied,
            "free": list(cycle.free),
        }

    def _one_json(self, quantity: Quantity) -> dict[str, Any]:
        return quantity_json(self.cycle.formulas.closed(quantity.expression), quantity.value)

    def _json(self, row: Row) -> dict[str, Any]:
        return {name: self._one_json(each) for name, each in row.items()}

    def _state_json(self, state: Row) -> dict[str, Any]:
        return self._json(state) | ({} if "x" in state else {"x": quantity_json(None, None)})

    def account(self) -> Account:
        return Sheet(self, self.units).account(self.working)

    def full_account(self) -> Account:
        return Sheet(self, self.units).account(with_working=True)

    def tables(self) -> list[Block]:
        """The states and the legs, for another result's account."""
        return Sheet(self, self.units).tables.blocks()

    def table(self, name: str = "states", *, loop: int = 1, units: str | None = None) -> DataTable:
        """The "states" or the "legs" of one loop, with `columns`, `to_csv()` and `to_latex()`.

        `units` is "si", "metric" or "english". Where a free symbol decides a cell, it holds a formula in SI.

        >>> from cycles import derive
        >>> derive("carnot", T_c=300, T_h=500).table("states").columns["T (K)"]
        [300.0, 300.0, 500.0, 500.0]
        """
        return Sheet(self, units or self.units).tables.table(name, loop)

    def attachments(self) -> dict[str, Callable[[Path], None]]:
        texts = {"working.tex": self.to_latex(f"{self.figure_name}.png")}
        tables = Sheet(self, self.units).tables
        for loop in range(1, len(tables.loops) + 1):
            for name in ("states", "legs"):
                table, stem = tables.table(name, loop), name if loop == 1 else f"{name}-{loop}"
                texts |= {f"{stem}.csv": table.to_csv(), f"{stem}.tex": table.to_latex()}
        return {name: partial(write_atomically, content=text) for name, text in texts.items()}

    def figure(
        self,
        panel: str | None = None,
        axes: "Axes | None" = None,
        *,
        beside: "Iterable[Problem | Derivation]" = (),
        units: str | None = None,
    ) -> "Figure":
        """The cycle's diagrams, or the one `panel` that is named: "PV", "TS" or "PH".

        With `axes` it is drawn on those, beside any cycle that they hold already. The cycles in `beside`
        are drawn with it. The axes hold numbers in the units of their labels, which `units` chooses.

        >>> from cycles import derive, named
        >>> derive("otto").figure("TS", beside=[named("diesel")]).axes[0].get_ylabel()
        'T (K)'
        """
        from cycles.reporting.figures import figure_of

        cycles = [each if isinstance(each, Problem) else each.cycle for each in (self, *beside)]
        return figure_of(cycles, panel, axes, units or self.units)
