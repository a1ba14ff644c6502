"""From an engine to its best cycle."""

import os
from dataclasses import replace
from typing import Any

from cycles.errors import InputError
from cycles.substances import Substance
from discovery import engines
from discovery.engines import Engine
from discovery.optima.budget import best_episode
from discovery.optima.certificate import Certificate, verify
from discovery.optima.continuous import ContinuousOptimum
from discovery.optima.front import convex_front
from discovery.optima.graph import StateGraph, finest_graph, partial_graph, too_many_states, whole_graph
from discovery.optima.howard import BestRatio, best_ratio
from discovery.optima.refining import TIE, refine
from discovery.optima.results import Optimum
from discovery.optima.ties import most_work

MAX_FRONT_STATES = 200_000
BUDGET_PARTS = 40
CONTINUOUS_PARTS = (16, 48, 120)  # of the span, for the stepped loops that are refined


def optimum(
    engine: str | os.PathLike[str] | Engine,
    *,
    gas: str | Substance | None = None,
    continuous: bool = False,
    front: bool = False,
    **settings: Any,
) -> Optimum:
    """The most efficient closed loop, and of several the one with most work.

    `engine`, `gas` and `settings` are as for `discovery.engine`, in SI or as text with a unit.
    `front` adds the best trade-offs between efficiency and work per step.
    `continuous` gives the best cycle found as the step goes to zero.

    >>> best = optimum("otto")
    >>> round(best.efficiency, 4), best.certified
    (0.658, True)
    """
    built = engines.engine(engine, gas, **settings)
    if front and continuous:
        raise InputError("Ask for the front or the continuous optimum, not both: the front is per step.")
    if continuous and (built.is_timed or built.goal.name != "efficiency"):
        raise InputError(
            "The continuous optimum needs the goal of efficiency, and an engine that is not timed."
        )
    if front:
        return _with_front(built)
    if continuous or not (built.sizes or built.budgeted):
        return _continuous(built)
    return _within_budget(built) if built.budgeted else _best_loop(finest_graph(built))


def certify(graph: StateGraph) -> Certificate:
    """The best loop of this graph, with its proof."""
    best = _solved(graph)
    if not len(best.edges):
        raise InputError(f"No loop of the {graph.engine.name} engine does work at dV = {graph.size:g} m^3.")
    return Certificate(graph, best.ratio, best.potentials, most_work(graph, best))


def _best_loop(graph: StateGraph) -> Optimum:
    certificate, engine = certify(graph), graph.engine
    loop = graph.loop(certificate.edges)
    if graph.is_whole and verify(certificate):
        return Optimum(loop, loop.score, certificate)
    reason = "Rounding spoiled the proof." if graph.is_whole else too_many_states(engine)
    note = f"{reason} This loop has strokes of {graph.size:g} m^3, and the bound is Carnot's."
    return Optimum(loop, engine.carnot_bound, notes=(note,))


def _with_front(engine: Engine) -> Optimum:
    if len(engine.sizes) != 1 or engine.budgeted:
        raise InputError("The front needs an engine with one fixed dV and no heat budget.")
    graph = whole_graph(engine, MAX_FRONT_STATES)
    best = _best_loop(graph)
    return replace(best, front=convex_front(graph, best.loop))


def _continuous(engine: Engine) -> Optimum:
    any_step = replace(engine, sizes=(), Q_budget=None)
    *coarse, fine = (partial_graph(any_step, parts) for parts in CONTINUOUS_PARTS)
    finest = fine.loop(certify(fine).edges)
    loops = [graph.loop(best.edges) for graph in coarse if len((best := _solved(graph)).edges)]
    refined = refine([*loops, finest])
    notes = ("The heat budget is left out.",) * engine.budgeted
    if refined is None or refined.efficiency < finest.efficiency - TIE:
        notes += (f"The best loop gains ever more legs as the step shrinks. Here it is {fine.size:g} m^3.",)
        return Optimum(finest, engine.carnot_efficiency, notes=notes)
    if refined.is_shrinking:
        notes += ("The efficiency goes on rising as this loop shrinks and its work falls to zero.",)
    return ContinuousOptimum(finest, engine.carnot_efficiency, notes=notes, refined=refined.legs)


def _solved(graph: StateGraph) -> BestRatio:
    return best_ratio(graph.targets, *graph.terms, graph.engine.energy_scale)


def _within_budget(engine: Engine) -> Optimum:
    unlimited, graph = _best_loop(finest_graph(engine)), partial_graph(engine, BUDGET_PARTS)
    edges = best_episode(graph, unlimited.efficiency)
    if not len(edges):
        raise InputError(
            f"No loop was found that does work on {engine.Q_budget:g} J in {engine.steps} steps."
        )
    note = (
        f"This is the episode with most work that was found within {engine.Q_budget:g} J of heat and "
        f"{engine.steps} steps. None can do more than {unlimited.upper_bound * (engine.Q_budget or 0):.6g} J."
    )
    return Optimum(graph.loop(edges), unlimited.upper_bound, notes=(note,))
