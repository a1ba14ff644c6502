"""The parts of a cycle's description: legs, the values that fix corners, and a regenerator."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, fields

from sympy import Expr, Symbol

from cycles.descriptions import check_keys
from cycles.errors import InputError, shown, unknown_name
from cycles.processes import PROCESSES, LossyAdiabatic, Process
from cycles.quantities import entry

Levels = tuple[tuple[str, Expr], ...]  # Such as (("V", V_max), ("T", T_c)).

DIRECTIONS = {"expansion": 1, "compression": -1, "heating": 1, "cooling": -1}


def levels(table: object, where: str) -> Levels:
    """A table of P, V and T as pairs, in the order in which they best fix a corner."""
    if isinstance(table, tuple):
        return table
    given = check_keys({} if table is None else table, ("P", "V", "T"), where)
    return tuple((name, entry(name, given[name])) for name in "VTP" if name in given)


@dataclass(frozen=True, init=False)
class Leg:
    """One process, and what is known of its end.

    `to` gives P, V or T at the end, and `ratio` gives it as a multiple of its value at the leg's start.
    With neither, the end is solved so that the loop closes. `direction` ("expansion" or "compression";
    at fixed volume "heating" or "cooling") refuses values for which the leg would run the other way.
    """

    process: str
    law: Process
    to: Levels
    ratio: Levels
    direction: int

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
        if name not in PROCESSES:
            raise unknown_name("process", process, PROCESSES)
        choices = directions_of(name)
        if direction is not None and direction not in choices:
            raise unknown_name(f"direction of this {name} leg:", direction, choices)
        vars(self).update(
            process=name,
            law=_law(name, parameters),
            to=levels(to, "to"),
            ratio=levels(ratio, "ratio"),
            direction=DIRECTIONS.get(direction or "", 0),
        )

    def changed(self, **changes: object) -> "Leg":
        """A copy with some fields replaced."""
        leg = copy(self)
        vars(leg).update(changes)
        return leg

    @property
    def symbols(self) -> set[Symbol]:
        """Every symbol in the leg's entries."""
        entries = [*(value for _, value in self.to + self.ratio), *vars(self.law).values()]
        return {name for value in entries for name in value.free_symbols}


def directions_of(process: str) -> tuple[str, str]:
    """The words for a leg that runs up, and down."""
    return ("heating", "cooling") if process == "isochoric" else ("expansion", "compression")


def _law(process: str, parameters: Mapping[str, object]) -> Process:
    kind = LossyAdiabatic if process == "adiabatic" and parameters else PROCESSES[process]
    names = [field.name for field in fields(kind)]
    check_keys(parameters, ["process", "to", "ratio", "direction", *names], f"this {process} leg")
    if missing := [name for name in names if name not in parameters]:
        raise InputError(f"A {process} leg needs {' and '.join(missing)}.")
    return kind(**{name: entry(name, parameters[name]) for name in names})


@dataclass(frozen=True, init=False)
class Regenerator:
    """Passes heat between two legs, numbered from 1: `effectiveness` times the most that could pass."""

    legs: tuple[int, int]
    effectiveness: Expr

    def __init__(self, legs: object = None, effectiveness: object = 1) -> None:
        numbers = tuple(legs) if isinstance(legs, list | tuple) else ()
        if [type(number) for number in numbers] != [int, int] or numbers[0] == numbers[1]:
            raise InputError(f"A regenerator needs two legs, such as legs = [2, 4], not {shown(legs)}.")
        vars(self).update(legs=numbers, effectiveness=entry("effectiveness", effectiveness))
