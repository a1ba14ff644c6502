"""A cycle's loops solved in numbers, before anything is said of where their heat goes."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import sympy

from cycles.algebra.evaluation import Numbers, evaluate
from cycles.algebra.symbols import P, T, V
from cycles.errors import InputError
from cycles.processes import Leg
from cycles.solving.constraints import Constraint, OutletSearch, Step, corner, sense
from cycles.solving.description import Circuit, Description
from cycles.solving.numeric.corners import miss, solve_step
from cycles.solving.numeric.courses import SAMPLES, LegCourse, Stretch, heat_rate, is_duct, is_insulated
from cycles.solving.plan import Plan, plan
from cycles.substances.stability import fault

SINGULAR = 1e-8  # How near a singularity the formulas of a process give way to those of its limit.


class Loops:
    """`values` hold the symbols by name, and `numbers` the corners too. There is one of `paths` a leg.

    Unless it `is_strict`, surplus constraints need not hold, and `misses` says how far each is off.
    """

    def __init__(self, description: Description, values: Numbers, is_strict: bool) -> None:
        self.is_strict, self.misses = is_strict, list[float]()
        self.description, self.numbers = description, dict[Any, Any](values)
        self.values: dict[str, float] = {each.name: value for each, value in values.items()}
        self.plans: list[Plan] = []
        self.steps: dict[object, Step | OutletSearch] = {}  # By corner, in order. A search goes by itself.
        self.paths: list[LegCourse] = []
        for circuit in description.circuits:
            first = len(self.paths)
            legs = [self._in_range(first + index + 1, leg) for index, leg in enumerate(circuit.legs)]
            self._solve(plan(Circuit(circuit.substance, circuit.start, legs), first, description.names))
        self.stretches = [stretch for path in self.paths for stretch in self._split(path)]

    @property
    def is_tabulated(self) -> bool:
        """Whether any loop holds a real fluid."""
        return any(each.substance.is_tabulated for each in self.plans)

    def demand(self, miss: float, tolerance: float, problem: str) -> None:
        """Note by what share a surplus constraint is missed, and refuse that if strict."""
        self.misses.append(miss)
        if not abs(miss) <= (tolerance if self.is_strict else np.inf):
            raise InputError(problem)

    def add(self, step: Step | OutletSearch) -> None:
        """Solve one more corner."""
        self.steps[step.corner if isinstance(step, Step) else step] = step
        solve_step(step, self.numbers)

    def cut(self, path: LegCourse, shares: Sequence[float], suffix: str, reason: Constraint) -> list[Stretch]:
        """The parts of a course between these shares of the way, at each of which `reason` holds."""
        marks = [path.start]
        for count, share in enumerate(shares, 1):
            marks.append(mark := corner(path.start.label + suffix * count))
            self.numbers |= zip((mark.T, mark.V), path.states(share), strict=True)
            on_leg = path.plan.path(path.index, path.plan.corners[path.index])
            self.steps[mark] = Step(mark, (on_leg, reason), path.plan.substance, path.plan.name(path.index))
        return [path.between(*ends).stretch() for ends in pairwise([*marks, path.end])]

    def _solve(self, loop: Plan) -> None:
        if loose := [name.name for name in loop.free if name not in self.numbers]:
            raise InputError(f"With these values two legs lie on one curve, so nothing fixes {loose[0]}.")
        self.plans.append(loop)
        for step in loop.steps:
            self.add(step)
        for here, constraint in loop.checks:
            self.demand(*miss(loop, here, constraint, self.numbers))
        for index in range(len(loop.legs)):
            self.paths.append(path := LegCourse(loop, index, *loop.ends(index), self.numbers))
            self.numbers.setdefault(sense(path.start, path.end).sign, 1 if path.change(V) >= 0 else -1)
            _check_course(path)

    def _in_range(self, number: int, leg: Leg) -> Leg:
        for name, (entry, declared) in leg.law.uses.items():
            if not entry.has(P, V, T):
                declared.check(f"On leg {number} ({leg.process}), {name}", evaluate(entry, self.numbers))
        singular = leg.law.singularity()
        is_singular = singular and abs(evaluate(singular[0], self.numbers)) < SINGULAR
        return leg.changed(law=singular[1]) if singular and is_singular else leg

    def _split(self, path: LegCourse) -> list[Stretch]:
        if not (shares := path.turning_points()):
            return [path.stretch()]
        turning = Constraint("the heat changes sign", heat_rate(path.plan, path.index), sympy.S.Zero)
        return self.cut(path, shares, "a", turning)


def _check_course(path: LegCourse) -> None:
    gas, leg, name = path.plan.substance, path.plan.legs[path.index], path.plan.name(path.index)
    if path.direction * leg.direction < 0:
        wanted, found = leg.law.directions[:: leg.direction]
        shown = "T" if leg.law.directions[0] == "heating" else "P" if gas.is_tabulated else "V"
        shown = "T" if shown == leg.law.holds else shown
        before, after = path.at_ends(gas.quantity(shown))
        raise InputError(
            f"With these values {name} runs the wrong way: {found} from {before:.4g} to {after:.4g} "
            f"{gas.coordinate.state[shown].unit}, where the cycle needs {wanted}."
        )
    if not leg.law.is_path:
        before, after = path.at_ends(gas.entropy)
        if is_insulated(leg.law, gas) and after < before - 1e-6 * max(abs(before), abs(after)):
            raise InputError(f"With these values entropy falls along {name}, which passes no heat.")
    if is_duct(leg.law) and path.change(gas.pressure) > 1e-6 * abs(path.at_ends(gas.pressure)[0]):
        raise InputError(f"With these values the pressure rises along {name}, where nothing drives it.")
    is_checked = gas.is_tabulated and path.chart and not leg.law.straight_in  # By its corners.
    if not is_checked and (problem := fault(gas, path.numbers, *path.states(SAMPLES))):
        raise InputError(f"Impossible state on {name}: {problem}.")
