"""The forms in which an agent may see a stack of boards."""

from collections.abc import Callable

import numpy as np
from gymnasium.spaces import Box, MultiDiscrete, Space

from discovery.envs.pipes.flooding import draining_tiles, opposite
from discovery.envs.pipes.tiles import KINDS, LEFT, STEPS, TILES
from discovery.kernels import kernel

OPEN, FACED, FED, DRAINED = range(7, 23, 4)  # the first channel of each group of sides, in the form "flow"


def _kinds_and_angles() -> np.ndarray:
    table = np.zeros((16, 2), np.int64)
    for kind, orientations in enumerate(KINDS):
        table[list(orientations)] = [(kind, angle) for angle in range(len(orientations))]
    return table


# Row t of each table describes the tile t.
KIND_AND_ANGLE = _kinds_and_angles()
KIND = np.eye(len(KINDS), dtype=bool)[KIND_AND_ANGLE[:, 0]]
ANGLE = np.eye(4, dtype=bool)[KIND_AND_ANGLE[:, 1]]
ONE_HOT = np.arange(16)[:, None] == TILES
SIDES = (np.arange(16)[:, None] >> np.arange(4) & 1).astype(bool)


@kernel
def _flow(boards: np.ndarray, wet: np.ndarray, draining: np.ndarray) -> np.ndarray:
    """For each tile: wet, draining, its kind, and four groups with a channel for each side.

    The groups say where it is open, and where a neighbour, a wet one or a draining one opens towards it.
    """
    count, size, _ = boards.shape
    channels = np.zeros((count, size, size, DRAINED + 4), np.float32)
    for tile in np.ndindex(count, size, size):
        (number, row, column), own = tile, channels[tile]
        own[0], own[1], own[2 + KIND_AND_ANGLE[boards[tile], 0]] = wet[tile], draining[tile], 1
        for side, (down, right) in enumerate(STEPS):
            own[OPEN + side] = boards[tile] >> side & 1
            if 0 <= row + down < size and 0 <= column + right < size:
                neighbour = (number, row + down, column + right)
                own[FACED + side] = faces = boards[neighbour] >> opposite(side) & 1
                own[FED + side], own[DRAINED + side] = faces * wet[neighbour], faces * draining[neighbour]
    channels[:, 0, 0, FED + LEFT] = 1  # the inlet
    return channels


def _channels(*parts: np.ndarray) -> np.ndarray:
    layers = [part.reshape(*part.shape[:3], -1) for part in parts]
    return np.concatenate(layers, axis=-1).astype(np.float32)


FORMS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "flow": lambda boards, wet: _flow(boards, wet, draining_tiles(boards)),
    "one-hot": lambda boards, wet: _channels(wet, ONE_HOT[boards]),
    "compact": lambda boards, wet: _channels(wet, KIND[boards], ANGLE[boards]),
    "tiles": lambda boards, _: KIND_AND_ANGLE[boards],
}


def observation_space(form: str, size: int) -> Space:
    if form == "tiles":
        return MultiDiscrete(np.full((size, size, 2), KIND_AND_ANGLE.max(axis=0) + 1))
    blank = np.zeros((1, size, size), np.uint8)
    return Box(0, 1, FORMS[form](blank, blank.astype(bool)).shape[1:], np.float32)
