"""A finished sweep: its table, its CSV file and its picture."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cycles.account import Account, Block, Result, Table
from cycles.account.tables import DataTable
from cycles.saving import write_atomically
from cyclesmith.sweeps.drawing import sweep_figure
from cyclesmith.sweeps.rows import Row

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS_PRINTED = 100
_GOALS = ("efficiency", "cop_cooling", "power", "mean_reward")
_PRINTED = (*_GOALS, "work", "optimum", "certified", "valid", "cycle")


@dataclass(frozen=True, repr=False, eq=False)
class Sweep(Result):
    """What `sweep` returns. `rows` has a dict for each point, with the values `swept` and the totals.

    All is in SI, and `units` names those of the main columns.
    A point that failed has an `error`, and None for its totals.
    """

    figure_name = "sweep"

    command: str
    subject: str
    swept: tuple[str, ...]
    rows: list[Row]
    units: Mapping[str, str] = field(default_factory=dict)
    inputs: Mapping[str, bytes] = field(default_factory=dict)

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Sweep":
        swept, units = tuple(map(str, saved["swept"])), saved.get("units", {})
        return cls(saved["sweep_of"], saved["subject"], swept, saved["rows"], units)

    @property
    def title(self) -> str:
        return f"{self.command} {self.subject}, over {' and '.join(self.swept)}"

    @property
    def aim(self) -> str:
        """The column that matters most: the goal, or the symbol that a swept target was solved for."""
        row = next((row for row in self.rows if not row["error"]), {})
        usual = [row.get("goal", ""), "cop_cooling", "efficiency"]
        names = list(row) if set(usual) & set(self.swept) else [*usual, *row]
        others = (name for name in names if name not in self.swept and isinstance(row.get(name), int | float))
        return next(others, self.swept[0])

    def heading(self, name: str) -> str:
        """A column's name with its unit."""
        return f"{name} ({self.units[name]})" if name in self.units else name

    def account(self) -> Account:
        failed = sum(row["error"] is not None for row in self.rows)
        # A derivation's row has the symbols that were solved for before its totals.
        solved = takewhile(lambda name: name not in (*_PRINTED, "error"), next(iter(self.rows), {}))
        leading = solved if self.command == "derive" else ()
        wanted = dict.fromkeys([*self.swept, *leading, self.aim, *_PRINTED, "error"])
        names = [name for name in wanted if any(row.get(name) is not None for row in self.rows)]
        cells = [[row[name] for name in names] for row in self.rows[:_MOST_ROWS_PRINTED]]
        count = f"{len(self.rows):,} points, in SI units." + (f" {failed:,} failed." if failed else "")
        blocks: list[Block] = [count, Table([self.heading(name) for name in names], cells)]
        if len(cells) < len(self.rows):
            blocks.append(f"These are the first {len(cells)} rows.")
        return Account(self.title, blocks)

    def to_json(self) -> dict[str, Any]:
        return {
            "sweep_of": self.command,
            "subject": self.subject,
            "swept": list(self.swept),
            "units": dict(self.units),
            "rows": self.rows,
        }

    def to_csv(self) -> str:
        """Every row and column, with every digit."""
        return DataTable(list(self.rows[0]), [list(row.values()) for row in self.rows]).to_csv()

    def attachments(self) -> dict[str, Callable[[Path], None]]:
        return {"sweep.csv": lambda path: write_atomically(path, self.to_csv())}

    def figure(self) -> "Figure":
        return sweep_figure(self)
