"""The main job: search an engine, fit its loop, derive the formula, and check all three."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cycles
import discovery
import fitting
from cycles.account import Account, Block, Heading, Result, quantity_json
from cycles.diagrams import new_figure
from cycles.errors import InputError
from cycles.substances import Substance
from cyclesmith.animation import save_animation
from cyclesmith.conductances import Conductance, conductance_blocks, conductances
from cyclesmith.fitter_settings import fitter_settings
from discovery.discovering import Discovery
from discovery.engines import Engine
from discovery.engines.goals import EFFICIENCY
from discovery.optima import Optimum
from discovery.optima.continuous import ContinuousOptimum
from discovery.orbit_search import OrbitSearch
from discovery.shapes import draw_loop, grouped, shape_of
from discovery.tasks import Source, is_engine
from fitting.thresholds import SIGNIFICANT
from fitting.validation.checks import Check
from fitting.validation.verdict import Validation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SAME_EFFICIENCY = 1e-6
_THESIS_MOVES = {"cold-compression", "hot-expansion", "insulated-expansion"}  # a hot stroke heats first


@dataclass(frozen=True, repr=False, eq=False)
class Finding(Result):
    """A `search`, and the `validation` of its trace. Without one, `fit_note` says why."""

    search: Discovery | OrbitSearch
    validation: Validation | None
    fit_note: str
    animate: bool = False
    told_gas: str | None = None  # in an environment of one's own, which has no engine to say it

    efficiency = property(lambda self: self.search.efficiency, doc="W/Q_in, as the search counted it.")
    inputs = property(lambda self: self.search.inputs, doc="The user's files, as they were read.")

    @property
    def valid(self) -> bool | None:
        """Whether no check failed, or None if there is no fit."""
        return self.validation.valid if self.validation else None

    def account(self) -> Account:
        fitted: list[Block] = [
            Heading("The trace, fitted"),
            self.fit_note,
            *(self.validation.blocks() if self.validation else ()),
        ]
        return Account(self.search.account().title, [*self._opening(), *fitted])

    def full_account(self) -> Account:
        account, cycle = self.account(), self.validation and self.validation.fit.cycle
        return Account(account.title, [*account.blocks, *(cycle.derivation.tables() if cycle else ())])

    def to_json(self) -> dict[str, Any]:
        return {
            **(self.validation.to_json() if self.validation else {"valid": None}),
            **self.search.to_json(),
            "efficiency_from_trace": self.validation and self.validation.efficiency,
            "fit_note": self.fit_note,
            "told_gas": self.told_gas,
        }

    def figure(self) -> "Figure":
        return self.search.figure()

    def figures(self) -> "dict[str, Figure]":
        is_apart = not isinstance(self.search, Discovery)
        fit = {"fit": self.validation.figure()} if self.validation and is_apart else {}
        return super().figures() | fit | self.search.learned.figures()

    def attachments(self) -> dict[str, Callable[[Path], None]]:
        trace = self.search.trace
        animation = {"piston.gif": lambda path: save_animation(trace, path)} if trace and self.animate else {}
        return self.search.attachments() | animation

    def _opening(self) -> list[Block]:
        return list(self.search.account().blocks)


@dataclass(frozen=True, repr=False, eq=False)
class EngineFinding(Finding):
    """On an engine, the loop is also set beside the best one as the step goes to zero, and the thesis's."""

    search: Discovery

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
        if not engine.K or engine.laws or engine.goal != EFFICIENCY or _THESIS_MOVES - set(engine.moves):
            return None
        try:
            return cycle_within(engine, "heat-loss")
        except InputError:
            return None

    @cached_property
    def conductances(self) -> list[Conductance]:
        """Those that a timed trace shows."""
        return conductances(self.validation.fit, self.search.engine) if self.validation else []

    def account(self) -> Account:
        account = super().account()
        return Account(account.title, [*account.blocks, *conductance_blocks(self.conductances)])

    def to_json(self) -> dict[str, Any]:
        thesis = self.thesis_cycle
        return super().to_json() | {
            "conductances": {each.reservoir: each.from_the_trace for each in self.conductances},
            "conductances_stderr": {each.reservoir: each.stderr for each in self.conductances},
            "refined": self.refined and self.refined.to_json(),
            "thesis": thesis and quantity_json(thesis.formula(), thesis.value()),
        }

    def figure(self) -> "Figure":
        search, engine, loop = self.search, self.search.engine, self.search.loop
        if not (self.validation and self.validation.fit.gas) or len(grouped(loop.legs)) < len(loop.legs):
            figure, (pv, curve) = new_figure(2, self._title())
            draw_loop(pv, engine, loop.legs)
        else:
            figure, (pv, ts, curve) = new_figure(3, self._title())
            self.validation.draw(pv, ts)
        pv.set(xlabel=engine.labels[0], ylabel=engine.labels[1])
        search.draw_missed_optimum(pv)
        search.draw_learning_curve(curve)
        return figure

    def _title(self) -> str:
        search, goal = self.search, self.search.engine.goal
        score = f"{goal.words} {search.score:.6g} {goal.unit}".strip()
        detail = " under noise" if search.under_noise else f", work {search.work:.4g} J"
        return f"{search.engine.name} engine: {score}{detail}"

    def _opening(self) -> list[Block]:
        search, refined, thesis = self.search, self.refined, self.thesis_cycle
        loops: dict[str, Any] = {"the agent's": search.loop, search.standing: search.optimum}
        if isinstance(refined, ContinuousOptimum) and refined is not search.optimum:
            shape = f" ({shape_of(refined.legs)})" if refined.work else ""
            loops[f"refined as dV goes to 0{shape}"] = refined
        sentences = search.sentences()
        if thesis:
            theirs = loops["the thesis's Heat Loss cycle"] = thesis.evaluate()
            verb = "beats" if search.score > theirs.efficiency + _SAME_EFFICIENCY else "does not beat"
            sentences += [
                f"This {verb} the Heat Loss cycle of Beeler's thesis, "
                f"whose efficiency derives to {theirs.efficiency:.10f}."
            ]
        return [*sentences, search.table(loops), *self._caveats()]

    def _caveats(self) -> list[str]:
        """The optimum's own. A loop that could not be refined to a limit has no row in the table."""
        stepped = self.search.optimum.notes
        refined = [note for note in self.refined.notes if note not in stepped] if self.refined else []
        return [
            *(f"Of the optimum: {note}" for note in stepped),
            *(f"Of the best loop as dV goes to 0: {note}" for note in refined),
        ]


def discover(
    engine: Source, *, animate: bool = False, gas: str | Substance | None = None, **options: Any
) -> Finding:
    """Search an engine, and then fit, derive and validate the loop that was found.

    `engine` is a name, an engine file, an `Engine`, or an environment of one's own. The `options` are those
    of `discovery.discover`, such as `seed`, `agent` and the engine's settings in SI or as text with units.
    The fitter is told an engine's substance, its heat capacity and its limits, but no action, corner or K.
    In an environment of one's own, the loop is fitted if `info` has V and P, and `gas` is told to the fitter.
    With `animate`, saving the result also saves an animation of the piston.

    >>> found = discover("stirling", dV="400 mL")
    >>> found.valid, found.validation.cycle, round(found.efficiency, 6)
    (True, 'stirling', 0.291375)
    """
    own_gas = None if gas is None or is_engine(engine) else cycles.substance(gas).name
    search = discovery.discover(engine, gas=None if own_gas else gas, **options)
    if isinstance(search, Discovery):
        told = f"the substance ({search.engine.substance.name}) and the engine's limits"
        return EngineFinding(search, *_validated(search, fitter_settings(search.engine), told), animate)
    told = f"the substance ({own_gas})" if own_gas else "nothing"
    gas_name = gas if isinstance(gas, str) else None
    return Finding(search, *_validated(search, {"gas": gas}, told), animate, gas_name)


def _validated(
    search: Discovery | OrbitSearch, settings: dict[str, Any], told: str
) -> tuple[Validation | None, str]:
    """A trace that the fitter refuses must not lose the search's result."""
    try:
        if (trace := search.loop.trace) is None:
            return None, "There is no trace to fit: that needs V (m^3) and P (Pa) in the info of each step."
        validation = fitting.validate(trace, **settings)
    except InputError as error:
        return None, f"The trace could not be fitted: {error}"
    checks = (*validation.checks, _agreement(search, validation))
    note = f"The fitter was told {told}. It found the legs, their corners and any loss of heat by itself."
    return replace(validation, checks=checks), note


def _agreement(search: Discovery | OrbitSearch, validation: Validation) -> Check:
    """The engine's own books against the trace alone."""
    check, counted, fit = partial(Check, "engine's count"), search.loop.efficiency, validation.fit
    if validation.efficiency is None:
        return check(None, "The trace alone gives no efficiency.")
    if counted is None:
        return check(None, "The environment's info has no work and heat_in.")
    if fit.loops > 1 or len(fit.loop) < len(fit.trace) - 1:
        return check(None, "The engine counted the whole episode, and one of its loops was fitted.")
    if search.engine and search.engine.has("friction", "bypass"):
        return check(None, "The engine counted friction or a bypass, which the gas's trace does not show.")
    if search.engine and search.engine.is_timed and search.engine.insulated != search.engine.adiabat:
        return check(
            None, "A timed stroke takes in heat while it loses some, and a trace shows only the net."
        )
    gap = abs(validation.efficiency - counted)
    tolerance = _SAME_EFFICIENCY + SIGNIFICANT * (validation.efficiency_stderr or 0)
    detail = f"Its efficiency and the trace's differ by {gap:.2g}; the tolerance is {tolerance:.2g}."
    is_tested = any(each.name == "first law" and each.passed is not None for each in validation.checks)
    if gap > tolerance and not is_tested:
        return check(None, f"{detail} A trace that cannot test the first law cannot tell whose miss that is.")
    return check(gap <= tolerance, detail)


def cycle_within(engine: Engine, name: str) -> cycles.Cycle:
    """The catalogue's cycle on an engine's gas, between its limits. It is refused if it does not fit."""
    cycle = cycles.named(name, engine.substance)
    values = engine.symbol_values | {"r": engine.V_max / engine.V_min}
    cycle = cycle.with_values(**{name: value for name, value in values.items() if name in cycle.symbols})
    cycle.evaluate()
    return cycle
