"""A cycle's heats, works and totals in closed form."""

from functools import cached_property, lru_cache

import numpy as np
import sympy
from sympy import Add, Expr, Symbol

from cycles.algebra.canonical_form import size
from cycles.algebra.symbols import Abbreviation, T, V
from cycles.errors import InputError
from cycles.solving.numeric.courses import Stretch, heat_rate
from cycles.solving.numeric.solution import Solution
from cycles.solving.symbolic.corners import ClosedCorners

QUANTITIES = (
    "efficiency",
    "cop_cooling",
    "cop_heating",
    "work",
    "heat_in",
    "heat_out",
    "mean_effective_pressure",
)
MAX_FORMULA_SIZE = 20_000


class Formulas:
    """Each of `QUANTITIES` is an attribute, in canonical form. `short` and `full` are for readers."""

    def __init__(self, solution: Solution) -> None:
        self.solution = solution
        with np.errstate(all="ignore"):
            self.corners = ClosedCorners(solution)
            self.algebra = self.corners.algebra
            self.heats = [self._heat(stretch) for stretch in solution.stretches]

    def _heat(self, stretch: Stretch) -> Expr:
        path, stroke = stretch.path, self.corners.stroke(stretch.path)
        heat = path.law.heat(stroke)
        if self.corners.matches(heat, stretch.heat, abs(stretch.work)):
            return self.algebra.gather_logs(heat)
        is_sound = all(self.algebra.value(each) > 0 for each in path.law.guards(stroke))
        if is_sound and abs(self.algebra.value(heat) - stretch.heat) > 1e-3 * (
            abs(stretch.heat) + abs(stretch.work)
        ):
            raise InputError(
                f"The work or heat stated for {path.plan.name(path.index)} is not that of its curve. "
                "If only its ends are in equilibrium, the process is a Transition."
            )
        rate = self.corners.known(heat_rate(path.plan, path.index))
        integral = sympy.Integral(rate, (V, stroke.start.V, stroke.end.V))
        return self.corners.unknown(f"Q_{path.start.label}", stretch.heat, integral, integral)

    def leg_heat(self, index: int) -> Expr:
        """The net heat into one leg."""
        pairs = zip(self.solution.stretches, self.heats, strict=True)
        return self._sum([heat for stretch, heat in pairs if stretch.path.index == index])

    def leg_work(self, index: int) -> Expr:
        """The work of one leg."""
        stroke = self.corners.stroke(self.solution.paths[index])
        by_first_law = self.leg_heat(index) - self.algebra.gather_logs(stroke.end.U - stroke.start.U)
        direct = self.solution.plan.legs[index].law.work(stroke)
        leg = self.solution.legs[index]
        if self.corners.matches(direct, leg.work, abs(leg.heat)) and not direct.has(sympy.hyper):
            return self.algebra.gather_logs(direct)
        return by_first_law

    def leg_entropy(self, index: int) -> Expr:
        """The change of entropy along one leg."""
        if self.solution.plan.legs[index].law.holds == "S":
            return sympy.S.Zero
        stroke = self.corners.stroke(self.solution.paths[index])
        return self.neat(stroke.end.S - stroke.start.S)

    def leg_equation(self, index: int) -> sympy.Eq:
        """The curve of one leg, for a reader."""
        stroke = self.corners.stroke(self.solution.paths[index])
        left, right = self.solution.plan.legs[index].law.equation(stroke)
        shown = right if right.has(T, V) else self.neat(right)
        return sympy.Eq(self.short(left), self.short(shown), evaluate=False)

    def neat(self, expression: Expr) -> Expr:
        """The canonical form, unless the expression is shorter as it is."""
        return min(self.algebra.gather_logs(expression), expression, key=self._length)

    @cached_property
    def regenerated(self) -> Expr:
        """The heat that the regenerator passes."""
        exchange, regenerator = self.solution.exchange, self.solution.regenerator
        if exchange is None or regenerator is None:
            return sympy.S.Zero
        return self.algebra.tidy(regenerator.effectiveness * self._heat(exchange.limiting))

    def _heats(self, sign: int) -> list[Expr]:
        # Heat that vanishes only for the example's numbers counts as going out.
        pairs = zip(self.solution.stretches, self.heats, strict=True)
        heats = [sign * heat for stretch, heat in pairs if (stretch.heat > 0) == (sign > 0)]
        return [heat for heat in (*heats, -self.regenerated) if heat != 0]

    def _sum(self, terms: list[Expr]) -> Expr:
        shared = self.algebra.shared_factor(term for term in terms if term != 0)
        return min(
            self.algebra.tidy(Add(*terms)), shared * self.algebra.sum_over(terms, shared), key=self._length
        )

    def _length(self, expression: Expr) -> int:
        return size(self.short(expression))

    @cached_property
    def heat_in(self) -> Expr:
        """The integral of max(dQ, 0), less what the regenerator supplies."""
        return self._sum(self._heats(1))

    @cached_property
    def heat_out(self) -> Expr:
        """The heat given to the surroundings, as a positive number."""
        return self._sum(self._heats(-1))

    @cached_property
    def work(self) -> Expr:
        """The net work, which over a loop is the net heat."""
        options = [self._sum(self.heats), self.algebra.tidy(self.efficiency * self.heat_in)]
        return min(options, key=self._length)

    @cached_property
    def efficiency(self) -> Expr:
        """1 - Q_out/Q_in, or W/Q_in where that is shorter."""
        algebra, entering, leaving = self.algebra, self._heats(1), self._heats(-1)
        shared = algebra.shared_factor(entering + leaving)
        options = [
            1 - algebra.tidy(self.heat_out / self.heat_in),
            algebra.tidy(Add(*self.heats) / self.heat_in),
            1 - algebra.sum_over(leaving, shared) / algebra.sum_over(entering, shared),
        ]
        if size(options[1]) < 200 and len(options[1].free_symbols) <= 2 and options[1].is_rational_function():
            options.append(algebra.tidy(sympy.factor(options[1])))
        # A symbol that cancels must not stay, or the value would seem to need it.
        return min(options, key=lambda option: (len(self.depends_on(option)), self._length(option)))

    @cached_property
    def cop_cooling(self) -> Expr:
        """Q_in/|W|."""
        return self.algebra.tidy(-1 / self.efficiency)

    @cached_property
    def cop_heating(self) -> Expr:
        """Q_out/|W|."""
        return self.algebra.tidy(1 - 1 / self.efficiency)

    @cached_property
    def mean_effective_pressure(self) -> Expr:
        """W/(largest V - smallest V)."""
        smallest, largest = (self.corners.states[each].V for each in self.solution.extreme_corners())
        return self.algebra.tidy(self.work / (largest - smallest))

    def short(self, expression: Expr) -> Expr:
        """For a reader, with abbreviations and unknowns."""
        return self.algebra.present(expression)

    def full(self, expression: Expr) -> Expr:
        """With nothing abbreviated, unless that would be too long to print."""
        short = self.short(expression)
        return spelled_out(short) if _full_size(short) <= MAX_FORMULA_SIZE else short

    def closed(self, expression: Expr) -> Expr | None:
        """As `full`, but None unless it holds only the user's symbols."""
        full = self.full(expression)
        return full if full.free_symbols <= self.corners.given else None

    def depends_on(self, expression: Expr) -> set[Symbol]:
        """The user's symbols whose values decide the expression's."""
        return self.closure(expression) & self.corners.given

    def closure(self, expression: Expr) -> set[Symbol]:
        """The expression's symbols, and all those in their definitions."""
        found: set[Symbol] = set()
        waiting = set(expression.free_symbols)
        while waiting:
            found.add(name := waiting.pop())
            if isinstance(name, Abbreviation):
                waiting |= name.meaning.free_symbols - found
            elif name in self.corners.unknowns:
                waiting |= self.corners.unknowns[name].depends_on - found
        return found


@lru_cache(maxsize=1024)
def spelled_out(expression: Expr) -> Expr:
    """The expression with every abbreviation replaced by its meaning."""
    return expression.xreplace({name: spelled_out(name.meaning) for name in expression.atoms(Abbreviation)})


@lru_cache(maxsize=2**14)
def _full_size(expression: Expr) -> int:
    if isinstance(expression, Abbreviation):
        return _full_size(expression.meaning)
    return 1 + sum(map(_full_size, expression.args))
