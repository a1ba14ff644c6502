"""Chapter 4 of Beeler's thesis: the heat engines."""

from collections.abc import Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

import cycles
import discovery
from cycles.account.notation import page_latex
from cycles.diagrams import PV_LABELS, draw_legs, new_figure
from cyclesmith.findings import EngineFinding, cycle_within, discover
from cyclesmith.reproducing.table import Reproduction, Row, SearchOptions
from discovery.discovering import Discovery
from discovery.engines.loops import drawable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_STEPS = (2e-4, 1e-4, 5e-5)
_PUBLISHED = {"carnot": (0.387, 0.398, 0.3993), "stirling": (0.291,) * 3, "otto": (0.658,) * 3}
_PUBLISHED_FREE_STEP = (
    ("variable-carnot", 0.0, 0.39995),
    ("continuous-carnot", 0.0, 0.331),
    ("variable-carnot", 0.4, 0.311),
)


def heat_engines(options: SearchOptions) -> Reproduction:
    """The agent's efficiency on each engine, with figures 4.3 to 4.6, 4.9 and 4.10."""
    rows: list[Row] = []
    uncertified: list[str] = []

    def add(label: str, published: float | None, found: Discovery) -> Discovery:
        rows.append(Row(label, published, found.score, None, found.optimum.upper_bound, found.work))
        uncertified.extend([] if found.optimum.certified else [label])
        return found

    def search(label: str, name: str, published: float, **settings: float) -> Discovery:
        return add(label, published, options.run(discovery.discover, label, name, agent="ga", **settings))

    stepped = {
        (name, step): search(f"{name}, dV = {step:g}", name, published, dV=step)
        for name, figures in _PUBLISHED.items()
        for step, published in zip(_STEPS, figures, strict=True)
    }
    for name, K, published in _PUBLISHED_FREE_STEP:
        search(f"{name}, K = {K:g}" if K else name, name, published, K=K)
    lossy = discover("heat-loss", agent="ga", seed=options.seed, evaluations=options.evaluations)
    assert isinstance(lossy, EngineFinding)
    add("heat-loss, dV = 5e-05", None, lossy.search)
    drawings = {
        f"4.{number}": cycle_within(discovery.engine(name), name).figure
        for number, name in enumerate(_PUBLISHED, 3)
    }
    drawings |= {
        "4.6": partial(_agents_loops, stepped),
        "4.9": partial(_fitted_loop, lossy),
        "4.10": _against_K,
    }
    bounded = "; ".join(uncertified) or "none"
    note = f"The optimum is only an upper bound for: {bounded}. The others are certified."
    return Reproduction("Efficiencies of the heat engines (Beeler 2019, chapter 4)", rows, [note], drawings)


def heat_loss(options: SearchOptions) -> Reproduction:
    """The cycles with heat loss, derived without a search, with figure 4.10."""
    beeler, lossy, crossing, limit = _landmarks()
    rows = [
        Row("Heat Loss, K = 0", 0.331, _efficiency(beeler, 0)),
        Row("Heat Loss, K = 0.4", 0.311, _efficiency(beeler, 0.4)),
        Row("Heat Loss, K = 0.43", 0.310, _efficiency(beeler, 0.43)),
        Row("lossy Carnot, K = 0", 0.400, _efficiency(lossy, 0)),
        Row("lossy Carnot, K = 0.43", 0.290, _efficiency(lossy, 0.43)),
        Row("K at which the two are equal", 0.369, crossing),
        Row("their efficiency there", 0.312, _efficiency(beeler, crossing)),
        Row("K beyond which lossy Carnot cannot close", 0.430, limit),
        Row("the best cycle (six legs), K = 0.4", None, _best(0.4)),
    ]
    return Reproduction("Cycles with heat loss (Beeler 2019, section 4.3)", rows, (), {"4.10": _against_K})


def _efficiency(cycle: cycles.Cycle, K: float) -> float:
    return cycle.with_values(K=K).evaluate().efficiency


def _best(K: float) -> float:
    return discovery.optimum("heat-loss", continuous=True, K=K).efficiency


@cache
def _landmarks() -> tuple[cycles.Cycle, cycles.Cycle, float, float]:
    """Heat Loss and lossy Carnot, the K at which they are equal, and the K at which the second ends."""
    beeler, lossy = (
        cycle_within(discovery.engine("heat-loss"), name) for name in ("heat-loss", "lossy-carnot")
    )
    return beeler, lossy, cycles.crossing(beeler, lossy, "K", (0, 0.9)), cycles.limit(lossy, "K", (0, 0.9))


def _outline(axes: "Axes", cycle: cycles.Cycle, **style: Any) -> None:
    trace = cycle.trace()
    axes.plot(trace.V, trace.P, **style)


def _agents_loops(found: Mapping[tuple[str, float], Discovery]) -> "Figure":
    figure, panels = new_figure(
        len(_STEPS), "The agents' loops, with the exact cycles dashed", len(_PUBLISHED)
    )
    for axes, ((name, step), each) in zip(panels, found.items(), strict=True):
        _outline(axes, cycle_within(each.engine, name), color="#888888", linestyle="--")
        draw_legs(axes, drawable(each.engine, each.loop.legs), PV_LABELS)
        axes.set_title(f"{name}, dV = {step:g} m³: {each.efficiency:.6f}", size="medium")
    return figure


def _fitted_loop(found: EngineFinding) -> "Figure":
    figure, (diagram, key) = new_figure(
        2, f"The agent's loop with heat loss: efficiency {found.efficiency:.6f}"
    )
    assert found.validation is not None
    found.validation.draw(diagram)
    key.axis("off")
    key.set_title("From each corner, with P in Pa and V in m³", size="medium", loc="left")
    for number, leg in enumerate(legs := found.validation.fit.legs, 1):
        key.text(0, 1 - (number - 0.5) / len(legs), f"{number}   ${page_latex(leg.equation)}$", size="large")
    return figure


def _against_K() -> "Figure":
    beeler, lossy, crossing, limit = _landmarks()
    figure, (curves, diagram) = new_figure(2, "Efficiency against the heat loss K")
    K, coarse = np.sort([*np.linspace(0, 0.99, 200), limit]), np.linspace(0, 0.9, 10)
    best = [_best(float(each)) for each in coarse]
    curves.plot(coarse, best, "o-", color="#009E73", markersize=3, label="best cycle")
    for cycle, label, colour in ((lossy, "lossy Carnot", "#0072B2"), (beeler, "Heat Loss", "#D55E00")):
        curves.plot(K, cycle.function()(K=K), color=colour, label=label)
        for value, line in ((crossing, "-"), (limit, ":")):
            name = f"{label}, K = {value:.4f}"
            _outline(diagram, cycle.with_values(K=value), color=colour, linestyle=line, label=name)
    stirling = cycle_within(discovery.engine("stirling"), "stirling")
    curves.axhline(stirling.evaluate().efficiency, color="black", linestyle="--", label="Stirling")
    for value in (crossing, limit):
        curves.axvline(value, color="#888888", linewidth=0.8)
    for axes, (x, y) in ((curves, ("K", "efficiency")), (diagram, PV_LABELS)):
        axes.set(xlabel=x, ylabel=y)
        axes.legend(frameon=False, fontsize="small")
    return figure
