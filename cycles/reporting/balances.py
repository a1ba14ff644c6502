"""Each leg's heat and work by its law, and the loop's totals from those, in the corners' symbols."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property

import sympy
from sympy import Add, Expr

from cycles.account.parts import WIDEST, width
from cycles.algebra.evaluation import Numerical
from cycles.algebra.symbols import Abbreviation
from cycles.processes import Process, State
from cycles.reporting.glossary import meaning_of
from cycles.reporting.states import StateSteps
from cycles.solving.numeric.courses import LegCourse, Stretch
from cycles.solving.numeric.regenerator import PASSED
from cycles.substances.fluids import Lookup

# Each total's symbol, its label and its SI unit.
TOTALS = {
    "efficiency": ("eta", "efficiency", ""),
    "cop_cooling": ("COP_c", "COP for cooling", ""),
    "cop_heating": ("COP_h", "COP for heating", ""),
    "work": ("W_net", "net work", "J"),
    "heat_in": ("Q_in", "heat in", "J"),
    "heat_out": ("Q_out", "heat out", "J"),
    "mean_effective_pressure": ("MEP", "mean effective pressure", "Pa"),
    "back_work_ratio": ("r_bw", "back-work ratio", ""),
    "second_law_efficiency": ("eta_II", "second-law efficiency", ""),
    "entropy_generated": ("S_gen", "entropy generated", "J/K"),
    "power": ("P_out", "power", "W"),
}
_LAWS = {"U": "dQ = dU", "H": "dQ = dH", "T": "dQ = T dS"}


class Balances:
    """Adds the heats, the works and the `totals` that are named to the glossary of `states`."""

    def __init__(self, states: StateSteps, totals: Iterable[str]) -> None:
        self.states, self.glossary, self.algebra = states, states.glossary, states.algebra
        self.cycle = cycle = self.glossary.cycle
        self.solution, self.formulas = cycle.solution, cycle.formulas
        self._names: dict[tuple[str, str, str, int], Expr] = {}
        self._laws: dict[Expr, Expr] = {}  # Each name's first form, where that is in the corners' symbols.
        self.totals = {
            x: self.glossary.symbol(TOTALS[x][0], float(getattr(self.solution, x))) for x in totals
        }
        for name, symbol in self.totals.items():
            self.glossary.waiting[symbol.name] = lambda name=name: self._total(name)  # type: ignore[misc]
        self.shares = dict(zip(self.solution.plans, self.formulas.shares.values(), strict=True))
        for number, share in enumerate(list(self.shares.values())[1:], 2):
            self._add(share, f"loop {number}'s share: heat balance", (), share, "")
        if PASSED in states.placeholders:
            self.glossary.waiting[str(states.placeholders[PASSED])] = self._regenerated

    def _named(self, letter: str, path: LegCourse, value: float) -> tuple[Expr, bool]:
        """Q_23 or W_23, and whether it is new."""
        key = letter, path.start.label, path.end.label, path.number
        if is_new := key not in self._names:
            joint = "_" * (len(self.solution.paths) > 9 or not (key[1] + key[2]).isdigit())
            self._names[key] = self.glossary.symbol(f"{letter}{key[1]}{joint}{key[2]}", value)
        return self._names[key], is_new

    def _add(
        self, name: Expr, reason: str, forms: Iterable[Expr], closed: Expr | None, unit: str = "J"
    ) -> None:
        """Forms that do not give the solver's number, as at a limit of 0/0, are left out."""
        scale = self.solution.scale if unit == "J" else 1e-6
        kept = [each for each in forms if self.glossary.agrees(each, name, scale)]
        if kept:
            self._laws[name] = kept[0]
        elif (own := meaning_of(closed, name)) is not None:
            kept = [self.glossary.wording.written(own)]
        self.glossary.add(self.glossary.made(name, reason, kept, closed, unit))

    def _neat(self, expression: Expr) -> Expr:
        """With common factors taken out. If that is long, it may do better without a common denominator."""
        if expression.has(sympy.nan) or (expression.has(Numerical) and not expression.has(Lookup)):
            return expression
        terms, algebra = Add.make_args(expression), self.algebra
        forms = [algebra.gather_logs(expression)]
        if width(forms[0]) > WIDEST / 2:
            forms.append((shared := algebra.shared_factor(terms)) * algebra.sum_over(terms, shared))
        return self.glossary.wording.with_capacities(min(map(algebra.present, forms), key=width))

    def _change(self, before: State, after: State, name: str) -> Expr:
        """The rise of U or H, taken term by term where that is shorter."""
        whole = self._neat(getattr(after, name) - getattr(before, name))
        terms = Add.make_args(self.states.properties[before.substance].get(name, whole))
        if len(terms) == 1:
            return whole
        return min(whole, Add(*(self._neat(after.at(x) - before.at(x)) for x in terms)), key=width)

    def _closed_heat(self, stretch: Stretch) -> Expr | None:
        is_solved = all(map(self.states.has_closed_form, (stretch.path.start, stretch.path.end)))
        return self.formulas.heat(stretch) if is_solved else None

    def heat(self, stretch: Stretch) -> Expr:
        """The name of a stretch's heat."""
        path, law = stretch.path, stretch.path.law
        name, is_new = self._named("Q_", path, stretch.heat)
        if is_new:
            stroke = self.states.stroke(path)
            if law.absorbs:
                form = self._change(stroke.start, stroke.end, law.absorbs)
            elif _states_work(law):
                form = self._change(stroke.start, stroke.end, "U") + self.work(stretch)
            else:
                form = self._neat(law.heat(stroke))
            words = _LAWS.get(
                law.absorbs or law.holds or "", "first law" if _states_work(law) else "its heat"
            )
            self._add(name, _reason(path, words), [form], self._closed_heat(stretch))
        return name

    def work(self, stretch: Stretch) -> Expr:
        """The name of a stretch's work, which is the integral of P dV."""
        path, law = stretch.path, stretch.path.law
        name, is_new = self._named("W_", path, stretch.work)
        if is_new:
            stroke = self.states.stroke(path)
            if _states_work(law):
                words, form = "dW = P dV", self._neat(law.work(stroke))
            else:
                words, form = (
                    "first law",
                    self._heat_of(stretch) + self._change(stroke.end, stroke.start, "U"),
                )
            is_whole = (path.start, path.end) == path.plan.ends(path.index)
            closed = self.formulas.leg_work(path.number - 1) if is_whole else None
            self._add(name, _reason(path, words), [form], closed)
        return name

    def _heat_of(self, stretch: Stretch) -> Expr:
        return self.heat(stretch) if stretch.heat else sympy.S.Zero

    @cached_property
    def works(self) -> list[tuple[LegCourse, Expr]]:
        """The name of each leg's work, where it has any. In steady flow that is the shaft's."""
        found = []
        for path, leg in zip(self.solution.paths, self.solution.legs, strict=True):
            whole = Stretch(path, leg.work, leg.heat, 0)
            if not self.cycle.flow and leg.work:
                found.append((path, self.work(whole)))
            elif self.cycle.flow and leg.shaft_work:
                name, stroke = self._named("W_s", path, leg.shaft_work)[0], self.states.stroke(path)
                form = self._heat_of(whole) + self._change(stroke.end, stroke.start, "H")
                self._add(
                    name, _reason(path, "shaft work"), [form], self.formulas.leg_shaft_work(path.number - 1)
                )
                found.append((path, name))
        return found

    def of_legs(self) -> list[Expr]:
        """The names of the heats that cross the loop's boundary and of the works, leg by leg."""
        solution = self.solution
        joined = {number for each in solution.description.exchangers for number in each.legs}
        crossing = [*solution.external, *(x for x in solution.stretches if x.path.number in joined)]
        named = [*((x.path, self.heat(x)) for x in crossing if x.heat), *self.works]
        return [name for _, name in sorted(named, key=lambda each: each[0].number)]

    def _regenerated(self) -> None:
        exchange, regenerator = self.solution.exchange, self.solution.description.regenerator
        assert exchange and regenerator
        side = exchange.exhausted or exchange.sides[exchange.limiting]
        most = side.whole if exchange.exhausted else exchange.reaches[exchange.limiting]
        wanted = regenerator.effectiveness
        if wanted.is_number and 0 < wanted < 1:
            wanted = Abbreviation(self.glossary.wording.unused("epsilon"), sympy.Float(wanted))
        # Where the regenerator ends a leg, its own heat moves its inlet.
        share = 1 if exchange.exhausted else wanted / (1 - wanted * sum(x.comes_last for x in exchange.sides))
        forms = [share * side.whole.sign * self._opened(self.heat(most))]
        reason = "regenerator: the whole leg" if exchange.exhausted else "regenerator: effectiveness"
        self._add(self.states.placeholders[PASSED], reason, forms, self.formulas.regenerated)

    def _sum(self, stretches: Iterable[Stretch], sign: int = 1) -> Expr:
        return Add(*(sign * self.shares[x.path.plan] * self.heat(x) for x in stretches if x.heat))

    def _opened(self, total: Expr) -> Expr:
        """With each heat's and work's name replaced by its law, all the way down."""
        names = set(self._names.values()) & total.free_symbols
        return total.xreplace({x: self._opened(self._laws[x]) for x in names if x in self._laws})

    def _exchanged(self, sign: int) -> Expr:
        return self._sum((x for x in self.solution.external if x.sign == sign), sign)

    def _in_corners(self, above: Expr, below: Expr) -> Expr:
        """A ratio of heats or works with the factors that they share cancelled."""
        terms = [Add.make_args(self._opened(x)) for x in (above, below)]
        if sum(width(x) for each in terms for x in each) > 3 * WIDEST or any(
            x.has(Numerical) for x in terms[0]
        ):
            return self._opened(above) / self._opened(below)
        shares = sympy.Tuple(*self.shares.values()).free_symbols
        # A COP has one heat both above and below, which would else pass for a factor of most terms.
        distinct = dict.fromkeys(x.as_coeff_Mul()[1] for each in terms for x in each)
        shared = self.algebra.shared_factor(distinct).as_independent(*shares, as_Add=False)[0]
        top, bottom = (self.algebra.present(self.algebra.sum_over(each, shared)) for each in terms)
        return self.glossary.wording.with_gamma(top / bottom)

    def _substituted(self, form: Expr) -> Expr:
        """With the corners' closed forms put in, and nothing cancelled yet."""
        closed = self.glossary.closed_forms(form, WIDEST)
        return form if None in closed.values() else form.xreplace(closed)

    def _reservoir(self, level: Expr, letter: Expr) -> Expr:
        written = letter if level.is_number else self.states.written(level)
        closed = self._substituted(written)
        return closed if closed.is_Symbol else written

    def _net_heats(self) -> tuple[Expr, Expr]:
        """From the hot reservoir and from the cold one."""
        contact, taken, given = self.solution.contact, self.totals["heat_in"], self.totals["heat_out"]
        whole = {self._exchanged(1): taken, -self._exchanged(-1): -given}
        hot, cold = (whole.get(x, x) for x in map(self._sum, (contact.at_hot, contact.at_cold)))
        return hot, cold

    def _total(self, name: str) -> None:
        _, label, unit = TOTALS[name]
        symbol, closed = self.totals[name], self.cycle.derived(name)
        first, *later = ([] if self.solution.beside and unit != "J" else self._ways(name)) or [sympy.nan]
        forms = [first, *(each for each in later if width(each) <= WIDEST)]
        self._add(symbol, label, forms[len(forms) > 1 and first.is_Symbol :], closed, unit)

    def _ways(self, name: str) -> list[Expr]:
        """A total by its definition, and then step by step."""
        totals, solution = self.totals, self.solution
        taken, given, work = (totals[x] for x in ("heat_in", "heat_out", "work"))
        if name in ("heat_in", "heat_out"):
            total = self._exchanged(1 if name == "heat_in" else -1)
            return [total if total.is_Add else self._opened(total), self._opened(total)]
        if name == "work":
            return [Add(*(self.shares[path.plan] * each for path, each in self.works)), taken - given]
        if name == "efficiency":
            in_corners = 1 - self._in_corners(self._exchanged(-1), self._exchanged(1))
            return [1 - given / taken, in_corners, self._substituted(in_corners)]
        if name == "mean_effective_pressure":
            smallest, largest = (self.states.state(each).V for each in solution.extreme_corners())
            return [work / self._neat(largest - smallest)]
        if name == "back_work_ratio":
            used, made = (
                Add(
                    *(way * self.shares[x.plan] * y for x, y in self.works if way * self.algebra.value(y) > 0)
                )
                for way in (-1, 1)
            )
            return [used / made, self._in_corners(used, made)] if made != 0 else []
        contact = solution.contact
        (from_hot, from_cold), hot, cold = (
            self._net_heats(),
            *map(self._reservoir, (contact.hot, contact.cold), self.formulas.reservoirs),
        )
        if name == "cop_cooling":
            return [
                -from_cold / work,
                self._in_corners(self._sum(contact.at_cold), self._exchanged(-1) - self._exchanged(1)),
            ]
        if name == "cop_heating":
            return [from_hot / work, totals["cop_cooling"] + 1]
        if name == "entropy_generated":
            return [-from_hot / hot - from_cold / cold]
        if name == "power":
            return [work / Add(*(self.heat(x) / self.states.written(rate) for x, rate in contact.rates()))]
        if solution.is_reversed:
            return [totals["cop_cooling"] * (hot - cold) / cold]
        return [(totals["efficiency"] if from_hot == taken else work / from_hot) / (1 - cold / hot)]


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


def _states_work(law: Process) -> bool:
    """Whether the process gives its work directly, and not by the first law."""
    return type(law).work is not Process.work


def _reason(path: LegCourse, law: str) -> str:
    return f"{path.start.label}-{path.end.label} {path.law.name}: {law}"
