"""What `optimum` returns."""

import math
import textwrap
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cycles.account import Account, Block, Result, Table
from cycles.diagrams import new_figure
from cycles.trace import Trace
from discovery.engines import Engine, Loop
from discovery.engines.goals import COOLING, EFFICIENCY, POWER
from discovery.engines.legs import LoopLeg
from discovery.engines.loops import Totals, trace_of
from discovery.optima.certificate import Certificate
from discovery.optima.front_views import draw_front, front_blocks
from discovery.optima.timed.bounds import Bound, upper_bound
from discovery.shapes import draw_loop

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cycles import Cycle


@dataclass(frozen=True, repr=False)
class Optimum(Totals, Result):
    """The best loop known. No loop's `score`, the value of the goal, is above `upper_bound`.

    `work`, done by the gas, and `heat_in` are in J for one turn, `power` is in W and `period` in s.
    A figure that has no meaning is None. With a `certificate`, the loop is proved to be the best.
    `front` holds the best trade-offs, if they were asked for.

    >>> import discovery
    >>> round(discovery.optimum("stirling").efficiency, 4)
    0.2914
    """

    loop: Loop
    certificate: Certificate | None = None
    remarks: tuple[str, ...] = ()
    front: tuple[Any, ...] = ()
    known_bound: float | None = None

    @property
    def upper_bound(self) -> float:
        """A timed engine's is worked out when it is first asked for, and is infinite if none is found."""
        return self._bound.value if self.known_bound is None else self.known_bound

    @property
    def notes(self) -> tuple[str, ...]:
        """How the loop was found, and how a timed engine's bound was checked."""
        if self.known_bound is not None or not self.engine.is_timed:
            return self.remarks
        bound, how = self._bound
        above = f"No loop of the continuous engine is above {bound:.7g}. {how}"
        return (
            *self.remarks,
            above if bound < math.inf else "No bound was found on the power of other loops.",
        )

    @cached_property
    def _bound(self) -> Bound:
        return upper_bound(self.engine, self.score)

    @property
    def engine(self) -> Engine:
        return self.loop.engine

    @property
    def drawn_on(self) -> Engine:
        """The engine whose kernels draw the legs."""
        return self.engine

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

    @cached_property
    def trace(self) -> Trace:
        """V, P and T round the loop, and the time if the engine is timed."""
        return trace_of(self.drawn_on, self.legs)

    def headline(self, digits: int) -> str:
        """The score to so many digits, and the loop's other figures."""
        goal = self.engine.goal
        parts = [] if goal == COOLING else [f"efficiency {self.efficiency:.{digits}f}"]
        if goal != EFFICIENCY:
            parts.insert(0, f"{goal.words} {self.score:.{digits + (self.score >= 1)}g} {goal.unit}".strip())
        elif self.power:
            parts.append(f"power {self.power:.6g} W")
        if self.work:
            period = f" and a period of {self.period:.6g} s" if self.period else ""
            parts.append(f"with {abs(self.work):.6g} J of work{' put in' * (self.work < 0)}{period}")
        return ", ".join(parts)

    def account(self) -> Account:
        return Account(f"Best cycle of the {self.engine.name} engine", [*self._summary(), *self._details()])

    def to_json(self) -> dict[str, Any]:
        front = [_loop_json(x) | ({} if x.power else {"work_per_step": x.work_per_step}) for x in self.front]
        described = _loop_json(self) | {
            "goal": self.engine.goal.name,
            "certified": self.certified,
            "upper_bound": self.upper_bound if self.upper_bound < math.inf else None,
            "states": len(self.certificate.potentials) if self.certificate else None,
            "notes": list(self.notes),
            "engine": self.engine.to_json(),
        }
        return described | ({"front": front} if front else {})

    def figure(self) -> "Figure":
        figure, panels = new_figure(2 if self.front else 1, self.account().title)
        draw_loop(panels[0], self.drawn_on, self.legs)
        panels[0].set(xlabel=self.engine.labels[0], ylabel=self.engine.labels[1])
        panels[0].set_title(textwrap.fill(self.headline(6), 60), fontsize="medium")
        if self.front:
            draw_front(panels[1], self.front)
        return figure

    def _summary(self) -> list[Block]:
        steps = len(self.loop.strokes)
        headline, bound = self.headline(10), self.engine.carnot_bound
        carnot = f" Carnot's bound is {bound:.6g}." * (self.engine.goal != POWER)
        blocks: list[Block] = [f"{headline[0].upper()}{headline[1:]} in {steps} steps.{carnot}"]
        if self.certificate:
            blocks += [
                f"Certified: no loop through its {len(self.certificate.potentials):,} states is better."
            ]
        else:
            blocks += [
                "Not certified." + f" No loop is above {self.upper_bound:.10g}." * (not self.engine.is_timed)
            ]
        if steps > self.engine.steps:
            blocks += [f"The loop is longer than an episode, which has {self.engine.steps} steps."]
        return blocks

    def _details(self) -> list[Block]:
        ends, flows = (
            [f"To {self.engine.labels[0]}", "To T (K)"],
            {"Work (J)": "work", "Heat in (J)": "heat_in"},
        )
        if self.engine.goal == COOLING:
            flows["From the cold side (J)"] = "heat_cold"
        if self.period:
            flows["Time (s)"] = "duration"
        legs = [
            [number, leg.process, *leg.end[::-1], *(getattr(leg.flows, name) for name in flows.values())]
            for number, leg in enumerate(self.legs, 1)
        ]
        table = Table(["Leg", "Process", *ends, *flows], legs)
        return [*self.notes, table, *(front_blocks(self.front) if self.front else ())]


def _loop_json(loop: Totals) -> dict[str, Any]:
    names = "efficiency", "work", "heat_in", "power", "period", "cop_cooling"
    return {name: getattr(loop, name) for name in names} | {"legs": [leg.to_json() for leg in loop.legs]}
