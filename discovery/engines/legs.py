"""The legs that a run of moves draws, and the samples along each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cycles.processes import Path
from discovery.engines.compiling import compiled, touched_by
from discovery.engines.fluid_states import states_of
from discovery.engines.goals import Flows
from discovery.engines.model import Engine
from discovery.engines.moves import CONTACT, Move, Oblique

Action = tuple[int, float]  # the number of a move, and its size in m^3
Point = tuple[float, float]  # T and V

SAMPLES_PER_STEP = 8
FEWEST_SAMPLES = 40  # however short a leg is, so that it can be fitted blind
MOST_SAMPLES = 4000


class Piece(NamedTuple):
    """One straight stroke of a timed engine. `touches` is one of the contacts that `timing` numbers."""

    touches: int
    start: Point
    end: Point
    duration: float

    def heat_needed(self, engine: Engine) -> float:
        """The rate of heat from a reservoir, taken off the middle, where one that changes sign may be 0."""
        kernels = compiled(engine)
        *_, heat, leak = kernels.stepping.element(kernels.numbers, *self.start, *self.end, 0.3)
        return heat + leak

    def samples(self, engine: Engine, count: int) -> np.ndarray:
        """Rows of V, P, T and the time since its start."""
        rows, kernels = np.empty((count + 1, 4)), compiled(engine)
        rows[[0, -1], 2::-2] = self.start, self.end
        kernels.stepping.sample_stroke(kernels.numbers, self.touches, rows)
        is_paced = 0 < rows[-1, 3] < np.inf  # and otherwise the piston keeps one speed
        shares = rows[:, 3] / rows[-1, 3] if is_paced else np.linspace(0, 1, count + 1)
        rows[:, 3] = self.duration * shares
        return rows


@dataclass(frozen=True)
class LoopLeg:
    """One path from `start` to `end`, each (T, V), over `steps` moves. A timed leg keeps its `pieces`.

    An isotherm with `teeth` is the limit of ever shorter strokes along that path, each undone by an isochore.
    """

    path: Path
    start: Point
    end: Point
    flows: Flows = Flows()  # noqa: RUF009
    steps: int = 1
    pieces: tuple[Piece, ...] = ()
    teeth: Path | None = None

    ends = property(lambda self: (self.start, self.end))
    work = property(lambda self: self.flows.work, doc="In J.")
    heat_in = property(lambda self: self.flows.heat_in, doc="In J.")
    duration = property(lambda self: self.flows.duration, doc="In s.")

    @property
    def direction(self) -> int:
        """The sign of dV, or of dT at fixed volume."""
        return int(np.sign(self.end[1] - self.start[1] or self.end[0] - self.start[0]))

    @property
    def process(self) -> str:
        if isinstance(self.path, Oblique):
            return f"{'hot' if abs(self.flows.heat_hot) > abs(self.flows.heat_cold) else 'cold'} contact"
        return "sawtooth" if self.teeth else self.path.name

    @property
    def kind(self) -> tuple[object, ...]:
        """The same for two legs that would be one if they met."""
        return self.path, self.teeth, self.process, self.path.holds == "V" or self.direction, self.rises

    @property
    def rises(self) -> bool:
        """Whether it heats at fixed volume."""
        return self.path.holds == "V" and self.end[0] > self.start[0]

    def samples(self, engine: Engine) -> np.ndarray:
        """Rows of V, P and T, and of time if the engine is timed, from the leg's start to its end."""
        per_step = max(SAMPLES_PER_STEP, -(-FEWEST_SAMPLES // self.steps))
        if self.pieces:
            count = max(1, min(per_step, MOST_SAMPLES // self.steps))
            parts = [piece.samples(engine, count) for piece in self.pieces]
            rows = np.vstack([parts[0][:1], *(part[1:] for part in parts)])
            rows[1:, 3] = np.cumsum([np.diff(part[:, 3]) for part in parts])
            return rows
        T, V = np.linspace(self.start, self.end, min(per_step * self.steps, MOST_SAMPLES) + 1).T
        if engine.substance.is_tabulated:
            entropy = states_of(engine, "T", *self.start)["S"]
            name, values = ("S", entropy) if self.path.holds == "S" else ("T", T)
            found = states_of(engine, name, values, V)
            return np.column_stack([V, found["P"], found["T"]])
        rows, kernels = np.column_stack([V, np.empty_like(V), T]), compiled(engine)
        kernels.strokes.sample_path(kernels.numbers, engine.paths.index(self.path), rows)
        return np.column_stack([rows, np.zeros(len(rows))]) if engine.is_timed else rows

    def to_json(self) -> dict[str, Any]:
        start, end = ({"T": T, "V": V} for T, V in (self.start, self.end))
        ends = {"process": self.process, "start": start, "end": end}
        return ends | self.flows._asdict() | {"steps": self.steps}


def added(flows: Iterable[Sequence[float]]) -> Flows:
    return Flows(*map(sum, zip(*flows, strict=True)))


def legs_along(engine: Engine, start: Point, strokes: Iterable[Action]) -> list[LoopLeg]:
    """The legs that the strokes draw, void moves left out."""
    legs: list[LoopLeg] = []
    for move, size in strokes:
        legs += _legs_of_move(engine, legs[-1].end if legs else start, move, size)
    return merged(legs)


def _legs_of_move(engine: Engine, start: Point, number: int, size: float) -> Iterator[LoopLeg]:
    kernels, move = compiled(engine), engine.definitions[number]
    outcome, numbers = kernels.physics.outcome, kernels.numbers
    T, V, flows = outcome(numbers, *start, number, size)
    if (T, V) == start:
        return
    if engine.is_timed:
        yield _timed_leg(engine, move, start, (T, V), Flows(*flows))
        return
    # A stroke of no length is the change of temperature with which a contact begins.
    for path, length in [(CONTACT, 0.0)] * bool(move.starts_at) + [(move.path, size)]:
        T, V, flows = outcome(numbers, *start, number, length)
        if start != (T, V):
            yield LoopLeg(path, start, (T, V), Flows(*flows))
            start = T, V


def _timed_leg(engine: Engine, move: Move, start: Point, end: Point, flows: Flows) -> LoopLeg:
    """One straight stroke. It is called by what it is: an adiabat if no heat flows, and else in contact."""
    path, piece = move.path, Piece(touched_by(engine, move), start, end, flows.duration)
    if not move.reservoir:
        path = Oblique() if piece.heat_needed(engine) else engine.insulated
    return LoopLeg(path, start, end, flows, 1, (piece,))


def drawable(engine: Engine, legs: Iterable[LoopLeg]) -> list[tuple[str, np.ndarray, np.ndarray]]:
    """Each leg as (process, V, P), which is what `cycles.diagrams.draw_legs` takes."""
    paths = ((leg.process, leg.samples(engine)) for leg in legs)
    return [(process, rows[:, 0], engine.substance.coordinate.sign * rows[:, 1]) for process, rows in paths]


def merged(legs: Sequence[LoopLeg]) -> list[LoopLeg]:
    """Neighbours that go the same way along one path, as one leg."""
    joined = list(legs[:1])
    for leg in legs[1:]:
        last = joined[-1]
        if leg.kind == last.kind:
            sums = added([last.flows, leg.flows]), last.steps + leg.steps, last.pieces + leg.pieces
            joined[-1] = LoopLeg(leg.path, last.start, leg.end, *sums, leg.teeth)
        else:
            joined.append(leg)
    return joined
