"""The gas, or the offsets, that make the legs of a trace without T into textbook curves.

This is Beeler's search: a grid over x1, x2, a and b, with least squares for each leg's constants.
The best nodes are then refined off the grid.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from fitting.gas.model import Gas
from fitting.gas.states import states_of
from fitting.legs.curves import (
    ADIABATIC,
    BEFORE_GAMMA,
    FLEXIBLE,
    ISOBARIC,
    ISOCHORIC,
    ISOTHERMAL,
    LINEAR,
    Curve,
    fit_curve,
    is_noise,
)
from fitting.legs.labels import USUAL_GAMMAS, label, simplest
from fitting.legs.least_squares import refine
from fitting.legs.segmentation import LEG, find_corners, split_at_reversals
from fitting.signal.samples import CLEAN, Samples
from fitting.signal.strokes import Indices

_OFFSET_NODES = (0, 0.03, 0.1, 0.3, 1, 4, 30)
# In natural sizes, from the first guess.
_NODES = {
    "a": (0.02, 0.1, 0.4, 1.5),
    "b": (0.02, 0.1, 0.4),
    "V_offset": _OFFSET_NODES,
    "P_offset": _OFFSET_NODES,
}
_TEXTBOOK = (ISOCHORIC, ISOTHERMAL, ISOBARIC, ADIABATIC)
_NAMINGS = 3

Labelled = tuple[Gas, list[Curve]]


def gas_from_shapes(samples: Samples, gas: Gas) -> Gas:
    """The best of several starts: nodes of the grid, those for a single leg, and the flexible function."""
    legs = _rough_legs(samples, gas)
    cuts = [legs, [np.arange(len(samples))]] if len(legs) > 1 else [legs]
    starts = [(start, cut) for cut in cuts for start in _from_grid(samples, gas, cut)]
    starts.append((refine(samples, gas, _flexible_curves(samples, gas, legs)), legs))
    labelled = [label(states_of(samples, start), cut) for start, cut in starts]
    least = min(sum(curve.chi_square for curve in curves) for _, curves in labelled)
    variance = max(1, least / max(len(samples) - 2 - len(gas.unknowns), 1))
    return refine(samples, *min(labelled, key=lambda option: _total_cost(option, variance)))


def fits_shapes(samples: Samples, gas: Gas) -> bool:
    """Whether, for this gas, the flexible function fits every curved leg."""
    curves = _flexible_curves(samples, gas, _rough_legs(samples, gas))
    return all(is_noise(curve.residuals) for curve in curves)


def _rough_legs(samples: Samples, gas: Gas) -> list[Indices]:
    """Pieces that each lie within one leg, though the gas is not yet right."""
    states = states_of(replace(samples, tolerance=CLEAN), gas)
    corners = find_corners(states, BEFORE_GAMMA)
    return split_at_reversals(states, np.array([0, len(samples) - 1]) if corners is None else corners)


def _flexible_curves(samples: Samples, gas: Gas, legs: list[Indices]) -> list[Curve]:
    """The flexible function on each piece that is not straight in the P-V plane."""
    states = states_of(samples, gas)
    lines = (simplest(states, members, (ISOCHORIC, ISOBARIC, LINEAR)) for members in legs if len(members) > 4)
    return [fit_curve(FLEXIBLE, states, line.members) for line in lines if not is_noise(line.residuals)]


def _from_grid(samples: Samples, gas: Gas, legs: list[Indices]) -> list[Gas]:
    """Each node names the legs in its own way. The best node for each of the best namings is refined."""
    best: dict[tuple[str, ...], Labelled] = {}
    for node, curves in sorted(
        (_textbook_curves(samples, node, legs) for node in _grid(gas)), key=_total_cost
    ):
        best.setdefault(tuple(curve.process.name for curve in curves), (node, curves))
    return [refine(samples, *option) for option in list(best.values())[:_NAMINGS]]


def _grid(gas: Gas) -> list[Gas]:
    axes = {
        name: [gas.values[name] + share * gas.unknowns[name] for share in shares]
        for name, shares in _NODES.items()
        if name in gas.unknowns
    }
    axes |= {"gamma": list(USUAL_GAMMAS)} if "gamma" in gas.unknowns else {}
    return [gas.with_values(dict(zip(axes, node, strict=True))) for node in product(*axes.values())]


def _textbook_curves(samples: Samples, gas: Gas, legs: list[Indices]) -> Labelled:
    states = states_of(samples, gas)
    return gas, [simplest(states, members, _TEXTBOOK) for members in legs]


def _total_cost(labelled: Labelled, variance: float = 1.0) -> float:
    return sum(curve.chi_square / variance + curve.process.penalty + LEG for curve in labelled[1])
