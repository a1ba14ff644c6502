"""The order in which a cycle's corners can be solved, each from two constraints."""

from dataclasses import replace
from functools import lru_cache

import sympy
from sympy import Expr, Symbol

from cycles.algebra.symbols import T, V, symbol
from cycles.errors import InputError
from cycles.inputs.parameters import NUMBER, STATE, Parameter, Use
from cycles.processes import Path, Process, State, Stroke, Transition
from cycles.processes.legs import Leg, Levels
from cycles.solving.constraints import Constraint, Corner, Step, corner, sense
from cycles.substances import Substance


class Plan:
    """`steps` solve the corners. `checks` are surplus constraints; `free` symbols stand for missing ones."""

    def __init__(self, substance: Substance, start: Levels, legs: tuple[Leg, ...]) -> None:
        self.substance, self.legs = substance, legs
        self.corners = [corner(str(number)) for number in range(1, len(legs) + 1)]
        self.steps: list[Step] = []
        self.free: dict[Symbol, tuple[int, str]] = {}  # With its corner, and which of T and V it is.
        self._solved: set[Corner] = set()
        self._given = [[self.level(*level) for level in start + legs[-1].to]]
        self._given += [[self.level(*level) for level in leg.to] for leg in legs[:-1]]
        self._names = {
            name.name for entry, _ in uses_of(substance, start, legs) for name in entry.free_symbols
        }
        self._balances: dict[int, Constraint] = {}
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

    def stroke(self, index: int, end: Corner | None = None) -> Stroke:
        """Leg `index` in the placeholders of its corners, or as far as another `end`."""
        ends = self.corners[index], end or self.ends(index)[1]
        start, stop = (State(self.substance, each.T, each.V) for each in ends)
        return Stroke(self.substance, start, stop, sense(*ends).sign)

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
            quantity = self._conserved(law, index)
            slope = law.slope(stroke) if isinstance(law, Path) and law.holds != "V" else None
            way = sense(*self.ends(index)) if slope is not None and slope.has(stroke.sense) else None
            self._paths[index, origin] = Constraint(
                self.name(index), quantity, sympy.S.One, origin, law.holds, index, way, slope
            )
        return self._paths[index, origin]

    def _conserved(self, law: Process, index: int) -> Expr | None:
        conserved = law.conserved(self.stroke(index))
        return None if conserved is None else self.substance.in_state(conserved)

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
        if self.legs[before].law.ideal and self.corners[before] in self._solved:
            outlets = [each for each in known + found if each.holds in ("P", "V")]
            found += [self._balanced(before, outlets[0])] if outlets else []
        return found

    def _of_leg(self, index: int, origin: Corner, power: int) -> list[Constraint]:
        leg = self.legs[index]
        found = [self.level(name, ratio**power, origin, index) for name, ratio in leg.ratio]
        return [*found, self.path(index, origin)] if leg.law.closes_corners else found

    def _balanced(self, index: int, outlet: Constraint) -> Constraint:
        """Solve the ideal outlet, and constrain the real one by the process's balance."""
        if index not in self._balances:
            (start, end), law = self.ends(index), self.legs[index].law
            assert isinstance(law, Transition) and law.ideal and outlet.holds
            ideal, holds = corner(f"{end.label}s"), law.ideal.holds
            curve = Constraint(
                f"{holds} is constant", self._conserved(law.ideal, index), origin=start, holds=holds
            )
            self.steps.append(Step(ideal, (outlet, curve)))
            content, reached = law.balance(self.stroke(index, ideal), outlet.holds)
            self._balances[index] = Constraint(
                self.name(index),
                self.substance.in_state(content),
                reached,
                leg=index,
                sense=sense(start, ideal),
            )
        return self._balances[index]

    def _free_one(self, index: int) -> None:
        """Nothing fixes this corner, so its volume or temperature becomes a symbol."""
        known = self._known(index)
        name = "T" if any(each.holds == "V" for each in known) else "V"
        if self.legs[index - 1].law.ideal and known:
            raise InputError(f"With an efficiency, {self.name(index - 1)} needs its end given by P or V.")
        label = f"{name}_{index + 1}"
        self.free[free := symbol(f"{label}_free" if label in self._names else label)] = index, name
        self._given[index].append(self.level(name, free))

    def _left_over(self) -> list[tuple[Corner, Constraint]]:
        used = [(step.corner, each) for step in self.steps for each in step.constraints]
        used_legs = {(each.leg, each.reason) for _, each in used}
        checks = [
            (here, each) for here, given in zip(self.corners, self._given, strict=True) for each in given
        ]
        for index, leg in enumerate(self.legs):
            start, end = self.ends(index)
            own = self._of_leg(index, start, 1)
            if leg.law.ideal:
                own.append(self._balanced(index, self.level("P", sympy.S.One, end)))
            checks += [(end, each) for each in own if (index, each.reason) not in used_legs]
        return [check for check in checks if check not in used]


plan = lru_cache(maxsize=256)(Plan)


def uses_of(substance: Substance, start: Levels, legs: tuple[Leg, ...]) -> list[Use]:
    """Every entry of a description, with what it stands for."""
    given = enumerate([start + legs[-1].to, *(leg.to for leg in legs[:-1])])
    return [
        *((entry, at_corner(index, name)) for index, levels in given for name, entry in levels),
        *((entry, NUMBER) for leg in legs for _, entry in leg.ratio),
        *(use for leg in legs for use in leg.law.uses.values()),
        *substance.uses,
    ]


def at_corner(index: int, name: str) -> Parameter:
    """P, V or T at a corner. Typical values differ from corner to corner, so that legs have a length."""
    return replace(STATE[name], typical=STATE[name].typical * 1.4 ** (index % 9))
