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
    """Each lane walks to one of the edges, takes it, and roams on. Returns their steps, up to `limit`."""
    lanes = np.arange(envs.num_envs)
    sources, last_moves = np.divmod(edges, chart.targets.shape[1])
    ways = chart.ways_to(sources)
    ways[chart.arrivals["depth"][sources], lanes] = last_moves
    chart.targets[sources, last_moves] = CLAIMED
    envs.reset()
    states, moves, free = np.zeros(len(lanes), int), np.zeros(len(lanes), int), np.full(len(lanes), UNTRIED)
    for step in range(limit):
        planned = ways[step] if step < len(ways) else free
        _choose(
            chart.targets, states, planned, random.integers(chart.targets.shape[1], size=len(lanes)), moves
        )
        readings, _, _, _, info = envs.step(moves)
        new = np.flatnonzero(chart.targets[states, moves] < 0)
        if len(new):
            chart.add(states[new], moves[new], readings[new], np.column_stack(goal.terms(info))[new])
        states = chart.targets[states, moves]
        if step >= len(ways) and len(new) <= LEAST_YIELD * len(lanes):
            break
    return step + 1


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
