"""Let an agent search an engine, replay its best policy, and set that loop beside the optimum."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cycles.account import Account, Block, Table
from cycles.diagrams import PV_LABELS, draw_legs, new_figure
from cycles.errors import InputError
from cycles.saving import write_atomically
from cycles.substances import Substance
from cycles.trace import Trace
from discovery import engines, optima
from discovery.agents.episodes import working_loop
from discovery.agents.interface import Options, Task
from discovery.agents.registry import make_agent, split_settings
from discovery.attempts import Attempt, learn_timed
from discovery.engines import Engine, Loop
from discovery.engines.loops import drawable
from discovery.optima import Optimum
from discovery.settings import typed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ROUNDING = 1e-11  # efficiencies closer than this are the same
NEAR_BOUND = 2e-5  # with no certified optimum, a search stops this close to the upper bound, relatively


@dataclass(frozen=True, repr=False, eq=False)
class Discovery(Attempt):
    """What `discover` returns: the `loop` that the best policy ran in a fresh environment, and the `optimum`.

    >>> round(discover("stirling", dV="0.4 L").work, 1)  # J
    119.5
    """

    loop: Loop
    optimum: Optimum

    @property
    def engine(self) -> Engine:
        return self.loop.engine

    @property
    def trace(self) -> Trace:
        return self.loop.trace

    @property
    def efficiency(self) -> float:
        return float(self.loop.efficiency)

    @property
    def work(self) -> float:
        """Per loop, in J."""
        return float(self.loop.work)

    @property
    def search_seconds(self) -> float:
        return self.seconds

    @property
    def is_optimal(self) -> bool:
        """Whether the loop is proved to be as efficient as any."""
        return self.optimum.certified and self.efficiency >= self.optimum.efficiency - ROUNDING

    def account(self) -> Account:
        known = "certified optimum" if self.optimum.certified else "best known"
        rows = [["found", self.efficiency, self.work], [known, self.optimum.efficiency, self.optimum.work]]
        blocks: list[Block] = [
            f"The agent {self.agent_name}, with seed {self.seed}, found a loop of efficiency "
            f"{self.efficiency:.10f} in {self.evaluations:,} evaluations and {self.search_seconds:.2f} s. "
            f"{self._verdict()}",
            Table(["Loop", "Efficiency", "Work (J)"], rows),
        ]
        blocks += ["The search was interrupted. This is the best loop up to then."] * self.learned.interrupted
        return Account(f"Search of the {self.engine.name} engine", blocks)

    def to_json(self) -> dict[str, Any]:
        figures = {
            name: getattr(self, name) for name in ("efficiency", "work", "search_seconds", "is_optimal")
        }
        return figures | super().to_json() | {"optimum": self.optimum.to_json()}

    def figure(self) -> "Figure":
        figure, (diagram, curve) = new_figure(2, self.account().title)
        draw_legs(diagram, drawable(self.engine, self.loop.legs), PV_LABELS)
        self.draw_learning_curve(curve)
        return figure

    def attachments(self) -> dict[str, Callable[[Path], None]]:
        return {
            "trace.csv": lambda path: write_atomically(path, self.trace.to_csv()),
            **super().attachments(),
        }

    def draw_learning_curve(self, axes: "Axes") -> None:
        self.learned.draw_learning_curve(axes)
        best = self.optimum.work if self.engine.budgeted else self.optimum.efficiency
        label = "work (J)" if self.engine.budgeted else "efficiency"
        known = "optimum" if self.optimum.certified else "best known"
        axes.axhline(best, color="#888888", linestyle="--", label=known)
        axes.set(ylabel=label, ylim=(axes.get_ylim()[0], 1.05 * max(best, self.learned.score)))
        axes.legend(frameon=False, fontsize="small", loc="lower right")

    def _verdict(self) -> str:
        if self.is_optimal:
            return "That is the certified optimum."
        if self.optimum.certified:
            gap, other = self.optimum.efficiency - self.efficiency, "ga" if self.agent_name == "q" else "q"
            return (
                f"That is {gap:.2g} below the certified optimum. Try more evaluations, or the agent {other}."
            )
        return f"No optimum is certified, but no loop is above {self.optimum.upper_bound:.10g}."


def discover(
    engine: str | os.PathLike[str] | Engine,
    *,
    agent: str = "ga",
    gas: str | Substance | None = None,
    seed: int = 0,
    evaluations: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    resume: str | Path | None = None,
    out: str | Path | None = None,
    progress: Callable[[int, float], None] | None = None,
    target: float | str | None = None,
    **settings: Any,
) -> Discovery:
    """Search until a policy scores `target`, by default the optimum, or the evaluations are spent.

    `engine` and `gas` are as for `discovery.engine`. Each of `settings` goes to the `agent` if it has
    one of that name, and otherwise to the engine, in SI or as text with a unit. The agent learns
    nothing from the optimum but when to stop. The other parameters are those of `train`.

    >>> found = discover("stirling", dV="0.4 L")
    >>> round(found.efficiency, 4), found.is_optimal
    (0.2914, True)
    """
    own, rest = split_settings(agent, settings)
    built = engines.engine(engine, gas, **rest)
    task = Task(built.env_id, engine=built)
    learner, best = make_agent(agent, task, own), optima.optimum(built)
    goal = good_enough(best) if target is None else typed("target", target, float)
    options = Options(seed, evaluations, workers, scheduler, resume, out, goal, progress)
    learned, seconds = learn_timed(learner, task, options)
    if (loop := working_loop(task, learned.policy)) is None:
        advice = "It was interrupted." if learned.interrupted else "Allow it more evaluations."
        raise InputError(f"The search found no working loop in {learned.evaluations:,} evaluations. {advice}")
    return Discovery(agent, learner, seed, learned, seconds, loop, best)


def good_enough(best: Optimum) -> float:
    """The score at which nothing is left to find. With a heat budget, a score is work."""
    if best.certified:
        return best.efficiency - ROUNDING
    return best.upper_bound * (1 - NEAR_BOUND) * (best.engine.Q_budget or 1)
