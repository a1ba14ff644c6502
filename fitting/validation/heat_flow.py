"""The work and heat of a sampled loop, from its volume and pressure and the substance's energy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from sympy import Expr

from cycles.algebra import symbols
from cycles.algebra.evaluation import evaluate
from cycles.substances import Substance
from cycles.trace import Array
from fitting.signal.work import steadied, step_works, work_doubt

SIGNIFICANT = 5.0
"""A difference counts from this many standard deviations."""


@dataclass(frozen=True, eq=False)
class GasPath:
    """States of a substance, with the standard deviation of each column's noise.

    `rows` are their sample numbers in the trace. `T` is measured only if there is a `sigma_T`;
    otherwise it is what V and P imply.
    """

    substance: Substance
    values: Mapping[str, float]
    rows: NDArray[np.intp]
    V: Array
    P: Array
    T: Array
    sigma_V: Array
    sigma_P: Array
    sigma_T: Array | None = None

    def of(self, expression: Expr) -> Array:
        """An expression in T and V at each sample."""
        numbers = {each: self.values[each.name] for each in self.substance.parameters}
        states = {**numbers, symbols.T: self.T, symbols.V: self.V}
        return np.broadcast_to(evaluate(expression, states), self.V.shape)

    @cached_property
    def path(self) -> tuple[Array, Array]:
        """V and P as they are integrated."""
        return steadied(self.V, self.P)

    def pressure_slopes(self) -> tuple[Array, Array]:
        """dP/dT at fixed volume, and dP/dV at fixed temperature."""
        pressure = self.substance.pressure
        return self.of(pressure.diff(symbols.T)), self.of(pressure.diff(symbols.V))

    def temperature_noise(self) -> Array:
        if self.sigma_T is not None:
            return self.sigma_T
        by_T, by_V = self.pressure_slopes()
        return np.hypot(self.sigma_P, by_V * self.sigma_V) / by_T


@dataclass(frozen=True, eq=False)
class HeatFlow:
    """A loop whose last sample is its first again, with legs that meet at the positions `corners`.

    `capacity_error` is the relative standard error of a heat capacity that was fitted.
    """

    loop: GasPath
    corners: Sequence[int]
    capacity_error: float = 0.0

    @property
    def work(self) -> float:
        """The integral of P dV."""
        return float(self._works.sum())

    @property
    def heat_in(self) -> float:
        """The integral of max(dQ, 0), with dQ = dU + P dV. Rises that noise explains are no heat."""
        return float(np.maximum(np.diff(self._levels[0]), 0).sum())

    @property
    def efficiency(self) -> float:
        """W/Q_in."""
        return self.work / self.heat_in

    @cached_property
    def efficiency_stderr(self) -> float:
        """From the noise, and from what the samples leave open about the path between them."""
        loop, (V, P), (levels, errors) = self.loop, self.loop.path, self._levels
        noise = np.hypot(loop.sigma_P * np.gradient(V), loop.sigma_V * np.gradient(P))
        work = np.hypot(np.linalg.norm(noise), work_doubt(V, P, self._works))
        # Only the levels at which heat starts or stops entering count towards Q_in.
        moves = np.flatnonzero(np.diff(levels))
        rises = np.diff(levels)[moves] > 0
        at_turns = errors[moves[rises != np.roll(rises, 1)]]
        heat = np.linalg.norm([*at_turns, self.capacity_error * self.heat_in])
        return float(np.hypot(work, self.efficiency * heat) / self.heat_in)

    @cached_property
    def _works(self) -> Array:
        """The loop is continued past both ends, lest they cut a leg into pieces too short to be smooth."""
        around = np.arange(-3, len(self.loop.V) + 3) % (len(self.loop.V) - 1)
        return step_works(*(column[around] for column in self.loop.path))[3:-3]

    def _heat_noise(self) -> Array:
        """From dQ = C_v dT + T (dP/dT) dV, where dT follows from dP and dV."""
        loop = self.loop
        (by_T, by_V), capacity = loop.pressure_slopes(), loop.of(loop.substance.heat_capacity)
        by_volume = loop.T * by_T - capacity * by_V / by_T
        return np.hypot(capacity / by_T * loop.sigma_P, by_volume * loop.sigma_V)

    @cached_property
    def _levels(self) -> tuple[Array, Array]:
        """The heat taken in so far and its error, at each corner and wherever the flow turns inside a leg."""
        energy, noise = self.loop.of(self.loop.substance.energy), self._heat_noise()
        raw = energy - energy[0] + np.append(0, np.cumsum(self._works))
        bounds = sorted({0, *self.corners, len(raw) - 1})
        legs = [slice(first, last + 1) for first, last in pairwise(bounds)]
        heat, errors = raw.copy(), noise.copy()
        for leg in legs:
            if _is_level(raw[leg], noise[leg].max()):
                heat[leg], errors[leg] = np.median(raw[leg]), noise[leg].max() / np.sqrt(len(raw[leg]))
        # Both ends are one state, so a better estimate of either is one of the other.
        better = 0 if errors[0] < errors[-1] else -1
        heat[[0, -1]], errors[[0, -1]] = raw[[0, -1]] + heat[better] - raw[better], errors[better]
        turns = [_turns(heat[leg], noise[leg].max()) for leg in legs]
        spread = [
            np.linspace(errors[leg][0], errors[leg][-1], len(each))
            for leg, each in zip(legs, turns, strict=True)
        ]
        return np.concatenate(turns), np.concatenate(spread)


def _is_level(heat: Array, sigma: float) -> bool:
    """Whether a leg takes no heat beyond its noise, so that all its samples give one level."""
    if len(heat) < 9:
        return False
    thirds = [np.median(third) for third in np.array_split(heat, 3)]
    return bool(np.ptp(thirds) < SIGNIFICANT * sigma / np.sqrt(len(heat) / 3))


def _turns(heat: Array, sigma: float) -> list[float]:
    """A leg's first and last levels, with those between at which the flow turns by more than noise."""
    # Averaging over this many samples flattens a peak by less than the noise would raise it.
    block = 1 + int(len(heat) * min(np.sqrt(sigma / (np.ptp(heat) or np.inf)) / 2, 1 / 8))
    inside = heat[1:-1]
    means = inside[: len(inside) // block * block].reshape(-1, block).mean(axis=1)
    series = np.concatenate([heat[:1], means, heat[-1:]])
    rises = np.diff(series) > 0
    levels, threshold = [series[0]], SIGNIFICANT * sigma / np.sqrt(block)
    for level in series[1:-1][rises[1:] != rises[:-1]].tolist():
        if len(levels) > 1 and (level - levels[-1]) * (levels[-1] - levels[-2]) > 0:
            levels[-1] = level
        elif abs(level - levels[-1]) > threshold:
            levels.append(level)
    if len(levels) > 1 and abs(series[-1] - levels[-1]) < threshold:
        levels.pop()
    return [*levels, series[-1]]
