"""A smooth unknown curve: ln V and ln P as short series in the place along it.

A whole loop takes a Fourier series, and any other stretch Chebyshev's polynomials. Only the distance
across the curve counts, so an uneven pace costs nothing.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter

import numpy as np

from cycles.trace import Array
from fitting.gas.states import States
from fitting.legs.curves import price, sum_of_squares
from fitting.signal.leaps import Indices
from fitting.signal.pooling import turns_round
from fitting.thresholds import LEG, LOOP, SIGNIFICANT

_MOST_TERMS, _OVAL = 41, 5  # terms
_DEVIATIONS = 64
_NUDGE, _FARTHEST = 1e-6, 0.05  # Moves of a place: for a tangent, and the most at a time.
_STRAY = 0.1  # of the ranges
_RIDGE = 1e-12  # keeps the normal equations from being singular
_NO_FIT = np.inf, None


@dataclass(frozen=True, eq=False)
class SmoothCurve:
    """The states at `members` lie at `places` from -1 to 1 on the series with these `coefficients`."""

    states: States
    members: Indices
    places: Array
    coefficients: Array
    is_loop: bool

    @property
    def size(self) -> int:
        """The number of fitted numbers: those that move the curve across itself."""
        return len(self.coefficients) + 2 * self.is_loop

    @property
    def rank(self) -> float:
        return LOOP if self.is_loop else LEG

    def at(self, places: Array) -> Array:
        """ln V and ln P."""
        return (_series(places, len(self.coefficients), self.is_loop) @ self.coefficients).T

    @cached_property
    def plane(self) -> Array:
        return self.at(self.places)

    @cached_property
    def tangents(self) -> Array:
        return self.at(self.places + _NUDGE) - self.plane

    @cached_property
    def blame(self) -> Array:
        errors = self.states.errors[:, :, self.members]
        return self.tangents[1] * errors[0] - self.tangents[0] * errors[1]

    @cached_property
    def sigma(self) -> Array:
        return np.sqrt((self.blame**2).sum(axis=0))

    @cached_property
    def residuals(self) -> Array:
        off = self.states.plane[:, self.members] - self.plane
        return (self.tangents[1] * off[0] - self.tangents[0] * off[1]) / self.sigma

    @cached_property
    def chi_square(self) -> float:
        return sum_of_squares(self.residuals)

    @property
    def cost(self) -> float:
        return self.chi_square + self.size * price(self.states.points.level) + self.rank

    def deviations(self) -> list["SmoothCurve"]:
        """The curve, off by independent errors that add up to its own. They are drawn, to keep them few."""
        draws = np.random.default_rng(0).standard_normal((_DEVIATIONS, len(self.members))) / _DEVIATIONS**0.5
        return [self._moved(each) for each in draws]

    def on(self, states: States) -> "SmoothCurve":
        """Fitted to the same points as other states, by the distance across the curve alone.

        The places move as far as they are off by more than noise. To follow that too would swell a bend.
        """
        curve, errors = replace(self, states=states), states.in_shares(states.errors[:, :, self.members])
        for _ in range(2):
            step = states.in_shares(curve.tangents) / _NUDGE
            ahead = np.nan_to_num((states.in_shares(states.plane[:, self.members] - curve.plane) / step).real)
            excess = np.mean(ahead**2 / ((errors / step).real ** 2).sum(axis=0))
            moves = ahead * np.fmax(1 - 1 / excess, 0)
            curve = replace(curve, places=curve.places + moves.clip(-_FARTHEST, _FARTHEST))
            curve = curve._moved(curve.residuals)
        return curve

    @cached_property
    def _response(self) -> Array:
        """The change of the coefficients by each residual. A weak pull keeps the curve from sliding along."""
        series = _series(self.places, len(self.coefficients), self.is_loop)
        aspect = self.states.points.ranges[1] / self.states.points.ranges[0]
        across = np.array([self.tangents[1], -self.tangents[0]]) / self.sigma
        ways = np.nan_to_num(
            [across, [-across[1] * aspect / 10, across[0] / aspect / 10]], posinf=0, neginf=0
        )
        design = np.einsum("nt,wan->wnta", series, ways).reshape(2 * len(series), -1)
        normal = design.T @ design
        normal += np.diag(_RIDGE * normal.diagonal() + 1e-300)
        return np.linalg.inv(normal) @ design[: len(series)].T

    def _moved(self, residuals: Array) -> "SmoothCurve":
        change = self._response @ np.nan_to_num(residuals)
        return replace(self, coefficients=self.coefficients + change.reshape(-1, 2))


def fit_smooth(
    states: States,
    members: Indices,
    is_loop: bool = False,
    worth: float = 1.0,
    spare: int = 0,
    most: int = _MOST_TERMS,
) -> SmoothCurve | None:
    """The series of least cost with up to `most` terms, if there are enough states.

    A term has the share `worth` of its price, and `spare` orders are added to those that repay it.
    """
    count, scaled = len(members), states.scaled[members]
    terms = min(most, _MOST_TERMS, count - 3 if is_loop else min(count - 1, int(3.2 * count**0.5)))
    if terms < 3:
        return None
    chords = abs(np.diff(scaled, append=scaled[0]))
    ticks = np.diff(states.times(members))

    def fitted(steps: Array, most: int = terms) -> tuple[float, SmoothCurve | None]:
        return _fitted(states, members, steps, min(most, terms), is_loop, worth, spare)

    def placed_by(loop: SmoothCurve | None) -> tuple[float, SmoothCurve | None]:
        """Whatever the pace, a loop that is nearly right shows each state's place by itself."""
        if loop is None:
            return _NO_FIT
        places = loop.on(states).places
        return fitted(np.diff(places, append=places[0] + 2))

    fits = [fitted(ticks), fitted(chords)]
    if is_loop:
        fits.append(placed_by(fitted(turns_round(states.plane[:, members]), _OVAL)[1]))
        fits.append(placed_by(min(fits, key=itemgetter(0))[1]))
    return min(fits, key=itemgetter(0))[1]


def _fitted(
    states: States, members: Indices, steps: Array, terms: int, is_loop: bool, worth: float, spare: int
) -> tuple[float, SmoothCurve | None]:
    """The best series and its cost, where `steps` measure the way from each state to the next.

    The terms are nested, so one factorisation gives the fit of every length.
    """
    along, steps = np.append(0, np.cumsum(steps[:-1])), steps if is_loop else steps[:-1]
    if not (along[-1] > 0 and steps.sum() > 0):
        return _NO_FIT
    # A series with more terms than fit into its widest step is free to do anything there.
    terms, places = min(terms, max(3, int(1.5 * steps.sum() / steps.max()))), 2 * along / steps.sum() - 1
    plane, errors = states.plane[:, members], states.errors[:, :, members]
    weights = 1 / np.sqrt((abs(states.in_shares(errors)) ** 2).sum(axis=0))
    series = _series(places, terms, is_loop)
    basis, triangle = np.linalg.qr(series * weights[:, None])
    usable = int(np.argmin(np.append(abs(triangle.diagonal()) > 1e-7 * abs(triangle[0, 0]), False)))
    if usable < 3:
        return _NO_FIT
    inverse, basis = np.linalg.inv(triangle[:usable, :usable]), basis[:, :usable]
    sizes = ((plane * weights) @ basis)[:, :, None]
    slopes = ((_series(places + _NUDGE, terms, is_loop) - series)[:, :usable] @ inverse).T
    # From here on, arrays run over [axis, length of the series, state].
    off = plane[:, None] - np.cumsum(sizes * (basis.T / weights), axis=1)
    dx, dy = np.cumsum(sizes * slopes, axis=1)
    (xx, xy), (_, yy) = np.einsum("acn,bcn->abn", errors, errors)
    costs = ((dy * off[0] - dx * off[1]) ** 2 / (dy**2 * xx - 2 * dx * dy * xy + dx**2 * yy)).sum(axis=1)
    # Far along the curve from its own place, a state is not on it, however close to its tangent.
    strayed = (abs(states.in_shares(off)) > _STRAY + SIGNIFICANT / weights).any(axis=1)
    costs[strayed | np.isnan(costs)] = np.inf
    costs += worth * price(states.points.level) * np.arange(usable)
    lengths = np.arange(3, usable + 1, 1 + is_loop)
    length = lengths[min(costs[lengths - 1].argmin() + spare, len(lengths) - 1)]
    curve = SmoothCurve(states, members, places, inverse[:length, :length] @ sizes[:, :length, 0].T, is_loop)
    return (float(costs[length - 1]), curve) if costs[length - 1] < np.inf else _NO_FIT


def _series(places: Array, terms: int, is_loop: bool) -> Array:
    """Each term at each place: 1, sin, cos, ... on a loop, and else Chebyshev's polynomials."""
    if is_loop:
        order = np.arange(terms)
        return np.cos(np.pi * (places[:, None] * ((order + 1) // 2) - order % 2 / 2))
    rows = np.array([places**0, places])
    while len(rows) < terms:  # T(m + k) = 2 T(m) T(k) - T(m - k) doubles them at each step.
        rows = np.concatenate([rows, 2 * rows[-1] * rows[1:] - rows[-2::-1]])
    return rows[:terms].T
