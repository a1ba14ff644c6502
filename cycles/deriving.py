"""`derive`: from a name, a file or a cycle to its derivation."""

import os
from pathlib import Path

from cycles.account.units import shown_unit
from cycles.catalogue import named
from cycles.cycle import Cycle
from cycles.cycle_files import goal_and_names, load
from cycles.errors import InputError
from cycles.reporting.derivation import Derivation
from cycles.solving.symbolic.formulas import QUANTITIES
from cycles.substances import Substance


def derive(
    cycle: str | os.PathLike[str] | Cycle,
    /,
    gas: str | Substance | None = None,
    *,
    working: bool = False,
    reverse: bool = False,
    units: str = "si",
    greatest: str | None = None,
    **values: object,
) -> Derivation:
    """Solve a cycle of the catalogue, a cycle file or a Cycle.

    `working` adds every step to the account, and `reverse` runs the cycle backwards. `gas` replaces the
    substance, and `values`, in SI or as text with units, are as for `Cycle.with_values`.
    `units`, one of "si", "metric" and "english", are those of the printed tables and figures.
    `greatest`, such as "work:r", names a total and the symbols that are chosen to make it greatest.

    >>> derive("otto").efficiency
    1 - r**(1 - gamma)
    """
    shown_unit("J", units)
    wanted = {name: values.pop(name) for name in QUANTITIES if reverse and name in values}
    if isinstance(cycle, Cycle):
        if gas is not None:
            raise InputError("A Cycle brings its own substance, so `gas` cannot be given with one.")
        chosen = cycle.with_values(**values) if values else cycle
    else:
        is_file = not isinstance(cycle, str) or bool(Path(cycle).suffix) or os.sep in cycle
        chosen = load(cycle, gas, **values) if is_file else named(str(cycle), gas, **values)
    chosen = chosen.reversed().with_values(**wanted) if reverse else chosen
    derivation = Derivation(
        chosen.at_greatest(*goal_and_names(greatest)) if greatest else chosen, working, units
    )
    # Bad input is refused here, rather than when the result is first shown.
    for name in derivation.cycle.solution.quantities:
        derivation.cycle.derived(name)
    return derivation
