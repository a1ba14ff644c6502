"""A solved cycle as a result: every state, leg and total, with the working."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cycles.account import Account, Block, Result, quantity_json
from cycles.account.notation import as_text
from cycles.reporting import figures, working
from cycles.reporting.quantities import Quantities, Row

if TYPE_CHECKING:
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
        regenerator, its_states = self.regenerator_worked
        rows = [totals, *self.states_worked, *self.legs_worked, regenerator, *its_states.values()]
        return {
            "cycle": cycle.name,
            "substance": cycle.substance.name,
            **{name: quantity_json(cycle.formula(name), each.value) for name, each in totals.items()},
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
            "shares": list(self._json(dict(enumerate(self.shares_worked))).values()),  # type: ignore[arg-type]
            "properties": self.tabulated([each.expression for row in rows for each in row.values()]),
            "optima": {x: quantity_json(each, cycle.implied.get(x)) for x, each in cycle_optima.items()},
            "conditions": list(map(as_text, self.conditions)),
            "values": cycle.known | cycle.implied,
            "free": cycle.free,
        }

    def _json(self, row: Row) -> dict[str, Any]:
        return {
            name: quantity_json(self.cycle.formulas.closed(x.expression), x.value) for name, x in row.items()
        }

    def _state_json(self, state: Row) -> dict[str, Any]:
        return self._json(state) | ({} if "x" in state else {"x": quantity_json(None, None)})

    def account(self) -> Account:
        return working.account_of(self, self.units, self.working)

    def full_account(self) -> Account:
        return working.account_of(self, self.units, with_working=True)

    def tables(self) -> list[Block]:
        """The states and the legs, for another result's account."""
        return working.Sheet(self, self.units).tables()

    def figure(self) -> "Figure":
        return figures.figure_of(self.cycle, self.units)
