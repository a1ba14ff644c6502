"""The tables of a cycle's states and legs."""

from collections.abc import Sequence
from typing import Any

import sympy
from sympy import Eq, Expr

from cycles.account import Block, Cell, Formula, Heading
from cycles.account.parts import width
from cycles.account.tables import DataTable
from cycles.account.units import shown_unit
from cycles.errors import InputError, unknown_name
from cycles.reporting.quantities import Cells, Deferred, Quantities
from cycles.reporting.states import StateSteps
from cycles.reporting.wording import as_powers
from cycles.solving.constraints import Corner
from cycles.solving.numeric.courses import LegCourse
from cycles.solving.numeric.regenerator import PASSED
from cycles.substances import Substance
from cycles.substances.fluids import specific_name
from cycles.substances.tables import UNITS

_UNITS = dict.fromkeys(("U", "H", "work", "heat", "enthalpy_change", "shaft_work"), "J")
_UNITS |= dict.fromkeys(("S", "entropy_change", "entropy_generated"), "J/K") | {"T": "K", "speed": "m/s"}
_PER_KILOGRAM = {"m^3": UNITS["V"], "J": UNITS["U"], "J/K": UNITS["S"]}
_WIDEST_CELL, _WIDEST_EQUATION = 32, 46


class Tables:
    """A real fluid's tables are per kilogram. A column that a free symbol decides has formulas, or goes."""

    def __init__(self, derivation: Quantities, states: StateSteps) -> None:
        self.derivation, self.states = derivation, states
        self.glossary, self.cycle, solution = states.glossary, derivation.cycle, derivation.cycle.solution
        self.loops = [[path for path in solution.paths if path.plan is plan] for plan in solution.plans]

    def table(self, name: str, loop: int) -> DataTable:
        """The "states" or "legs" of a loop, counted from 1, with a formula wherever there is no number."""
        if name not in ("states", "legs"):
            raise unknown_name("table", name, ("states", "legs"))
        if loop not in range(1, len(self.loops) + 1):
            raise InputError(f"The {self.cycle.name} cycle has no loop {loop}.")
        return (self._states if name == "states" else self._legs)(self.loops[loop - 1], True)

    def blocks(self) -> list[Block]:
        """The states and the legs of each loop, and the regenerator."""
        blocks, work = list[Block](), "shaft work" if self.cycle.flow else "work"
        for number, paths in enumerate(self.loops, 1):
            which = f" of loop {number}" if self.cycle.joined else ""
            blocks += [Heading(f"States{which}"), self._states(paths, False)]
            blocks += [Heading(f"Legs{which}, with their {work} and heat"), self._legs(paths, False)]
            equations = {_ends(path): self._equation(path) for path in paths}
            blocks += [
                Formula(x, None, reason=f"leg {ends}")
                for ends, x in equations.items()
                if width(x) > _WIDEST_EQUATION
            ]
        return blocks + self._regenerator()

    def _states(self, paths: Sequence[LegCourse], is_whole: bool) -> DataTable:
        corners, gas = [path.start for path in paths], paths[0].plan.substance
        return self._of_corners({"corner": [path.number for path in paths]}, corners, gas, is_whole)

    def _of_corners(
        self, columns: dict[str, list], corners: list[Corner], gas: Substance, is_whole: bool
    ) -> DataTable:
        rows = [self.derivation.state_cells(here, gas) for here in corners]
        hidden = "" if gas.is_tabulated or is_whole else "U" if self.cycle.flow else "H"
        return self._table(columns, rows, gas, hidden, corners, is_whole)

    def _legs(self, paths: Sequence[LegCourse], is_whole: bool) -> DataTable:
        worked = self.cycle.full_solution.paths  # A leg of no length has a direction there.
        equations = map(self._equation, paths)
        columns: dict[str, list] = {
            "leg": [f"{x.start.label} to {x.end.label}" for x in paths],
            "process": [f"{x.name} {x.law.directions[worked[x.number - 1].direction < 0]}" for x in paths],
            "equation": [x if is_whole or width(x) <= _WIDEST_EQUATION else "see below" for x in equations],
        }
        rows = [self.derivation.leg_cells(path.number - 1) for path in paths]
        # In steady flow, the integral of P dV is not what a machine gives.
        return self._table(columns, rows, paths[0].plan.substance, "work" * self.cycle.flow, [], is_whole)

    def _equation(self, path: LegCourse) -> Eq:
        gas, law, stroke = path.plan.substance, path.law, self.states.stroke(path, False)
        if law.holds in ("S", "H") and gas.is_tabulated:
            sides = sympy.Symbol(specific_name(law.holds)), self.states.names[path.start][law.holds]
        elif law.holds in ("S", "H") and law.conserved(stroke) == gas.quantity(law.holds):
            sides = self.states.properties[gas][law.holds], getattr(stroke.start, law.holds)
        else:
            sides = law.equation(stroke)
        return Eq(
            *(self.glossary.distinct(gas.coordinate.shown(as_powers(x))) for x in sides), evaluate=False
        )

    def _regenerator(self) -> list[Block]:
        if not (exchange := self.cycle.solution.exchange):
            return []
        glossary, figures = self.glossary, self.derivation.regenerator_worked
        ends = [(side.whole.path, end) for side in exchange.sides for end in ("inlet", "exit")]
        corners = [x for side in exchange.sides for x in (side.inside.start, side.inside.end)]
        columns = {
            "state": [x.label for x in corners],
            "at": [f"leg {_ends(path)} {end}" for path, end in ends],
        }
        blocks: list[Block] = [Heading("Regenerator")]
        for name, (closed, value) in figures.items():
            form = None if closed.is_number else glossary.wording.readable(closed)
            form = (
                self.states.placeholders[PASSED] if form is None and name == "heat" and value != 0 else form
            )
            blocks.append(glossary.formula(name, [form], value, _UNITS.get(name, "")))
        return [*blocks, self._of_corners(columns, corners, ends[0][0].plan.substance, False)]

    def _table(
        self,
        columns: dict[str, list],
        rows: list[Cells],
        gas: Substance,
        hidden: str,
        corners: list[Corner],
        is_whole: bool,
    ) -> DataTable:
        """`columns`, and one for each name in `rows` but `hidden`. A table of states has `corners`."""
        kinds = {gas.coordinate.name_of(x): x for x in "PVT"} if corners else {}
        for name in dict.fromkeys(name for row in rows for name in row if name != hidden):
            cells, kind = [row.get(name) for row in rows], kinds.get(name)
            if not (is_whole or kind or self._are_numbers(cells)):
                continue
            label, unit, mass = name.replace("_", " "), _UNITS.get(name, ""), sympy.S.One
            unit = gas.coordinate.state[kind].unit if kind else unit
            if gas.is_tabulated and unit in _PER_KILOGRAM:
                label, unit, mass = specific_name(label), _PER_KILOGRAM[unit], gas.mass
            shown, column = shown_unit(unit, self.glossary.units), list[Cell]()
            for index, cell in enumerate(cells):
                if cell is None or not self.cycle.free or self.glossary.is_known(cell.closed() / mass):
                    column.append(
                        cell and float(cell.value / self.glossary.algebra.value(mass) / shown.size) + 0.0
                    )
                elif is_whole:
                    column.append(self.cycle.formulas.full(cell.closed() / mass))
                else:
                    column.append(
                        self._short(cell.closed() / mass, self.states.names[corners[index]][kinds[name]])
                    )
            columns = columns | {f"{label} ({shown.name})" if shown.name else label: column}
        return DataTable(list(columns), list(zip(*columns.values(), strict=True)))

    def _are_numbers(self, cells: Sequence[Deferred | None]) -> bool:
        """Whether the values fix every cell. Where none is set, no closed form need be derived to tell."""
        has_values = bool(self.cycle.known.keys() - {"R"} or self.glossary.letters)
        return not self.cycle.free or (
            has_values and all(self.glossary.is_known(x.closed()) for x in cells if x)
        )

    def _short(self, closed: Expr, name: Expr) -> Any:
        readable = self.glossary.wording.readable(closed, _WIDEST_CELL)
        return name if readable is None else self.glossary.distinct(readable)


def _ends(path: LegCourse) -> str:
    return f"{path.start.label}-{path.end.label}"
