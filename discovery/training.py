"""Train any agent on any Gymnasium environment that suits it, and score it on fresh episodes."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cycles.account import Account, Block, Table
from cycles.diagrams import new_figure
from cycles.errors import InputError
from discovery import ENGINE_IDS
from discovery.agents.episodes import FRESH_SEEDS, MAX_EPISODES, play, working_loop
from discovery.agents.interface import Options, Task
from discovery.agents.registry import make_agent, setting_names, split_settings
from discovery.attempts import Attempt, learn_timed
from discovery.settings import check_range, literal, typed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from discovery.engines import Loop

TEST_EPISODES = 1000


@dataclass(frozen=True, repr=False, eq=False)
class Training(Attempt):
    """What `train` returns. `returns` are of episodes that training never saw, which `seconds` leaves out.

    >>> train("cyclesmith/Stirling-v0", dV="0.4 L", test_episodes=3).returns.shape
    (3,)
    """

    figure_name = "training"

    task: Task
    returns: np.ndarray
    loop: "Loop | None"

    @property
    def steps(self) -> int:
        return self.learned.steps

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
    def efficiency(self) -> float | None:
        """Of the loop that the policy runs on an engine, if that loop gives work."""
        return None if self.loop is None else float(self.loop.efficiency)

    @property
    def notes(self) -> list[str]:
        cut = self.task.added_time_limit.get("max_episode_steps")
        conditions = {
            "Training was interrupted. This is the best policy up to then.": self.learned.interrupted,
            "The agent found no working loop.": self.task.engine is not None and self.loop is None,
            f"The environment registers no time limit, so episodes end after {cut} steps at most. "
            "Set max_episode_steps to change that.": cut is not None,
        }
        return [note for note, holds in conditions.items() if holds]

    def account(self) -> Account:
        blocks: list[Block] = [
            f"Mean return {self.mean_return:.6g} ± {self.stderr:.2g} (standard error) "
            f"on {self.episodes:,} fresh episodes."
        ]
        if self.loop is not None:
            blocks.append(f"Its loop has efficiency {self.efficiency:.10f} and gives {self.loop.work:.6g} J.")
        cost = [self.seed, self.evaluations, self.steps, round(self.seconds, 2)]
        blocks += [Table(["seed", "evaluations", "steps", "seconds"], [cost]), *self.notes]
        return Account(f"{self.agent_name} on {self.task.env_id}", blocks)

    def to_json(self) -> dict[str, Any]:
        figures = ("mean_return", "stderr", "episodes", "steps", "seconds", "notes")
        work = None if self.loop is None else float(self.loop.work)
        return {
            "environment": self.task.env_id,
            **super().to_json(),
            **{name: getattr(self, name) for name in figures},
            **({} if self.task.engine is None else {"efficiency": self.efficiency, "work": work}),
        }

    def figure(self) -> "Figure":
        figure, (curve, spread) = new_figure(2, f"{self.agent_name} on {self.task.env_id}")
        self.learned.draw_learning_curve(curve)
        spread.hist(self.returns, bins=_bins(self.returns), color="#56B4E9", rwidth=0.9)
        spread.axvline(self.mean_return, color="black", label=f"mean {self.mean_return:.4g}")
        spread.set(xlabel="return", ylabel="episodes", title="Fresh episodes")
        spread.legend(frameon=False)
        return figure


def train(
    env_id: str,
    agent: str = "ga",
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
    """Train an `agent` on the Gymnasium environment `env_id`, and score it on `test_episodes` fresh episodes.

    Each of `settings` goes to the agent if it has one of that name, and otherwise to the environment.
    `seed` fixes the result. Training ends after `evaluations` policies (genetic agents) or episodes,
    or once it scores `target`, which on an engine is by default the optimum. A genetic agent can use
    `workers` processes or the Dask `scheduler` at an address, keeps checkpoints in the folder `out`,
    and goes on from the folder `resume`. `progress(evaluations, best_score)` is called now and then.

    >>> round(train("cyclesmith/Stirling-v0", dV="0.4 L", test_episodes=2).efficiency, 4)
    0.2914
    """
    own, rest = split_settings(agent, settings)
    task = _checked_task(env_id, rest, agent)
    learner, episodes = make_agent(agent, task, own), _episode_count(task, test_episodes)
    goal = _usual_target(task) if target is None else typed("target", target, float)
    options = Options(seed, evaluations, workers, scheduler, resume, out, goal, progress)
    learned, seconds = learn_timed(learner, task, options)
    try:
        returns = play(task, learned.policy, episodes, FRESH_SEEDS + seed * episodes)
    except KeyboardInterrupt:  # There is no score to report, but the training must not be lost.
        if out is not None and Path(out).is_dir() and not Path(out, "policy.npz").exists():
            learned.policy.save(Path(out, "policy.npz"))
        raise
    return Training(agent, learner, seed, learned, seconds, task, returns, working_loop(task, learned.policy))


def task_for(env_id: str, settings: Mapping[str, Any]) -> Task:
    """The task for an id, or for an engine's name, with settings that may be text."""
    given = {name: value for name, value in settings.items() if name != "gas" or value is not None}
    engine_names = {known: name for name, known in ENGINE_IDS.items()}
    name = engine_names.get(env_id, env_id)
    if name not in ENGINE_IDS:
        return Task(env_id, {name: literal(value) for name, value in given.items()})
    from discovery.engines import engine  # Other tasks need no Numba.

    built = engine(given.pop("engine", name), **given)
    return Task(ENGINE_IDS[name], engine=built)


def _checked_task(env_id: str, settings: Mapping[str, Any], agent: str) -> Task:
    """A name that the environment refuses may have been meant for the agent."""
    try:
        task = task_for(env_id, settings)
        task.specimen.close()
    except InputError as error:
        if not any(repr(name) in str(error) for name in settings):
            raise
        raise InputError(
            f"{str(error).rstrip('.')}. The agent {agent} takes: {', '.join(setting_names(agent))}."
        ) from error
    return task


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
