"""The result of `fit`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sympy import Eq, Symbol

from cycles.account import Account, Block, Heading, Result, Table
from cycles.account.notation import rounded
from cycles.algebra.symbols import P
from cycles.saving import write_atomically
from cycles.trace import Trace
from fitting.gas.model import Estimate, Gas
from fitting.legs.own.law import EMPIRICAL
from fitting.legs.portions import Portion
from fitting.results.equations import PAGE_DIGITS, digits_needed
from fitting.results.harmonic import WORK
from fitting.results.indicator import Indicator, measure
from fitting.results.leg import FittedLeg, equation_text
from fitting.results.notes import notes_on
from fitting.signal.noise import Noise
from fitting.signal.record import Record

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cycles.cycle import Cycle

_OF_HARMONICS = {"V_0": "m^3", "V_1": "m^3", "P_0": "Pa", "P_1": "Pa", "phi_1": "rad", "work": "J"}
_OTHER_UNITS = _OF_HARMONICS | {"slope": "Pa/m^3", "a*n**2": "Pa m^6", "b*n": "m^3"}


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result):
    """What `fit` found. The `legs` cover the samples `loop` of the `trace`.

    `gas` is the one gas that serves them all, or None where there is none. `work` is in J if the trace
    has units, and `cycle` is the loop in symbols.

    >>> import fitting
    >>> from fitting.synthetic import otto_loop, sampled
    >>> found = fitting.fit(sampled(otto_loop(1.4), [20] * 4))
    >>> found.loops, round(found.work, 2), round(found.cycle.value("efficiency"), 6)
    (1, 338.87, 0.474694)
    """

    trace: Trace
    legs: tuple[FittedLeg, ...]
    portions: tuple[Portion, ...]
    record: Record  # The cleaned trace.
    laps: tuple[range, ...]  # The positions of each whole loop in it.
    remarks: tuple[str, ...] = ()
    told: Mapping[str, object] = field(default_factory=dict)  # The settings that were not for reading.

    figure_name = "fit"

    @property
    def loop(self) -> range:
        rows = self.portions[0].record.marks
        return range(
            rows[min(x.stretch[0] for x in self.portions)],
            rows[max(x.stretch[-1] for x in self.portions)] + 1,
        )

    @property
    def gas(self) -> Gas | None:
        return self.portions[0].gas if self.portions[0].gas.holds else None

    @property
    def noise(self) -> Noise:
        return self.portions[0].noise

    @cached_property
    @np.errstate(all="ignore")
    def indicator(self) -> Indicator:
        return measure(self.record, self.laps, self.portions)

    @property
    def loops(self) -> int:
        """The number of whole loops."""
        return len(self.laps)

    @property
    def closed(self) -> bool:
        return self.loops > 0

    @property
    def work(self) -> float:
        """Done by the gas: the mean per loop, or along an open path."""
        return self.indicator.work

    @property
    def work_stderr(self) -> float | None:
        """For loops of 20 samples or fewer, which may leave the way between them open. Otherwise None."""
        return self.indicator.work_stderr

    @cached_property
    @np.errstate(all="ignore")
    def notes(self) -> tuple[str, ...]:
        """What was read, assumed or left out, and what the data cannot tell."""
        return (
            *self.trace.notes,
            *notes_on(self.record, self.portions, self.legs, self.loop, self.indicator),
            *self.remarks,
        )

    @property
    def parameters(self) -> dict[str, Estimate]:
        """What was fitted to all legs together: the gas's unknowns, and offsets."""
        return self.gas.named(self.gas.estimates) if self.gas else {}

    @cached_property
    def cycle(self) -> "Cycle | None":
        """The loop in symbols; None for an open path, or if its legs are not all laws that close a loop."""
        from fitting.results.cycle import build_cycle

        with np.errstate(all="ignore"):
            return build_cycle(self.legs, self.portions[0]) if self.closed and self.gas else None

    def account(self) -> Account:
        notes: list[Block] = [Heading("Notes"), *self.notes] if self.notes else []
        return Account(
            f"Fit of {len(self.trace):,} samples", [*self.indicator.blocks(), *self.blocks(), *notes]
        )

    def blocks(self) -> list[Block]:
        """The legs and the gas."""
        units, coordinate = "P in Pa, V in m^3", self.portions[0].gas.substance.coordinate
        if not coordinate.is_volume:
            units = f"P is {coordinate.shown(P)} and V is {coordinate.symbol}, in SI"
        units = units if self.trace.has_units else "in the file's units"
        summary = [
            (number, leg.process, f"{leg.start}-{leg.stop}", self._listed(leg), self._rms(leg))
            for number, leg in enumerate(self.legs, 1)
        ]
        blocks: list[Block] = [
            Heading("Legs"),
            Table(("Leg", "Process", "Samples", "Parameters", "rms"), summary),
        ]
        if equations := [
            (number, equation) for number, leg in enumerate(self.legs, 1) for equation in _equations(leg)
        ]:
            blocks.append(Table(("Leg", f"Equation ({units})"), equations))
        if self.gas and self.parameters:
            blocks += [
                Heading(f"Gas: {self.gas.substance.name}"),
                *(_shown(*each, self._unit(each[0])) for each in self.parameters.items()),
            ]
        return blocks

    def to_json(self) -> dict[str, Any]:
        return {
            **self.indicator.to_json(),
            "legs": [leg.to_json() for leg in self.legs],
            "gas": self.gas.substance.name if self.gas else None,
            "parameters": {name: estimate._asdict() for name, estimate in self.parameters.items()},
            "noise": {name: getattr(self.noise, name) for name in ("relative", "absolute", "memory")},
            "notes": list(self.notes),
            "told": {name: x for name, x in self.told.items() if isinstance(x, str | int | float)},
        }

    def attachments(self) -> dict[str, Callable[[Path], None]]:
        return {"trace.csv": lambda path: write_atomically(path, self.trace.to_csv())}

    def figure(self) -> "Figure":
        from fitting.results.figures import fit_figure

        return fit_figure(self.trace, self.legs)

    def _listed(self, leg: FittedLeg) -> str:
        if leg.own_law:  # Its symbols are its own, whatever the gas's are called.
            return ", ".join(_shown(*each) for each in leg.parameters.items())
        own = [each for each in leg.parameters.items() if each[0] not in self.parameters]
        shown = [each for each in own if not leg.harmonics or each[0] in _OF_HARMONICS]
        return ", ".join(_shown(*each, self._unit(each[0])) for each in shown)

    def _rms(self, leg: FittedLeg) -> str:
        return "" if leg.rms is None else f"{leg.rms:.2g}{self._unit('V' if leg.is_upright else 'P')}"

    def _unit(self, name: str) -> str:
        substance = self.portions[0].gas.substance
        state = substance.coordinate.state
        meant = {**substance.declared, **state, "span": state["V"]}.get(name.removesuffix("_offset"))
        unit = (substance.coordinate.is_volume and _OTHER_UNITS.get(name)) or (meant.unit if meant else "")
        return f" {unit}" if unit and (self.trace.has_units or name == "T") else ""


def _equations(leg: FittedLeg) -> list[Eq | str]:
    """With the form that the parameters belong to, where no list tells it."""
    if leg.harmonics:
        return [leg.harmonics.volume, leg.harmonics.pressure, Eq(Symbol("work"), WORK)]
    if leg.process == EMPIRICAL and leg.curve and (digits := digits_needed(leg.curve)) > PAGE_DIGITS:
        return [leg.form, equation_text(rounded(leg.equation, digits + 1))]  # As text, which no page rounds.
    return [each for each in (leg.form, leg.equation) if each is not None]


def _shown(name: str, estimate: Estimate, unit: str = "") -> str:
    """The value to the second digit of its error, but to no more than eight."""
    value, error = estimate
    if error is None:
        return f"{name} = {value:.4g}{unit} (error unknown)"
    if error <= 1e-7 * abs(value):
        return f"{name} = {value:.8g}{unit}"
    return f"{name} = {value:.{min(estimate.digits, 8)}g} ± {error:.2g}{unit}"
