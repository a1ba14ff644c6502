"""The forms in which an agent may see a stack of boards."""

from collections.abc import Callable

import numpy as np
from gymnasium.spaces import Box, MultiDiscrete, Space

from discovery.envs.pipes.flooding import draining_tiles, facing
from discovery.envs.pipes.tiles import KINDS, LEFT, TILES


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


def _flow(boards: np.ndarray, wet: np.ndarray) -> np.ndarray:
    draining = draining_tiles(boards)
    fed = facing(boards * wet)
    fed[:, 0, 0] |= 1 << LEFT
    drained = facing(boards * draining)
    sides = (SIDES.take(bits, axis=0) for bits in (boards, facing(boards), fed, drained))
    return _channels(wet, draining, KIND.take(boards, axis=0), *sides)


def _channels(*parts: np.ndarray) -> np.ndarray:
    layers = [part.reshape(*part.shape[:3], -1) for part in parts]
    return np.concatenate(layers, axis=-1).astype(np.float32)


FORMS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "flow": _flow,
    "one-hot": lambda boards, wet: _channels(wet, ONE_HOT[boards]),
    "compact": lambda boards, wet: _channels(wet, KIND[boards], ANGLE[boards]),
    "tiles": lambda boards, _: KIND_AND_ANGLE[boards],
}


def observation_space(form: str, size: int) -> Space:
    if form == "tiles":
        return MultiDiscrete(np.full((size, size, 2), KIND_AND_ANGLE.max(axis=0) + 1))
    blank = np.zeros((1, size, size), np.uint8)
    return Box(0, 1, FORMS[form](blank, blank.astype(bool)).shape[1:], np.float32)
