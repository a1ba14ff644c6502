"""What every agent is given (a task and options) and what it hands back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from discovery.agents.policies import Policy
    from discovery.engines import Engine


@dataclass(frozen=True)
class Task:
    """A Gymnasium id with its keyword settings, and the engine if it is one of ours."""

    env_id: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    engine: Engine | None = None

    def make(self, **changes: Any) -> gymnasium.Env:
        return gymnasium.make(self.env_id, **self._keywords(changes))

    def make_vector(self, count: int, **changes: Any) -> gymnasium.vector.VectorEnv:
        """The native vector form where there is one. It resets on the step after an end."""
        return gymnasium.make_vec(self.env_id, count, **self._keywords(changes))

    @cached_property
    def specimen(self) -> gymnasium.Env:
        """One environment to read spaces and metadata from. It is never stepped."""
        return self.make()

    def _keywords(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        engine = {} if self.engine is None else {"engine": self.engine}
        return {**engine, **self.settings, **changes}


@dataclass(frozen=True)
class Options:
    """How a search is run, whatever the agent.

    A score is a closed loop's efficiency on an engine, and a mean return elsewhere. The search
    stops at the score `target` or after `evaluations` policies (genetic agents) or episodes
    (the others). `progress(evaluations, best_score)` is called now and then.
    """

    seed: int = 0
    evaluations: int | None = None
    workers: int | None = None
    scheduler: str | None = None
    resume: Path | None = None
    out: Path | None = None
    target: float | None = None
    progress: Callable[[int, float], None] | None = None


@dataclass(frozen=True)
class Learned:
    """The best policy ever seen, with its score and what it cost.

    `history` holds columns of equal length: "evaluations", "best", and any other scores.
    """

    policy: Policy
    score: float
    history: Mapping[str, Sequence[float]]
    evaluations: int
    steps: int
    interrupted: bool = False

    def draw_learning_curve(self, axes: Axes) -> None:
        for name, scores in self.history.items():
            if name != "evaluations":
                axes.plot(self.history["evaluations"], scores, label=name)
        axes.set(xlabel="evaluations", ylabel="score", title="Learning curve")
        axes.legend()


@dataclass(frozen=True)
class Agent(ABC):
    """A way of learning. Its fields are its settings, and each has a default."""

    @abstractmethod
    def learn(self, task: Task, options: Options) -> Learned:
        """Search for a policy. Ctrl-C ends the search and keeps the best so far."""
