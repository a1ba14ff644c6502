"""The solver's closed forms as a book writes them: with c_v, with powers, and with a limit put in."""

from functools import cached_property
from typing import Any, NamedTuple

import sympy
from sympy import Expr, Symbol

from cycles.account.parts import WIDEST, width
from cycles.algebra.symbols import Abbreviation, R, T, Tabulated, V, size, symbols_in
from cycles.solving.problem import Problem
from cycles.substances import Substance


class Capacities(NamedTuple):
    """The symbols of a gas's constant molar heat capacities. Only an ideal gas has a constant `c_p`."""

    c_v: Expr
    c_p: Expr | None


class Wording:
    """Rewrites the closed forms of a `cycle` for a reader."""

    def __init__(self, cycle: Problem) -> None:
        self.cycle, self.formulas = cycle, cycle.formulas
        self.capacities: dict[Substance, Capacities] = {}
        self._factors: dict[Expr, Expr] = {}  # c_v and c_p, each as the closed forms have it.
        for gas in dict.fromkeys(each.substance for each in cycle.solution.plans):
            if gas.moles is not None and not gas.is_tabulated and not gas.heat_capacity.has(T, V):
                self.capacities[gas] = self._capacities(gas)
        self._written: dict[Expr, Expr] = {}

    def unused(self, name: str, suffix: str = "cycle") -> str:
        """This name, or a longer one if the user has taken it."""
        return self.unused(f"{name}_{suffix}", suffix) if name in self.cycle.solver_symbols else name

    def _capacities(self, gas: Substance) -> Capacities:
        molar = gas.heat_capacity / gas.moles
        c_v = molar if molar.is_Symbol else Abbreviation(self.unused("c_v"), molar)
        c_p = None if gas.enthalpy.has(V) else Abbreviation(self.unused("c_p"), c_v + R)
        self._factors |= {c_v: molar} | ({c_p: self.formulas.algebra.tidy(molar + R)} if c_p else {})
        return Capacities(c_v, c_p)

    @cached_property
    def limits(self) -> dict[Symbol, Expr]:
        """The symbols that are set to an end of their range, such as an effectiveness of 1."""
        declared, symbols = self.cycle.declared, self.cycle.solver_symbols
        return {
            symbols[name]: sympy.Integer(int(value))
            for name, value in self.cycle.known.items()
            if value in (0, 1) and value in (declared[name].at_least, declared[name].at_most)
        }

    def at_limits(self, expression: Expr) -> Expr:
        """The expression with the `limits` put in, and what then cancels cancelled."""
        algebra = self.formulas.algebra
        if symbols_in(expression).isdisjoint(self.limits):
            return expression
        limited = expression.xreplace(self.limits)
        if limited.has(sympy.nan, sympy.zoo):
            return expression
        forms = [limited, tidied := algebra.tidy(limited)]
        if tidied != 0 and 0 < algebra.value(tidied) < 1:
            forms.append(1 - algebra.tidy(1 - tidied))
        return min(forms, key=self.formulas.clutter)

    def written(self, expression: Expr) -> Expr:
        """A closed form for the page."""
        if expression not in self._written:
            short = self.formulas.short(self.at_limits(expression))
            self._written[expression] = self.cycle.substance.coordinate.shown(
                self.with_capacities(as_powers(short))
            )
        return self._written[expression]

    def with_capacities(self, term: Expr) -> Expr:
        """With c_v for R/(gamma - 1), and c_p for gamma times that."""
        if term.is_Add:
            return sympy.Add(*map(self.with_capacities, term.args))
        forms = (term * name / factor for name, factor in self._factors.items() if term.has(R))
        return min([term, *(each for each in forms if not each.has(R))], key=size)

    def with_gamma(self, expression: Expr) -> Expr:
        """With gamma for c_p/c_v."""
        for c_v, c_p in self.capacities.values():
            if c_p and (ratio := self._factors[c_p] / self._factors[c_v]).is_Symbol:
                expression = min(expression, expression.xreplace({c_p: ratio * c_v}), key=size)
        return expression

    def readable(self, expression: Expr | None, widest: int = WIDEST) -> Expr | None:
        """As `written`, but None if the formula or the meaning of a name in it is long."""
        if expression is None or size(expression) > 2 * widest:
            return None
        if width(written := self.written(expression)) > widest:
            return None
        abbreviations = (x for x in symbols_in(written) if isinstance(x, Abbreviation))
        names = (x for x in abbreviations if not (isinstance(x, Tabulated) or x.name in self.cycle.tied))
        return written if all(width(each.meaning) <= WIDEST for each in names) else None


def as_powers(expression: Any) -> Any:
    """exp(k x), where k stands for c log(b), as b**(c x)."""

    def power(exponential: Expr) -> Expr:
        for name in exponential.atoms(Abbreviation):
            scale, logarithm = name.meaning.as_independent(sympy.log, as_Add=False)
            rest = sympy.collect(sympy.expand_mul(exponential.args[0]), name).coeff(name)
            if isinstance(logarithm, sympy.log) and sympy.expand(rest * name - exponential.args[0]) == 0:
                sign, scale = scale.as_coeff_Mul()
                return logarithm.args[0] ** (sympy.expand_mul(sign * rest) * scale)
        return exponential

    return expression.xreplace({each: power(each) for each in expression.atoms(sympy.exp)})
