"""A first estimate of a timed engine's power, and the speed that its piston keeps against friction."""

import math
from functools import lru_cache

import numpy as np

from cycles.algebra.symbols import T
from discovery.engines.goals import Flows
from discovery.engines.model import Engine
from discovery.engines.probing import states_at

SPEEDS = np.geomspace(1e-9, 1e9, 433)  # in spans a second
CELLS = (16, 32)  # in ln T and in the log of the free volume, each with a speed of its own
LEAST_SHARE = 1e-3  # of a first estimate: with no price on time, the best piston would never arrive


@lru_cache(maxsize=64)
def rough_power(engine: Engine) -> float:
    """The size of the greatest power in W, from the middle of the engine's range."""
    middle, speeds = engine.middle, engine.span * SPEEDS
    friction = engine.law_at("friction", *middle, speeds)
    allowed = np.minimum(speeds, engine.law_at("max_speed", *middle))
    per_volume = abs(engine.at(engine.substance.pressure.diff(T), *middle)) * (engine.T_h - engine.T_c) / 2
    # A unit of work takes the time of two strokes and that of its heat. A law may carry none at some states.
    with np.errstate(divide="ignore"):
        powers = 1 / (2 / (per_volume * allowed) + 1 / _carnot_power(engine, middle[1])) - friction
    return max(float(powers.max()), float(per_volume * speeds[0]))


def rough_score(engine: Engine) -> float:
    return engine.carnot_bound if engine.carnot_bound < math.inf else rough_power(engine)


def cruises(engine: Engine, score: float) -> np.ndarray:
    """In each of `CELLS`, the speed in m^3/s at which a stroke costs least in friction and time together.

    A loop beats `score` if its gain less `score` times its cost is positive. Time and friction are priced by
    what they take from that: for power, a second is worth `score` joules.
    """
    if not engine.has("friction"):
        return np.full(CELLS, math.inf)
    T, V = states_at(engine, *((np.arange(count) + 0.5) / count for count in CELLS))
    states, speeds = (T[:, None, None], V[:, None]), engine.span * SPEEDS
    score, bypass = max(score, LEAST_SHARE * rough_score(engine)), engine.law_at("bypass", *states)
    lost = Flows(0, bypass, 1, bypass, -bypass), Flows(work=-1)  # type: ignore[arg-type]
    second, joule = (gain - score * cost for gain, cost in map(engine.goal.terms, lost))
    price = np.maximum(second / joule, LEAST_SHARE * rough_power(engine))
    friction = engine.law_at("friction", *states, speeds)
    return np.where(friction.any(axis=-1), speeds[np.argmin((friction + price) / speeds, axis=-1)], math.inf)


def _carnot_power(engine: Engine, V: float) -> np.floating:
    """The greatest power of two isotherms, with adiabats that take no time."""
    temperatures = np.linspace(engine.T_c, engine.T_h, 66)[1:-1]
    hot, cold = (temperatures / abs(engine.law_at(name, temperatures, V)) for name in ("q_hot", "q_cold"))
    return np.nanmax((temperatures[:, None] - temperatures) / (hot[:, None] + cold + 1e-300))
