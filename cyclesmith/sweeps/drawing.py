"""A sweep as curves, as a map of its values, and as a phase diagram of its best cycles."""

from collections import Counter
from collections.abc import Sequence
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np

from cycles.diagrams import new_figure, plain
from cyclesmith.sweeps.rows import Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from cyclesmith.sweeps.result import Sweep

_MOST_CURVES = 8
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#332288", "#882255")
_OTHERS = "#BBBBBB"


def sweep_figure(sweep: "Sweep") -> "Figure":
    """Its aim against the first name, and then the work, or over two names the best cycle at each point."""
    rows, swept, aim = sweep.rows, sweep.swept, sweep.aim
    colours = _cycle_colours(rows)
    has_phases = len(swept) == 2 and bool(colours)
    has_work = not has_phases and "work" not in (aim, *swept) and any(row.get("work") for row in rows)
    figure, panels = new_figure(1 + (has_phases or has_work), sweep.title)
    for axes, name in zip(panels, [aim, "work"][: 1 + has_work], strict=False):
        if len({row[swept[-1]] for row in rows}) > _MOST_CURVES and len(swept) == 2:
            mesh = _draw_cells(axes, sweep, _column(rows, name))
            figure.colorbar(mesh, ax=axes, label=_label(sweep, name))
        else:
            _draw_curves(axes, sweep, name, colours if len(swept) == 1 else {})
    if has_phases:
        _draw_phases(panels[1], sweep, colours)
    if colours:
        _add_key(figure, colours)
    return figure


def _cycle_colours(rows: Sequence[Row]) -> dict[str, str]:
    """The commonest cycles get a colour each."""
    names = [name for name, _ in Counter(row["cycle"] for row in rows if row.get("cycle")).most_common()]
    return {name: _COLOURS[place] if place < len(_COLOURS) else _OTHERS for place, name in enumerate(names)}


def _label(sweep: "Sweep", name: str) -> str:
    return plain(sweep.heading(name).replace("^3", "³"))


def _column(rows: Sequence[Row], name: str) -> np.ndarray:
    return np.array([row[name] for row in rows], float)


def _places(rows: Sequence[Row], name: str) -> list[Any]:
    """Numbers, unless any is a word."""
    values = [row[name] for row in rows]
    return [plain(str(x)) for x in values] if any(isinstance(x, str) for x in values) else values


def _draw_curves(axes: "Axes", sweep: "Sweep", name: str, colours: dict[str, str]) -> None:
    rows, swept = sweep.rows, sweep.swept
    x, y = np.array(_places(rows, swept[0])), _column(rows, name)
    labels = np.array([_short(row[swept[1]]) if len(swept) == 2 else "" for row in rows])
    is_ordered = x.dtype.kind != "U" and swept[0] != "seed"
    for label in dict.fromkeys(labels):
        chosen = np.flatnonzero(labels == label)
        chosen = chosen[np.argsort(x[chosen])] if is_ordered else chosen
        style: dict[str, Any] = {"color": "#888888"} if colours else {}
        axes.plot(
            x[chosen], y[chosen], "o-" if is_ordered else "o", markersize=3, label=plain(label), **style
        )
    if colours:
        axes.scatter(x, y, c=[colours.get(row.get("cycle", ""), _OTHERS) for row in rows], zorder=3)
    if len(swept) == 2:
        place: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
        axes.legend(title=_label(sweep, swept[1]), frameon=False, fontsize="small", **place)
    axes.set(xlabel=_label(sweep, swept[0]), ylabel=_label(sweep, name))


def _draw_cells(axes: "Axes", sweep: "Sweep", values: np.ndarray, **style: Any) -> Any:
    """A cell round each point. One that failed stays blank."""
    (xs, columns), (ys, lines) = (np.unique(_places(sweep.rows, x), return_inverse=True) for x in sweep.swept)
    cells = np.full((len(ys), len(xs)), np.nan)
    cells[lines, columns] = values
    edges = [_edges(axis, ticks) for axis, ticks in ((axes.xaxis, xs), (axes.yaxis, ys))]
    axes.set(xlabel=_label(sweep, sweep.swept[0]), ylabel=_label(sweep, sweep.swept[1]))
    axes.grid(False)
    return axes.pcolormesh(*edges, cells, **style)


def _edges(axis: Any, values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "U" or len(values) == 1:
        axis.set_ticks(range(len(values)), map(_short, values))
        return np.arange(len(values) + 1) - 0.5
    if len(values) <= _MOST_CURVES:  # A cell's edge is no value of the sweep, and may be an impossible one.
        axis.set_ticks(values, map(_short, values))
    beyond = np.pad(values.astype(float), 1, "reflect", reflect_type="odd")
    return (beyond[1:] + beyond[:-1]) / 2


def _draw_phases(axes: "Axes", sweep: "Sweep", colours: dict[str, str]) -> None:
    from matplotlib.colors import ListedColormap

    numbers = {name: place for place, name in enumerate(colours)}
    values = np.array([numbers.get(row["cycle"], np.nan) for row in sweep.rows], float)
    palette = ListedColormap(list(colours.values()))
    _draw_cells(axes, sweep, values, cmap=palette, vmin=-0.5, vmax=len(colours) - 0.5)
    axes.set_title("which cycle is best", size="medium")


def _add_key(figure: "Figure", colours: dict[str, str]) -> None:
    from matplotlib.patches import Patch

    names = {colour: "other cycles" if colour == _OTHERS else name for name, colour in colours.items()}
    patches = [Patch(color=colour, label=plain(fill(name, 120))) for colour, name in names.items()]
    figure.set_figheight(figure.get_figheight() + 0.2 * len(patches))
    figure.legend(handles=patches, loc="outside lower center", frameon=False, fontsize="small")


def _short(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:.4g}"
