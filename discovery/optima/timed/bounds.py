"""A score that no loop of an engine can pass, and how that is known."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from discovery.engines import Engine
from discovery.engines.goals import POWER
from discovery.engines.probing import resolving, states_at
from discovery.optima.timed.aims import Aim
from discovery.optima.timed.isotherms import thin_loops
from discovery.optima.timed.potentials import potential_bound

POLISHED = 1e-6  # the share by which a bound that is itself an optimum is raised
GRIDDED = 2e-3  # and one that is the greatest value on a grid


class Bound(NamedTuple):
    value: float
    how: str


def upper_bound(engine: Engine, score: float) -> Bound:
    """The least of the bounds that apply. One below the `score` of a known loop has missed a state."""
    carnot = Bound(engine.carnot_bound, "It is Carnot's.")
    return min([carnot, *(bound for bound in _finite_time_bounds(engine, score) if score <= bound.value)])


def _finite_time_bounds(engine: Engine, score: float) -> Iterator[Bound]:
    if engine.goal != POWER and not engine.has("bypass"):
        return
    # A quick piston's loss is a way to the cold side that q_cold does not limit.
    laws = tuple((name, law) for name, law in engine.laws if name != "q_cold" or engine.leak == 0)
    if (relaxed := replace(engine, laws=laws)).has("q_hot", "q_cold"):
        yield _thin_bound(relaxed)
    if engine.has("friction", "max_speed"):
        if engine.has("q_hot") and engine.has("q_cold"):
            yield Bound(*potential_bound(engine, score))
        if engine.goal == POWER:
            yield _piston_bound(engine)


def _thin_bound(engine: Engine) -> Bound:
    how = (
        "With no cost of speed, any loop is a sum of thin Carnot loops. The bound is the best of those, "
        "sought on a grid of states and then polished."
    )
    shuttling = " It lets a quick piston's loss take the place of q_cold." * (engine.leak != 0)
    thin = thin_loops(engine).thinnest(Aim(engine.goal))
    return Bound(engine.goal.score(thin.flows) * (1 + POLISHED) if thin else math.inf, how + shuttling)


def _piston_bound(engine: Engine) -> Bound:
    """A bound on the power that takes no account of heat."""
    T, V = states_at(engine, *resolving(engine, np.linspace(0, 1, 5), np.linspace(0, 1, 65)))
    T = T[:, None]
    swing = np.ptp(engine.at(engine.substance.pressure, T, V), axis=0) / 2
    limit = engine.law_at("max_speed", T, V).max(axis=0)
    speeds = np.minimum(engine.span * np.geomspace(1e-9, 1e9, 1001)[:, None], limit)
    speeds = np.vstack([speeds, np.where(np.isfinite(limit), limit, 0)])
    friction = np.minimum.reduce([engine.law_at("friction", level, V, speeds) for level in T])
    how = "It is the piston's work between the pressures at T_h and T_c, at the best volume and speed."
    return Bound(float((swing * speeds - friction).max()) * (1 + GRIDDED), how)
