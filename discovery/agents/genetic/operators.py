"""Kernels for `ask` and `tell`: selection, mutation and descent. `draws` are uniform on [0, 1)."""

import math

import numpy as np

from discovery.agents.genetic.genomes import SEEDS
from discovery.kernels import kernel


@kernel
def hold_tournaments(draws: np.ndarray, elites: int, winners: np.ndarray) -> None:
    """Fill `winners` with ranks. Each draw in a column picks an elite, and the best of those wins."""
    for place in range(len(winners)):
        lowest = 1.0
        for row in range(len(draws)):
            lowest = min(lowest, draws[row, place])
        winners[place] = int(lowest * elites)


@kernel
def write_genes(
    step_draws: np.ndarray,
    seed_draws: np.ndarray,
    steps: tuple[float, float],
    rescales: bool,
    size: int,
    genes: np.ndarray,
) -> None:
    """Mutations of every weight, with steps log-uniform between the two that are given.

    With keep^2 + step^2 = 1, the weights' variance stays at one.
    """
    for place, gene in enumerate(genes):
        step = steps[0] * (steps[1] / steps[0]) ** step_draws[place]
        gene.seed, gene.step, gene.stop = seed_draws[place] * SEEDS, step, size
        gene.keep = math.sqrt(max(0.0, 1 - step * step)) if rescales else 1.0


@kernel
def best_of_each(order: np.ndarray, niches: np.ndarray, limit: int) -> np.ndarray:
    """The first member of each niche, going by `order`, up to `limit` of them."""
    chosen, count, taken = np.empty(limit, np.int64), 0, set()
    for member in order:
        if count < limit and niches[member] not in taken:
            taken.add(niches[member])
            chosen[count], count = member, count + 1
    return chosen[:count]


@kernel
def trace_descent(
    elites: np.ndarray, held: int, parent_of: np.ndarray, genes: np.ndarray, last_genes: np.ndarray
) -> np.ndarray:
    """Each elite's parent. The gene by which they differ is written to `last_genes`.

    The first `held` members are earlier elites that did not play again. Each is its own parent.
    """
    parents = np.empty(len(elites), np.int64)
    for rank, member in enumerate(elites):
        parents[rank] = member
        if member >= held:
            parents[rank], last_genes[rank] = parent_of[member - held], genes[member - held]
    return parents


@kernel
def assign_families(
    earlier: np.ndarray, elites: np.ndarray, held: int, kin: np.ndarray, founded: int, families: np.ndarray
) -> int:
    """Fill in `families`, and return how many have been founded.

    Each founder starts a family. So does every member once a single family is left.
    """
    is_varied = False
    for member in elites:
        is_varied |= earlier[member] != earlier[elites[0]]
    inherits = is_varied and kin[0] >= 0
    for member in range(len(families)):
        rank = member if member < held else kin[member - held]
        families[member] = earlier[elites[rank]] if inherits else founded + member
    return founded if inherits else founded + len(families)
