"""Where the water gets to, for a stack of boards."""

import numpy as np

from discovery.envs.pipes.tiles import DOWN, LEFT, RIGHT, STEPS, UP
from discovery.kernels import kernel


def wet_tiles(boards: np.ndarray) -> np.ndarray:
    """True for each tile that is joined to the inlet, on the left of the top-left tile."""
    is_open = (boards[:, 0, 0] >> LEFT & 1).astype(bool)
    return _joined(boards, 0) & is_open[:, None, None]


def draining_tiles(boards: np.ndarray) -> np.ndarray:
    """True for each tile that is joined to the bottom-right tile."""
    return _joined(boards, boards.shape[1] - 1)


@kernel
def facing(boards: np.ndarray) -> np.ndarray:
    """For each tile, the sides at which a neighbour opens towards it, as four bits."""
    sides = np.zeros_like(boards)
    for number in range(len(boards)):
        for line in range(boards.shape[1]):
            for at in range(1, boards.shape[1]):
                sides[number, at, line] |= (boards[number, at - 1, line] >> DOWN & 1) << UP
                sides[number, at - 1, line] |= (boards[number, at, line] >> UP & 1) << DOWN
                sides[number, line, at] |= (boards[number, line, at - 1] >> RIGHT & 1) << LEFT
                sides[number, line, at - 1] |= (boards[number, line, at] >> LEFT & 1) << RIGHT
    return sides


@kernel
def _joined(boards: np.ndarray, corner: int) -> np.ndarray:
    joints = boards & facing(boards)
    reached = np.zeros(boards.shape, np.bool_)
    reached[:, corner, corner] = True
    waiting = [(number, corner, corner) for number in range(len(boards))]
    while waiting:
        number, row, column = tile = waiting.pop()
        for side, (down, right) in enumerate(STEPS):
            neighbour = (number, row + down, column + right)
            if joints[tile] >> side & 1 and not reached[neighbour]:
                reached[neighbour] = True
                waiting.append(neighbour)
    return reached
