"""A cycle's description, run backwards."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cycles.errors import InputError
from cycles.processes import Leg, Regenerator
from cycles.solving.numeric.courses import is_duct
from cycles.solving.problem import AnyProblem


def reverse(cycle: AnyProblem) -> AnyProblem:
    """Each corner keeps what is given of it, and the legs join the corners in the opposite order."""
    if cycle.joined or cycle.tied or any(leg.law.only_direction for leg in cycle.legs):
        raise InputError(
            f"The {cycle.name} cycle cannot run backwards: it has a throttle, an exchanger or an optimum."
        )
    count, example = len(cycle.legs), dict(cycle.example)
    given = [dict(cycle.legs[-1].to + cycle.start), *(dict(leg.to) for leg in cycle.legs[:-1])]
    _move_inlets(cycle.legs, given, example)
    ends = [{}, *given[1:]]
    legs = [_backwards(leg, end, count) for leg, end in zip(cycle.legs, ends, strict=True)]
    regenerator = cycle.regenerator and Regenerator(
        [count + 1 - number for number in cycle.regenerator.legs], cycle.regenerator.effectiveness
    )
    forward = cycle.name.removeprefix("reversed-")
    name = f"reversed-{forward}" if forward == cycle.name else forward
    return replace(
        cycle, name=name, start=given[0], legs=legs[::-1], regenerator=regenerator, example=example
    )


def _move_inlets(legs: Sequence[Leg], given: list[dict[str, Any]], example: dict[str, float]) -> None:
    """A real machine is solved from its inlet, so the inlet's temperature moves to its other end."""
    machines = [index for index, leg in enumerate(legs) if leg.law.ideal and "T" in given[index]]
    inlets = [given[index].pop("T") for index in machines]
    if sorted(legs[index].direction for index in machines) == [-1, 1]:
        inlets.reverse()  # The turbine becomes the compressor, which still draws from the cold side.
        names = [str(each) for each in inlets]  # Both inlets are now near the surroundings' temperature.
        if set(names) <= example.keys():
            example[max(names, key=example.__getitem__)] = 1.1 * min(map(example.__getitem__, names))
    for index, inlet in zip(machines, inlets, strict=True):
        given[(index + 1) % len(legs)]["T"] = inlet


def _backwards(leg: Leg, end: dict[str, Any], count: int) -> Leg:
    kept = ["P"] if is_duct(leg.law) else []  # Its pressure drops either way.
    return leg.changed(
        to=tuple(end.items()),
        ratio=tuple((name, x if name in kept else _inverse(x)) for name, x in leg.ratio),
        direction=-leg.direction,
        heat=None if leg.heat is None else -leg.heat,
        work=None if leg.work is None else -leg.work,
        drives=leg.drives and count + 1 - leg.drives,
    )


def _inverse(ratio: Any) -> Any:
    return f"1/({ratio})" if isinstance(ratio, str) else 1 / ratio
