"""The corners in closed form, where there is one. Each is checked against the numerical solution."""

from dataclasses import dataclass

import sympy
from sympy import Eq, Expr, Symbol

from cycles.algebra.canonical_form import Algebra, size
from cycles.algebra.equations import isolate
from cycles.algebra.symbols import Abbreviation, T, V, symbol
from cycles.processes import State, Stroke
from cycles.solving.constraints import Constraint, Corner, Step, sense
from cycles.solving.numeric.courses import Course
from cycles.solving.numeric.solution import Solution

_LONGEST_UNNAMED = 70


@dataclass(frozen=True)
class Unknown:
    """A quantity without a closed form: the equation that fixes it, and the symbols it depends on."""

    equation: Eq
    depends_on: frozenset[Symbol]


class ClosedCorners:
    """`states` of all corners, in the user's symbols, in abbreviations, and in `unknowns`."""

    def __init__(self, solution: Solution) -> None:
        self.solution, self.substance = solution, solution.plan.substance
        self.algebra = Algebra(solution.numbers)
        self.states: dict[Corner, State] = {}
        self.unknowns: dict[Symbol, Unknown] = {}
        self.given = {name for name in solution.numbers if not name.is_Dummy}
        signs = (name for name in solution.numbers if name.is_Dummy and name.name == "sense")
        self._solved: dict[Symbol, Expr] = {name: sympy.Integer(solution.numbers[name]) for name in signs}
        for step in solution.steps:
            self._solve(step)

    def known(self, expression: Expr) -> Expr:
        """The expression with the corners' placeholders filled in."""
        return expression.xreplace(self._solved)

    def stroke(self, path: Course) -> Stroke:
        """The closed-form states at the ends of a path."""
        way = self.known(sense(*self.solution.plan.ends(path.index)).sign)
        return Stroke(self.substance, self.states[path.start], self.states[path.end], way)

    def matches(self, expression: Expr, value: float, scale: float = 0) -> bool:
        """Whether a closed form agrees with the number found without it."""
        return bool(abs(self.algebra.value(expression) - value) <= 1e-7 * max(abs(value), scale))

    def value_of(self, constraint: Constraint) -> Expr:
        """What the constraint's quantity must equal."""
        if constraint.origin and constraint.holds == "P":
            return constraint.scale * self.states[constraint.origin].P
        return self.known(constraint.value)

    def unknown(
        self, label: str, value: float, left: Expr, right: Expr, variable: Symbol | None = None
    ) -> Symbol:
        """A new symbol for `variable`, where left = right; for `right` itself without one."""
        name = self._unused(label) if value > 0 else Symbol(self._unused(label).name)
        self.algebra.example[name] = value
        equation = Eq(left.xreplace({variable: name}) if variable else name, right, evaluate=False)
        # Without its own equation, an unknown may depend on anything.
        has_own = variable is not None and not equation.has(T, V, sympy.Derivative)
        self.unknowns[name] = Unknown(
            equation, frozenset(equation.free_symbols - {name} if has_own else self.given)
        )
        return name

    def _unused(self, label: str) -> Symbol:
        return self._unused(f"{label}_x") if any(name.name == label for name in self.given) else symbol(label)

    def _solve(self, step: Step) -> None:
        here = step.corner
        first, second = sorted(step.constraints, key=self._awkwardness)
        if first.holds == "V":
            volume, source = self.algebra.tidy(self.value_of(first)), second
        else:
            volume, source = self._volume(here, first, second), first
        volume = self._named(f"V_{here.label}", volume)
        temperature = self._named(f"T_{here.label}", self._temperature(here, source, volume))
        self._solved |= {here.T: temperature, here.V: volume}
        found = State(self.substance, temperature, volume)
        # What a leg carries over is simpler than what T and V give, and may be closed where they are not.
        for each in step.constraints:
            if each.holds == "P":
                found.P = self.value_of(each)
            elif each.holds == "S" and each.origin:
                found.S = self.states[each.origin].S
        self.states[here] = found

    def _awkwardness(self, constraint: Constraint) -> tuple[bool, ...]:
        is_explicit = constraint.quantity is not None and bool(isolate(constraint.quantity - symbol("c"), T))
        is_differential = constraint.quantity is None
        return (
            constraint.holds != "V",
            constraint.holds != "T",
            is_differential,
            not is_explicit,
            constraint.scale == 0,
        )

    def _volume(self, here: Corner, first: Constraint, second: Constraint) -> Expr:
        value, floor = self.solution.numbers[here.V], self.substance.excluded_volume
        if second.quantity is None:
            return self.unknown(f"V_{here.label}", value, *self._differential(second), here.V)
        left, right = self.known(second.quantity), self.value_of(second)
        curves = isolate(self.known(first.quantity) - self.value_of(first), T)
        if len(curves) == 1:
            left = left.xreplace({T: curves[0]})
            free = sympy.Dummy(positive=True)
            self.algebra.example[free] = value - self.algebra.value(floor)
            split = self.algebra.split_logs(left.xreplace({V: free + floor}))
            zero = sympy.Add(*(part * weight for part, weight in split.items())) - right
            roots = [self.algebra.tidy(root) + floor for root in isolate(zero, free)]
            if closed := [root for root in roots if self.matches(root, value)]:
                return closed[0]
        return self.unknown(f"V_{here.label}", value, left, right, V)

    def _temperature(self, here: Corner, source: Constraint, volume: Expr) -> Expr:
        value = self.solution.numbers[here.T]
        if source.quantity is None:
            return self.unknown(f"T_{here.label}", value, *self._differential(source), here.T)
        left, right = self.known(source.quantity).xreplace({V: volume}), self.value_of(source)
        closed = [
            root for root in map(self.algebra.tidy, isolate(left - right, T)) if self.matches(root, value)
        ]
        return closed[0] if closed else self.unknown(f"T_{here.label}", value, left, right, T)

    def _differential(self, constraint: Constraint) -> tuple[Expr, Expr]:
        return sympy.Derivative(T, V), self.known(constraint.slope)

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
        name = Abbreviation(self._unused(label).name, self.algebra.present(expression))
        self.algebra.example[name] = self.algebra.value(expression)
        return name
