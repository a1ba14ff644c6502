"""Scoring a brood on one of our engines, by compiled rollouts on a pool of threads."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from itertools import pairwise

import numpy as np

from discovery.agents.genetic import rollouts
from discovery.agents.genetic.genomes import GENE, Brood, Genome, Offspring, Outcome
from discovery.agents.genetic.network import LINE, Network
from discovery.agents.genetic.scoring import Scorer, ScoringTask
from discovery.agents.genetic.weights import WeightCache
from discovery.agents.spaces import scaling
from discovery.engines import Engine
from discovery.engines.checks import MAX_SIZES
from discovery.engines.compiling import compiled
from discovery.kernels import kernel, record

SMALLEST_SHARE = 16  # networks that are worth a further thread

# The parent is row `source` of the pool with `parent_gene` added, and is kept in `row`.
# The brood's `member` is that parent with `gene` added. A job whose member is -1 only keeps the parent.
JOB = np.dtype(
    [("source", int), ("row", int), ("member", int), ("parent_gene", GENE), ("gene", GENE)], align=True
)


class EngineScorer(Scorer):
    """Divides a brood between the calling thread and a pool of others.

    It keeps the weights of the last brood's parents, from which most new parents differ by one gene.
    """

    def __init__(self, scoring: ScoringTask, engine: Engine, threads: int) -> None:
        network, kernels = scoring.network, compiled(engine)
        self.cache, self.threads = WeightCache(network, scoring.parents), ThreadPoolExecutor(threads)
        score_share = kernels.bind(rollouts, network=network.kernels).score_share
        shared = kernels.numbers, _rig(engine, network), self.cache.pool, self.cache.noise
        self.scorers = [partial(score_share, *shared, *_scratch(engine, network)) for _ in range(threads)]
        self.latest: tuple[Sequence[Genome], np.ndarray] = (), np.empty(0, int)  # parents, and their rows
        self.head_start = 0

    def score(self, brood: Brood) -> Outcome:
        sources, genes = self._descent(brood.parents)
        self.latest = (), sources  # Ctrl-C may leave the parents half made
        jobs, rows = np.empty(len(sources) + len(brood), JOB), sources.copy()
        _plan(len(self.cache.pool), sources, genes, brood.parent_of, brood.genes, rows, jobs)
        columns = np.empty(len(brood)), np.empty(len(brood), int), np.empty(len(brood), int)
        self._share(jobs, columns, min(len(self.scorers), max(1, len(brood) // SMALLEST_SHARE)))
        self.latest = brood.parents, rows
        return Outcome(*columns)

    def close(self) -> None:
        self.threads.shutdown()

    def _share(self, jobs: np.ndarray, columns: tuple[np.ndarray, ...], threads: int) -> None:
        """Do the jobs on so many threads, which write their results into `columns`.

        Waking a thread is slow, so the calling one takes `head_start` more jobs. That number rises fast when
        it has had to wait, and falls slowly when it has not.
        """
        extra = min(self.head_start, len(jobs) // 2)
        ends = [extra + (len(jobs) - extra) * (i + 1) // threads for i in range(threads)]
        shares = [jobs[start:end] for start, end in pairwise([0, *ends])]
        futures = [self.threads.submit(self.scorers[i], shares[i], *columns) for i in range(1, threads)]
        try:
            self.scorers[0](shares[0], *columns)
            self.head_start = max(0, extra - 1) if all(each.done() for each in futures) else extra + 4
            for future, share in zip(futures, shares[1:], strict=True):
                if future.cancel():  # on a busy machine, its thread may not have started yet
                    self.scorers[0](share, *columns)
                else:
                    future.result()
        except BaseException:
            wait(futures)
            raise

    def _descent(self, parents: Sequence[Genome]) -> tuple[np.ndarray, np.ndarray]:
        """The row of the pool that each parent comes from, and the gene that it still lacks."""
        elders, rows = self.latest
        if isinstance(parents, Offspring) and parents.parents is elders:
            self.cache.forget()
            return rows[parents.parent_of], parents.genes
        return self.cache.rows(parents), np.zeros(len(parents), GENE)


@kernel
def _plan(
    pool_rows: int,
    sources: np.ndarray,
    parent_genes: np.ndarray,
    parent_of: np.ndarray,
    genes: np.ndarray,
    rows: np.ndarray,
    jobs: np.ndarray,
) -> None:
    """Write to `rows` where each parent is kept, and to `jobs` each parent followed by its children.

    Parents go in the order of the pool, so that a family mostly stays with one thread and in its cache.
    """
    first_parent, next_parent = _chained(sources, pool_rows)
    first_child, next_child = _chained(parent_of, len(sources))
    count = free = 0
    for source in range(pool_rows):
        parent = first_parent[source]
        while parent >= 0:
            if parent_genes[parent].step != 0:
                free += 1  # row 0 is BLANK's
                while first_parent[free] >= 0:
                    free += 1
                rows[parent] = free
            member, following = -1, first_child[parent]
            while True:
                job, count = jobs[count], count + 1
                job.source, job.row, job.member = source, rows[parent], member
                job.parent_gene, job.gene = parent_genes[parent], genes[member]
                if following < 0:
                    break
                member, following = following, next_child[following]
            parent = next_parent[parent]


@kernel
def _chained(groups: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each of `count` groups its first item, and for each item the next of its group; -1 for none."""
    firsts, nexts = np.full(count, -1), np.full(len(groups), -1)
    for item, group in enumerate(groups):
        firsts[group], nexts[item] = item, firsts[group]
    return firsts, nexts


def _scratch(engine: Engine, network: Network) -> tuple[np.ndarray, ...]:
    """What one thread works in: a network's weights, its signals, its path, and the steps that it recalls."""
    padded = np.empty(network.inputs + network.outputs + 2 * LINE, np.float32)  # to share no cache line
    path = np.empty((len(engine.start), engine.steps + 1))
    memory = np.zeros((2**rollouts.MEMORY_BITS, rollouts.MEMORY_COLUMNS))
    return network.blank(1)[0], padded[LINE:-LINE], path, memory


def _rig(engine: Engine, network: Network) -> np.ndarray:
    """What a rollout needs to know beside the engine's numbers."""
    centre, radius = (np.resize(values, 4) for values in scaling(engine.observation_space))
    limits = {"start": engine.start[:2], "span": engine.span, "budget": engine.Q_budget or 0.0}
    actions = {
        "moves": len(engine.moves),
        "choices": len(engine.sizes),
        "sizes": np.resize(engine.sizes, MAX_SIZES),
    }
    signals = {"inputs": network.inputs, "outputs": network.outputs, "centre": centre, "radius": radius}
    return record(steps=engine.steps, **limits, **actions, **signals)
