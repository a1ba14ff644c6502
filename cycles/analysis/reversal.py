"""A cycle's description, run backwards."""

from dataclasses import replace

from cycles.errors import InputError
from cycles.processes import Regenerator
from cycles.solving.problem import AnyProblem


def reverse(cycle: AnyProblem) -> AnyProblem:
    """Each corner keeps what is given of it, and the legs join the corners in the opposite order."""
    if cycle.joined or cycle.tied or any(leg.law.only_direction for leg in cycle.legs):
        raise InputError(
            f"The {cycle.name} cycle cannot run backwards: it has a throttle, an exchanger or an optimum."
        )
    count, example = len(cycle.legs), dict(cycle.example)
    given = [dict(cycle.legs[-1].to + cycle.start), *(dict(leg.to) for leg in cycle.legs[:-1])]
    # A real machine is solved from its inlet, so the inlet's temperature moves to its other end.
    machines = [index for index, leg in enumerate(cycle.legs) if leg.law.ideal and "T" in given[index]]
    inlets = [given[index].pop("T") for index in machines]
    if sorted(cycle.legs[index].direction for index in machines) == [-1, 1]:
        inlets.reverse()  # The turbine becomes the compressor, which still draws from the cold side.
        names = [str(each) for each in inlets]  # Both inlets are now near the surroundings' temperature.
        if set(names) <= example.keys():
            example[max(names, key=example.__getitem__)] = 1.1 * min(map(example.__getitem__, names))
    for index, inlet in zip(machines, inlets, strict=True):
        given[(index + 1) % count]["T"] = inlet
    legs = [
        leg.changed(
            to=tuple(given[index].items()) if index else (),
            ratio=tuple(
                (name, f"1/({ratio})" if isinstance(ratio, str) else 1 / ratio) for name, ratio in leg.ratio
            ),
            direction=-leg.direction,
            heat=None if leg.heat is None else -leg.heat,
            work=None if leg.work is None else -leg.work,
            drives=leg.drives and count + 1 - leg.drives,
        )
        for index, leg in enumerate(cycle.legs)
    ]
    regenerator = cycle.regenerator and Regenerator(
        [count + 1 - number for number in cycle.regenerator.legs], cycle.regenerator.effectiveness
    )
    name = (
        cycle.name.removeprefix("reversed-")
        if cycle.name.startswith("reversed-")
        else f"reversed-{cycle.name}"
    )
    return replace(
        cycle, name=name, start=given[0], legs=legs[::-1], regenerator=regenerator, example=example
    )
