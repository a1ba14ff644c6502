"""One agent's run on one task, which is what `train` and `discover` have in common."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cycles.account import Result
from discovery.agents.interface import Agent, Learned, Options, Task
from discovery.agents.policies import Policy

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Attempt(Result):
    """`seconds` is the time spent learning, with any compiling."""

    agent_name: str
    agent: Agent
    seed: int
    learned: Learned
    seconds: float

    @property
    def policy(self) -> Policy:
        return self.learned.policy

    @property
    def evaluations(self) -> int:
        return self.learned.evaluations

    def to_json(self) -> dict[str, Any]:
        return {
            "agent": self.agent_name,
            "agent_settings": asdict(self.agent),
            "seed": self.seed,
            "evaluations": self.evaluations,
            "interrupted": self.learned.interrupted,
        }

    def figures(self) -> dict[str, "Figure"]:
        return super().figures() | self.learned.figures()

    def attachments(self) -> dict[str, Callable[[Path], None]]:
        return {"policy.npz": self.policy.save}


def learn_timed(agent: Agent, task: Task, options: Options) -> tuple[Learned, float]:
    """What the agent learned, and the seconds that it took."""
    start = time.perf_counter()
    return agent.learn(task, options), time.perf_counter() - start
