"""The best cycle of an engine in which nothing takes time, as the step goes to zero."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from discovery.engines import MOVES, Engine, Loop
from discovery.engines.compiling import compiled
from discovery.engines.legs import LoopLeg
from discovery.howard import best_ratio
from discovery.optima.graph import StateGraph, explored, partial_graph
from discovery.optima.refined import Refined
from discovery.optima.untimed.corners import refine

PARTS = (8, 16, 48, 120)  # of the span, for the stepped loops that are refined
WHOLE_STATES = 50_000
WINDOW = 3  # adiabats from T_c to T_h, laid end to end


def stepped_limit(engine: Engine, known: list[Loop]) -> tuple[Refined | None, list[Loop]]:
    """The best refined loop, and the stepped loops that it was sought from, which begin with the `known`."""
    any_step = replace(engine, sizes=(), Q_budget=None)
    loops, large = list(known), 0.0
    for each in dict.fromkeys([any_step, _with_implied_moves(any_step)]):
        for graph in _graphs(each):
            if len(edges := graph.solved().edges):
                loops.append(graph.loop(edges))
                large = large or _large_gain(graph)
    refined = refine(loops, large) if large else None
    if refined and any(_is_implied(engine, leg) for leg in refined.legs):
        note = "The cooling at fixed volume is the limit of ever shorter strokes to and fro, which lose heat."
        refined = replace(refined, notes=(note, *refined.notes))
    return refined, [loop for loop in loops if loop.engine.moves == engine.moves]


def _with_implied_moves(engine: Engine) -> Engine:
    """With the isochores that it has in the limit: any contact's start, and a lossy piston's shuttling."""
    implied = {move.starts_at for move in engine.definitions}
    if sum(move.path == engine.insulated != engine.adiabat for move in engine.definitions) == 2:
        implied.add("T_c")
    added = [name for name in ("heating", "cooling") if MOVES[name].reservoir in implied]
    return replace(engine, moves=tuple(dict.fromkeys([*engine.moves, *added])))


def _is_implied(engine: Engine, leg: LoopLeg) -> bool:
    is_cooling = leg.path.holds == "V" and not leg.rises
    return is_cooling and all(move.starts_at != "T_c" for move in engine.definitions)


def _large_gain(graph: StateGraph) -> float:
    """The gain of the loop that gains most in a step. The best loop may itself be tiny."""
    gain, _ = graph.terms
    return gain.flat[
        best_ratio(graph.targets, gain, np.ones_like(gain), graph.engine.energy_scale).edges
    ].sum()


def _graphs(engine: Engine) -> Iterator[StateGraph]:
    """Whole graphs while they are small, then parts of them; and the ends of the cylinder, enlarged."""
    whole = None
    for parts in PARTS:
        if whole or parts == PARTS[0]:
            whole = explored(engine, engine.span / parts, WHOLE_STATES, is_whole=True)
        yield whole or partial_graph(engine, parts)
    if replace(engine, sizes=(engine.span,)).V_step:  # Its steps are already finest where V is least.
        return
    kernels, path = compiled(engine), engine.paths.index(engine.adiabat)
    for V, sense in ((engine.V_min, 1.0), (engine.V_max, -1.0)):
        fall = abs(kernels.laws.fall(kernels.numbers, path, sense, engine.T_c, V))
        if (reach := WINDOW * math.log(engine.T_h / engine.T_c)) < fall * engine.span / 4:
            yield partial_graph(engine, PARTS[2], sorted((V, V + sense * reach / fall)))
