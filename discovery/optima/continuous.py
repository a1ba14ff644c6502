"""The best cycle as the step goes to zero, as a symbolic `Cycle` with its formula."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import cycles
from cycles.account import Block, Formula, quantity_json
from cycles.assembly import Outline
from cycles.errors import InputError
from cycles.processes import PROCESSES
from discovery.engines import Engine
from discovery.engines.goals import COOLING, Flows
from discovery.engines.legs import LoopLeg
from discovery.engines.loops import from_coldest_corner
from discovery.optima.refined import NEGLIGIBLE, Refined
from discovery.optima.results import Optimum
from discovery.shapes import shape_of


@dataclass(frozen=True, repr=False)
class ContinuousOptimum(Optimum):
    """`loop` is the best stepped loop that was refined; all the figures are those of `refined`."""

    refined: Refined = field(kw_only=True)

    @cached_property
    def legs(self) -> tuple[LoopLeg, ...]:
        return self.refined.legs if self.refined.shares else from_coldest_corner(self.refined.legs)

    @property
    def flows(self) -> Flows:  # type: ignore[override]
        return self.refined.flows

    @property
    def proportions(self) -> Flows:
        return self.refined.proportions

    @property
    def drawn_on(self) -> Engine:
        return self.refined.engine

    @cached_property
    def cycle(self) -> cycles.Cycle | None:
        """The legs in symbols, if they make a cycle of textbook legs that loses no work and leaks no heat.

        A corner that was optimised is V_i, numbered by the leg that it starts.
        """
        engine = self.refined.engine
        if self.refined.shares or engine.goal == COOLING or engine.has("bypass", "friction"):
            return None
        try:
            return _as_cycle(engine, self.legs) if all(x.process in PROCESSES for x in self.legs) else None
        except InputError:
            return None

    def to_json(self) -> dict[str, Any]:
        cycle, described = self.cycle, super().to_json()
        if cycle is None:
            return described
        theory = quantity_json(cycle.formula("efficiency"), cycle.value("efficiency"))
        return described | {"cycle": cycle.name, "theory": theory, "values": cycle.known}

    def _summary(self) -> list[Block]:
        cycle = self.cycle
        found = f"is the {cycle.name} cycle:" if cycle else "tends to" if self.refined.shares else "has"
        bound = "" if self.engine.is_timed else f" Carnot's bound is {self.engine.carnot_bound:.6g}."
        opening = f"As the step goes to zero, the best loop found {found} {self.headline(6)}.{bound}"
        if cycle is None:
            return [opening]
        efficiency = cycle.derived("efficiency")
        corners = [name for name in cycle.values if name[:2] in ("V_", "T_") and name[2:].isdigit()]
        return [
            opening,
            Formula("efficiency", cycle.formulas.short(efficiency), cycle.value("efficiency")),
            *(Formula(each.lhs, each.rhs) for each in cycle.derivation.definitions([efficiency])),
            *(Formula(cycle.symbols[x], None, cycle.values[x], "K" if "T" in x else "m^3") for x in corners),
        ]


def _as_cycle(engine: Engine, legs: tuple[LoopLeg, ...]) -> cycles.Cycle:
    described = []
    for leg in legs:
        given = {name: str(entry) for name, (entry, _) in leg.path.uses.items()}
        described.append(cycles.Leg(leg.process, None, None, leg.path.directions[leg.direction < 0], **given))
    corners = [{"T": T, "V": V, "P": math.nan} for T, V in (leg.start for leg in legs)]
    outline = Outline(engine.substance, described, corners, engine.symbol_values, 10 * NEGLIGIBLE)
    return outline.cycle(shape_of(legs))
