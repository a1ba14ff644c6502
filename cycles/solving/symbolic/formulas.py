"""A cycle's legs and totals in closed form."""

from collections.abc import Iterable
from functools import cached_property

import sympy
from sympy import Add, Expr

from cycles.algebra.symbols import Abbreviation, T, V, size
from cycles.solving.numeric.courses import Stretch
from cycles.solving.symbolic.heats import Heats

AT_RESERVOIRS = ("cop_cooling", "cop_heating", "second_law_efficiency", "entropy_generated", "power")
QUANTITIES = (
    "efficiency",
    "work",
    "heat_in",
    "heat_out",
    "mean_effective_pressure",
    "back_work_ratio",
    *AT_RESERVOIRS,
)


class Formulas(Heats):
    """Each of `QUANTITIES` is an attribute. A leg goes by its index, from 0."""

    def leg_work(self, index: int) -> Expr:
        """The work of one leg."""
        path, leg = self.solution.paths[index], self.solution.legs[index]
        stroke = self.corners.stroke(path)
        direct = path.law.work(stroke)
        if self.corners.matches(direct, leg.work, abs(leg.heat)) and not direct.has(sympy.hyper):
            return self.algebra.gather_logs(direct)
        return self.leg_heat(index) - self.algebra.gather_logs(stroke.end.U - stroke.start.U)

    def leg_change(self, index: int, name: str) -> Expr:
        """The change of S or H along one leg."""
        if (path := self.solution.paths[index]).law.holds == name:
            return sympy.S.Zero
        stroke = self.corners.stroke(path)
        return self.neat(getattr(stroke.end, name) - getattr(stroke.start, name))

    def leg_shaft_work(self, index: int) -> Expr:
        """The shaft work that one leg gives in steady flow."""
        if not self.solution.paths[index].law.has_shaft:
            return sympy.S.Zero
        return self.neat(self.leg_heat(index) - self.leg_change(index, "H"))

    def leg_speed(self, index: int) -> Expr:
        """The speed of the jet that a nozzle makes or a diffuser stops."""
        path = self.solution.paths[index]
        return self.algebra.tidy(
            sympy.sqrt(-2 * path.direction * self.leg_change(index, "H") / path.plan.substance.mass)
        )

    def leg_generation(self, index: int) -> Expr:
        """The entropy made along one leg and between it and the reservoirs."""
        if not (own := [each.path for each in self.solution.external if each.path.number == index + 1]):
            return sympy.S.Zero
        if (own[0].start, own[-1].end) == own[0].plan.ends(own[0].index):
            gained = self.leg_change(index, "S")
        else:
            gained = self.neat(self.corners.state(own[0].end).S - self.corners.state(own[0].start).S)
        contact = self.solution.contact
        sides = zip((contact.at_hot, contact.at_cold), self.reservoirs, strict=True)
        return gained - Add(
            *(self.heat(x) / level for side, level in sides for x in side if x.path.number == index + 1)
        )

    def leg_equation(self, index: int) -> sympy.Eq:
        """The curve of one leg, for a reader."""
        path = self.solution.paths[index]
        gas, stroke = path.plan.substance, self.corners.stroke(path)
        if gas.is_tabulated and path.law.holds in ("S", "H"):
            left, right = (
                sympy.Symbol(path.law.holds.lower()),
                getattr(stroke.start, path.law.holds) / gas.mass,
            )
        else:
            left, right = path.law.equation(stroke)
        shown = right if right.has(T, V) else self.neat(right)
        return sympy.Eq(*(gas.coordinate.shown(self.short(each)) for each in (left, shown)), evaluate=False)

    def _weighted(self, stretches: Iterable[Stretch], sign: int = 1) -> list[Expr]:
        heats = (sign * self.shares[each.path.plan] * self.heat(each) for each in stretches)
        return [heat for heat in heats if heat != 0]

    @cached_property
    def _unjoined(self) -> list[Stretch]:
        numbers = {each.path.number for each in self.solution.external}
        return [each for each in self.solution.stretches if each.path.number in numbers]

    def _exchanged(self, sign: int) -> list[Expr]:
        # Heat that vanishes only for the example's numbers counts as going out.
        heats = self._weighted((each for each in self._unjoined if (each.heat > 0) == (sign > 0)), sign)
        if not (exchange := self.solution.exchange) or self.regenerated == 0:
            return heats
        return [*heats, -self.shares[exchange.sides[0].whole.path.plan] * self.regenerated]

    @cached_property
    def heat_in(self) -> Expr:
        """The integral of max(dQ, 0), less what a regenerator or an exchanger supplies."""
        return self.sum(self._exchanged(1))

    @cached_property
    def heat_out(self) -> Expr:
        """The heat given to the surroundings, as a positive number."""
        return self.sum(self._exchanged(-1))

    @cached_property
    def _net_heat(self) -> Expr:
        """Where heat turns inside a leg, the legs' own heats are far simpler than their parts'."""
        return Add(
            *self._weighted(self.whole(number - 1) for number in {x.path.number for x in self._unjoined})
        )

    @cached_property
    def work(self) -> Expr:
        """The net work, which over a loop is the net heat. A straight leg's work is simpler than its heat."""
        options = [
            self.sum(list(Add.make_args(self._net_heat))),
            self.algebra.tidy(self.efficiency * self.heat_in),
        ]
        paths = self.solution.paths
        is_stepped = all(path.law.holds in ("P", "V") for path in paths)
        if is_stepped or any(path.law.is_path and not path.law.closes_corners for path in paths):
            options.append(self.sum([self.shares[x.plan] * self.leg_work(x.number - 1) for x in paths]))
        return min(options, key=self.length)

    @cached_property
    def efficiency(self) -> Expr:
        """1 - Q_out/Q_in, or W/Q_in where that is shorter."""
        algebra, entering, leaving = self.algebra, self._exchanged(1), self._exchanged(-1)
        shared = algebra.shared_factor(entering + leaving)
        options = [
            1 - algebra.tidy(self.heat_out / self.heat_in),
            algebra.tidy(self._net_heat / self.heat_in),
            1 - algebra.sum_over(leaving, shared) / algebra.sum_over(entering, shared),
        ]
        if size(options[1]) < 200 and len(options[1].free_symbols) <= 2 and options[1].is_rational_function():
            options.append(algebra.tidy(sympy.factor(options[1])))
        return min(options, key=self.clutter)

    @cached_property
    def reservoirs(self) -> tuple[Expr, Expr]:
        """The hot and the cold reservoir's temperature. A number gets a letter, as a corner's does."""
        levels = {"T_hot": self.solution.contact.hot, "T_cold": self.solution.contact.cold}
        hot, cold = (
            Abbreviation(self.corners.unused(name).name, x) if x.is_number else self.corners.known(x)
            for name, x in levels.items()
        )
        return hot, cold

    @cached_property
    def _is_plain(self) -> bool:
        """Whether one reservoir gives all the heat, and the other takes all."""
        contact = self.solution.contact
        giver, taker = (contact.at_hot, contact.at_cold)[:: -1 if self.solution.is_reversed else 1]
        return all(each.sign > 0 for each in giver) and all(each.sign < 0 for each in taker)

    @cached_property
    def _net_heats(self) -> tuple[Expr, Expr]:
        """From the hot and from the cold reservoir."""
        if self._is_plain:
            return (self.heat_in, -self.heat_out)[:: -1 if self.solution.is_reversed else 1]
        contact = self.solution.contact
        return self.sum(self._weighted(contact.at_hot)), self.sum(self._weighted(contact.at_cold))

    @cached_property
    def cop_cooling(self) -> Expr:
        """The net heat from the cold reservoir, over the work put in."""
        return self.algebra.tidy(-1 / self.efficiency if self._is_plain else -self._net_heats[1] / self.work)

    @cached_property
    def cop_heating(self) -> Expr:
        """The net heat into the hot reservoir, over the work put in."""
        return self.algebra.tidy(
            1 - 1 / self.efficiency if self._is_plain else self._net_heats[0] / self.work
        )

    @cached_property
    def second_law_efficiency(self) -> Expr:
        """The work, or a refrigerator's COP, as a share of a reversible loop's between the reservoirs."""
        hot, cold = self.reservoirs
        if self.solution.is_reversed:
            return self.neat(self.cop_cooling * (hot - cold) / cold)
        return self.neat(
            (self.efficiency if self._is_plain else self.work / self._net_heats[0]) / (1 - cold / hot)
        )

    @cached_property
    def entropy_generated(self) -> Expr:
        """What the reservoirs gain in one loop."""
        return self.sum([-heat / level for heat, level in zip(self._net_heats, self.reservoirs, strict=True)])

    @cached_property
    def power(self) -> Expr:
        """The work over the time that the heat takes to pass."""
        times = [self.heat(each) / self.corners.known(rate) for each, rate in self.solution.contact.rates()]
        shared = self.algebra.shared_factor(self.heat(each) for each, _ in self.solution.contact.rates())
        return self.algebra.tidy(self.work / shared) / self.algebra.sum_over(times, shared)

    @cached_property
    def mean_effective_pressure(self) -> Expr:
        """W/(largest V - smallest V)."""
        smallest, largest = (self.corners.state(each).V for each in self.solution.extreme_corners())
        return self.algebra.tidy(self.work / (largest - smallest))

    @cached_property
    def back_work_ratio(self) -> Expr:
        """The shaft work that compressors and pumps take, as a share of what the turbines give."""
        pairs = list(zip(self.solution.paths, self.solution.legs, strict=True))
        taken, given = (
            [
                self.shares[x.plan] * self.leg_shaft_work(x.number - 1)
                for x, leg in pairs
                if sign * leg.shaft_work > 0
            ]
            for sign in (-1, 1)
        )
        return self.algebra.tidy(-self.sum(taken) / self.sum(given)) if given else sympy.nan
