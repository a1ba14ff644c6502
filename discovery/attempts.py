"""One agent's run on one task, which is what `train` and `discover` have in common."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from cycles.account import Result
from cycles.errors import InputError
from cycles.saving import write_atomically
from cycles.trace import Trace
from discovery.agents.episodes import working_loop
from discovery.agents.interface import Agent, Learned, Options
from discovery.agents.policies import Policy
from discovery.agents.task import Task
from discovery.inputs import inputs_of
from discovery.orbits import Orbit, orbit_of
from discovery.tasks import Source

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from discovery.engines import Engine, Loop
    from discovery.noisy import UnderNoise

INTERRUPTED = "The search was interrupted. This is the best up to then."
_SCORES = ("efficiency", "power", "cop_cooling")


@dataclass(frozen=True, repr=False, eq=False)
class Attempt(Result):
    """What an agent `learned` on a task, and what its best policy does in a fresh environment.

    `seconds` is the time spent learning, with any compiling. `inputs` are the user's files, by name.
    On an engine with sensor noise, `efficiency`, `power` and `cop_cooling` are what the policy achieves under
    that noise, and `loop` is what it does with true readings.
    """

    task: Task
    agent_name: str
    agent: Agent
    seed: int
    learned: Learned
    seconds: float
    inputs: dict[str, bytes]

    @classmethod
    def made(cls, source: Source, task: Task, name: str, agent: Agent, options: Options, **more: Any) -> Self:
        """Let the agent learn the task, which was made from `source`. `more` are a subclass's fields."""
        inputs = inputs_of(source)
        start = time.perf_counter()
        learned = agent.learn(task, options)
        seconds = time.perf_counter() - start
        policy = replace(learned.policy, engine=task.engine.to_json() if task.engine else None)
        return cls(task, name, agent, options.seed, replace(learned, policy=policy), seconds, inputs, **more)

    @property
    def search_seconds(self) -> float:
        return self.seconds

    @property
    def policy(self) -> Policy:
        return self.learned.policy

    @property
    def evaluations(self) -> int:
        return self.learned.evaluations

    @property
    def steps(self) -> int:
        return self.learned.steps

    @property
    def engine(self) -> Engine | None:
        return self.task.engine

    @cached_property
    def loop(self) -> Loop | Orbit | None:
        """What the policy does in a fresh environment. On an engine, None unless that serves the goal."""
        if self.engine is None:
            return orbit_of(self.task, self.policy.fresh(), self.seed)
        return working_loop(self.task, self.policy, self.seed)

    @property
    def trace(self) -> Trace | None:
        """None if there is no loop, or if `info` makes no trace. `loop.trace` then says why."""
        try:
            return self.loop.trace if self.loop else None
        except InputError:
            return None

    @cached_property
    def under_noise(self) -> UnderNoise | None:
        """What the policy achieves with noisy readings. None unless the engine has sensor noise."""
        if self.engine is None or not self.engine.noise:
            return None
        from discovery.noisy import under_noise  # Other tasks need no Numba.

        return under_noise(self.task, self.policy, self.seed)

    @property
    def efficiency(self) -> float | None:
        """W/Q_in. A refrigerator has none."""
        return None if self.engine and self.engine.goal.gain != "work" else self._achieved("efficiency")

    power = property(lambda self: self._achieved("power"), doc="In W, where steps take time.")
    cop_cooling = property(lambda self: self._achieved("cop_cooling"), doc="Of a loop that takes work.")

    @property
    def work(self) -> float | None:
        """For one turn of the loop, in J. With a heat budget and noise, for a mean episode."""
        if self.under_noise and self.engine and self.engine.budgeted:
            return self.under_noise.score
        return self.loop.work if self.loop else None

    def summary(self, found: str) -> str:
        """A sentence on who found that, and at what cost."""
        return (
            f"The agent {self.agent_name}, with seed {self.seed}, found {found} in {self.evaluations:,} "
            f"evaluations, {self.steps:,} steps and {self.seconds:.2f} s."
        )

    def to_json(self) -> dict[str, Any]:
        evaluations, best = (np.array(self.learned.history[name]) for name in ("evaluations", "best"))
        changes = np.append(True, best[1:] != best[:-1]) | (evaluations == evaluations[-1])
        return {
            "agent": self.agent_name,
            "found_by": self.learned.finder or self.agent_name,
            "agent_settings": asdict(self.agent),
            "seed": self.seed,
            "evaluations": self.evaluations,
            "steps": self.steps,
            "interrupted": self.learned.interrupted,
            "learning_curve": {"evaluations": evaluations[changes].tolist(), "best": best[changes].tolist()},
            **({"environment": self.task.env_id} if self.engine is None else self._engine_json(self.engine)),
        }

    def figures(self) -> dict[str, Figure]:
        return super().figures() | self.learned.figures()

    def attachments(self) -> dict[str, Callable[[Path], None]]:
        trace = self.trace
        traces = {"trace.csv": lambda path: write_atomically(path, trace.to_csv())} if trace else {}
        return traces | {"policy.npz": self.policy.save}

    def _achieved(self, name: str) -> float | None:
        if self.under_noise is None:
            return getattr(self.loop, name, None)
        from discovery.engines.goals import GOALS

        gain, cost = GOALS[name].terms(self.under_noise.flows)
        return gain / cost if cost > 0 else None

    def _engine_json(self, engine: Engine) -> dict[str, Any]:
        noisy = self.under_noise and {
            "stderr": self.under_noise.stderr,
            "with_true_readings": {name: getattr(self.loop, name, None) for name in _SCORES},
        }
        return {
            "goal": engine.goal.name,
            **{name: getattr(self, name) for name in (*_SCORES, "work")},
            "period": getattr(self.loop, "period", None),
            "under_noise": noisy,
            "engine": engine.to_json(),
        }
