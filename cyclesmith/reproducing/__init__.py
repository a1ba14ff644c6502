"""The theses' results, computed again and set beside the published figures and the exact optimum."""

from collections.abc import Callable

from cycles.errors import unknown_name
from cyclesmith.reproducing import engines, learning
from cyclesmith.reproducing.table import Reproduction, Trial

TABLES: dict[str, Callable[[Trial], Reproduction]] = {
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
    """Compute one of `TABLES`. `evaluations` caps each search, and `announce` hears of each."""
    if table not in TABLES:
        raise unknown_name("table", table, TABLES)
    return TABLES[table](Trial(seed, evaluations, announce))
