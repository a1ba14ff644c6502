"""From an explanation, which knows only states, to legs with corners, equations and errors in the trace."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from cycles.trace import Array
from fitting.equations import equation_of, parameters_of
from fitting.explaining import Explanation
from fitting.labelling import rivals
from fitting.legs import FittedLeg
from fitting.processes import (
    ADIABATIC,
    HEAT_LOSS,
    ISOCHORIC,
    ISOTHERMAL,
    Curve,
    coordinates,
    invariant,
)
from fitting.samples import Samples
from fitting.shapes import Shape, corner
from fitting.states import States, corrected, states_of
from fitting.strokes import Indices
from fitting.tidying import Piece

_SHOWN = 2000  # samples of one leg
_GAS_PARAMETERS = {
    ISOTHERMAL: ("n", "a", "b"),
    ADIABATIC: ("gamma", "n", "a", "b"),
    HEAT_LOSS: ("gamma", "n", "a", "b"),
}


@dataclass(frozen=True)
class _Corner:
    position: int  # in the record
    state: tuple[float, float]  # V and P


def describe(found: Explanation, record: Samples, closed: bool, span: float | None) -> list[FittedLeg]:
    """The legs in the order of their first samples. `record` holds the samples before any binning."""
    corners = _corners(found, record, closed)
    span = span or float(np.ptp([each.state[0] for each in corners]))
    deviations = [states_of(found.samples, found.gas.with_values(values)) for values in found.gas.deviations]
    legs = []
    for piece, (first, last) in zip(found.pieces, pairwise(corners), strict=True):
        positions = _between(first.position, last.position, len(record))
        shown = record.take(
            positions[np.linspace(0, len(positions) - 1, min(len(positions), _SHOWN), dtype=int)]
        )
        leg = _as_measured(shown, found, (first.state, last.state))
        legs.append(
            _fitted(leg, shown, found.samples.rows, piece.curve, deviations, span) if piece.curve else leg
        )
    return sorted(legs, key=lambda leg: leg.start)


def _corners(found: Explanation, record: Samples, closed: bool) -> list[_Corner]:
    """One more than there are legs."""
    pieces = found.pieces
    inner = [_corner(found, record, *pair) for pair in pairwise(pieces)]
    if closed and len(pieces) > 1:
        seam = _corner(found, record, pieces[-1], pieces[0])
        return [seam, *inner, seam]
    ends = [_measured_corner(found, record, position) for position in (0, len(record) - 1)]
    for index, piece in ((0, pieces[0]), (1, pieces[-1])):
        if piece.shape:
            ends[index] = replace(
                ends[index], state=_state(piece, (piece.shape.start, piece.shape.end)[index])
            )
    return [ends[0], *inner, ends[1]]


def _corner(found: Explanation, record: Samples, before: Piece, after: Piece) -> _Corner:
    early, last, first, late = np.searchsorted(
        record.rows, found.samples.rows[[*before.members[-2:], *after.members[:2]]]
    )
    if not (before.shape and after.shape and before.curve):
        return _measured_corner(found, record, last if before.shape else first)
    point = corner(before.shape, after.shape)
    window = _between(early, late, len(record))
    logs = (
        np.log(record.values[:2, window] + found.gas.offsets[:2, None]) / before.curve.states.ranges[:2, None]
    )
    offsets = logs[0] + 1j * logs[1] - point
    position = window[_best_split(offsets, before.shape, after.shape)]
    # A loop that begins at a corner should not have a leg that wraps round by a few noisy samples.
    begins_here = min(position, len(record) - position) < 5 and abs(offsets).min() > 1e-6 * before.length
    if begins_here and abs(offsets[np.argmin(window)]) < 3 * before.shape.noise and 0 in window:
        position = 0
    return _Corner(int(position), _state(before, point))


def _best_split(offsets: Array, before: Shape, after: Shape) -> int:
    """The sample that best parts those along one half-line from the corner from those along the other."""
    squares = []
    for direction in (-before.arriving, after.leaving):
        turned = offsets / direction
        squares.append(turned.imag**2 + np.minimum(turned.real, 0) ** 2)
    return 1 + int(np.argmin((np.cumsum(squares[0]) + np.cumsum(squares[1][::-1])[::-1])[1:-1]))


def _measured_corner(found: Explanation, record: Samples, position: int) -> _Corner:
    V, P = record.values[:2, position] + found.gas.offsets[:2]
    return _Corner(int(position), (float(V), float(P)))


def _state(piece: Piece, point: complex) -> tuple[float, float]:
    assert piece.curve
    V, P = np.exp(piece.curve.states.ranges[:2] * [point.real, point.imag])
    return float(V), float(P)


def _between(first: int, last: int, count: int) -> Indices:
    """Positions from `first` to `last`, round the end of a loop if need be."""
    return np.arange(first, last + 1 + (count if last <= first else 0)) % count


def _as_measured(
    shown: Samples, found: Explanation, ends: tuple[tuple[float, float], tuple[float, float]]
) -> FittedLeg:
    V, P, *T = shown.values + found.gas.offsets[: len(shown.values), None]
    return FittedLeg(
        "unexplained", int(shown.rows[0]), int(shown.rows[-1]), ends, shown.rows, V, P, T[0] if T else None
    )


def _fitted(
    leg: FittedLeg, shown: Samples, rows: Indices, curve: Curve, deviations: list[States], span: float
) -> FittedLeg:
    gas = curve.states.gas
    states = states_of(shown.without_temperature(), gas)
    miss = invariant(coordinates(curve.process, states), curve.slopes)
    # Without a closed form for the adiabat, the entropy's zero depends on the first sample.
    miss[0] -= curve.constant if gas.substance.adiabat is not None else np.median(miss[0])
    V, P, T = (np.exp(corrected(each, miss)[0]) for each in (states.log_V, states.log_P, states.log_T))
    row, varied = (1, states.V) if curve.process is ISOCHORIC else (2, states.P)
    residuals = miss[0] * varied[row] / miss[row]
    of_gas = {
        name: gas.estimates[name] for name in _GAS_PARAMETERS.get(curve.process, ()) if name in gas.estimates
    }
    return replace(
        leg,
        process=curve.process.name,
        V=V,
        P=P,
        T=T if gas.has_amount else None,
        residuals=residuals,
        rms=float(
            np.sqrt(
                np.mean(residuals[np.isin(_nearest(rows, shown.rows), rows[curve.members[curve.inner]])] ** 2)
            )
        ),
        equation=equation_of(curve),
        parameters=parameters_of(curve, deviations, span) | gas.named(of_gas),
        rivals=rivals(curve),
    )


def _nearest(rows: Indices, wanted: Indices) -> Indices:
    ordered = np.sort(rows)
    return ordered[np.searchsorted((ordered[1:] + ordered[:-1]) / 2, wanted)]
