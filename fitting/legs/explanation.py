"""An explanation of some points, and the one cost by which explanations compete.

It is -2 ln of the likelihood of the residuals, whose size and memory are fitted, plus a price for each
fitted number, each piece and each point that is left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cycles.trace import Array
from fitting.gas.least_squares import refined
from fitting.gas.model import OFFSETS, Gas
from fitting.gas.states import States, states_of
from fitting.legs.curves import Curve, price
from fitting.legs.pieces import Piece, gaps
from fitting.legs.smooth import SmoothCurve
from fitting.signal.noise import Memory, Noise, fit_scatter, memory_of
from fitting.thresholds import LEG, LIKELY, PARAMETER, USUAL_GAMMAS

_MEETING = 4  # numbers: the place, the slope and the bend with which one curve goes on from another


@dataclass(frozen=True, eq=False)
class Explanation:
    """`pieces` of the `states`, in order. They need not cover them all."""

    states: States
    pieces: Sequence[Piece]

    @property
    def gas(self) -> Gas:
        return self.states.gas

    @property
    def curves(self) -> list[Curve]:
        return [each for each in self.pieces if isinstance(each, Curve)]

    @property
    def naming(self) -> list[str]:
        """The pieces' laws, in no particular order."""
        return sorted(each.law.name if isinstance(each, Curve) else "" for each in self.pieces)

    @cached_property
    def residuals(self) -> Array:
        return np.concatenate([np.empty(0), *(each.residuals for each in self.pieces)])

    @cached_property
    def size(self) -> int:
        """The number of fitted numbers, and of points left out."""
        gamma = self.gas.gamma_name if self.gas.gamma_basis else None
        is_unusual = gamma is not None and self.gas.values[gamma] not in USUAL_GAMMAS
        return sum(each.size for each in self.pieces) + len(self.states) - len(self.residuals) + is_unusual

    @cached_property
    def memory(self) -> Memory:
        return Memory() if self.is_exact else memory_of(self.residuals)

    @cached_property
    def variance(self) -> float:
        """Of the residuals, where the noise that was assumed would give 1."""
        return float(self.residuals @ self.residuals) / max(len(self.states) - self.size, 1)

    @cached_property
    def prices(self) -> float:
        """Those that do not depend on the noise."""
        breaks = sum(len(each) > 0 for each in gaps(self.states, self.pieces))
        has_gamma = bool(self.gas.gamma_name and self.gas.gamma_basis)
        return LEG * breaks + sum(each.rank for each in self.pieces) + has_gamma * LIKELY

    @property
    def chain_cost(self) -> float:
        """The cost if the noise is just what was assumed."""
        left_out = len(self.states) - len(self.residuals)
        return sum(each.cost for each in self.pieces) + (left_out + self._meetings) * price(
            self.states.points.level
        )

    @property
    def _meetings(self) -> int:
        """Open curves that follow no law would beat a smooth loop, if they did not pay for closing it."""
        is_open = [isinstance(each, SmoothCurve) and not each.is_loop for each in self.pieces]
        return _MEETING * len(is_open) * (self.states.points.closed and all(is_open))

    @cached_property
    def cost(self) -> float:
        """With the variance of the residuals fitted, but no less than that of the rounding."""
        points, freedom = self.states.points, max(len(self.states) - self.size, 0)
        least = float(np.exp(np.log(points.floor[:2].sum(axis=0) / points.variances[:2].sum(axis=0)).mean()))
        variance = max(self.variance * self.memory.fresh, least)
        level = points.level * variance**0.5
        fit = 2 * len(points) * np.log(level) + freedom * self.variance * self.memory.fresh / variance
        total = (
            fit
            + self.size
            + (self.size + self._meetings) * price(level)
            + self.prices
            + self.memory.order * PARAMETER / 2
        )
        return float(total) if total < np.inf else np.inf

    @property
    def is_settled(self) -> bool:
        """Whether a few numbers leave just the noise that was assumed, so that no other need be tried."""
        is_short = self.size < len(self.states) / 10
        return self.is_exact or (is_short and not self.memory.order and 0.5 < self.variance < 1.5)

    @property
    def is_plain(self) -> bool:
        """Whether it is settled by laws without parameters, which no other gas could make simpler."""
        is_simple = len(self.curves) == sum(each.size for each in self.pieces)
        return is_simple and self.size < len(self.states) / 10 and self.is_settled

    @property
    def is_exact(self) -> bool:
        """Whether laws leave nothing but round-off, of the least noise."""
        is_covered = len(self.curves) == len(self.pieces) and len(self.residuals) > len(self.states) / 2
        return is_covered and self.states.points.is_exact and self.variance < 0.01

    @cached_property
    def noise(self) -> Noise:
        """The noise that the residuals show, those from the equation of state included."""
        states, points, freedom = self.states, self.states.points, len(self.states) - self.size
        if freedom < 2:
            return points.noise
        members = np.concatenate([*(each.members for each in self.pieces), np.arange(len(states.misfit))])
        blame = np.hstack([*(each.blame / each.sigma for each in self.pieces), states.blame])
        series = [self.residuals * (len(self.residuals) / freedom) ** 0.5, states.misfit]
        squares, weights = np.concatenate(series) ** 2, blame**2 / points.variances[:, members]
        typical = np.exp(np.log(replace(points, T_memory=1).variances * points.counts).mean(axis=1))
        fixed = (weights * points.floor[:, members]).sum(axis=0)
        weights /= points.counts[members]
        scatter = fit_scatter(squares, weights, points.levels[:, members], typical * squares.mean(), fixed)
        scores = np.concatenate([each / (each.std() or 1) for each in series if len(each)])
        memory = memory_of(scores, LIKELY, sum(each.size for each in self.pieces))
        return replace(points.noise, scatter=scatter, memory=memory.length)

    def under(self, gas: Gas) -> "Explanation":
        """With each law fitted again, for another gas."""
        states = states_of(self.states.points, gas)
        pieces = [x.on(states) if isinstance(x, Curve) else replace(x, states=states) for x in self.pieces]
        return Explanation(states, pieces)

    def settled(self) -> tuple["Explanation", list[str], Array]:
        """With the gas's unknowns fitted to all pieces together; their names; and their errors."""
        gas, tried = self.gas, {self.gas: self}
        shown = set().union(OFFSETS, *(each.law.uses for each in self.curves))
        if len(self.states.points.logs) > 2:  # Then only T shows the others, and only if it fits.
            by_T = gas.unknowns.keys() - {gas.gamma_name} if gas.follows_T else set()
            shown = (shown & {gas.gamma_name}) | by_T

        def residuals(each: Gas) -> Array:
            trial = tried[each] = tried.get(each) or self.under(each)
            return np.concatenate([*(curve.residuals for curve in trial.curves), trial.states.misfit])

        names = [name for name in gas.unknowns if name in shown]
        names = names if len(residuals(gas)) >= len(names) else []
        best, errors = refined(gas, names, residuals)
        return tried[best], names, errors
