"""Train any agent on any Gymnasium environment that suits it, and score it on fresh episodes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cycles.account import Account, Block, Table
from cycles.diagrams import new_figure
from discovery.agents.episodes import FRESH_SEEDS, MAX_EPISODES, play
from discovery.agents.interface import Options
from discovery.agents.task import Task
from discovery.attempts import Attempt
from discovery.settings import check_range, typed
from discovery.tasks import Source, prepared

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TEST_EPISODES = 1000


@dataclass(frozen=True, repr=False, eq=False)
class Training(Attempt):
    """What `train` returns. `returns` are of episodes that training never saw, which `seconds` leaves out.

    >>> train("cyclesmith/Stirling-v0", dV="0.4 L", test_episodes=3).returns.shape
    (3,)
    """

    figure_name = "training"

    returns: np.ndarray = field(default_factory=lambda: np.empty(0))

    @property
    def episodes(self) -> int:
        return len(self.returns)

    @property
    def mean_return(self) -> float:
        return float(self.returns.mean())

    @property
    def stderr(self) -> float:
        """The standard error of the mean return."""
        return float((self.returns - self.returns[0]).std(ddof=1) / math.sqrt(self.episodes))

    @property
    def notes(self) -> list[str]:
        conditions = {
            "Training was interrupted. This is the best policy up to then.": self.learned.interrupted,
            "The agent found no working loop.": self.engine is not None and self.loop is None,
        }
        return [note for note, holds in conditions.items() if holds] + self.task.notes

    def account(self) -> Account:
        blocks: list[Block] = [
            f"Mean return {self.mean_return:.6g} ± {self.stderr:.2g} (standard error) "
            f"on {self.episodes:,} fresh episodes."
        ]
        if self.engine is not None and self.loop is not None:
            goal, noisy = self.engine.goal, self.under_noise
            score = (
                f"{goal.words} {getattr(self, goal.name) or 0:#.{4 if noisy else 10}g} {goal.unit}".strip()
            )
            blocks += [
                f"Under the sensors' noise it has {score}."
                if noisy
                else f"Its loop has {score} and gives {self.work:.6g} J."
            ]
        cost = [self.seed, self.evaluations, self.steps, round(self.seconds, 2)]
        blocks += [Table(["seed", "evaluations", "steps", "seconds"], [cost]), *self.notes]
        return Account(f"{self.agent_name} on {self.task.env_id}", blocks)

    def to_json(self) -> dict[str, Any]:
        figures = {
            name: getattr(self, name) for name in ("mean_return", "stderr", "episodes", "seconds", "notes")
        }
        return {"environment": self.task.env_id, **super().to_json(), **figures}

    def figure(self) -> "Figure":
        figure, (curve, spread) = new_figure(2, f"{self.agent_name} on {self.task.env_id}")
        self.learned.draw_learning_curve(curve)
        spread.hist(self.returns, bins=_bins(self.returns), color="#56B4E9", rwidth=0.9)
        spread.axvline(self.mean_return, color="black", label=f"mean {self.mean_return:.4g}")
        spread.set(xlabel="return", ylabel="episodes", title="Fresh episodes")
        spread.legend(frameon=False)
        return figure


def train(
    env_id: Source,
    agent: str | None = None,
    seed: int = 0,
    evaluations: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    resume: str | Path | None = None,
    out: str | Path | None = None,
    progress: Callable[[int, float], None] | None = None,
    *,
    target: float | str | None = None,
    test_episodes: int | str | None = None,
    **settings: Any,
) -> Training:
    """Train an `agent` on a Gymnasium environment, and score it on `test_episodes` fresh episodes.

    `env_id` is an id, an engine, an environment, a class or function that makes one, or "FILE.py:NAME"
    of such. The default agent is `relay` on an engine, and `ga` elsewhere.
    Each of `settings` goes to the agent if it has one of that name, and otherwise to the environment.
    `seed` fixes the result. Training ends after `evaluations` policies (genetic agents) or episodes,
    or once it scores `target`, which on an engine is by default the optimum. A genetic agent can use
    `workers` processes or the Dask `scheduler` at an address, keeps checkpoints in the folder `out`,
    and goes on from the folder `resume`. `progress(evaluations, best_score)` is called now and then.

    >>> round(train("cyclesmith/Stirling-v0", dV="0.4 L", test_episodes=2).efficiency, 4)
    0.2914
    """
    task, name, learner = prepared(env_id, agent, "ga", settings)
    episodes = _episode_count(task, test_episodes)
    goal = _usual_target(task) if target is None else typed("target", target, float)
    options = Options(seed, evaluations, workers, scheduler, resume, out, goal, progress)
    trained = Training.made(env_id, task, name, learner, options)
    first_seed = FRESH_SEEDS + options.seed * episodes
    try:
        return replace(trained, returns=play(task, trained.policy, episodes, first_seed))
    except KeyboardInterrupt:  # There is no score to report, but the training must not be lost.
        if out is not None and Path(out).is_dir() and not Path(out, "policy.npz").exists():
            trained.policy.save(Path(out, "policy.npz"))
        raise


def _usual_target(task: Task) -> float | None:
    if task.engine is None:
        return None
    from discovery.discovering import good_enough  # Other tasks need no Numba.
    from discovery.optima import optimum

    return good_enough(optimum(task.engine))


def _episode_count(task: Task, given: int | str | None) -> int:
    usual = task.specimen.metadata.get("test_episodes", TEST_EPISODES)
    count = usual if given is None else typed("test_episodes", given, int)
    check_range("test_episodes", count, 2, MAX_EPISODES)
    return count


def _bins(returns: np.ndarray) -> Any:
    """A bin for each whole number where there are few, so that none holds two and its neighbour one."""
    if np.ptp(returns) <= 60 and (returns % 1 == 0).all():
        return np.arange(returns.min() - 2.5, returns.max() + 3)
    return 30
