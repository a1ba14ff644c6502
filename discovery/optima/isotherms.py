"""The best loop of a timed engine whose piston moves at any speed, for nothing.

Adiabats are then free, so a loop is a sum of thin Carnot loops, one at each entropy, and none of it can beat
the best of these. That one is two states on one adiabat, which is all that is sought here.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.optimize import brentq, minimize

from cycles.processes.paths import Isothermal
from discovery.engines import Engine, timing
from discovery.engines.compiling import Compiled, compiled
from discovery.engines.goals import COOLING, Flows
from discovery.engines.legs import LoopLeg, Piece, Point, merged, timed_leg
from discovery.optima.aims import Aim
from discovery.optima.refined import NEGLIGIBLE, Refined

GRID = (33, 129)  # temperatures and volumes from which the search starts
BANDS = 64  # of entropy
STARTS = 3
SAME = 1e-9  # a wide loop whose score is this close to the thin one's is as good
PIECES = 16  # of an isotherm


@lru_cache(maxsize=2)
def thin_loops(engine: Engine) -> "ThinLoops":
    """Kept, since a front asks for many loops of one engine."""
    return ThinLoops(engine)


@dataclass(frozen=True)
class ThinLoops:
    """A loop is (ln T, ln V) of its hot state and then of its cold one, each scaled to [0, 1]."""

    engine: Engine

    def best(self, aim: Aim) -> Refined:
        """The best loop for the aim. It is as wide as the cylinder allows if that loses nothing."""
        found = max(
            (self._polished(start, aim) for start in self._starts(aim)), key=lambda x: self._score(x, aim)
        )
        states, shares = self._states(found), self._flows_of(found)
        wide = self._widest(*states)
        if wide and aim.goal.score(wide) >= aim.goal.score(shares) * (1 - SAME) and aim.is_met(wide.flows):
            return wide
        return Refined(self.engine, self._legs(states, states), shares)

    @property
    def _sign(self) -> int:
        """Of the heat from the hot reservoir."""
        return -1 if self.engine.goal == COOLING else 1

    @cached_property
    def _ends(self) -> np.ndarray:
        """The lowest and the highest T and V of each state."""
        engine, (low, high) = self.engine, self.engine.T_range
        hot, cold = [(low, high)] * 2 if self._sign > 0 else [(engine.T_h, high), (low, engine.T_c)]
        return np.array([hot, (engine.V_min, engine.V_max), cold, (engine.V_min, engine.V_max)]).T

    def _values(self, x: Any) -> np.ndarray:
        return np.clip(self._ends[0] * (self._ends[1] / self._ends[0]) ** np.asarray(x), *self._ends)

    def _states(self, x: np.ndarray) -> tuple[Point, Point]:
        T1, V1, T2, V2 = self._values(x).tolist()
        return (T1, V1), (T2, V2)

    def _isotherm(self, is_hot: bool, T: Any, rate: Any, bypass: Any) -> np.ndarray:
        """The flows of one unit of entropy at these temperatures and rates of heat, a row for each flow."""
        heat = T * self._sign * (1 if is_hot else -1)
        time = abs(heat) / np.maximum(abs(rate), 1e-100)
        hot = heat * is_hot + time * bypass
        return np.array([heat, np.maximum(heat, 0) + time * bypass, time, hot, heat - hot])

    def _flows_of(self, x: np.ndarray) -> Flows:
        (hot, cold), laws, numbers = self._states(x), self._kernels.laws, self._kernels.numbers
        first = self._isotherm(True, hot[0], laws.q_hot(numbers, *hot), laws.bypass(numbers, *hot))
        second = self._isotherm(False, cold[0], laws.q_cold(numbers, *cold), laws.bypass(numbers, *cold))
        return Flows(*(first + second).tolist())

    @cached_property
    def _kernels(self) -> Compiled:
        return compiled(self.engine)

    def _entropy(self, T: float, V: float) -> float:
        kernels = self._kernels
        return kernels.laws.entropy(kernels.numbers, T, V) * self.engine.T_h / self.engine.energy_scale

    def _mismatch(self, x: np.ndarray) -> float:
        hot, cold = self._states(x)
        return (self._entropy(*hot) - self._entropy(*cold)) / self.engine.carnot_efficiency

    def _score(self, x: np.ndarray, aim: Aim) -> float:
        flows = self._flows_of(x)
        return aim.goal.score(flows) if abs(self._mismatch(x)) < SAME and aim.is_met(flows) else -math.inf

    @cached_property
    def _pairs(self) -> list[tuple[np.ndarray, np.ndarray, Flows]]:
        """For each band of entropy, the grid's hot and cold states in it, and the flows of every pair."""
        engine = self.engine
        grid = np.stack(np.meshgrid(*((np.arange(n) + 0.5) / n for n in GRID)), -1).reshape(-1, 2)
        states = np.split(self._values(np.tile(grid, 2)).T, 2)
        hot, cold = (
            self._isotherm(law == "q_hot", x[0], engine.law_at(law, *x), engine.law_at("bypass", *x))
            for law, x in zip(("q_hot", "q_cold"), states, strict=True)
        )
        entropies = [engine.at(engine.substance.entropy, *x) for x in states]
        edges = np.quantile(entropies, np.linspace(0, 1, BANDS + 1)[1:-1])
        bands = [np.digitize(each, edges) for each in entropies]
        members = (
            [np.flatnonzero(each == band) for each in bands] for band in np.intersect1d(bands[0], bands[1])
        )
        return [(grid[i], grid[j], Flows(*(hot[:, i, None] + cold[:, None, j]))) for i, j in members]

    def _starts(self, aim: Aim) -> list[np.ndarray]:
        """The best pairs of the best few bands."""
        found = []
        for hot, cold, flows in self._pairs:
            merits = aim.merit(flows)
            row, column = np.unravel_index(np.argmax(merits), merits.shape)
            found.append((merits[row, column], np.r_[hot[row], cold[column]]))
        return [start for _, start in sorted(found, key=lambda each: -each[0])[: 1 if aim.given else STARTS]]

    def _polished(self, start: np.ndarray, aim: Aim) -> np.ndarray:
        scale = abs(aim.goal.score(self._flows_of(start)))
        return minimize(
            lambda x: -aim.goal.score(self._flows_of(x)) / scale,
            start,
            method="SLSQP",
            jac="3-point",
            bounds=[(0, 1)] * 4,
            constraints={"type": "eq", "fun": lambda x: [self._mismatch(x), *aim.misses(self._flows_of(x))]},
            options={"ftol": 1e-15, "maxiter": 60},
        ).x

    def _widest(self, hot: Point, cold: Point) -> Refined | None:
        """The Carnot loop at these temperatures whose adiabats touch the cylinder's two ends."""
        limits = self.engine.V_min, self.engine.V_max
        ranges = np.sort([[self._entropy(T, V) for V in limits] for T, _ in (hot, cold)])
        low, high = ranges[:, 0].max(), ranges[:, 1].min()
        if high - low < NEGLIGIBLE:
            return None

        def pair(entropy: float) -> list[Point]:
            gaps = [(T, lambda V, T=T: self._entropy(T, V) - entropy) for T, _ in (hot, cold)]
            return [(T, brentq(gap, *limits, xtol=1e-300)) for T, gap in gaps]

        return Refined(self.engine, self._legs(*[pair(low), pair(high)][:: self._sign]))

    def _legs(self, first: Any, second: Any) -> tuple[LoopLeg, ...]:
        """Hot from the `first` adiabat to the `second`, along that, cold back to the first, and along it."""
        return (
            self._isothermal(timing.HOT, first[0], second[0]),
            self._adiabatic(second[0], second[1]),
            self._isothermal(timing.COLD, second[1], first[1]),
            self._adiabatic(first[1], first[0]),
        )

    def _isothermal(self, touches: int, start: Point, end: Point) -> LoopLeg:
        kernels, points = (
            compiled(self.engine),
            [(start[0], V) for V in np.geomspace(start[1], end[1], PIECES + 1)],
        )
        if start == end:
            return LoopLeg(Isothermal(), start, end, pieces=(Piece(touches, start, end, 0.0),))
        legs = []
        for ends in pairwise(points):
            flows = Flows(*kernels.stepping.straight(kernels.numbers, touches, *ends[0], *ends[1]))
            legs.append(timed_leg(self.engine, Isothermal(), touches, *ends, flows))
        return merged(legs)[0]

    def _adiabatic(self, start: Point, end: Point) -> LoopLeg:
        kernels = self._kernels
        before, after = (kernels.laws.energy(kernels.numbers, *state) for state in (start, end))
        return LoopLeg(self.engine.adiabat, start, end, Flows(work=before - after))
