"""The fewest turns that let the water through, exactly.

A route pays at each tile for the turns that open the sides by which it enters and leaves.
Dijkstra's cheapest route may pass one tile twice and want it in two orientations, so its cost
is only a lower bound. Branch and bound then pins that tile in each orientation in turn.
"""

from collections import Counter
from collections.abc import Iterator
from heapq import heappop, heappush
from typing import Any

from cycles.errors import InputError
from discovery.envs.pipes.tiles import LEFT, STEPS, TILES, as_board, opposite, turned

Cell = tuple[int, int]
Turns = tuple[tuple[Cell, int], ...]

MAX_BRANCHINGS = 250  # random boards need a handful, but a contrived one could need millions
BEYOND = (-1, -1)  # where every route ends, once the outlet is wet
TURNS_TO_OPEN = {
    (tile, sides): turns
    for tile in TILES
    for sides in range(16)
    for turns in (3, 2, 1, 0)
    if turned(tile, turns) & sides == sides
}


def solve(board: Any) -> list[int]:
    """A shortest list of actions that floods the outlet. It is empty if water is there already.

    `board` is a square array of tiles, or its rows as text. An action is row * size + column.

    >>> solve("━┓· ·━· ·┗┻")
    [4]
    """
    tiles = as_board(board).tolist()
    branches: list[tuple[int, Turns, Turns]] = []
    _add_branch(branches, tiles, ())
    for _ in range(MAX_BRANCHINGS):
        if not branches:
            raise InputError("This board has no solution: no route leads to the bottom-right tile.")
        _, pins, route = heappop(branches)
        visits = Counter(cell for cell, _ in route)
        twice = next((cell for cell, count in visits.items() if count > 1), None)
        if twice is None:
            return [
                row * len(tiles) + column
                for (row, column), turns in sorted(pins + route)
                for _ in range(turns)
            ]
        for turns in range(4):
            _add_branch(branches, tiles, (*pins, (twice, turns)))
    raise InputError(f"This board is too tangled: the solver stops after {MAX_BRANCHINGS} branchings.")


def best_episode(board: Any) -> list[int]:
    """The actions of a shortest episode. Even a board that starts solved takes one."""
    board = as_board(board)
    if actions := solve(board):
        return actions
    episodes = []
    for action in range(board.size):
        after = board.copy()
        after.flat[action] = turned(board.flat[action])
        episodes.append([action, *solve(after)])
        if len(episodes[-1]) == 1:
            break
    return min(episodes, key=len)


def _add_branch(branches: list[tuple[int, Turns, Turns]], tiles: list[list[int]], pins: Turns) -> None:
    route = _cheapest_route(tiles, dict(pins))
    if route is not None:
        heappush(branches, (sum(turns for _, turns in pins + route), pins, route))


def _cheapest_route(tiles: list[list[int]], pins: dict[Cell, int]) -> Turns | None:
    """The unpinned tiles on the cheapest route, each with its turns."""
    waiting: list[tuple[int, Cell, int, Turns]] = [(0, (0, 0), LEFT, ())]
    settled = set()
    while waiting:
        cost, cell, entry, route = heappop(waiting)
        if cell == BEYOND:
            return route
        if (cell, entry) in settled:
            continue
        settled.add((cell, entry))
        tile = turned(tiles[cell[0]][cell[1]], pins.get(cell, 0))
        for sides, onward, side in _exits(cell, entry, len(tiles)):
            turns = TURNS_TO_OPEN.get((tile, sides))
            if cell not in pins and turns is not None:
                heappush(waiting, (cost + turns, onward, side, (*route, (cell, turns))))
            elif turns == 0:
                heappush(waiting, (cost, onward, side, route))
    return None


def _exits(cell: Cell, entry: int, size: int) -> Iterator[tuple[int, Cell, int]]:
    """Each way on: the sides it needs open, the next tile, and the side by which that is entered."""
    if cell == (size - 1, size - 1):
        yield 1 << entry, BEYOND, entry
        return
    for side, (down, right) in enumerate(STEPS):
        row, column = cell[0] + down, cell[1] + right
        if side != entry and 0 <= row < size and 0 <= column < size:
            yield 1 << entry | 1 << side, (row, column), opposite(side)
