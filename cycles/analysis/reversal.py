"""A cycle's description, run backwards."""

from dataclasses import replace

from cycles.processes.legs import Regenerator
from cycles.solving.problem import AnyProblem


def reverse(cycle: AnyProblem) -> AnyProblem:
    """Each corner keeps what is given of it, and the legs join the corners in the opposite order."""
    count = len(cycle.legs)
    given = [dict(cycle.legs[-1].to + cycle.start), *(dict(leg.to) for leg in cycle.legs[:-1])]
    for index, leg in enumerate(cycle.legs):
        # A lossy machine is solved from its inlet, so the inlet temperature moves to its other end.
        if leg.law.ideal and "T" in given[index]:
            given[(index + 1) % count]["T"] = given[index].pop("T")
    legs = [
        leg.changed(
            to=tuple(given[index].items()) if index else (),
            ratio=tuple((name, 1 / ratio) for name, ratio in leg.ratio),
            direction=-leg.direction,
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
    return replace(cycle, name=name, start=given[0], legs=legs[::-1], regenerator=regenerator)
