"""The conductance to each reservoir, from the isotherms that were fitted to a timed trace."""

from functools import partial
from typing import NamedTuple

import numpy as np

from cycles.account import Block, Heading, Table
from cycles.trace import Array
from discovery.engines import Engine
from fitting.legs.course import Course
from fitting.results.fit import Fit
from fitting.validation.efficiency import measured


class Conductance(NamedTuple):
    """Heat over the integral of (T_reservoir - T) dt, in W/K: as measured, and by the engine's law."""

    reservoir: str
    from_the_trace: float
    stderr: float | None
    by_the_law: float


@np.errstate(all="ignore")
def conductances(fit: Fit, engine: Engine) -> list[Conductance]:
    """For each reservoir that has a law of heat and an isotherm that takes time.

    Heat comes from the hot reservoir unless the gas is below T_c, and goes to the cold one unless above T_h.
    """
    if fit.gas is None or fit.trace.time is None or not fit.gas.has_amount:
        return []
    found, portion = [], fit.portions[0]
    for side, (heat, expected, drive) in _sums(fit, engine, portion.course).items():
        if drive and engine.has(f"q_{side}"):
            error = measured(portion, partial(_ratio, fit, engine, side)).stderr
            found.append(Conductance(side, float(heat / drive), error, float(expected / drive)))
    return found


def conductance_blocks(found: list[Conductance]) -> list[Block]:
    """Their section of an account, if there are any."""
    header = ("Reservoir", "From the trace (W/K)", "Standard error", "By the engine's law (W/K)")
    return [Heading("Conductances"), Table(header, found)] if found else []


def _ratio(fit: Fit, engine: Engine, side: str, course: Course, _: int) -> float:
    heat, _, drive = _sums(fit, engine, course)[side]
    return float(heat / drive)


def _sums(fit: Fit, engine: Engine, course: Course) -> dict[str, Array]:
    """For each reservoir, the heat along a course, that by the law, and the integral of the drive."""
    gas, time = course.states.gas, np.asarray(fit.trace.time)
    sums = {"hot": np.zeros(3), "cold": np.zeros(3)}
    for leg in (leg for leg in fit.legs if leg.process == "isothermal"):
        volumes, _, temperatures = gas.state(np.column_stack(course.ends(leg.sections[0])))
        T = float(temperatures.mean())
        heat = T * np.diff(gas.at(gas.substance.entropy, T, volumes)).item()
        side, outside = (
            ("hot", engine.T_h) if T > (engine.T_c if heat > 0 else engine.T_h) else ("cold", engine.T_c)
        )
        waits = np.diff(time[leg.rows]).clip(0)  # A leg may wrap round the end.
        rates = engine.law_at(f"q_{side}", T, (leg.V[1:] + leg.V[:-1]) / 2)
        sums[side] += heat, (rates * waits).sum(), (outside - T) * waits.sum()
    return sums
