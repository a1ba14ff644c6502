"""The work of each step between samples, to high order where the samples are smooth.

The trapezoid rule errs by the square of the step, and a fixed higher rule rounds off corners. So
each step is integrated along the smoothest of the four-sample curves that contain it (essentially
non-oscillatory interpolation), which keeps to one side of a corner without being told where it is.
"""

import numpy as np
from numpy.typing import NDArray

from cycles.trace import Array

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(3)
# A cubic term above this share of the curve's whole bend shows noise or a corner, not a smooth leg.
_SMOOTH = 0.3
_BLOCK = 20_000


def steadied(V: Array, P: Array) -> tuple[Array, Array]:
    """The path with a running mean over the samples that differ only by noise. Its ends stay.

    Samples that jitter about one state enclose small areas at random, and their sum grows with
    their number. Without this, a denser record would give a worse work.
    """
    scaled = [(column - column.mean()) / (np.ptp(column) or 1) for column in (V, P)]

    def mean_square_step(lag: int) -> float:
        return sum(_mean_square(column[lag:] - column[:-lag]) for column in scaled)

    reach, jitter = 1, mean_square_step(1)
    is_dense = jitter < 0.1 * sum(map(_mean_square, scaled))
    while is_dense and 20 * reach < len(V) and mean_square_step(4 * reach) < 1.5 * jitter:
        reach *= 2
    return (V, P) if reach == 1 else (_running_mean(V, reach), _running_mean(P, reach))


def _mean_square(values: Array) -> float:
    return float(np.einsum("i,i", values, values)) / max(len(values), 1)


def _running_mean(values: Array, reach: int) -> Array:
    padded = np.pad(values - values[0], reach, mode="reflect", reflect_type="odd")
    sums, width = np.append(0, np.cumsum(padded)), 2 * reach + 1
    return values[0] + (sums[width:] - sums[:-width]) / width


def step_works(V: Array, P: Array) -> Array:
    """The integral of P dV from each sample to the next, in the units of P V. Expansion is positive."""
    blocks = []
    for start in range(0, len(V) - 1, _BLOCK):
        margin = min(start, 2)
        window = slice(start - margin, start + _BLOCK + 3)
        blocks.append(_step_works(V[window], P[window])[margin : margin + _BLOCK])
    return np.concatenate([np.zeros(0), *blocks])


def _step_works(V: Array, P: Array) -> Array:
    """Straight legs are exact in (V, P) and polytropes in (ln V, ln P): take the smoother of the two."""
    moves = np.append(True, (np.diff(V) != 0) | (np.diff(P) != 0))
    if not moves.all():
        works = np.zeros(len(V) - 1)
        works[moves[1:]] = _step_works(V[moves], P[moves])
        return works
    works = _trapezoids(V, P)
    if len(V) < 4:
        return works
    with np.errstate(all="ignore"):
        plain, logarithmic = _Cubics(V, P), _Cubics(np.log(V), np.log(P))
        is_logarithmic = logarithmic.errors * np.abs(P[1:]) < plain.errors
        steps = np.flatnonzero(np.isfinite(plain.errors) & ~is_logarithmic)
        works[steps] = _WEIGHTS @ plain.at_nodes(steps)[1] * plain.widths[steps] / 2
        steps = np.flatnonzero(is_logarithmic)
        works[steps] = _WEIGHTS @ np.exp(np.add(*logarithmic.at_nodes(steps))) * logarithmic.widths[steps] / 2
    return works


class _Cubics:
    """The curves through each four samples. `errors` is the least cubic term at each step.

    It is infinite where no curve that contains the step is smooth.
    """

    def __init__(self, x: Array, y: Array) -> None:
        self.x, self.y, self.widths, spans = x, y, np.diff(x), x[3:] - x[:-3]
        self.slopes = np.diff(y) / self.widths
        self.bends = np.diff(self.slopes) / (x[2:] - x[:-2])
        self.twists, squares = np.diff(self.bends) / spans, spans * spans
        cubic_terms = np.abs(self.twists * spans * squares)
        bend_terms = np.abs(self.bends[1:] + self.bends[:-1]) / 2 * squares
        runs_on = self.widths[1:] * self.widths[:-1] > 0
        is_smooth = (cubic_terms <= _SMOOTH * bend_terms + 1e-9 * np.abs(y[3:])) & runs_on[1:] & runs_on[:-1]
        smooth, self.roughness = np.flatnonzero(is_smooth), np.full(len(x) + 1, np.inf)
        self.roughness[2 + smooth] = cubic_terms[smooth]
        self.errors = np.minimum(np.minimum(self.roughness[:-2], self.roughness[1:-1]), self.roughness[2:])

    def at_nodes(self, steps: NDArray[np.intp]) -> tuple[Array, Array]:
        """x and y at the Gauss nodes of these steps, each on its smoothest curve."""
        x, least = self.x, self.errors[steps]
        first = steps - np.where(self.roughness[steps] == least, 2, self.roughness[steps + 1] == least)
        at = x[steps] + self.widths[steps] * ((_NODES[:, None] + 1) / 2)
        bend = self.bends[first] + (at - x[first + 2]) * self.twists[first]
        return at, self.y[first] + (at - x[first]) * (self.slopes[first] + (at - x[first + 1]) * bend)


def work_doubt(V: Array, P: Array, works: Array) -> float:
    """How far the sum of `step_works` may be off because the path between samples is unknown.

    A step that was taken as straight may as well be a polytrope. On a smooth one, a small share of
    the correction to the nearer of those two remains in doubt.
    """
    trapezoids = _trapezoids(V, P)
    with np.errstate(all="ignore"):
        growth = np.diff(np.log(P * V))
        polytropes = P[:-1] * V[:-1] * np.diff(np.log(V)) * np.where(growth, np.expm1(growth) / growth, 1)
    on_rough_steps = np.nansum((polytropes - trapezoids)[works == trapezoids])
    corrections = np.fmin(np.abs(works - trapezoids), np.abs(works - polytropes))
    return float(abs(on_rough_steps) + 0.01 * corrections.sum())


def _trapezoids(V: Array, P: Array) -> Array:
    return (P[1:] + P[:-1]) / 2 * np.diff(V)
