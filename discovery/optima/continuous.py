"""The best cycle as the step goes to zero, as a symbolic `Cycle` with its formula."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cycles
from cycles.account import Block, Formula, quantity_json
from cycles.legs import directions_of
from discovery.engines import Engine
from discovery.engines.loops import Leg, from_coldest_corner
from discovery.optima.refining import NEGLIGIBLE
from discovery.optima.results import Optimum


@dataclass(frozen=True, repr=False)
class ContinuousOptimum(Optimum):
    """`loop` is the finest stepped loop that was refined; all the figures are those of `refined`."""

    refined: tuple[Leg, ...] = ()

    @cached_property
    def legs(self) -> tuple[Leg, ...]:
        return from_coldest_corner(self.refined)

    @cached_property
    def cycle(self) -> cycles.Cycle:
        """The legs in symbols. A corner that was optimised is V_i, numbered by the leg that it starts."""
        return _as_cycle(self.engine, self.legs)

    def to_json(self) -> dict[str, Any]:
        theory = quantity_json(self.cycle.formula("efficiency"), self.cycle.value("efficiency"))
        return super().to_json() | {"cycle": self.cycle.name, "theory": theory, "values": self.cycle.known}

    def _summary(self) -> list[Block]:
        cycle = self.cycle
        efficiency = cycle.derived("efficiency")
        corners = [name for name in cycle.values if name.removeprefix("V_").isdigit()]
        return [
            f"As the step goes to zero, the best loop found is the {cycle.name} cycle: efficiency "
            f"{self.efficiency:.6f}, with {self.work:.6g} J of work. "
            f"Carnot's bound is {self.upper_bound:.6g}.",
            Formula("efficiency", cycle.formulas.short(efficiency), cycle.value("efficiency")),
            *(Formula(each.lhs, each.rhs) for each in cycle.derivation.definitions([efficiency])),
            *(Formula(cycle.symbols[name], None, cycle.values[name], "m^3") for name in corners),
        ]


def _as_cycle(engine: Engine, legs: tuple[Leg, ...]) -> cycles.Cycle:
    volumes = _volume_names(engine, legs)
    temperatures = [_named(engine, leg.start[0], "T_c", "T_h") for leg in legs]
    first = next(i for i in range(len(legs)) if volumes[i] and temperatures[i])
    described = []
    for i in [*range(first, len(legs)), *range(first)]:
        leg, end = legs[i], (i + 1) % len(legs)
        to = {
            "V": leg.process != "isochoric" and volumes[end],
            "T": leg.process != "isothermal" and temperatures[end],
        }
        loss = {"K": "K", "span": "V_max - V_min"} if leg.process == "heat-loss" else {}
        given = None if end == first else {name: value for name, value in to.items() if value}
        described.append(
            cycles.Leg(leg.process, given, None, directions_of(leg.process)[leg.direction < 0], **loss)
        )
    name = cycles.recognise([(leg.process, leg.direction) for leg in legs]) or f"{len(legs)}-leg"
    cycle = cycles.Cycle(name, engine.substance, {"V": volumes[first], "T": temperatures[first]}, described)
    corners = {name: leg.start[1] for name, leg in zip(volumes, legs, strict=True) if name}
    values = corners | engine.symbol_values
    return cycle.with_values(**{name: value for name, value in values.items() if name in cycle.symbols})


def _volume_names(engine: Engine, legs: tuple[Leg, ...]) -> list[str | None]:
    """The volume at which each leg starts: a limit, a symbol of its own, or None where it is solved for.

    An insulated leg that runs from one known temperature to another fixes one of its two volumes.
    """
    # The two ends of an isochore share a volume, which goes by the isochore's number.
    owners = [i - 1 if legs[i - 1].process == "isochoric" else i for i in range(len(legs))]
    owners = [owner % len(legs) for owner in owners]
    names = {i: _named(engine, legs[i].start[1], "V_min", "V_max") or f"V_{i + 1}" for i in owners}
    solved: set[int] = set()
    for i, leg in enumerate(legs):
        if leg.is_insulated and legs[(i + 1) % len(legs)].process != "isochoric":
            ends = (owners[(i + 1) % len(legs)], owners[i])
            solved.update([end for end in ends if names[end][-1].isdigit() and end not in solved][:1])
    return [None if owner in solved else names[owner] for owner in owners]


def _named(engine: Engine, value: float, low: str, high: str) -> str | None:
    """The name of the limit that `value` is at, if any."""
    slack = 2 * NEGLIGIBLE * (getattr(engine, high) - getattr(engine, low))
    return next((name for name in (low, high) if abs(value - getattr(engine, name)) <= slack), None)
