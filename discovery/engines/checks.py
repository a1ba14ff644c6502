"""Refusing an engine that cannot exist."""

from functools import lru_cache

import numpy as np

from cycles.errors import InputError, shown, unknown_name
from cycles.substances.stability import instability
from discovery.engines import fluid_states
from discovery.engines.goals import COOLING, EFFICIENCY, POWER
from discovery.engines.law_checks import check_laws
from discovery.engines.model import MAX_MOVES, Engine
from discovery.engines.moves import MOVES, OBLIQUES
from discovery.engines.pacing import SPEEDS, cruises, rough_score

MAX_NAME = 200
MAX_SIZES = 32
MAX_DIVISIONS = 10**9
MAX_RATIO = 1e6  # of the two temperatures, and of the two volumes
MAX_LATTICE = 1_000_000
REWARDS = ("work", "efficiency")


@lru_cache(maxsize=64)
def check_engine(engine: Engine) -> None:
    """Refuse a setting outside its declared bounds, and settings that do not go together."""
    for name, declared in engine.declared().items():
        if (value := getattr(engine, name)) is not None:
            declared.check(name, value)
    for name in (engine.name, *engine.moves):
        if len(name) > MAX_NAME or "\0" in name:
            raise InputError(f"A name must be at most {MAX_NAME} printable characters, not {shown(name)}.")
    _check_interval("T_c", engine.T_c, "T_h", engine.T_h, "K")
    _check_interval("V_min", engine.V_min, "V_max", engine.V_max, engine.substance.coordinate.parameter.unit)
    _check_moves(engine)
    _check_sizes(engine)
    _check_reward(engine)
    _check_substance(engine)
    check_laws(engine)
    if engine.is_timed:
        _check_timed(engine)


def _check_interval(lower: str, low: float, upper: str, high: float, unit: str) -> None:
    if high <= low:
        raise InputError(f"{upper} ({high:g} {unit}) must be above {lower} ({low:g} {unit}).")
    if not 1 + 1 / MAX_RATIO <= high / low <= MAX_RATIO:
        raise InputError(f"{upper}/{lower} must lie between {1 + 1 / MAX_RATIO} and {MAX_RATIO:g}.")


def _check_moves(engine: Engine) -> None:
    for move in engine.moves:
        if move in OBLIQUES and not engine.is_timed:
            raise InputError(f"The move {move} is a step on the lattice of a timed engine, and this is none.")
        if engine.is_timed and move not in MOVES | OBLIQUES:
            raise InputError(f"A timed engine moves on its lattice, which the move {move} would leave.")
        if engine.moves.count(move) > 1:
            raise InputError(f"The move {move} is listed twice.")
    if len(engine.moves) > MAX_MOVES:
        raise InputError(f"An engine may have {MAX_MOVES} moves, not {len(engine.moves)}.")
    losses = ["K"] * bool(engine.K) + ["loss"] * engine.has("loss")
    if len(losses) > 1:
        raise InputError("K is one law of loss, and `loss` is another. Give one of them.")
    if losses and all(move.path != engine.insulated for move in engine.definitions):
        raise InputError(
            f"{losses[0]} is the loss of insulated moves, and the {engine.name} engine has none."
        )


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
    prices = engine.heat_price, engine.price, engine.idle_cost
    if engine.budgeted and (engine.reward, *prices) != ("work", None, None, None):
        raise InputError("With a Q_budget the reward is work alone: drop reward, the price and idle_cost.")
    if engine.budgeted and (engine.is_timed or engine.goal != EFFICIENCY):
        raise InputError("A Q_budget suits only an engine whose goal is efficiency, and that is not timed.")
    if engine.heat_price is not None and (engine.goal != EFFICIENCY or engine.price is not None):
        raise InputError(
            f"heat_price is the price for the goal of efficiency. For {engine.goal.name}, set price."
        )
    if not engine.is_timed and (engine.goal == POWER or engine.has("bypass")):
        needy = "A bypass" if engine.has("bypass") else "Power"
        raise InputError(f"{needy} needs strokes that take time: give q_hot, q_cold, max_speed or friction.")


def _check_timed(engine: Engine) -> None:
    if len(engine.sizes) != 1:
        raise InputError("A timed engine moves on a lattice, so it needs one fixed dV.")
    if engine.lattice.states > MAX_LATTICE:
        raise InputError(
            f"This engine's lattice has {engine.lattice.states:,} states, and the limit is {MAX_LATTICE:,}. "
            "Use a larger dV, or limits of V about as far apart as an adiabat from T_h to T_c is long."
        )
    if engine.K and engine.goal == COOLING:
        raise InputError("K would lose heat from gas that is colder than the sink. Give a `loss` in T - T_c.")
    rests_on_friction = engine.goal == POWER and not engine.has("q_hot", "q_cold", "max_speed")
    if rests_on_friction and cruises(engine, rough_score(engine)).max() >= engine.span * SPEEDS[-1]:
        raise InputError("This friction does not limit the power. Give max_speed, q_hot or q_cold too.")


def need_formula(engine: Engine, purpose: str) -> None:
    """Refuse a real fluid, and name the cubic that would serve."""
    if engine.substance.is_tabulated:
        cubic = f"{engine.substance.name.partition(':')[0]}:peng-robinson"
        raise InputError(f"{purpose} needs a formula for the substance. Use a cubic, such as {cubic}.")


def _check_fluid(engine: Engine) -> None:
    needs = [name for name, _ in engine.laws] + ["K"] * bool(engine.K)
    needs += [f"The move {name}" for name in engine.moves if name not in MOVES]
    if not 0 < engine.divisions <= fluid_states.MAX_DIVISIONS:
        needs += [
            f"An engine with more than {fluid_states.MAX_DIVISIONS} steps in its span, or with any step,"
        ]
    if needs:
        need_formula(engine, needs[0])


def _check_substance(engine: Engine) -> None:
    gas, values = engine.substance, dict(engine.values)
    if gas.is_tabulated:
        _check_fluid(engine)
    if problem := instability(gas, values, *map(np.ravel, engine.grid)):
        raise InputError(f"This engine can reach an impossible state: {problem}.")
    properties = [gas.pressure, gas.energy, gas.entropy] + ([] if gas.is_tabulated else [gas.heat_capacity])
    if not all(np.isfinite(engine.everywhere(formula)).all() for formula in properties):
        raise InputError(f"The {gas.name} substance is not defined everywhere between this engine's limits.")
