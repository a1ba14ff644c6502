"""An engine's compiled form: the kernel modules bound to its laws, and its settings as they read them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from types import ModuleType
from typing import Any

import numpy as np

from discovery import kernels
from discovery.engines import exploring, goals, looking_up, physics, rewards, stepping, strokes, timing
from discovery.engines.fluid_states import fluid_tables
from discovery.engines.model import MAX_MOVES, Engine
from discovery.engines.moves import Move
from discovery.engines.pacing import CELLS, cruises, rough_power, rough_score
from discovery.howard import best_ratio

LEAST_COST = 1e-6  # of the energy scale: below it, rounding could pass for work
IDLE_COST = 0.01  # of C_v (T_h - T_c), by default
# The speed against friction is settled on a lattice of at most these parts, until the score changes by less
# than this share. An error in the price of time costs only its square.
PACING_PARTS, PACED, PACING_ROUNDS = 16, 0.1, 10
# These kernels allocate nothing, and counting references to `numbers` would slow every call.
OPTIONS = {"_nrt": False, "forceinline": True}


@dataclass(frozen=True)
class Compiled:
    """Each module is the one of its name in this package, compiled. Its kernels take `numbers` first.

    A timed engine's `stepping` is `timing`, and a real fluid's `laws` and `strokes` are `looking_up`.
    """

    numbers: np.ndarray
    laws: ModuleType
    strokes: ModuleType
    stepping: ModuleType
    physics: ModuleType
    goals: ModuleType
    rewards: ModuleType

    def bind(self, module: ModuleType, **others: ModuleType) -> ModuleType:
        """Compile a further kernel module that imports any of these modules, or of `others`, by name."""
        own = {name: value for name, value in vars(self).items() if name != "numbers"}
        return kernels.bind(module, own | others, **OPTIONS)

    def explore(
        self, engine: Engine, size: float, limit: int, is_whole: bool, may_turn: bool = True
    ) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]] | None:
        """States, targets and flows by `exploring.explore`; None if a whole graph passes `limit` states."""
        goal, shape = engine.goal, (limit + 1, len(engine.moves))
        names = list(
            dict.fromkeys(["work", "heat_in", goal.gain, goal.cost] + ["duration"] * engine.is_timed)
        )
        # Memory is only taken up as rows are written.
        states, targets = np.empty((limit + 1, 2)), np.empty(shape, np.int32)
        flows, kept = np.empty((len(names), *shape)), np.array([goals.FLOWS.index(name) for name in names])
        table, headings = np.zeros(2 << limit.bit_length(), np.int32), np.zeros(limit + 1, np.int8)
        arrays = table, headings, states, targets, kept, flows
        if not (count := self.bind(exploring).explore(self.numbers, size, is_whole, may_turn, *arrays)):
            return None
        return states[:count], targets[:count], dict(zip(names, flows[:, :count], strict=True))


@lru_cache(maxsize=64)
def compiled(engine: Engine) -> Compiled:
    """Engines of one substance formula share their machine code, and differ only in `numbers`."""
    if engine.substance.is_tabulated:
        modules = dict.fromkeys(("laws", "strokes"), kernels.bind(looking_up, {}, **OPTIONS))
    else:
        modules = {"laws": kernels.load(engine.source, **OPTIONS)}
        modules["strokes"] = kernels.bind(strokes, modules, **OPTIONS)
    moving = {"stepping": timing if engine.is_timed else stepping}
    for name, module in (moving | {"physics": physics, "goals": goals, "rewards": rewards}).items():
        modules[name] = kernels.bind(module, modules, **OPTIONS)
    made = Compiled(_numbers(engine), **modules)
    if engine.has("friction"):
        made.numbers["cruises"] = cruises(engine, _paced_score(engine, made))
    return made


def _paced_score(engine: Engine, made: Compiled) -> float:
    """The score that the best loop attains when time is priced by that same score (Dinkelbach's method)."""
    coarse = replace(engine, sizes=(engine.span / min(engine.divisions, PACING_PARTS),))
    trial, score = replace(made, numbers=_numbers(coarse)), rough_score(engine)
    for _ in range(PACING_ROUNDS):
        trial.numbers["cruises"] = cruises(engine, score)
        _, targets, flows = trial.explore(coarse, 0.0, coarse.lattice.states, True)  # type: ignore[misc]
        last, score = score, best_ratio(targets, *engine.goal.terms(flows), engine.energy_scale).ratio
        if math.isclose(score, last, rel_tol=PACED):
            break
    return score


def cost_scale(engine: Engine) -> float:
    """The size of the goal's cost on a large loop, in J or s."""
    return engine.energy_scale / (rough_power(engine) if engine.goal == goals.POWER else 1)


def price_of(engine: Engine) -> float:
    """What the reward charges for a unit of cost. By default good loops pay at it, and poor ones do not."""
    if (given := engine.price if engine.heat_price is None else engine.heat_price) is not None:
        return given
    if engine.goal == goals.EFFICIENCY:
        return 1 - math.sqrt(engine.T_c / engine.T_h)  # Curzon and Ahlborn's
    return (rough_power(engine) if engine.goal == goals.POWER else engine.carnot_bound) / 2


def touched_by(engine: Engine, move: Move) -> int:
    """What a timed move touches, as `timing` numbers it."""
    if move.reservoir:
        return timing.HOT if move.reservoir == "T_h" else timing.COLD
    return timing.INSULATED if move.path == engine.insulated else timing.EITHER


def _numbers(engine: Engine) -> np.ndarray:
    goal, idling = engine.goal, IDLE_COST * engine.carnot_efficiency * engine.energy_scale
    reals = {
        **{name: getattr(engine, name) for name in ("T_c", "T_h", "V_min", "V_max")},
        **(fluid_tables(engine) if engine.substance.is_tabulated else engine.constants),
        "least_cost": LEAST_COST * cost_scale(engine),
        "budget": engine.Q_budget or math.inf,
        "price": price_of(engine),
        "sign": goal.sign,
        "idle_cost": idling if engine.idle_cost is None else engine.idle_cost,
        "starts": _per_move(getattr(engine, x.starts_at) if x.starts_at else 0 for x in engine.definitions),
        "directions": _per_move(move.direction for move in engine.definitions),
    }
    return kernels.record(
        **{name: np.asarray(value, float) for name, value in reals.items()},
        **(_timed_numbers(engine) if engine.is_timed else _stepped_numbers(engine)),
        gain=goals.FLOWS.index(goal.gain),
        cost=goals.FLOWS.index(goal.cost),
        pays_ratio=engine.reward == "efficiency",
    )


def _stepped_numbers(engine: Engine) -> dict[str, Any]:
    return {
        "spacing": engine.span / engine.divisions if engine.sizes else 0.0,
        "V_step": engine.V_step,
        "adiabat": engine.paths.index(engine.adiabat),
        "paths": _per_move(engine.paths.index(move.path) for move in engine.definitions),
    }


def _timed_numbers(engine: Engine) -> dict[str, Any]:
    lattice, moves = engine.lattice, engine.definitions
    free = np.subtract([engine.V_min, engine.V_max], engine.excluded_volume)
    rises = (x.direction * lattice.slope if x.path == engine.insulated else x.rise for x in moves)
    return lattice._asdict() | {
        "spacing": engine.span / (lattice.columns + 1),
        "cruises": np.full(CELLS, math.inf),
        "cells": np.divide(CELLS, [math.log(high / low) for low, high in (engine.T_range, free)]),
        "insulated": engine.paths.index(engine.insulated),
        "rises": _per_move(rises),
        "touches": _per_move(touched_by(engine, move) for move in moves),
    }


def _per_move(values: Iterable[float]) -> np.ndarray:
    """An array of one length for every engine, since another length would be compiled anew."""
    return np.resize(list(values), MAX_MOVES)
