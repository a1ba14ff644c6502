"""What `discover` returns for an environment of one's own, which has no optimum to compare with."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Box, Dict, Space, Tuple

from cycles.account import Account, Block, Formula
from cycles.diagrams import PV_LABELS, new_figure, plain
from discovery.agents.spaces import keys_of
from discovery.attempts import INTERRUPTED, Attempt
from discovery.orbits import Orbit

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_CURVES = 8


@dataclass(frozen=True, repr=False, eq=False)
class OrbitSearch(Attempt):
    """`loop` is the `Orbit` that the best policy ran afresh, and `mean_reward` is that of its steps."""

    if TYPE_CHECKING:

        @property
        def loop(self) -> Orbit: ...

    @property
    def mean_reward(self) -> float:
        return self.loop.mean_reward

    def account(self) -> Account:
        loop = self.loop
        found = f"a loop of {loop.steps} steps" if loop.is_closed else "a policy that closes no loop"
        stretch = "Over that loop:" if loop.is_closed else "Over the second half of a fresh episode:"
        totals = [("Work", self.work, "J"), ("Efficiency", self.efficiency, ""), ("Power", self.power, "W")]
        blocks: list[Block] = [
            f"{self.summary(found)} No optimum is known. {stretch}",
            Formula("Mean reward of a step", None, loop.mean_reward),
            *(Formula(label, None, value, unit) for label, value, unit in totals if value is not None),
            *[INTERRUPTED] * self.learned.interrupted,
            *self.task.notes,
        ]
        return Account(f"Search of {self.task.env_id}", blocks)

    def to_json(self) -> dict[str, Any]:
        loop, names = self.loop, ("is_closed", "mean_reward", "efficiency", "power", "work")
        return super().to_json() | {
            **{name: getattr(loop, name) for name in names},
            "period": loop.duration,
            "period_steps": loop.steps,
            "actions": {name: column.tolist() for name, column in self._actions().items()},
            "search_seconds": self.seconds,
        }

    def figure(self) -> "Figure":
        figure, panels = new_figure(3 if self.trace else 2, f"Search of {self.task.env_id}")
        if self.trace:
            panels[0].plot(self.trace.V, self.trace.P, ".-", color="#0072B2")
            panels[0].set(xlabel=PV_LABELS[0], ylabel=PV_LABELS[1])
        self.draw_actions(panels[-2])
        self.learned.draw_learning_curve(panels[-1])
        return figure

    def draw_actions(self, axes: "Axes") -> None:
        for name, column in list(self._actions().items())[:_MOST_CURVES]:
            axes.stairs(column, baseline=None, linewidth=2, label=plain(name))
        axes.set(xlabel="step", ylabel="action", title=f"mean reward {self.mean_reward:.6g}")
        axes.legend(frameon=False, fontsize="small")

    def _actions(self) -> dict[str, np.ndarray]:
        return _columns("action", self.task.specimen.action_space, list(self.loop.actions))


def _columns(name: str, space: Space, actions: list[Any]) -> dict[str, np.ndarray]:
    """A column for each number in an action, named as Python would index it."""
    if isinstance(space, Tuple | Dict):
        keys = keys_of(space)
        parts = (_columns(f"{name}[{key!r}]", space[key], [each[key] for each in actions]) for key in keys)
        return {label: column for part in parts for label, column in part.items()}
    columns = np.reshape(actions, (len(actions), -1)).T.astype(float if isinstance(space, Box) else int)
    return {name + f"[{place}]" * (len(columns) > 1): column for place, column in enumerate(columns)}
