"""The theses' results, computed again and set beside the published figures and the exact optimum."""

from collections.abc import Callable

from cycles.errors import unknown_name
from cyclesmith.reproducing import engines, learning
from cyclesmith.reproducing.table import Reproduction, SearchOptions

TABLES: dict[str, Callable[[SearchOptions], Reproduction]] = {
    "heat-engines": engines.heat_engines,
    "heat-loss": engines.heat_loss,
    "control": learning.control,
    "pipes": learning.pipes,
    "water": learning.water,
}


def reproduce(
    table: str = "heat-engines",
    seed: int = 0,
    evaluations: int | None = None,
    announce: Callable[[str], None] = lambda task: None,
) -> Reproduction:
    """Compute a table of the theses again, beside its published figures.

    `table` is a key of `TABLES`. Each search starts from `seed` and tries at most `evaluations`
    policies. `announce` is called with a line of text as each search begins.

    >>> len(reproduce("heat-loss", evaluations=2000).to_json()["rows"]) > 0
    True
    """
    if table not in TABLES:
        raise unknown_name("table", table, TABLES)
    return TABLES[table](SearchOptions(seed, evaluations, announce))
