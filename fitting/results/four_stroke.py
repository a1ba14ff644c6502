"""A four-stroke engine's gross and pumping work, mean effective pressure and polytropic exponents."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from cycles.account import Block, Formula, Table
from cycles.trace import Array
from fitting.signal.leaps import Indices
from fitting.signal.record import Record
from fitting.signal.strokes import find_strokes

# Both windows keep clear of combustion near top dead centre and of open valves near the bottom.
_WINDOWS_IN_DEGREES = {"compression": (-90.0, -20.0), "expansion": (40.0, 120.0)}
_WINDOWS_IN_STROKES = {"compression": (0.04, 0.58), "expansion": (0.15, 0.81)}
_GAS_EXCHANGE_CEILING = 0.35  # of the range of ln P


@dataclass(frozen=True)
class Exponent:
    """n of P V^n over a `window`, in degrees from firing top dead centre or in shares of the stroke."""

    value: float
    stderr: float
    window: tuple[float, float]
    window_unit: str


@dataclass(frozen=True)
class FourStroke:
    """Means over the loops. Gross work is that of compression and expansion; pumping is the rest.

    A part of a cycle has only its exponents.
    """

    gross_work: float | None
    pumping_work: float | None
    net_work: float | None
    mean_effective_pressure: float | None
    exponents: dict[str, Exponent]

    def blocks(self, has_units: bool) -> list[Block]:
        joule, pascal = ("J", "Pa") if has_units else ("", "")
        figures = [
            ("Four-stroke gross work", self.gross_work, joule),
            ("Pumping work", self.pumping_work, joule),
            ("Net work", self.net_work, joule),
            ("Net mean effective pressure", self.mean_effective_pressure, pascal),
        ]
        rows = [
            (stroke, n.value, n.stderr, f"{n.window[0]:g} to {n.window[1]:g} {n.window_unit}")
            for stroke, n in self.exponents.items()
        ]
        return [
            *(Formula(label, None, value, unit, 6) for label, value, unit in figures if value is not None),
            *([Table(("stroke", "exponent", "standard error", "window"), rows)] if rows else []),
        ]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class Firing(NamedTuple):
    """The positions of the two strokes about a firing, and of the gas exchange after them."""

    compression: Indices
    expansion: Indices
    exchange: Indices


def firing_of(record: Record, stretch: range, closed: bool) -> Firing | None:
    """None unless compression and expansion lie beside strokes at low pressure: two, on a loop."""
    positions = np.arange(stretch.start, stretch.stop)
    V, P = record.values[:2, stretch.start : stretch.stop]
    if not (np.ptp(V) and np.ptp(P)):
        return None
    if closed:  # From the peak round to it again, with the compression also put first.
        order = np.roll(np.arange(len(V)), -P.argmax())
        positions, V, P = (np.tile(each[order], 2) for each in (positions, V, P))
    x, peak = (V - V.min()) / np.ptp(V), len(V) // 2 if closed else int(P.argmax())
    strokes = find_strokes(x)
    if strokes is None or x[peak] > 0.5:
        return None
    bottoms = strokes.turns[x[strokes.turns] > 0.5]
    before, after = bottoms[bottoms < peak], bottoms[bottoms > peak]
    if not len(before) or (closed and (len(before) != 2 or not len(after))):
        return None
    start, stop = before[-1], after[0] if len(after) else len(x) - 1
    exchange = np.arange(before[0], start + 1) if closed else np.r_[: start + 1, stop + 1 : len(x)]
    height = np.log1p((P - P.min()) / max(P.min(), np.ptp(P) / 20))
    is_low = np.quantile(height[exchange], 0.8) < _GAS_EXCHANGE_CEILING * height.max()
    if closed:  # The piston goes to the top again, or else the open path shows enough of such a stroke.
        is_stroke = x[exchange].min() < 0.1
    else:
        is_stroke = np.ptp(x[exchange]) > 0.5 or (record.trace.angle is not None and x[-1] > 0.5)
    if not (is_low and is_stroke):
        return None
    top = start + int(x[start : stop + 1].argmin())
    return Firing(positions[start:top], positions[top : stop + 1], positions[exchange])


def measure_four_stroke(record: Record, firings: Sequence[Firing], net: float | None) -> FourStroke:
    """`net` is the mean work of the loops, if they are whole."""
    exponents = {} if record.lifts[:2].any() else _exponents(record, firings)
    if net is None:
        return FourStroke(None, None, None, None, exponents)
    V, P = record.values[:2]
    pumping = float(np.mean([np.trapezoid(P[each.exchange], V[each.exchange]) for each in firings]))
    swept = float(np.mean([np.ptp(V[np.concatenate(each)]) for each in firings]))
    return FourStroke(net - pumping, pumping, net, net / swept, exponents)


def _exponents(record: Record, firings: Sequence[Firing]) -> dict[str, Exponent]:
    windows, unit = _WINDOWS_IN_STROKES, "of the stroke from the top"
    if record.trace.angle is not None:
        windows, unit = _WINDOWS_IN_DEGREES, "degrees"
    exponents = {}
    for name, (low, high) in windows.items():
        places = [
            (stroke := getattr(each, name), _place(record, stroke, each.compression)) for each in firings
        ]
        positions = np.concatenate([stroke[(low <= at) & (at <= high)] for stroke, at in places])
        if len(np.unique(record.values[0, positions])) > 3:
            (slope, _), covariance = np.polyfit(
                record.logs[0, positions], record.logs[1, positions], 1, cov=True
            )
            exponents[name] = Exponent(float(-slope), float(np.sqrt(covariance[0, 0])), (low, high), unit)
    return exponents


def _place(record: Record, stroke: Indices, whole: Indices) -> Array:
    if record.trace.angle is not None:
        return np.round((np.degrees(record.trace.angle[record.rows[stroke]]) + 180) % 360 - 180, 9)
    V = record.values[0]
    return (V[stroke] - V[whole].min()) / np.ptp(V[whole])
