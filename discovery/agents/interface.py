"""What every agent is given (a task and options) and what it hands back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import NameNotFound, NamespaceNotFound

from cycles.errors import InputError, shown, unknown_name
from discovery.settings import Bounded, within

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from discovery.agents.policies import Policy
    from discovery.engines import Engine

# Where nothing else ends an episode, a policy that walks into a wall would play for ever.
DEFAULT_TIME_LIMIT = 1000
MAX_WORKERS = 1024
MAX_SEED = 2**63 - 1
MAX_EVALUATIONS = 10**12


@dataclass(frozen=True)
class Task:
    """A Gymnasium id with its keyword settings, and the engine if it is one of ours."""

    env_id: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    engine: Engine | None = None

    def make(self, **changes: Any) -> gymnasium.Env:
        return gymnasium.make(self.env_id, **self._keywords(self.added_time_limit | changes))

    def make_vector(self, count: int, **changes: Any) -> gymnasium.vector.VectorEnv:
        """The native vector form where there is one. It resets on the step after an end."""
        return gymnasium.make_vec(self.env_id, count, **self._keywords(self.added_time_limit | changes))

    @cached_property
    def specimen(self) -> gymnasium.Env:
        """One environment to read spaces and metadata from. It is never stepped."""
        try:
            return gymnasium.make(self.env_id, **self._keywords({}))
        except InputError:
            raise
        except (NameNotFound, NamespaceNotFound) as error:
            nearest = get_close_matches(self.env_id[:80], gymnasium.registry, n=5, cutoff=0)
            raise unknown_name("environment", self.env_id, nearest) from error
        except (gymnasium.error.Error, ImportError, TypeError, ValueError, KeyError, AssertionError) as error:
            raise InputError(f"Cannot make {shown(self.env_id)}: {error}") from error

    @property
    def spec(self) -> EnvSpec:
        return cast(EnvSpec, self.specimen.unwrapped.spec)

    @property
    def is_ours(self) -> bool:
        return self.spec.namespace == "cyclesmith"

    @cached_property
    def added_time_limit(self) -> dict[str, int]:
        is_limited = self.is_ours or cast(EnvSpec, self.specimen.spec).max_episode_steps
        return {} if is_limited else {"max_episode_steps": DEFAULT_TIME_LIMIT}

    def _keywords(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        engine = {} if self.engine is None else {"engine": self.engine}
        return {**engine, **self.settings, **changes}


@dataclass(frozen=True)
class Options(Bounded):
    """How a search is run, whatever the agent.

    A score is a closed loop's efficiency on an engine without a heat budget, and a mean return
    elsewhere. The search stops at the score `target`, or after `evaluations` policies (genetic
    agents) or episodes (the others). `progress(evaluations, best_score)` is called now and then.
    """

    seed: int = within(0, 0, MAX_SEED)
    evaluations: int | None = within(None, 1, MAX_EVALUATIONS)
    workers: int | None = within(None, 1, MAX_WORKERS)
    scheduler: str | None = None
    resume: str | Path | None = None
    out: str | Path | None = None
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
                axes.plot(
                    self.history["evaluations"], scores, label=name, linewidth=3 if name == "best" else 1
                )
        axes.set(xlabel="evaluations", ylabel="score", title="Learning curve")
        axes.locator_params(axis="x", nbins=5)
        axes.legend(frameon=False)

    def figures(self) -> dict[str, Figure]:
        """Any further pictures of the search, by file stem."""
        return {}


@dataclass(frozen=True)
class Agent(Bounded, ABC):
    """A way of learning. Its fields are its settings, and each has a default."""

    @classmethod
    def defaults_for(cls, task: Task) -> Mapping[str, Any]:
        """Settings that suit this task better than the fields' defaults."""
        return {}

    @abstractmethod
    def learn(self, task: Task, options: Options) -> Learned:
        """Search for a policy. Ctrl-C ends the search and keeps the best so far."""
