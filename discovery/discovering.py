"""Let an agent search an engine, replay its best policy, and set that loop beside the optimum."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from cycles.account import Account, Block, Table
from cycles.diagrams import new_figure
from cycles.errors import InputError
from cycles.substances import Substance
from discovery import optima
from discovery.agents.interface import Options
from discovery.attempts import INTERRUPTED, Attempt
from discovery.engines import Engine, Loop
from discovery.engines.goals import EFFICIENCY
from discovery.engines.loops import Totals
from discovery.optima import Optimum
from discovery.orbit_search import OrbitSearch
from discovery.settings import typed
from discovery.shapes import draw_loop, draw_outline, shape_of
from discovery.tasks import Source, prepared

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ROUNDING = 1e-10  # scores closer than this, relatively, are the same
NEAR_BOUND = 2e-5  # with a chosen step or a budget, a search stops this close to the bound, relatively
_FINDERS: dict[str | None, str] = {
    "ga": "Its genetic search found it. ",
    "planner": "Its planner found it, after the genetic search. ",
}


@dataclass(frozen=True, repr=False, eq=False)
class Discovery(Attempt):
    """What `discover` returns for an engine: the `loop` that the best policy ran afresh, and the `optimum`.

    >>> round(discover("stirling", dV="0.4 L").work, 1)  # J
    119.5
    """

    optimum: Optimum

    if TYPE_CHECKING:

        @property
        def engine(self) -> Engine: ...

        @property
        def loop(self) -> Loop: ...

    @property
    def score(self) -> float:
        """The value of the engine's goal that the policy achieves."""
        return getattr(self, self.engine.goal.name) or 0.0

    @property
    def is_optimal(self) -> bool:
        """Whether the policy is proved to do as well as any."""
        return self.optimum.certified and self.score >= good_enough(self.optimum)

    @property
    def standing(self) -> str:
        """What may be said of the optimum."""
        return "certified optimum" if self.optimum.certified else "best known"

    def account(self) -> Account:
        table = self.table({"found": self.loop, self.standing: self.optimum})
        return Account(f"Search of the {self.engine.name} engine", [*self.sentences(), table])

    def sentences(self) -> list[Block]:
        """What was found, by whom, at what cost, and how good it is."""
        goal = self.engine.goal
        score = f"{self.score:#.10g} {goal.unit}".strip()
        found = "a policy" if self._is_misled else f"a loop of {goal.words} {score}"
        finder = _FINDERS.get(self.learned.finder, "")
        remarks = {
            "The policy takes its moves by count and reads no sensor, so the noise costs it nothing.": (
                bool(self.engine.noise) and not self.policy.observes
            ),
            f"The loop is longer than an episode, which has {self.engine.steps} steps.": (
                len(self.loop.strokes) > self.engine.steps
            ),
            INTERRUPTED: self.learned.interrupted,
        }
        return [
            f"{self.summary(found)} {finder}{self._verdict()}",
            *(remark for remark, holds in remarks.items() if holds),
        ]

    def table(self, loops: dict[str, Any]) -> Table:
        """A row for each of these loops. The first is the agent's."""
        goal, names = self.engine.goal, list(loops)
        names[0] += ", with true readings" * self._is_misled
        heading = (goal.words[0].upper() + goal.words[1:]) + f" ({goal.unit})" * bool(goal.unit)
        columns: dict[str, list[Any]] = {
            "Loop": names,
            heading: [f"{getattr(loop, goal.name):#.10g}" for loop in loops.values()],
        }
        if goal.gain == "work" and goal != EFFICIENCY:
            columns["Efficiency"] = [loop.efficiency for loop in loops.values()]
        columns["Work (J)"] = [float(loop.work) for loop in loops.values()]
        return Table(list(columns), list(zip(*columns.values(), strict=True)))

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "search_seconds": self.seconds,
            "is_optimal": self.is_optimal,
            "upper_bound": self.optimum.upper_bound,
            "shape": shape_of(self.loop.legs),
            "optimum": self.optimum.to_json(),
        }

    def figure(self) -> "Figure":
        figure, (diagram, curve) = new_figure(2, self.account().title)
        draw_loop(diagram, self.engine, self.loop.legs)
        self.draw_missed_optimum(diagram)
        self.draw_learning_curve(curve)
        return figure

    def draw_missed_optimum(self, axes: "Axes") -> None:
        """The optimum's loop in P-V, if it is better than the agent's."""
        if self._aim_of(self.loop) < self._aim_of(self.optimum) * (1 - ROUNDING):
            draw_outline(axes, self.engine, self.optimum.legs, self.standing)

    def draw_learning_curve(self, axes: "Axes") -> None:
        self.learned.draw_learning_curve(axes)
        best, goal = self._aim_of(self.optimum), self.engine.goal
        label = "work (J)" if self.engine.budgeted else goal.words + f" ({goal.unit})" * bool(goal.unit)
        axes.axhline(best, color="#888888", linestyle="--", label=self.standing)
        if self._is_misled and self.under_noise:
            axes.axhline(self.under_noise.score, color="#D55E00", linestyle=":", label="under noise")
        axes.set(ylabel=label, ylim=(axes.get_ylim()[0], 1.05 * max(best, self.learned.score)))
        axes.legend(frameon=False, fontsize="small", loc="lower right")

    def _aim_of(self, loop: Totals) -> float:
        return loop.work if self.engine.budgeted else loop.score

    @property
    def _is_misled(self) -> bool:
        """Whether sensor noise changes what the policy does."""
        return bool(self.engine.noise) and self.policy.observes

    def _verdict(self) -> str:
        if self._is_misled and (noisy := self.under_noise):
            words, unit = ("work", "J") if self.engine.budgeted else self.engine.goal[-2:]
            figure = f"{noisy.score:.4g} ± {noisy.stderr:.2g} {unit}".strip()
            return f"Under sensor noise of {self.engine.noise:g}, its {words} is {figure} (standard error)."
        if self.is_optimal:
            return "That is the certified optimum."
        if self.optimum.certified:
            return f"That is {self.optimum.score - self.score:.2g} below the certified optimum."
        return f"No optimum is certified, but no loop is above {self.optimum.upper_bound:.10g}."


def discover(
    engine: Source,
    *,
    agent: str | None = None,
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
) -> Discovery | OrbitSearch:
    """Search until a policy scores `target`, by default the optimum, or the evaluations are spent.

    `engine` and `gas` are as for `discovery.engine`. Each of `settings` goes to the `agent`, by default
    `relay`, if it has one of that name, and otherwise to the engine, in SI or as text with a unit. The agent
    learns nothing from the optimum but when to stop. The other parameters are those of `train`.
    `engine` may also be any environment that `train` takes. The default agent is then `schedule`.

    >>> found = discover("stirling", dV="0.4 L")
    >>> round(found.efficiency, 4), found.is_optimal
    (0.2914, True)
    """
    task, name, learner = prepared(engine, agent, "schedule", settings | {"gas": gas})
    best = task.engine and optima.optimum(task.engine)
    goal = (best and good_enough(best)) if target is None else typed("target", target, float)
    options = Options(seed, evaluations, workers, scheduler, resume, out, cast(float | None, goal), progress)
    if best is None:
        return OrbitSearch.made(engine, task, name, learner, options)
    found = Discovery.made(engine, task, name, learner, options, optimum=best)
    if found.loop is None:
        advice = "It was interrupted." if found.learned.interrupted else "Allow it more evaluations."
        raise InputError(f"The search found no working loop in {found.evaluations:,} evaluations. {advice}")
    return found


def good_enough(best: Optimum) -> float:
    """The score at which a search stops. With a heat budget, a score is work.

    With one fixed step, the best loop known is from as many states as an agent charts, so it is the aim even
    with no certificate. A chosen step lets an agent do better than that loop.
    """
    if best.certified or (len(best.engine.sizes) == 1 and not best.engine.budgeted):
        return best.score * (1 - ROUNDING)
    return best.upper_bound * (1 - NEAR_BOUND) * (best.engine.Q_budget or 1)
