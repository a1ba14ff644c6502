"""The best cycle as the step goes to zero, as a symbolic `Cycle` with its formula."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cycles
from cycles.account import Block, Formula, quantity_json
from cycles.assembly import Outline
from discovery.engines import Engine
from discovery.engines.legs import LoopLeg
from discovery.engines.loops import from_coldest_corner
from discovery.optima.refining import NEGLIGIBLE
from discovery.optima.results import Optimum


@dataclass(frozen=True, repr=False)
class ContinuousOptimum(Optimum):
    """`loop` is the finest stepped loop that was refined; all the figures are those of `refined`."""

    refined: tuple[LoopLeg, ...] = ()

    @cached_property
    def legs(self) -> tuple[LoopLeg, ...]:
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


def _as_cycle(engine: Engine, legs: tuple[LoopLeg, ...]) -> cycles.Cycle:
    described = []
    for leg in legs:
        given = {name: str(entry) for name, (entry, _) in leg.path.uses.items()}
        described.append(cycles.Leg(leg.process, None, None, leg.path.directions[leg.direction < 0], **given))
    corners = [{"T": T, "V": V, "P": math.nan} for T, V in (leg.start for leg in legs)]
    outline = Outline(engine.substance, described, corners, engine.symbol_values, 10 * NEGLIGIBLE)
    name = cycles.recognise([(leg.process, leg.direction) for leg in legs])
    return outline.cycle(name or f"{len(legs)}-leg")
