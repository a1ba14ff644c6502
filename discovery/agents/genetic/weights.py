"""The weights of recent parents, so that a child costs one mutation however many ancestors it has."""

from collections import OrderedDict
from collections.abc import Sequence

import numpy as np

from discovery.agents.genetic.genomes import BLANK, GENE, Brood, Genome, mutate, noise_table
from discovery.agents.genetic.network import Network
from discovery.kernels import kernel

# Beside a parent, its ancestor so many genes back is kept, since the parent's cousins descend from that too.
SHARED_ANCESTOR = 16
ROWS_PER_PARENT = 3  # its nearest ancestor, the shared one and itself


class WeightCache:
    """Weights by genome, as rows of `pool`, for broods of up to `parents` parents. Old rows are reused."""

    def __init__(self, network: Network, parents: int) -> None:
        self.network, self.noise = network, noise_table(network.size)
        self.pool = network.blank(1 + ROWS_PER_PARENT * parents)  # row 0 is BLANK's
        self.kept: OrderedDict[Genome, int] = OrderedDict()

    def rows(self, genomes: Sequence[Genome]) -> np.ndarray:
        """Where in the pool these genomes are, until the next call."""
        jobs: list[tuple[int, int, bytes]] = []
        rows = np.array([self._kept_row(genome) or self._new_row(genome, jobs) for genome in genomes])
        if jobs:
            sources, targets, runs = zip(*jobs, strict=True)
            counts = np.array([len(run) // GENE.itemsize for run in runs])
            genes = np.frombuffer(bytearray().join(runs), GENE)
            _grow(self.pool, np.array(sources), counts, genes, self.noise, self.pool, np.array(targets))
        return rows

    def weights(self, brood: Brood) -> np.ndarray:
        """A row of weights for each network of the brood."""
        sources, weights = self.rows(brood.parents)[brood.parent_of], self.network.blank(len(brood))
        counts, targets = np.ones(len(brood), int), np.arange(len(brood))
        _grow(self.pool, sources, counts, brood.genes, self.noise, weights, targets)
        return weights

    def forget(self) -> None:
        """Empty the cache, so that the caller may write to any row of the pool."""
        self.kept.clear()

    def _kept_row(self, genome: Genome) -> int:
        """The genome's row of the pool, or 0 if it is not kept."""
        if row := self.kept.get(genome, 0):
            self.kept.move_to_end(genome)
        return row

    def _new_row(self, genome: Genome, jobs: list[tuple[int, int, bytes]]) -> int:
        """Plan to grow the genome from its nearest ancestor that is kept."""
        line, row = [], 0
        while genome != BLANK and not row:
            line.append(genome)
            row = self._kept_row(genome := genome.parent())
        for stretch in (line[SHARED_ANCESTOR:], line[:SHARED_ANCESTOR]):
            if stretch:
                source, row = row, self._claimed(stretch[0])
                jobs.append((source, row, b"".join([one.twig[-GENE.itemsize :] for one in stretch[::-1]])))
        return row

    def _claimed(self, genome: Genome) -> int:
        is_full = len(self.kept) == len(self.pool) - 1
        self.kept[genome] = row = self.kept.popitem(last=False)[1] if is_full else len(self.kept) + 1
        return row


def weights_of(genome: Genome, network: Network) -> np.ndarray:
    cache = WeightCache(network, 1)
    return cache.pool[cache.rows([genome])[0], : network.size].copy()


@kernel
def _grow(
    pool: np.ndarray,
    sources: np.ndarray,
    counts: np.ndarray,
    genes: np.ndarray,
    noise: np.ndarray,
    grown: np.ndarray,
    targets: np.ndarray,
) -> None:
    """In order: row targets[i] of `grown` is row sources[i] of the pool after the next counts[i] genes."""
    gene = 0
    for job in range(len(sources)):
        parent, child = pool[sources[job]], grown[targets[job]]
        for _ in range(counts[job]):
            mutate(parent, genes[gene], noise, child)
            parent, gene = child, gene + 1
