"""From an explanation, which knows only states, to legs with corners, equations and errors in the trace."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fitting.gas.states import corrected, states_of
from fitting.legs.corners import Explained, Piece
from fitting.legs.curves import ISOCHORIC, Curve, coordinates, invariant
from fitting.legs.equations import equation_of, parameters_of
from fitting.legs.explanation import Explanation
from fitting.legs.geometry import Shape, corner
from fitting.legs.labels import rivals
from fitting.legs.leg import FittedLeg, State
from fitting.signal.samples import Samples
from fitting.signal.strokes import Indices

_SHOWN = 2000  # samples of one leg
_NEAR_THE_START = 4  # samples


class _Corner(NamedTuple):
    position: int  # in the record
    state: State


def describe(found: Explanation, record: Samples, closed: bool, span: float | None) -> list[FittedLeg]:
    """The legs of `record`, which holds the samples before any binning."""
    if found.gas.offsets.any():
        record = replace(record, values=record.values + found.gas.offsets[: len(record.values), None])
    corners = _corners(found, record, closed)
    span = span or float(np.ptp([each.state[0] for each in corners]))
    deviations = [states_of(found.samples, found.gas.with_values(values)) for values in found.gas.deviations]
    legs = []
    for piece, (first, last) in zip(found.pieces, pairwise(corners), strict=True):
        positions = _between(first.position, last.position, len(record))
        shown = record.take(
            positions[np.linspace(0, len(positions) - 1, min(len(positions), _SHOWN), dtype=int)]
        )
        leg = replace(as_measured(shown), ends=(first.state, last.state))
        if isinstance(piece, Explained):
            parameters = parameters_of(piece.curve, deviations, span)
            leg = replace(_on_curve(leg, shown, piece.curve, found.samples.rows), parameters=parameters)
        legs.append(leg)
    return legs


def as_measured(samples: Samples) -> FittedLeg:
    """One unexplained leg."""
    (V, P, *T), rows = samples.values, samples.rows
    ends = (_measured(samples, 0).state, _measured(samples, -1).state)
    return FittedLeg("unexplained", int(rows[0]), int(rows[-1]), ends, rows, V, P, T[0] if T else None)


def _corners(found: Explanation, record: Samples, closed: bool) -> list[_Corner]:
    """One more than there are legs."""
    first, last = found.pieces[0], found.pieces[-1]
    inner = [_corner(found, record, *pair) for pair in pairwise(found.pieces)]
    if closed and inner:
        seam = _corner(found, record, last, first)
        return [seam, *inner, seam]
    start, end = _measured(record, 0), _measured(record, len(record) - 1)
    if isinstance(first, Explained):
        start = start._replace(state=_state(first, first.shape.start))
    if isinstance(last, Explained):
        end = end._replace(state=_state(last, last.shape.end))
    return [start, *inner, end]


def _corner(found: Explanation, record: Samples, before: Piece, after: Piece) -> _Corner:
    rows = found.samples.rows[[*before.members[-2:], *after.members[:2]]]
    early, last, first, late = np.searchsorted(record.rows, rows)
    if not (isinstance(before, Explained) and isinstance(after, Explained)):
        return _measured(record, last if isinstance(before, Explained) else first)
    point, window = corner(before.shape, after.shape), _between(early, late, len(record))
    offsets = _in_plane(before, record, window) - point
    position = int(window[_best_split(offsets, before.shape, after.shape)])
    # A loop that begins at a corner should not have a leg that wraps round by a few noisy samples.
    is_near = min(position, len(record) - position) <= _NEAR_THE_START
    noise = before.shape.noise * before.curve.scatter
    if is_near and abs(_in_plane(before, record, np.array([0]))[0] - point) < 3 * noise:
        position = 0
    return _Corner(position, _state(before, point))


def _best_split(offsets: np.ndarray, before: Shape, after: Shape) -> int:
    """The sample that best parts those along one half-line from the corner from those along the other."""
    turned = np.array([offsets / -before.arriving, offsets / after.leaving])
    squares = turned.imag**2 + np.minimum(turned.real, 0) ** 2
    totals = np.cumsum(squares[0]) + np.cumsum(squares[1, ::-1])[::-1]
    return 1 + int(totals[1:-1].argmin()) if len(totals) > 2 else 0


def _measured(record: Samples, position: int) -> _Corner:
    V, P = record.values[:2, position].tolist()
    return _Corner(int(position), (V, P))


def _in_plane(piece: Explained, record: Samples, positions: Indices) -> np.ndarray:
    return [1, 1j] @ (np.log(record.values[:2, positions]) / piece.curve.states.ranges[:2, None])


def _state(piece: Explained, point: complex) -> State:
    V, P = np.exp(piece.curve.states.ranges[:2] * [point.real, point.imag]).tolist()
    return V, P


def _between(first: int, last: int, count: int) -> Indices:
    """Positions from `first` to `last`, round the end of a loop if need be."""
    return np.arange(first, last + 1) if first < last else np.r_[first:count, : last + 1]


def _on_curve(leg: FittedLeg, shown: Samples, curve: Curve, rows: Indices) -> FittedLeg:
    """`rows` are those of the states that the curve was fitted to; the rms leaves out what the fit did."""
    gas = curve.states.gas.without_offsets()
    states = states_of(shown.without_temperature(), gas)
    miss = invariant(coordinates(curve.process, states), curve.slopes)
    # Without a closed form for the adiabat, the entropy's zero depends on the first sample.
    miss[0] -= curve.constant if gas.substance.adiabat is not None else np.median(miss[0])
    V, P, T = (np.exp(corrected(each, miss)[0]) for each in (states.log_V, states.log_P, states.log_T))
    row, varied = (1, states.V) if curve.process is ISOCHORIC else (2, states.P)
    residuals = miss[0] * varied[row] / miss[row]
    counts = np.isin(_nearest(rows, shown.rows), rows[curve.members[curve.inner]])
    rms = float(np.sqrt(np.mean((residuals[counts] if counts.any() else residuals) ** 2)))
    leg = replace(leg, V=V, P=P, T=T if gas.has_amount else None, residuals=residuals, rms=rms)
    return replace(leg, process=curve.process.name, equation=equation_of(curve), rivals=rivals(curve))


def _nearest(rows: Indices, wanted: Indices) -> Indices:
    ordered = np.sort(rows)
    return ordered[np.searchsorted((ordered[1:] + ordered[:-1]) / 2, wanted)]
