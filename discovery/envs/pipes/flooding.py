"""Where the water gets to, for a stack of boards."""

import numpy as np

from discovery.envs.pipes import tiles
from discovery.envs.pipes.tiles import LEFT, STEPS
from discovery.kernels import kernel

opposite = kernel(tiles.opposite)


@kernel
def wet_tiles(boards: np.ndarray) -> np.ndarray:
    """True for each tile that is joined to the inlet, on the left of the top-left tile."""
    wet = _joined(boards, 0)
    for number in range(len(boards)):
        if not boards[number, 0, 0] >> LEFT & 1:
            wet[number] = False
    return wet


def draining_tiles(boards: np.ndarray) -> np.ndarray:
    """True for each tile that is joined to the bottom-right tile."""
    return _joined(boards, boards.shape[1] - 1)


@kernel
def _joined(boards: np.ndarray, corner: int) -> np.ndarray:
    """True for each tile that pipes join to the one in row and column `corner`."""
    size, reached = boards.shape[1], np.zeros(boards.shape, np.bool_)
    reached[:, corner, corner] = True
    waiting = [(number, corner, corner) for number in range(len(boards))]
    while waiting:
        number, row, column = tile = waiting.pop()
        for side, (down, right) in enumerate(STEPS):
            neighbour = (number, row + down, column + right)
            leads_on = boards[tile] >> side & 1 and 0 <= row + down < size and 0 <= column + right < size
            if leads_on and boards[neighbour] >> opposite(side) & 1 and not reached[neighbour]:
                reached[neighbour] = True
                waiting.append(neighbour)
    return reached
