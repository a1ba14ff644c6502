"""A cycle's diagrams: P-V and T-S, P-h for steady flow, and the dome of a real fluid."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from cycles import diagrams
from cycles.account.units import shown_unit
from cycles.algebra.evaluation import evaluate
from cycles.solving.numeric.courses import Course
from cycles.solving.problem import Problem
from cycles.substances import Fluid, Substance
from cycles.substances.fluids import EXTENSIVE, specific_name
from cycles.substances.tables import PROPERTIES, UNITS
from cycles.trace import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SHARES = np.linspace(0, 1, 160)
_WIDE = 100  # An axis whose values span more than this ratio is logarithmic.


def figure_of(cycle: Problem, units: str) -> "Figure":
    """A row of panels for each substance."""
    groups: dict[Substance, list[Course]] = {}
    for path in cycle.solution.paths:
        groups.setdefault(path.plan.substance, []).append(path)
    planes = ["VP", "ST", *["HP"] * cycle.flow]
    note = f" (example values for {', '.join(cycle.free)})" if cycle.free else ""
    figure, panels = diagrams.new_figure(len(planes), f"{cycle.name} cycle{note}", len(groups))
    places = ((paths, plane) for paths in groups.values() for plane in planes)
    for axes, (paths, plane) in zip(panels, places, strict=True):
        _draw(axes, paths, plane, units)
    return figure


def _draw(axes: "Axes", paths: Sequence[Course], plane: str, units: str) -> None:
    gas = paths[0].plan.substance
    (x_label, x_scale), (y_label, y_scale) = (_axis(paths[0], name, units) for name in plane)
    zero = paths[0].at_ends(gas.entropy)[0] if plane[0] == "S" and not gas.is_tabulated else 0
    x, y = (np.array([path.along(gas.quantity(name), _SHARES) for path in paths]) for name in plane)
    x, y = (x - zero) / x_scale, y / y_scale
    if isinstance(gas, Fluid) and gas.has_dome:
        for name, values, set_scale in zip(plane, (x, y), (axes.set_xscale, axes.set_yscale), strict=True):
            set_scale(
                "log"
                if name in "PV" and (name == "P" or np.nanmax(values) > _WIDE * np.nanmin(values))
                else "linear"
            )
        if (dome := _dome(gas, paths)) is not None:
            mass = evaluate(gas.mass, paths[0].numbers)
            across, up = (dome[PROPERTIES.index(name)] * (mass if name in EXTENSIVE else 1) for name in plane)
            axes.plot(across / x_scale, up / y_scale, color="#999999", linewidth=1, label="saturation")
    curves = [(path.law.name, across, up) for path, across, up in zip(paths, x, y, strict=True)]
    diagrams.draw_legs(axes, curves, (x_label, y_label), plane == "VP", paths[0].number)


def _axis(path: Course, name: str, units: str) -> tuple[str, float]:
    """An axis's label, and the size in SI of its unit."""
    gas, own = path.plan.substance, path.plan.substance.coordinate
    if gas.is_tabulated:
        unit, mass = shown_unit(UNITS[name], units), evaluate(gas.mass, path.numbers)
        return f"{specific_name(name)} ({unit.name.replace('^3', '³')})", unit.size * (
            mass if name in EXTENSIVE else 1
        )
    unit = shown_unit(own.state[name].unit, units)
    label = diagrams.plain(own.name_of(name)) + (f" ({unit.name.replace('^3', '³')})" if unit.name else "")
    return label, unit.size * (own.sign if name == "P" else 1)


def _dome(gas: Fluid, paths: Sequence[Course]) -> Array | None:
    """Saturated liquid up to the critical point and vapour down again, unless the loop is far above it."""
    coldest, critical = min(min(path.temperatures()) for path in paths), gas.table.engine.T_critical()
    if coldest > 1.5 * critical:
        return None
    lowest = max(gas.table.limits[0], 0.9 * min(coldest, critical))
    temperatures = critical - (critical - lowest) * np.linspace(1, 0.01, 80) ** 3
    return gas.table.states("T", np.append(temperatures, temperatures[::-1]), "x", np.repeat([0.0, 1.0], 80))
