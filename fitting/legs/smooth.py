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
from fitting.signal.leaps import Indices
from fitting.thresholds import LEG

_MOST_TERMS, _DEVIATIONS, _NUDGE = 41, 64, 1e-6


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

    rank = LEG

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
    def cost(self) -> float:
        chi_square = float(self.residuals @ self.residuals)
        return (
            (chi_square if chi_square < np.inf else np.inf)
            + self.size * price(self.states.points.level)
            + LEG
        )

    def deviations(self) -> list["SmoothCurve"]:
        """The curve, off by independent errors that add up to its own. They are drawn, to keep them few."""
        draws = np.random.default_rng(0).standard_normal((_DEVIATIONS, len(self.members))) / _DEVIATIONS**0.5
        return [self._moved(each) for each in draws]

    def on(self, states: States) -> "SmoothCurve":
        """Fitted to the same points as other states, by the distance across the curve alone."""
        curve = replace(self, states=states)
        for _ in range(2):
            off = states.in_shares(states.plane[:, self.members] - curve.plane) / states.in_shares(
                curve.tangents
            )
            curve = replace(curve, places=curve.places + np.nan_to_num(off.real * _NUDGE).clip(-0.05, 0.05))
            curve = curve._moved(curve.residuals)
        return curve

    @cached_property
    def _response(self) -> Array:
        """The change of the coefficients by each residual. A weak pull keeps the curve from sliding along."""
        series, scale = (
            _series(self.places, len(self.coefficients), self.is_loop),
            self.states.points.ranges[:2, None],
        )
        across = np.array([self.tangents[1], -self.tangents[0]]) / self.sigma
        along = np.array([-across[1] * scale[1] / scale[0], across[0] * scale[0] / scale[1]]) / 10
        design = np.vstack(
            [(series[:, :, None] * each.T[:, None]).reshape(len(series), -1) for each in (across, along)]
        )
        return np.linalg.pinv(np.nan_to_num(design, posinf=0, neginf=0), 1e-10)[:, : len(series)]

    def _moved(self, residuals: Array) -> "SmoothCurve":
        return replace(
            self, coefficients=self.coefficients + (self._response @ np.nan_to_num(residuals)).reshape(-1, 2)
        )


def fit_smooth(
    states: States, members: Indices, is_loop: bool = False, worth: float = 1.0, spare: int = 0
) -> SmoothCurve | None:
    """The series of least cost, if there are enough states.

    A term has the share `worth` of its price, and `spare` orders are added to those that repay it.
    """
    count, scaled = len(members), states.scaled[members]
    terms = min(_MOST_TERMS, count - 3 if is_loop else min(count - 1, int(3.2 * count**0.5)))
    if terms < 3:
        return None
    chords = abs(np.diff(scaled, append=scaled[0]))
    ticks = np.diff(states.points.positions[members], append=-1)
    ticks = np.where(ticks > 0, ticks, _seam(states))
    measures = [ticks, chords]
    if is_loop:  # Whatever the pace, and through rests, an oval shows each state's place by itself.
        turns = _turns(states.plane[:, members])
        oval = _fitted(states, members, turns, min(5, terms), is_loop, 0)
        places = oval[1].on(states).places if oval else None
        measures.append(turns if places is None else np.diff(places, append=places[0] + 2))
    fits = [_fitted(states, members, steps, terms, is_loop, worth, spare) for steps in measures]
    return min((each for each in fits if each), key=lambda each: each[0], default=(0, None))[1]


def _turns(plane: Array) -> Array:
    """The angles between a loop's states, seen from its middle once it has been stretched to a circle."""
    path = np.hstack([plane, plane[:, :1]])
    weights = np.hypot(*np.diff(path)) + 1e-300
    centred = path - np.average(plane, axis=1, weights=weights)[:, None]
    sizes, axes = np.linalg.eigh(np.cov(plane, aweights=weights, ddof=0))
    points = [1, 1j] @ (axes.T @ centred / np.sqrt(abs(sizes) + 1e-300)[:, None])
    turns = np.angle(points[1:] / points[:-1])
    return turns * np.sign(turns.sum())


def _seam(states: States) -> float:
    """The samples from a loop's last point to its first, at the pace on both sides."""
    scaled, positions = states.scaled, states.points.positions
    reach = min(1 + int(states.points.level * len(states)), len(states) // 4 + 1)
    before, after = scaled[-1] - scaled[-1 - reach], scaled[reach] - scaled[0]
    pace = (before / (positions[-1] - positions[-1 - reach]) + after / (positions[reach] - positions[0])) / 2
    return float(
        np.clip(((scaled[0] - scaled[-1]) / (pace or 1)).real, -4 * reach, 4 * np.diff(positions).max())
    )


def _fitted(
    states: States, members: Indices, steps: Array, terms: int, is_loop: bool, worth: float, spare: int = 0
) -> tuple[float, SmoothCurve] | None:
    """The terms are nested, so one factorisation gives the fit of every length."""
    along = np.append(0, np.cumsum(steps))
    if not along[-2] > 0:
        return None
    # A series with more terms than fit into its widest step is free to do anything there.
    terms = min(
        terms, max(3, int(1.5 * along[-1 if is_loop else -2] / steps[: None if is_loop else -1].max()))
    )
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
    slopes = ((_series(places + _NUDGE, terms, is_loop) - series)[:, :usable] @ inverse).T
    off, tangents = (
        plane[:, None] - np.cumsum(sizes * (basis.T / weights), axis=1),
        np.cumsum(sizes * slopes, axis=1),
    )
    (xx, xy), (_, yy) = np.einsum("acn,bcn->abn", errors, errors)
    variances = tangents[1] ** 2 * xx - 2 * tangents[0] * tangents[1] * xy + tangents[0] ** 2 * yy
    # Far along the curve from its own place, a state is not on it, however close to its tangent.
    strayed = (abs(states.in_shares(off)) > 0.1 + 5 / weights).any(axis=1)
    costs = ((tangents[1] * off[0] - tangents[0] * off[1]) ** 2 / variances).sum(axis=1)
    costs = np.where(strayed | ~np.isfinite(costs), np.inf, costs) + worth * price(
        states.points.level
    ) * np.arange(usable)
    lengths = np.arange(3, usable + 1, 1 + is_loop)
    length = lengths[min(costs[lengths - 1].argmin() + spare, len(lengths) - 1)]
    curve = SmoothCurve(states, members, places, inverse[:length, :length] @ sizes[:, :length, 0].T, is_loop)
    return (float(costs[length - 1]), curve) if costs[length - 1] < np.inf else None


def _series(places: Array, terms: int, is_loop: bool) -> Array:
    order = np.arange(terms)
    if is_loop:
        return np.cos(np.pi * (places[:, None] * ((order + 1) // 2) - order % 2 / 2))
    return np.asarray(np.polynomial.chebyshev.chebvander(places, terms - 1), float)
