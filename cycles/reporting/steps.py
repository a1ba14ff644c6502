"""The solver's step to one state, as a book writes it: T_2/T_1 = (V_1/V_2)**(gamma - 1)."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain
from string import ascii_lowercase
from typing import Any

import sympy
from sympy import Expr

from cycles.account.parts import WIDEST, width
from cycles.algebra.equations import derivative, isolate
from cycles.algebra.evaluation import Numerical
from cycles.algebra.symbols import P, T, V, spelled_out
from cycles.processes import Path, State, Transition
from cycles.reporting.glossary import GlossaryEntry, meaning_of
from cycles.reporting.states import StateSteps, scale_of
from cycles.solving.constraints import Constraint, Step
from cycles.solving.numeric.courses import LegCourse
from cycles.solving.numeric.regenerator import PASSED
from cycles.substances import Fluid
from cycles.substances.fluids import lookup
from cycles.substances.tables import UNITS

Equation = tuple[Expr, Expr]


def offer_steps(states: StateSteps) -> None:
    """Let the glossary define any state's symbols, once it is asked for one."""
    for here, step in states.steps.items():
        states.glossary.waiting |= {str(name): partial(_write_out, states, step) for name in states.own[here]}


def _write_out(states: StateSteps, step: Step) -> None:
    """The two names that the constraints fix come first, and the substance gives the others."""
    writing = _Writing(states, step)
    for constraint in sorted(step.constraints, key=lambda each: each.holds not in writing.names):
        writing.apply(constraint)
    if isinstance(step.substance, Fluid):
        writing.look_up(step.substance)
    else:
        writing.apply_equation_of_state()


class _Writing:
    """`left` are the state's symbols that have no entry yet, and `known` the properties that have."""

    def __init__(self, states: StateSteps, step: Step) -> None:
        self.states, self.step, self.glossary = states, step, states.glossary
        self.here, self.gas, self.names = step.corner, step.substance, states.names[step.corner]
        self.left = dict(states.own[self.here])
        self.known = [kind for kind, name in self.names.items() if name not in self.left]
        self.unsolved: list[GlossaryEntry] = []  # Equations in which no name can be made to stand alone.

    def _add(self, name: Expr, reason: str, *forms: Expr, **steps: Any) -> None:
        self.known.append(kind := self.left.pop(name))
        unit = UNITS.get(kind, "") if self.gas.is_tabulated else self.gas.coordinate.state[kind].unit
        closed = self.states.closed(self.here, kind)
        if not forms and closed is not None and width(closed) <= WIDEST and spelled_out(closed).is_Rational:
            closed = spelled_out(closed)
        self.glossary.add(replace(self.glossary.made(name, self._at(reason), forms, closed, unit), **steps))

    def _at(self, reason: str) -> str:
        return f"state {self.here.label}: {reason}"

    def apply(self, constraint: Constraint) -> None:
        """Solve a constraint for the one name that is new in it, or keep it for later."""
        if constraint.quantity is None:
            return
        if len(set(sides := self._equation(constraint))) == 1:  # The user's symbol, or one that is shared.
            if sides[0] in self.left:
                self._add(sides[0], "given")
            return
        wanted, reason = [x for x in self.left if sympy.Tuple(*sides).has(x)], self._reason(constraint)
        if len(wanted) == 1 and (form := self._isolated(*sides, wanted[0])) is not None:
            ratio = self._ratio(constraint, wanted[0], form)
            self._add(wanted[0], reason, form, *self._through_regenerator(form), ratio=ratio)
        else:
            self.unsolved.append(GlossaryEntry(sides[0], self._at(reason), sides[1:]))

    def look_up(self, fluid: Fluid) -> None:
        """Take the rest from the fluid's table."""
        self._solve_together([self.names[x] for x in "VT" if x not in self.known][: 2 - len(self.known)])
        pair = sorted(self.known[:2], key="PTxVSHU".index)
        for name, kind in list(self.left.items()):
            self._add(
                name, "from the table", lookup(fluid.table, kind, "".join(pair))(*map(self.names.get, pair))
            )

    def apply_equation_of_state(self) -> None:
        """Take the last of P, V and T from the other two."""
        state = self.states.state(self.here)
        in_equations = {name for each in self.unsolved for name in each.name.free_symbols}
        rest = sorted(self.left, key=lambda name: (name not in in_equations, "VTP".index(self.left[name])))
        sides = state.P, state.at(self.states.properties[self.gas]["P"])
        if rest and rest[-1] not in in_equations and (form := self._isolated(*sides, rest[-1])) is not None:
            self._solve_together(rest[:-1])
            self._add(rest[-1], "equation of state", form)
        else:
            self.unsolved.append(GlossaryEntry(sides[0], self._at("equation of state"), sides[1:]))
            self._solve_together(rest)

    def _solve_together(self, group: list[Expr]) -> None:
        has_slope = any(each.quantity is None for each in self.step.constraints)
        for name in group:
            # A curve that is known only by its slope keeps the solver's own equations.
            if has_slope and (closed := self.states.closed(self.here, self.left[name])) in self._unknowns:
                self.unsolved += self.glossary.solved_from(closed, self._at("along the leg")).before
        for index, name in enumerate(group):
            self._add(name, "solved", before=() if index else tuple(self.unsolved), group=tuple(group))

    @property
    def _unknowns(self) -> Any:
        return self.glossary.cycle.formulas.corners.unknowns

    def _through_regenerator(self, form: Expr) -> list[Expr]:
        """T_2 + Q_reg/(n c_p) is T_2 + epsilon (T_4 - T_2)."""
        passed = self.states.placeholders.get(PASSED)
        entry = self.glossary.entry(passed) if passed is not None and form.has(passed) else None
        opened = [form.xreplace({passed: each}) for each in entry.forms[:1]] if entry else []
        return [each for each in opened if width(each) <= WIDEST / 2]

    def _reason(self, constraint: Constraint) -> str:
        if constraint.value.has(PASSED):
            return "regenerator's exit"
        if _rates_machine(constraint):
            return "isentropic efficiency"
        if constraint.origin and constraint.origin.label == f"{self.here.label}s":
            return f"{constraint.holds} as at {constraint.origin.label}"
        if carrier := self._carrier(constraint):
            return carrier
        if constraint.origin and constraint.leg is not None and not constraint.reason.endswith("given"):
            return f"{self._leg(constraint).name} from {constraint.origin.label}"
        is_level = constraint.reason.endswith("given") and not constraint.reason.startswith("the")
        return "given" if is_level else constraint.reason

    def _carrier(self, constraint: Constraint) -> str | None:
        """The leg that brings a value here, if it is given at another corner."""
        solution, held = self.states.solution, constraint.holds
        given = (dict(x) for each in solution.description.circuits for x in each.given)
        own = dict(zip((x.start for x in solution.paths), given, strict=True)).get(self.here)
        if own is None or held is None or held in own or constraint.origin:
            return None
        holding = [x for x in solution.paths if x.law.holds == held]
        arriving = (f"{x.name} from {x.start.label}" for x in holding if x.end == self.here)
        leaving = (f"{x.name} to {x.end.label}" for x in holding if x.start == self.here)
        return next(chain(arriving, leaving), None)

    def _leg(self, constraint: Constraint) -> LegCourse:
        paths = self.states.solution.paths
        loop = paths[int(self.here.label.rstrip(ascii_lowercase)) - 1].plan
        return paths[loop.first + (constraint.leg or 0)]

    def _equation(self, constraint: Constraint) -> Equation:
        states, (quantity, per) = self.states, self._quantity(constraint)
        if constraint.sense and _rates_machine(constraint):
            (sign, start, ideal), leg = constraint.sense, self._leg(constraint)
            inlet, best, outlet = (quantity(states.state(x)) / per for x in (start, ideal, leg.end))
            assert isinstance(leg.law, Transition)
            return outlet, inlet + leg.law.rating(states.written(sign)) * (best - inlet)
        ends = [states.state(x) for x in (self.here, constraint.origin) if x]
        own, origin, *_ = *map(quantity, ends), 1
        scale, shift = map(states.written, (constraint.scale, constraint.shift))
        if shift.is_Add and not self.gas.is_tabulated:  # Another leg's change of H, which c_p shortens.
            algebra = self.glossary.algebra
            shift = self.glossary.wording.with_capacities(algebra.present(algebra.tidy(shift)))
        sides = own / per, scale * origin / per + shift / per
        if len(own.free_symbols & self.left.keys()) < 2 or self.gas.is_tabulated:
            return sides
        return self._with_one_less(sides, ends)

    def _with_one_less(self, sides: Equation, ends: list[State]) -> Equation:
        """The equation of state takes one of two unknowns out: T V^(gamma - 1) becomes a law in T and P."""
        gone = V if "P" in self.known else T if sides[1] == 0 else P if self.known else None
        if gone is None or len(roots := isolate(self.states.properties[self.gas]["P"] - P, gone)) != 1:
            return sides
        left, right = (x.xreplace({end.at(gone): end.at(roots[0]) for end in ends}) for x in sides)
        if right != 0 or left.has(sympy.Float):
            return left, right
        factors = sympy.Mul.make_args(sympy.numer(sympy.factor(left)))
        vanishing = [each for each in factors if each.is_Add and each.has(*self.left)]
        if len(vanishing) == 1:
            left = sympy.collect(vanishing[0], list(self.left), sympy.factor)
        return left, right

    def _quantity(self, constraint: Constraint) -> tuple[Callable[[State], Expr], Expr]:
        """What the constraint is about at any state, and a constant factor to divide it by."""
        gas, name = self.gas, constraint.holds
        if name and constraint.quantity == gas.quantity(name):
            factor = self.states.properties[gas].get(name, P) / T
            return lambda state: getattr(state, name), scale_of(gas, name) if factor.has(T, V, P) else factor
        formula, first = self.states.written(constraint.quantity), self.step.constraints[0]
        is_curve, is_turn = constraint.origin and constraint.leg is not None, constraint.value == 0
        if (is_curve or is_turn) and isinstance(
            (leg := self._leg(constraint if is_curve else first)).law, Path
        ):
            stroke = self.states.stroke(leg, False)
            if is_curve:
                formula = leg.law.conserved(stroke)
            elif not gas.is_tabulated:
                formula = gas.heat_capacity * leg.law.slope(stroke) + T * derivative(gas.pressure, T)
        return lambda state: state.at(formula), sympy.S.One

    def _isolated(self, left: Expr, right: Expr, name: Expr) -> Expr | None:
        """The name in terms of the others, if the equation has a shape that allows it."""
        if left == name and not right.has(name):
            return right
        algebra = self.glossary.algebra
        is_product = not any(x.is_Add or x.has(Numerical) or algebra.value(x) <= 0 for x in (left, right))
        roots = isolate(algebra.tidy(left / right) - 1 if is_product else left - right, name)
        right_ones = (x for x in map(algebra.tidy, roots) if self.glossary.agrees(x, name))
        return next(map(algebra.present, right_ones), None)

    def _ratio(self, constraint: Constraint, name: Expr, form: Expr) -> GlossaryEntry | None:
        """T_2/T_1, where T_2 is T_1 times a power."""
        if constraint.origin is None:
            return None
        kind = self.left[name]
        ratio = form / (earlier := self.states.names[constraint.origin].get(kind, name))
        if ratio.has(earlier) or all(x.exp.is_Integer for x in ratio.atoms(sympy.Pow)):
            return None
        after, before = (self.states.closed(x, kind) for x in (self.here, constraint.origin))
        if after is None or before is None:
            return None
        closed = self.glossary.cycle.formulas.algebra.tidy((meaning_of(after, name) or after) / before)
        return self.glossary.made(name / earlier, self._at(self._reason(constraint)), [ratio], closed)


def _rates_machine(constraint: Constraint) -> bool:
    """Whether it compares a real machine with its ideal outlet, such as 2s."""
    return bool(constraint.sense and constraint.sense.end.label.endswith("s"))
