"""A cycle solved in numbers, by root finding and quadrature. No closed form is used."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cycles.algebra.evaluation import Numbers, evaluate
from cycles.errors import InputError
from cycles.processes import Reservoirs
from cycles.solving.constraints import Corner
from cycles.solving.description import Description
from cycles.solving.numeric.courses import LegCourse, Stretch
from cycles.solving.numeric.exchangers import check_exchangers, shares_of
from cycles.solving.numeric.loops import Loops
from cycles.solving.numeric.regenerator import Exchange
from cycles.solving.numeric.reservoirs import Contact
from cycles.substances import Substance


class StateValues(NamedTuple):
    """A corner in Pa, m^3, K, J, J/K and J. The quality `x` is None outside the two-phase region."""

    P: float
    V: float
    T: float
    U: float
    S: float
    H: float
    x: float | None


class LegValues(NamedTuple):
    """Work, heat and shaft work in J, and entropy in J/K. `direction` is 1, -1, or 0 for no length."""

    process: str
    direction: int
    work: float
    heat: float
    entropy_change: float
    enthalpy_change: float
    shaft_work: float


def _ratio(compute: Callable[["Solution"], float]) -> Any:
    """A property that is 0/0 for an empty loop, where it is the limit from the loops beside it."""

    def limited(solution: "Solution") -> float:
        if not solution.beside:
            with np.errstate(all="ignore"):
                return float(compute(solution))
        near, further = map(limited, solution.beside)
        return 2 * near - further

    return property(limited, doc=compute.__doc__)


class Solution(Loops):
    """The numbers of a cycle: its `states` and `legs`, and the totals of the loop, in SI.

    `external` are the stretches whose heat is exchanged with the surroundings.
    """

    def __init__(self, description: Description, values: Numbers, is_strict: bool = True) -> None:
        self.beside: tuple[Solution, ...] = ()  # For an empty loop, those at a small step and at twice that.
        with np.errstate(all="ignore"):
            super().__init__(description, values, is_strict)
            self.shares = shares_of(self) if description.exchangers else {self.plans[0]: 1.0}
            check_exchangers(self, self.shares)
            joined = {number for each in description.joints for number in each.legs}
            self.external = [each for each in self.stretches if each.path.number not in joined]
            self.work = np.float64(sum(self.shares[each.path.plan] * each.work for each in self.stretches))
            if not np.isfinite(self.work):
                raise InputError("With these values the work of the loop is not a finite number.")
            self.scale = max(abs(energy) for each in self.stretches for energy in (each.work, each.heat))
            self._lifts_heat = self._takes_heat_uphill()
            regenerator = description.regenerator
            self.exchange = exchange = Exchange(self, regenerator, self._lifts_heat) if regenerator else None
            if exchange:
                for side in exchange.sides:
                    self.external[self.external.index(side.whole)] = side.outside(exchange.heat)
            self.heat_in, self.heat_out = self._heat(1), -self._heat(-1)
            self.is_empty = (
                all(path.is_vertical for path in self.paths) or not self.heat_in > 1e-9 * self.scale
            )
            if description.reservoirs and description.reservoirs.uses and not self.is_empty:
                _ = self.contact  # Stated reservoirs can make a loop impossible.

    def total(self, stretches: Iterable[Stretch]) -> np.float64:
        """The heat of these stretches, each times its loop's share."""
        return np.float64(sum(self.shares[each.path.plan] * each.heat for each in stretches))

    def _heat(self, sign: int) -> np.float64:
        return self.total(each for each in self.external if each.sign == sign)

    def _takes_heat_uphill(self) -> bool:
        def mean_temperature(sign: int) -> float:
            own = (each.path for each in self.external if each.sign == sign)
            return self._heat(sign) / sum(
                self.shares[x.plan] * x.change(x.plan.substance.entropy) for x in own
            )

        return bool(self.work < -1e-12 * self.scale and mean_temperature(1) < mean_temperature(-1))

    @property
    def nearby(self) -> "Solution":
        """The loop itself or, if that is empty, the nearest one that is not."""
        return self.beside[0] if self.beside else self

    @property
    def is_reversed(self) -> bool:
        """Whether the loop takes work to lift heat, rather than to overcome its own friction."""
        return self.nearby._lifts_heat

    @cached_property
    def quantities(self) -> list[str]:
        """The names of the totals that this loop has."""
        stated, is_reversed = self.description.reservoirs, self.is_reversed
        has = {
            "efficiency": True,
            "cop_cooling": is_reversed,
            "cop_heating": is_reversed,
            **dict.fromkeys(("work", "heat_in", "heat_out"), True),
            "mean_effective_pressure": len(self.plans) == 1,
            "back_work_ratio": self.description.flow and not is_reversed and self._has_turbine(),
            "second_law_efficiency": stated,
            "entropy_generated": stated,
            "power": stated and stated.rates,
        }
        return [name for name in has if has[name]]

    def _has_turbine(self) -> bool:
        return any(leg.shaft_work > 1e-9 * self.scale for leg in self.nearby.legs)

    @cached_property
    def contact(self) -> Contact:
        """The reservoirs, and the heat that each exchanges."""
        with np.errstate(all="ignore"):
            return Contact(self, self.external, self.description.reservoirs or Reservoirs(), self.is_reversed)

    @cached_property
    def lacks_reservoirs(self) -> bool:
        """Whether it lifts heat over temperatures that overlap, with no reservoirs to give a COP."""
        try:
            return self.is_reversed and self.nearby.contact is None
        except InputError:
            return True

    @_ratio
    def efficiency(self) -> float:
        """W/Q_in."""
        return self.work / self.heat_in

    @_ratio
    def cop_cooling(self) -> float:
        """The net heat from the cold reservoir, for each joule of work put in."""
        return self.total(self.contact.at_cold) / -self.work

    @property
    def cop_heating(self) -> float:
        """The net heat into the hot reservoir, for each joule of work put in."""
        return self.cop_cooling + 1

    @_ratio
    def second_law_efficiency(self) -> float:
        """The work, or a refrigerator's COP, as a share of a reversible loop's between the reservoirs."""
        T_h, T_c = self.contact.T_h, self.contact.T_c
        if self.is_reversed:
            return self.cop_cooling * (T_h - T_c) / T_c
        return self.work / (self.total(self.contact.at_hot) * (1 - T_c / T_h))

    @_ratio
    def power(self) -> float:
        """The work over the time that the heat takes to pass, in W."""
        time = sum(each.heat / evaluate(rate, self.numbers) for each, rate in self.contact.rates())
        return self.work / time

    @property
    def entropy_generated(self) -> float:
        """What the reservoirs gain in one loop, in J/K."""
        return self._generated(0.0, self.total)

    def generated_on(self, path: LegCourse) -> float:
        """The entropy made along one leg and on the way to the reservoirs, in J/K, less an exchanger's."""
        own = [each.path for each in self.external if each.path.number == path.number]
        gained = 0.0 if path.law.holds == "S" else sum(x.change(path.plan.substance.entropy) for x in own)
        return self._generated(gained, lambda side: sum(x.heat for x in side if x.path.number == path.number))

    def _generated(self, gained: float, heat_of: Callable[[list[Stretch]], Any]) -> float:
        """The entropy that the substance has `gained`, less what each reservoir loses with its heat."""
        if self.beside:
            return 0.0
        contact = self.contact
        terms = [gained, -heat_of(contact.at_hot) / contact.T_h, -heat_of(contact.at_cold) / contact.T_c]
        return float(sum(terms)) if abs(sum(terms)) > 1e-11 * max(map(abs, terms)) else 0.0

    @_ratio
    def mean_effective_pressure(self) -> float:
        """The work for each cubic metre swept."""
        smallest, largest = self.extreme_corners()
        return self.work / (self.numbers[largest.V] - self.numbers[smallest.V])

    @_ratio
    def back_work_ratio(self) -> float:
        """The shaft work that compressors and pumps take, as a share of what the turbines give."""
        works = np.array(
            [self.shares[x.plan] * y.shaft_work for x, y in zip(self.paths, self.legs, strict=True)]
        )
        return -works[works < 0].sum() / works[works > 0].sum()

    def extreme_corners(self) -> tuple[Corner, Corner]:
        """The corners of least and of greatest volume."""
        ordered = sorted(self.plans[0].corners, key=lambda each: self.numbers[each.V])
        return ordered[0], ordered[-1]

    @property
    def states(self) -> list[StateValues]:
        """The corners, each the start of the leg of the same number."""
        return [self.state(path.start, path.plan.substance) for path in self.paths]

    def state(self, here: Corner, gas: Substance) -> StateValues:
        """The properties of any solved state."""
        P, V, T, U, S, H = (float(here.number(gas.quantity(x), self.numbers)) for x in "PVTUSH")
        x = float(here.number(gas.quality, self.numbers)) if gas.is_tabulated else np.nan
        return StateValues(P, V, T, U, S, H, None if np.isnan(x) else x)

    @cached_property
    def legs(self) -> list[LegValues]:
        """The legs, in order."""
        return [self._leg(path) for path in self.paths]

    def _leg(self, path: LegCourse) -> LegValues:
        own = [stretch for stretch in self.stretches if stretch.path.number == path.number]
        gas, law = path.plan.substance, path.law
        entropy, enthalpy = (0.0 if law.holds == x else path.change(gas.quantity(x)) for x in "SH")
        work, heat = sum(each.work for each in own), sum(each.heat for each in own)
        shaft = heat - enthalpy if law.has_shaft else 0.0
        return LegValues(law.name, path.direction, work, heat, entropy, enthalpy, shaft)

    def is_like(self, other: "Solution") -> bool:
        """Whether the two differ only in size: in the scales of T, of V and of energy."""
        mine, theirs = self._shape(), other._shape()
        return self.regime == other.regime and all(
            math.isclose(x, y, rel_tol=1e-12, abs_tol=1e-13) for x, y in zip(mine, theirs, strict=True)
        )

    def _shape(self) -> list[float]:
        first, numbers = self.paths[0].start, self.numbers
        corners = [numbers[x.start[i]] / numbers[first[i]] for x in self.paths for i in (1, 2)]
        return corners + [each.heat / (self.scale or 1) for each in self.stretches]

    @property
    def regime(self) -> tuple[object, ...]:
        """What two solutions share if one formula serves both."""
        exchange = self.exchange
        return (
            *self.plans,
            tuple(path.direction for path in self.paths),
            tuple((each.path.number, each.sign) for each in self.stretches),
            exchange
            and (exchange.limiting, exchange.exhausted and exchange.exhausted.whole.sign, self.is_reversed),
        )


Solver = Callable[[Mapping[str, float]], Solution]  # From the values of symbols, by name.
