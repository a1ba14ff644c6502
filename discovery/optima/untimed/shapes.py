"""The sequence of legs of a stepped loop, drawn through corners that may lie anywhere."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from types import ModuleType

import numpy as np
import scipy

from cycles.processes.paths import Isothermal
from discovery.engines import Engine, Loop
from discovery.engines.compiling import Compiled, compiled
from discovery.engines.goals import Flows
from discovery.engines.legs import LoopLeg, merged
from discovery.engines.loops import from_coldest_corner
from discovery.engines.moves import CONTACT
from discovery.optima.minimising import STEP
from discovery.optima.refined import TIE, Refined
from discovery.optima.untimed import reaching

Corners = tuple[float, ...]


@dataclass(frozen=True, eq=False)
class LoopShape:
    """`legs` end with an isochore, if there is one. Corners are the others' final volumes, scaled to [0, 1].

    With no isochore to fix a temperature, the last of the corners is that at which the loop starts, and one
    volume is left out: it is solved for, since the least gap in a thin loop would pass for work.
    """

    engine: Engine
    legs: tuple[LoopLeg, ...]

    @cached_property
    def kernels(self) -> Compiled:
        return compiled(self.engine)

    @cached_property
    def reaching(self) -> ModuleType:
        return self.kernels.bind(reaching)

    @property
    def is_anchored(self) -> bool:
        return self.legs[-1].path.holds == "V"

    @property
    def key(self) -> tuple[object, ...]:
        """The same for two shapes that differ only in their corners, or in the leg that comes first."""
        kinds = [(x.process, x.direction, x.path.holds in ("T", "V") and x.end[0]) for x in self.legs]
        return min((tuple(map(str, kinds[i:] + kinds[:i])) for i in range(len(kinds))), default=())

    @property
    def corners(self) -> Corners:
        return tuple(x for place, x in enumerate(self._all_corners) if place != self._closing)

    @cached_property
    def _all_corners(self) -> Corners:
        engine = self.engine
        ends = [(leg.end[1] - engine.V_min) / engine.span for leg in self.legs if leg.path.holds != "V"]
        return (*ends, *[self._level(self.legs[0].start[0])] * (not self.is_anchored))

    @cached_property
    def _closing(self) -> int | None:
        """The place of the volume that has most effect on whether the loop closes."""
        if self.is_anchored:
            return None
        nudged = self._all_corners + STEP * np.eye(len(self._all_corners))[:-1]
        return int(np.argmax([abs(self._mismatch(_walked(self, x))) for x in nudged]))

    def completed(self, corners: Corners) -> Corners:
        """With the volume that closes the loop, or else comes nearest to that."""
        if (place := self._closing) is None:
            return corners
        room = 0.01 * min(1, self.engine.V_min / self.engine.span)  # past a limit, to be smooth across it

        def including(share: float) -> Corners:
            return (*corners[:place], share, *corners[place:])

        @cache
        def gap(share: float) -> float:
            return self._mismatch(_walked(self, including(share)))

        ends = -room, 1 + room
        if not gap(ends[0]) * gap(ends[1]) < 0:
            return including(min(ends, key=lambda share: abs(gap(share))))
        return including(scipy.optimize.brentq(gap, *ends, xtol=1e-16, disp=False))

    def drawn(self, corners: Corners) -> Refined:
        """No rule is applied, so that the flows are smooth across the engine's limits."""
        return _drawn(self, corners)

    def gaps(self, corners: Corners) -> np.ndarray:
        """What may close but not go below zero: each leg's length, and each turn's way to its limit."""
        legs = self.drawn(corners).legs
        lengths = [self._length(leg, model) for leg, model in zip(legs, self.legs, strict=True)]
        directions = [leg.direction for leg in self.legs if leg.path.holds != "V"]
        ends = [(leg.end[1] - self.engine.V_min) / self.engine.span for leg in legs if leg.path.holds != "V"]
        turns = zip(ends, directions, directions[1:] + directions[:1], strict=True)
        return np.array([*lengths, *(x if way < 0 else 1 - x for x, way, after in turns if way != after)])

    def margins(self, corners: Corners) -> np.ndarray:
        """How far the legs that touch no reservoir keep from T_c and T_h, as shares of their difference."""
        margins = []
        for leg, model, following in zip(
            self.drawn(corners).legs, self.legs, self.legs[1:] + self.legs[:1], strict=True
        ):
            numbers, path = self.kernels.numbers, self.engine.paths.index(leg.teeth or leg.path)
            if leg.teeth:  # Each tooth must lead away from the reservoir's temperature, into the range.
                falls = [self.kernels.laws.fall(numbers, path, float(model.direction), *x) for x in leg.ends]
                inward = model.direction * (1 if leg.end[0] == self.engine.T_h else -1) * self.engine.span
                margins += [math.tanh(inward * fall) for fall in falls]
            elif leg.path.holds not in ("T", "V"):
                turn = self.reaching.turning_temperature(numbers, path, *leg.start, leg.end[1])
                level, end = 0.5 if math.isnan(turn) else self._level(turn), self._level(leg.end[0])
                # The length of an isochore that follows is one margin already.
                covered = following.path.holds == "V" and following.end[0]
                sides = {self.engine.T_c: end, self.engine.T_h: 1 - end}
                margins += [level, 1 - level, *(margin for T, margin in sides.items() if T != covered)]
        return np.array(margins)

    def closes(self, corners: Corners) -> bool:
        return abs(self._mismatch(self.drawn(corners))) < TIE

    def _mismatch(self, loop: Refined) -> float:
        return loop.legs[-1].end[0] / loop.legs[0].start[0] - 1

    def _level(self, T: float) -> float:
        return (T - self.engine.T_c) / (self.engine.T_h - self.engine.T_c)

    def _length(self, leg: LoopLeg, model: LoopLeg) -> float:
        if leg.path.holds != "V":
            return model.direction * (leg.end[1] - leg.start[1]) / self.engine.span
        level = self._level(leg.start[0])
        return 1 - level if leg.end[0] == self.engine.T_h else level


def shapes_of(loop: Loop) -> Iterator[LoopShape]:
    """The loop's own shape, and that in which each sawtooth has become the isotherm that it imitates."""
    yield _shape(loop.engine, loop.legs)
    smoothed = _without_teeth(loop.legs)
    if any(leg.teeth for leg in smoothed):
        yield _shape(loop.engine, smoothed)


def _shape(engine: Engine, given: Sequence[LoopLeg]) -> LoopShape:
    """Where a free leg happens to end at a temperature that a move can set, an isochore may open up."""
    settable = {getattr(engine, move.starts_at) for move in engine.definitions if move.starts_at}
    legs = []
    for leg, following in zip(given, [*given[1:], given[0]], strict=True):
        legs.append(leg)
        if leg.path.holds not in ("T", "V") and following.path.holds != "V" and leg.end[0] in settable:
            legs.append(LoopLeg(CONTACT, leg.end, leg.end))
    first = 1 + max((number for number, leg in enumerate(legs) if leg.path.holds == "V"), default=-1)
    return LoopShape(engine, tuple(legs[first:] + legs[:first]))


def _without_teeth(legs: Sequence[LoopLeg]) -> list[LoopLeg]:
    """A tooth is a free leg and the isochore that undoes its change of temperature."""
    smoothed: list[LoopLeg] = []
    for leg in legs:
        last = smoothed[-1] if smoothed else leg
        if leg.path.holds == "V" and last.path.holds not in ("T", "V") and last.start[0] == leg.end[0]:
            smoothed[-1] = LoopLeg(Isothermal(), last.start, leg.end, teeth=last.path)
        else:
            smoothed.append(leg)
    joined = merged(smoothed)
    return list(from_coldest_corner(joined))


@lru_cache(maxsize=64)  # the optimiser asks for the score and the gaps of each point in turn
def _drawn(shape: LoopShape, corners: Corners) -> Refined:
    return _walked(shape, shape.completed(corners))


def _walked(shape: LoopShape, corners: Corners) -> Refined:
    engine, legs = shape.engine, []
    volumes = [float(engine.V_min * (1 - share) + engine.V_max * share) for share in corners]
    T = shape.legs[-1].end[0]
    if not shape.is_anchored:
        T, _ = float(engine.T_c + corners[-1] * (engine.T_h - engine.T_c)), volumes.pop()
    state = T, volumes[-1]
    for model in shape.legs:
        legs.append(_moved(shape, model, state, state[1] if model.path.holds == "V" else volumes.pop(0)))
        state = legs[-1].end
    return Refined(engine, tuple(legs))


def _moved(shape: LoopShape, model: LoopLeg, start: tuple[float, float], V: float) -> LoopLeg:
    """The leg from `start` to volume V."""
    engine, kernels, T = shape.engine, shape.kernels, model.end[0]
    numbers, is_free = kernels.numbers, model.path.holds not in ("T", "V")
    heat_in = heat_out = free = 0.0
    if model.path.holds != "V":
        path, T_start = engine.paths.index(model.path), start[0] if is_free else T
        T, heat_in, heat_out = kernels.strokes.follow(numbers, path, T_start, start[1], V, 0.0, math.inf)
    gained = kernels.laws.energy(numbers, T, V) - kernels.laws.energy(numbers, *start)
    heat = gained if model.path.holds == "V" else heat_in - heat_out
    if model.teeth:
        path = engine.paths.index(model.teeth)
        free = shape.reaching.heat_of_teeth(numbers, path, float(model.direction), T, start[1], V)
    # A contact's heat counts by its reservoir and not by its sign, to be smooth as a length passes zero.
    hot = heat_in if is_free else max(free, 0.0) + (heat - free) * (T == engine.T_h)
    if model.path.holds == "V":
        heat_in = hot
    elif model.teeth:
        heat_in = max(free, 0.0) + max(heat - free, 0.0)
    flows = Flows(heat - gained, heat_in, 0.0, hot, heat - hot)
    return LoopLeg(model.path, start, (T, V), flows, teeth=model.teeth)
