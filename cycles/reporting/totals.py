"""The loop's totals from the legs' heats and works: each by its definition, and then step by step."""

from collections.abc import Iterable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import sympy
from sympy import Add, Expr

from cycles.account.parts import WIDEST, width
from cycles.algebra.evaluation import Numerical
from cycles.reporting.balances import Balances


class Total(NamedTuple):
    """How a page shows a total. The `unit` is SI."""

    symbol: str
    label: str
    unit: str


TOTALS = {
    "efficiency": Total("eta", "efficiency", ""),
    "cop_cooling": Total("COP_c", "COP for cooling", ""),
    "cop_heating": Total("COP_h", "COP for heating", ""),
    "work": Total("W_net", "net work", "J"),
    "heat_in": Total("Q_in", "heat in", "J"),
    "heat_out": Total("Q_out", "heat out", "J"),
    "mean_effective_pressure": Total("MEP", "mean effective pressure", "Pa"),
    "back_work_ratio": Total("r_bw", "back-work ratio", ""),
    "second_law_efficiency": Total("eta_II", "second-law efficiency", ""),
    "entropy_generated": Total("S_gen", "entropy generated", "J/K"),
    "power": Total("P_out", "power", "W"),
}


class Totals:
    """`symbols` stand for the totals that are named. The glossary of `balances` defines each when asked."""

    def __init__(self, balances: Balances, names: Iterable[str]) -> None:
        self.balances, self.glossary, self.solution = balances, balances.glossary, balances.solution
        self.symbols = {
            x: self.glossary.symbol(TOTALS[x].symbol, float(getattr(self.solution, x))) for x in names
        }
        self.glossary.waiting |= {each.name: partial(self._define, x) for x, each in self.symbols.items()}

    def _define(self, name: str) -> None:
        _, label, unit = TOTALS[name]
        is_limit = self.solution.beside and unit != "J"  # An empty loop's ratios are 0/0.
        first, *later = ([] if is_limit else getattr(self, name)()) or [sympy.nan]
        later = [each for each in later if width(each) <= WIDEST]
        forms = later if later and first.is_Symbol else [first, *later]
        self.balances.add(self.symbols[name], label, forms, self.balances.cycle.derived(name), unit)

    # Each total has a method of its name, which gives its forms.

    def heat_in(self, sign: int = 1) -> list[Expr]:
        opened = self.balances.opened(total := self._exchanged(sign))
        return [total if total.is_Add else opened, opened]

    def heat_out(self) -> list[Expr]:
        return self.heat_in(-1)

    def work(self) -> list[Expr]:
        return [Add(*self._works()), self.symbols["heat_in"] - self.symbols["heat_out"]]

    def efficiency(self) -> list[Expr]:
        in_corners = 1 - self._in_corners(self._exchanged(-1), self._exchanged(1))
        return [
            1 - self.symbols["heat_out"] / self.symbols["heat_in"],
            in_corners,
            self._substituted(in_corners),
        ]

    def mean_effective_pressure(self) -> list[Expr]:
        smallest, largest = (self.balances.states.state(each).V for each in self.solution.extreme_corners())
        return [self.symbols["work"] / self.balances.neat(largest - smallest)]

    def back_work_ratio(self) -> list[Expr]:
        used, made = Add(*self._works(-1)), Add(*self._works(1))
        return [used / made, self._in_corners(used, made)] if made != 0 else []

    def cop_cooling(self) -> list[Expr]:
        lifted, used = (
            self.balances.sum(self.solution.contact.at_cold),
            self._exchanged(-1) - self._exchanged(1),
        )
        return [-self._net_heats()[1] / self.symbols["work"], self._in_corners(lifted, used)]

    def cop_heating(self) -> list[Expr]:
        return [self._net_heats()[0] / self.symbols["work"], self.symbols["cop_cooling"] + 1]

    def second_law_efficiency(self) -> list[Expr]:
        (from_hot, _), (hot, cold), symbols = self._net_heats(), self._reservoirs(), self.symbols
        if self.solution.is_reversed:
            return [symbols["cop_cooling"] * (hot - cold) / cold]
        share = symbols["efficiency"] if from_hot == symbols["heat_in"] else symbols["work"] / from_hot
        return [share / (1 - cold / hot)]

    def entropy_generated(self) -> list[Expr]:
        (from_hot, from_cold), (hot, cold) = self._net_heats(), self._reservoirs()
        return [-from_hot / hot - from_cold / cold]

    def power(self) -> list[Expr]:
        rates, written = self.solution.contact.rates(), self.balances.states.written
        return [self.symbols["work"] / Add(*(self.balances.heat(x) / written(rate) for x, rate in rates))]

    def _works(self, sign: int = 0) -> list[Expr]:
        """The legs' works times their loops' shares: all, or the sizes of those of one sign."""
        shares, value = self.balances.shares, self.glossary.algebra.value
        return [(sign or 1) * shares[x.plan] * y for x, y in self.balances.works if sign * value(y) >= 0]

    def _exchanged(self, sign: int) -> Expr:
        return self.balances.sum((x for x in self.solution.external if x.sign == sign), sign)

    def _net_heats(self) -> list[Expr]:
        """From the hot reservoir and from the cold one."""
        contact, symbols = self.solution.contact, self.symbols
        whole = {self._exchanged(1): symbols["heat_in"], -self._exchanged(-1): -symbols["heat_out"]}
        return [whole.get(x, x) for x in map(self.balances.sum, (contact.at_hot, contact.at_cold))]

    def _reservoirs(self) -> list[Expr]:
        """The hot and the cold temperature, each by one symbol."""
        contact, found = self.solution.contact, []
        for level, letter in zip((contact.hot, contact.cold), self.balances.formulas.reservoirs, strict=True):
            written = letter if level.is_number else self.balances.states.written(level)
            found.append(closed if (closed := self._substituted(written)).is_Symbol else written)
        return found

    def _in_corners(self, above: Expr, below: Expr) -> Expr:
        """A ratio of heats or works with the factors that they share cancelled."""
        algebra, (above, below) = self.glossary.algebra, map(self.balances.opened, (above, below))
        terms = [*Add.make_args(above), *Add.make_args(below)]
        if sum(map(width, terms)) > 3 * WIDEST or above.has(Numerical):
            return above / below
        shares = sympy.Tuple(*self.balances.shares.values()).free_symbols
        # A COP has one heat both above and below, which would else pass for a factor of most terms.
        distinct = dict.fromkeys(each.as_coeff_Mul()[1] for each in terms)
        shared = algebra.shared_factor(distinct).as_independent(*shares, as_Add=False)[0]
        top, bottom = (algebra.present(algebra.sum_over(Add.make_args(x), shared)) for x in (above, below))
        return self.glossary.wording.with_gamma(top / bottom)

    def _substituted(self, form: Expr) -> Expr:
        """With the corners' closed forms put in, and nothing cancelled yet."""
        closed = self.glossary.closed_forms(form, WIDEST)
        return form if None in closed.values() else form.xreplace(closed)


def exact_fraction(value: float | None) -> Expr | None:
    """The simple fraction that a number is, if it is one whose decimal never ends.

    >>> exact_fraction(16 / 97), exact_fraction(0.4), exact_fraction(2**0.5)
    (16/97, None, None)
    """
    if value is None or not abs(value) < 1e3:
        return None
    fraction = Fraction(value).limit_denominator(1000)
    is_exact = abs(fraction - value) < 1e-13 and 10**10 % fraction.denominator
    return sympy.Rational(fraction) if is_exact else None
