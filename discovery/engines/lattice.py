"""The states of a timed engine: even steps in ln T and in the log of the free volume.

The steps are in the ratio that puts the adiabats on the diagonals. That is exact for any substance on whose
adiabats T is a power of the free volume, and otherwise holds in the middle of the range.
"""

import math
from typing import NamedTuple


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


def fitted_lattice(T_ratio: float, V_ratio: float, exponent: float, parts: int, goes_beyond: bool) -> Lattice:
    """At least `parts` steps across each ratio, for adiabats on which T V^exponent is constant."""
    height, width, steepness = math.log(T_ratio), math.log(V_ratio), max(abs(exponent), 1e-9)
    levels = max(parts, math.ceil(parts * height / (steepness * width) - 1e-9))
    V_step = height / levels / steepness
    columns, margin = math.floor(width / V_step + 1e-9), levels // 2 * goes_beyond
    return Lattice(levels, margin, columns, height / levels, V_step, -1 if exponent > 0 else 1)
