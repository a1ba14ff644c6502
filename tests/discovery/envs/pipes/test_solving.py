import networkx
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from cycles.errors import InputError
from discovery.envs.pipes import as_board, as_text, best_episode, solve
from discovery.envs.pipes.dealing import deal, random_words, words_per_board
from discovery.envs.pipes.flooding import wet_tiles
from discovery.envs.pipes.tiles import ANGLE, LARGEST_SIZE, STRAIGHT, TILES, turned

quick = settings(max_examples=100, derandomize=True, deadline=None)


def random_boards(count, size, seed):
    words = random_words(np.random.default_rng(seed), count * words_per_board(size))
    return deal(words.reshape(count, -1), size)


def boards(largest, tiles=TILES):
    def of_size(size):
        return st.lists(st.sampled_from(tiles), min_size=size**2, max_size=size**2).map(
            lambda cells: np.array(cells, np.uint8).reshape(size, size)
        )

    return st.integers(2, largest).flatmap(of_size)


def after(board, actions):
    board = board.copy()
    for action in actions:
        board.flat[action] = turned(board.flat[action])
    return board


def is_solved(board):
    return wet_tiles(board[None])[0, -1, -1]


def breadth_first_turns(board, deepest=36):
    """The fewest turns, by trying every action on every board reached so far."""
    layer, size = board.reshape(1, -1), len(board)
    weights = 16 ** np.arange(size**2, dtype=np.uint64)
    seen = layer @ weights
    for depth in range(deepest + 1):
        if wet_tiles(layer.reshape(-1, size, size))[:, -1, -1].any():
            return depth
        layer = np.where(np.eye(size**2), turned(layer)[:, None], layer[:, None]).reshape(-1, size**2)
        keys, first = np.unique(layer @ weights, return_index=True)
        is_new = ~np.isin(keys, seen)
        layer, seen = layer[first[is_new]], np.append(seen, keys[is_new])
    return None


@quick
@given(boards(5))
def test_water_fills_the_connected_component_of_the_inlet(board):
    graph = networkx.Graph()
    graph.add_node((0, -1))
    for (row, column), glyph in np.ndenumerate([list(line) for line in as_text(board).split()]):
        if glyph in "━┓┛┻┳┫╋" and (
            (row, column) == (0, 0) or (column and as_text(board).split()[row][column - 1] in "━┗┏┻┣┳╋")
        ):
            graph.add_edge((row, column), (row, column - 1))
        if glyph in "┃┗┛┻┣┫╋" and row and as_text(board).split()[row - 1][column] in "┃┏┓┣┳┫╋":
            graph.add_edge((row, column), (row - 1, column))
    wet = {tuple(cell) for cell in np.argwhere(wet_tiles(board[None])[0])}
    assert wet == networkx.node_connected_component(graph, (0, -1)) - {(0, -1)}


@quick
@given(st.integers(2, 4), st.integers(0, 2**32))
def test_the_solver_agrees_with_breadth_first_search_on_dealt_boards(size, seed):
    board = random_boards(1, size, seed)[0]
    actions = solve(board)
    assume(size < 4 or len(actions) < 6)
    assert is_solved(after(board, actions))
    assert len(actions) == breadth_first_turns(board)


@settings(quick, max_examples=40)
@given(boards(3) | boards(3, ANGLE + STRAIGHT))
def test_the_solver_agrees_with_breadth_first_search_on_any_board(board):
    fewest = breadth_first_turns(board)
    if fewest is None:
        with pytest.raises(InputError, match="no solution"):
            solve(board)
    else:
        assert len(solve(board)) == fewest


def test_one_tile_cannot_serve_in_two_positions():
    """Each board tempts the water through tile 5, round a loop, and through tile 5 again."""
    with pytest.raises(InputError, match="no solution"):
        solve("┓┏┓· ┗━┛· ·┃·· ·┗━━")
    assert solve("┓┏┓· ┗┛┛· ·┃·· ·┗━━") == [5, 5, 5]


def test_a_board_that_starts_solved_takes_one_harmless_turn():
    assert solve("━┓ ·┃") == []
    assert best_episode("━┓ ·┃") == [2]
    assert best_episode("┓┏┓ ┃┃┃ ┗┛┃") == [3, 3]


@pytest.mark.parametrize(("size", "mean"), [(3, 2.2), (4, 2.7), (5, 3.2)])
def test_the_best_mean_episode_is_as_published(size, mean):
    dealt = random_boards(3000, size, 0)
    assert np.mean([len(best_episode(board)) for board in dealt]) == pytest.approx(mean, abs=0.1)


def test_the_largest_boards_are_solved():
    for board in random_boards(5, LARGEST_SIZE, 0):
        assert is_solved(after(board, solve(board)))


@quick
@given(boards(6))
def test_a_board_survives_being_written_as_text(board):
    assert np.array_equal(as_board(as_text(board)), board)


@quick
@given(st.text("━┓·╋x \n", max_size=8) | st.lists(st.lists(st.integers(-1, 300) | st.floats(), max_size=3)))
def test_anything_is_a_board_or_is_refused(given):
    try:
        board = as_board(given)
    except InputError:
        return
    assert board.shape[0] == board.shape[1] >= 2
    assert np.isin(board, TILES).all()


def test_the_search_is_bounded(monkeypatch):
    monkeypatch.setattr("discovery.envs.pipes.solving.MAX_BRANCHINGS", 1)
    with pytest.raises(InputError, match="too tangled"):
        solve("┓┏┓· ┗┛┛· ·┃·· ·┗━━")
