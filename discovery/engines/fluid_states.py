"""Every state that a real fluid can reach on a fixed step with no loss, looked up once.

Each is at one of the piston's volumes, on an adiabat that meets a reservoir's isotherm at another.
"""

from typing import TYPE_CHECKING, Any, cast

import numpy as np

from cycles.errors import InputError
from cycles.substances import Fluid

if TYPE_CHECKING:
    from discovery.engines.model import Engine

MAX_DIVISIONS = 100
_SHAPE = MAX_DIVISIONS + 1, 2 * MAX_DIVISIONS + 2  # for every engine, since another would be compiled anew


def fluid_tables(engine: "Engine") -> dict[str, np.ndarray]:
    """T, P and U, with a row for each volume from V_max down and a column for each of the rising `entropies`.

    Below the engine's range T is 0, and above it infinite, so that T rises along each row.
    """
    volumes = np.linspace(engine.V_max, engine.V_min, engine.divisions + 1)
    ends = [states_of(engine, "T", T, volumes) for T in (engine.T_c, engine.T_h)]
    entropies = np.unique([end["S"] for end in ends])
    tables = {name: np.full(_SHAPE, np.inf) for name in "TPU"}
    for row, V in enumerate(volumes):
        first, last = np.searchsorted(entropies, [end["S"][row] for end in ends])
        tables["T"][row, :first] = 0
        between = states_of(engine, "S", entropies[first + 1 : last], V) if last > first + 1 else None
        for name, table in tables.items():
            table[row, [first, last]] = [end[name][row] for end in ends]
            table[row, first + 1 : last] = between[name] if between else []
    return {f"table_{name}": x for name, x in tables.items()} | {"entropies": np.resize(entropies, _SHAPE[1])}


def states_of(engine: "Engine", name: str, values: Any, volumes: Any) -> dict[str, np.ndarray]:
    """T, P, U and S of the engine's fluid, at these volumes and values of T or S."""
    fluid = cast(Fluid, engine.substance)
    mass = engine.value_of(fluid.mass)
    T, _, P, U, _, S, _ = fluid.table.states(name, values / (mass if name == "S" else 1), "V", volumes / mass)
    if not np.isfinite(T).all():
        raise InputError(f"CoolProp finds no state of {fluid.name} somewhere between this engine's limits.")
    return {"T": T, "P": P, "U": mass * U, "S": mass * S}
