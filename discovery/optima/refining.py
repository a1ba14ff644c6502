"""Moving the corners of stepped loops to where they would be with no step at all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.optimize import minimize

from discovery.engines import Engine, Loop
from discovery.engines.compiling import Compiled, compiled
from discovery.engines.goals import Flows
from discovery.engines.legs import LoopLeg
from discovery.engines.loops import Totals
from discovery.engines.moves import CONTACT

MAX_LEGS = 10
NEGLIGIBLE = 1e-7  # a leg's length, or a corner's distance from a limit, as a share of the range
TIE = 1e-10  # efficiencies closer than this are the same
LEAST_WORK = 0.01  # of the stepped loops', for engines whose best loop shrinks to nothing


@dataclass(frozen=True)
class Refined(Totals):
    """A loop whose corners lie on no grid."""

    legs: tuple[LoopLeg, ...]
    is_shrinking: bool = False


def refine(loops: Sequence[Loop]) -> Refined | None:
    """The best loop that the legs of any of these can form. Of equals, that with most work.

    A loop with more than MAX_LEGS is a sawtooth that stands in for a missing move, and is passed over.
    """
    by_sequence = {tuple((leg.process, leg.direction) for leg in loop.legs): loop for loop in loops}
    work = max(loop.work for loop in loops)
    results = [_Shape.of(loop, work).best() for loop in by_sequence.values() if len(loop.legs) <= MAX_LEGS]
    best = max((result.efficiency for result in results), default=0)
    return max((each for each in results if each.efficiency > best - TIE), key=lambda x: x.work, default=None)


@dataclass(frozen=True, eq=False)
class _Shape:
    """Legs that end with an isochore. The unknowns are the others' final volumes, scaled to [0, 1]."""

    engine: Engine
    kernels: Compiled
    legs: tuple[LoopLeg, ...]
    stepped_work: float

    @classmethod
    def of(cls, loop: Loop, stepped_work: float) -> "_Shape":
        """Where an insulated leg happens to end at a reservoir's temperature, an isochore may open up."""
        legs = []
        for leg, following in zip(loop.legs, loop.legs[1:] + loop.legs[:1], strict=True):
            legs.append(leg)
            if leg.path.holds not in ("T", "V") and following.path.holds != "V":
                legs.append(LoopLeg(CONTACT, leg.end, leg.end))
        first = 1 + max(number for number, leg in enumerate(legs) if leg.path.holds == "V")
        return cls(loop.engine, compiled(loop.engine), tuple(legs[first:] + legs[:first]), stepped_work)

    def best(self) -> Refined:
        """Optimise; then close each gap that costs no efficiency, which drops legs and widens ties."""
        ends = [leg.end[1] for leg in self.legs if leg.path.holds != "V"]
        start = tuple((V - self.engine.V_min) / self.engine.span for V in ends)
        closed: list[int] = []
        best = max(start, self._optimised(start, closed), key=lambda x: self._score(x, closed))
        for gap in range(len(self._gaps(best)) - 1):
            trial = self._optimised(best, [*closed, gap])
            if self._score(trial, [*closed, gap]) > self._score(best, closed) - TIE:
                best, closed = trial, [*closed, gap]
        legs, gaps = _drawn(self, best).legs, self._gaps(best)
        kept = tuple(leg for leg, length in zip(legs, gaps, strict=False) if length > NEGLIGIBLE)
        return Refined(kept, is_shrinking=bool(gaps[-1] < LEAST_WORK))

    def _optimised(self, start: tuple[float, ...], closed: list[int]) -> tuple[float, ...]:
        """The gaps in `closed` are held at zero, and the others at or above it."""
        if np.abs(self._gaps(start)[closed]).max(initial=0) < 1e-12 and closed:
            return start
        constraints = [
            {"type": "ineq", "fun": lambda x: np.delete(self._gaps(tuple(x)), closed)},
            {"type": "eq", "fun": lambda x: self._gaps(tuple(x))[closed]},
        ]
        found = minimize(
            lambda x: -self.engine.goal.score(_drawn(self, tuple(x))),
            start,
            method="SLSQP",
            jac="3-point",
            bounds=[(0, 1)] * len(start),
            constraints=constraints,
            options={"ftol": 1e-15, "maxiter": 40},
        )
        return tuple(found.x)

    def _score(self, x: tuple[float, ...], closed: list[int]) -> float:
        """The efficiency, if the gaps are as they should be and the engine's rules allow every leg."""
        gaps, loop = self._gaps(x), _drawn(self, x)
        sound = gaps.min() > -TIE and (gaps[closed] < TIE).all() and all(map(self._stays_in_range, loop.legs))
        return self.engine.goal.score(loop) if sound else -math.inf

    def _stays_in_range(self, leg: LoopLeg) -> bool:
        low, high = self.engine.T_c * (1 - 1e-9), self.engine.T_h * (1 + 1e-9)
        return math.isfinite(self.follow(leg, leg.start, leg.end[1], low, high)[0])

    def follow(
        self, model: LoopLeg, start: tuple[float, float], V: float, low: float = 0.0, high: float = math.inf
    ) -> tuple[float, float, float]:
        """T, heat in and heat out along the model's path. T is NaN if it leaves [low, high]."""
        path = self.engine.paths.index(model.path)
        return self.kernels.strokes.follow(self.kernels.numbers, path, *start, V, low, high)

    def _gaps(self, x: tuple[float, ...]) -> np.ndarray:
        """What may not fall below zero: each leg's length, each turn's way to its limit, and spare work."""
        loop = _drawn(self, x)
        lengths = [self._length(leg, model) for leg, model in zip(loop.legs, self.legs, strict=True)]
        directions = [leg.direction for leg in self.legs if leg.path.holds != "V"]
        turns = zip(x, directions, directions[1:] + directions[:1], strict=True)
        room = [end if direction < 0 else 1 - end for end, direction, after in turns if direction != after]
        return np.array([*lengths, *room, loop.work / self.stepped_work - LEAST_WORK])

    def _length(self, leg: LoopLeg, model: LoopLeg) -> float:
        engine = self.engine
        if leg.path.holds != "V":
            return model.direction * (leg.end[1] - leg.start[1]) / engine.span
        sign = 1 if leg.end[0] == engine.T_h else -1
        return sign * (leg.end[0] - leg.start[0]) / (engine.T_h - engine.T_c)


@lru_cache(maxsize=64)  # the optimiser asks for the efficiency and the gaps of each point in turn
def _drawn(shape: _Shape, x: tuple[float, ...]) -> Refined:
    """The shape's legs, moved to end at these volumes."""
    engine, legs = shape.engine, []
    volumes = [engine.V_min * (1 - share) + engine.V_max * share for share in x]
    state = shape.legs[-1].end[0], float(volumes[-1])
    for model in shape.legs:
        V = state[1] if model.path.holds == "V" else float(volumes.pop(0))
        legs.append(_moved(shape, model, state, V))
        state = legs[-1].end
    return Refined(tuple(legs))


def _moved(shape: _Shape, model: LoopLeg, start: tuple[float, float], V: float) -> LoopLeg:
    """The leg from `start` to volume V. No rule is applied, so that it is smooth across its limits."""
    energy, numbers, T = shape.kernels.laws.energy, shape.kernels.numbers, model.end[0]
    if model.path.holds == "V":
        gained = energy(numbers, T, V) - energy(numbers, *start)
        return LoopLeg(model.path, start, (T, V), Flows(0.0, gained if T == shape.engine.T_h else 0.0))
    T, heat_in, heat_out = shape.follow(model, (T, start[1]) if model.path.holds == "T" else start, V)
    gained = energy(numbers, T, V) - energy(numbers, *start)
    return LoopLeg(model.path, start, (T, V), Flows(heat_in - heat_out - gained, heat_in))
