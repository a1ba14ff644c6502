"""The fitted legs of a loop as a `Cycle` in readable symbols, whose values are the fitted numbers."""

import re
from collections.abc import Sequence
from itertools import count

import numpy as np

from cycles.algebra.symbols import P, V, symbol
from cycles.assembly import Outline
from cycles.cycle import Cycle
from cycles.errors import InputError
from cycles.inputs.parameters import LIMITS
from cycles.processes import PROCESSES, Leg
from cycles.solving.problem import MAX_LEGS
from cycles.solving.symbolic.formulas import QUANTITIES
from fitting.legs.own.given import MARK
from fitting.legs.own.law import CUSTOM
from fitting.legs.portions import Portion
from fitting.results.harmonic import Harmonics
from fitting.results.leg import FittedLeg

_SAME = 1e-9
_FEW_LEGS = 12  # With more, no corner is named as a limit: the search for those takes long and gains little.
_TIP = 1e-3  # radians
_CORNER = re.compile(r"[PVTSH]_([1-9]\d*|c|h|min|max)")
_STEMS = {"exponent": "m"}


def build_cycle(legs: Sequence[FittedLeg], portion: Portion) -> Cycle | None:
    """None if a leg has no law, or the laws give no loop through the fitted corners."""
    harmonics = legs[0].harmonics
    is_known = 2 <= len(legs) <= MAX_LEGS and all(leg.own_law or leg.process in PROCESSES for leg in legs)
    if portion.label or not (harmonics or is_known):
        return None
    gas, points = portion.gas, portion.states.points
    noise = np.sqrt(points.variances[:2].sum(axis=0).mean() * len(legs) / len(points)) * portion.widening
    starts = _tips(harmonics) if harmonics else [leg.ends[0] for leg in legs]
    corners = [{"V": V, "P": P, "T": float(gas.temperature(np.array(V), np.array(P)))} for V, P in starts]
    shown = [each.name for each in gas.substance.parameters if each.name != gas.gamma_name or gas.gamma_basis]
    values = {name: gas.values[name] for name in shown if gas.substance.values.get(name) != gas.values[name]}
    limits = {
        name: extreme(corner[quantity] for corner in corners)
        for quantity in ("TVP" if gas.has_amount else "VP")
        for name, extreme in zip(LIMITS[quantity], (min, max), strict=True)
    }
    values |= limits if len(legs) <= _FEW_LEGS else {}
    described = _branches(harmonics) if harmonics else [_described(leg, values) for leg in legs]
    example = {} if gas.gamma_basis else {str(gas.gamma_name): gas.values[str(gas.gamma_name)]}
    try:
        return Outline(gas.substance, described, corners, values, max(_SAME, 8 * noise), example).cycle(
            "fitted"
        )
    except InputError:
        return None


def _described(leg: FittedLeg, values: dict[str, float]) -> Leg:
    """The leg with a symbol for each parameter, which is added to `values`."""
    if (law := leg.own_law) is None:
        entries = {name: _entry(leg, name, values) for name in PROCESSES[leg.process].declared()}
        return Leg(leg.process, None, None, None, **entries)
    symbols = {}
    # The errors of a found curve's factors nearly cancel, so to move one alone is to leave the curve.
    may_move = law.label == CUSTOM or law.is_slope
    for name in law.names:
        value, error = leg.parameters[stem := name.removesuffix(MARK)]
        # A cycle's symbols are positive, and some of their names are taken.
        is_taken = stem in leg.portion.gas.values or stem in QUANTITIES or _CORNER.fullmatch(stem)
        shared = _shared(f"{stem}x" if is_taken else stem, abs(value), error if may_move else None, values)
        symbols[symbol(name)] = symbol(shared) * (-1 if value < 0 else 1)
    return Leg(
        CUSTOM, None, None, None, **{"loss" if law.is_slope else "conserved": law.written.xreplace(symbols)}
    )


def _entry(leg: FittedLeg, name: str, values: dict[str, float]) -> str:
    value, error = leg.parameters[name]
    if not error and abs(values.get("V_max", 0) - values.get("V_min", 0) - value) <= _SAME * value:
        return "V_max - V_min"
    return _shared(_STEMS.get(name, name), value, error, values)


def _shared(stem: str, value: float, error: float | None, values: dict[str, float]) -> str:
    """The name of a symbol with this value. Parameters that agree share one."""
    slack = max(3 * (error or 0), _SAME * abs(value))
    names = (f"{stem}_{number}" if number else stem for number in count())
    return next(each for each in names if abs(values.setdefault(each, value) - value) <= slack)


def _tips(harmonics: Harmonics) -> list[tuple[float, float]]:
    """V and P just beside each dead centre, where P(V) has no slope. A tiny isochore crosses each."""
    V, P = harmonics.at(np.array([_TIP, np.pi - _TIP, np.pi + _TIP, -_TIP])).tolist()
    return list(zip(V, P, strict=True))


def _branches(harmonics: Harmonics) -> list[Leg]:
    """The compression and the expansion, and the isochores between them."""
    strokes = (harmonics.stroke("P_in", 1), harmonics.stroke("P_out", -1))
    return [leg for x in strokes for leg in (Leg(CUSTOM, conserved=P - x(V)), Leg("isochoric"))]
