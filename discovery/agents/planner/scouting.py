"""Episodes that go out to the moves that a chart lacks, and try them."""

import numpy as np
from gymnasium.vector import VectorEnv

from discovery.agents.planner.chart import CLAIMED, UNTRIED, Chart
from discovery.engines.goals import Goal
from discovery.kernels import kernel

LEAST_YIELD = 0.02  # of the lanes: when fewer find an untried move, it is better to set out again


def scout(
    chart: Chart, envs: VectorEnv, edges: np.ndarray, goal: Goal, random: np.random.Generator, limit: int
) -> int:
    """Each lane of `envs` walks to one of the edges, takes it, and roams on.

    Returns the steps that a lane took, which are at most `limit`.
    """
    lanes, ways = len(edges), chart.ways_along(edges)
    chart.targets.flat[edges] = CLAIMED
    envs.reset()
    states, moves, free = np.zeros(lanes, int), np.zeros(lanes, int), np.full(lanes, UNTRIED, ways.dtype)
    for step in range(limit):
        draws = random.integers(chart.targets.shape[1], size=lanes)
        _choose(chart.targets, states, ways[step] if step < len(ways) else free, draws, moves)
        readings, _, _, _, info = envs.step(moves)
        if len(new := _follow(chart.targets, states, moves)):
            flows = np.column_stack([term[new] for term in goal.terms(info)])
            states[new] = chart.add(states[new], moves[new], readings[new], flows)
        if step >= len(ways) and len(new) <= LEAST_YIELD * lanes:
            break
    return step + 1


@kernel
def _follow(targets: np.ndarray, states: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Move on the state of each lane whose move is charted, and return the other lanes."""
    others, count = np.empty(len(states), np.int64), 0
    for lane, state in enumerate(states):
        if targets[state, moves[lane]] >= 0:
            states[lane] = targets[state, moves[lane]]
        else:
            others[count], count = lane, count + 1
    return others[:count]


@kernel
def _choose(
    targets: np.ndarray, states: np.ndarray, planned: np.ndarray, draws: np.ndarray, moves: np.ndarray
) -> None:
    """The planned move; or an untried one, the last again if possible; or else the one drawn."""
    count = targets.shape[1]
    for lane, state in enumerate(states):
        if planned[lane] != UNTRIED:
            moves[lane] = planned[lane]
            continue
        if targets[state, moves[lane]] != UNTRIED:
            for move in range(draws[lane], draws[lane] + count + 1):
                moves[lane] = move % count
                if targets[state, moves[lane]] == UNTRIED:
                    break
        if targets[state, moves[lane]] == UNTRIED:
            targets[state, moves[lane]] = CLAIMED  # so that another lane in this state takes another
