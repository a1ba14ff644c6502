"""What every agent is given (a task and options) and what it hands back."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import NameNotFound, NamespaceNotFound
from gymnasium.vector import SyncVectorEnv
from gymnasium.wrappers import TimeLimit

from cycles.errors import InputError, shown, unknown_name
from discovery.pools import MAX_WORKERS
from discovery.settings import Bounded, within

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from discovery.agents.policies import Policy
    from discovery.engines import Engine

# Where nothing else ends an episode, a policy that walks into a wall would play for ever.
DEFAULT_TIME_LIMIT = 1000
MAX_SEED = 2**63 - 1
MAX_EVALUATIONS = 10**12


@dataclass(frozen=True)
class Task:
    """A Gymnasium id with its keyword settings, and the engine if it is one of ours.

    With a `maker`, which takes those settings and returns an environment, the id is only a name.
    """

    env_id: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    engine: Engine | None = None
    maker: Callable[..., gymnasium.Env] | None = None

    def make(self, disable_env_checker: bool | None = None) -> gymnasium.Env:
        return self._made(self._keywords(self.added_time_limit), disable_env_checker)

    def make_vector(self, count: int, **mode: Any) -> gymnasium.vector.VectorEnv:
        """The native vector form where there is one. Only ours offer another `autoreset_mode`."""
        if self.has_vector_form and (self.is_ours or not mode):
            return gymnasium.make_vec(self.env_id, count, **self._keywords(self.added_time_limit | mode))
        return SyncVectorEnv([partial(self.make, disable_env_checker=True)] * count, **mode)

    @cached_property
    def specimen(self) -> gymnasium.Env:
        """One environment to read spaces and metadata from. It is never stepped."""
        try:
            return self._made(self._keywords({}))
        except InputError:
            raise
        except (NameNotFound, NamespaceNotFound) as error:
            nearest = get_close_matches(self.env_id[:80], gymnasium.registry, n=5, cutoff=0)
            raise unknown_name("environment", self.env_id, nearest) from error
        except (gymnasium.error.Error, ImportError, TypeError, ValueError, KeyError, AssertionError) as error:
            raise InputError(f"Cannot make {shown(self.env_id)}: {error}") from error

    @property
    def spec(self) -> EnvSpec | None:
        """The entry in Gymnasium's registry, if the environment is made from there."""
        return None if self.maker else gymnasium.spec(cast(EnvSpec, self.specimen.unwrapped.spec).id)

    @cached_property
    def is_ours(self) -> bool:
        return self.spec is not None and self.spec.namespace == "cyclesmith"

    @cached_property
    def has_vector_form(self) -> bool:
        return self.spec is not None and self.spec.vector_entry_point is not None

    @property
    def has_fixed_step(self) -> bool:
        """Whether this is an engine whose moves lead through finitely many states."""
        return self.engine is not None and len(self.engine.sizes) == 1 and not self.engine.budgeted

    @cached_property
    def added_time_limit(self) -> dict[str, int]:
        ends_by_itself = self.is_ours and not cast(EnvSpec, self.spec).max_episode_steps
        is_limited = ends_by_itself or self.specimen.has_wrapper_attr("_max_episode_steps")
        return {} if is_limited else {"max_episode_steps": DEFAULT_TIME_LIMIT}

    @property
    def name(self) -> str:
        return self.env_id if self.engine is None else f"the {self.engine.name} engine"

    @property
    def notes(self) -> list[str]:
        return [
            f"The environment registers no time limit, so episodes end after {cut} steps at most. "
            "Set max_episode_steps to change that."
            for cut in self.added_time_limit.values()
        ]

    def _keywords(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        engine = {} if self.engine is None else {"engine": self.engine}
        return {**engine, **self.settings, **changes}

    def _made(self, keywords: dict[str, Any], disable_env_checker: bool | None = None) -> gymnasium.Env:
        if self.maker is None:
            return gymnasium.make(self.env_id, disable_env_checker=disable_env_checker, **keywords)
        limit = keywords.pop("max_episode_steps", None)
        if not isinstance(env := self.maker(**keywords), gymnasium.Env):
            raise InputError(f"{self.env_id} must return a gymnasium.Env, not {shown(env)}.")
        return env if limit is None else TimeLimit(env, limit)


@dataclass(frozen=True)
class Options(Bounded):
    """How a search is run, whatever the agent.

    A score is the engine's goal over a closed loop, on an engine without a heat budget, and elsewhere
    a mean return. The search stops at the score `target`, or after `evaluations` policies (genetic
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

    def is_met_by(self, score: float) -> bool:
        return self.target is not None and score >= self.target

    def report(self, evaluations: int, best: float) -> None:
        if self.progress is not None:
            self.progress(evaluations, best)

    def refuse_sharing(self) -> None:
        """For an agent that runs in one process and keeps no checkpoint."""
        if self.scheduler is not None or self.resume is not None:
            raise InputError("Only the genetic agents, ga, simple-ga and relay, can use a cluster or resume.")


@dataclass(frozen=True)
class Learned:
    """The best policy ever seen, with its score and what it cost.

    `history` holds columns of equal length: "evaluations", "best", and any other scores.
    `finder` names the agent that found the policy, where several took turns.
    """

    policy: Policy
    score: float
    history: Mapping[str, Sequence[float]]
    evaluations: int
    steps: int
    interrupted: bool = False
    finder: str | None = field(default=None, kw_only=True)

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


class Tally:
    """The best policy of a search so far, and what the search has spent."""

    def __init__(self, options: Options) -> None:
        self.options, self.score, self.interrupted = options, -math.inf, False
        self.policy: Policy | None = None
        self.evaluations = self.steps = 0
        self.curve: list[tuple[int, float]] = []

    @property
    def left(self) -> int:
        """Evaluations, of which none is left once the target is met."""
        budget = 0 if self.options.is_met_by(self.score) else self.options.evaluations or MAX_EVALUATIONS
        return budget - self.evaluations

    def spend(self, evaluations: int, steps: int) -> None:
        self.evaluations, self.steps = self.evaluations + evaluations, self.steps + steps
        if self.policy is not None:
            self.options.report(self.evaluations, self.score)

    def offer(self, policy: Policy, score: float) -> None:
        if score >= self.score:
            self.policy, self.score = policy, score
        self.curve.append((self.evaluations, self.score))

    @contextmanager
    def until_interrupted(self) -> Iterator[None]:
        """Ctrl-C ends the block, and is raised only if there is no policy to keep."""
        try:
            yield
        except KeyboardInterrupt:
            if self.policy is None:
                raise
            self.interrupted = True

    def learned(self) -> Learned:
        evaluations, best = zip(*self.curve, (self.evaluations, self.score), strict=True)
        history = {"evaluations": list(evaluations), "best": list(best)}
        policy = cast("Policy", self.policy)
        return Learned(policy, self.score, history, self.evaluations, self.steps, self.interrupted)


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
