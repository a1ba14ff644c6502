"""The conductance to each reservoir, from the isotherms that were fitted to a timed trace."""

from typing import NamedTuple

import numpy as np

from discovery.engines import Engine
from fitting.results.fit import Fit


class Conductance(NamedTuple):
    """Heat over the integral of (T_reservoir - T) dt, in W/K: as measured, and by the engine's law."""

    reservoir: str
    from_the_trace: float
    by_the_law: float


@np.errstate(all="ignore")
def conductances(fit: Fit, engine: Engine) -> list[Conductance]:
    """For each reservoir that has a law of heat and an isotherm that takes time.

    Heat comes from the hot reservoir unless the gas is below T_c, and goes to the cold one unless above T_h.
    """
    gas, time = fit.gas, fit.trace.time
    if gas is None or time is None or not gas.has_amount:
        return []
    sums = {"hot": np.zeros(3), "cold": np.zeros(3)}
    for leg in (leg for leg in fit.legs if leg.process == "isothermal"):
        volumes, pressures = np.transpose(leg.ends)
        T = float(gas.temperature(volumes, pressures).mean())
        heat = T * np.diff(gas.at(gas.substance.entropy, T, volumes)).item()
        side, outside = (
            ("hot", engine.T_h) if T > (engine.T_c if heat > 0 else engine.T_h) else ("cold", engine.T_c)
        )
        waits = np.diff(time[leg.rows]).clip(0)  # A leg may wrap round the end.
        rates = engine.law_at(f"q_{side}", T, (leg.V[1:] + leg.V[:-1]) / 2)
        sums[side] += heat, (rates * waits).sum(), (outside - T) * waits.sum()
    return [
        Conductance(side, float(heat / drive), float(expected / drive))
        for side, (heat, expected, drive) in sums.items()
        if drive and engine.has(f"q_{side}")
    ]
