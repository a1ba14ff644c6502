"""A regenerator: a counterflow exchanger between a leg that heats the substance and one that cools it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy

from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import T
from cycles.errors import InputError
from cycles.processes import Regenerator
from cycles.processes.exchange import EFFECTIVENESS
from cycles.solving.constraints import Constraint, Corner, Step, corner
from cycles.solving.numeric.courses import LegCourse, Stretch, is_insulated
from cycles.solving.numeric.exchangers import check_counterflow
from cycles.solving.numeric.loops import Loops

PASSED = sympy.Dummy("passed", real=True)  # The regenerator's heat, until it is known.


@dataclass(frozen=True, eq=False)
class Side:
    """A `whole` leg, of which the regenerator is the first part, or the last if it `comes_last`."""

    whole: Stretch
    comes_last: bool

    @property
    def anchor(self) -> Corner:
        """The corner of the leg at which the regenerator begins or ends."""
        return self.whole.path.end if self.comes_last else self.whole.path.start

    @cached_property
    def mark(self) -> Corner:
        """The state between the regenerator and the rest of the leg."""
        return corner(f"{self.whole.path.start.label}x")

    @property
    def inside(self) -> LegCourse:
        """From the regenerator's inlet to its exit."""
        return self.whole.path.between(*(self.anchor, self.mark)[:: -1 if self.comes_last else 1])

    def outside(self, passed: float) -> Stretch:
        """The rest of the leg, which meets a reservoir."""
        path, _, heat, sign = self.whole
        rest = path.between(path.start, self.mark) if self.comes_last else path.between(self.mark, path.end)
        left = heat - sign * passed
        return Stretch(rest, np.nan, left if abs(left) > 1e-9 * abs(heat) else 0.0, sign)

    def step_to(self, here: Corner, constraint: Constraint) -> Step:
        """The step to the state on the leg's curve that meets a constraint."""
        plan, index = self.whole.path.plan, self.whole.path.index
        return Step(here, (plan.path(index, self.anchor), constraint), plan.substance, "the regenerator")


class Exchange:
    """The `heat` that passes, which is negative if the stream to be heated enters the hotter.

    `reaches` take each side from its anchor to the other's temperature, and `limiting` is the smaller.
    If a whole leg has less heat than the effectiveness asks for, that side is `exhausted`.
    """

    def __init__(self, loops: Loops, regenerator: Regenerator, lifts_heat: bool) -> None:
        self._loops, self.sides = loops, _sides(loops, regenerator, lifts_heat)
        wanted = evaluate(regenerator.effectiveness, loops.numbers)
        EFFECTIVENESS.check("A regenerator's effectiveness", wanted)
        self.reaches = self._reaches([side.anchor for side in self.sides], "r")
        self.limiting = smaller(self.reaches)
        lesser = min(self.sides, key=lambda side: abs(side.whole.heat))
        self.heat = self._balanced(wanted, most := abs(lesser.whole.heat))
        self.exhausted = lesser if self.heat > most * (1 + 1e-9) else None
        self.heat = min(self.heat, most)
        possible = self._possible(self.heat)
        self.effectiveness = self.heat / possible if possible else wanted
        if self.sides[0].whole.path.plan.substance.is_tabulated and self.heat:
            check_counterflow([side.inside for side in self.sides], [1, 1])

    def _balanced(self, effectiveness: float, most: float) -> float:
        """The heat that is `effectiveness` times what its own inlets allow; infinite if it is over `most`."""
        if not any(side.comes_last for side in self.sides):
            return effectiveness * self.reaches[self.limiting].heat * self.sides[self.limiting].whole.sign
        from scipy.optimize import brentq

        def surplus(heat: float) -> float:
            return effectiveness * self._possible(heat) - heat

        # At one effectiveness, the heat moves the inlets by just itself, and the balance cannot fix it.
        is_fixed = abs(effectiveness * sum(side.comes_last for side in self.sides) - 1) > 1e-12
        if is_fixed and surplus(0) * surplus(most) <= 0:
            return brentq(surplus, 0, most, xtol=1e-13 * most)
        if surplus(most) <= 1e-12 * most:
            raise InputError(
                "A regenerator of this effectiveness cannot give these temperatures at its exits."
            )
        return np.inf

    def _possible(self, heat: float) -> float:
        """The most that could pass between the inlets, once the marks are placed for this `heat`."""
        self._loops.numbers[PASSED] = heat
        for side in self.sides:
            path, taken = side.whole.path, side.whole.sign * (-1 if side.comes_last else 1) * PASSED
            self._loops.add(side.step_to(side.mark, path.plan.heated(path.index, side.anchor, taken)))
        has_moved = any(side.comes_last for side in self.sides)
        inlets = [side.inside.start for side in self.sides]
        self.at_inlets = reaches = self._reaches(inlets, "q") if has_moved else self.reaches
        return reaches[smaller(reaches)].heat * self.sides[smaller(reaches)].whole.sign

    def _reaches(self, inlets: list[Corner], suffix: str) -> list[Stretch]:
        found = []
        for side, own, other in zip(self.sides, inlets, inlets[::-1], strict=True):
            path = side.whole.path
            here = corner(path.start.label + suffix)
            self._loops.add(side.step_to(here, path.plan.level("T", sympy.S.One, other)))
            found.append(path.between(own, here).stretch())
        return found


def smaller(reaches: list[Stretch]) -> int:
    """The index of the one with less heat, and of two alike the first."""
    return int(abs(reaches[1].heat) < abs(reaches[0].heat) * (1 - 1e-9))


def _sides(loops: Loops, regenerator: Regenerator, lifts_heat: bool) -> list[Side]:
    """The heated side and the cooled one.

    What leaves a refrigerator's compressor or turbine meets its reservoir first, and the regenerator after.
    """
    pair = sorted((x for x in loops.stretches if x.path.number in regenerator.legs), key=lambda x: -x.heat)
    suits = all(x.path.law.suits_regenerator and x.heat * x.path.change(T) >= 0 for x in pair)
    if not (suits and [x.sign for x in pair] == [1, -1] and pair[0].path.plan is pair[1].path.plan):
        raise InputError("A regenerator needs one leg that heats the gas and one that cools it, in one loop.")
    plan = pair[0].path.plan
    return [
        Side(x, lifts_heat and is_insulated(plan.legs[x.path.index - 1].law, plan.substance)) for x in pair
    ]
