"""A network as its list of seeds (Beeler's equation 5.3), and the way from that list to weights.

Starting from zero, each gene of a genome turns the weights w in its range into
keep w + step z, where z is the standard normal noise that its seed names.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from discovery.kernels import kernel

GENE = np.dtype([("seed", "<i4"), ("step", "<f4"), ("keep", "<f4"), ("start", "<i4"), ("stop", "<i4")])
SEEDS = 2**18  # a seed is a place in the noise table, which should fit the processor's cache
TWIG = 32 * GENE.itemsize  # bytes
LONGEST_UNSPELLED = 128  # generations of `Offspring` that may hang on each other


class Genome(NamedTuple):
    """The bytes of the genes, oldest first: a long `trunk`, and a `twig` of at most TWIG bytes.

    Relatives share one trunk, so a child of many ancestors is as quick to make, hash and send as one of few.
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

    def extended(self, genes: bytes) -> "Genome":
        twig = self.twig + genes
        return Genome(self.trunk, twig) if len(twig) <= TWIG else Genome.of(self.trunk + twig)

    def parent(self) -> "Genome":
        twig = self.twig[: -GENE.itemsize]
        return Genome(self.trunk, twig) if twig else Genome.of(self.trunk)


BLANK = Genome()  # all weights zero


class Offspring(Sequence[Genome]):
    """Genome i is parents[parent_of[i]] with genes[i] added. A gene of step 0 is left out.

    Few of a search's genomes are ever read, so their bytes are put together (spelled out) only then.
    """

    def __init__(self, parents: Sequence[Genome], parent_of: np.ndarray, genes: np.ndarray) -> None:
        self.parents, self.parent_of, self.genes = parents, parent_of, genes
        self.spelled: tuple[Genome, ...] | None = None
        if isinstance(parents, Offspring) and parents.depth >= LONGEST_UNSPELLED:
            parents._spell()
            parents.parents, parents.depth = (), 0  # or every generation would stay in memory
        self.depth: int = 1 + (parents.depth if isinstance(parents, Offspring) else 0)

    def __len__(self) -> int:
        return len(self.genes)

    def __getitem__(self, place: Any) -> Any:
        return self._spell()[place]

    def _spell(self) -> tuple[Genome, ...]:
        """Put the genomes together, each from its nearest ancestor that is already spelled out."""
        if self.spelled is not None:
            return self.spelled
        generation: Sequence[Genome] = self
        places, endings = np.arange(len(self)), []
        while isinstance(generation, Offspring) and generation.spelled is None:
            endings.append(generation.genes.take(places).tobytes())
            places, generation = generation.parent_of.take(places), generation.parents
        lines = np.frombuffer(b"".join(endings[::-1]), GENE).reshape(-1, len(self)).T
        self.spelled = tuple(
            generation[place].extended(line.compress(line["step"] != 0).tobytes())
            for place, line in zip(places.tolist(), lines, strict=True)
        )
        return self.spelled


@dataclass(frozen=True)
class Brood:
    """Networks to score. Number i is parents[parent_of[i]] with genes[i] added.

    A gene of step 0 changes nothing. In an environment with chance, network i plays `episodes` episodes,
    seeded from episode_seeds[i] up. It joins the family of the elite of rank kin[i], or founds one at -1.
    """

    parents: Sequence[Genome]
    parent_of: np.ndarray
    genes: np.ndarray
    episode_seeds: np.ndarray
    kin: np.ndarray
    episodes: int

    def __len__(self) -> int:
        return len(self.genes)

    def part(self, members: slice) -> "Brood":
        columns = ("parent_of", "genes", "episode_seeds", "kin")
        return replace(self, **{name: getattr(self, name)[members] for name in columns})

    def parts(self, size: int) -> list["Brood"]:
        """Broods of this size, each with its own parents only."""
        return [self.part(slice(first, first + size))._trimmed() for first in range(0, len(self), size)]

    def _trimmed(self) -> "Brood":
        used, parent_of = np.unique(self.parent_of, return_inverse=True)
        return replace(self, parents=tuple(self.parents[parent] for parent in used), parent_of=parent_of)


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


@kernel(_nrt=False)
def mutate(parent: np.ndarray, gene: np.record, noise: np.ndarray, child: np.ndarray) -> None:
    """Write the parent's weights, changed by one gene, to `child`."""
    start, stop, keep, step = gene.start, gene.stop, gene.keep, gene.step
    _copy(parent[:start], child[:start])
    _copy(parent[stop:], child[stop:])
    old, new, normal = parent[start:stop], child[start:stop], noise[gene.seed + start :]
    for place in range(len(new)):
        new[place] = keep * old[place] + step * normal[place]


@kernel(_nrt=False)
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """Numba's own slice assignment is slower, and takes seconds to compile."""
    for place in range(len(target)):
        target[place] = source[place]
