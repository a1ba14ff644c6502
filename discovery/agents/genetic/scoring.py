"""What every scorer is given, and what it must do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from discovery.agents.genetic.genomes import Brood, Outcome
from discovery.agents.genetic.network import Network
from discovery.agents.task import Task


@dataclass(frozen=True)
class ScoringTask:
    """All that a worker must know to score broods of up to `parents` parents."""

    task: Task
    network: Network
    parents: int


class Scorer(ABC):
    @abstractmethod
    def score(self, brood: Brood) -> Outcome:
        """Score each network. The outcome depends on the brood alone, and not on earlier calls."""

    @abstractmethod
    def close(self) -> None:
        """Let go of threads, processes and environments."""
