"""A table of results beside a thesis's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from cycles.account import Account, Result, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class SearchOptions(NamedTuple):
    """How the searches of a table are run."""

    seed: int
    evaluations: int | None
    announce: Callable[[str], None]

    def run(self, search: Callable[..., Any], label: str, task: str, **settings: object) -> Any:
        """Announce a search and run it."""
        self.announce(f"Running {label}")
        result = search(task, seed=self.seed, evaluations=self.evaluations, **settings)
        if result.learned.interrupted:  # Ctrl-C ends the table, not just one row of it.
            raise KeyboardInterrupt
        return result


class Row(NamedTuple):
    """`thesis` is as published. `optimum` is exact or an upper bound, and `work` is in J per loop."""

    task: str
    thesis: float | None
    ours: float
    stderr: float | None = None
    optimum: float | None = None
    work: float | None = None


_HEADERS = ("Task", "Thesis", "Ours", "Standard error", "Optimum", "Work (J)")


@dataclass(frozen=True, repr=False, eq=False)
class Reproduction(Result):
    """`drawings` make the figures, by the number that each has in its thesis."""

    title: str
    rows: Sequence[Row]
    notes: Sequence[str] = ()
    drawings: Mapping[str, Callable[[], "Figure"]] = field(default_factory=dict)

    def account(self) -> Account:
        used = [index for index in range(len(_HEADERS)) if any(row[index] is not None for row in self.rows)]
        cells = [[_shown(row, index) for index in used] for row in self.rows]
        return Account(self.title, [Table([_HEADERS[index] for index in used], cells), *self.notes])

    def to_json(self) -> dict[str, Any]:
        return {"table": self.title, "rows": [row._asdict() for row in self.rows], "notes": list(self.notes)}

    def figures(self) -> "dict[str, Figure]":
        return {f"figure-{number}": draw() for number, draw in self.drawings.items()}


def _shown(row: Row, index: int) -> Any:
    # Efficiencies differ in their seventh digit, and a mean return is not known to its fourth.
    digits = {"ours": 4 if row.stderr else 8, "optimum": 4 if row.stderr else 8, "stderr": 2}.get(
        Row._fields[index]
    )
    return f"{row[index]:.{digits}g}" if digits and row[index] is not None else row[index]
