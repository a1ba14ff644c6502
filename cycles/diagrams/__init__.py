"""P-V and T-S diagrams. Matplotlib loads with the first figure, and pyplot never does."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

import numpy as np

from cycles.processes import PROCESSES
from cycles.trace import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DPI = 130
PV_LABELS = ("V (m³)", "P (Pa)")
TS_LABELS = ("S (J/K)", "T (K)")
_MAX_LISTED = 8  # Beyond so many legs, the legend lists their processes.
_MAX_ARROWS = 24  # Beyond so many, legs have no arrows, and small numbers.


def new_figure(panels: int = 1, title: str = "", rows: int = 1) -> "tuple[Figure, list[Axes]]":
    """A figure with `rows` rows of `panels` panels, which are listed row by row.

    An axis labelled in SI, as "P (Pa)", holds SI, and is shown in the multiple that suits its size.
    """
    from cycles.diagrams.canvas import Diagram

    figure = Diagram(figsize=(4.8 * panels + 0.4, 4.0 * rows + 0.4), dpi=DPI, layout="constrained")
    grid = list(figure.subplots(rows, panels, squeeze=False).flat)
    for axes in grid:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.2)
    if title:
        figure.suptitle(plain(title))
    return figure, grid


def colour_of(process: str) -> str:
    """A process's own colour, and grey for a leg that follows none."""
    process = {"empirical": "custom", "harmonic": "custom"}.get(process, process)
    return PROCESSES[process].colour if process in PROCESSES else "#888888"


def plain(text: str) -> str:
    """Text that Matplotlib will not read as mathematics, and that an SVG file can hold."""
    return "".join(x if x.isprintable() or x == "\n" else " " for x in text).replace("$", r"\$")


def draw_legs(
    axes: "Axes",
    legs: Iterable[tuple[str, Array, Array]],
    labels: tuple[str, str],
    legend: bool = True,
    first: int = 1,
    colour: str | None = None,
    dashed: Collection[int] = (),
) -> None:
    """Draw each (process, x, y) with an arrow at its middle, and number the corner that it starts from.

    Corners count from `first`. A leg has its process's colour unless one `colour` is given for all,
    and those that start at the corners in `dashed` are dashed.
    """
    from cycles.diagrams.canvas import suit_units
    from cycles.diagrams.labels import label_point

    legs, listed = list(legs), set[str]()
    is_loop = bool(legs) and _ends_meet(legs)
    for number, (process, x, y) in enumerate(legs, first):
        following = first if is_loop and number == first + len(legs) - 1 else number + 1
        name = f"{number}–{following} {process}" if len(legs) <= _MAX_LISTED else process
        own, label = colour or colour_of(process), None if colour or name in listed else name
        listed.add(name)
        axes.plot(x, y, "--" if number in dashed else "-", color=own, linewidth=2, label=label)
        axes.plot(x[:1], y[:1], "o", color=colour or "#333333", markersize=3.5, zorder=3)
        arrow = {"arrowstyle": "-|>", "color": own, "shrinkA": 0, "shrinkB": 0, "mutation_scale": 14}
        if len(legs) <= _MAX_ARROWS:
            axes.annotate("", _along(x, y, 0.501), _along(x, y, 0.5), arrowprops=arrow)
        size = "medium" if len(legs) <= _MAX_ARROWS else "x-small"
        label_point(axes, str(number), (x[0], y[0]), color=colour or "#222222", weight="bold", size=size)
    axes.set(xlabel=labels[0], ylabel=labels[1])
    axes.margins(0.14)
    suit_units(axes)
    if legend:
        axes.legend(frameon=False, fontsize="small")


def _ends_meet(legs: list[tuple[str, Array, Array]]) -> bool:
    """Whether the last leg ends near the start of the first, for the size of them all."""
    points = np.array([np.concatenate([leg[axis] for leg in legs]) for axis in (1, 2)])
    return bool(np.all(abs(points[:, -1] - points[:, 0]) <= 0.05 * np.ptp(points, axis=1)))


def _along(x: Array, y: Array, share: float) -> tuple[float, float]:
    index = np.linspace(0, 1, len(x))
    return float(np.interp(share, index, x)), float(np.interp(share, index, y))
