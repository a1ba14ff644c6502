"""A smooth unknown curve: ln V and ln P as short series in the place along it.

A whole loop takes a Fourier series, and any other stretch Chebyshev's polynomials. Only the distance
across the curve counts, so an uneven pace costs nothing.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cycles.trace import Array
from fitting.gas.states import States
from fitting.legs.curves import price
from fitting.signal.record import Indices
from fitting.thresholds import LEG

_MOST_TERMS, _MOST_DEVIATIONS = 41, 40


@dataclass(frozen=True, eq=False)
class SmoothCurve:
    """The states at `members` lie at `places` from -1 to 1 on the series with these `coefficients`.

    `spread` has a row for each independent change of the coefficients that a unit of noise makes.
    """

    states: States
    members: Indices
    places: Array
    coefficients: Array
    spread: Array
    is_loop: bool

    @property
    def size(self) -> int:
        """The number of fitted numbers: those that move the curve across itself."""
        return len(self.coefficients) + 2 * self.is_loop

    rank = LEG

    def at(self, places: Array) -> Array:
        """ln V and ln P."""
        return (_series(places, len(self.coefficients), self.is_loop) @ self.coefficients).T

    @cached_property
    def plane(self) -> Array:
        return self.at(self.places)

    @cached_property
    def tangents(self) -> Array:
        return self.at(self.places + 1e-6) - self.plane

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
    def cost(self) -> float:
        chi_square = float(self.residuals @ self.residuals)
        return (chi_square if chi_square < np.inf else np.inf) + self.size * price(self.states.points.level) + LEG

    def deviations(self) -> list["SmoothCurve"]:
        """The curve, off by independent errors that add up to its own. They are drawn, to keep them few."""
        errors = self.states.errors[:, :, self.members]
        draws = np.random.default_rng(0).standard_normal((_MOST_DEVIATIONS, *errors.shape[1:]))
        changes = self.spread @ np.einsum("acn,dcn->dna", errors, draws) / _MOST_DEVIATIONS**0.5
        return [replace(self, coefficients=self.coefficients + change) for change in changes]

    def on(self, states: States, members: Indices | None = None) -> "SmoothCurve":
        """A series of the same length, fitted to the same points as other states."""
        return replace(self, states=states, coefficients=self.spread @ states.plane[:, self.members].T)


def fit_smooth(states: States, members: Indices, is_loop: bool = False, worth: float = 1.0) -> SmoothCurve | None:
    """The series of least cost, if there are enough states. A term has the share `worth` of its price."""
    count, scaled = len(members), states.scaled[members]
    terms = min(_MOST_TERMS, count - 3 if is_loop else min(count - 1, int(3.2 * count**0.5)))
    if terms < 3:
        return None
    chords = abs(np.diff(scaled, append=scaled[0]))
    ticks = np.diff(states.points.positions[members], append=-1)
    ticks = np.where(ticks > 0, ticks, _seam(states))
    fits = [_fitted(states, members, steps, terms, is_loop, worth) for steps in (ticks, chords)]
    return min((each for each in fits if each), key=lambda each: each[0], default=(0, None))[1]


def _seam(states: States) -> float:
    """The samples from a loop's last point to its first, at the pace on both sides."""
    scaled, positions = states.scaled, states.points.positions
    reach = min(1 + int(states.points.level * len(states)), len(states) // 4 + 1)
    before, after = scaled[-1] - scaled[-1 - reach], scaled[reach] - scaled[0]
    pace = (before / (positions[-1] - positions[-1 - reach]) + after / (positions[reach] - positions[0])) / 2
    return float(np.clip(((scaled[0] - scaled[-1]) / (pace or 1)).real, -4 * reach, 4 * np.diff(positions).max()))


def _fitted(
    states: States, members: Indices, steps: Array, terms: int, is_loop: bool, worth: float
) -> tuple[float, SmoothCurve] | None:
    """The terms are nested, so one factorisation gives the fit of every length."""
    along = np.append(0, np.cumsum(steps))
    if not along[-2] > 0:
        return None
    places = 2 * along[:-1] / along[-1 if is_loop else -2] - 1
    plane, errors = states.plane[:, members], states.errors[:, :, members]
    weights = 1 / np.sqrt((abs(states.in_shares(errors)) ** 2).sum(axis=0))
    series = _series(places, terms, is_loop)
    basis, triangle = np.linalg.qr(series * weights[:, None])
    usable = int(np.argmin(np.append(abs(triangle.diagonal()) > 1e-7 * abs(triangle[0, 0]), False)))
    if usable < 3:
        return None
    inverse, basis = np.linalg.inv(triangle[:usable, :usable]), basis[:, :usable]
    sizes = ((plane * weights) @ basis)[:, :, None]
    slopes = ((_series(places + 1e-6, terms, is_loop) - series)[:, :usable] @ inverse).T
    off, tangents = plane[:, None] - np.cumsum(sizes * (basis.T / weights), axis=1), np.cumsum(sizes * slopes, axis=1)
    (xx, xy), (_, yy) = np.einsum("acn,bcn->abn", errors, errors)
    variances = tangents[1] ** 2 * xx - 2 * tangents[0] * tangents[1] * xy + tangents[0] ** 2 * yy
    # Far along the curve from its own place, a state is not on it, however close to its tangent.
    strayed = (abs(states.in_shares(off)) > 0.1 + 5 / weights).any(axis=1)
    costs = ((tangents[1] * off[0] - tangents[0] * off[1]) ** 2 / variances).sum(axis=1)
    costs = np.where(strayed | ~np.isfinite(costs), np.inf, costs) + worth * price(states.points.level) * np.arange(usable)
    length = 3 + (1 + is_loop) * int(costs[2 :: 1 + is_loop].argmin())
    spread = inverse[:length, :length] @ (basis[:, :length].T * weights)
    curve = SmoothCurve(states, members, places, spread @ plane.T, spread, is_loop)
    return (float(costs[length - 1]), curve) if costs[length - 1] < np.inf else None


def _series(places: Array, terms: int, is_loop: bool) -> Array:
    order = np.arange(terms)
    if is_loop:
        return np.cos(np.pi * (places[:, None] * ((order + 1) // 2) - order % 2 / 2))
    return np.cos(np.arccos(places[:, None] / 1.001) * order)
