"""An upper bound on the goal of a timed engine that may follow any path at all.

Round a loop, any potential h(T, V) comes back to its value. So no loop's score is above the greatest
(gain + dh/dt)/cost over all states and controls, whatever h is. Here h is a sum of Chebyshev polynomials,
which is fitted on a coarse grid to make that small, and the greatest value is then taken on a fine one.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from scipy.ndimage import maximum_filter
from scipy.optimize import minimize

from cycles.algebra.symbols import T as TEMPERATURE
from discovery.engines import Engine
from discovery.engines.goals import COOLING, EFFICIENCY
from discovery.engines.pacing import pace_of

DEGREE = 10
NODES = 161  # of the grid on which the bound is taken, along each axis
STRIDE = 5  # the fit starts from every fifth of them
ADDED = 60  # peaks of each kind that each round of the fit takes up
SPEEDS = (8, 48)  # each way, for the fit and for the bound
# Each round minimises a soft maximum, whose softness is a share of the score.
MOST_ROUNDS, HARDENING, HARDEST = 10, 5, 2e-3
MARGIN = 1e-4
_PLACES = np.cos(np.linspace(math.pi, 0, NODES))


class _Rates(NamedTuple):
    """Per unit of cost: the `gain`, and how fast each scaled coordinate moves. A column is a state."""

    gain: np.ndarray
    moving: np.ndarray

    def under(self, gradient: np.ndarray) -> np.ndarray:
        """With the rise of a potential that has this gradient at each state."""
        return self.gain + np.einsum("kcs,ks->cs", self.moving, gradient)


def potential_bound(engine: Engine, score: float) -> tuple[float, str]:
    """The bound, and how it was checked. `score` is the best that is known, which sets the scale."""
    scale = 1 / (1 / score - 1 / engine.carnot_bound) if engine.goal == COOLING else score
    greatest = _greatest(engine, _potential(engine, scale)) * (1 + MARGIN)
    how = (
        f"It comes from a potential of degree {DEGREE} in ln T and ln V, checked at {NODES**2:,} states "
        "under every control, and raised by what that gained over a grid half as fine."
    )
    return 1 / (1 / greatest + 1 / engine.carnot_bound) if engine.goal == COOLING else greatest, how


def _potential(engine: Engine, scale: float) -> np.ndarray:
    """The weights of the polynomials. Each round of their fit takes up the states where it did worst."""
    everywhere = _Rates(*(each / scale for each in _rates(engine, _speeds(engine, SPEEDS[0]))))
    states = np.arange(NODES**2).reshape(NODES, NODES)[::STRIDE, ::STRIDE].ravel()
    # In this basis, a unit of any weight changes the rates by about the score.
    typical = _slopes(states) * np.median(abs(everywhere.moving[..., states]), axis=1)[..., None]
    basis = np.linalg.inv(np.linalg.qr(np.vstack(typical), mode="r")) * math.sqrt(len(states))
    weights, tried = np.zeros(len(basis)), []
    softness = max(everywhere.gain.max() - 1, 1)
    for _ in range(MOST_ROUNDS):
        softness = max(softness / HARDENING, HARDEST)
        rates = _Rates(*(each[..., states] for each in everywhere))
        weights = _fitted(rates, _slopes(states) @ basis, weights, softness)
        values = everywhere.under(_gradient(basis @ weights)).max(axis=0).reshape(NODES, NODES)
        tried.append((values.max(), basis @ weights))
        if softness == HARDEST and values.max() < values.flat[states].max() + softness / 2:
            break
        for size in (3, (1, 7), (7, 1)):  # the tops of hills, and of ridges either way
            peaks = np.flatnonzero(values == maximum_filter(values, size))
            states = np.union1d(states, peaks[np.argsort(values.flat[peaks])[-ADDED:]])
    return min(tried, key=lambda each: each[0])[1]


def _greatest(engine: Engine, weights: np.ndarray) -> float:
    """The maximum on the grid, plus all that it gained over every second point of it."""
    gradient, speeds = _gradient(weights), _speeds(engine, SPEEDS[1])
    tables = [
        _rates(engine, some).under(gradient).reshape(3, -1, NODES, NODES).max(axis=0)
        for some in np.array_split(speeds, -(-len(speeds) // 16))
    ]
    table = np.concatenate(tables)
    return float(2 * table.max() - table[::2, ::2, ::2].max())


def _fitted(rates: _Rates, slopes: np.ndarray, start: np.ndarray, softness: float) -> np.ndarray:
    """The weights that minimise a soft maximum of the rates, by Newton's method in a trust region."""

    def soft(weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        values = rates.under(slopes @ weights) / softness
        shares = np.exp(np.maximum(values - values.max(), -50))
        pulls = rates.moving * (shares / shares.sum())
        gradient = np.einsum("ks,ksw->w", pulls.sum(axis=1), slopes)
        return softness * (values.max() + math.log(shares.sum())), gradient, pulls

    def curvature(weights: np.ndarray) -> np.ndarray:
        _, gradient, pulls = soft(weights)
        spread = np.einsum("kjs,jsw->ksw", np.einsum("kcs,jcs->kjs", pulls, rates.moving), slopes)
        flat = slopes.reshape(-1, len(weights))
        return (flat.T @ spread.reshape(flat.shape) - np.outer(gradient, gradient)) / softness

    options = {"maxiter": 15, "gtol": 1e-4}
    return minimize(
        lambda x: soft(x)[:2], start, jac=True, hess=curvature, method="trust-exact", options=options
    ).x


def _polynomials() -> tuple[np.ndarray, np.ndarray]:
    """The value and the slope of each, at each place."""
    rising = chebyshev.chebvander(_PLACES, DEGREE - 1) @ chebyshev.chebder(np.eye(DEGREE + 1))
    return chebyshev.chebvander(_PLACES, DEGREE), rising


def _slopes(states: np.ndarray) -> np.ndarray:
    """The gradient of each product of polynomials but the constant, at these states of the grid."""
    (values, rising), (rows, columns) = _polynomials(), np.divmod(states, NODES)
    products = [x[rows, :, None] * y[columns, None] for x, y in ((rising, values), (values, rising))]
    return np.reshape(products, (2, len(states), -1))[..., 1:]


def _gradient(weights: np.ndarray) -> np.ndarray:
    """The potential's, at every state of the grid."""
    (values, rising), table = _polynomials(), np.r_[0, weights].reshape(DEGREE + 1, -1)
    return np.reshape([rising @ table @ values.T, values @ table @ rising.T], (2, -1))


def _speeds(engine: Engine, count: int) -> np.ndarray:
    """In m^3/s, before the limit holds them. With no friction the rates are linear on each side of 0."""
    if not engine.has("friction"):
        return np.array([-math.inf, 0, math.inf])
    cruise = min(pace_of(engine).cruise, engine.law_at("max_speed", *engine.grid).max())
    forward = np.r_[np.linspace(0, 2, count + 1), np.geomspace(2, 2 ** (count / 4), count // 4 + 1)[1:]]
    return cruise * np.r_[-forward[:0:-1], forward]


def _rates(engine: Engine, speeds: np.ndarray) -> _Rates:
    """A row for each control: hot, cold and insulated, each at every speed."""
    gas, floor = engine.substance, engine.value_of(engine.substance.excluded_volume)
    ends = np.log([engine.T_range, (engine.V_min - floor, engine.V_max - floor)])
    radii = np.ptp(ends, axis=1) / 2
    T, free = (
        x.ravel() for x in np.meshgrid(*np.exp(ends.mean(axis=1) + _PLACES[:, None] * radii).T, indexing="ij")
    )
    V, limit = free + floor, engine.law_at("max_speed", T, free + floor)
    speed = np.clip(speeds[:, None], -limit, limit)
    hot, cold = (
        np.eye(3)[:2, :, None, None]
        * np.array([engine.law_at(x, T, V) for x in ("q_hot", "q_cold")])[:, None, None]
    )
    leak = np.eye(3)[2, :, None, None] * engine.at(engine.leak, T, V) * abs(speed)
    friction, bypass = engine.law_at("friction", T, V, abs(speed)), engine.law_at("bypass", T, V)
    heat = hot + cold - leak
    warming = (heat / T - engine.at(gas.pressure.diff(TEMPERATURE), T, V) * speed) / engine.at(
        gas.heat_capacity, T, V
    )
    gain, cost = heat - friction, np.ones(1)
    if engine.goal == EFFICIENCY:
        cost = np.maximum(hot, 0) + np.maximum(cold, 0) + bypass
    elif engine.goal == COOLING:  # The work changes sign, but the work beyond Carnot's does not.
        gain = cold - leak - bypass
        cost = friction + heat * (engine.T_h / T - 1) - gain / engine.carnot_bound
    gain = (
        gain - math.sqrt(engine.T_c * engine.T_h) * heat / T
    )  # The fit starts from a multiple of the entropy.
    moving = np.array([warming / radii[0], np.broadcast_to(speed / free / radii[1], heat.shape)])
    return _Rates((gain / cost).reshape(-1, len(T)), (moving / cost).reshape(2, -1, len(T)))


def piston_bound(engine: Engine) -> tuple[float, str]:
    """A bound on the power that takes no account of heat: the piston's work at the two extreme pressures."""
    swing = np.ptp(engine.everywhere(engine.substance.pressure), axis=0) / 2
    limit = engine.law_at("max_speed", *engine.grid).max(axis=0)
    speeds = np.minimum(engine.span * np.geomspace(1e-9, 1e9, 4001)[:, None], limit)
    friction = engine.law_at("friction", *engine.grid, speeds[:, None]).min(axis=1)
    how = "It is the piston's work between the pressures at T_h and T_c, at the best volume and speed."
    return float((swing * speeds - friction).max()) * (1 + 1e-3), how
