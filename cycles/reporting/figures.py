"""A cycle's diagrams: P-V and T-S, P-h for steady flow, and the dome of a real fluid."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from cycles import diagrams
from cycles.account.units import ShownUnit, shown_unit, suited_unit
from cycles.algebra.evaluation import evaluate
from cycles.errors import InputError, unknown_name
from cycles.solving.constraints import Corner
from cycles.solving.numeric.courses import LegCourse, Stretch
from cycles.solving.problem import Problem
from cycles.substances import Fluid, Substance
from cycles.substances.fluids import EXTENSIVE, specific_name
from cycles.substances.tables import PROPERTIES, UNITS
from cycles.trace import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PANELS = ("PV", "TS", "PH")  # The vertical axis first, as their names have it.
_SHARES = np.linspace(0, 1, 160)
_WIDE = 100  # An axis whose values span more than this ratio is logarithmic.
_HEATS = {1: ("heat in", r"$Q_\mathrm{in}$", "#D62728"), -1: ("heat out", r"$Q_\mathrm{out}$", "#1F77B4")}
_MAX_ARROWS = 6
_BAND: Any = {"linewidth": 8, "alpha": 0.2, "solid_capstyle": "butt", "zorder": 1.6, "gid": "heat"}
_MARK: Any = {"color": "#333333", "markerfacecolor": "white", "markersize": 5, "zorder": 4, "gid": "heat"}


class _Drawn(NamedTuple):
    """What a pair of axes holds: each axis's quantity with its SI unit, the units shown, and its cycles."""

    quantities: list[tuple[str, str]]
    units: list[ShownUnit]
    cycles: list[str]


_DRAWN: "WeakKeyDictionary[Axes, _Drawn]" = WeakKeyDictionary()


def figure_of(cycles: Sequence[Problem], panel: str | None, axes: "Axes | None", units: str) -> "Figure":
    """The cycles on the same panels, with a row for each substance of one that has several."""
    from cycles.diagrams.canvas import make_legible

    if panel is not None and (plane := str(panel).upper().replace("-", "")) not in PANELS:
        raise unknown_name("panel", panel, PANELS)
    planes = [plane] if panel else ["PV"] if axes else list(PANELS[: 2 + all(each.flow for each in cycles)])
    groups = [_by_substance(each) for each in cycles]
    rows, is_alone = 1 if axes else max(map(len, groups)), axes is None and len(cycles) == 1
    if axes is None:
        title = f"{cycles[0].name} cycle{_note(cycles[0])}" if is_alone else ""
        figure, panels = diagrams.new_figure(len(planes), title, rows)
    else:
        figure, panels = axes.get_figure(), [axes]  # type: ignore[assignment]
    for cycle, substances in zip(cycles, groups, strict=True):
        if len(substances) > rows:
            raise InputError(
                f"The {cycle.name} cycle has several substances, so it needs a figure of its own."
            )
        places = ((paths, plane) for paths in substances for plane in planes)
        for each, (paths, plane) in zip(panels, places, strict=False):
            _Panel(each, cycle, paths, plane[::-1]).draw(units, is_alone)
    entries = {y: x for each in panels for x, y in zip(*each.get_legend_handles_labels(), strict=True)}
    style: dict[str, Any] = {"frameon": False, "fontsize": "small"}
    if axes is None:
        columns = min(4 * len(planes) - 1, len(entries))
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns, **style)
    else:
        for text in (*axes.legend(**style).get_texts(), axes.xaxis.label, axes.yaxis.label):
            make_legible(text)
    return figure


def _note(cycle: Problem) -> str:
    names = [*cycle.free[:9], "…"] if cycle.free[9:] else cycle.free
    return f" (example values for {', '.join(names)})" if names else ""


def _runs(stretches: Sequence[Stretch]) -> list[tuple[int, list[Stretch]]]:
    """Stretches in a row on which heat enters (1) or leaves (-1), also through the first corner."""
    groups = groupby(stretches, lambda each: (each.sign * bool(each.heat), each.path.plan))
    runs = [(sign, list(run)) for (sign, _), run in groups if sign]
    is_one_loop = len({each.path.plan for each in stretches}) == 1
    if len(runs) > 1 and is_one_loop and stretches[0].heat * stretches[-1].heat > 0:
        runs[0][1].extend(runs.pop()[1])
    return runs


def _by_substance(cycle: Problem) -> list[list[LegCourse]]:
    groups: dict[Substance, list[LegCourse]] = {}
    for path in cycle.solution.paths:
        groups.setdefault(path.plan.substance, []).append(path)
    return list(groups.values())


@dataclass
class _Panel:
    """The `paths` of one substance on one pair of axes, whose `plane` names the horizontal one first."""

    axes: "Axes"
    cycle: Problem
    paths: Sequence[LegCourse]
    plane: str

    def draw(self, system: str, is_alone: bool) -> None:
        """A cycle that `is_alone` has a colour for each process, and otherwise one of its own."""
        from cycles.diagrams.canvas import axis_label, plain_ticks

        axes, curves = self.axes, {path: self._in_si(path, _SHARES) for path in self.paths}
        drawn = self._joined(system, np.nanmax(abs(np.hstack(list(curves.values()))), axis=1))
        self.sizes = np.array([[unit.size] for unit in drawn.units])
        curves = {path: points / self.sizes for path, points in curves.items()}
        colour = None if is_alone else f"C{len(drawn.cycles) - 1}"
        x_label, y_label = (
            axis_label(x, unit) for (x, _), unit in zip(drawn.quantities, drawn.units, strict=True)
        )
        self._dome(np.hstack(list(curves.values())))
        if colour:  # A name that starts with an underscore would be left out of the legend.
            name = diagrams.plain(self.cycle.name + " (example values)" * bool(self.cycle.free))
            axes.plot([], [], color=colour, linewidth=2, label=" " * name.startswith("_") + name)
        for _, group in groupby(self.paths, lambda path: path.plan):
            self._loop({path: curves[path] for path in group}, (x_label, y_label), colour)
        for each in [x for x in axes.get_children() if x.get_gid() == "heat"]:
            each.remove()  # Those of several cycles could not be told apart.
        if len(drawn.cycles) == 1:
            self._mark_heat()
        for axis in (axes.xaxis, axes.yaxis):
            plain_ticks(axis)

    def _loop(self, curves: dict[LegCourse, Array], labels: tuple[str, str], colour: str | None) -> None:
        """One loop's legs and area. A real machine follows no curve, so with one the area is not the work."""
        legs = [(path.law.name, x, y) for path, (x, y) in curves.items()]
        dashed = [path.number for path in curves if not path.law.is_path]
        diagrams.draw_legs(self.axes, legs, labels, False, next(iter(curves)).number, colour, dashed)
        if self.plane != "HP":
            label = None if colour else "enclosed area" if dashed else "net work"
            style: Any = {"color": colour or "#F0C419", "alpha": 0.13 if colour else 0.22, "linewidth": 0}
            self.axes.fill(*np.hstack(list(curves.values())), label=label, **style)

    def _joined(self, system: str, largest: Array) -> _Drawn:
        """The axes' record with this cycle added. The first cycle chooses the units."""
        gas = self.paths[0].plan.substance
        own = gas.coordinate
        quantities = [
            (specific_name(x), UNITS[x])
            if gas.is_tabulated
            else (diagrams.plain(own.name_of(x)), own.state[x].unit)
            for x in self.plane
        ]
        units = [shown_unit(unit, system) for _, unit in quantities]
        units = [  # One that was asked for stays, unless its ticks would need exponents.
            x if x.name == "K" or (x.size != 1 and 5e-4 < y / x.size < 1e6) else suited_unit(x, y)
            for x, y in zip(units, largest, strict=True)
        ]
        if not self.axes.lines:
            _DRAWN.pop(self.axes, None)
        drawn = _DRAWN.setdefault(self.axes, _Drawn(quantities, units, []))
        if drawn.quantities != quantities:
            theirs, ours = (" and ".join(name for name, _ in each) for each in (drawn.quantities, quantities))
            raise InputError(
                f"These axes show {theirs}, but the {self.cycle.name} cycle would be drawn in {ours}."
            )
        drawn.cycles.append(self.cycle.name)
        return drawn

    def _in_si(self, path: LegCourse, shares: Array) -> Array:
        """A row for each axis. A fluid is per kilogram, and a gas's entropy counts from its first corner."""
        gas, rows = path.plan.substance, []
        for name in self.plane:
            values = path.along(gas.quantity(name), shares)
            if gas.is_tabulated:
                rows.append(values / (evaluate(gas.mass, path.numbers) if name in EXTENSIVE else 1))
            else:
                zero = self.paths[0].at_ends(gas.entropy)[0] if name == "S" else 0
                rows.append((values - zero) * (gas.coordinate.sign if name == "P" else 1))
        return np.array(rows)

    def _points(self, path: LegCourse, shares: Array = _SHARES[::3]) -> Array:
        return self._in_si(path, shares) / self.sizes

    def _dome(self, points: Array) -> None:
        """Saturated liquid up to the critical point and vapour down again, unless the loop is far above."""
        gas, axes = self.paths[0].plan.substance, self.axes
        if not (isinstance(gas, Fluid) and gas.has_dome):
            return
        for name, values, set_scale in zip(
            self.plane, points, (axes.set_xscale, axes.set_yscale), strict=True
        ):
            if name == "P" or (name == "V" and np.nanmax(values) > _WIDE * np.nanmin(values)):
                set_scale("log")
        coldest = min(min(path.temperatures()) for path in self.paths)
        critical = gas.table.engine.T_critical()
        if coldest <= 1.5 * critical:
            lowest = max(gas.table.limits[0], 0.9 * min(coldest, critical))
            levels = critical - (critical - lowest) * np.linspace(1, 0.01, 80) ** 3
            dome = gas.table.states("T", np.append(levels, levels[::-1]), "x", np.repeat([0.0, 1.0], 80))
            shown = np.array([dome[PROPERTIES.index(name)] for name in self.plane]) / self.sizes
            label = None if "saturation" in axes.get_legend_handles_labels()[1] else "saturation"
            axes.plot(*shown, color="#999999", linewidth=1, label=label, zorder=1.5)

    def _mark_heat(self) -> None:
        """A band and an arrow where heat enters and leaves, and the states at which that changes."""
        from cycles.diagrams.labels import label_point

        solution, plans = self.cycle.solution, {path.plan for path in self.paths}
        for path in (each.path for each in solution.stretches):
            if path.plan in plans and not path.end.label.isdigit():
                self._mark_state(path, path.end, "heat changes sign", "D")
        for side in solution.exchange.sides if solution.exchange else ():
            if side.whole.path.plan in plans:
                self._band(side.inside, "regenerator", "#7B3294")
                self._mark_state(side.inside, side.mark, "regenerator's exit", "s")
        runs = _runs([each for each in solution.external if each.path.plan in plans])
        for sign, run in runs:
            name, symbol, colour = _HEATS[sign]
            for stretch in run:
                self._band(stretch.path, name, colour)
            if len(runs) <= _MAX_ARROWS:
                x, y = self._points(max(run, key=lambda each: abs(each.heat)).path, np.array([0.62]))
                arrow = {
                    "arrowstyle": "-|>" if sign > 0 else "<|-",
                    "color": colour,
                    "shrinkA": 0,
                    "shrinkB": 4,
                }
                label_point(self.axes, symbol, (x[0], y[0]), color=colour, arrowprops=arrow, gid="heat")

    def _mark_state(self, path: LegCourse, end: Corner, name: str, marker: str) -> None:
        from cycles.diagrams.labels import label_point

        x, y = self._points(path, np.array([end == path.end], float))
        self.axes.plot(x, y, marker, label=self._once(name), **_MARK)
        label_point(self.axes, end.label, (x[0], y[0]), color="#222222", gid="heat")

    def _band(self, path: LegCourse, name: str, colour: str) -> None:
        self.axes.plot(*self._points(path), color=colour, label=self._once(name), **_BAND)

    def _once(self, name: str) -> str | None:
        """A label for the legend, unless it is there already."""
        return None if any(line.get_label() == name for line in self.axes.lines) else name
