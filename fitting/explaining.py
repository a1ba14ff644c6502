"""Legs and gas for some samples, at the finest tolerance under which they make sense.

Real curves leave every textbook law by more than their noise. So if the legs found at the noise are
not all explained, the search is repeated with a tolerance, of at most 1 % of each column's range.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from fitting.gas import Gas
from fitting.labelling import label, processes_for
from fitting.processes import (
    FLEXIBLE,
    ISOBARIC,
    ISOCHORIC,
    LINEAR,
    POLYTROPIC,
    POWER_LAW,
    Curve,
    fit_curve,
    is_noise,
)
from fitting.refining import refine
from fitting.samples import EXACT, Samples
from fitting.segmenting import find_corners, split_at_reversals
from fitting.states import states_of
from fitting.strokes import Indices
from fitting.tidying import Piece, piece_of, tidy

TOLERANCES = (1e-5, 1e-4, 1e-3, 3e-3, 1e-2)
BEFORE_GAMMA = (POLYTROPIC, LINEAR, POWER_LAW, FLEXIBLE)
_SHARE_A_LEG = 0.04  # of the path, which a further leg must explain
_WIDEST = 0.02
_COARSE = 250  # samples. In fewer, corners can pass for noise.
_INDEPENDENT = 100  # A tolerated error is systematic: more samples than this do not average it away.


@dataclass(frozen=True, eq=False)
class Explanation:
    """The `members` of the pieces are positions in `samples`. `tolerance` is 0 for a fit within the noise."""

    samples: Samples
    gas: Gas
    pieces: list[Piece]
    tolerance: float = 0.0

    @property
    def curves(self) -> list[Curve]:
        return [piece.curve for piece in self.pieces if piece.curve]

    @property
    def is_complete(self) -> bool:
        return len(self.curves) == len(self.pieces)

    @property
    def explained_share(self) -> float:
        lengths = np.array([piece.length for piece in self.pieces])
        return float(lengths @ [piece.is_explained for piece in self.pieces] / lengths.sum())


def explain(samples: Samples, gas: Gas, closed: bool, trusts_gas: bool) -> Explanation:
    """The first complete explanation; failing that, the one that explains most with fewest legs."""
    for exact in _as_if_exact(samples, gas):
        found = _attempt(exact, gas, closed, trusts_gas)
        if found and _shows_exactness(found):
            return _finished(found, trusts_gas)
    attempts = []
    for tolerance, tolerant in _ever_more_tolerant(samples):
        if found := _attempt(tolerant, gas, closed, trusts_gas):
            attempts.append(replace(found, tolerance=tolerance))
            if found.is_complete:
                return _finished(attempts[-1], trusts_gas)
    best = max(
        attempts,
        key=lambda each: round(each.explained_share, 1) - _SHARE_A_LEG * len(each.pieces),
        default=None,
    )
    if best and best.explained_share > 0.5:
        return _finished(best, trusts_gas)
    return Explanation(samples, refine(samples, gas), [Piece(np.arange(len(samples)), 1.0)])


def _as_if_exact(samples: Samples, gas: Gas) -> Iterator[Samples]:
    for tolerance in (EXACT, TOLERANCES[0]):
        if len(samples) <= _COARSE and samples.noise_level() > 3 * tolerance:
            exact = replace(samples, sigma=np.zeros_like(samples.sigma), tolerance=tolerance)
            if not samples.has_temperature or is_noise(states_of(exact, gas).misfit):
                yield exact


def _shows_exactness(found: Explanation) -> bool:
    """A rounded column repeats values and steps evenly, so only curved legs prove that there is no noise."""
    curved = [curve for curve in found.curves if curve.process not in (ISOCHORIC, ISOBARIC, LINEAR)]
    zigzags = any(one.process is other.process for one, other in pairwise(found.curves))
    covered = sum(len(curve.members) - 1 for curve in curved) / len(found.samples)
    return covered > 0.25 or (found.is_complete and found.explained_share > 0.9 and not zigzags)


def _ever_more_tolerant(samples: Samples) -> Iterator[tuple[float, Samples]]:
    yield 0.0, samples
    for tolerance in TOLERANCES:
        widened = min(tolerance * max(1, len(samples) / _INDEPENDENT) ** 0.5, _WIDEST)
        if widened > samples.noise_level():
            yield tolerance, replace(samples, tolerance=widened)
        if widened == _WIDEST:
            return


def _attempt(samples: Samples, gas: Gas, closed: bool, trusts_gas: bool) -> Explanation | None:
    """Find corners with the flexible function, learn gamma from them, and find them again with the processes."""
    states = states_of(samples, gas)
    corners = find_corners(states, BEFORE_GAMMA)
    if corners is None or len(corners) > 20 + 0.45 * len(samples):
        return None
    gas, curves = label(states, split_at_reversals(states, corners), trusts_gas)
    if gas.unknowns.keys() - {"n", "gamma"} or gas.substance.adiabat is None:
        gas = refine(samples, gas, curves)
    if closed:
        samples, corners = _from_a_corner(samples, corners)
    states = states_of(samples, gas)
    corners = find_corners(states, processes_for(states), corners)
    if corners is None:
        return None
    gas, curves = label(states, split_at_reversals(states, corners), trusts_gas)
    return Explanation(samples, gas, tidy(curves, closed))


def _from_a_corner(samples: Samples, corners: Indices) -> tuple[Samples, Indices]:
    """A loop that starts and ends at the corner before its longest inner leg, wherever the record began."""
    count = len(samples)
    first = corners[1 + np.diff(corners)[1:].argmax()] if len(corners) > 2 else 0
    return samples.take((first + np.arange(count + 1)) % count), np.append(
        np.unique((corners - first) % count), count
    )


def _finished(found: Explanation, trusts_gas: bool) -> Explanation:
    """Label the legs as they now stand, and refine the gas on them alone."""
    gas, curves = label(states_of(found.samples, found.gas), [c.members for c in found.curves], trusts_gas)
    gas = refine(found.samples, gas, curves)
    states = states_of(found.samples, gas)
    final = (piece_of(fit_curve(curve.process, states, curve.members)) for curve in curves)
    return replace(found, gas=gas, pieces=[next(final) if each.curve else each for each in found.pieces])
