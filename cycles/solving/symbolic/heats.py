"""The heat of each stretch, of a regenerator and of an exchanger's loops, in closed form."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import sympy
from sympy import Add, Expr, Symbol

from cycles.algebra.canonical_form import without_shared_decimals
from cycles.algebra.equations import antiderivative, isolate
from cycles.algebra.evaluation import Numerical
from cycles.algebra.symbols import (
    Abbreviation,
    SignedAbbreviation,
    T,
    Tabulated,
    V,
    plain,
    rebuilt,
    size,
    spelled_out,
    symbols_in,
)
from cycles.errors import InputError
from cycles.solving.numeric.courses import Stretch, heat_rate
from cycles.solving.numeric.regenerator import PASSED, smaller
from cycles.solving.numeric.solution import Solution
from cycles.solving.plan import Plan
from cycles.solving.symbolic.corners import ITSELF, ClosedCorners

MAX_FORMULA_SIZE = 20_000


class Heats:
    """Expressions are in canonical form. `short` and `full` write them for a reader and for a program."""

    def __init__(self, solution: Solution) -> None:
        self.solution = solution
        self.conditions: dict[str, Any] = {}  # Kept here by the module that works them out.
        self._heats: dict[object, Expr] = {}
        with np.errstate(all="ignore"):
            self.corners = ClosedCorners(solution)
            self.algebra = self.corners.algebra
            self.heats = [self.heat(stretch) for stretch in solution.stretches]
            self.regenerated = self.corners.solved[PASSED] = self._regenerated()

    def heat(self, stretch: Stretch) -> Expr:
        """The heat of any part of a leg."""
        key = stretch.path.number, stretch.path.start, stretch.path.end
        if key not in self._heats:
            self._heats[key] = self._heat(stretch)
        return self._heats[key]

    def _heat(self, stretch: Stretch) -> Expr:
        path, stroke = stretch.path, self.corners.stroke(stretch.path)
        heat = path.law.heat(stroke)
        scale = self.solution.scale
        if path.chart or not path.law.is_path or self.corners.matches(heat, stretch.heat, scale):
            return self.algebra.gather_logs(heat)
        is_sound = all(self.algebra.value(each) > 0 for each in path.law.guards(stroke))
        if is_sound and abs(self.algebra.value(heat) - stretch.heat) > 1e-3 * scale:
            raise InputError(
                f"The work or heat stated for {path.plan.name(path.index)} is not that of its curve. "
                "If only its ends are in equilibrium, the process is a Transition."
            )
        if path.is_vertical:
            return self.algebra.gather_logs(stroke.end.U - stroke.start.U)
        return self._integrated(stretch, (V, stroke.start.V, stroke.end.V))

    def _integrated(self, stretch: Stretch, limits: tuple[Expr, Expr, Expr]) -> Expr:
        path, corners, label = stretch.path, self.corners, f"Q_{stretch.path.start.label}"
        on_leg, rate = path.plan.path(path.index, path.start), corners.known(heat_rate(path.plan, path.index))
        has_curve = on_leg.quantity is not None
        curves = isolate(corners.known(on_leg.quantity) - corners.value_of(on_leg), T) if has_curve else []
        if len(curves) == 1:
            self.algebra.example[V] = np.sqrt(np.prod(path.at_ends(V)))
            rate = self.algebra.tidy(rate.xreplace({T: curves[0]}))
            self.algebra.forget(V)
            if (primitive := antiderivative(rate, V)) is not None:
                closed = primitive.xreplace({V: limits[2]}) - primitive.xreplace({V: limits[1]})
                if corners.matches(closed, stretch.heat):
                    return self.algebra.gather_logs(closed)
            integral = sympy.Integral(self.algebra.present(rate), tuple(map(self.algebra.present, limits)))
            name = SignedAbbreviation(corners.unused(label).name, integral)
            self.algebra.example[name] = stretch.heat
            return name
        along, equations = corners.curve(on_leg)
        return corners.unknown(
            label, stretch.heat, (ITSELF, sympy.Integral(rate.xreplace({T: along(V)}), limits)), *equations
        )

    def _regenerated(self) -> Expr:
        exchange, regenerator = self.solution.exchange, self.solution.description.regenerator
        if not exchange or regenerator is None:
            return sympy.S.Zero
        if side := exchange.exhausted:
            return side.whole.sign * self.heat(side.whole)
        closed = self.algebra.tidy(self.asked_of_regenerator / self.feedback)
        is_closed = self.corners.matches(closed, exchange.heat, self.solution.heat_in)
        return closed if is_closed else self.corners.unknown("Q_regenerator", exchange.heat)

    @property
    def asked_of_regenerator(self) -> Expr:
        """The effectiveness times the most that could pass between the corners where the regenerator lies."""
        exchange, regenerator = self.solution.exchange, self.solution.description.regenerator
        assert exchange and regenerator
        sign = exchange.sides[exchange.limiting].whole.sign
        return regenerator.effectiveness * sign * self.heat(exchange.reaches[exchange.limiting])

    @property
    def feedback(self) -> Expr:
        """Where a regenerator ends a leg, its own heat moves its inlet, which divides that heat by this."""
        exchange, regenerator = self.solution.exchange, self.solution.description.regenerator
        assert exchange and regenerator
        return 1 - regenerator.effectiveness * sum(side.comes_last for side in exchange.sides)

    @property
    def attained_effectiveness(self) -> Expr:
        """The regenerator's heat over the most that its inlets allow."""
        exchange = self.solution.exchange
        assert exchange
        index = smaller(exchange.at_inlets)
        return self.algebra.tidy(
            self.regenerated / (exchange.sides[index].whole.sign * self.heat(exchange.at_inlets[index]))
        )

    def leg_heat(self, index: int) -> Expr:
        """The net heat into one leg."""
        return self.heat(self.whole(index))

    def whole(self, index: int) -> Stretch:
        """One leg as one stretch, though its heat may turn."""
        own = [each for each in self.solution.stretches if each.path.number == index + 1]
        return own[0] if len(own) == 1 else self.solution.paths[index].stretch()

    @cached_property
    def shares(self) -> dict[Plan, Expr]:
        """What each loop's work and heats are multiplied by."""
        plans, description = self.solution.plans, self.solution.description
        if not description.exchangers:
            return {plans[0]: sympy.S.One}
        balances = sympy.zeros(len(plans) - 1, len(plans))
        for row, exchanger in enumerate(description.exchangers):
            for number in exchanger.legs:
                balances[row, plans.index(self.solution.paths[number - 1].plan)] += self.leg_heat(number - 1)
        # Cramer's rule: the shares are in the proportion of the minors.
        others = ([j for j in range(len(plans)) if j != i] for i in range(len(plans)))
        minors = [(-1) ** i * balances[:, columns].det(method="laplace") for i, columns in enumerate(others)]
        whole, shares = Add(*minors) if description.split else minors[0], {}
        for number, (plan, minor) in enumerate(zip(plans[1:], minors[1:], strict=True), 2):
            name = self.corners.unused("y" if len(plans) == 2 else f"y_{number}").name
            shares[plan] = Abbreviation(name, self.short(self.algebra.tidy(minor / whole)))
        return {plans[0]: sympy.S.One - (Add(*shares.values()) if description.split else 0), **shares}

    def sum(self, terms: list[Expr]) -> Expr:
        """The shorter of two forms of a sum."""
        shared = self.algebra.shared_factor(term for term in terms if term != 0)
        return min(
            self.algebra.tidy(Add(*terms)), shared * self.algebra.sum_over(terms, shared), key=self.length
        )

    def neat(self, expression: Expr) -> Expr:
        """The canonical form, unless the expression is shorter as it is."""
        return min(self.algebra.gather_logs(expression), expression, key=self.length)

    def length(self, expression: Expr) -> int:
        """Its size as a reader sees it."""
        return size(self.short(expression))

    def clutter(self, expression: Expr) -> tuple[int, int]:
        """Ranks forms. A symbol that cancels must not stay, or the value would seem to need it."""
        return len(self.depends_on(expression)), self.length(expression)

    def has_unknowns(self, expression: Expr) -> bool:
        """Whether it rests on something that has no closed form."""
        return not self.closure(expression).isdisjoint(self.corners.unknowns)

    def short(self, expression: Expr) -> Expr:
        """For a reader, with abbreviations and unknowns."""
        return self.algebra.present(expression)

    def full(self, expression: Expr) -> Expr:
        """For a program: in plain symbols, with nothing abbreviated unless that would be too long."""
        short = self.short(expression)
        whole = self._spelled_out(short) if _full_size(short) <= MAX_FORMULA_SIZE else short
        return plain(
            self.solution.plans[0].substance.coordinate.shown(without_shared_decimals(_without_ones(whole)))
        )

    def is_closed(self, expression: Expr) -> bool:
        """Whether `full` holds only the user's symbols, and a real fluid's properties at the corners."""
        short = self.short(expression)
        if _full_size(short) > MAX_FORMULA_SIZE:
            return False
        whole = self._spelled_out(short)
        if self.solution.is_tabulated and whole.has(Numerical):
            return False
        return all(isinstance(x, Tabulated) for x in symbols_in(whole) - self.corners.given)

    def _spelled_out(self, short: Expr) -> Expr:
        """A look-up in the description, as for a mass that P, V and T fix, takes its corner's name."""
        whole = spelled_out(short)
        if not (self.solution.is_tabulated and whole.has(Numerical)):
            return whole
        return whole.xreplace(
            {spelled_out(x): name for x, name in self.corners.tabulated.items() if not x.is_Atom}
        )

    def closed(self, expression: Expr) -> Expr | None:
        """As `full`, but None unless it `is_closed`."""
        return self.full(expression) if self.is_closed(expression) else None

    def depends_on(self, expression: Expr) -> set[Symbol]:
        """The user's symbols whose values decide the expression's."""
        return self.closure(expression) & self.corners.given

    def closure(self, expression: Expr) -> set[Symbol]:
        """The expression's symbols, and all those in their definitions."""
        found: set[Symbol] = set()
        waiting = set(symbols_in(expression))
        while waiting:
            found.add(name := waiting.pop())
            if isinstance(name, Abbreviation):
                waiting |= symbols_in(name.meaning) - found
            elif name in self.corners.unknowns:
                waiting |= self.corners.unknowns[name].depends_on - found
        return found


@lru_cache(maxsize=2**14)
def _full_size(expression: Expr) -> int:
    if isinstance(expression, Abbreviation) and not isinstance(expression, Tabulated):
        return _full_size(expression.meaning)
    return 1 + sum(map(_full_size, expression.args))


@lru_cache(maxsize=2**14)
def _without_ones(expression: Expr) -> Expr:
    """Without the 1.0 that is left where decimals cancel."""
    is_one = expression.is_Float and abs(abs(float(expression)) - 1) < 1e-15
    return sympy.sign(expression) if is_one else rebuilt(expression, _without_ones)
