"""The picture of a fit: the samples with the fitted legs, and the residuals."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cycles.algebra.symbols import P
from cycles.diagrams import PV_LABELS, colour_of, draw_legs, new_figure
from cycles.trace import Trace
from fitting.results.leg import FittedLeg

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAX_DOTS = 5000
_MAX_LEGEND = 12


def fit_figure(trace: Trace, legs: Sequence[FittedLeg]) -> "Figure":
    """The residuals' panel is left out where nothing was fitted."""
    figure, (diagram, *others) = new_figure(2 if any(leg.residuals is not None for leg in legs) else 1)
    draw_fit(diagram, trace, legs)
    for axes in others:
        _draw_residuals(axes, legs)
    return figure


def draw_fit(axes: "Axes", trace: Trace, legs: Sequence[FittedLeg]) -> None:
    """The P-V diagram: the samples, and the numbered legs through them."""
    shown = slice(None, None, 1 + len(trace) // _MAX_DOTS)
    size = 9 if len(trace) < 200 else 5
    axes.plot(
        trace.V[shown], trace.P[shown], ".", color="#999999", markersize=size, alpha=0.6, label="samples"
    )
    curves = [(leg.process, each[0], each[1]) for leg in legs for each in [leg.drawn()]]
    coordinate = legs[0].portion.gas.substance.coordinate
    labels = PV_LABELS if trace.has_units else ("V", "P")
    if not coordinate.is_volume:
        labels = (coordinate.symbol, str(coordinate.shown(P)))
    draw_legs(axes, curves, labels, legend=len(legs) <= _MAX_LEGEND)


def _draw_residuals(axes: "Axes", legs: Sequence[FittedLeg]) -> None:
    for leg in legs:
        if leg.residuals is not None:
            shares = leg.residuals / (leg.V if leg.is_upright else leg.P)
            axes.plot(leg.rows, 100 * shares, ".", color=colour_of(leg.process), markersize=3)
    axes.axhline(0, color="#333333", linewidth=0.8)
    axes.set(xlabel="sample", ylabel="residual (% of P; of V on an isochore)")
