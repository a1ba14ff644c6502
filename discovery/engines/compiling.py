"""An engine's compiled form: the kernel modules bound to its laws, and its settings as they read them."""

import math
from dataclasses import dataclass
from functools import lru_cache
from types import ModuleType

import numpy as np

from discovery import kernels
from discovery.engines import goals, physics, rewards, strokes
from discovery.engines.model import MAX_MOVES, Engine
from discovery.engines.moves import MOVES

LEAST_COST = 1e-6  # of the energy scale: below it, rounding could pass for work
# These kernels allocate nothing, and counting references to `numbers` would slow every call.
OPTIONS = {"_nrt": False, "forceinline": True}


@dataclass(frozen=True)
class Compiled:
    """Each module is the one of its name in this package, compiled. Its kernels take `numbers` first."""

    numbers: np.ndarray
    laws: ModuleType
    strokes: ModuleType
    physics: ModuleType
    goals: ModuleType
    rewards: ModuleType

    def bind(self, module: ModuleType, **others: ModuleType) -> ModuleType:
        """Compile a further kernel module that imports any of these modules, or of `others`, by name."""
        own = {name: value for name, value in vars(self).items() if name != "numbers"}
        return kernels.bind(module, own | others, **OPTIONS)


@lru_cache(maxsize=64)
def compiled(engine: Engine) -> Compiled:
    """Engines of one substance formula share their machine code, and differ only in `numbers`."""
    modules = {"laws": kernels.load(engine.source, **OPTIONS)}
    for module in (strokes, physics, goals, rewards):
        modules[module.__name__.rpartition(".")[2]] = kernels.bind(module, modules, **OPTIONS)
    return Compiled(_numbers(engine), **modules)


def _numbers(engine: Engine) -> np.ndarray:
    moves, idling = (
        [MOVES[name] for name in engine.moves],
        0.01 * engine.carnot_efficiency * engine.energy_scale,
    )
    # The Curzon-Ahlborn efficiency: a price at which good loops pay and poor ones do not.
    usual_price = 1 - math.sqrt(engine.T_c / engine.T_h)
    reals = {
        **{name: getattr(engine, name) for name in ("T_c", "T_h", "V_min", "V_max")},
        **{field: engine.value_of(name) for field, name in engine.laws.constants.items()},
        "lattice": engine.span / engine.divisions if engine.sizes else 0,
        "least_cost": LEAST_COST * engine.energy_scale,
        "budget": engine.Q_budget or math.inf,
        "price": usual_price if engine.heat_price is None else engine.heat_price,
        "idle_cost": idling if engine.idle_cost is None else engine.idle_cost,
        "starts": np.resize([getattr(engine, x.starts_at) if x.starts_at else 0 for x in moves], MAX_MOVES),
        "directions": np.resize([move.direction for move in moves], MAX_MOVES),
    }
    return kernels.record(
        **{name: np.asarray(value, float) for name, value in reals.items()},
        **{name: goals.FLOWS.index(flow) for name, flow in engine.goal._asdict().items()},
        paths=np.resize([engine.paths.index(path) for path in engine.move_paths], MAX_MOVES),
        pays_ratio=engine.reward == "efficiency",
    )
