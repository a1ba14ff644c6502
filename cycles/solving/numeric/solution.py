"""A cycle solved in numbers, by root finding and quadrature. No closed form is used."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import sympy
from sympy import Symbol

from cycles.algebra.evaluation import Numbers, evaluate
from cycles.algebra.symbols import T, V
from cycles.errors import InputError
from cycles.processes.legs import Leg, Levels, Regenerator
from cycles.solving.constraints import Constraint, Corner, Step, corner, sense
from cycles.solving.numeric.corners import check, solve_step
from cycles.solving.numeric.courses import Course, Stretch, heat_rate
from cycles.solving.numeric.regenerator import regenerate
from cycles.solving.plan import plan
from cycles.substances import Substance
from cycles.substances.stability import fault

SINGULAR = 1e-8  # How near a singularity the formulas of a process give way to those of its limit.
_SAMPLES = np.linspace(0, 1, 49)


class StateValues(NamedTuple):
    """A corner in Pa, m^3, K, J and J/K."""

    P: float
    V: float
    T: float
    U: float
    S: float


class LegValues(NamedTuple):
    """Work and heat in J, and the change of entropy in J/K. `direction` is 1, -1, or 0 for no length."""

    process: str
    direction: int
    work: float
    heat: float
    entropy_change: float


class Solution:
    """The numbers of a cycle: its `states` and `legs`, and the totals of the loop, in SI."""

    def __init__(
        self,
        substance: Substance,
        start: Levels,
        legs: tuple[Leg, ...],
        regenerator: Regenerator | None,
        values: Numbers,
    ) -> None:
        self.described, self.regenerator = legs, regenerator
        self.numbers: dict[Symbol, Any] = dict(values)
        with np.errstate(all="ignore"):
            self.plan = plan(substance, start, tuple(map(self._in_range, range(len(legs)))))
            if loose := [name.name for name in self.plan.free if name not in self.numbers]:
                raise InputError(f"With these values two legs lie on one curve, so nothing fixes {loose[0]}.")
            self.steps = list(self.plan.steps)
            for step in self.steps:
                solve_step(self.plan, step, self.numbers)
            for here, constraint in self.plan.checks:
                check(self.plan, here, constraint, self.numbers)
            self.paths = [self._path(index) for index in range(len(legs))]
            self.stretches = [stretch for path in self.paths for stretch in self._split(path)]
            self.exchange = regenerate(regenerator, self.stretches, self._add) if regenerator else None
        passed = self.exchange.heat if self.exchange else 0.0
        self.work = sum(stretch.work for stretch in self.stretches)
        self.heat_in = sum(max(stretch.heat, 0) for stretch in self.stretches) - passed
        self.heat_out = sum(max(-stretch.heat, 0) for stretch in self.stretches) - passed
        if all(path.is_vertical for path in self.paths):
            raise InputError("The volume never changes in this loop, so it does no work.")
        if not self.heat_in > 1e-12 * passed:
            raise InputError("No heat enters this loop, so it is neither an engine nor a heat pump.")

    @property
    def efficiency(self) -> float:
        """W/Q_in."""
        return self.work / self.heat_in

    @property
    def cop_cooling(self) -> float:
        """The heat that a reversed loop takes in, for each joule of work put in."""
        return self.heat_in / -self.work

    @property
    def cop_heating(self) -> float:
        """The heat that a reversed loop gives out, for each joule of work put in."""
        return self.heat_out / -self.work

    @property
    def mean_effective_pressure(self) -> float:
        """The work for each cubic metre swept."""
        smallest, largest = self.extreme_corners()
        return float(self.work / (self.numbers[largest.V] - self.numbers[smallest.V]))

    @property
    def is_reversed(self) -> bool:
        """Whether the loop takes work to lift heat, rather than to overcome its own friction."""
        if self.work > -1e-12 * self.heat_in:
            return False
        return self._mean_temperature(1) < self._mean_temperature(-1)

    def _mean_temperature(self, sign: int) -> float:
        """Heat over entropy, on the stretches whose heat has this sign."""
        own = [stretch for stretch in self.stretches if stretch.heat * sign > 0]
        entropy = sum(stretch.path.change(self.plan.substance.entropy) for stretch in own)
        return sum(stretch.heat for stretch in own) / entropy

    def extreme_corners(self) -> tuple[Corner, Corner]:
        """The corners of least and of greatest volume."""
        ordered = sorted(self.plan.corners, key=lambda each: self.numbers[each.V])
        return ordered[0], ordered[-1]

    @property
    def states(self) -> list[StateValues]:
        """The corners, each the start of the leg of the same number."""
        substance = self.plan.substance
        quantities = substance.pressure, V, T, substance.energy, substance.entropy
        corners = ({**self.numbers, T: self.numbers[x.T], V: self.numbers[x.V]} for x in self.plan.corners)
        return [StateValues(*(float(evaluate(each, here)) for each in quantities)) for here in corners]

    @property
    def legs(self) -> list[LegValues]:
        """The legs, in order."""
        return [self._leg(path) for path in self.paths]

    def _leg(self, path: Course) -> LegValues:
        own = [stretch for stretch in self.stretches if stretch.path.index == path.index]
        leg = self.plan.legs[path.index]
        entropy = 0.0 if leg.law.holds == "S" else path.change(self.plan.substance.entropy)
        work, heat = sum(each.work for each in own), sum(each.heat for each in own)
        return LegValues(leg.process, self.direction(path), work, heat, entropy)

    def progress(self, path: Course) -> tuple[Symbol, Symbol]:
        """The two placeholders whose order is the leg's direction."""
        if path.law.ideal:
            return path.start.V, corner(f"{path.end.label}s").V
        return (path.start.T, path.end.T) if path.law.holds == "V" else (path.start.V, path.end.V)

    def direction(self, path: Course) -> int:
        """1 for expansion (heating, at fixed volume), -1 for the opposite, and 0 for neither."""
        before, after = (self.numbers[each] for each in self.progress(path))
        return 0 if abs(after / before - 1) < 1e-12 else 1 if after > before else -1

    def _in_range(self, index: int) -> Leg:
        leg = self.described[index]
        for name, (entry, declared) in leg.law.uses.items():
            declared.check(f"On leg {index + 1} ({leg.process}), {name}", evaluate(entry, self.numbers))
        singular = leg.law.singularity()
        is_singular = singular and abs(evaluate(singular[0], self.numbers)) < SINGULAR
        return leg.changed(law=singular[1]) if singular and is_singular else leg

    def _path(self, index: int) -> Course:
        start, end = self.plan.ends(index)
        path, leg = Course(self.plan, index, start, end, self.numbers), self.plan.legs[index]
        self.numbers.setdefault(sense(start, end).sign, self.direction(path) or 1)
        if self.direction(path) * leg.direction < 0:
            wanted, found = leg.law.directions[:: leg.direction]
            before, after = (self.numbers[each] for each in self.progress(path))
            raise InputError(
                f"With these values {self.plan.name(index)} runs the wrong way: {found} from {before:.4g} "
                f"to {after:.4g} {'K' if leg.law.holds == 'V' else 'm^3'}, where the cycle needs {wanted}."
            )
        if problem := fault(self.plan.substance, self.numbers, *path.states(_SAMPLES)):
            raise InputError(f"Impossible state on {self.plan.name(index)}: {problem}.")
        return path

    def _split(self, path: Course) -> list[Stretch]:
        marks = [path.start]
        for letter, (temperature, volume) in zip("abcdefgh", path.turning_points(), strict=False):
            marks.append(corner(path.start.label + letter))
            self.numbers |= {marks[-1].T: temperature, marks[-1].V: volume}
            turning = Constraint("the heat changes sign", heat_rate(self.plan, path.index), sympy.S.Zero)
            self.steps.append(Step(marks[-1], (self.plan.path(path.index, path.start), turning)))
        return [path.between(*ends).stretch() for ends in pairwise([*marks, path.end])]

    def _add(self, step: Step) -> None:
        self.steps.append(step)
        solve_step(self.plan, step, self.numbers)
