"""From an engine to its best cycle."""

import os
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cycles.errors import InputError
from cycles.substances import Substance
from discovery import engines
from discovery.engines import Engine, Loop
from discovery.engines.checks import need_formula
from discovery.engines.goals import COOLING, POWER
from discovery.engines.own_laws import TIMING
from discovery.engines.pacing import SPEEDS
from discovery.optima.budget import best_episode
from discovery.optima.certificate import Certificate, verify
from discovery.optima.continuous import ContinuousOptimum
from discovery.optima.front import convex_front, lattice_front, smooth_front
from discovery.optima.graph import StateGraph, finest_graph, partial_graph, too_many_states, whole_graph
from discovery.optima.refined import TIE, Refined
from discovery.optima.results import Optimum
from discovery.optima.ties import most_work
from discovery.optima.timed.aims import Aim
from discovery.optima.timed.limit import timed_limit
from discovery.optima.untimed.limit import stepped_limit

MAX_FRONT_STATES = 200_000
BUDGET_PARTS = 40


def optimum(
    engine: str | os.PathLike[str] | Engine,
    *,
    gas: str | Substance | None = None,
    continuous: bool = False,
    front: bool = False,
    **settings: Any,
) -> Optimum:
    """The closed loop that is best by the engine's goal, and of several the largest.

    `engine`, `gas` and `settings` are as for `discovery.engine`, in SI or as text with a unit.
    `front` adds the best trade-offs between efficiency and power, or work per step if nothing takes time.
    `continuous` gives the best cycle found as the step goes to zero, with an `upper_bound`.

    >>> best = optimum("otto")
    >>> round(best.efficiency, 4), best.certified
    (0.658, True)
    """
    built = engines.engine(engine, gas, **settings)
    if front:
        return _with_front(built, continuous)
    if continuous or not (built.sizes or built.budgeted):
        return _timed_continuous(finest_graph(built)) if built.is_timed else _continuous(built)
    return _within_budget(built) if built.budgeted else _best_loop(finest_graph(built))


def certify(graph: StateGraph) -> Certificate:
    """The best loop of this graph, with its proof."""
    best = graph.solved()
    if not len(best.edges):
        raise _no_loop(graph.engine, f" at dV = {graph.size:g} m^3")
    return Certificate(graph, best.ratio, best.potentials, most_work(graph, best))


def _no_loop(engine: Engine, where: str = "") -> InputError:
    wanted = "gives any net cooling" if engine.goal == COOLING else "does work"
    if engine.is_timed or any(move.starts_at for move in engine.definitions):
        return InputError(f"No loop of the {engine.name} engine {wanted}{where}.")
    return InputError(
        f"No loop was found that {wanted}{where}. These strokes may never come back to a state exactly: "
        "add a move that goes to a reservoir's temperature, such as cooling."
    )


def _best_loop(graph: StateGraph) -> Optimum:
    certificate, engine = certify(graph), graph.engine
    loop = graph.loop(certificate.edges)
    if graph.is_whole and verify(certificate):
        return Optimum(loop, certificate, known_bound=loop.score)
    reason = "Rounding spoiled the proof." if graph.is_whole else too_many_states(engine)
    return Optimum(loop, remarks=(f"{reason} This loop has strokes of {graph.size:g} m^3.",))


def _with_front(engine: Engine, continuous: bool) -> Optimum:
    if len(engine.sizes) != 1 or engine.budgeted or engine.goal == COOLING:
        raise InputError("The front needs one fixed dV, no heat budget, and the goal of efficiency or power.")
    if continuous and not engine.is_timed:
        raise InputError("Ask for the front or the continuous optimum, not both: the front is per step.")
    graph = whole_graph(engine, MAX_FRONT_STATES)
    best = _timed_continuous(graph) if continuous else _best_loop(graph)
    if not engine.is_timed:
        return replace(best, front=convex_front(graph, best.loop))
    front = lattice_front(graph)
    return replace(best, front=smooth_front(front) if continuous else front)


def _continuous(engine: Engine) -> Optimum:
    need_formula(engine, "The continuous optimum")
    known = []
    with suppress(InputError):  # The engine's own step may be too long for any loop.
        known = [_best_loop(finest_graph(engine)).loop] if engine.sizes else []
    refined, loops = stepped_limit(engine, known)
    if not loops:
        raise _no_loop(engine)
    notes = ("The heat budget is left out.",) * engine.budgeted
    return _better_of(max(loops, key=lambda loop: loop.score), refined, notes)


def _timed_continuous(graph: StateGraph) -> Optimum:
    engine, loop = graph.engine, graph.loop(certify(graph).edges)
    refined = _slowest(engine) if _gains_by_waiting(engine) else timed_limit(loop, Aim(engine.goal))
    return _better_of(loop, refined)


def _gains_by_waiting(engine: Engine) -> bool:
    """Whether time is free, and an ever slower loop loses ever less."""
    slow = engine.span * SPEEDS[0]
    rubbing = engine.law_at("friction", *engine.grid, slow).max() / slow * engine.span / engine.energy_scale
    return engine.goal != POWER and not engine.law_at("bypass", *engine.grid).any() and rubbing < 1e-6


def _slowest(engine: Engine) -> Refined | None:
    moves = [name for name in engine.moves if name in engines.MOVES]
    refined, _ = stepped_limit(
        engines.engine(engine, moves=moves, **dict.fromkeys((*TIMING, "bypass"), "none")), []
    )
    note = "That is reached only as the period grows without end, and the power falls to zero."
    return refined and replace(refined, notes=(note, *refined.notes))


def _better_of(loop: Loop, refined: Refined | None, notes: tuple[str, ...] = ()) -> Optimum:
    if refined is None or refined.score < min(loop.score, loop.engine.carnot_bound) * (1 - TIE) - TIE:
        note = "No limit was found for a step that goes to zero. This is the best stepped loop known."
        return Optimum(loop, remarks=(note, *notes))
    if refined.shares:
        notes = ("That is reached only as the loop shrinks to nothing, and its work falls to zero.", *notes)
    if any(leg.teeth for leg in refined.legs):
        notes = (
            "The best loop gains ever more legs: each sawtooth is the limit of ever shorter strokes.",
            *notes,
        )
    return ContinuousOptimum(loop, remarks=(*refined.notes, *notes), refined=refined)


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
    return Optimum(graph.loop(edges), remarks=(note,), known_bound=unlimited.upper_bound)
