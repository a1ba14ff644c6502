"""What an agent has learned of an engine: where each move that it tried led, at what gain and cost."""

from collections import defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np

from discovery.kernels import kernel

UNTRIED, CLAIMED = -1, -2  # in place of a move's target
ROUNDED_BITS = 16  # of a reading's 52: a state that comes back differs by rounding errors

# The way to a state: the state and move before it, the moves since the start, and how often they changed.
ARRIVAL = np.dtype([("source", int), ("move", int), ("depth", int), ("turns", int)])


class Graph(NamedTuple):
    """Where each move leads, and its gain and cost."""

    targets: np.ndarray
    terms: tuple[np.ndarray, np.ndarray]


class Chart:
    """Arrays have a row for each state, from 0 at the start, and spare rows after `size`.

    An edge is numbered state * moves + move.
    """

    def __init__(self, start: np.ndarray, moves: int) -> None:
        self._numbers: dict[bytes, int] = defaultdict(count().__next__)
        self.states, self.arrivals = np.array([start], float), np.array([(0, -1, 0, 0)], ARRIVAL)
        self.targets, self.flows = np.full((1, moves), UNTRIED), np.zeros((1, moves, 2))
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

    def ways_to(self, states: np.ndarray) -> np.ndarray:
        """A column of moves from the start to each state. Shorter ones end in UNTRIED, and so do all."""
        ways = np.full((self.arrivals["depth"][states].max() + 1, len(states)), UNTRIED)
        columns = np.arange(len(states))
        while len(columns := columns[states > 0]):
            arrivals = self.arrivals[states[states > 0]]
            ways[arrivals["depth"] - 1, columns], states = arrivals["move"], arrivals["source"]
        return ways

    def add(self, states: np.ndarray, moves: np.ndarray, readings: np.ndarray, flows: np.ndarray) -> None:
        """Note the reading after each of these moves, and a row of its gain and cost."""
        known, targets = self.size, self._number(readings)
        self.targets[states, moves], self.flows[states, moves] = targets, flows
        self.states[targets[targets >= known]] = readings[targets >= known]

    def graph(self) -> Graph:
        """With each untried move as one that does nothing."""
        targets, flows, stay = (
            self.targets[: self.size],
            self.flows[: self.size],
            np.arange(self.size)[:, None],
        )
        return Graph(
            np.where(targets < 0, stay, targets).astype(np.int32),
            (flows[..., 0].copy(), flows[..., 1].copy()),
        )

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
        bits = (np.ascontiguousarray(readings).view(np.int64) + 2 ** (ROUNDED_BITS - 1)) >> ROUNDED_BITS
        keys = bits.view(f"V{bits.shape[1] * 8}").ravel().tolist()
        numbers = np.fromiter(map(self._numbers.__getitem__, keys), int, len(keys))
        if self.size > len(self.states):
            for name, blank in (("states", 0), ("arrivals", 0), ("targets", UNTRIED), ("flows", 0)):
                old = getattr(self, name)
                setattr(
                    self, name, np.concatenate([old, np.full((self.size, *old.shape[1:]), blank, old.dtype)])
                )
        return numbers


@kernel
def _find_ways(targets: np.ndarray, arrivals: np.ndarray) -> None:
    """A breadth-first search in which a whole run of one move counts as one step."""
    is_reached, queue, queued = np.zeros(len(targets), np.bool_), np.zeros(len(targets), np.int64), 1
    is_reached[0] = True
    for corner in queue:
        for move in range(targets.shape[1]):
            source, target = corner, targets[corner, move]
            while target >= 0 and not is_reached[target]:
                arrival, is_reached[target], queue[queued], queued = (
                    arrivals[target],
                    True,
                    target,
                    queued + 1,
                )
                arrival.source, arrival.move = source, move
                arrival.depth, arrival.turns = arrivals[source].depth + 1, arrivals[corner].turns + 1
                source, target = target, targets[target, move]
