"""An upper bound on the goal of a timed engine that may follow any path at all.

Round a loop, any potential h(T, V) comes back to its value. So no loop's score is above the greatest
(gain + dh/dt)/cost over all states and controls, whatever h is. Here h is a sum of Chebyshev polynomials,
which is fitted on some states of a grid to make that small. The greatest value is then taken on all of them.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy
from numpy.polynomial import chebyshev

from cycles.algebra.symbols import T as TEMPERATURE
from discovery.engines import Engine
from discovery.engines.goals import COOLING, EFFICIENCY
from discovery.engines.pacing import CELLS, cruises
from discovery.engines.probing import resolving, states_at

DEGREE = 10
PLACES = (1 - np.cos(np.linspace(0, math.pi, 161))) / 2  # of the grid along each axis, closest at the ends
STRIDE = 5  # the fit starts from every fifth of them
ADDED = 60  # peaks of each kind that each round of the fit takes up
# Against friction these multiples of the cruise are tried each way, and the best is then narrowed down.
SPEEDS = np.r_[np.linspace(0.25, 2, 8), 2.8, 4]
FAR_SPEEDS = np.r_[np.geomspace(1e-4, 0.125, 8), np.geomspace(8, 1e5, 8)]
NARROWINGS = 6
# Each round of the fit minimises a soft maximum, whose softness is a share of the score.
MOST_ROUNDS, HARDENING, HARDEST = 10, 5, 2e-3
NEWTON_STEPS, CONVERGED = 30, 0.01  # in a round, which ends once a step gains this share of the softness
MARGIN = 1e-4  # by which the bound is raised, as a share


def potential_bound(engine: Engine, score: float) -> tuple[float, str]:
    """The bound, and how it was checked. `score` is the best that is known, which sets the scale.

    A refrigerator's rates count its work beyond Carnot's, so they bound 1/(1/COP - 1/Carnot's COP).
    """
    grid, offset = _Grid(engine, score), 1 / engine.carnot_bound if engine.goal == COOLING else 0
    with np.errstate(all="ignore"):  # Where a control costs nothing, the bound comes out as inf or NaN.
        greatest = _greatest(grid, _potential(grid, 1 / (1 / np.float64(score) - offset))) * (1 + MARGIN)
        bound = float(1 / (1 / greatest + offset))
    how = (
        f"It comes from a potential of degree {DEGREE} in ln T and ln V, checked at {len(grid.states[0]):,} "
        "states under every control, and raised by what that gained over a grid half as fine."
    )
    return bound, how


class _Rates(NamedTuple):
    """Per unit of cost: the `gain`, and how fast each place on the grid is `moving`.

    The last axes are the contact (hot, cold or none), the piston's speed and the state.
    """

    gain: np.ndarray
    moving: np.ndarray

    def under(self, gradient: np.ndarray) -> np.ndarray:
        """With the rise of a potential that has this gradient at each state."""
        return self.gain + np.einsum("kcvs,ks->cvs", self.moving, gradient)


@dataclass(frozen=True)
class _Grid:
    """States in rows of one temperature, and the potential's polynomials on them."""

    engine: Engine
    score: float

    @cached_property
    def places(self) -> tuple[np.ndarray, np.ndarray]:
        return resolving(self.engine, PLACES, PLACES)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.places))

    @cached_property
    def states(self) -> tuple[np.ndarray, np.ndarray]:
        T, V = np.meshgrid(*states_at(self.engine, *self.places), indexing="ij")
        return T.ravel(), V.ravel()

    @cached_property
    def polynomials(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each axis, the value and the slope of each polynomial at each place."""
        derivatives = 2 * chebyshev.chebder(np.eye(DEGREE + 1))
        tables = (chebyshev.chebvander(2 * places - 1, DEGREE) for places in self.places)
        return [(values, values[:, :-1] @ derivatives) for values in tables]

    def slopes(self, states: np.ndarray) -> np.ndarray:
        """The gradient of each product of polynomials but the constant, at the states of these numbers."""
        (of_T, by_T), (of_V, by_V) = self.polynomials
        rows, columns = np.unravel_index(states, self.shape)
        products = [x[rows, :, None] * y[columns, None] for x, y in ((by_T, of_V), (of_T, by_V))]
        return np.reshape(products, (2, len(states), -1))[..., 1:]

    def gradient(self, weights: np.ndarray) -> np.ndarray:
        """Of the potential with these weights, at every state."""
        ((of_T, by_T), (of_V, by_V)), table = self.polynomials, np.r_[0, weights].reshape(DEGREE + 1, -1)
        return np.reshape([by_T @ table @ of_V.T, of_T @ table @ by_V.T], (2, -1))

    @cached_property
    def cruise(self) -> np.ndarray:
        """At each state, the unit of `speeds` in m^3/s."""
        cells = (
            np.minimum(x * count, count - 1).astype(int) for x, count in zip(self.places, CELLS, strict=True)
        )
        best = cruises(self.engine, self.score)[np.ix_(*cells)].ravel()
        return np.minimum(best, self.engine.law_at("max_speed", *self.states))

    def speeds(self, multiples: np.ndarray) -> np.ndarray:
        """A column of dV/dt, before the limit holds it. With no friction, only the extremes can be best."""
        multiples = multiples if self.engine.has("friction") else np.ones(1)
        return np.r_[-multiples, 0, multiples][:, None]

    def rates(self, speeds: np.ndarray) -> _Rates:
        engine, gas, (T, V) = self.engine, self.engine.substance, self.states
        limit, bypass = (engine.law_at(name, T, V) for name in ("max_speed", "bypass"))
        speed = np.clip(speeds * self.cruise, -limit, limit)
        is_hot, is_cold, is_apart = np.eye(3)[..., None, None]
        hot, cold = is_hot * engine.law_at("q_hot", T, V), is_cold * engine.law_at("q_cold", T, V)
        leak = is_apart * engine.at(engine.leak, T, V) * abs(speed)
        heat, friction = hot + cold - leak, engine.law_at("friction", T, V, abs(speed))
        gain, cost = heat - friction, np.ones(1)
        if engine.goal == EFFICIENCY:
            cost = np.maximum(hot, 0) + np.maximum(cold, 0) + bypass
        elif engine.goal == COOLING:  # The work changes sign, but the work beyond Carnot's does not.
            gain = cold - leak - bypass
            cost = friction + heat * (engine.T_h / T - 1) - gain / engine.carnot_bound
        gain -= (
            math.sqrt(engine.T_c * engine.T_h) / T * heat
        )  # The fit starts from a multiple of the entropy.
        expanding, capacity = (
            engine.at(x, T, V) for x in (gas.pressure.diff(TEMPERATURE), gas.heat_capacity)
        )
        free = V - engine.excluded_volume
        warming = (heat / T - expanding * speed) / (capacity * math.log(T[-1] / T[0]))
        growing = speed / (free * math.log(free[-1] / free[0]))
        return _Rates(gain / cost, np.array(np.broadcast_arrays(warming, growing)) / cost)


def _potential(grid: _Grid, scale: float) -> np.ndarray:
    """The weights of the polynomials. Each round of their fit takes up the states where it did worst."""
    everywhere = _Rates(*(each / scale for each in grid.rates(grid.speeds(SPEEDS))))
    states = np.arange(math.prod(grid.shape)).reshape(grid.shape)[::STRIDE, ::STRIDE].ravel()
    weights, softness = np.zeros((DEGREE + 1) ** 2 - 1), max(everywhere.gain.max() - 1, 1)
    if not all(np.isfinite(each).all() for each in everywhere):
        return weights
    # In this basis, a unit of any weight changes the rates by about the score.
    typical = grid.slopes(states) * np.median(abs(everywhere.moving[..., states]), axis=(1, 2))[..., None]
    basis, tried = np.linalg.pinv(np.linalg.qr(np.vstack(typical), mode="r")) * math.sqrt(len(states)), []
    for _ in range(MOST_ROUNDS):
        softness = max(softness / HARDENING, HARDEST)
        rates = _Rates(*(each[..., states] for each in everywhere))
        weights = _fitted(rates, grid.slopes(states) @ basis, weights, softness)
        values = everywhere.under(grid.gradient(basis @ weights)).max(axis=(0, 1)).reshape(grid.shape)
        tried.append((values.max(), basis @ weights))
        if softness == HARDEST and values.max() < values.flat[states].max() + softness / 2:
            break
        for size in (3, (1, 7), (7, 1)):  # the tops of hills, and of ridges either way
            peaks = np.flatnonzero(values == scipy.ndimage.maximum_filter(values, size))
            states = np.union1d(states, peaks[np.argsort(values.flat[peaks])[-ADDED:]])
    return min(tried, key=lambda each: each[0])[1]


def _fitted(rates: _Rates, slopes: np.ndarray, weights: np.ndarray, softness: float) -> np.ndarray:
    """From these weights to those that minimise a soft maximum of the rates, by damped Newton steps."""

    def soft(weights: np.ndarray) -> tuple[float, np.ndarray]:
        """Its value, and each control's share in it."""
        values = rates.under(slopes @ weights) / softness
        shares = np.exp(np.maximum(values - values.max(), -50))
        return softness * (values.max() + math.log(shares.sum())), shares / shares.sum()

    damping, (value, shares) = 0.01, soft(weights)
    gradient, curvature = _derivatives(rates.moving, slopes, shares)
    for _ in range(NEWTON_STEPS):
        step = np.linalg.solve(curvature / softness + damping * np.eye(len(weights)), -gradient)
        promised, (trial, shares) = -gradient @ step, soft(weights + step)
        if not trial < value - promised / 4:
            damping *= 4
        elif 4 * damping * step @ step < promised < CONVERGED * softness:
            return weights + step  # It gains little, and not because the damping held it back.
        else:
            weights, value, damping = weights + step, trial, max(damping / 8, 1e-12)
            gradient, curvature = _derivatives(rates.moving, slopes, shares)
    return weights


def _derivatives(moving: np.ndarray, slopes: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the covariance, under these shares, of how the rates change with each weight."""
    counts = shares.sum(axis=(0, 1)) > 1e-12
    moving, slopes = moving[..., counts], slopes[:, counts].swapaxes(0, 1)
    pulls = moving * shares[..., counts]
    mean = np.tensordot(pulls.sum(axis=(1, 2)).T, slopes)
    spread = np.einsum("kcvs,jcvs->skj", pulls, moving) @ slopes
    return mean, np.tensordot(slopes, spread, ([0, 1], [0, 1])) - np.outer(mean, mean)


def _greatest(grid: _Grid, weights: np.ndarray) -> np.floating:
    """The greatest rate on the grid, plus all that it gained over every second line of it."""
    gradient = grid.gradient(weights)
    speeds = grid.speeds(np.r_[SPEEDS, FAR_SPEEDS])
    ways = speeds[speeds[:, 0] <= 0], speeds[speeds[:, 0] >= 0]
    table = np.maximum(*(_at_best_speed(grid, gradient, np.sort(way, axis=0)) for way in ways))
    return 2 * table.max() - table[::2, ::2].max()


def _at_best_speed(grid: _Grid, gradient: np.ndarray, speeds: np.ndarray) -> np.ndarray:
    """The greatest rate at each state. Against friction, speeds between these rising ones are tried too."""
    values = np.concatenate([grid.rates(speed[None]).under(gradient) for speed in speeds], axis=1)
    best, place = values.max(axis=1, keepdims=True), values.argmax(axis=1, keepdims=True)
    for step in 0.5 ** np.arange(1, 1 + NARROWINGS * grid.engine.has("friction")):
        for trial in (place - step, place + step):
            value = grid.rates(np.interp(trial, np.arange(len(speeds)), speeds[:, 0])).under(gradient)
            best, place = np.maximum(best, value), np.where(value > best, trial, place)
    return best.max(axis=(0, 1)).reshape(grid.shape)
