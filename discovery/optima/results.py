"""What `optimum` returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cycles.account import Account, Block, Heading, Result, Table
from cycles.diagrams import PV_LABELS, draw_legs, new_figure
from discovery.engines import Engine, Loop
from discovery.engines.legs import LoopLeg, drawable
from discovery.engines.loops import Totals
from discovery.optima.certificate import Certificate

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from cycles import Cycle


@dataclass(frozen=True, repr=False)
class Optimum(Totals, Result):
    """The best loop known. No loop's efficiency is above `upper_bound`.

    `work` and `heat_in` are in J for one turn. With a `certificate`, the loop is proved to be the best.

    >>> import discovery
    >>> round(discovery.optimum("stirling").efficiency, 4)
    0.2914
    """

    loop: Loop
    upper_bound: float
    certificate: Certificate | None = None
    notes: tuple[str, ...] = ()
    front: tuple[Loop, ...] = ()

    @property
    def engine(self) -> Engine:
        return self.loop.engine

    @cached_property
    def legs(self) -> tuple[LoopLeg, ...]:
        return self.loop.legs

    @property
    def cycle(self) -> "Cycle | None":
        """The loop in symbols, which only a continuous optimum has."""
        return None

    @property
    def certified(self) -> bool:
        return self.certificate is not None

    def account(self) -> Account:
        return Account(f"Best cycle of the {self.engine.name} engine", [*self._summary(), *self._details()])

    def to_json(self) -> dict[str, Any]:
        front = [_loop_json(x) | {"work_per_step": x.work_per_step} for x in self.front]
        described = _loop_json(self) | {
            "goal": self.engine.goal.name,
            "certified": self.certified,
            "upper_bound": self.upper_bound,
            "states": len(self.certificate.potentials) if self.certificate else None,
            "notes": list(self.notes),
            "engine": self.engine.to_json(),
        }
        return described | ({"front": front} if front else {})

    def figure(self) -> "Figure":
        figure, panels = new_figure(2 if self.front else 1, self.account().title)
        draw_legs(panels[0], drawable(self.engine, self.legs), PV_LABELS)
        panels[0].set_title(f"efficiency {self.efficiency:.6f}, work {self.work:.4g} J", fontsize="medium")
        if self.front:
            self._draw_front(panels[1])
        return figure

    def _summary(self) -> list[Block]:
        steps = len(self.loop.strokes)
        blocks: list[Block] = [
            f"Efficiency {self.efficiency:.10f}, with {self.work:.6g} J of work in {steps} steps. "
            f"Carnot's bound is {self.engine.carnot_efficiency:.6g}."
        ]
        if self.certificate:
            blocks += [
                f"Certified: no loop through its {len(self.certificate.potentials):,} states is better."
            ]
        else:
            blocks += [f"Not certified. No loop is above {self.upper_bound:.10g}."]
        if steps > self.engine.steps:
            blocks += [f"The loop is longer than an episode, which has {self.engine.steps} steps."]
        return blocks

    def _details(self) -> list[Block]:
        header = ["Leg", "Process", "To V (m³)", "To T (K)", "Work (J)", "Heat in (J)"]
        legs = [[i, leg.process, *leg.end[::-1], leg.work, leg.heat_in] for i, leg in enumerate(self.legs, 1)]
        blocks: list[Block] = [*self.notes, Table(header, legs)]  # type: ignore[arg-type]
        if self.front:
            rows = [[x.efficiency, x.work_per_step, x.work, len(x.strokes), len(x.legs)] for x in self.front]
            header = ["Efficiency", "Work per step (J)", "Work (J)", "Steps", "Legs"]
            blocks += [Heading("The price of work"), Table(header, rows)]
        return blocks

    def _draw_front(self, axes: "Axes") -> None:
        points = [(loop.work_per_step, loop.efficiency) for loop in self.front]
        axes.plot(*zip(*points, strict=True), "o-", color="#0072B2", label="best loops")
        axes.axhline(self.engine.carnot_efficiency, color="#888888", linestyle="--", label="Carnot's bound")
        axes.set(xlabel="work per step (J)", ylabel="efficiency")
        axes.set_title("the price of work", fontsize="medium")
        axes.legend(frameon=False, fontsize="small", loc="lower left")


def _loop_json(loop: Totals) -> dict[str, Any]:
    figures = {
        name: getattr(loop, name)
        for name in ("efficiency", "work", "heat_in", "power", "period", "cop_cooling")
    }
    return figures | {"legs": [leg.to_json() for leg in loop.legs]}
