"""One step of many engines. Compiled with the engine's own kernels."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from discovery.engines.rules import advance


def advance_all(
    numbers: np.ndarray, before: np.ndarray, moves: np.ndarray, sizes: np.ndarray, after: np.ndarray
) -> None:
    """Each engine has a column: its state, and then the step's work, heat_in and reward."""
    for i in range(len(moves)):
        state = before[0, i], before[1, i], before[2, i], before[3, i]
        state, after[4, i], after[5, i], after[6, i] = advance(numbers, state, moves[i], sizes[i])
        after[0, i], after[1, i], after[2, i], after[3, i] = state
