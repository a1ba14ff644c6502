"""Kernels: what a move does to any engine. For a timed one, `compiled` swaps in `timing` for `stepping`."""

import numpy as np

from discovery.engines import stepping
from discovery.engines.goals import FlowTuple
from discovery.engines.stepping import TOLERANCE


def outcome(
    numbers: np.ndarray, T: float, V: float, move: int, size: float
) -> tuple[float, float, FlowTuple]:
    """T, V and the `goals.Flows` after a move of `size` m^3. A void move changes nothing."""
    return stepping.outcome(numbers, T, V, move, size)


def same_state(T0: float, V0: float, T1: float, V1: float) -> bool:
    return V0 == V1 and abs(T0 - T1) <= TOLERANCE * T0
