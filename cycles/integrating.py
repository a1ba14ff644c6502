"""The work of each step between samples, to high order where the samples are smooth.

The trapezoid rule errs by the square of the step, and a fixed higher rule rounds off corners. So
each step is integrated along the smoothest of the four-sample curves that contain it (essentially
non-oscillatory interpolation), which keeps to one side of a corner without being told where it is.
"""

import numpy as np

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
    scaled = np.array([column / (np.ptp(column) or 1) for column in (V, P)])

    def mean_square_step(lag: int) -> float:
        return float(np.mean((scaled[:, lag:] - scaled[:, :-lag]) ** 2))

    reach, jitter = 1, mean_square_step(1)
    is_dense = jitter < 0.1 * scaled.var(axis=1).mean()
    while is_dense and 20 * reach < len(V) and mean_square_step(4 * reach) < 1.5 * jitter:
        reach *= 2
    return (V, P) if reach == 1 else (_running_mean(V, reach), _running_mean(P, reach))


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
    trapezoids = _trapezoids(V, P)
    if len(V) < 4:
        return trapezoids
    with np.errstate(all="ignore"):
        _, pressures, plain_error = _interpolate(V, P)
        plain = _WEIGHTS @ pressures * np.diff(V) / 2
        x, y, log_error = _interpolate(np.log(V), np.log(P))
        logarithmic = _WEIGHTS @ np.exp(x + y) * np.diff(np.log(V)) / 2
        best = np.where(log_error * np.abs(P[1:]) < plain_error, logarithmic, plain)
    return np.where(np.isfinite(plain_error) | np.isfinite(log_error), best, trapezoids)


def _interpolate(x: Array, y: Array) -> tuple[Array, Array, Array]:
    """x and y at the Gauss nodes of each step, and the cubic term: infinite where no curve is smooth."""
    steps, index = np.diff(x), np.arange(len(x) - 1)
    slopes = np.diff(y) / steps
    bends = np.diff(slopes) / (x[2:] - x[:-2])
    bends[~(steps[1:] * steps[:-1] > 0)] = np.nan
    twists = np.diff(bends) / (x[3:] - x[:-3])
    cubic_terms = np.abs(twists * (x[3:] - x[:-3]) ** 3)
    bend_terms = np.abs(bends[1:] + bends[:-1]) / 2 * (x[3:] - x[:-3]) ** 2
    is_smooth = cubic_terms <= _SMOOTH * bend_terms + 1e-9 * np.abs(y[3:])
    roughness = np.pad(np.where(is_smooth, cubic_terms, np.inf), 2, constant_values=np.inf)
    options = np.stack([roughness[:-2], roughness[1:-1], roughness[2:]])
    first = np.clip(index - 2 + options.argmin(axis=0), 0, len(twists) - 1)
    at = x[:-1] + steps * (_NODES[:, None] + 1) / 2
    tail = slopes[first] + (at - x[first + 1]) * (bends[first] + (at - x[first + 2]) * twists[first])
    return at, y[first] + (at - x[first]) * tail, options.min(axis=0)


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
