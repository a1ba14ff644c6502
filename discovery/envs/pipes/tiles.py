"""A tile is the set of its open sides, as four bits. A board is a square array of tiles."""

from typing import Any

import numpy as np

from cycles.errors import InputError, shown
from discovery.settings import check_range

SMALLEST_SIZE, LARGEST_SIZE = 2, 32

# Side s is bit s of a tile, and leads to the neighbour at STEPS[s] (rows down, columns right).
UP, RIGHT, DOWN, LEFT = range(4)
STEPS = ((-1, 0), (0, 1), (1, 0), (0, -1))

# Each kind's orientations, a clockwise quarter turn apart.
EMPTY = (0b0000,)
STRAIGHT = (0b1010, 0b0101)
ANGLE = (0b0011, 0b0110, 0b1100, 0b1001)
TEE = (0b1011, 0b0111, 0b1110, 0b1101)
CROSS = (0b1111,)
KINDS = (EMPTY, STRAIGHT, ANGLE, TEE, CROSS)
TILES = EMPTY + STRAIGHT + ANGLE + TEE + CROSS

GLYPHS = dict(zip(TILES, "·━┃┗┏┓┛┻┣┳┫╋", strict=True))


def turned(tile: Any, turns: int = 1) -> Any:
    """A tile, or an array of them, after 0 to 4 clockwise quarter turns."""
    return (tile << turns | tile >> 4 - turns) & 0b1111


def opposite(side: int) -> int:
    return (side + 2) % 4


def as_board(given: Any) -> np.ndarray:
    """A checked copy of a board, given as text or as a square array of tiles."""
    rows = _read_glyphs(given) if isinstance(given, str) else given
    cells = np.array(rows, dtype=object)
    if cells.ndim != 2 or cells.shape[0] != cells.shape[1]:
        raise InputError("A board must be square: as many rows as there are tiles in each.")
    check_range("A board's size", len(cells), SMALLEST_SIZE, LARGEST_SIZE)
    for tile in cells.flat:
        if tile not in TILES:
            raise InputError(f"{shown(tile)} is no tile. The tiles are {' '.join(GLYPHS.values())}.")
    return cells.astype(np.uint8)


def as_text(board: np.ndarray) -> str:
    return "\n".join("".join(GLYPHS[tile] for tile in row) for row in board)


def _read_glyphs(text: str) -> list[list[int | str]]:
    tiles = {glyph: tile for tile, glyph in GLYPHS.items()}
    return [[tiles.get(glyph, glyph) for glyph in row] for row in text.split()]
