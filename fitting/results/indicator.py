"""What an engine's indicator diagram shows before any leg is fitted: work, frequency and power."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cycles.account import Block, Formula
from cycles.trace import Array, Trace
from fitting.results.four_stroke import FourStroke, measure_four_stroke
from fitting.results.notes import listed
from fitting.signal.strokes import Indices, at_rows, sound_rows
from fitting.signal.work import steadied, step_works


@dataclass(frozen=True, eq=False)
class Indicator:
    """`works` holds the work done by the gas in each loop, or along an open path; in J if `has_units`."""

    loops: int
    works: Array
    has_units: bool
    frequency: float | None
    four_stroke: FourStroke | None
    notes: tuple[str, ...]

    @property
    def work(self) -> float:
        return float(self.works.mean())

    @property
    def spread(self) -> float | None:
        """The standard deviation of the work from loop to loop."""
        return float(self.works.std(ddof=1)) if self.loops > 1 else None

    @property
    def power(self) -> float | None:
        """Work per loop times loops per second, in W."""
        return self.work * self.frequency if self.frequency and self.has_units else None

    def blocks(self) -> list[Block]:
        unit = "J" if self.has_units else "(in the units of P times V)"
        figures = [
            ("Whole loops", self.loops or None, ""),
            ("Work per loop" if self.loops else "Work along the open path", self.work, unit),
            ("Standard deviation between loops", self.spread, unit),
            ("Loops a second", self.frequency, "Hz"),
            ("Power", self.power, "W"),
        ]
        shown = [Formula(label, None, value, unit, 6) for label, value, unit in figures if value is not None]
        return [*shown, *(self.four_stroke.blocks(self.has_units) if self.four_stroke else [])]

    def to_json(self) -> dict[str, Any]:
        return {
            "loops": self.loops,
            "work": self.work,
            "work_unit": "J" if self.has_units else None,
            "work_spread": self.spread,
            "frequency": self.frequency,
            "power": self.power,
            "four_stroke": self.four_stroke.to_json() if self.four_stroke else None,
        }


def measure(trace: Trace, loops: Sequence[range], kept: Indices | None = None) -> Indicator:
    """The figures of the `loops` of a trace, or of its open path if there are none.

    Only its `sound_rows` count, which may be given as `kept`.
    """
    kept = sound_rows(trace) if kept is None else kept
    columns = at_rows(trace.V, kept), at_rows(trace.P, kept)
    V, P = steadied(*columns)
    so_far = np.append(0, np.cumsum(step_works(V, P)))
    notes = (*_stray_notes(kept, len(trace)), *_unit_notes(*columns, trace.has_units))
    if not loops:
        return Indicator(0, so_far[-1:], trace.has_units, None, None, notes)
    first, last = np.searchsorted(kept, [(loop[0], loop[-1]) for loop in loops]).T
    works = so_far[last] - so_far[first] + (P[first] + P[last]) / 2 * (V[first] - V[last])
    frequency = _frequency(trace, kept[first], kept[last])
    if trace.time is not None and frequency is None:
        notes += ("The time does not rise from sample to sample, so there is no frequency or power.",)
    four_stroke = measure_four_stroke(trace, [kept[a : b + 1] for a, b in zip(first, last, strict=True)])
    return Indicator(len(loops), works, trace.has_units, frequency, four_stroke, notes)


def _frequency(trace: Trace, first: np.ndarray, last: np.ndarray) -> float | None:
    """Loops a second. Each loop's time includes what its closing chord would take."""
    time = trace.time
    if time is None or (np.diff(time[first[0] : last[-1] + 1]) < 0).any() or time[last[-1]] == time[first[0]]:
        return None
    points = trace.V / np.ptp(trace.V[first[0] : last[0]]) + 1j * trace.P / np.ptp(
        trace.P[first[0] : last[0]]
    )
    step, chord = points[last] - points[last - 1], points[first] - points[last]
    steps_short = np.clip((chord * step.conj()).real / np.maximum(np.abs(step) ** 2, 1e-300), -1, 1)
    return float(1 / np.mean(time[last] - time[first] + steps_short * (time[last] - time[last - 1])))


def _stray_notes(kept: Indices, count: int) -> list[str]:
    if len(kept) == count:
        return []
    samples = np.delete(np.arange(count), kept).tolist()
    return [f"Left out as lying far off the path: sample {listed(samples)}."]


def _unit_notes(V: Array, P: Array, has_units: bool) -> list[str]:
    notes = []
    if not has_units:
        notes.append(
            "The volume or the pressure has no unit, so the work is not in joules. "
            "Give units with --volume COL:UNIT and --pressure COL:UNIT."
        )
    if P.min() <= 0:
        notes.append(
            "The pressure falls to zero or below, so it is a gauge pressure. A loop's work does not "
            "depend on that, but exponents do, and none is given. Add the atmosphere with "
            "--set P_offset=1atm."
        )
    if V.min() <= 0:
        notes.append(
            "The volume falls to zero or below, so it is only a change of volume. Work does not depend on "
            "that, but exponents do. Add the dead volume with --set V_offset=VALUE."
        )
    return notes
