"""Each leg's heat and work by its law, in the corners' symbols."""

from collections.abc import Iterable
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

_LAWS = {"U": "dQ = dU", "H": "dQ = dH", "T": "dQ = T dS"}


class Balances:
    """Adds the heats, the works and the loops' shares to the glossary of `states`, as they are asked for."""

    def __init__(self, states: StateSteps) -> None:
        self.states, self.glossary, self.algebra = states, states.glossary, states.algebra
        self.cycle = cycle = self.glossary.cycle
        self.solution, self.formulas = cycle.solution, cycle.formulas
        self._names: dict[tuple[str, str, str, int], Expr] = {}
        self._laws: dict[Expr, Expr] = {}  # Each name's first form, where that is in the corners' symbols.
        self.shares = dict(zip(self.solution.plans, self.formulas.shares.values(), strict=True))
        for number, share in enumerate(list(self.shares.values())[1:], 2):
            self.add(share, f"loop {number}'s share: heat balance", (), share, "")
        if PASSED in states.placeholders:
            self.glossary.waiting[str(states.placeholders[PASSED])] = self._regenerated

    def _named(self, letter: str, path: LegCourse, value: float) -> tuple[Expr, bool]:
        """Q_23 or W_23, and whether it is new."""
        key = letter, path.start.label, path.end.label, path.number
        if is_new := key not in self._names:
            joint = "_" * (len(self.solution.paths) > 9 or not (key[1] + key[2]).isdigit())
            self._names[key] = self.glossary.symbol(f"{letter}{key[1]}{joint}{key[2]}", value)
        return self._names[key], is_new

    def add(
        self, name: Expr, reason: str, forms: Iterable[Expr], closed: Expr | None, unit: str = "J"
    ) -> None:
        """Define a name. Forms that do not give the solver's number, as at a limit of 0/0, are left out."""
        scale = self.solution.scale if unit == "J" else 1e-6
        kept = [each for each in forms if self.glossary.agrees(each, name, scale)]
        if kept:
            self._laws[name] = kept[0]
        elif (own := meaning_of(closed, name)) is not None:
            kept = [self.glossary.wording.written(own)]
        self.glossary.add(self.glossary.made(name, reason, kept, closed, unit))

    def neat(self, expression: Expr) -> Expr:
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
        whole = self.neat(getattr(after, name) - getattr(before, name))
        terms = Add.make_args(self.states.properties[before.substance].get(name, whole))
        if len(terms) == 1:
            return whole
        return min(whole, Add(*(self.neat(after.at(x) - before.at(x)) for x in terms)), key=width)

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
                form = self.neat(law.heat(stroke))
            words = _LAWS.get(
                law.absorbs or law.holds or "", "first law" if _states_work(law) else "its heat"
            )
            self.add(name, _reason(path, words), [form], self._closed_heat(stretch))
        return name

    def work(self, stretch: Stretch) -> Expr:
        """The name of a stretch's work, which is the integral of P dV."""
        path, law = stretch.path, stretch.path.law
        name, is_new = self._named("W_", path, stretch.work)
        if is_new:
            stroke = self.states.stroke(path)
            if _states_work(law):
                words, form = "dW = P dV", self.neat(law.work(stroke))
            else:
                fall = self._change(stroke.end, stroke.start, "U")
                words, form = "first law", self._heat_of(stretch) + fall
            is_whole = (path.start, path.end) == path.plan.ends(path.index)
            closed = self.formulas.leg_work(path.number - 1) if is_whole else None
            self.add(name, _reason(path, words), [form], closed)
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
                self.add(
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
        forms = [share * side.whole.sign * self.opened(self.heat(most))]
        reason = "regenerator: the whole leg" if exchange.exhausted else "regenerator: effectiveness"
        self.add(self.states.placeholders[PASSED], reason, forms, self.formulas.regenerated)

    def sum(self, stretches: Iterable[Stretch], sign: int = 1) -> Expr:
        """The names of these stretches' heats, each times its loop's share."""
        return Add(*(sign * self.shares[x.path.plan] * self.heat(x) for x in stretches if x.heat))

    def opened(self, total: Expr) -> Expr:
        """With each heat's and work's name replaced by its law, all the way down."""
        names = set(self._names.values()) & total.free_symbols
        return total.xreplace({x: self.opened(self._laws[x]) for x in names if x in self._laws})


def _states_work(law: Process) -> bool:
    """Whether the process gives its work directly, and not by the first law."""
    return type(law).work is not Process.work


def _reason(path: LegCourse, law: str) -> str:
    return f"{path.start.label}-{path.end.label} {path.name}: {law}"
