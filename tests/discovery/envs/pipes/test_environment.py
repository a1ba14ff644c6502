import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import discovery  # noqa: F401
from cycles.errors import InputError
from discovery.envs.pipes import best_episode, picture
from discovery.envs.pipes.drawing import DRY, WATER
from discovery.envs.pipes.observing import FORMS
from discovery.envs.pipes.tiles import LARGEST_SIZE

PIPES = "cyclesmith/Pipes-v0"
BOARD = "━┓· ·━· ·┗┻"  # one turn of the middle tile from solved


def started(board=BOARD, **settings):
    env = gymnasium.make(PIPES, **settings)
    return env, env.reset(options={"board": board})[0]


@pytest.mark.parametrize("form", FORMS)
def test_gymnasium_accepts_every_observation_form(form):
    check_env(gymnasium.make(PIPES, observation=form, size="4").unwrapped)


@pytest.mark.parametrize("size", [2, 3, 6])
def test_the_solver_s_episode_ends_on_its_last_turn(size):
    env = gymnasium.make(PIPES, size=size)
    for seed in range(100):
        env.reset(seed=seed)
        actions = best_episode(env.unwrapped.board)
        steps = [env.step(action)[1:3] for action in actions]
        assert steps == [(-1, False)] * (len(actions) - 1) + [(-1, True)]


def test_a_turn_is_a_quarter_clockwise():
    env, _ = started(render_mode="ansi")
    env.step(1)
    assert env.render() == "━┛·\n·━·\n·┗┻"


def test_time_runs_out_after_200_steps():
    env, _ = started()
    assert [env.step(2)[2:4] for _ in range(200)] == [(False, False)] * 199 + [(False, True)]


def test_the_shaped_reward_pays_once_for_a_tile_and_fines_a_repeat():
    env, _ = started("━┓· ·━· ·┓┻", reward="shaped")
    assert [env.step(action)[1] for action in (4, 4, 7, 4, 7)] == [0, -101, -1, 0, 0]


def test_observations_describe_the_tile():
    """The wet angle at the top is open to the left and down, and the water stops there."""
    tile = {form: started(observation=form)[1][0, 1].tolist() for form in FORMS}
    assert tile["tiles"] == [2, 2]
    assert tile["one-hot"] == [1, *np.eye(12)[5]]
    assert tile["compact"] == [1, *np.eye(5)[2], *np.eye(4)[2]]
    assert tile["flow"] == [1, 0, *np.eye(5)[2], 0, 0, 1, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0]


def test_the_flow_form_shows_the_gap():
    wet, draining, *_ = middle = started()[1][1, 1]
    fed, drained = middle[-8:].reshape(2, 4).tolist()
    assert (wet, draining, fed, drained) == (0, 0, [1, 0, 0, 0], [0, 0, 1, 0])


def test_the_picture_shows_where_the_water_is():
    middles = picture(BOARD)[36::48, 36::48]
    assert (middles == WATER).all(axis=2).tolist() == [[1, 1, 0], [0, 0, 0], [0, 0, 0]]
    assert (middles == DRY).all(axis=2).tolist() == [[0, 0, 0], [0, 1, 0], [0, 1, 1]]


def test_a_sixth_of_boards_start_solved_and_chance_needs_38_turns():
    envs = gymnasium.make_vec(PIPES, 3000, observation="compact")
    observations, _ = envs.reset(seed=0)
    assert observations[:, -1, -1, 0].mean() == pytest.approx(0.16, abs=0.02)
    solved = [envs.step(actions)[2] for actions in np.random.default_rng(0).integers(9, size=(199, 3000))]
    turns = np.argmax([*solved, np.ones(3000)], axis=0) + 1
    assert turns.mean() == pytest.approx(37.6, abs=3)


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"size": 1}, "between 2 and"),
        ({"size": LARGEST_SIZE + 1}, "between 2 and"),
        ({"size": "3.5"}, "whole number"),
        ({"observation": "onehot"}, "one-hot"),
        ({"reward": "shape"}, "shaped"),
        ({"sise": 3}, "size"),
    ],
)
def test_bad_settings_are_refused(make, settings, cause):
    with pytest.raises(InputError, match=cause):
        make(PIPES, **settings)


@pytest.mark.parametrize("action", [-1, 9, 1.5, [1, 2]])
def test_bad_actions_are_refused(action):
    with pytest.raises(InputError, match="from 0 to 8"):
        started()[0].unwrapped.step(action)


def test_a_board_of_another_size_is_refused():
    with pytest.raises(InputError, match="size 2"):
        started("━┓ ·┃")
