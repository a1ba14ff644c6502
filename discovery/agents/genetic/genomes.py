"""A network as its list of seeds (Beeler's equation 5.3), and the way from that list to weights.

Starting from zero, each gene of a genome turns the weights w in its range into
keep w + step z, where z is the standard normal noise that its seed names.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from discovery.kernels import kernel

GENE = np.dtype([("seed", "<i4"), ("step", "<f4"), ("keep", "<f4"), ("start", "<i4"), ("stop", "<i4")])
SEEDS = 2**18  # a seed is a place in the noise table, which should fit the processor's cache
TWIG = 32 * GENE.itemsize


class Genome(NamedTuple):
    """The bytes of the genes, oldest first, in two parts. The second is at most TWIG long.

    Relatives share one trunk, so making, hashing and sending a child take no longer in an old line.
    """

    trunk: bytes = b""
    twig: bytes = b""

    @classmethod
    def of(cls, genes: bytes) -> "Genome":
        cut = max(0, len(genes) - 1) // TWIG * TWIG
        return cls(genes[:cut], genes[cut:])

    @property
    def genes(self) -> bytes:
        return self.trunk + self.twig

    def child(self, gene: bytes) -> "Genome":
        return Genome(self.trunk, self.twig + gene) if len(self.twig) < TWIG else Genome(self.genes, gene)

    def parent(self) -> "Genome":
        twig = self.twig[: -GENE.itemsize]
        return Genome(self.trunk, twig) if twig else Genome.of(self.trunk)


BLANK = Genome()  # all weights zero


@dataclass(frozen=True)
class Brood:
    """Networks to score. Number i is parents[parent_of[i]] with genes[i] added.

    A gene of step 0 changes nothing. Where there is chance, it plays so many `episodes`, seeded
    from episode_seeds[i] up.
    kin[i] is the rank of the elite whose family it joins, or -1 if it founds one.
    """

    parents: tuple[Genome, ...]
    parent_of: np.ndarray
    genes: np.ndarray
    episode_seeds: np.ndarray
    kin: np.ndarray
    episodes: int

    def __len__(self) -> int:
        return len(self.genes)

    def genomes(self, members: np.ndarray) -> list[Genome]:
        genes = self.genes[members]
        endings = genes.view(f"V{GENE.itemsize}").tolist()
        parts = zip(self.parent_of[members].tolist(), endings, genes["step"].tolist(), strict=True)
        return [self.parents[i].child(gene) if step else self.parents[i] for i, gene, step in parts]

    def parts(self, size: int) -> list["Brood"]:
        return [self.part(slice(first, first + size)) for first in range(0, len(self), size)]

    def part(self, members: slice) -> "Brood":
        """Some of the networks, with their parents only."""
        used, parent_of = np.unique(self.parent_of[members], return_inverse=True)
        parents = tuple(self.parents[parent] for parent in used)
        return Brood(
            parents,
            parent_of,
            self.genes[members],
            self.episode_seeds[members],
            self.kin[members],
            self.episodes,
        )


@dataclass(frozen=True)
class Outcome:
    """For each network: its score, the niche that its behaviour falls in, and the steps it took."""

    scores: np.ndarray
    niches: np.ndarray
    steps: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Outcome"]) -> "Outcome":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def crossed(head: Genome, tail: Genome, cut: int) -> Genome:
    """The genome whose weights are those of `head` before `cut`, and those of `tail` from there on."""
    first, second = np.frombuffer(head.genes, GENE).copy(), np.frombuffer(tail.genes, GENE).copy()
    first["stop"], second["start"] = np.minimum(first["stop"], cut), np.maximum(second["start"], cut)
    return Genome.of(b"".join(genes[genes["start"] < genes["stop"]].tobytes() for genes in (first, second)))


@cache
def noise_table(size: int) -> np.ndarray:
    """RandomState's stream is frozen, so a seed means the same under every release of NumPy."""
    return np.random.RandomState(0).standard_normal(SEEDS + size).astype(np.float32)


@kernel
def mutate(parent: np.ndarray, gene: np.record, noise: np.ndarray, child: np.ndarray) -> None:
    """Write the parent's weights, changed by one gene, to `child`."""
    start, stop, keep, step = gene.start, gene.stop, gene.keep, gene.step
    _copy(parent[:start], child[:start])
    _copy(parent[stop:], child[stop:])
    old, new, normal = parent[start:stop], child[start:stop], noise[gene.seed + start :]
    for place in range(len(new)):
        new[place] = keep * old[place] + step * normal[place]


@kernel
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """Numba's own slice assignment is slower, and takes seconds to compile."""
    for place in range(len(target)):
        target[place] = source[place]
