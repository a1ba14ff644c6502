"""The states at which an engine's laws are tried: a grid, with more lines wherever a law bends sharply."""

import numpy as np

from discovery.engines.model import Engine

FINE = np.linspace(0, 1, 8193)  # places along one axis, at which a narrow feature is looked for
ACROSS = np.linspace(0, 1, 5)[:, None]  # places on the other axis
ERROR = 1e-3  # of a law's largest value, that is left between two lines
MOST_ADDED = 100  # lines along one axis


def states_at(engine: Engine, T_places: np.ndarray, V_places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """T and V at places from 0 to 1, which are even in ln T and in the log of the free volume."""
    (low, high), floor = engine.T_range, engine.excluded_volume
    T = low * (high / low) ** T_places
    free = (engine.V_min - floor) * ((engine.V_max - floor) / (engine.V_min - floor)) ** V_places
    return T.clip(low, high), (floor + free).clip(engine.V_min, engine.V_max)


def resolving(engine: Engine, T_places: np.ndarray, V_places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """These places, and those that it takes for straight lines between them to follow every law."""
    along_T, along_V = states_at(engine, FINE, ACROSS), states_at(engine, ACROSS, FINE)
    return _with_bends(engine, T_places, along_T), _with_bends(engine, V_places, along_V)


def _with_bends(engine: Engine, places: np.ndarray, states: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """A chord of width w misses a curve by f'' w^2/8, which gives the density of places that a law needs."""
    density = np.zeros(len(FINE) - 2)
    for name, _ in engine.laws:
        values = engine.law_at(name, *states, engine.span)
        with np.errstate(all="ignore"):
            bends = abs(np.diff(values / abs(values).max(axis=1, keepdims=True), 2))
        density = np.fmax(density, np.sqrt(np.fmax.reduce(bends) / (8 * ERROR)))
    count = np.cumsum(np.where(density > len(places) / len(FINE), np.minimum(density, 1), 0))
    is_added = np.diff(np.ceil(count * MOST_ADDED / max(count[-1], MOST_ADDED)), prepend=0) > 0
    return np.union1d(places, FINE[1:-1][is_added])
