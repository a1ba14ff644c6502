"""What an agent has learned of an engine: where each move that it tried led, at what gain and cost."""

from collections import defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np

from discovery.agents.tables import grown
from discovery.kernels import kernel

UNTRIED, CLAIMED = -1, -2  # in place of a move's target
ROUNDED_BITS = 16  # of a reading's 52: a state that comes back differs by rounding errors

# The way to a state: the state and move before it, the moves since the start, and how often they changed.
ARRIVAL = np.dtype([(name, np.int32) for name in ("source", "move", "depth", "turns")])


class Graph(NamedTuple):
    """Where each move leads, and its gain and cost."""

    targets: np.ndarray
    terms: tuple[np.ndarray, np.ndarray]


class Chart:
    """Each state's reading in `states`, the way to it in `arrivals`, and its moves' `targets` and `flows`.

    States are numbered from 0 at the start, and the arrays have spare rows after `size`.
    An edge is a move in a state, and is numbered state * moves + move.
    """

    def __init__(self, start: np.ndarray, moves: int) -> None:
        self._numbers: dict[bytes, int] = defaultdict(count().__next__)
        self.states, self.arrivals = np.array([start], float), np.array([(0, -1, 0, 0)], ARRIVAL)
        self.targets, self.flows = np.full((1, moves), UNTRIED, np.int32), np.zeros((1, moves, 2))
        self._number(self.states)

    @property
    def size(self) -> int:
        return len(self._numbers)

    @property
    def is_whole(self) -> bool:
        return bool((self.targets[: self.size] >= 0).all())

    def frontier(self, random: np.random.Generator) -> np.ndarray:
        """The untried edges. Good cycles have few legs, so those after fewest changes of move go first."""
        _find_ways(self.targets[: self.size], self.arrivals)
        edges = random.permutation(np.flatnonzero(self.targets[: self.size] < 0))
        states, moves = np.divmod(edges, self.targets.shape[1])
        turns = self.arrivals["turns"][states] + (moves != self.arrivals["move"][states])
        return edges[np.argsort(turns.astype(np.int16), kind="stable")]

    def ways_along(self, edges: np.ndarray) -> np.ndarray:
        """For each edge a column of moves: those from the start to it, its own, and then UNTRIED."""
        states, moves = np.divmod(edges, self.targets.shape[1])
        ways = np.full((self.arrivals["depth"][states].max() + 1, len(edges)), UNTRIED, np.int8)
        _retrace(self.arrivals, states, moves, ways)
        return ways

    def add(
        self, states: np.ndarray, moves: np.ndarray, readings: np.ndarray, flows: np.ndarray
    ) -> np.ndarray:
        """Note each move's reading and its row of gain and cost. Returns the states that they lead to."""
        known, targets = self.size, self._number(readings)
        self.targets[states, moves], self.flows[states, moves] = targets, flows
        self.states[targets[targets >= known]] = readings[targets >= known]
        return targets

    def graph(self) -> Graph:
        """With each untried move as one that does nothing."""
        targets, flows = self.targets[: self.size], self.flows[: self.size]
        stay = np.arange(self.size, dtype=np.int32)[:, None]
        return Graph(np.where(targets < 0, stay, targets), (flows[..., 0].copy(), flows[..., 1].copy()))

    def route(self, loop: np.ndarray) -> dict[str, np.ndarray]:
        """The states of a loop of edges and of the way to it, with the move in each."""
        _find_ways(self.targets[: self.size], self.arrivals)
        states, moves = np.divmod(loop, self.targets.shape[1])
        planned = dict(zip(states.tolist(), moves.tolist(), strict=True))
        state = states[self.arrivals["depth"][states].argmin()]
        while state:
            state, move, _, _ = self.arrivals[state].item()
            planned[state] = move
        return {"states": self.states[list(planned)], "actions": np.array(list(planned.values()))}

    def _number(self, readings: np.ndarray) -> np.ndarray:
        """The state of each row of readings. A new state gets the next number."""
        bits = (np.ascontiguousarray(readings).view(np.int64) + 2 ** (ROUNDED_BITS - 1)) >> ROUNDED_BITS
        keys = bits.view(f"V{bits.shape[1] * 8}").ravel().tolist()
        numbers = np.fromiter(map(self._numbers.__getitem__, keys), int, len(keys))
        if self.size > len(self.states):
            rows = 2 * self.size
            self.states, self.arrivals = grown(self.states, rows), grown(self.arrivals, rows)
            self.targets, self.flows = grown(self.targets, rows, UNTRIED), grown(self.flows, rows)
        return numbers


@kernel
def _find_ways(targets: np.ndarray, arrivals: np.ndarray) -> None:
    """Fill in `arrivals` by a breadth-first search in which a whole run of one move counts as one step."""
    is_reached, queue, queued = np.zeros(len(targets), np.bool_), np.zeros(len(targets), np.int32), 1
    is_reached[0] = True
    for corner in queue:
        for move in range(targets.shape[1]):
            source, target = corner, targets[corner, move]
            while target >= 0 and not is_reached[target]:
                is_reached[target], queue[queued], queued = True, target, queued + 1
                arrival = arrivals[target]
                arrival.source, arrival.move = source, move
                arrival.depth, arrival.turns = arrivals[source].depth + 1, arrivals[corner].turns + 1
                source, target = target, targets[target, move]


@kernel
def _retrace(arrivals: np.ndarray, states: np.ndarray, moves: np.ndarray, ways: np.ndarray) -> None:
    """Write each column of `ways` backwards, from a move in a state to the start."""
    for column, state in enumerate(states):
        move = moves[column]
        for step in range(arrivals[state].depth, -1, -1):
            ways[step, column] = move
            state, move = arrivals[state].source, arrivals[state].move
