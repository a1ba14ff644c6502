"""A first estimate of a timed engine's power, and the speed that its piston keeps against friction."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cycles.algebra.symbols import T
from discovery.engines.goals import POWER
from discovery.engines.model import Engine

SPEEDS = np.geomspace(1e-9, 1e9, 433)  # in spans a second
LEAST_PRICE = 1e-3  # of the power: with no price on time, the best piston would never arrive


class Pace(NamedTuple):
    """A rough greatest `power` in W, and the `cruise` in m^3/s of a stroke that heat does not hold back."""

    power: float
    cruise: float


@lru_cache(maxsize=64)
def pace_of(engine: Engine) -> Pace:
    """The cruise is the speed at which a stroke costs least, in friction and in time at its price."""
    middle, speeds = engine.middle, engine.span * SPEEDS
    friction = engine.law_at("friction", *middle, speeds)
    allowed = np.minimum(speeds, engine.law_at("max_speed", *middle))
    per_volume = abs(engine.at(engine.substance.pressure.diff(T), *middle)) * (engine.T_h - engine.T_c) / 2
    # A unit of work takes the time of two strokes and that of its heat. A law may carry none at some states.
    with np.errstate(divide="ignore"):
        powers = 1 / (2 / (per_volume * allowed) + 1 / _carnot_power(engine, middle[1])) - friction
    power = max(float(powers.max()), float(per_volume * speeds[0]))
    leaking = engine.carnot_efficiency * float(engine.law_at("bypass", *middle))
    price = power if engine.goal == POWER else max(leaking, LEAST_PRICE * power)
    return Pace(power, float(speeds[np.argmin((friction + price) / speeds)]) if friction.any() else math.inf)


def _carnot_power(engine: Engine, V: float) -> np.floating:
    """The greatest power of two isotherms, with adiabats that take no time."""
    temperatures = np.linspace(engine.T_c, engine.T_h, 66)[1:-1]
    hot, cold = (temperatures / abs(engine.law_at(name, temperatures, V)) for name in ("q_hot", "q_cold"))
    return np.nanmax((temperatures[:, None] - temperatures) / (hot[:, None] + cold + 1e-300))
