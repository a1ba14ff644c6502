"""The fitted legs of a loop as a `Cycle` in readable symbols, whose values are the fitted numbers."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from cycles.assembly import Outline
from cycles.cycle import Cycle
from cycles.errors import InputError
from cycles.inputs.parameters import LIMITS
from cycles.processes import PROCESSES, Leg
from cycles.solving.problem import MAX_LEGS
from fitting.legs.portions import Portion
from fitting.results.leg import FittedLeg

_SAME = 1e-9
_STEMS = {"exponent": "m"}


def build_cycle(legs: Sequence[FittedLeg], portion: Portion) -> Cycle | None:
    """None if a leg has no law, or the laws give no loop through the fitted corners."""
    if not 2 <= len(legs) <= MAX_LEGS or any(leg.process not in PROCESSES for leg in legs):
        return None
    gas, points = portion.gas, portion.states.points
    noise = np.sqrt(points.variances[:2].sum(axis=0).mean() * len(legs) / len(points)) * portion.widening
    starts = [leg.ends[0] for leg in legs]
    corners = [{"V": V, "P": P, "T": float(gas.temperature(np.array(V), np.array(P)))} for V, P in starts]
    shown = [each.name for each in gas.substance.parameters if each.name != gas.gamma_name or gas.gamma_basis]
    values = {name: gas.values[name] for name in shown if gas.substance.values.get(name) != gas.values[name]}
    for quantity in "TVP" if gas.has_amount else "VP":
        levels = [corner[quantity] for corner in corners]
        values |= zip(LIMITS[quantity], (min(levels), max(levels)), strict=True)
    described = [Leg(leg.process, None, None, None, **_symbols(leg, values)) for leg in legs]
    example = {} if gas.gamma_basis else {str(gas.gamma_name): gas.values[str(gas.gamma_name)]}
    try:
        return Outline(gas.substance, described, corners, values, max(_SAME, 8 * noise), example).cycle(
            "fitted"
        )
    except InputError:
        return None


def _symbols(leg: FittedLeg, values: dict[str, float]) -> dict[str, str]:
    """An entry for each parameter of the leg, added to `values`. Those that agree share a symbol."""
    entries = {}
    for name in PROCESSES[leg.process].declared():
        (value, error), stem = leg.parameters[name], _STEMS.get(name, name)
        if not error and abs(values["V_max"] - values["V_min"] - value) <= _SAME * value:
            entries[name] = "V_max - V_min"
            continue
        slack = max(3 * (error or 0), _SAME * abs(value))
        names = (f"{stem}_{number}" if number else stem for number in count())
        entries[name] = next(each for each in names if abs(values.setdefault(each, value) - value) <= slack)
    return entries
