"""Random boards that can be solved."""

import numpy as np

from discovery.envs.pipes.tiles import ANGLE, CROSS, STRAIGHT, TEE, TILES
from discovery.kernels import kernel

WAYPOINTS = 2
FITS_STRAIGHT, FITS_BEND = STRAIGHT + TEE, ANGLE + TEE


def random_words(random: np.random.Generator, count: int) -> np.ndarray:
    """Words of 64 random bits. Tiles and waypoints are made of the same draws, so these can be made ahead."""
    return random.integers(2**64, size=count, dtype=np.uint64)


def words_per_board(size: int) -> int:
    return size**2 + WAYPOINTS


@kernel
def deal(words: np.ndarray, size: int) -> np.ndarray:
    """A board for each row of `words`: random tiles, with a route from the inlet to the outlet over them.

    A word gives a tile a fraction of 53 bits, or a waypoint a row and a column of 32 bits each.
    """
    boards = np.empty((len(words), size, size), np.uint8)
    stops = np.full((WAYPOINTS + 1, 2), size - 1)
    fractions = np.empty((size, size))
    for number, board in enumerate(boards):
        for place, tile in enumerate(np.ndindex(size, size)):
            fractions[tile] = (words[number, place] >> 11) / 2**53
            board[tile] = _pick(TILES, fractions[tile])
        for stop, word in enumerate(words[number, size**2 :]):
            stops[stop] = int(word & 0xFFFFFFFF) * size >> 32, int(word >> 32) * size >> 32
        _lay(board, _route(stops), fractions)
    return boards


@kernel
def _route(stops: np.ndarray) -> list[tuple[int, int]]:
    """Shortest paths through the stops, from left of the inlet to below the outlet.

    Among shortest paths, these go right before down, and otherwise vertically first.
    """
    row, column = 0, 0
    route = [(0, -1), (row, column)]
    for stop_row, stop_column in stops:
        while row != stop_row or column != stop_column:
            if row == stop_row or (row < stop_row and column < stop_column):
                column += np.sign(stop_column - column)
            else:
                row += np.sign(stop_row - row)
            route.append((row, column))
    route.append((row + 1, column))
    return route


@kernel
def _lay(board: np.ndarray, route: list[tuple[int, int]], fractions: np.ndarray) -> None:
    is_laid = np.zeros(board.shape, np.bool_)
    for step in range(1, len(route) - 1):
        before, here, after = route[step - 1], route[step], route[step + 1]
        if is_laid[here]:
            board[here] = CROSS[0]
        elif before[0] == after[0] or before[1] == after[1]:
            board[here] = _pick(FITS_STRAIGHT, fractions[here])
        else:
            board[here] = _pick(FITS_BEND, fractions[here])
        is_laid[here] = True


@kernel
def _pick(tiles: tuple[int, ...], fraction: float) -> int:
    return tiles[int(fraction * len(tiles))]
