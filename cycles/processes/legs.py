"""A leg of a cycle: one process, and what is known of its end."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any

from sympy import Expr

from cycles.errors import InputError, shown, unknown_name
from cycles.inputs.parameters import ENERGY, NUMBER, STATE
from cycles.inputs.toml_files import check_keys
from cycles.processes import custom, paths, transitions  # noqa: F401  Defining a process lists it.
from cycles.processes.process import ALIASES, PROCESSES, Process

Levels = tuple[tuple[str, Any], ...]  # Such as (("V", V_max), ("T", T_c)).
LEG_KEYS = ("process", "to", "ratio", "direction", "heat", "work", "drives")
DIRECTIONS = {"expansion": 1, "compression": -1, "heating": 1, "cooling": -1}


def levels(table: object, where: str, are_ratios: bool = False) -> Levels:
    """A table of a corner's properties as pairs. Those that only a substance can know stay as text."""
    if isinstance(table, tuple):
        return table
    given = check_keys({} if table is None else table, None, where)
    return (
        *((x, (NUMBER if are_ratios else STATE[x]).entry(x, given[x])) for x in STATE if x in given),
        *((name, _as_text(name, x)) for name, x in given.items() if name not in STATE),
    )


def _as_text(name: str, given: object) -> str:
    """A number is checked first, since the text of a NaN would pass for a symbol."""
    if isinstance(given, float):
        NUMBER.entry(name, given)
    return str(given)


@dataclass(frozen=True, init=False)
class Leg:
    """One process, and what is known of its end.

    `to` gives P, V, T, S, H or the quality x at the end, and `ratio` gives one as a multiple of its value
    at the leg's start. `heat` is the heat put in, and `work` the shaft work that a machine gives;
    a turbine that `drives` another leg, by its number, gives just the work which that one takes.
    With none of these, the end is solved so that the loop closes. `direction` ("expansion" or
    "compression"; at fixed volume "heating" or "cooling") refuses values for which the leg would run the
    other way. Further keywords are the process's parameters. Values are in SI, text with units, or symbols.

    >>> Leg("polytropic", to={"P": "8 bar"}, exponent=1.3).to
    (('P', 800000),)
    """

    process: str
    law: Process
    to: Levels
    ratio: Levels
    direction: int
    heat: Expr | None
    work: Expr | None
    drives: int | None

    def __init__(
        self,
        /,
        process: str,
        to: Mapping[str, object] | None = None,
        ratio: Mapping[str, object] | None = None,
        direction: str | None = None,
        **parameters: object,
    ) -> None:
        name = str(process).strip().lower()
        name = ALIASES.get(name, name)
        if name not in PROCESSES:
            raise unknown_name("process", process, [*PROCESSES, *ALIASES])
        heat, work, drives = (parameters.pop(key, None) for key in ("heat", "work", "drives"))
        law = _law(name, parameters)
        if direction is not None and direction not in law.directions:
            raise unknown_name(f"direction of this {name} leg:", direction, law.directions)
        if (work is not None or drives is not None) and not (law.ideal or law.holds == "S"):
            raise InputError(f"Only an adiabatic leg can be ended by its work, and this one is {name}.")
        if drives is not None and type(drives) is not int:
            raise InputError(f"`drives` must be the number of a leg, not {shown(drives)}.")
        vars(self).update(
            process=name,
            law=law,
            to=levels(to, "to"),
            ratio=levels(ratio, "ratio", are_ratios=True),
            direction=law.only_direction or DIRECTIONS.get(direction or "", 0),
            heat=None if heat is None else ENERGY.entry("heat", heat),
            work=None if work is None else ENERGY.entry("work", work),
            drives=drives,
        )

    def changed(self, **changes: object) -> "Leg":
        """A copy with some fields replaced."""
        leg = copy(self)
        vars(leg).update(changes)
        return leg


def _law(process: str, parameters: Mapping[str, object]) -> Process:
    kind = PROCESSES[process].chosen_by(parameters)
    check_keys(parameters, [*LEG_KEYS, *kind.declared()], f"this {process} leg")
    if missing := [name for name in kind.declared() if name not in parameters]:
        raise InputError(f"A {process} leg needs {' and '.join(missing)}.")
    return kind.read(parameters)
