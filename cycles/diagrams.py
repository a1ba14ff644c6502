"""P-V and T-S diagrams. Matplotlib loads with the first figure, and pyplot never does."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from cycles.processes import PROCESSES
from cycles.trace import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PV_LABELS = ("V (m³)", "P (Pa)")
TS_LABELS = ("S (J/K)", "T (K)")


def new_figure(panels: int = 1, title: str = "", rows: int = 1) -> "tuple[Figure, list[Axes]]":
    """A figure with `rows` rows of `panels` panels, which are listed row by row."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.8 * panels + 0.4, 4.0 * rows + 0.4), dpi=130, layout="constrained")
    grid = list(figure.subplots(rows, panels, squeeze=False).flat)
    for axes in grid:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.2)
    if title:
        figure.suptitle(plain(title))
    return figure, grid


def colour_of(process: str) -> str:
    """A process's own colour, and grey for a leg that follows none."""
    return PROCESSES[process].colour if process in PROCESSES else "#888888"


def plain(text: str) -> str:
    """Text that Matplotlib will not read as mathematics."""
    return text.replace("$", r"\$")


def draw_legs(
    axes: "Axes",
    legs: Iterable[tuple[str, Array, Array]],
    labels: tuple[str, str],
    legend: bool = True,
    first: int = 1,
) -> None:
    """Draw each (process, x, y) in its colour, with its number and an arrow at its middle."""
    for number, (process, x, y) in enumerate(legs, first):
        colour = colour_of(process)
        axes.plot(x, y, color=colour, linewidth=2, label=f"{number} {process}")
        axes.plot(x[:1], y[:1], "o", color="#333333", markersize=3, zorder=3)
        tail, head = (_along(x, y, share) for share in (0.5, 0.501))
        arrow = {"arrowstyle": "-|>", "color": colour, "shrinkA": 0, "shrinkB": 0, "mutation_scale": 14}
        axes.annotate("", head, tail, arrowprops=arrow)
        axes.annotate(str(number), tail, (6, 6), textcoords="offset points", color=colour, weight="bold")
    axes.set(xlabel=labels[0], ylabel=labels[1])
    for name, scale in (("x", axes.get_xscale()), ("y", axes.get_yscale())):
        if scale == "linear":
            axes.ticklabel_format(axis=name, scilimits=(-2, 4), useMathText=True)  # type: ignore[arg-type]
    if legend:
        axes.legend(frameon=False, fontsize="small")


def _along(x: Array, y: Array, share: float) -> tuple[float, float]:
    index = np.linspace(0, 1, len(x))
    return float(np.interp(share, index, x)), float(np.interp(share, index, y))
