"""Scoring a brood in this process: by compiled rollouts on our engines, and in Gymnasium elsewhere."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from discovery.agents.genetic import rollouts
from discovery.agents.genetic.crew import Crew
from discovery.agents.genetic.genomes import GENE, Brood, Genome, Offspring, Outcome
from discovery.agents.genetic.litters import LITTER, post_litters
from discovery.agents.genetic.network import LINE, Network
from discovery.agents.genetic.nursery import Nursery
from discovery.agents.interface import Task
from discovery.agents.spaces import scaling

if TYPE_CHECKING:
    from discovery.engines import Engine

SMALLEST_SHARE = 16  # networks that are worth a further thread


@dataclass(frozen=True)
class Trial:
    """All that a worker must know to score broods of up to `parents` parents."""

    task: Task
    network: Network
    parents: int


class Scorer(ABC):
    @abstractmethod
    def score(self, brood: Brood) -> Outcome:
        """The outcome depends on the brood alone."""

    @abstractmethod
    def close(self) -> None:
        """Let go of threads, processes and environments."""


class EngineScorer(Scorer):
    """Threads share a brood. Its parents are usually one gene away from those of the last."""

    def __init__(self, trial: Trial, engine: "Engine", threads: int) -> None:
        self.nursery = Nursery(trial.network, trial.parents)
        self.benches = [_bench(engine, trial.network) for _ in range(threads)]
        source = trial.network.source + inspect.getsource(rollouts)
        self.kernel = engine.load(source, _nrt=False, forceinline=True).score_litters  # it allocates nothing
        self.engine = engine.numbers, _rig(engine, trial.network), np.array(engine.sizes, float)
        self.latest: tuple[Sequence[Genome], np.ndarray] = (), np.empty(0, int)  # parents, and their rows
        self._hire(0)

    def score(self, brood: Brood) -> Outcome:
        if len(brood) > len(self.columns[0]):
            self.close()
            self._hire(len(brood))
        try:
            return self._share(brood)
        except BaseException:  # After Ctrl-C, jobs may be left on the board, and parents half grown.
            self.close()
            self._hire(0)
            self.latest = (), self.latest[1]
            self.nursery.forget()
            raise

    def close(self) -> None:
        self.crew.close()

    def _share(self, brood: Brood) -> Outcome:
        threads = min(len(self.benches), max(1, len(brood) // SMALLEST_SHARE))
        family = *self._descent(brood.parents), brood.parent_of, brood.genes
        rows, places = post_litters(self.crew.board, threads, len(self.nursery.pool), *family, *self.jobs)
        self.latest = brood.parents, rows
        self.crew.finish(self.work, threads)
        return Outcome(*[column[places] for column in self.columns])

    def _hire(self, size: int) -> None:
        """A crew, and the arrays that it shares, for broods of up to this size."""
        self.crew, pool = Crew(len(self.benches)), self.nursery.pool
        self.jobs = np.empty(size + len(pool), LITTER), np.empty(size, GENE)
        self.columns = np.empty(size), np.empty(size, int), np.empty(size, int)
        shared = pool, self.nursery.noise, *self.jobs, *self.columns
        kernel, benches = partial(self.kernel, *self.engine, *shared), self.benches
        self.work = lambda board, thread: kernel(board, thread, *benches[thread])

    def _descent(self, parents: Sequence[Genome]) -> tuple[np.ndarray, np.ndarray]:
        """The row of the pool that each parent comes from, and the gene that it still lacks."""
        elders, rows = self.latest
        if isinstance(parents, Offspring) and parents.parents is elders:
            self.nursery.forget()
            return rows[parents.parent_of], parents.genes
        return self.nursery.rows(parents), np.zeros(len(parents), GENE)


def _bench(engine: "Engine", network: Network) -> tuple[np.ndarray, ...]:
    """What one thread works in: a network's weights, its signals, its path, and the steps that it recalls."""
    padded = np.empty(network.inputs + network.outputs + 2 * LINE, np.float32)  # to share no cache line
    path, memory = np.empty((4, engine.steps + 1)), np.zeros((2**rollouts.MEMORY_BITS, 8))
    return network.blank(1)[0], padded[LINE:-LINE], path, memory


def _rig(engine: "Engine", network: Network) -> Any:
    centre, radius = (np.resize(values, 4) for values in scaling(engine.observation_space))
    counts = engine.steps, len(engine.moves), len(engine.sizes), network.inputs, network.outputs
    return np.array(
        (engine.start[:2], engine.span, engine.Q_budget or 0, *counts, centre, radius), rollouts.RIG
    )[()]
