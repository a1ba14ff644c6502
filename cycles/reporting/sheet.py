"""A derivation as a page: the answer, what it rests on, the working, and the tables."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import chain, compress
from typing import Any

import sympy
from sympy import Expr, Symbol

from cycles.account import Account, Block, Formula, Heading
from cycles.account.notation import as_latex, as_text
from cycles.account.parts import expressions_in, with_parts_named
from cycles.account.units import shown_unit
from cycles.algebra.symbols import plain, spelled_out
from cycles.reporting import validity
from cycles.reporting.balances import Balances
from cycles.reporting.glossary import DIGITS, Glossary, names_in
from cycles.reporting.quantities import Quantities
from cycles.reporting.states import StateSteps
from cycles.reporting.steps import offer_steps
from cycles.reporting.tables import Tables
from cycles.reporting.totals import TOTALS, Totals, exact_fraction

_REMARKS = (
    "This loop gives no net cooling: it sends more heat to the cold reservoir than it takes.",
    "This loop's temperatures overlap, so it has a COP only once its reservoirs are stated.",
    "With these values the loop encloses nothing. Its ratios are the limits that they tend to.",
    "Some of this has no closed form. Values come from root finding and quadrature.",
)


class Sheet:
    """The parts of a derivation's account, in a system of `units`."""

    def __init__(self, derivation: Quantities, units: str) -> None:
        self.derivation, self.cycle = derivation, derivation.cycle
        self.glossary = Glossary(self.cycle, units)
        self.states = StateSteps(self.glossary)
        offer_steps(self.states)
        self.balances = Balances(self.states)
        self.totals = Totals(self.balances, derivation.totals_worked).symbols
        self.tables = Tables(derivation, self.states)

    def account(self, with_working: bool) -> Account:
        """Each name is defined once: in the working if that is shown, and otherwise under "Where"."""
        glossary, name = self.glossary, self._shown[0]
        opening, tables = [*self._totals(), *self._notes()], self.tables.blocks()
        holds = [*self._reservoirs(), *validity.requirements(glossary, name)]
        cases = validity.other_cases(glossary, name, TOTALS[name].label)
        # The table of states gives the corners that the legs' equations name.
        corners = {
            str(x) for path in self.cycle.solution.paths for x in self.states.names[path.start].values()
        }
        names = names_in([*opening, *holds, *cases])
        for cell in (x for block in tables for x in expressions_in(block)):
            names += [
                x for x in names_in([Formula(cell, None)]) if not (cell.is_Equality and str(x) in corners)
            ]
        done = {*self.cycle.solver_symbols, *self.cycle.tied, *glossary.letters}
        working = self._working(names, done) if with_working else []
        defined = [*filter(_is_constant, working), *glossary.explained(names, done, glossary.definition)]
        rest = [*(x for x in working if not _is_constant(x)), *cases, *tables]
        rest = [*holds, *self._about_units([*opening, *defined, *holds, *rest]), *rest]
        blocks = [*opening, *self._where(defined, names_in([*opening, *defined, *rest])), *rest]
        substances = dict.fromkeys(each.substance.description for each in self.cycle.circuits)
        return Account(f"{self.cycle.name} cycle, {' and '.join(substances)}", blocks)

    @cached_property
    def _shown(self) -> list[str]:
        """The totals that apply. A mean effective pressure belongs to a piston between two volumes."""
        cycle, held = self.cycle, [x.law.holds for x in self.cycle.solution.paths]
        has_turbine = any(x.law.ideal for x in cycle.solution.paths) or (
            held.count("P") > 1 and "V" not in held
        )
        has_piston = cycle.substance.coordinate.is_volume and not (cycle.flow or has_turbine)
        hidden = ["heat_out", *["efficiency"] * cycle.solution.is_reversed]
        hidden += ["mean_effective_pressure"] * (cycle.solution.is_reversed or not has_piston)
        return [name for name in self.derivation.totals_worked if name not in hidden]

    def _total(self, name: str, needs_formula: bool) -> Formula:
        """With its closed form if that is short, or else in the corners' symbols, or as just a number."""
        glossary, (closed, value) = self.glossary, self.derivation.totals_worked[name]
        if value is None and glossary.is_known(closed):
            value = float(getattr(self.cycle.solution, name))
        form, (_, label, unit) = glossary.wording.readable(closed), TOTALS[name]
        if form is None and (needs_formula or value is None) and (entry := glossary.entry(self.totals[name])):
            form = glossary.shortest(entry)
        fraction = None if unit or self.cycle.formulas.depends_on(closed) else exact_fraction(value)
        return glossary.formula(label, [fraction, form], value, unit)

    def _totals(self) -> list[Formula]:
        first, *others = (self._total(name, name == self._shown[0]) for name in self._shown)
        return [replace(first, condition=validity.own_condition(self.glossary, self._shown[0])), *others]

    def short_json(self, name: str) -> dict[str, Any]:
        """A total in its own case as a short formula, with the definitions of the names in it."""
        glossary, form = self.glossary, self._total(name, True).expression
        total = Formula("", glossary.wording.written(self.cycle.derived(name)) if form is None else form)
        defined = glossary.explained(names_in([total]), set(self.cycle.solver_symbols), glossary.definition)
        found, definitions = {}, []
        for line in with_parts_named([*defined, total]):
            assert isinstance(line, Formula)
            side = sympy.Float(line.value) if line.expression is None else line.expression
            written = {"formula": as_text(side), "latex": as_latex(side)}
            if isinstance(line.label, str):
                found = written
            else:
                definitions.append({"name": as_text(line.label), **written})
        return {**found, "definitions": definitions}

    def _notes(self) -> list[Block]:
        cycle, glossary, totals = self.cycle, self.glossary, self.derivation.totals_worked
        units, blocks = glossary.units_of_letters, list[Block]()
        for name, each in cycle.tied.items():
            blocks.append(
                glossary.formula(f"best {name}", [plain(each)], cycle.implied.get(name), units.get(name, ""))
            )
        for number, (share, value) in enumerate(self.derivation.shares_worked if cycle.joined else (), 1):
            blocks.append(glossary.formula(f"share of loop {number}", [share], value, ""))
        is_open = any(
            not cycle.formulas.is_closed(x.expression) or spelled_out(x.expression).has(sympy.Integral)
            for x in totals.values()
        )
        is_warming = "cop_cooling" in totals and (totals["cop_cooling"].value or 1) < 0
        applies = is_warming, cycle.solution.lacks_reservoirs, cycle.solution.beside, is_open
        return blocks + list(compress(_REMARKS, applies))

    def _about_units(self, blocks: list[Block]) -> list[Block]:
        """What it takes to put the page's numbers into its formulas."""
        units, notes = self.glossary.units, list[Block]()
        own = self.cycle.substance.coordinate.state
        energy, force, coordinate = (shown_unit(x, units) for x in ("J", own["P"].unit, own["V"].unit))
        if not math.isclose(factor := energy.size / (force.size * coordinate.size), 1):
            unit = f"{force.name} {coordinate.name}"
            notes.append(Formula(f"1 {energy.name}", None, factor, unit, DIGITS, reason="units"))
        formulas = (x for block in blocks for x in expressions_in(block) if not x.is_number)
        # A digit or a ratio of two is a factor. Any other number may carry a unit.
        numbers = (x for each in formulas for x in each.atoms(sympy.Number))
        if units != "si" and any(x.is_Float or (x.is_Rational and max(abs(x.p), x.q) > 9) for x in numbers):
            notes.append("A formula with a measured number in it must be worked out in SI.")
        return notes

    def _reservoirs(self) -> list[Formula]:
        glossary, found = self.glossary, []
        for name, (level, value) in self.derivation.reservoirs_worked.items():
            form = glossary.wording.readable(level) or self.states.written(
                getattr(self.cycle.solution.nearby.contact, name)
            )
            found.append(glossary.formula(name, [form], value, "K", "reservoirs"))
        return found

    def _where(self, defined: list[Any], names: list[Expr]) -> list[Block]:
        """The values with their units, the free symbols, and the definitions."""
        cycle, glossary, used = self.cycle, self.glossary, set(map(str, names))
        units = glossary.units_of_letters
        given = [
            glossary.formula(Symbol(x), [], y, units[x], "given")
            for x, y in cycle.known.items()
            if x != "R" or x in used
        ]
        for name, letter in glossary.letters.items():
            value = float(letter.meaning)
            given.append(
                glossary.formula(letter, [exact_fraction(value)], value, units.get(name, ""), "given")
            )
        given += [Formula(Symbol(name), None, reason="free") for name in cycle.free]
        return [Heading("Where"), *given, *(replace(x, reason="defined") for x in defined)]

    def _working(self, needed: Iterable[Expr], done: set[str]) -> list[Block]:
        """The steps that the totals rest on, in the order in which the solver took them."""
        glossary, states, totals = self.glossary, self.states, self.totals
        legs = self.balances.of_legs()
        corners = (states.names[path.start] for path in self.cycle.solution.paths)
        goals = [*(each[x] for each in corners for x in "Tx" if x in each), *legs]
        goals += [*(totals[name] for name in ("heat_in", "heat_out", "work", *self._shown)), *needed]
        glossary.explained(goals, reached := set(done), glossary.steps)
        order = {name: index for index, name in enumerate(glossary.entries) if name in reached}
        solved = (
            sorted((x for x in own if str(x) in order), key=lambda x: order[str(x)])
            for own in states.own.values()
        )
        sections = {"The states": list(chain(*solved)), "Heat and work of each leg": legs, "The loop": goals}
        blocks: list[Block] = []
        for heading, names in sections.items():
            blocks += [Heading(heading), *glossary.explained(names, done, glossary.steps)]
        return blocks


def _is_constant(block: Block) -> bool:
    """Whether a line of the working is no step, and so belongs under "Where"."""
    return isinstance(block, Formula) and block.reason == "defined"
