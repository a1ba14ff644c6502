"""The order in which a loop's corners can be solved, each from two constraints."""

from dataclasses import replace
from functools import lru_cache

import sympy
from sympy import Expr, Symbol

from cycles.algebra.symbols import P, T, V, symbol
from cycles.errors import InputError
from cycles.processes import Path, Process, State, Stroke, Transition
from cycles.solving.constraints import Constraint, Corner, OutletSearch, Step, corner, sense
from cycles.solving.description import Circuit
from cycles.substances import Fluid
from cycles.substances.fluids import lookup

_ONE = sympy.S.One


class Plan:
    """`steps` solve the corners. `checks` are surplus constraints; `free` symbols stand for missing ones.

    `first` legs come before this loop's, and the names in `taken` are not for free symbols.
    """

    def __init__(self, circuit: Circuit, first: int = 0, taken: frozenset[str] = frozenset()) -> None:
        self.substance, self.legs, self.first = circuit.substance, circuit.legs, first
        self.corners = [corner(str(first + number)) for number in range(1, len(self.legs) + 1)]
        self.steps: list[Step | OutletSearch] = []
        self.free: dict[Symbol, tuple[int, str]] = {}  # With its corner, and which of T and V it is.
        self._solved: set[Corner] = set()
        self._given = [[self.level(*level) for level in known] for known in circuit.given]
        self._taken = taken
        self._outlets: dict[int, Constraint] = {}
        self._paths: dict[tuple[int, Corner], Constraint] = {}
        while unsolved := [index for index, each in enumerate(self.corners) if each not in self._solved]:
            if not any(map(self._solve, unsolved)):
                self._free_one(unsolved[0])
        self.checks = self._left_over()

    @property
    def has_surplus(self) -> bool:
        """Whether any check says more than that a leg holds a value which both its ends were given."""
        steps = (step for step in self.steps if isinstance(step, Step))
        given = {(step.corner, x.holds): x.scale for step in steps for x in step.constraints if not x.origin}

        def is_implied(here: Corner, check: Constraint) -> bool:
            before = given.get((check.origin, check.holds), T) if check.origin else _ONE
            return given.get((here, check.holds)) == check.shift + check.scale * before

        return not all(is_implied(*each) for each in self.checks)

    def ends(self, index: int) -> tuple[Corner, Corner]:
        """The corners that leg `index` runs from and to."""
        return self.corners[index], self.corners[(index + 1) % len(self.legs)]

    def name(self, index: int) -> str:
        """The leg as messages name it."""
        return f"leg {self.first + index + 1} ({self.legs[index].process})"

    def place(self, here: Corner) -> str:
        """A corner as messages name it."""
        index = self.corners.index(here)
        end = f"end of {self.name(index - 1)}" if index else f"start of {self.name(0)}"
        return f"corner {here.label}, the {end}"

    def stroke(self, index: int, start: Corner | None = None, end: Corner | None = None) -> Stroke:
        """Leg `index` in the placeholders of its corners, or of others on it."""
        ends = self.ends(index)
        first, last = (State(self.substance, each.T, each.V) for each in (start or ends[0], end or ends[1]))
        return Stroke(self.substance, first, last, sense(*ends).sign)

    def level(
        self, name: str, value: Expr, origin: Corner | None = None, leg: int | None = None
    ) -> Constraint:
        """The constraint that a property equals `value`, or `value` times its value at `origin`."""
        reason = f"{self.substance.coordinate.name_of(name)} is given"
        return Constraint(reason, self.substance.quantity(name), value, origin, name, leg)

    def path(self, index: int, origin: Corner) -> Constraint:
        """The constraint of lying on leg `index`'s curve through `origin`."""
        if (index, origin) not in self._paths:
            law, stroke = self.legs[index].law, self.stroke(index)
            quantity = self._conserved(law, index)
            if quantity is None and not law.is_path:  # Inside a duct, P is taken to be that at an end.
                return self.level("P", _ONE, origin, index)
            slope = law.slope(stroke) if isinstance(law, Path) and quantity is None else None
            turns = any(each is not None and each.has(stroke.sense) for each in (quantity, slope))
            way = sense(*self.ends(index)) if turns else None
            self._paths[index, origin] = Constraint(
                self.name(index), quantity, _ONE, origin, law.holds, index, way, slope
            )
        return self._paths[index, origin]

    def heated(self, index: int, origin: Corner, heat: Expr) -> Constraint:
        """The constraint of having taken in `heat` along leg `index` since `origin`."""
        law, reason = self.legs[index].law, "the heat is given"
        if law.absorbs or law.holds == "T":
            name, rise = (law.absorbs, heat) if law.absorbs else ("S", heat / origin.T)
            return replace(self.level(name, _ONE, origin, index), reason=reason, shift=rise)
        taken = law.heat(self.stroke(index, origin, Corner("", T, V)))
        if not taken.has(T, V) or not law.closes_corners:
            raise InputError(
                f"The heat cannot fix the end of {self.name(index)}. Give it by `to` or `ratio`."
            )
        return Constraint(reason, taken, heat, leg=index, sense=self.path(index, origin).sense)

    def _conserved(self, law: Process, index: int) -> Expr | None:
        conserved = law.conserved(self.stroke(index))
        if conserved is None:
            return None
        if not conserved.has(P, V, T):
            names = ", ".join(map(self.substance.coordinate.name_of, "PV"))
            raise InputError(f"What {self.name(index)} conserves must be an expression in {names} or T.")
        if not (conserved := self.substance.in_state(conserved)).has(T) and law.holds != "V":
            raise InputError(f"What {self.name(index)} conserves does not depend on T. Use an isochoric leg.")
        return conserved

    def _solve(self, index: int) -> bool:
        """Add the step to a corner if two independent constraints on it are known, and say if so."""
        known = self._known(index)
        if self.substance.is_tabulated and {"P", "T"} < {each.holds for each in known}:
            known.sort(key=lambda each: each.holds == "T")  # On the saturation line, P and T fix nothing.
        second = next((each for each in known[1:] if self._independent(known[0], each)), None)
        here = self.corners[index]
        if self.steps and isinstance(last := self.steps[-1], OutletSearch) and last.steps[-1].corner == here:
            self._solved.add(here)
        elif second is not None:
            self.steps.append(Step(here, (known[0], second), self.substance, self.place(here)))
            self._solved.add(here)
        return here in self._solved

    def _known(self, index: int) -> list[Constraint]:
        """What constrains a corner so far. Given values come first: their formulas are the shortest."""
        found, before = self._given[index] + self._carried(index), (index - 1) % len(self.legs)
        for leg, neighbour, way in ((before, self.corners[before], 1), (index, self.ends(index)[1], -1)):
            found += self._of_leg(leg, neighbour, way) if neighbour in self._solved else []
        ends = [each for name in "PVHTx" for each in found if each.holds == name]
        if self.legs[before].law.ideal and self.corners[before] in self._solved and ends:
            found.append(self._outlet(before, next((x for x in found if x.holds in ("P", "V")), ends[0])))
        return found

    def _independent(self, first: Constraint, second: Constraint) -> bool:
        quantities = [each.quantity for each in (first, second)]
        if None in quantities:
            return True
        if self._is_caloric() and {first.holds, second.holds} <= {"T", "U", "H"}:
            return False
        return quantities[0] != quantities[1] and all(sympy.Tuple(*quantities).has(x) for x in (T, V))

    def _is_caloric(self) -> bool:
        """Whether H depends on T alone, as an ideal gas's does."""
        gas = self.substance
        return not gas.has_dome if isinstance(gas, Fluid) else not gas.enthalpy.has(V)

    def _carried(self, index: int) -> list[Constraint]:
        """Given values that reach this corner along legs that hold them constant."""
        count, found = len(self.legs), []
        for way, leg in ((-1, index - 1), (1, index)):
            held = self.legs[leg].law.holds
            for step in range(count - 1):
                if held is None or self.legs[(leg + way * step) % count].law.holds != held:
                    break
                found += [x for x in self._given[(index + way * (step + 1)) % count] if x.holds == held]
        return found

    def _of_leg(self, index: int, origin: Corner, way: int) -> list[Constraint]:
        """What leg `index` says of its other end. `way` is 1 from its start, and -1 from its end."""
        leg = self.legs[index]
        found = [self.level(name, ratio**way, origin, index) for name, ratio in leg.ratio]
        found += [] if leg.heat is None else [self.heated(index, origin, way * leg.heat)]
        if (work := self._shaft_work(index)) is not None:
            found.append(
                replace(self.level("H", _ONE, origin, index), reason="the work is given", shift=-way * work)
            )
        return [*found, self.path(index, origin)] if leg.law.closes_corners else found

    def _shaft_work(self, index: int) -> Expr | None:
        """The work that a leg must give, if that is stated and can be known yet."""
        if (number := self.legs[index].drives) is None:
            return self.legs[index].work
        driven = number - 1 - self.first
        is_other = 0 <= driven < len(self.legs) and driven != index
        if not (is_other and self.legs[driven].law.heat(self.stroke(driven)) == 0):
            raise InputError(
                f"{self.name(index).capitalize()} can drive only another adiabatic leg of its loop."
            )
        stroke = self.stroke(driven)
        return stroke.end.H - stroke.start.H if set(self.ends(driven)) <= self._solved else None

    def _outlet(self, index: int, end: Constraint) -> Constraint:
        """Solve a machine's ideal outlet, and return what then constrains the real one besides `end`."""
        if index in self._outlets:
            return self._outlets[index]
        (start, outlet), law = self.ends(index), self.legs[index].law
        assert isinstance(law, Transition) and law.ideal
        ideal, holds = corner(f"{outlet.label}s"), law.ideal.holds
        curve = Constraint(
            f"{holds} is constant", self._conserved(law.ideal, index), origin=start, holds=holds
        )
        name, way = "U" if end.holds == "V" else "H", sense(start, ideal)
        content, rating, place = self.substance.quantity(name), law.rating(way.sign), self.place(outlet)
        before = start.at(content)
        rated = self.level(name, before + rating * (ideal.at(content) - before), leg=index)
        rated = replace(rated, reason=self.name(index), sense=way)
        found = replace(self.level("P", _ONE, ideal, index), reason=self.name(index))
        if end.holds in ("P", "V"):
            self.steps.append(Step(ideal, (end, curve), self.substance, place))
            found = rated
        elif (reached := self._enthalpy(end)) is not None:
            needed = replace(rated, scale=before + (reached - before) / rating)
            self.steps.append(Step(ideal, (needed, curve), self.substance, place))
        else:
            trial = self.level("P", pressure := sympy.Dummy(f"P_{outlet.label}", positive=True))
            steps = (Step(x, (trial, y), self.substance, place) for x, y in ((ideal, curve), (outlet, rated)))
            self.steps.append(OutletSearch(pressure, tuple(steps), end, start))
        return self._outlets.setdefault(index, found)

    def _enthalpy(self, end: Constraint) -> Expr | None:
        """The H that a constraint implies by itself."""
        gas = self.substance
        if end.holds != "T" or not self._is_caloric():
            return end.value if end.holds == "H" else None
        if isinstance(gas, Fluid):
            return gas.mass * lookup(gas.table, "H", "TV")(end.value, 1)
        return gas.enthalpy.xreplace({T: end.value})

    def _free_one(self, index: int) -> None:
        """Nothing fixes this corner, so its V or T, or a real fluid's P, becomes a symbol."""
        known = {each.holds for each in self._known(index)}
        name = next(x for x in ("PTV" if self.substance.is_tabulated else "VT") if x not in known)
        if self.legs[index - 1].law.ideal and known:
            raise InputError(
                f"With an efficiency, {self.name((index - 1) % len(self.legs))} needs a known inlet."
            )
        label = f"{self.substance.coordinate.name_of(name)}_{self.corners[index].label}"
        self.free[free := symbol(f"{label}_free" if label in self._taken else label)] = index, name
        self._given[index].append(self.level(name, free))

    def _left_over(self) -> list[tuple[Corner, Constraint]]:
        """The constraints that no step has used, each with the corner at which it is checked."""
        used = [
            (step.corner, each) for step in self.steps if isinstance(step, Step) for each in step.constraints
        ]
        used_legs = {(each.leg, each.reason) for _, each in used}
        checks = [
            (here, each) for here, given in zip(self.corners, self._given, strict=True) for each in given
        ]
        for index, leg in enumerate(self.legs):
            start, end = self.ends(index)
            own = self._of_leg(index, start, 1)
            own += [self._outlet(index, self.level("P", _ONE, end))] if leg.law.ideal else []
            checks += [(end, each) for each in own if (index, each.reason) not in used_legs]
        return [check for check in checks if check not in used]


plan = lru_cache(maxsize=256)(Plan)
