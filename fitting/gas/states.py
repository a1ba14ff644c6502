"""Samples as states of a gas, in coordinates where the processes are straight lines.

Every coordinate is an *uncertain* array. Row 0 holds its values, and each further row the change that
one standard deviation of V, P or T would make. Sums and multiples then carry their errors along.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cycles.trace import Array
from fitting.gas.model import Gas, pressure_slopes
from fitting.signal.samples import APPROXIMATE, Samples, ranges

Uncertain = np.ndarray


@dataclass(frozen=True, eq=False)
class States:
    """`misfit` is each measured T's distance from the equation of state, in standard deviations."""

    gas: Gas
    log_V: Uncertain
    log_P: Uncertain
    log_T: Uncertain
    misfit: Array
    ranges: Array
    is_approximate: bool

    def __len__(self) -> int:
        return self.log_V.shape[1]

    def with_gamma(self, gamma: float) -> "States":
        return replace(self, gas=self.gas.with_values({"gamma": gamma}))

    @cached_property
    def V(self) -> Uncertain:
        return _exp(self.log_V)

    @cached_property
    def P(self) -> Uncertain:
        return _exp(self.log_P)

    @cached_property
    def log_free_volume(self) -> Uncertain:
        """ln(V - n b)."""
        free = self.V[0] - self.gas.at(self.gas.substance.excluded_volume, 1.0, 1.0)
        return np.vstack([np.log(free), self.V[1:] / free])

    @cached_property
    def entropy(self) -> Uncertain:
        """The integral of dS/C_v. It is constant on an adiabat, and falls by k |dV| in heat loss."""
        substance, state = self.gas.substance, (np.exp(self.log_T[0]), self.V[0])
        capacity = self.gas.at(substance.heat_capacity, *state) + np.zeros(len(self))
        entropy = self.log_T + self.V * self.gas.at(pressure_slopes(substance)[0], *state) / capacity
        if substance.adiabat is not None:
            entropy[0] = self.log_T[0] + np.log(self.gas.at(substance.adiabat, *state))
        else:
            steps = 2 * np.diff(self.gas.at(substance.entropy, *state)) / (capacity[1:] + capacity[:-1])
            entropy[0] = np.append(0, np.cumsum(steps))
        return entropy

    @cached_property
    def plane(self) -> Uncertain:
        """ln V + i ln P, each as a share of its range: where lengths and angles are measured."""
        return self.log_V / self.ranges[0] + 1j * self.log_P / self.ranges[1]


def states_of(samples: Samples, gas: Gas) -> States:
    """The likeliest state of the gas at each sample. A measured T sharpens V and P, and they sharpen it."""
    values = samples.values + gas.offsets[: len(samples.values), None]
    logs = np.log(values)
    spread = ranges(logs)
    measured = np.zeros((len(logs), 1 + len(logs), len(samples)))
    measured[:, 0] = logs
    sigmas = np.sqrt((samples.sigma / values) ** 2 + (samples.tolerance * spread[:, None]) ** 2)
    for row, sigma in enumerate(sigmas):
        measured[row, 1 + row] = sigma
    log_T = _implied_log_T(gas, values[0], values[1], measured)
    is_approximate = samples.tolerance >= APPROXIMATE
    if not samples.has_temperature:
        return States(gas, measured[0], measured[1], log_T, np.empty(0), spread, is_approximate)
    miss = measured[2] - log_T
    log_V, log_P, log_T = (corrected(column, miss) for column in measured)
    return States(gas, log_V, log_P, log_T, miss[0] / np.sqrt(covariance(miss, miss)), spread, is_approximate)


def covariance(one: Uncertain, other: Uncertain) -> Array:
    return np.einsum("ij,ij->j", one[1:], other[1:])


def corrected(coordinate: Uncertain, miss: Uncertain) -> Uncertain:
    """The likeliest value of a coordinate, given that the true value of `miss` is zero."""
    return coordinate - covariance(coordinate, miss) / covariance(miss, miss) * miss


def _implied_log_T(gas: Gas, V: Array, P: Array, measured: Array) -> Uncertain:
    T = gas.temperature(V, P)
    by_T, by_V = (gas.at(slope, T, V) for slope in pressure_slopes(gas.substance)[:2])
    log_T = (P * measured[1] - V * by_V * measured[0]) / (T * by_T)
    log_T[0] = np.log(T)
    return log_T


def _exp(logarithm: Uncertain) -> Uncertain:
    values = np.exp(logarithm[0])
    return np.vstack([values, logarithm[1:] * values])
