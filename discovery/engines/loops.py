"""The closed loop that a run of moves makes, its scores, and the trace that sensors would record."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from cycles.trace import Trace
from discovery.engines.goals import COOLING, EFFICIENCY, POWER, Flows, Goal
from discovery.engines.legs import Action, LoopLeg, added, drawable, legs_along, merged
from discovery.engines.model import Engine

__all__ = ["Action", "Loop", "Totals", "drawable", "from_coldest_corner", "trace_of"]


class Totals:
    """What the legs of one closed loop add up to. Energies are in J for one turn."""

    if TYPE_CHECKING:

        @property
        def legs(self) -> tuple[LoopLeg, ...]: ...

        @property
        def engine(self) -> Engine: ...

    @cached_property
    def flows(self) -> Flows:
        return added(leg.flows for leg in self.legs)

    @property
    def proportions(self) -> Flows:
        """Flows whose ratios are the loop's. They differ from `flows` only if it has shrunk to nothing."""
        return self.flows

    work = property(lambda self: self.flows.work, doc="Done by the gas, less friction.")
    heat_in = property(lambda self: self.flows.heat_in, doc="The integral of max(dQ, 0), and the bypass.")
    heat_hot = property(lambda self: self.flows.heat_hot, doc="The net heat from the hot reservoir.")
    heat_cold = property(lambda self: self.flows.heat_cold, doc="The net heat from the cold reservoir.")
    duration = property(lambda self: self.flows.duration, doc="In s, and 0 if nothing takes time.")

    @property
    def score(self) -> float:
        """The value of the engine's goal."""
        return self.engine.goal.score(self.proportions)

    @property
    def efficiency(self) -> float:
        """W/Q_in, which is negative for a refrigerator."""
        return EFFICIENCY.score(self.proportions)

    @property
    def period(self) -> float | None:
        """In s, if the engine is timed."""
        return self.duration if self.proportions.duration else None

    @property
    def power(self) -> float | None:
        """In W, if the engine is timed."""
        return self._score_by(POWER)

    @property
    def cop_cooling(self) -> float | None:
        """The net heat from the cold reservoir over the work put in, if the loop takes work."""
        return self._score_by(COOLING)

    def _score_by(self, goal: Goal) -> float | None:
        return goal.score(self.proportions) if goal.terms(self.proportions)[1] > 0 else None


@dataclass(frozen=True)
class Loop(Totals):
    """Strokes that bring an engine from the state `start`, (T in K, V in m^3), back to it.

    `work` and `heat_in` are in J for one turn, and `score` is the value of the engine's goal.
    `seed` draws the sensor noise of `trace`.

    >>> import discovery
    >>> [leg.process for leg in discovery.optimum("otto").loop.legs]
    ['adiabatic', 'isochoric', 'adiabatic', 'isochoric']
    """

    engine: Engine = field(repr=False)
    start: tuple[float, float]
    strokes: tuple[Action, ...] = field(repr=False)
    seed: int = 0

    @cached_property
    def legs(self) -> tuple[LoopLeg, ...]:
        return from_coldest_corner(legs_along(self.engine, self.start, self.strokes))

    @property
    def moves(self) -> tuple[str, ...]:
        return tuple(self.engine.moves[move] for move, _ in self.strokes)

    @property
    def work_per_step(self) -> float:
        return self.work / len(self.strokes)

    @cached_property
    def trace(self) -> Trace:
        """One loop that ends on its first sample, with each corner once, and the engine's noise."""
        return trace_of(self.engine, self.legs, self.seed)


def trace_of(engine: Engine, legs: Sequence[LoopLeg], seed: int = 0) -> Trace:
    """V, P and T round a loop, and the time if the engine is timed."""
    paths = [leg.samples(engine) for leg in legs]
    samples = np.vstack([*(path[:-1, :3] for path in paths), paths[0][:1, :3]])
    samples *= np.random.default_rng(seed).normal(1, engine.noise, samples.shape)
    if not engine.is_timed:
        return Trace(*samples.T.copy())
    time = np.cumsum(np.concatenate([[0], *(np.diff(path[:, 3]) for path in paths)]))
    return Trace(*np.column_stack([samples, time]).T.copy())


def from_coldest_corner(legs: Sequence[LoopLeg]) -> tuple[LoopLeg, ...]:
    """A loop's legs, starting at its coldest corner, and of several that of largest volume."""
    legs = [*merged([legs[-1], legs[0]]), *legs[1:-1]] if len(legs) > 1 else legs
    first = min(range(len(legs)), key=lambda i: (round(legs[i].start[0], 4), -legs[i].start[1]), default=0)
    return (*legs[first:], *legs[:first])
