"""An upper bound on the goal of a timed engine that may follow any path at all.

Round a loop, any potential h(T, V) comes back to its value. So no loop's score is above the greatest
(gain + dh/dt)/cost over all states and controls, whatever h is. Here h is a sum of Chebyshev polynomials,
which is fitted on a coarse grid to make that small, and the greatest value is then taken on a fine one.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from scipy.optimize import minimize
from scipy.special import logsumexp

from cycles.algebra.symbols import T as TEMPERATURE
from discovery.engines import Engine
from discovery.engines.goals import COOLING, EFFICIENCY
from discovery.engines.pacing import pace_of

DEGREE = 12
COARSE, FINE = (33, 12), (161, 49)  # states along each axis, and speeds each way
SOFTNESS = (3e-2, 6e-3, 1.5e-3, 4e-4)  # of the maximum that is minimised, as shares of the score


class _Rates(NamedTuple):
    """Per unit of cost: the `gain`, and how fast each scaled coordinate moves. A column is a state."""

    gain: np.ndarray
    moving: np.ndarray


def potential_bound(engine: Engine, score: float) -> tuple[float, str]:
    """The bound, and how it was checked. `score` is the best that is known, which sets the scale."""
    places = np.cos(np.linspace(math.pi, 0, COARSE[0]))
    slopes, rates = _slopes(places), _rates(engine, places, _speeds(engine, COARSE[1]))
    scale = 1 / (1 / score - 1 / engine.carnot_bound) if engine.goal == COOLING else score
    unit = scale / np.median(abs(rates.moving).max(axis=(0, 1)))
    weights = np.zeros(slopes.shape[-1])
    for softness in SOFTNESS:
        weights = _fitted(_Rates(rates.gain / scale, rates.moving * unit / scale), slopes, weights, softness)
    greatest = _greatest(engine, unit * weights)
    bound = 1 / (1 / greatest + 1 / engine.carnot_bound) if engine.goal == COOLING else greatest
    how = (
        f"It comes from a potential of degree {DEGREE} in ln T and ln V, checked at {FINE[0] ** 2:,} states "
        "with each reservoir and none, at speeds that span all that could gain, and raised by the change from a "
        "grid half as fine."
    )
    return bound, how


def _greatest(engine: Engine, weights: np.ndarray) -> float:
    """The maximum on the fine grid, plus all that it gained over every second point of it."""
    places = np.cos(np.linspace(math.pi, 0, FINE[0]))
    gradient, values = _slopes(places) @ weights, []
    for speeds in np.array_split(_speeds(engine, FINE[1]), 16):
        rates = _rates(engine, places, speeds)
        values.append(
            (rates.gain + (rates.moving * gradient[:, None]).sum(axis=0))
            .reshape(3, len(speeds), -1)
            .max(axis=0)
        )
    table = np.concatenate(values).reshape(-1, FINE[0], FINE[0])
    return float(2 * table.max() - table[::2, ::2, ::2].max()) * (1 + 1e-4)


def _fitted(rates: _Rates, slopes: np.ndarray, start: np.ndarray, softness: float) -> np.ndarray:
    """The weights that minimise a soft maximum of the rates, by Newton's method in a trust region."""

    def soft(weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        values = (rates.gain + np.einsum("kcs,ks->cs", rates.moving, slopes @ weights)) / softness
        shares = np.exp(np.maximum(values - values.max(), -50))
        pulls = rates.moving * (shares / shares.sum())
        gradient = np.einsum("ks,ksw->w", pulls.sum(axis=1), slopes)
        return softness * (values.max() + math.log(shares.sum())), gradient, pulls

    def curvature(weights: np.ndarray) -> np.ndarray:
        _, gradient, pulls = soft(weights)
        spread = np.einsum("kjs,jsw->ksw", np.einsum("kcs,jcs->kjs", pulls, rates.moving), slopes)
        flat = slopes.reshape(-1, len(weights))
        return (flat.T @ spread.reshape(flat.shape) - np.outer(gradient, gradient)) / softness

    options = {"maxiter": 25, "gtol": 1e-4}
    return minimize(
        lambda x: soft(x)[:2], start, jac=True, hess=curvature, method="trust-exact", options=options
    ).x


def _slopes(places: np.ndarray) -> np.ndarray:
    """The derivative of each product of polynomials along each axis, at each state of a square grid."""
    values = chebyshev.chebvander(places, DEGREE)
    rising = chebyshev.chebvander(places, DEGREE - 1) @ chebyshev.chebder(np.eye(DEGREE + 1))
    sizes = 1 + np.add.outer(*[np.arange(DEGREE + 1) ** 2] * 2).ravel()
    return (np.array([np.kron(rising, values), np.kron(values, rising)]) / sizes)[..., 1:]


def _speeds(engine: Engine, count: int) -> np.ndarray:
    """In m^3/s, before they are held to the limit. With no friction only the limit matters."""
    if not engine.has("friction"):
        return (
            np.array([-math.inf] * 8 + [0] + [math.inf] * 8)
            if count == FINE[1]
            else np.array([-math.inf, math.inf])
        )
    cruise = min(pace_of(engine).cruise, engine.law_at("max_speed", *engine.grid).max())
    forward = cruise * np.sinh(np.linspace(0, 1, count) * 2) * 0.6
    forward = np.r_[forward, forward[-1] * np.geomspace(1.3, 1e4 if count == FINE[1] else 3, count // 4)]
    return np.r_[-forward[:0:-1], forward]


def _rates(engine: Engine, places: np.ndarray, speeds: np.ndarray) -> _Rates:
    """A row for each control: hot, cold and insulated, each at every speed."""
    gas, floor = engine.substance, engine.value_of(engine.substance.excluded_volume)
    ends = np.log([engine.T_range, (engine.V_min - floor, engine.V_max - floor)])
    radii = np.ptp(ends, axis=1) / 2
    T, free = (
        x.ravel() for x in np.meshgrid(*np.exp(ends.mean(axis=1) + places[:, None] * radii).T, indexing="ij")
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
    moving = np.array([warming / radii[0], np.broadcast_to(speed / free / radii[1], heat.shape)])
    return _Rates((gain / cost).reshape(-1, len(T)), (moving / cost).reshape(2, -1, len(T)))


def piston_bound(engine: Engine) -> tuple[float, str]:
    """A bound on the power that takes no account of heat: the piston's work at the two extreme pressures."""
    swing = np.ptp(engine.everywhere(engine.substance.pressure), axis=0) / 2
    limit = engine.law_at("max_speed", *engine.grid).max(axis=0)
    speeds = np.minimum(engine.span * np.geomspace(1e-9, 1e9, 4001)[:, None], limit)
    friction = engine.law_at("friction", *engine.grid, speeds[:, None]).min(axis=1)
    how = "It is the piston's work between the pressures at T_h and T_c, at the best of 65 volumes and any speed."
    return float((swing * speeds - friction).max()) * (1 + 1e-3), how
