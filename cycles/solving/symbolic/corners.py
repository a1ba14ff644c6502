"""The corners in closed form, where there is one. Each is checked against the numerical solution."""

from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Eq, Expr, Symbol

from cycles.algebra.canonical_form import Algebra
from cycles.algebra.equations import isolate
from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import Abbreviation, PositiveTabulated, T, Tabulated, V, size, symbol
from cycles.processes import State, Stroke
from cycles.solving.constraints import Constraint, Corner, OutletSearch, Step, corner, sense
from cycles.solving.numeric.courses import LegCourse
from cycles.solving.numeric.curves import awkwardness
from cycles.solving.numeric.solution import Solution
from cycles.substances import Fluid, Substance
from cycles.substances.fluids import EXTENSIVE, lookup, specific_name
from cycles.substances.tables import PROPERTIES

_LONGEST_UNNAMED = 70
ITSELF = sympy.Dummy("itself")  # In the equations of an unknown, that unknown.


@dataclass(frozen=True)
class Unknown:
    """A quantity without a closed form: the equations that fix it, and the symbols it depends on."""

    equations: tuple[Eq, ...]
    depends_on: frozenset[Symbol]


class ClosedCorners:
    """The `state` of each corner, in the user's symbols, in abbreviations, and in `unknowns`."""

    def __init__(self, solution: Solution) -> None:
        self.solution, self.algebra = solution, Algebra(solution.numbers)
        self.unknowns: dict[Symbol, Unknown] = {}
        self.given = {name for name in solution.numbers if name.is_Symbol and not name.is_Dummy}
        self.solved: dict[Expr, Expr] = {}  # What each placeholder stands for.
        self._states: dict[Corner, State] = {}
        self.tabulated: dict[Expr, Expr] = {}  # The name of each look-up.
        for step in (step for plan in solution.plans for step in plan.steps):
            self._solve(step) if isinstance(step, Step) else self._search(step)

    def state(self, here: Corner) -> State:
        """One that lies inside a leg is solved when it is first needed."""
        if here not in self._states:
            step = self.solution.steps[here]
            assert isinstance(step, Step)
            self._solve(step)
        return self._states[here]

    def known(self, expression: Expr) -> Expr:
        """The expression with the corners' placeholders filled in."""
        for name in sorted(expression.atoms(sympy.Dummy) - self.solved.keys(), key=str):
            if name.name == "sense":
                self.solved[name] = sympy.Integer(self.solution.numbers[name])
            elif (inside := corner(name.name[2:])) in self.solution.steps and name in inside:
                self.state(inside)
            elif name in self.solution.numbers:
                self.solved[name] = self.unknown(name.name, self.solution.numbers[name])
        return expression.xreplace(self.solved)

    def stroke(self, path: LegCourse) -> Stroke:
        """The closed-form states at the ends of a course."""
        way = self.known(sense(*path.plan.ends(path.index)).sign)
        return Stroke(path.plan.substance, self.state(path.start), self.state(path.end), way)

    def matches(self, expression: Expr, value: float, scale: float = 0) -> bool:
        """Whether a closed form agrees with the number found without it."""
        return bool(abs(self.algebra.value(expression) - value) <= 1e-7 * max(abs(value), scale))

    def value_of(self, constraint: Constraint) -> Expr:
        """What the constraint's quantity must equal."""
        if constraint.origin and constraint.holds == "P":
            return constraint.scale * self.state(constraint.origin).P
        return self.known(constraint.value)

    def unknown(
        self, label: str, value: float, *equations: tuple[Expr, Expr], variable: Symbol = ITSELF
    ) -> Symbol:
        """A new symbol, which stands for `variable` in these equations, each a pair of sides."""
        name = self.unused(label) if value > 0 else Symbol(self.unused(label).name)
        self.algebra.example[name] = value
        sides = [
            [sympy.sympify(x).xreplace({variable: name}) for x in pair]
            for pair in equations or [(name, value)]
        ]
        written = tuple(Eq(*pair, evaluate=False) for pair in sides)
        # Without an equation that stands alone, an unknown may depend on anything.
        stands_alone = len(equations) == 1 and not written[0].has(T, V)
        self.unknowns[name] = Unknown(
            written, frozenset(written[0].free_symbols - {name} if stands_alone else self.given)
        )
        return name

    def curve(self, constraint: Constraint) -> tuple[Any, list[tuple[Expr, Expr]]]:
        """A function that gives T from V along a leg, and the equations that define it."""
        assert constraint.origin and constraint.leg is not None
        along = sympy.Function(f"theta_{constraint.origin.label}", positive=True)
        origin = self.state(constraint.origin)
        if constraint.quantity is not None:
            return along, [
                (self.known(constraint.quantity).xreplace({T: along(V)}), self.value_of(constraint))
            ]
        slope = self.known(constraint.slope).xreplace({T: along(V)})
        return along, [(sympy.Derivative(along(V), V), slope), (along(origin.V), origin.T)]

    def unused(self, label: str) -> Symbol:
        """The symbol of this name, or of a longer one if the user has taken it."""
        return self.unused(f"{label}_x") if any(name.name == label for name in self.given) else symbol(label)

    def _search(self, search: OutletSearch) -> None:
        pressure = self.unknown(search.pressure.name, self.solution.numbers[search.pressure])
        self.solved[search.pressure] = pressure
        for step in search.steps:
            self._solve(step)
        reached = self.known(search.steps[-1].corner.at(search.goal.quantity)), self.value_of(search.goal)
        self.unknowns[pressure] = Unknown((Eq(*reached, evaluate=False),), frozenset(self.given))
        self.tabulated.clear()

    def _solve(self, step: Step) -> None:
        here, gas = step.corner, step.substance
        self.algebra.example = self.solution.numbers | self.algebra.example
        if isinstance(gas, Fluid) and step.is_looked_up:
            given = {str(x.holds): self.value_of(x) / gas.scale(str(x.holds)) for x in step.constraints}
            return self._look_up(here, gas, given)
        first, second = sorted(step.constraints, key=awkwardness)
        if first.holds == "V":
            volume, source = self.algebra.tidy(self.value_of(first)), second
        else:
            volume, source = self._volume(here, gas, first, second), first
        volume = self._named(f"{gas.coordinate.symbol}_{here.label}", volume)
        temperature = self._named(f"T_{here.label}", self._temperature(here, source, volume))
        if isinstance(gas, Fluid):
            return self._look_up(here, gas, {"T": temperature, "V": volume / gas.mass})
        self.solved |= {here.T: temperature, here.V: volume}
        self._states[here] = found = State(gas, temperature, volume)
        # What a leg carries over is simpler than what T and V give, and may be closed where they are not.
        for each in step.constraints:
            if each.holds == "P":
                found.P = self.value_of(each)
            elif each.holds == "S" and each.origin and each.scale == 1 and each.shift == 0:
                found.S = self.state(each.origin).S
        return None

    def _look_up(self, here: Corner, gas: Fluid, given: dict[str, Expr]) -> None:
        """Name each property of a fluid's corner. One that is defined as an earlier one is keeps its name."""
        given = {
            x: self.algebra.present(self.algebra.tidy(given[x])) for x in sorted(given, key="PTxVSHU".index)
        }
        found = {}
        for name in PROPERTIES:
            meaning = (
                given[name] if name in given else lookup(gas.table, name, "".join(given))(*given.values())
            )
            is_lettered = (
                isinstance(meaning, Abbreviation) and meaning.name == f"{specific_name(name)}_{here.label}"
            )
            meaning = meaning.meaning if is_lettered and name in EXTENSIVE else meaning
            if isinstance(meaning, Tabulated) or (name in given and name not in EXTENSIVE):
                found[name] = meaning
                continue
            made = (PositiveTabulated if name in "PVT" else Tabulated)(
                self.unused(f"{specific_name(name)}_{here.label}").name, meaning
            )
            found[name] = self.tabulated.setdefault(meaning, made)
            number = evaluate(here.at(gas.quantity(name) / gas.scale(name)), self.solution.numbers)
            self.algebra.example.setdefault(found[name], number)
        self.solved |= {here.at(gas.per_kilogram(name)): found[name] for name in PROPERTIES[2:]}
        self.solved |= {here.T: found["T"], here.V: gas.mass * found["V"]}
        self._states[here] = state = State(gas, found["T"], gas.mass * found["V"])
        vars(state).update({name: gas.scale(name) * found[name] for name in PROPERTIES[2:]})

    def _volume(self, here: Corner, gas: Substance, first: Constraint, second: Constraint) -> Expr:
        value, floor = self.solution.numbers[here.V], gas.excluded_volume
        label = f"{gas.coordinate.symbol}_{here.label}"
        if second.quantity is None:
            along, equations = self.curve(second)
            if first.quantity is None:
                other, more = self.curve(first)
                return self.unknown(label, value, (along(ITSELF), other(ITSELF)), *equations, *more)
            there = self.known(first.quantity).xreplace({T: along(ITSELF), V: ITSELF})
            return self.unknown(label, value, (there, self.value_of(first)), *equations)
        left, right = self.known(second.quantity), self.value_of(second)
        curves = isolate(self.known(first.quantity) - self.value_of(first), T)
        if len(curves) == 1:
            left = left.xreplace({T: curves[0]})
            free = corner(
                f"{here.label}_free"
            ).V  # The same each time, so that the algebra on it is remembered.
            self.algebra.example[free] = value - self.algebra.value(floor)
            split = self.algebra.split_logs(left.xreplace({V: free + floor}))
            zero = sympy.Add(*(part * weight for part, weight in split.items())) - right
            roots = [self.algebra.tidy(root) + floor for root in isolate(zero, free)]
            if closed := [root for root in roots if self.matches(root, value)]:
                return closed[0]
            return self.unknown(label, value, (left, right), variable=V)
        pairs = ((self.known(x.quantity), self.value_of(x)) for x in (second, first))
        both = ((x.xreplace({T: self.unused(f"T_{here.label}")}), y) for x, y in pairs)
        return self.unknown(label, value, *both, variable=V)

    def _temperature(self, here: Corner, source: Constraint, volume: Expr) -> Expr:
        value = self.solution.numbers[here.T]
        if source.quantity is None:
            along, equations = self.curve(source)
            return self.unknown(f"T_{here.label}", value, (ITSELF, along(volume)), *equations)
        left, right = self.known(source.quantity).xreplace({V: volume}), self.value_of(source)
        closed = [
            root for root in map(self.algebra.tidy, isolate(left - right, T)) if self.matches(root, value)
        ]
        return closed[0] if closed else self.unknown(f"T_{here.label}", value, (left, right), variable=T)

    def _named(self, label: str, expression: Expr) -> Expr:
        """A long corner gets a name, so that the legs' formulas stay short and quick to derive."""
        if expression.has(sympy.LambertW, sympy.exp):
            return self._abbreviated(label, expression)
        if size(expression) <= _LONGEST_UNNAMED:
            return expression
        # Its plain factors stay outside the name, where they can still cancel.
        plain = sympy.Mul(
            *(each for each in sympy.Mul.make_args(expression) if each.as_base_exp()[0].is_Atom)
        )
        plain = plain if size(plain) <= _LONGEST_UNNAMED / 2 else sympy.S.One
        return plain * self._abbreviated(label if plain == 1 else label.lower(), expression / plain)

    def _abbreviated(self, label: str, expression: Expr) -> Expr:
        name = Abbreviation(self.unused(label).name, self.algebra.present(expression))
        self.algebra.example[name] = self.algebra.value(expression)
        return name
