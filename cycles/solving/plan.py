"""The order in which a cycle's corners can be solved, each from two constraints."""

from functools import lru_cache

import sympy
from sympy import Expr, Symbol

from cycles.errors import InputError
from cycles.legs import Leg, Levels
from cycles.processes import Adiabatic, LossyAdiabatic, State, Stroke
from cycles.solving.constraints import Constraint, Corner, Step, corner, sense
from cycles.substances import Substance
from cycles.symbols import T, V, symbol


class Plan:
    """`steps` solve the corners. `checks` are surplus constraints; `free` symbols stand for missing ones."""

    def __init__(self, substance: Substance, start: Levels, legs: tuple[Leg, ...]) -> None:
        self.substance, self.legs = substance, legs
        self.corners = [corner(str(number)) for number in range(1, len(legs) + 1)]
        self.steps: list[Step] = []
        self.free: list[Symbol] = []
        self._solved: set[Corner] = set()
        self._given = [[self.level(*level) for level in start + legs[-1].to]]
        self._given += [[self.level(*level) for level in leg.to] for leg in legs[:-1]]
        self._names = {name.name for name in symbols_of(substance, start, legs)}
        self._lossy: dict[int, Constraint] = {}
        self._paths: dict[tuple[int, Corner], Constraint] = {}
        while unsolved := [index for index, each in enumerate(self.corners) if each not in self._solved]:
            if not any(map(self._solve, unsolved)):
                self._free_one(unsolved[0])
        self.checks = self._left_over()

    def ends(self, index: int) -> tuple[Corner, Corner]:
        """The corners that leg `index` runs from and to."""
        return self.corners[index], self.corners[(index + 1) % len(self.legs)]

    def name(self, index: int) -> str:
        """The leg as messages name it."""
        return f"leg {index + 1} ({self.legs[index].process})"

    def stroke(self, index: int) -> Stroke:
        """Leg `index`, in the placeholders of its corners."""
        start, end = (State(self.substance, each.T, each.V) for each in self.ends(index))
        return Stroke(self.substance, start, end, sense(*self.ends(index)).sign)

    def level(
        self, name: str, value: Expr, origin: Corner | None = None, leg: int | None = None
    ) -> Constraint:
        """The constraint that P, V or T equals `value`, or `value` times its value at `origin`."""
        quantity = {"P": self.substance.pressure, "V": V, "T": T}[name]
        return Constraint(f"{name} is given", quantity, value, origin, name, leg)

    def path(self, index: int, origin: Corner) -> Constraint:
        """The constraint of lying on leg `index`'s curve through `origin`."""
        if (index, origin) not in self._paths:
            law, stroke = self.legs[index].law, self.stroke(index)
            quantity = law.conserved(stroke)
            slope = None if law.holds == "V" else law.slope(stroke)
            way = sense(*self.ends(index)) if slope is not None and slope.has(stroke.sense) else None
            self._paths[index, origin] = Constraint(
                self.name(index), quantity, sympy.S.One, origin, law.holds, index, way, slope
            )
        return self._paths[index, origin]

    def _known(self, index: int) -> list[Constraint]:
        """What constrains a corner so far. Given values come first: their formulas are the shortest."""
        given = self._given[index] + self._carried(index)
        return given + self._from_neighbours(index, given)

    def _solve(self, index: int) -> bool:
        known = self._known(index)
        second = next((each for each in known[1:] if self._independent(known[0], each)), None)
        if second is not None:
            self.steps.append(Step(self.corners[index], (known[0], second)))
            self._solved.add(self.corners[index])
        return second is not None

    def _independent(self, first: Constraint, second: Constraint) -> bool:
        quantities = [each.quantity for each in (first, second)]
        if None in quantities:
            return True
        return quantities[0] != quantities[1] and all(sympy.Tuple(*quantities).has(x) for x in (T, V))

    def _carried(self, index: int) -> list[Constraint]:
        """Given values that reach this corner along legs that hold them constant."""
        count, found = len(self.legs), []
        for way in (-1, 1):
            crossed = [self.legs[(index + way * step + min(way, 0)) % count] for step in range(count - 1)]
            for step, leg in enumerate(crossed, 1):
                if leg.law.holds != crossed[0].law.holds:
                    break
                found += [
                    each for each in self._given[(index + way * step) % count] if each.holds == leg.law.holds
                ]
        return found

    def _from_neighbours(self, index: int, known: list[Constraint]) -> list[Constraint]:
        before = (index - 1) % len(self.legs)
        found = []
        for leg, neighbour, power in ((before, self.ends(before)[0], 1), (index, self.ends(index)[1], -1)):
            if neighbour in self._solved:
                found += self._of_leg(leg, neighbour, power)
        if isinstance(self.legs[before].law, LossyAdiabatic) and self.corners[before] in self._solved:
            outlets = [each for each in known + found if each.holds in ("P", "V")]
            found += [self._with_friction(before, outlets[0])] if outlets else []
        return found

    def _of_leg(self, index: int, origin: Corner, power: int) -> list[Constraint]:
        leg = self.legs[index]
        found = [self.level(name, ratio**power, origin, index) for name, ratio in leg.ratio]
        on_curve = leg.law.closes_corners and not isinstance(leg.law, LossyAdiabatic)
        return [*found, self.path(index, origin)] if on_curve else found

    def _with_friction(self, index: int, outlet: Constraint) -> Constraint:
        """Solve the isentropic outlet, and constrain the real one by the change of H (or U) to it."""
        if index not in self._lossy:
            (start, end), law = self.ends(index), self.legs[index].law
            assert isinstance(law, LossyAdiabatic)
            ideal, conserved = corner(f"{end.label}s"), Adiabatic().conserved(self.stroke(index))
            self.steps.append(
                Step(ideal, (outlet, Constraint("S is constant", conserved, origin=start, holds="S")))
            )
            content = self.substance.energy + (self.substance.pressure * V if outlet.holds == "P" else 0)
            way = sense(start, ideal)
            reached = start.at(content) + law.efficiency**way.sign * (ideal.at(content) - start.at(content))
            self._lossy[index] = Constraint(self.name(index), content, reached, leg=index, sense=way)
        return self._lossy[index]

    def _free_one(self, index: int) -> None:
        """Nothing fixes this corner, so its volume or temperature becomes a symbol."""
        known = self._known(index)
        name = "T" if any(each.holds == "V" for each in known) else "V"
        if isinstance(self.legs[index - 1].law, LossyAdiabatic) and known:
            raise InputError(f"With an efficiency, {self.name(index - 1)} needs its end given by P or V.")
        label = f"{name}_{index + 1}"
        self.free.append(symbol(f"{label}_free" if label in self._names else label))
        self._given[index].append(self.level(name, self.free[-1]))

    def _left_over(self) -> list[tuple[Corner, Constraint]]:
        used = [(step.corner, each) for step in self.steps for each in step.constraints]
        used_legs = {(each.leg, each.reason) for _, each in used}
        checks = [
            (here, each) for here, given in zip(self.corners, self._given, strict=True) for each in given
        ]
        for index, leg in enumerate(self.legs):
            start, end = self.ends(index)
            own = self._of_leg(index, start, 1)
            if isinstance(leg.law, LossyAdiabatic):
                own.append(self._with_friction(index, self.level("P", sympy.S.One, end)))
            checks += [(end, each) for each in own if (index, each.reason) not in used_legs]
        return [check for check in checks if check not in used]


plan = lru_cache(maxsize=256)(Plan)


def symbols_of(substance: Substance, start: Levels, legs: tuple[Leg, ...]) -> set[Symbol]:
    """Every symbol in a description."""
    in_start = (value.free_symbols for _, value in start)
    return set(substance.parameters).union(*in_start, *(leg.symbols for leg in legs))
