"""The graph of every state that an engine can reach from its start."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from cycles.errors import InputError
from cycles.substances import Substance
from discovery import engines
from discovery.engines import Engine, Loop
from discovery.engines.compiling import compiled
from discovery.howard import BestRatio, best_ratio
from discovery.optima.refined import TIE

if TYPE_CHECKING:
    import networkx

MAX_STATES = 2_000_000
MAX_NETWORKX_STATES = 200_000
MAX_INTEGRATED_STATES = 200_000
MAX_BRANCHING_STATES = 60_000  # with two free paths the states seldom end
FIXED_STEP_PARTS = 200
CHOSEN_STEP_PARTS = 80  # few enough for the loop to fit in an episode


@dataclass(frozen=True, eq=False)
class StateGraph:
    """Moves of one `size`. Each array has a row for each state, and state 0 is the start.

    `states` holds T and V. `targets` and each of `flows` have a column for each move,
    and an edge is numbered state * moves + move. A void move is an edge to its own state.
    The graph of the smallest step is whole, since a longer one ends where a run of those does.
    """

    engine: Engine
    size: float
    is_whole: bool
    states: np.ndarray
    targets: np.ndarray
    flows: dict[str, np.ndarray]

    work = property(lambda self: self.flows["work"])
    heat_in = property(lambda self: self.flows["heat_in"])

    @cached_property
    def terms(self) -> tuple[np.ndarray, np.ndarray]:
        """The gain and the cost of each edge, by the engine's goal."""
        return self.engine.goal.terms(self.flows)

    def solved(self) -> BestRatio:
        """The best cycle by the engine's goal."""
        return best_ratio(self.targets, *self.terms, self.engine.energy_scale)

    def loop(self, edges: np.ndarray) -> Loop:
        states, moves = np.divmod(edges, len(self.engine.moves))
        T, V = self.states[states[0]].tolist()
        return Loop(self.engine, (T, V), tuple((move, self.size) for move in moves.tolist()))


def state_graph(
    engine: str | os.PathLike[str] | Engine, *, gas: str | Substance | None = None, **settings: Any
) -> "networkx.MultiDiGraph":
    """Every state that an engine can reach, as a NetworkX graph. The arguments are those of `engine`.

    Nodes, from 0 at the start, have `T` (K) and `V` (m^3).
    Edges, keyed by move, have `work` and `heat_in` (J), `duration` (s) if the engine is timed,
    and `heat_cold` (J) if the goal is cooling.

    >>> len(state_graph("stirling", dV="0.4 L"))
    6
    """
    import networkx

    graph = whole_graph(engines.engine(engine, gas, **settings), MAX_NETWORKX_STATES)
    network = networkx.MultiDiGraph()
    network.add_nodes_from((state, {"T": T, "V": V}) for state, (T, V) in enumerate(graph.states.tolist()))
    for move, name in enumerate(graph.engine.moves):
        columns = (array[:, move].tolist() for array in (graph.targets, *graph.flows.values()))
        for state, (target, *flows) in enumerate(zip(*columns, strict=True)):
            if target != state:
                network.add_edge(state, target, name, **dict(zip(graph.flows, flows, strict=True)))
    return network


def whole_graph(engine: Engine, limit: int) -> StateGraph:
    graph = None if engine.is_timed and engine.lattice.states > limit else finest_graph(engine, limit)
    if not graph or not graph.is_whole or len(graph.states) > limit:
        raise InputError(f"{too_many_states(engine, limit)} This needs them all: use a larger, fixed dV.")
    return graph


def too_many_states(engine: Engine, limit: int = MAX_STATES) -> str:
    if not engine.sizes:
        return "This engine takes any step, so it has no end of states."
    size, limit = min(engine.sizes), affordable(engine, limit)
    return f"At dV = {size:g} m^3 this engine has more than the limit of {limit:,} states."


def finest_graph(engine: Engine, limit: int = MAX_STATES) -> StateGraph:
    """The whole graph if it has at most `limit` states, or else the better of two parts of it.

    In one the piston never turns back. The other has the loops of fewest legs, which a lossy piston may need.
    """
    if engine.is_timed:
        return cast(StateGraph, explored(engine, engine.sizes[0], engine.lattice.states, is_whole=True))
    part = partial_graph(engine, FIXED_STEP_PARTS if len(engine.sizes) == 1 else CHOSEN_STEP_PARTS)
    smallest, limit = min(engine.sizes, default=0), affordable(engine, limit)
    # Each volume that the part's step passes over has about as many states as those it visits.
    could_fit = len(part.states) * part.size / 2 <= limit * smallest
    if could_fit and (whole := explored(engine, smallest, limit, is_whole=True)):
        return whole
    turning = cast(StateGraph, explored(engine, part.size, MAX_INTEGRATED_STATES, is_whole=False))
    return turning if turning.solved().ratio > part.solved().ratio + TIE else part


def partial_graph(engine: Engine, parts: int, window: Sequence[float] = ()) -> StateGraph:
    """The states reached in steps of about span/parts, up to a bounded count.

    With one free path the piston never turns back on it, so at most four runs leave each volume, whatever K
    is. With more, the count is cut off. A `window` of two volumes stands in for the piston's limits.
    """
    size = (window[1] - window[0]) / parts if window else _coarse_size(engine, parts)
    limit = 2 * (parts + 2) ** 2 if _free_paths(engine) < 2 else MAX_BRANCHING_STATES
    return cast(StateGraph, explored(engine, size, limit, False, window, _free_paths(engine) > 1))


def _free_paths(engine: Engine) -> int:
    return len({move.path for move in engine.definitions if not move.starts_at})


def affordable(engine: Engine, limit: int) -> int:
    """A lossy stroke costs ten times as much where it must be integrated, and its states seldom end."""
    is_integrated = engine.has("loss") or (engine.K and engine.substance.adiabat is None)
    return min(limit, MAX_INTEGRATED_STATES) if is_integrated or _free_paths(engine) > 1 else limit


def _coarse_size(engine: Engine, parts: int) -> float:
    """A step that the engine can make up and that cuts the span into at most `parts`, evenly if it can."""
    if not engine.sizes:
        return engine.span / parts
    steps = engine.divisions
    strides = (steps // count for count in range(parts, parts // 2, -1) if steps % count == 0)
    return next(strides, -(-steps // parts)) * min(engine.sizes)


def explored(
    engine: Engine,
    size: float,
    limit: int,
    is_whole: bool,
    window: Sequence[float] = (),
    may_turn: bool = True,
) -> StateGraph | None:
    """The graph of moves of this size, or None if it `is_whole` and has more than `limit` states."""
    stepped = engine if engine.sizes else replace(engine, sizes=(size,))
    kernels = compiled(stepped)
    if window:
        kernels = replace(kernels, numbers=kernels.numbers.copy())
        kernels.numbers[["V_min", "V_max", "spacing"]] = (*window, size)
    found = kernels.explore(stepped, size, limit, is_whole, may_turn)
    return found and StateGraph(stepped if stepped.V_step else engine, size, is_whole, *found)
