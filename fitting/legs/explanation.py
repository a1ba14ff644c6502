"""Legs and gas for some samples, at the finest tolerance under which they make sense.

Real curves leave every textbook law by more than their noise. So if the legs found at the noise are
not all explained, the search is repeated with a tolerance, of at most 1 % of each column's range.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from fitting.gas.model import Gas
from fitting.gas.states import states_of
from fitting.legs.corners import Explained, Piece, Unexplained, explained, runs_on, tidy
from fitting.legs.curves import BEFORE_GAMMA, ISOBARIC, ISOCHORIC, LINEAR, Curve, fit_curve, is_noise
from fitting.legs.geometry import turn
from fitting.legs.labels import label, processes_for, simplest
from fitting.legs.least_squares import refine
from fitting.legs.plausibility import is_oval
from fitting.legs.segmentation import find_corners, split_at_reversals
from fitting.signal.samples import CLEAN, EXACT, Samples
from fitting.signal.strokes import Indices

_TOLERANCES = (1e-5, 1e-4, 1e-3, 3e-3, 1e-2)
_INDEPENDENT = 100  # A tolerated error is systematic: more samples than this do not average it away.
_WIDEST = 0.02
_COARSE = 250  # samples. In fewer, corners can pass for noise.
_SHARE_A_LEG = 0.04  # of the path, which a further leg must explain
_ROUNDED_SHARE = 0.15  # of a leg, at each end


@dataclass(frozen=True, eq=False)
class Explanation:
    """The `members` of the pieces are positions in `samples`. `tolerance` is 0 for a fit within the noise."""

    samples: Samples
    gas: Gas
    pieces: list[Piece]
    tolerance: float = 0.0

    @property
    def explained(self) -> list[Explained]:
        return [piece for piece in self.pieces if isinstance(piece, Explained)]

    @property
    def explained_share(self) -> float:
        return sum(piece.length for piece in self.explained) / (sum(each.length for each in self.pieces) or 1)

    @property
    def is_broken(self) -> bool:
        """Whether an isotherm, say, leads straight on into another, which no continuous path can do."""
        return any(
            isinstance(one, Explained) and not one.curve.process.regressors and runs_on(one, other)
            for one, other in pairwise(self.pieces)
        )

    @property
    def is_complete(self) -> bool:
        return len(self.explained) == len(self.pieces) and not self.is_broken


def explain(samples: Samples, gas: Gas, closed: bool) -> Explanation:
    """The first complete explanation; failing that, the one that explains most with fewest legs."""
    for exact in _as_if_exact(samples, gas):
        if (cut := _cut(exact, gas, closed)) and _shows_exactness(found := _tidied(*cut, closed)):
            return _finished(found)
    attempts = []
    for tolerance, tolerant in _ever_more_tolerant(samples):
        if cut := _cut(tolerant, gas, closed):
            if closed and is_oval(cut[2]):
                return without_legs(samples, refine(samples, gas))
            attempts.append(replace(_tidied(*cut, closed), tolerance=tolerance))
            if attempts[-1].is_complete:
                return _finished(attempts[-1])
    useful = [attempt for attempt in attempts if attempt.explained_share > 0.5]
    return _finished(max(useful, key=_merit)) if useful else without_legs(samples, refine(samples, gas))


def without_legs(samples: Samples, gas: Gas) -> Explanation:
    return Explanation(samples, gas, [Unexplained(np.arange(len(samples)))])


def _merit(found: Explanation) -> float:
    return round(found.explained_share, 1) - _SHARE_A_LEG * len(found.pieces)


def _as_if_exact(samples: Samples, gas: Gas) -> Iterator[Samples]:
    """A coarse record may be exact whatever its estimated noise, and is then worth more than a rough fit."""
    if len(samples) > _COARSE:
        return
    for tolerance in (EXACT, _TOLERANCES[0]):
        exact = replace(samples, sigma=np.zeros_like(samples.sigma), tolerance=tolerance)
        if samples.noise_level > 50 * tolerance and is_noise(states_of(exact, gas).misfit):
            yield exact
    if samples.noise_level < CLEAN:
        yield samples


def _shows_exactness(found: Explanation) -> bool:
    """A rounded column repeats values and steps evenly, so only curved legs prove that there is no noise."""
    curves = [piece.curve for piece in found.explained]
    curved = [curve for curve in curves if curve.process not in (ISOCHORIC, ISOBARIC, LINEAR)]
    zigzags = any(one.process is other.process for one, other in pairwise(curves))
    proofs = sum(curve.freedom for curve in curved)
    is_proven = proofs > max(2, len(found.samples) / 6) and not found.is_broken
    return is_proven or (found.is_complete and not zigzags)


def _ever_more_tolerant(samples: Samples) -> Iterator[tuple[float, Samples]]:
    yield 0.0, samples
    for tolerance in _TOLERANCES:
        widened = min(tolerance * max(1, len(samples) / _INDEPENDENT) ** 0.5, _WIDEST)
        if widened > samples.noise_level:
            yield tolerance, replace(samples, tolerance=widened)
        if widened == _WIDEST:
            return


def _cut(samples: Samples, gas: Gas, closed: bool) -> tuple[Samples, Gas, list[Curve]] | None:
    """Find corners with the flexible function, learn gamma, and find them again with the processes."""
    states = states_of(samples, gas)
    corners = find_corners(states, BEFORE_GAMMA)
    if corners is None or len(corners) > 20 + 0.45 * len(samples):
        return None
    gas, curves = label(states, split_at_reversals(states, corners))
    if gas.unknowns.keys() - {"n", "gamma"} or gas.substance.adiabat is None:
        gas = refine(samples, gas, curves)
    if closed:
        samples, corners = _from_a_corner(samples, corners)
    states = states_of(samples, gas)
    corners = find_corners(states, processes_for(states), corners)
    return None if corners is None else (samples, *label(states, split_at_reversals(states, corners)))


def _from_a_corner(samples: Samples, corners: Indices) -> tuple[Samples, Indices]:
    """A loop that starts and ends at the corner before its longest inner leg, wherever the record began."""
    count = len(samples)
    first = corners[1 + np.diff(corners)[1:].argmax()] if len(corners) > 2 else 0
    turned = np.append(np.unique((corners - first) % count), count)
    return samples.take((first + np.arange(count + 1)) % count), turned


def _tidied(samples: Samples, gas: Gas, curves: list[Curve], closed: bool) -> Explanation:
    return Explanation(samples, gas, tidy(curves, closed))


def _finished(found: Explanation) -> Explanation:
    """Label the legs as they now stand, and refine the gas on them alone."""
    margin = _ROUNDED_SHARE if _has_rounded_corners(found) else 0.0
    gas, curves = label(
        states_of(found.samples, found.gas), [_core(each, margin) for each in found.explained]
    )
    curves = [_as_measured(curve, found.samples) for curve in curves]
    gas = refine(found.samples, gas, curves)
    states = states_of(found.samples, gas)
    final = (explained(fit_curve(curve.process, states, curve.members)) for curve in curves)
    pieces = [next(final) if isinstance(piece, Explained) else piece for piece in found.pieces]
    return replace(found, gas=gas, pieces=pieces)


def _has_rounded_corners(found: Explanation) -> bool:
    """Whether the legs, taken together, bow the way that the corners turn."""
    joints = list(pairwise(piece.shape for piece in found.explained))
    evidence = sum(np.sign(turn(one, other)) * (one.bow_score + other.bow_score) for one, other in joints)
    return bool(evidence > 6 * len(joints) ** 0.5)


def _core(piece: Explained, margin: float) -> Indices:
    count = len(piece.members)
    cut = int(margin * count) if count > 20 else 0
    return piece.members[cut : count - cut]


def _as_measured(curve: Curve, samples: Samples) -> Curve:
    """A thermometer's slight bias must not tilt a leg on which V or P is measured to be constant."""
    if not (curve.process.regressors and samples.has_temperature):
        return curve
    states = states_of(samples.take(curve.members).without_temperature(), curve.states.gas)
    process = simplest(states, np.arange(len(states)), (ISOCHORIC, ISOBARIC, curve.process)).process
    return curve if process is curve.process else fit_curve(process, curve.states, curve.members)
