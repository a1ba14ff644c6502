"""Each process as a straight line in the coordinates of `States`, and its fit to some samples.

Beeler's flexible function, P = n R C T^x1 (1 - K)^f(V) / (V - n b)^x2 - a n^2/V^2, is the line
ln T = c + (1 - x2) ln(V - n b) -+ k V. The isotherm, the adiabat and heat loss are its special cases.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cycles.trace import Array
from fitting.gas.states import States, Uncertain, corrected, covariance
from fitting.signal.strokes import Indices

PARAMETER = 13.0  # What one more parameter must take off chi-square. Chance does so 3 times in 10,000.
_ROUNDS = 3


@dataclass(frozen=True)
class Regression:
    """`response` = constant + slopes * `regressors`. Of two that fit alike, the lower `rank` is chosen."""

    name: str
    response: str
    regressors: tuple[str, ...] = ()
    rank: float = 0.0

    @property
    def penalty(self) -> float:
        return PARAMETER * len(self.regressors) + self.rank


ISOCHORIC = Regression("isochoric", "log_V")
ISOTHERMAL = Regression("isothermal", "log_T", rank=0.1)
ISOBARIC = Regression("isobaric", "log_P", rank=0.5)
ADIABATIC = Regression("adiabatic", "entropy", rank=0.7)
POLYTROPIC = Regression("polytropic", "log_P", ("log_V",))
HEAT_LOSS = Regression("heat-loss", "entropy", ("V",), rank=2.0)
LINEAR = Regression("linear", "P", ("V",), rank=4.0)
COEXISTENCE = Regression("coexistence", "log_P")
# These two leave x2 free, without and with heat loss. They find legs and gamma, and label nothing.
POWER_LAW = Regression("power law", "entropy", ("log_free_volume",))
FLEXIBLE = Regression("flexible", "entropy", ("log_free_volume", "V"))

BEFORE_GAMMA = (POLYTROPIC, LINEAR, POWER_LAW, FLEXIBLE)  # Between them they cover every process.
WITHOUT_GAMMA = (ISOCHORIC, ISOTHERMAL, ISOBARIC, POLYTROPIC, LINEAR)
WITH_GAMMA = (ADIABATIC, HEAT_LOSS)


@dataclass(frozen=True, eq=False)
class Curve:
    """A process fitted to the states at `members`. `miss` is how far each of them lies from it.

    `residuals` are in standard deviations, and `variances` are those of the slopes if these are right.
    """

    process: Regression
    states: States
    members: Indices
    constant: float
    slopes: Array
    variances: Array
    miss: Uncertain
    residuals: Array

    @cached_property
    def chi_square(self) -> float:
        return np.inf if math.isnan(total := float(self.residuals @ self.residuals)) else total

    @property
    def inner(self) -> slice:
        """The members that count in the fit."""
        return counted(len(self.members), len(self.states))

    @property
    def freedom(self) -> int:
        """Samples less parameters."""
        return len(self.residuals) - 1 - len(self.slopes)

    @cached_property
    def scatter(self) -> float:
        return scatter(self.residuals, self.freedom)

    @property
    def cost(self) -> float:
        """Chi-square plus the price of the parameters. Heat loss cannot gain entropy."""
        if self.process is HEAT_LOSS and not self.loss_rate > 0:
            return np.inf
        return self.chi_square + self.process.penalty

    @property
    def loss_rate(self) -> float:
        """k in dS = -C_v k |dV|, for heat loss and the flexible function."""
        return float(-self.slopes[-1] * self.direction)

    @property
    def direction(self) -> float:
        """The sign of the change of V."""
        first, last = self.states.V[0, self.members[[0, -1]]]
        return float(np.sign(last - first))

    def fitted(self, coordinate: Uncertain) -> Array:
        """A coordinate of the members, once each is moved to its likeliest place on the curve."""
        return corrected(coordinate[:, self.members], self.miss)[0]


def fit_curve(process: Regression, states: States, members: Indices) -> Curve:
    """Least squares with errors in every coordinate, by York's iteration."""
    response, *regressors = (each.take(members, axis=1) for each in coordinates(process, states))
    inner = counted(len(members), len(states))
    slopes, variances, miss = np.zeros(len(regressors)), np.zeros(len(regressors)), response
    weights, level = _weighed(miss, inner)
    for round in range(_ROUNDS if regressors else 0):
        design, off = np.array([each[0, inner] for each in regressors]), miss[0, inner] - level
        if round:  # Each sample is moved to its likeliest place on the line so far.
            design -= np.array([covariance(each, miss)[inner] for each in regressors]) * (off * weights)
        design -= (design @ weights / weights.sum())[:, None]
        inverse = _inverse((weighted := design * weights) @ design.T)
        slopes, variances = slopes + inverse @ (weighted @ off), inverse.diagonal()
        miss = invariant([response, *regressors], slopes)
        weights, level = _weighed(miss, inner)
    miss[0] -= level
    return Curve(process, states, members, level, slopes, variances, miss, miss[0, inner] * np.sqrt(weights))


def coordinates(
    process: Regression,
    states: States,
) -> list[Uncertain]:
    """The response, then the regressors."""
    return [getattr(states, name) for name in (process.response, *process.regressors)]


def invariant(coordinates: list[Uncertain], slopes: Array) -> Uncertain:
    """What stays constant along the curve."""
    constant = coordinates[0].copy()
    for slope, each in zip(slopes.tolist(), coordinates[1:], strict=True):
        constant -= slope * each
    return constant


def counted(length: int, total: int) -> slice:
    """A leg's end samples may belong to its neighbours, so they count only where there are few others."""
    return slice(1, -1) if 6 < length < total else slice(None)


def scatter(residuals: Array, freedom: float) -> float:
    """The standard deviation of residuals, widened if each follows the last, which makes them fewer."""
    total = residuals @ residuals
    if total == 0 or freedom <= 0:
        return 0.0
    following = min(float(residuals[1:] @ residuals[:-1] / total), 1 - 2 / len(residuals))
    widening = (1 + following) / (1 - following) if following > 3 / len(residuals) ** 0.5 else 1
    return float(np.sqrt(total / freedom * widening))


def is_noise(residuals: Array) -> bool:
    """Whether residuals are no larger than the noise allows, and show no trend beyond chance."""
    total, jitter = residuals @ residuals, np.sum(np.diff(residuals) ** 2) / 2
    count = max(len(residuals), 1)
    return bool(
        total < 4 * count + 2 * PARAMETER and total - jitter < 5 * PARAMETER + 5 * jitter / count**0.5
    )


def _weighed(miss: Uncertain, inner: slice) -> tuple[Array, float]:
    """The weights of the samples that count, and their mean."""
    weights = 1 / covariance(miss, miss)[inner]
    return weights, miss[0, inner] @ weights / weights.sum()


def _inverse(matrix: Array) -> Array:
    """The inverse of one or two normal equations; not finite, rather than an error, if there is none."""
    if len(matrix) == 1:
        return 1 / matrix
    (a, b), (c, d) = matrix
    return np.array([[d, -b], [-c, a]]) / (a * d - b * c)
