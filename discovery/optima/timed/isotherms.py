"""The best loop of a timed engine whose piston moves at any speed, for nothing.

Adiabats are then free, so a loop is a sum of thin Carnot loops, one at each entropy, and none of it can beat
the best of these. That one is two states on one adiabat, which is all that is sought here.
"""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import scipy

from cycles.processes.paths import Isothermal
from discovery.engines import Engine, timing
from discovery.engines.compiling import compiled
from discovery.engines.goals import COOLING, Flows
from discovery.engines.legs import LoopLeg, Piece, Point, added
from discovery.engines.probing import resolving, states_at
from discovery.optima.minimising import minimised
from discovery.optima.refined import NEGLIGIBLE, Refined
from discovery.optima.timed.aims import Aim

GRID = (33, 129)  # temperatures and volumes from which the search starts
BANDS = 64  # of entropy
STARTS = 3
SAME = 1e-9  # two entropies or scores that are this close are the same
PIECES = 16  # of an isotherm


class ThinLoop(NamedTuple):
    """Two states of one entropy, and the flows for each J/K that is carried between them."""

    hot: Point
    cold: Point
    flows: Flows


@lru_cache(maxsize=2)
def thin_loops(engine: Engine) -> "ThinLoops":
    """Kept, since a front asks for many loops of one engine, and its bound for the best again."""
    return ThinLoops(engine)


@dataclass(frozen=True)
class ThinLoops:
    """The unknowns are the places of T and V, from 0 to 1, of a loop's hot state and then of its cold one."""

    engine: Engine
    _found: dict[Aim, ThinLoop | None] = field(default_factory=dict)

    def best(self, aim: Aim) -> Refined | None:
        """The best loop for the aim. It is as wide as the cylinder allows if that loses nothing."""
        if (thin := self.thinnest(aim)) is None:
            return None
        wide, states = self._widest(thin.hot, thin.cold), thin[:2]
        if (
            wide
            and aim.goal.score(wide) >= aim.goal.score(thin.flows) * (1 - SAME)
            and aim.is_met(wide.flows)
        ):
            return wide
        return Refined(self.engine, self._legs(states, states), thin.flows)

    def thinnest(self, aim: Aim) -> ThinLoop | None:
        if aim not in self._found:
            loops = filter(None, (self._polished(start, aim) for start in self._starts(aim)))
            self._found[aim] = max(loops, key=lambda loop: aim.goal.score(loop.flows), default=None)
        return self._found[aim]

    @property
    def _sign(self) -> int:
        """Of the heat from the hot reservoir."""
        return -1 if self.engine.goal == COOLING else 1

    @cached_property
    def _limits(self) -> np.ndarray:
        """The lowest and the highest unknowns. A refrigerator's two states are beyond the reservoirs'."""
        engine, (low, high) = self.engine, self.engine.T_range
        margin = np.log(engine.T_c / low) / np.log(high / low)
        return np.array([[1 - margin, 0, 0, 0], [1, 1, margin, 1]] if self._sign < 0 else [[0] * 4, [1] * 4])

    def _isotherm(self, is_hot: bool, T: Any, V: Any) -> np.ndarray:
        """The flows of one unit of entropy at these states, a row for each flow."""
        heat = T * self._sign * (1 if is_hot else -1)
        time = abs(heat) / np.maximum(abs(self.engine.law_at("q_hot" if is_hot else "q_cold", T, V)), 1e-100)
        leaked = time * self.engine.law_at("bypass", T, V)
        hot = heat * is_hot + leaked
        return np.array([heat, np.maximum(heat, 0) + leaked, time, hot, heat - hot])

    def _entropy(self, T: Any, V: Any) -> np.ndarray:
        """In units of about what an isochore gains from T_c to T_h."""
        engine = self.engine
        unit = engine.energy_scale * engine.carnot_efficiency / engine.T_h
        return engine.at(engine.substance.entropy, T, V) / unit

    @cached_property
    def _pairs(self) -> list[tuple[np.ndarray, np.ndarray, Flows]]:
        """For each band of entropy, the grid's hot and cold places in it, and the flows of every pair."""
        middles = [(np.arange(count) + 0.5) / count for count in GRID]
        grids, flows, entropies = [], [], []
        for is_hot, (low, high) in ((True, self._limits[:, 0]), (False, self._limits[:, 2])):
            T_places, V_places = resolving(self.engine, low + (high - low) * middles[0], middles[1])
            T_places = T_places[(low < T_places) & (T_places < high)]
            grids.append(np.stack(np.meshgrid(T_places, V_places), -1).reshape(-1, 2))
            states = states_at(self.engine, *grids[-1].T)
            flows.append(self._isotherm(is_hot, *states))
            entropies.append(self._entropy(*states))
        edges = np.quantile(np.concatenate(entropies), np.linspace(0, 1, BANDS + 1)[1:-1])
        hot, cold = (np.digitize(each, edges) for each in entropies)
        members = ((hot == band, cold == band) for band in np.intersect1d(hot, cold))
        return [
            (grids[0][i], grids[1][j], Flows(*(flows[0][:, i, None] + flows[1][:, None, j])))
            for i, j in members
        ]

    def _starts(self, aim: Aim) -> list[np.ndarray]:
        """The best pairs of the best few bands."""
        found = []
        for hot, cold, flows in self._pairs:
            merits = aim.merit(flows)
            row, column = np.unravel_index(np.argmax(merits), merits.shape)
            found.append((merits[row, column], np.r_[hot[row], cold[column]]))
        return [start for _, start in sorted(found, key=lambda each: -each[0])[: 1 if aim.given else STARTS]]

    def _measured(self, stack: np.ndarray) -> tuple[Flows, np.ndarray]:
        """For each row of unknowns, the flows and the gap between the two entropies."""
        T, V = states_at(self.engine, stack.T[::2], stack.T[1::2])
        flows = self._isotherm(True, T[0], V[0]) + self._isotherm(False, T[1], V[1])
        return Flows(*flows), np.subtract(*self._entropy(T, V))

    def _polished(self, start: np.ndarray, aim: Aim) -> ThinLoop | None:
        scale = abs(aim.goal.score(self._measured(start)[0]))

        def problem(stack: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
            flows, gap = self._measured(stack)
            return -aim.goal.score(flows) / scale, stack[:, :0], np.column_stack([gap, *aim.misses(flows)])

        found, is_sound = minimised(problem, start, self._limits, SAME, ftol=1e-14, maxiter=60)
        hot, cold = map(tuple, np.transpose(states_at(self.engine, found[::2], found[1::2])).tolist())
        return ThinLoop(hot, cold, Flows(*map(float, self._measured(found)[0]))) if is_sound else None

    def _widest(self, hot: Point, cold: Point) -> Refined | None:
        """The Carnot loop at these temperatures whose adiabats touch the cylinder's two ends."""
        limits = self.engine.V_min, self.engine.V_max
        ranges = np.sort([[self._entropy(T, V) for V in limits] for T, _ in (hot, cold)])
        low, high = ranges[:, 0].max(), ranges[:, 1].min()
        if high - low < NEGLIGIBLE:
            return None

        def state(T: float, entropy: float) -> Point:
            return T, scipy.optimize.brentq(lambda V: self._entropy(T, V) - entropy, *limits, xtol=1e-300)

        first, second = ((state(hot[0], S), state(cold[0], S)) for S in (low, high)[:: self._sign])
        return Refined(self.engine, self._legs(first, second))

    def _legs(self, first: tuple[Point, Point], second: tuple[Point, Point]) -> tuple[LoopLeg, ...]:
        """Hot from the `first` adiabat to the `second`, along that, cold back to the first, and along it."""
        return (
            self._isothermal(timing.HOT, first[0], second[0]),
            self._adiabatic(second[0], second[1]),
            self._isothermal(timing.COLD, second[1], first[1]),
            self._adiabatic(first[1], first[0]),
        )

    def _isothermal(self, touches: int, start: Point, end: Point) -> LoopLeg:
        if start == end:
            return LoopLeg(Isothermal(), start, end, pieces=(Piece(touches, start, end, 0.0),))
        kernels = compiled(self.engine)
        strokes = list(pairwise((start[0], V) for V in np.geomspace(start[1], end[1], PIECES + 1).tolist()))
        flows = [Flows(*kernels.stepping.straight(kernels.numbers, touches, *a, *b)) for a, b in strokes]
        pieces = tuple(Piece(touches, *ends, x.duration) for ends, x in zip(strokes, flows, strict=True))
        return LoopLeg(Isothermal(), start, end, added(flows), PIECES, pieces)

    def _adiabatic(self, start: Point, end: Point) -> LoopLeg:
        before, after = self.engine.at(self.engine.substance.energy, *np.transpose([start, end])).tolist()
        return LoopLeg(self.engine.adiabat, start, end, Flows(work=before - after))
