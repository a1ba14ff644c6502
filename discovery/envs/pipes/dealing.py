"""Random boards that can be solved."""

import numpy as np

from discovery.envs.pipes.tiles import ANGLE, CROSS, STRAIGHT, TEE, TILES
from discovery.kernels import kernel

WAYPOINTS = 2
FITS_STRAIGHT, FITS_BEND = STRAIGHT + TEE, ANGLE + TEE


def deal(count: int, size: int, random: np.random.Generator) -> np.ndarray:
    """Boards of random tiles, each with a route from the inlet to the outlet laid over them."""
    draws = random.random((count, size, size))
    stops = np.full((count, WAYPOINTS + 1, 2), size - 1)
    stops[:, :WAYPOINTS] = random.integers(size, size=(count, WAYPOINTS, 2))
    return _fill(draws, stops)


@kernel
def _fill(draws: np.ndarray, stops: np.ndarray) -> np.ndarray:
    boards = np.empty(draws.shape, np.uint8)
    for index in np.ndindex(draws.shape):
        boards[index] = _pick(TILES, draws[index])
    for number in range(len(boards)):
        _lay(boards[number], _route(stops[number]), draws[number])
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
def _lay(board: np.ndarray, route: list[tuple[int, int]], draws: np.ndarray) -> None:
    is_laid = np.zeros(board.shape, np.bool_)
    for step in range(1, len(route) - 1):
        before, here, after = route[step - 1], route[step], route[step + 1]
        if is_laid[here]:
            board[here] = CROSS[0]
        elif before[0] == after[0] or before[1] == after[1]:
            board[here] = _pick(FITS_STRAIGHT, draws[here])
        else:
            board[here] = _pick(FITS_BEND, draws[here])
        is_laid[here] = True


@kernel
def _pick(tiles: tuple[int, ...], draw: float) -> int:
    return tiles[int(draw * len(tiles))]
