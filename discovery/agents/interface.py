"""What an agent is: the options that it is given with a task, and what it hands back."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from cycles.errors import InputError
from discovery.agents.task import Task
from discovery.pools import MAX_WORKERS
from discovery.settings import Bounded, typed, within

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from discovery.agents.policies import Policy

MAX_SEED = 2**63 - 1
MAX_EVALUATIONS = MAX_STEPS = 10**12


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

    def __post_init__(self) -> None:
        """A count may be given as 1e4."""
        for name, kind in (("seed", int), ("evaluations", int | None), ("workers", int | None)):
            object.__setattr__(self, name, typed(name, getattr(self, name), kind))
        super().__post_init__()

    def is_met_by(self, score: float) -> bool:
        return self.target is not None and score >= self.target

    def report(self, evaluations: int, best: float) -> None:
        if self.progress is not None:
            self.progress(evaluations, best)

    def require_one_process(self) -> None:
        """Refuse a cluster and `resume`, for an agent that runs in one process and keeps no checkpoint."""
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
        """The evaluations that may still be made. There are none once the target is reached."""
        budget = 0 if self.options.is_met_by(self.score) else self.options.evaluations or MAX_EVALUATIONS
        return budget - self.evaluations

    def spend(self, evaluations: int, steps: int) -> None:
        """Count these costs, and report the progress."""
        self.evaluations, self.steps = self.evaluations + evaluations, self.steps + steps
        if self.policy is not None:
            self.options.report(self.evaluations, self.score)

    def offer(self, policy: Policy, score: float) -> None:
        """Keep the policy unless an earlier one scored more."""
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
