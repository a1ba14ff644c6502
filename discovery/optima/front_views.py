"""A front as a table and as a plot: against power if the engine is timed, or else work per step."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from cycles.account import Block, Heading, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DOTS: dict[str, Any] = {"marker": "o", "markersize": 4, "color": "#0072B2", "label": "best loops"}
_DASHED: dict[str, Any] = {"color": "#888888", "linestyle": "--", "label": "Carnot's bound"}


def front_blocks(front: Sequence[Any]) -> list[Block]:
    if front[0].engine.is_timed:
        rows = [[x.efficiency, x.power, x.work, x.period, len(x.legs)] for x in front]
        header = ["Efficiency", "Power (W)", "Work (J)", "Period (s)", "Legs"]
        return [Heading("Power against efficiency"), Table(header, rows)]
    rows = [[x.efficiency, x.work_per_step, x.work, len(x.strokes), len(x.legs)] for x in front]
    header = ["Efficiency", "Work per step (J)", "Work (J)", "Steps", "Legs"]
    return [Heading("The price of work"), Table(header, rows)]


def draw_front(axes: "Axes", front: Sequence[Any]) -> None:
    engine, efficiencies = front[0].engine, [loop.efficiency for loop in front]
    if engine.is_timed:
        axes.plot(efficiencies, [loop.power for loop in front], **_DOTS)
        axes.axvline(engine.carnot_efficiency, **_DASHED)
        axes.set(xlabel="efficiency", ylabel="power (W)", xlim=(0, None), ylim=(0, None))
    else:
        axes.plot([loop.work_per_step for loop in front], efficiencies, **_DOTS)
        axes.axhline(engine.carnot_efficiency, **_DASHED)
        axes.set(xlabel="work per step (J)", ylabel="efficiency")
    axes.set_title("power against efficiency" if engine.is_timed else "the price of work", fontsize="medium")
    axes.legend(frameon=False, fontsize="small", loc="upper left" if engine.is_timed else "lower left")
