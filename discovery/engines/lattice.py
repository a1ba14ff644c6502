"""The states of a timed engine: even steps in ln T and in the log of the free volume.

The steps are in the ratio that puts the adiabats on the diagonals. That is exact for any substance on whose
adiabats T is a power of the free volume, and otherwise holds in the middle of the range.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

LIFTS = np.geomspace(1e-6, 1, 150)  # by which a refrigerator's ln T is tried beyond each reservoir's
HEADROOM = 1.5  # on the best of those


class Lattice(NamedTuple):
    """`levels` steps of `T_step` lead from T_c to T_h, and there are `margin` more beyond each.

    `columns` steps of `V_step` lead down from V_max. An adiabat gains `slope` levels as V grows a step.
    """

    levels: int
    margin: int
    columns: int
    T_step: float
    V_step: float
    slope: int

    @property
    def states(self) -> int:
        return (self.levels + 2 * self.margin + 1) * (self.columns + 1)


def fitted_lattice(T_ratio: float, V_ratio: float, exponent: float, parts: int, beyond: float) -> Lattice:
    """At least `parts` steps across each ratio, for adiabats on which T V^exponent is constant.

    The margins span `beyond` in ln T. One that is wider than the reservoirs' ratio has the `parts` in its
    place, so that close reservoirs do not call for ever more states.
    """
    height, width, steepness = math.log(T_ratio), math.log(V_ratio), max(abs(exponent), 1e-9)
    levels = math.ceil(parts * height / min(max(height, beyond), steepness * width) - 1e-9)
    T_step = height / levels
    columns, margin = (math.floor(length / T_step + 1e-9) for length in (steepness * width, beyond))
    return Lattice(levels, margin, columns, T_step, T_step / steepness, -1 if exponent > 0 else 1)


def refrigerator_margin(T_c: float, T_h: float, law_at: Callable[..., np.ndarray], volumes: Any) -> float:
    """How far ln T may go beyond each reservoir's: enough for the best two isotherms at each of `volumes`."""
    V, lifts = np.reshape(volumes, (-1, 1, 1)), np.meshgrid(LIFTS, LIFTS, sparse=True)
    hot, cold = T_h * np.exp(lifts[0]), T_c * np.exp(-lifts[1])
    with np.errstate(all="ignore"):
        leaked = sum(
            T * law_at("bypass", T, V) / abs(law_at(name, T, V))
            for name, T in (("q_hot", hot), ("q_cold", cold))
        )
        scores = np.nan_to_num((cold - leaked) / (hot - cold)).reshape(len(V), -1)
    needed = np.maximum(*lifts).flat[scores.argmax(axis=1)][scores.max(axis=1) > 0]
    return max(math.log(T_h / T_c) / 2, HEADROOM * float(needed.max(initial=0)))
