"""The path that a run of moves takes: its legs, and the trace that sensors would record."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from cycles.processes import Path
from cycles.trace import Trace
from discovery.engines.compiling import compiled
from discovery.engines.goals import EFFICIENCY
from discovery.engines.model import Engine
from discovery.engines.moves import CONTACT, MOVES

Action = tuple[int, float]  # the number of a move, and its size in m^3

SAMPLES_PER_STEP = 8
FEWEST_SAMPLES = 40  # however short a leg is, so that it can be fitted blind
MOST_SAMPLES = 4000
_TOTALS = ("work", "heat_in", "steps")


@dataclass(frozen=True)
class LoopLeg:
    """One path from `start` to `end`, each (T, V), over `steps` moves. Energies are in J."""

    path: Path
    start: tuple[float, float]
    end: tuple[float, float]
    work: float
    heat_in: float
    steps: int = 1

    @property
    def direction(self) -> int:
        """The sign of dV, or of dT at fixed volume."""
        return int(np.sign(self.end[1] - self.start[1] or self.end[0] - self.start[0]))

    @property
    def process(self) -> str:
        return self.path.name

    def samples(self, engine: Engine) -> np.ndarray:
        """Rows of V, P and T, from the leg's start to its end."""
        per_step = max(SAMPLES_PER_STEP, -(-FEWEST_SAMPLES // self.steps))
        T, V = np.linspace(self.start, self.end, min(per_step * self.steps, MOST_SAMPLES) + 1).T
        rows, kernels = np.column_stack([V, np.empty_like(V), T]), compiled(engine)
        kernels.physics.sample_path(kernels.numbers, engine.paths.index(self.path), rows)
        return rows

    def to_json(self) -> dict[str, Any]:
        start, end = ({"T": T, "V": V} for T, V in (self.start, self.end))
        totals = {name: getattr(self, name) for name in _TOTALS}
        return {"process": self.process, "start": start, "end": end, **totals}


class Totals:
    """What the legs of one closed loop add up to."""

    if TYPE_CHECKING:

        @property
        def legs(self) -> tuple[LoopLeg, ...]: ...

    @property
    def work(self) -> float:
        """Done by the gas, in J."""
        return sum(leg.work for leg in self.legs)

    @property
    def heat_in(self) -> float:
        """The integral of max(dQ, 0), in J."""
        return sum(leg.heat_in for leg in self.legs)

    @property
    def efficiency(self) -> float:
        return EFFICIENCY.score(self)


@dataclass(frozen=True)
class Loop(Totals):
    """Strokes that bring an engine from the state `start`, (T in K, V in m^3), back to it.

    `work` and `heat_in` are in J for one turn. `seed` draws the sensor noise of `trace`.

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
        legs = legs_along(self.engine, self.start, self.strokes)
        return from_coldest_corner(_merged([legs[-1], legs[0]]) + legs[1:-1] if len(legs) > 1 else legs)

    @property
    def moves(self) -> tuple[str, ...]:
        return tuple(self.engine.moves[move] for move, _ in self.strokes)

    @property
    def work_per_step(self) -> float:
        return self.work / len(self.strokes)

    @cached_property
    def trace(self) -> Trace:
        """One loop that ends on its first sample, with each corner once, and the engine's noise."""
        paths = [leg.samples(self.engine)[:-1] for leg in self.legs]
        samples = np.vstack([*paths, paths[0][:1]])
        samples *= np.random.default_rng(self.seed).normal(1, self.engine.noise, samples.shape)
        return Trace(*samples.T.copy())


def legs_along(engine: Engine, start: tuple[float, float], strokes: Iterable[Action]) -> list[LoopLeg]:
    """The legs that the strokes draw, void moves left out."""
    step, numbers, legs = compiled(engine).physics.step, compiled(engine).numbers, []
    for move, size in strokes:
        if step(numbers, *start, move, size)[:2] == start:
            continue
        # A stroke of no length is the change of temperature with which a contact begins.
        contact = [(CONTACT, 0.0)] if MOVES[engine.moves[move]].starts_at else []
        for path, length in [*contact, (engine.move_paths[move], size)]:
            T, V, work, heat_in, _ = step(numbers, *start, move, length)
            if start != (T, V):
                legs.append(LoopLeg(path, start, (T, V), work, heat_in))
                start = T, V
    return _merged(legs)


def from_coldest_corner(legs: Sequence[LoopLeg]) -> tuple[LoopLeg, ...]:
    """A loop's legs, starting at its coldest corner, and of several that of largest volume."""
    first = min(range(len(legs)), key=lambda i: (round(legs[i].start[0], 4), -legs[i].start[1]), default=0)
    return (*legs[first:], *legs[:first])


def drawable(engine: Engine, legs: Iterable[LoopLeg]) -> list[tuple[str, np.ndarray, np.ndarray]]:
    """Each leg as (process, V, P), which is what `cycles.diagrams.draw_legs` takes."""
    return [(leg.process, *leg.samples(engine).T[:2]) for leg in legs]  # type: ignore[misc]


def _merged(legs: Sequence[LoopLeg]) -> list[LoopLeg]:
    merged = list(legs[:1])
    for leg in legs[1:]:
        last = merged[-1]
        if (leg.path, leg.direction) == (last.path, last.direction):
            totals = {name: getattr(last, name) + getattr(leg, name) for name in _TOTALS}
            merged[-1] = replace(last, end=leg.end, **totals)
        else:
            merged.append(leg)
    return merged
