"""A table of results beside a thesis's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from cycles.account import Account, Cell, Result, Table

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
        rows = list(map(_cells, self.rows))
        used = [index for index in range(len(_HEADERS)) if any(row[index] is not None for row in rows)]
        table = Table([_HEADERS[index] for index in used], [[row[index] for index in used] for row in rows])
        return Account(self.title, [table, *self.notes])

    def to_json(self) -> dict[str, Any]:
        return {"table": self.title, "rows": [row._asdict() for row in self.rows], "notes": list(self.notes)}

    def figures(self) -> "dict[str, Figure]":
        return {f"figure-{number}": draw() for number, draw in self.drawings.items()}


def _cells(row: Row) -> list[Cell]:
    # Efficiencies differ in their seventh digit, and a mean return is not known to its fourth.
    digits = 4 if row.stderr else 8
    numbers = ((row.ours, digits), (row.stderr, 2), (row.optimum, digits))
    return [
        row.task,
        row.thesis,
        *(None if x is None else f"{x:.{count}g}" for x, count in numbers),
        row.work,
    ]
