"""Every name on a page, with the step that defines it. A page prints those that it uses, in order."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sympy import Basic, Expr, Symbol, Tuple

from cycles.account import Block, Formula
from cycles.account.parts import WIDEST, expressions_in, width
from cycles.account.units import shown_unit
from cycles.algebra.canonical_form import Algebra
from cycles.algebra.evaluation import Numerical
from cycles.algebra.symbols import Abbreviation, Tabulated
from cycles.inputs.parameters import Parameter
from cycles.reporting.wording import Wording, as_powers
from cycles.solving.problem import Problem
from cycles.substances import Substance
from cycles.substances.fluids import Lookup

DIGITS = 6
_TINY = 8  # A closed form of this width stands in place of its name.


@dataclass(frozen=True)
class GlossaryEntry:
    """`name` equals each of `forms`, which are in other entries' names, and the solver's `closed` form.

    `value` is in the SI `unit`, and None while a free symbol decides it. The steps `before` it are the
    equations that it was solved from, or else its `ratio` to an earlier state's.
    """

    name: Expr
    reason: str
    forms: tuple[Expr, ...] = ()
    closed: Expr | None = None
    value: float | None = None
    unit: str = ""
    before: tuple["GlossaryEntry", ...] = ()
    ratio: "GlossaryEntry | None" = None
    group: tuple[Expr, ...] = ()  # The names that are solved together, this one among them.


class Glossary:
    """`entries` are made when they are first asked for. Values are shown in a system of `units`."""

    def __init__(self, cycle: Problem, units: str) -> None:
        self.cycle, self.units, self.wording = cycle, units, Wording(cycle)
        self.algebra = Algebra(cycle.solution.numbers)
        self.entries: dict[str, GlossaryEntry] = {}
        self.waiting: dict[str, Callable[[], object]] = {}  # What will add each entry.
        self.closed_states: dict[Expr, Callable[[], Expr | None]] = {}  # These need no entry.
        self._meanings: dict[str, list[Symbol]] = {}

    def symbol(self, name: str, value: float, suffix: str = "cycle") -> Symbol:
        """A new name for a number. The user's own symbol serves only if no `suffix` is given."""
        name = self.wording.unused(name, suffix) if suffix else name
        made = Symbol(name, positive=True) if value > 0 else Symbol(name, real=True)
        self.algebra.example[made] = value
        return made

    def made(
        self, name: Expr, reason: str, forms: Iterable[Expr], closed: Expr | None, unit: str = ""
    ) -> GlossaryEntry:
        """The entry of a name that has a number."""
        value = self.algebra.value(name) + 0.0 if self.is_known(closed) else None
        return GlossaryEntry(name, reason, tuple(forms), closed, value, unit)

    def add(self, entry: GlossaryEntry) -> Expr:
        """List an entry, and return its name."""
        self.entries[_key(entry.name)] = entry
        return entry.name

    def entry(self, name: Expr) -> GlossaryEntry | None:
        """The step that defines a name, if it is one of the page's own."""
        if (key := _key(name)) not in self.entries and key in self.waiting:
            self.waiting.pop(key)()
        return self.entries.get(key)

    def agrees(self, form: Expr, name: Expr, scale: float = 0) -> bool:
        """Whether a form gives the number that the solver found for a name."""
        example, value = self.algebra.example, self.algebra.value(name)
        example.update(
            {x: self.cycle.formulas.algebra.value(x) for x in form.free_symbols if x not in example}
        )
        return abs(self.algebra.value(form) - value) <= 1e-8 * max(abs(value), scale)

    def is_known(self, closed: Expr | None) -> bool:
        """Whether the values that are set fix a closed form."""
        cycle = self.cycle
        return not cycle.free or (closed is not None and cycle.determines(self.wording.at_limits(closed)))

    def formula(
        self, label: Any, forms: Iterable[Any], value: float | None, unit: str, reason: str = ""
    ) -> Formula:
        """A line of the page, with a `value` in the SI `unit`."""
        shown = shown_unit(unit, self.units)
        # A decimal is the value over again, and in other units than SI even a fraction would be misread.
        kept = [x for x in forms if x is not None and not (x.is_Float or (x.is_number and shown.size != 1))]
        kept = [x for x in kept if value is None or not x.is_Integer]
        *steps, last = [self.distinct(as_powers(each)) for each in kept] or [None]
        value = None if value is None else value / shown.size
        return Formula(self.distinct(label), last, value, shown.name, DIGITS, steps=steps, reason=reason)

    def distinct(self, expression: Any) -> Any:
        """Two legs or two substances may each have their own k or gamma, so the later ones get a number."""
        if not isinstance(expression, Basic):
            return expression
        renamed = {}
        for each in sorted(expression.atoms(Abbreviation), key=str):
            alike = self._meanings.setdefault(each.name, [])
            alike += [each] * (each not in alike)
            if (index := alike.index(each)) and "_" not in each.name.removeprefix("c_"):
                renamed[each] = type(each)(self.wording.unused(f"{each.name}_{index + 1}"), each.meaning)
        return expression.xreplace(renamed)

    def _closed(self, entry: GlossaryEntry) -> Expr | None:
        """The closed form, if it is short and says more than the name."""
        return self.wording.readable(meaning_of(entry.closed, entry.name))

    def steps(self, entry: GlossaryEntry) -> list[Formula]:
        """The law, the step and the number."""
        closed = self._closed(entry)
        # After its ratio, a name's own form would say the same again.
        forms = [*(() if entry.ratio else entry.forms), None if isinstance(closed, Lookup) else closed]
        line = self.formula(entry.name, forms, entry.value, entry.unit, entry.reason)
        is_empty = line.expression is None and line.value is None
        before = [entry.ratio] if entry.ratio else entry.before
        return [*(x for each in before for x in self.steps(each)), *[line] * (not is_empty)]

    def shortest(self, entry: GlossaryEntry) -> Expr | None:
        """The closed form if it is short, and otherwise the last form that is."""
        if (closed := self._closed(entry)) is not None or not entry.forms:
            return closed
        forms = [self._with_tiny_names(each) for each in entry.forms]
        return next((x for x in reversed(forms) if width(x) <= WIDEST), forms[0])

    def closed_forms(self, form: Expr, widest: int) -> dict[Expr, Expr | None]:
        """The closed form of each of the page's own names in a form, or None where that is too wide."""
        found = {}
        for name in form.free_symbols:
            if name in self.closed_states:
                found[name] = self.wording.readable(self.closed_states[name](), widest)
            elif entry := self.entry(name):
                found[name] = self.wording.readable(entry.closed, widest)
        return found

    def _with_tiny_names(self, form: Expr) -> Expr:
        return form.xreplace({name: each for name, each in self.closed_forms(form, _TINY).items() if each})

    def definition(self, entry: GlossaryEntry) -> list[Formula]:
        """What a name stands for, in as few lines as can be."""
        form = self.shortest(entry)
        is_open = any(self.shortest(self.entries[_key(x)]) is None for x in entry.group) or form is None
        equations = [self.formula(x.name, x.forms, None, "") for x in entry.before if is_open]
        line = self.formula(entry.name, [form], entry.value, entry.unit)
        return equations + [line] * (entry.value is not None or form is not None)

    def explained(
        self, names: Iterable[Expr], done: set[str], lines: Callable[[GlossaryEntry], list[Formula]]
    ) -> list[Formula]:
        """The `lines` of these names, each after those that it rests on. Names in `done` are left out."""
        found, waiting = list[Formula](), list[Any](names)[::-1]
        while waiting:  # Not by recursion, since each of 200 corners may rest on the one before.
            if isinstance(name := waiting.pop(), Formula):
                found.append(name)
            elif _key(name) not in done:
                entries = self._entries_of(name)
                done.update([_key(name), *(_key(each.name) for each in entries)])
                own = [x for entry in entries for x in lines(entry)]
                waiting += [*names_in(own), *own][::-1]
        return found

    def _entries_of(self, name: Expr) -> list[GlossaryEntry]:
        unknown = self.cycle.formulas.corners.unknowns.get(name)
        if entry := self.entry(name):
            return [self.entries[_key(each)] for each in entry.group] or [entry]
        if unknown:
            return [self.solved_from(name, "no closed form")]
        if not isinstance(name, Abbreviation):
            return []
        unit, form = self.units_of_letters.get(name.name), self.cycle.substance.coordinate.shown(name.meaning)
        has_value = form.is_number or (unit is not None and self.is_known(name))
        value = self.algebra.value(name) if has_value else None
        return [GlossaryEntry(name, "defined", (form,), None, value, unit or "")]

    def solved_from(self, name: Any, reason: str) -> GlossaryEntry:
        """One of the solver's unknowns, with its equations."""
        equations = self.cycle.formulas.corners.unknowns[name].equations
        sides = ([self.wording.written(side) for side in each.args] for each in equations)
        return GlossaryEntry(
            name, reason, before=tuple(GlossaryEntry(left, reason, (right,)) for left, right in sides)
        )

    @property
    def _reservoirs(self) -> list[Abbreviation]:
        """The letters of those whose temperatures are stated as numbers."""
        is_stated = self.cycle.description.reservoirs and not self.cycle.solution.lacks_reservoirs
        levels = self.cycle.formulas.reservoirs if is_stated else ()
        return [x for x in levels if isinstance(x, Abbreviation) and x.meaning.is_number]

    @cached_property
    def letters(self) -> dict[str, Abbreviation]:
        """What stands for the numbers of the description, by name."""
        circuits = self.cycle.description.circuits
        described = (x for each in circuits for x in (each.substance.helmholtz, *dict(each.uses)))
        entries = Tuple(*described, *self._reservoirs)
        letters = (self.distinct(x) for x in sorted(entries.atoms(Abbreviation), key=str))
        return {each.name: each for each in letters if each.meaning.is_number}

    @cached_property
    def units_of_letters(self) -> dict[str, str]:
        """The SI unit of each symbol, and of each letter that stands for a number of the description."""
        cycle, found = self.cycle, {self.wording.unused(x): "J/(mol K)" for x in ("c_v", "c_p")}
        for circuit in cycle.description.circuits:
            gas = circuit.substance
            found |= {"M" if role == "molar_mass" else role: meant.unit for role, (_, meant) in gas.entries}
            for entry, meant in circuit.uses:
                for letter in entry.atoms(Abbreviation):
                    if (unit := _unit_of(letter, entry, meant, gas)) is not None:
                        found[letter.name] = unit
        found |= {each.name: "K" for each in self._reservoirs}
        return found | {name: each.unit for name, each in cycle.declared.items()} | {"R": "J/(mol K)"}


def meaning_of(closed: Expr | None, name: Expr) -> Expr | None:
    """A closed form, unless that is just the solver's own symbol of this name: then what that stands for."""
    is_namesake = isinstance(closed, Symbol) and closed.name == _key(name)
    return getattr(closed, "meaning", None) if is_namesake else closed


def _unit_of(letter: Expr, entry: Expr, meant: Parameter, gas: Substance) -> str | None:
    """The unit of a letter that is a whole entry, its inverse, or the entry per kilogram or per mole."""
    if meant.dimension is None or isinstance(letter, Tabulated):
        return None
    if (rest := abs(entry / letter)) in (gas.mass, gas.moles):
        amount = "mol" if rest == gas.moles else "kg"
        return f"J/({amount} K)" if meant.unit == "J/K" else f"{meant.unit}/{amount}"
    return meant.unit if 1 in (rest, entry * letter) else None


def _key(name: Expr) -> str:
    return f"{type(name).__name__}()" if isinstance(name, Numerical) else str(getattr(name, "name", name))


def names_in(blocks: Iterable[Block]) -> list[Expr]:
    """The symbols and the substance's functions in these blocks, in an order that is the same each time."""
    found = (sorted(x.atoms(Symbol, Numerical), key=_key) for block in blocks for x in expressions_in(block))
    return [name for names in found for name in names if not isinstance(name, Lookup)]
