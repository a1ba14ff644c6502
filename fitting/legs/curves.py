"""A law fitted to some states, with errors in every column, and the price of its parameters."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cycles.trace import Array
from fitting.gas.states import States, nudge
from fitting.legs.laws import Law, is_liquid
from fitting.signal.leaps import Indices
from fitting.thresholds import LEG, PARAMETER

_MOST_STEPS = 40
_SETTLED = 1e-12  # The gain in chi-square at which a fit stops.
_FOR_CHOOSING = 0.01  # The same, for a curve that only competes and will be fitted again.
_NEAR = 9.0  # The mean square of residuals that are still near the curve.
_BLOCKS = 6  # into which residuals are summed, to show a trend


def price(level: float) -> float:
    """Of one fitted number, where the noise is this share of the range: twice the log of its digits."""
    return max(PARAMETER, -2 * math.log(level))


def sum_of_squares(residuals: Array) -> float:
    """It is infinite where a curve has no value."""
    total = float(residuals @ residuals)
    return total if total < math.inf else math.inf


@dataclass(frozen=True, eq=False)
class Curve:
    """A `law` with `values`, whose constant is `level`, through the states at `members`.

    `jets` are the law's at those states. The values are exact unless the curve `is_rough`.
    """

    law: Law
    states: States
    members: Indices
    values: Mapping[str, float]
    level: float
    jets: Array
    is_rough: bool = False

    @cached_property
    def errors(self) -> Array:
        return self.states.errors.take(self.members, axis=-1)

    @cached_property
    def blame(self) -> Array:
        """The change in the constant that one standard deviation of each column makes."""
        return _blame(self.jets[0], self.errors)

    @cached_property
    def sigma(self) -> Array:
        return np.sqrt((self.blame**2).sum(axis=0))

    @cached_property
    def residuals(self) -> Array:
        """In standard deviations."""
        return (self.jets[0, 0] - self.level) / self.sigma

    @property
    def size(self) -> int:
        """The number of fitted numbers."""
        return 1 + len(self.law.free)

    @property
    def rank(self) -> float:
        return LEG + self.law.rank

    @cached_property
    def chi_square(self) -> float:
        return sum_of_squares(self.residuals)

    @property
    def cost(self) -> float:
        return self.chi_square + self.size * price(self.states.points.level) + self.rank

    @cached_property
    def tangents(self) -> Array:
        """The way in which the curve runs at each member."""
        ways, track = self.jets[0, :0:-1] * [[-1], [1]], self.states.scaled[self.members]
        trend = track @ (np.arange(len(track)) - (len(track) - 1) / 2)
        return ways if (trend / self.states.in_shares(ways[:, len(track) // 2])).real >= 0 else -ways

    @cached_property
    def is_level(self) -> bool:
        """Whether the residuals are noise, with so little slope or bend that no parameter would repay it."""
        if len(self.members) <= 3 * _BLOCKS:
            return False
        sums = np.add.reduceat(self.residuals, np.arange(_BLOCKS) * len(self.members) // _BLOCKS)
        return bool(sums @ sums * _BLOCKS / len(self.members) < PARAMETER * 0.7)

    @cached_property
    def plane(self) -> Array:
        """The members, each moved to its likeliest place on the curve."""
        pulls = (self.errors * self.blame).sum(axis=1) / self.sigma
        return self.states.plane[:, self.members] - pulls * self.residuals

    def miss(self, plane: Array) -> Array:
        """The jet of the constant less its level, at any places near the curve."""
        gas, law = self.states.gas, self.law
        if law.is_slope:
            pairs = np.stack([self.plane[:, self._nearest(plane)], plane], axis=-1).reshape(2, -1)
            both = law.jets(gas, self.values, nudge(gas, pairs))[0]
            return both[:, 1::2] - both[:, ::2] * [[1], [0], [0]]
        miss = law.jets(gas, self.values, nudge(gas, plane))[0] - [[self.level], [0], [0]]
        if not law.has_kink:
            return miss
        # Beyond its own phase the curve goes straight on, so that it can cross its neighbour there.
        nearest = self._nearest(plane)
        own = self.jets[0][:, nearest]
        own[0] = (own[1:] * (plane - self.plane[:, nearest])).sum(axis=0)
        return np.where(np.isfinite(miss).all(axis=0) & (is_liquid(miss) == is_liquid(own)), miss, own)

    def _nearest(self, plane: Array) -> Indices:
        """For each place, the number of the member that is nearest it."""
        return abs(self.states.in_shares(self.plane) - self.states.in_shares(plane)[:, None]).argmin(axis=1)

    def deviations(self) -> list["Curve"]:
        """The curve, off by each of its independent standard errors."""
        weights = self.sigma**-2
        centre = self.jets[1:, 0] @ weights / weights.sum()
        design = (self.jets[1:, 0] - centre[:, None]) / self.sigma
        sizes = np.linalg.norm(design, axis=1) + 1e-300
        _, singular, axes = np.linalg.svd((design / sizes[:, None]).T, full_matrices=False)
        moved = [replace(self, level=self.level + weights.sum() ** -0.5)]
        for change in axes / np.maximum(singular, 1e-9)[:, None] / sizes:
            either = (_stepped(self.law, self.values, sign * change) for sign in (1, -1))
            values = next(filter(None, either), self.values)
            jets = self.law.jets(self.states.gas, values, self.states.nudged[:, :, self.members])
            shift = (jets[0, 0] - self.jets[0, 0]) @ weights / weights.sum()
            moved.append(replace(self, values=values, level=self.level + shift, jets=jets))
        return moved

    def gradients(self) -> Array:
        """Of each residual by each parameter, with the level following."""
        weights = self.sigma**-2
        spreads = np.array([(_blame(x, self.errors) * self.blame).sum(axis=0) for x in self.jets[1:]])
        shifts = self.jets[1:, 0] - spreads * self.residuals / self.sigma
        shifts -= (shifts @ weights / weights.sum())[:, None]
        return np.nan_to_num(shifts / self.sigma, posinf=0, neginf=0).T

    def on(self, states: States, members: Indices | None = None) -> "Curve":
        """The same law, fitted to other states."""
        return fit_curve(self.law, states, self.members if members is None else members, self.values)


def start_jets(law: Law, states: States) -> Array:
    """The law's jets at its starting values, for all states."""
    if law not in states.jets:
        states.jets[law] = law.jets(states.gas, law.start(states.nudged[0, 0]), states.nudged)
    return states.jets[law]


def sense_of(V: Array) -> int:
    """1 if these volumes grow on the whole, and else -1."""
    half = len(V) // 2
    return 1 if V[len(V) - half :].sum() >= V[:half].sum() else -1


def curve_at(law: Law, states: States, members: Indices, values: Mapping[str, float]) -> Curve:
    """With these values, and only the level fitted."""
    jets = law.jets(states.gas, values, states.nudged.take(members, -1))
    _, level, _ = _regression(jets[:1], states.errors.take(members, -1))
    return Curve(law, states, members, values, level, jets)


def cheapest(
    laws: Sequence[Law], states: States, members: Indices, below: float = np.inf, rival: Curve | None = None
) -> Curve | None:
    """The curve of least cost, among the `rival` and those that cost less than `below`.

    A law is spared if its price alone is more, or if one without parameters leaves nothing to explain.
    """
    best, each, sense = rival, price(states.points.level), sense_of(states.plane[0, members])
    laws = [law for law in laws if law.sense * sense >= 0 and len(members) >= 2 + len(law.free)]
    if (fixed := [law for law in laws if law.is_fixed]) and each + LEG < below:
        curve = _cheapest_fixed(fixed, states, members)
        best = curve if curve.cost < (best.cost if best else below) else best
    for law in sorted((law for law in laws if not law.is_fixed), key=lambda law: len(law.free)):
        below = best.cost if best else below
        if law.free and best and best.size == 1 and best.is_level:
            break
        if (1 + len(law.free)) * each + LEG + law.rank < below:
            curve = _rough(law, states, members)
            if curve.is_rough and (curve.cost < below or not law.is_straight):
                curve = fit_curve(law, states, members, settled=_FOR_CHOOSING)
            best = curve if curve.cost < below else best
    return best


def _cheapest_fixed(laws: Sequence[Law], states: States, members: Indices) -> Curve:
    """Of laws that leave only their level to fit, all at once."""
    if (key := tuple(laws)) not in states.jets:
        jets = np.array([start_jets(law, states)[0] for law in laws])
        blame = jets[:, 1, None] * states.errors[0] + jets[:, 2, None] * states.errors[1]
        states.jets[key] = np.array([jets[:, 0], 1 / (blame**2).sum(axis=1)])
    values, weights = states.jets[key].take(members, axis=-1)
    levels = (values * weights).sum(axis=1) / weights.sum(axis=1)
    chi_squares = ((values - levels[:, None]) ** 2 * weights).sum(axis=1)
    best = np.fmin(chi_squares + [law.rank for law in laws], np.inf).argmin()
    law = laws[best]
    jets = start_jets(law, states).take(members, axis=-1)
    return Curve(law, states, members, law.start(states.nudged[0, 0]), levels[best], jets)


def fit_curve(
    law: Law,
    states: States,
    members: Indices,
    values: Mapping[str, float] | None = None,
    settled: float = _SETTLED,
) -> Curve:
    """By Gauss and Newton's steps from `values`, within their bounds, until one would gain only `settled`."""
    errors, nudged = states.errors.take(members, -1), states.nudged.take(members, -1)
    values = values or law.start(nudged[0, 0])
    if law.is_fixed:
        jets = start_jets(law, states).take(members, -1)
        return Curve(law, states, members, values, _regression(jets, errors)[1], jets)
    for _ in range(_MOST_STEPS):
        jets = law.jets(states.gas, values, nudged)
        change, level, gain = _regression(jets, errors)
        moved = next(filter(None, (_stepped(law, values, change / 2**half) for half in range(8))), None)
        if not gain > settled or not moved:
            return Curve(law, states, members, values, level, jets)
        last, values = values, moved
    return Curve(law, states, members, last, level, jets)


def _rough(law: Law, states: States, members: Indices) -> Curve:
    """The law as linear in its parameters, which needs no new jets."""
    if not law.free or law.is_slope:
        return fit_curve(law, states, members, settled=_FOR_CHOOSING)
    errors, jets = states.errors.take(members, -1), start_jets(law, states).take(members, -1)
    for _ in range(3):
        change, _, gain = _regression(jets, errors)
        jets[0] += (change[:, None, None] * jets[1:]).sum(axis=0)
        if gain < PARAMETER:
            break
    return Curve(law, states, members, {}, _regression(jets[:1], errors)[1], jets, is_rough=True)


def _regression(jets: Array, errors: Array) -> tuple[Array, float, float]:
    """A step of York's iteration: the change of the parameters, the level before it, and its gain."""
    blame = _blame(jets[0], errors)
    weights = 1 / np.einsum("ij,ij->j", blame, blame)
    level = jets[0, 0] @ weights / (total := weights.sum())
    if len(jets) == 1:
        return np.empty(0), level, 0.0
    off = jets[0, 0] - level
    design = jets[1:, 0].copy()
    # Near the curve, each state is moved to its likeliest place on it, lest noise flatten the slope.
    if off**2 @ weights < _NEAR * len(off):
        design -= np.array([(_blame(x, errors) * blame).sum(axis=0) for x in jets[1:]]) * (off * weights)
    design -= (design @ weights / total)[:, None]
    normal, pull = (design * weights) @ design.T, design @ (weights * off)
    if not np.isfinite(normal).all():
        return np.zeros(len(pull)), level, 0.0
    if len(pull) == 1:
        change = -pull / normal[0]
    else:  # Parameters differ in size by many orders, and the normal equations would square that.
        sizes, roots = np.sqrt(normal.diagonal()) + 1e-300, np.sqrt(weights)
        change = -np.linalg.lstsq((design * roots).T / sizes, np.nan_to_num(off * roots))[0] / sizes
    return change, level, float(-change @ pull)


def _blame(jet: Array, errors: Array) -> Array:
    return jet[1] * errors[0] + jet[2] * errors[1]


def _stepped(law: Law, values: Mapping[str, float], change: Array) -> dict[str, float] | None:
    """None if a bound would be passed."""
    moved = {name: values[name] + step for name, step in zip(law.free, change.tolist(), strict=True)}
    return {**values, **moved} if all(law.declared[name].allows(x) for name, x in moved.items()) else None
