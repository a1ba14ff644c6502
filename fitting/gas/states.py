"""Points as states of a gas, in the *plane* of ln V and ln P.

Whatever is computed from a state is computed at the state and at a nudge along each axis, which gives its
gradient with no algebra. A *jet* holds the value and those two derivatives.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from cycles.trace import Array
from fitting.gas.model import Gas
from fitting.signal.leaps import Indices
from fitting.signal.points import Points
from fitting.thresholds import EXACT, LEAP

_NUDGE = 1e-6
_NUDGES = _NUDGE * np.array([[0, 1, 0], [0, 0, 1]])[:, :, None]


@dataclass(frozen=True, eq=False)
class States:
    """`errors[axis, column]` is the move in the `plane` that one standard deviation of a column makes.

    `nudged` holds V, P and T at each state and its nudges. If a measured T has sharpened the states,
    `misfit` is its distance from the equation of state in standard deviations, and `blame` the part of
    that deviation that is due to each column.
    """

    points: Points
    gas: Gas
    plane: Array
    errors: Array
    nudged: Array
    misfit: Array
    blame: Array
    jets: dict[Any, Array] = field(default_factory=dict)  # What `curves` has worked out for each law.

    def __len__(self) -> int:
        return self.plane.shape[1]

    @cached_property
    def scaled(self) -> Array:
        """ln V + i ln P as shares of their ranges: where lengths and angles are measured."""
        return self.in_shares(self.plane)

    @cached_property
    def ticks(self) -> Array:
        """The samples in which the path moves from each state to the next.

        Across a rest, and from the last state to the first, they follow from the pace on both sides.
        """
        scaled, ticks = self.scaled, np.diff(self.points.positions).astype(float)
        is_rest, chords = ticks > LEAP * np.quantile(ticks, 0.9, method="lower"), abs(np.diff(scaled))
        if is_rest.any():
            paces = np.interp(np.flatnonzero(is_rest), np.flatnonzero(~is_rest), (chords / ticks)[~is_rest])
            ticks[is_rest] = np.fmin(np.rint(chords[is_rest] / paces), ticks[is_rest])
        ticks[chords < EXACT**2] = 0
        reach = min(1 + int(self.points.level * len(self)), len(self) // 4 + 1)
        first, last = scaled[reach] - scaled[0], scaled[-1] - scaled[-1 - reach]
        pace = (first / max(ticks[:reach].sum(), 1) + last / max(ticks[-reach:].sum(), 1)) / 2
        seam = ((scaled[0] - scaled[-1]) / (pace or 1)).real
        return np.append(ticks, np.clip(seam, -4 * reach, 4 * ticks.max()))

    def times(self, members: Indices) -> Array:
        """Of some states, in samples from the first of them, and last the time of their return to it."""
        clock = np.append(0, np.cumsum(self.ticks))
        path = np.append(members, members[0])
        return clock[path] - clock[path[0]] + clock[-1] * np.cumsum(np.diff(path, prepend=-1) <= 0)

    def in_shares(self, plane: Array) -> Array:
        return plane[0] / self.points.ranges[0] + 1j * plane[1] / self.points.ranges[1]

    def with_gamma(self, gamma: float) -> "States":
        """Gamma moves no state, so nothing is solved again."""
        return replace(self, gas=self.gas.with_gamma(gamma), jets={})


def states_of(points: Points, gas: Gas) -> States:
    """The likeliest state of the gas at each point."""
    sigma, plane = np.sqrt(points.variances), points.logs[:2]
    errors, nudged = np.eye(2, len(sigma))[:, :, None] * sigma, nudge(gas, plane)
    if not gas.follows_T:
        return States(points, gas, plane, errors, nudged, np.empty(0), np.empty((len(sigma), 0)))
    implied = jet(np.log(nudged[2]))
    blame = np.array([implied[1] * sigma[0], implied[2] * sigma[1], -sigma[2]])
    size = np.sqrt((blame**2).sum(axis=0))
    blame /= size
    misfit = (implied[0] - points.logs[2]) / size
    pulls = sigma * blame
    moved = points.logs - pulls * misfit
    errors = errors - pulls[:2, None] * blame
    V, P = gas.in_units(moved[:2, None] + _NUDGES)
    T = nudged[2] * (np.exp(moved[2]) / nudged[2, 0])
    return States(points, gas, moved[:2], errors, np.array([V, P, T]), misfit, blame)


def nudge(gas: Gas, plane: Array) -> Array:
    """V, P and T at these places of the plane, and a little way along each axis."""
    return np.array(gas.state(plane[:, None] + _NUDGES))


def jet(nudged: Array) -> Array:
    """A quantity's value and gradient, from its values at states and their nudges."""
    result = (nudged - nudged[..., :1, :]) / _NUDGE
    result[..., 0, :] = nudged[..., 0, :]
    return result
