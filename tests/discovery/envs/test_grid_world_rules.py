from functools import cache
from itertools import combinations, permutations, product
from statistics import mean

import pytest

from cycles.errors import InputError
from discovery.envs.grid_world_rules import best_return


def expectimax(rows, columns, obstacles, steps, obeying):
    """The same optimum over whole boards, with no use of symmetry."""
    cells = list(product(range(rows), range(columns)))

    @cache
    def fresh(left):
        return mean(
            value(player, goal, frozenset(standing), left)
            for player, goal in permutations(cells, 2)
            for standing in combinations(set(cells) - {player, goal}, obstacles)
        )

    @cache
    def value(player, goal, standing, left):
        if left == 0:
            return 0
        y, x = player
        near = [(y, x), (y + 1, x), (y - 1, x), (y, x + 1), (y, x - 1)]
        results = [
            1 + fresh(left - 1)
            if cell == goal
            else value(cell, goal, standing - {cell}, left - 1) - (cell in standing)
            for cell in ((y % rows, x % columns) for y, x in near)
        ]
        return max(obeying * own + (1 - obeying) * (sum(results) - own) / 4 for own in results)

    return fresh(steps)


@pytest.mark.parametrize(("control", "obeying"), [("direct", 1), ("probabilistic", 0.5)])
@pytest.mark.parametrize(("rows", "columns", "obstacles"), [(3, 4, 1), (2, 4, 2), (3, 3, 0)])
def test_the_optimum_matches_a_search_over_whole_boards(control, obeying, rows, columns, obstacles):
    found = best_return(control=control, rows=rows, columns=columns, obstacles=obstacles, episode_length=6)
    assert found == pytest.approx(expectimax(rows, columns, obstacles, 6, obeying), abs=1e-12)


def test_one_step_pays_when_the_goal_is_one_of_four_neighbours():
    assert best_return(episode_length=1) == pytest.approx(4 / 24)


def test_beelers_probabilistic_figure_lies_above_the_optimum_and_his_direct_one_below():
    assert best_return(control="probabilistic") < 10.53
    assert best_return() > 13.28


def test_too_many_states_are_refused():
    with pytest.raises(InputError, match="limited to"):
        best_return(rows=100, columns=100, obstacles=5000)
