"""`derive`: from a name, a file or a cycle to its derivation."""

import os
from pathlib import Path

from cycles.catalogue import named
from cycles.cycle import Cycle
from cycles.cycle_files import load
from cycles.errors import InputError
from cycles.reporting.derivation import Derivation
from cycles.substances import Substance


def derive(
    cycle: str | os.PathLike[str] | Cycle,
    /,
    gas: str | Substance | None = None,
    *,
    working: bool = False,
    reverse: bool = False,
    **values: object,
) -> Derivation:
    """Solve a cycle of the catalogue, a cycle file or a Cycle.

    `working` adds every step to the account, and `reverse` runs the cycle backwards. `gas` replaces the
    substance, and `values` set symbols, in SI or as text with units.

    >>> derive("otto").efficiency
    1 - r**(1 - gamma)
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
