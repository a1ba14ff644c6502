"""A four-stroke engine's gross and pumping work, mean effective pressure and polytropic exponents."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from cycles.account import Block, Formula, Table
from cycles.trace import Array, Trace
from fitting.signal.strokes import Indices, find_strokes
from fitting.signal.work import steadied, step_works

# Both windows keep clear of combustion near top dead centre and of open valves near the bottom.
_WINDOWS_IN_DEGREES = {"compression": (-90.0, -20.0), "expansion": (40.0, 120.0)}
_WINDOWS_IN_STROKES = {"compression": (0.04, 0.58), "expansion": (0.15, 0.81)}
_GAS_EXCHANGE_CEILING = 0.35


@dataclass(frozen=True)
class Exponent:
    """n of P V^n over a `window`, in degrees from firing top dead centre or in shares of the stroke."""

    value: float
    stderr: float
    window: tuple[float, float]
    window_unit: str


@dataclass(frozen=True)
class FourStroke:
    """Means over the loops. Gross work is that of compression and expansion; pumping is the rest."""

    gross_work: float
    pumping_work: float
    net_work: float
    mean_effective_pressure: float
    exponents: dict[str, Exponent]

    def blocks(self, has_units: bool) -> list[Block]:
        joule, pascal = ("J", "Pa") if has_units else ("", "")
        rows = [
            (stroke, n.value, n.stderr, f"{n.window[0]:g} to {n.window[1]:g} {n.window_unit}")
            for stroke, n in self.exponents.items()
        ]
        return [
            Formula("Four-stroke gross work", None, self.gross_work, joule, 6),
            Formula("Pumping work", None, self.pumping_work, joule, 6),
            Formula("Net work", None, self.net_work, joule, 6),
            Formula("Net mean effective pressure", None, self.mean_effective_pressure, pascal, 6),
            *([Table(("stroke", "exponent", "standard error", "window"), rows)] if rows else []),
        ]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class _Loop:
    """The samples of one loop, from the start of compression round to it again."""

    samples: Indices
    firing: int
    exhaust: int

    def stroke(self, name: str) -> Indices:
        return self.samples[
            slice(*((0, self.firing) if name == "compression" else (self.firing, self.exhaust)))
        ]


def measure_four_stroke(trace: Trace, loops: Sequence[Indices]) -> FourStroke | None:
    """The figures of loops, given by their samples, that have two revolutions with one at low pressure."""
    if _in_order(trace, loops[len(loops) // 2]) is None:
        return None
    ordered = [loop for samples in loops if (loop := _in_order(trace, samples))]
    works = [step_works(*steadied(trace.V[loop.samples], trace.P[loop.samples])) for loop in ordered]
    gross = float(np.mean([work[: loop.exhaust].sum() for work, loop in zip(works, ordered, strict=True)]))
    net = float(np.mean([work.sum() for work in works]))
    swept = float(np.mean([np.ptp(trace.V[loop.samples]) for loop in ordered]))
    return FourStroke(gross, net - gross, net, net / swept, _exponents(trace, ordered))


def _in_order(trace: Trace, samples: Indices) -> _Loop | None:
    """None unless the loop has four full strokes, of which the two after expansion are at low pressure."""
    from_peak = np.roll(samples, -trace.P[samples].argmax())
    strokes = find_strokes(trace.V[from_peak], trace.P[from_peak])
    if strokes is None or strokes.x[0] > 0.5:
        return None
    bottoms = [turn for turn in strokes.turns if turn < len(samples) and strokes.x[turn] > 0.9]
    if len(bottoms) != 2:
        return None
    exchange = slice(*bottoms)
    if strokes.x[exchange].min() > 0.1 or np.quantile(strokes.y[exchange], 0.8) > _GAS_EXCHANGE_CEILING:
        return None
    ordered = np.roll(from_peak, -bottoms[1])
    exhaust = len(samples) - bottoms[1] + bottoms[0]
    return _Loop(np.append(ordered, ordered[0]), int(trace.V[ordered[:exhaust]].argmin()), exhaust)


def _exponents(trace: Trace, loops: Sequence[_Loop]) -> dict[str, Exponent]:
    if any(min(trace.P[loop.samples].min(), trace.V[loop.samples].min()) <= 0 for loop in loops):
        return {}
    windows, unit = _WINDOWS_IN_STROKES, "of the stroke from the top"
    if trace.angle is not None:
        windows, unit = _WINDOWS_IN_DEGREES, "degrees"
    exponents = {}
    for name, (low, high) in windows.items():
        strokes = [loop.stroke(name) for loop in loops]
        places = [_place(trace, stroke) for stroke in strokes]
        inside = [stroke[(low <= at) & (at <= high)] for stroke, at in zip(strokes, places, strict=True)]
        samples = np.concatenate(inside)
        if len(np.unique(trace.V[samples])) > 3:
            (slope, _), covariance = np.polyfit(
                np.log(trace.V[samples]), np.log(trace.P[samples]), 1, cov=True
            )
            exponents[name] = Exponent(float(-slope), float(np.sqrt(covariance[0, 0])), (low, high), unit)
    return exponents


def _place(trace: Trace, stroke: Indices) -> Array:
    if trace.angle is not None:
        return (np.degrees(trace.angle[stroke]) + 180) % 360 - 180
    V = trace.V[stroke]
    return (V - V.min()) / np.ptp(V)
