"""Kernels: networks driving an engine. They are bound to one engine's kernels and one network's."""

import numpy as np

from discovery.agents.genetic import network
from discovery.agents.genetic.genomes import mutate
from discovery.engines import goals, physics, rewards
from discovery.engines.goals import FlowTuple

STUCK = -1.0  # the score of a network that closes no loop, and the lowest there is
MEMORY_BITS = 12  # of the number of the row in which a step is kept
MEMORY_COLUMNS = 11  # a step's T, V, move and size, and the T, V and five flows that came of it
_MIXER = 0x61C8864680B583EB  # Knuth's multiplicative hash
NICHE_PARTS = 50  # of the span of volumes


def score_share(
    numbers: np.ndarray,
    rigs: np.ndarray,
    pool: np.ndarray,
    noise: np.ndarray,
    weights: np.ndarray,
    signals: np.ndarray,
    path: np.ndarray,
    memory: np.ndarray,
    jobs: np.ndarray,
    scores: np.ndarray,
    niches: np.ndarray,
    steps: np.ndarray,
) -> None:
    """Do a run of `engine_scorer.JOB`s, and write each member's score, niche and steps.

    `rigs` holds one record, made by `engine_scorer._rig`. `weights`, `signals`, `path` and `memory` are the
    thread's own, and `path` has a column of `rewards.Ledger` for each step.
    Two threads may both write one parent's row of the pool, but they write the same bits.
    """
    rig, row = rigs[0], -1
    for place in range(len(jobs)):
        job = jobs[place]
        if job.row != row and job.row != job.source:
            mutate(pool[job.source], job.parent_gene, noise, pool[job.row])
        row = job.row
        if job.member >= 0:
            mutate(pool[row], job.gene, noise, weights)
            scores[job.member], first, last = roll_out(numbers, rig, weights, signals, path, memory)
            niches[job.member], steps[job.member] = niche(rig, path[1, first : last + 1]), last


def roll_out(
    numbers: np.ndarray,
    rig: np.record,
    weights: np.ndarray,
    signals: np.ndarray,
    path: np.ndarray,
    memory: np.ndarray,
) -> tuple[float, int, int]:
    """The score, with the first and last step of the path that earned it.

    The score is the goal's ratio between the first two visits to one state. With a heat budget, where no
    state comes twice unless the engine is stuck, it is the work that was paid.
    """
    features, outputs = signals[: rig.inputs], signals[rig.inputs :]
    state, paid = (rig.start[0], rig.start[1], 0.0, 0.0), 0.0
    path[0, 0], path[1, 0], path[2, 0], path[3, 0] = state
    for now in range(1, rig.steps + 1):
        observation = (state[0], state[1], rig.budget - state[2], state[3])
        for place in range(rig.inputs):
            features[place] = (observation[place] - rig.centre[place]) / rig.radius[place]
        network.forward(weights, features, outputs)
        move, size = largest(outputs, 0, rig.moves), chosen_size(rig, outputs)
        T, V, flows = recalled_step(numbers, memory, state[0], state[1], move, size)
        state, reward = rewards.enter(numbers, state, T, V, flows)
        path[0, now], path[1, now], path[2, now], path[3, now] = state
        paid += reward
        for then in range(now - 1 if rig.budget else 0, now):
            if physics.same_state(path[0, then], path[1, then], state[0], state[1]):
                if rig.budget:
                    return paid, 0, now
                cost, gain = state[2] - path[2, then], state[3] - path[3, then]
                if goals.counts(numbers, cost):
                    return max(gain / cost, STUCK), then, now
                return STUCK, 0, now
    return paid if rig.budget else STUCK, 0, rig.steps


def recalled_step(
    numbers: np.ndarray, memory: np.ndarray, T: float, V: float, move: int, size: float
) -> tuple[float, float, FlowTuple]:
    """What `physics.outcome` gives, cached in `memory` because relatives mostly make the same steps."""
    bits = np.float64(T).view(np.int64) + (np.float64(V + size).view(np.int64) >> 3) + move
    row = (bits * _MIXER >> 64 - MEMORY_BITS) & (2**MEMORY_BITS - 1)
    if not (
        memory[row, 0] == T and memory[row, 1] == V and memory[row, 2] == move and memory[row, 3] == size
    ):
        memory[row, 0], memory[row, 1], memory[row, 2], memory[row, 3] = T, V, move, size
        memory[row, 4], memory[row, 5], flows = physics.outcome(numbers, T, V, move, size)
        memory[row, 6], memory[row, 7], memory[row, 8], memory[row, 9], memory[row, 10] = flows
    flows = memory[row, 6], memory[row, 7], memory[row, 8], memory[row, 9], memory[row, 10]
    return memory[row, 4], memory[row, 5], flows


def chosen_size(rig: np.record, outputs: np.ndarray) -> float:
    """The step in m^3, exactly as `spaces.decoder` reads it from the outputs after the moves."""
    if rig.choices == 0:
        return min(max(rig.span / 2 + rig.span / 2 * outputs[rig.moves], 0.0), rig.span)
    return rig.sizes[largest(outputs, rig.moves, rig.outputs) - rig.moves]


def largest(outputs: np.ndarray, start: int, stop: int) -> int:
    best = start
    for place in range(start + 1, stop):
        if outputs[place] > outputs[best]:
            best = place
    return best


def niche(rig: np.record, volumes: np.ndarray) -> int:
    """A number for the pair of volumes, on a coarse grid, between which a path runs."""
    low = high = volumes[0]
    for V in volumes:
        low, high = min(low, V), max(high, V)
    grid = NICHE_PARTS / rig.span
    return round((rig.start[1] - low) * grid) * (NICHE_PARTS + 1) + round((rig.start[1] - high) * grid)
