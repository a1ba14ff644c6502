"""The parts of a cycle's description: legs, the values that fix corners, and a regenerator."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass

from sympy import Expr

from cycles.errors import InputError, shown, unknown_name
from cycles.inputs.dimensions import PURE
from cycles.inputs.parameters import NUMBER, STATE, Parameter
from cycles.inputs.toml_files import check_keys
from cycles.processes import paths  # noqa: F401  Defining a process lists it.
from cycles.processes.process import PROCESSES, Process

Levels = tuple[tuple[str, Expr], ...]  # Such as (("V", V_max), ("T", T_c)).

LEG_KEYS = ("process", "to", "ratio", "direction")
EFFECTIVENESS = Parameter(PURE, 0.85, at_least=0, at_most=1)
DIRECTIONS = {"expansion": 1, "compression": -1, "heating": 1, "cooling": -1}


def levels(table: object, where: str, declared: Parameter | None = None) -> Levels:
    """A table of P, V and T as pairs, in the order in which they best fix a corner."""
    if isinstance(table, tuple):
        return table
    given = check_keys({} if table is None else table, ("P", "V", "T"), where)
    return tuple(
        (name, (declared or STATE[name]).entry(name, given[name])) for name in "VTP" if name in given
    )


@dataclass(frozen=True, init=False)
class Leg:
    """One process, and what is known of its end.

    `to` gives P, V or T at the end, and `ratio` gives it as a multiple of its value at the leg's start.
    With neither, the end is solved so that the loop closes. `direction` ("expansion" or "compression";
    at fixed volume "heating" or "cooling") refuses values for which the leg would run the other way.
    Further keywords are the process's parameters. Values are in SI, text with units, or symbols.

    >>> Leg("polytropic", to={"P": "8 bar"}, exponent=1.3).to
    (('P', 800000),)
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
        choices = PROCESSES[name].directions
        if direction is not None and direction not in choices:
            raise unknown_name(f"direction of this {name} leg:", direction, choices)
        vars(self).update(
            process=name,
            law=_law(name, parameters),
            to=levels(to, "to"),
            ratio=levels(ratio, "ratio", NUMBER),
            direction=DIRECTIONS.get(direction or "", 0),
        )

    def changed(self, **changes: object) -> "Leg":
        """A copy with some fields replaced."""
        leg = copy(self)
        vars(leg).update(changes)
        return leg


def _law(process: str, parameters: Mapping[str, object]) -> Process:
    kind = PROCESSES[process].chosen_by(parameters)
    declared = kind.declared()
    check_keys(parameters, [*LEG_KEYS, *declared], f"this {process} leg")
    if missing := [name for name in declared if name not in parameters]:
        raise InputError(f"A {process} leg needs {' and '.join(missing)}.")
    return kind(**{name: each.entry(name, parameters[name]) for name, each in declared.items()})


@dataclass(frozen=True, init=False)
class Regenerator:
    """Passes heat between two `legs`, numbered from 1: `effectiveness` times the most that could pass.

    >>> Regenerator([2, 4], "90 %").effectiveness
    9/10
    """

    legs: tuple[int, int]
    effectiveness: Expr

    def __init__(self, legs: object = None, effectiveness: object = 1) -> None:
        numbers = tuple(legs) if isinstance(legs, list | tuple) else ()
        if [type(number) for number in numbers] != [int, int] or numbers[0] == numbers[1]:
            raise InputError(f"A regenerator needs two legs, such as legs = [2, 4], not {shown(legs)}.")
        vars(self).update(legs=numbers, effectiveness=EFFECTIVENESS.entry("effectiveness", effectiveness))
