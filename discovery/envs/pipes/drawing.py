"""A board as a picture."""

from typing import Any

import numpy as np

from discovery.envs.pipes.flooding import wet_tiles
from discovery.envs.pipes.observing import SIDES
from discovery.envs.pipes.tiles import LEFT, as_board, as_text

RENDERING: dict[str, Any] = {"render_modes": ["rgb_array", "ansi"], "render_fps": 2}
PAPER, GROUT, DRY, WATER, OUTLET = np.array(
    [(250, 249, 245), (222, 220, 212), (120, 124, 130), (0, 114, 178), (250, 222, 150)],
    np.uint8,
)
TILE_PIXELS = 48


def picture(board: Any) -> np.ndarray:
    """An RGB image. Wet pipes are blue, the inlet is in the left margin, the outlet is yellow."""
    board = as_board(board)
    wet = wet_tiles(board[None])[0]
    margin = TILE_PIXELS // 4
    image = np.full((len(board) * TILE_PIXELS + 2 * margin,) * 2 + (3,), PAPER)
    arms = _arms()
    for (row, column), tile in np.ndenumerate(board):
        square = image[margin + row * TILE_PIXELS :, margin + column * TILE_PIXELS :]
        square = square[:TILE_PIXELS, :TILE_PIXELS]
        square[:] = GROUT
        square[1:-1, 1:-1] = OUTLET if row == column == len(board) - 1 else PAPER
        square[arms[SIDES[tile]].any(axis=0)] = WATER if wet[row, column] else DRY
    image[margin : margin + TILE_PIXELS, :margin][arms[LEFT, :, :margin]] = WATER
    return image


def render(board: np.ndarray, mode: str | None) -> np.ndarray | str | None:
    if mode is None:
        return None
    return as_text(board) if mode == "ansi" else picture(board)


def _arms() -> np.ndarray:
    """For each side, the pixels of a pipe from there to the middle of the tile."""
    near, far = 3 * TILE_PIXELS // 8, 5 * TILE_PIXELS // 8
    upward = np.zeros((TILE_PIXELS, TILE_PIXELS), bool)
    upward[:far, near:far] = True
    return np.array([np.rot90(upward, -side) for side in range(4)])
