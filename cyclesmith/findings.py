"""The main job: search an engine, fit its loop, derive the formula, and check all three."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cycles
import discovery
import fitting
from cycles.account import Account, Block, Heading, Result, Table, quantity_json
from cycles.diagrams import new_figure
from cycles.errors import InputError
from cyclesmith.animation import save_animation
from discovery.discovering import Discovery
from discovery.engines import Engine
from discovery.optima import Optimum
from fitting.validation.heat_flow import SIGNIFICANT
from fitting.validation.laws import Check
from fitting.validation.verdict import Validation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FOUND_BY_THE_FITTER = ("n", "a", "b")
_SAME_EFFICIENCY = 1e-6
_THESIS_MOVES = {"cold-compression", "hot-expansion", "insulated-expansion"}  # a hot stroke heats first


@dataclass(frozen=True, repr=False, eq=False)
class Finding(Result):
    """A `search`, and the `validation` of its trace."""

    search: Discovery
    validation: Validation
    animate: bool = False

    @property
    def valid(self) -> bool:
        """Whether no check failed."""
        return self.validation.valid

    @property
    def efficiency(self) -> float:
        """W/Q_in of the agent's loop."""
        return self.search.efficiency

    @cached_property
    def refined(self) -> Optimum | None:
        """The best cycle as the step goes to zero, where the engine has one."""
        if not self.search.engine.sizes:  # With a free step, the search was already set beside that cycle.
            return self.search.optimum
        try:
            return discovery.optimum(self.search.engine, continuous=True)
        except InputError:
            return None

    @cached_property
    def thesis_cycle(self) -> cycles.Cycle | None:
        """Beeler's Heat Loss cycle between this engine's limits, if it loses heat and can run that cycle."""
        engine = self.search.engine
        try:
            return (
                cycle_within(engine, "heat-loss") if engine.K and _THESIS_MOVES <= set(engine.moves) else None
            )
        except InputError:
            return None

    def account(self) -> Account:
        search = self.search.account()
        opening = [block for block in search.blocks if not isinstance(block, Table)]
        blocks: list[Block] = [
            *opening,
            *self._against_the_thesis(),
            Table(("Loop", "Efficiency", "Work (J)"), self._rivals()),
            *self._caveats(),
            Heading("The trace, fitted"),
            f"The fitter was told the substance ({self.search.engine.substance.name}) and the engine's "
            "limits. It found the legs, their corners and any loss of heat by itself.",
            *self.validation.blocks(),
        ]
        return Account(search.title, blocks)

    def full_account(self) -> Account:
        account, cycle = self.account(), self.validation.fit.cycle
        return Account(account.title, [*account.blocks, *(cycle.derivation.tables() if cycle else ())])

    def _against_the_thesis(self) -> list[Block]:
        if self.thesis_cycle is None:
            return []
        theirs = self.thesis_cycle.evaluate().efficiency
        verb = "beats" if self.efficiency > theirs + _SAME_EFFICIENCY else "does not beat"
        return [
            f"This {verb} the Heat Loss cycle of Beeler's thesis, whose efficiency derives to {theirs:.10f}."
        ]

    def _caveats(self) -> list[str]:
        """The optimum's own. A refined loop that has any is no limit, and so has no row in the table."""
        stepped = self.search.optimum.notes
        refined = [note for note in self.refined.notes if note not in stepped] if self.refined else []
        return [
            *(f"Of the optimum: {x}" for x in stepped),
            *(f"Of the best loop as dV goes to 0: {x}" for x in refined),
        ]

    def _rivals(self) -> list[tuple[str, str, float]]:
        best = self.search.optimum
        loops: dict[str, Any] = {
            "the agent's": self.search,
            "certified optimum" if best.certified else "best known": best,
        }
        if self.refined and self.refined.cycle and not self.refined.notes:
            loops[f"refined as dV goes to 0 ({self.refined.cycle.name})"] = self.refined
        if self.thesis_cycle:
            loops["the thesis's Heat Loss cycle"] = self.thesis_cycle.evaluate()
        return [(name, f"{loop.efficiency:.10f}", float(loop.work)) for name, loop in loops.items()]

    def to_json(self) -> dict[str, Any]:
        thesis = self.thesis_cycle
        return {
            **self.validation.to_json(),
            **self.search.to_json(),
            "efficiency_from_trace": self.validation.efficiency,
            "refined": self.refined and self.refined.to_json(),
            "thesis": thesis and quantity_json(thesis.formula(), thesis.value()),
        }

    def figure(self) -> "Figure":
        name, work = self.search.engine.name, self.search.work
        title = f"{name} engine: efficiency {self.efficiency:.6f}, work {work:.4g} J"
        figure, (pv, ts, curve) = new_figure(3, title)
        self.validation.draw(pv, ts)
        self.search.draw_learning_curve(curve)
        return figure

    def figures(self) -> "dict[str, Figure]":
        return super().figures() | self.search.learned.figures()

    def attachments(self) -> dict[str, Callable[[Path], None]]:
        animation = {"piston.gif": lambda path: save_animation(self.search.trace, path)}
        return self.search.attachments() | (animation if self.animate else {})


def discover(engine: str | os.PathLike[str] | Engine, *, animate: bool = False, **options: Any) -> Finding:
    """Search as `discovery.discover` does, with its options, and then fit, derive and validate the loop.

    The fitter is told the kind of gas, its heat capacity and the engine's limits, but no action, corner or K.
    With `animate`, saving the result also saves an animation of the piston.
    """
    search = discovery.discover(engine, **options)
    built = search.engine
    role_of = built.substance.role_of
    told = {name: x for name, x in built.values if name != "R" and role_of(name) not in _FOUND_BY_THE_FITTER}
    limits = {"T_c": built.T_c, "T_h": built.T_h, "span": built.span}
    validation = fitting.validate(search.trace, gas=built.substance, **limits, **told)
    checks = (*validation.checks, _agreement(search, validation))
    return Finding(search, replace(validation, checks=checks), animate)


def _agreement(search: Discovery, validation: Validation) -> Check:
    """The engine's own books against the trace alone."""
    name = "engine's count"
    if validation.efficiency is None:
        return Check(name, None, "The trace alone gives no efficiency.")
    if validation.fit.loops > 1 or len(validation.fit.loop) < len(search.trace) - 1:
        return Check(name, None, "The engine counted the whole episode, and one of its loops was fitted.")
    gap = abs(validation.efficiency - search.efficiency)
    tolerance = _SAME_EFFICIENCY + SIGNIFICANT * (validation.efficiency_stderr or 0)
    detail = f"Its efficiency and the trace's differ by {gap:.2g}; the tolerance is {tolerance:.2g}."
    return Check(name, gap <= tolerance, detail)


def cycle_within(engine: Engine, name: str) -> cycles.Cycle:
    """The catalogue's cycle on an engine's gas, between its limits. It is refused if it does not fit."""
    cycle = cycles.named(name, engine.substance)
    values = engine.symbol_values | {"r": engine.V_max / engine.V_min}
    cycle = cycle.with_values(**{name: value for name, value in values.items() if name in cycle.symbols})
    cycle.evaluate()
    return cycle
