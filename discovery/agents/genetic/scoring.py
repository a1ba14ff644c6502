"""Scoring a brood in this process: by compiled rollouts on our engines, and in Gymnasium elsewhere."""

import inspect
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from discovery.agents.genetic import rollouts
from discovery.agents.genetic.genomes import Brood, Outcome
from discovery.agents.genetic.network import Network
from discovery.agents.genetic.nursery import Nursery
from discovery.agents.interface import Task
from discovery.agents.spaces import scaling

if TYPE_CHECKING:
    from discovery.engines import Engine

SMALLEST_SHARE = 16  # networks that are worth waking a thread for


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
    """Threads share a brood evenly. Each builds its networks on a bench of its own."""

    def __init__(self, trial: Trial, engine: "Engine", threads: int) -> None:
        self.nursery = Nursery(trial.network, trial.parents)
        self.kernel = engine.load(trial.network.source + inspect.getsource(rollouts)).score_brood
        self.engine = engine.numbers, _rig(engine, trial.network), np.array(engine.sizes, float)
        self.benches, self.threads = trial.network.blank(threads), ThreadPoolExecutor(threads)

    def score(self, brood: Brood) -> Outcome:
        count, nursery = len(brood), self.nursery
        rows = nursery.rows(brood.parents)[brood.parent_of]
        outcome = Outcome(np.empty(count), np.empty(count, int), np.empty(count, int))
        shares = min(len(self.benches), max(1, count // SMALLEST_SHARE))

        def score_share(share: int) -> None:
            own = slice(share * count // shares, (share + 1) * count // shares)
            networks = nursery.pool, rows[own], brood.genes[own], nursery.noise, self.benches[share]
            self.kernel(*self.engine, *networks, outcome.scores[own], outcome.niches[own], outcome.steps[own])

        others = [self.threads.submit(score_share, share) for share in range(1, shares)]
        score_share(0)
        for other in others:
            other.result()
        return outcome

    def close(self) -> None:
        self.threads.shutdown()


def _rig(engine: "Engine", network: Network) -> Any:
    centre, radius = (np.resize(values, 4) for values in scaling(engine.observation_space))
    counts = engine.steps, len(engine.moves), len(engine.sizes), network.inputs, network.outputs
    return np.array(
        (engine.start[:2], engine.span, engine.Q_budget or 0, *counts, centre, radius), rollouts.RIG
    )[()]
