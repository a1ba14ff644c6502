"""Refusing an engine that cannot exist."""

from functools import lru_cache

import numpy as np

from cycles.errors import InputError, unknown_name
from cycles.substances.stability import instability
from discovery.engines.model import MAX_MOVES, Engine
from discovery.engines.moves import MOVES

MAX_SIZES = 32
MAX_DIVISIONS = 10**9
MAX_RATIO = 1e6  # of the two temperatures, and of the two volumes
REWARDS = ("work", "efficiency")


@lru_cache(maxsize=64)
def check_engine(engine: Engine) -> None:
    """Refuse a setting outside its declared bounds, and settings that do not go together."""
    for name, declared in engine.declared().items():
        if (value := getattr(engine, name)) is not None:
            declared.check(name, value)
    _check_interval("T_c", engine.T_c, "T_h", engine.T_h, "K")
    _check_interval("V_min", engine.V_min, "V_max", engine.V_max, "m^3")
    _check_moves(engine)
    _check_sizes(engine)
    _check_reward(engine)
    _check_substance(engine)


def _check_interval(lower: str, low: float, upper: str, high: float, unit: str) -> None:
    if high <= low:
        raise InputError(f"{upper} ({high:g} {unit}) must be above {lower} ({low:g} {unit}).")
    if not 1 + 1 / MAX_RATIO <= high / low <= MAX_RATIO:
        raise InputError(f"{upper}/{lower} must lie between {1 + 1 / MAX_RATIO} and {MAX_RATIO:g}.")


def _check_moves(engine: Engine) -> None:
    for move in engine.moves:
        if move not in MOVES:
            raise unknown_name("move", move, MOVES)
        if engine.moves.count(move) > 1:
            raise InputError(f"The move {move} is listed twice.")
    if len(engine.moves) > MAX_MOVES:
        raise InputError(f"An engine may have {MAX_MOVES} moves, not {len(engine.moves)}.")
    if engine.K and all(MOVES[move].reservoir for move in engine.moves):
        raise InputError(f"K is the loss of insulated moves, and the {engine.name} engine has none.")


def _check_sizes(engine: Engine) -> None:
    if len(engine.sizes) > MAX_SIZES:
        raise InputError(f"dV may list at most {MAX_SIZES} steps, not {len(engine.sizes)}.")
    for size in sorted(engine.sizes):
        if not engine.span / MAX_DIVISIONS <= size <= engine.longest_stroke:
            shortest = engine.span / MAX_DIVISIONS
            raise InputError(f"dV must lie between {shortest:g} and {engine.span:g} m^3, not {size:g}.")
        if not _divides(min(engine.sizes), engine.span):
            raise InputError(f"dV = {size:g} m^3 does not divide V_max - V_min = {engine.span:g} m^3.")
        if not _divides(min(engine.sizes), size):
            raise InputError(f"dV = {size:g} m^3 is no multiple of the smallest step, {min(engine.sizes):g}.")


def _divides(step: float, length: float) -> bool:
    return abs(length / step - round(length / step)) < 1e-5


def _check_reward(engine: Engine) -> None:
    if engine.reward not in REWARDS:
        raise unknown_name("reward", engine.reward, REWARDS)
    if engine.budgeted and (engine.reward, engine.heat_price, engine.idle_cost) != ("work", None, None):
        raise InputError("With a Q_budget the reward is work alone: drop reward, heat_price and idle_cost.")


def _check_substance(engine: Engine) -> None:
    gas, values = engine.substance, dict(engine.values)
    if problem := instability(gas, values, *map(np.ravel, engine.grid)):
        raise InputError(f"This engine can reach an impossible state: {problem}.")
    properties = (gas.pressure, gas.energy, gas.entropy, gas.heat_capacity)
    if not all(np.isfinite(engine.everywhere(formula)).all() for formula in properties):
        raise InputError(f"The {gas.name} substance is not defined everywhere between this engine's limits.")
