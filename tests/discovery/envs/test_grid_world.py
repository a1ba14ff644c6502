import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import discovery  # noqa: F401
from cycles.errors import InputError
from discovery.envs.grid_world import GOAL, OBSTACLE, PLAYER
from discovery.envs.grid_world_rules import MOVES

ID = "cyclesmith/GridWorld-v0"


def places(boards, piece):
    return np.argwhere(boards == piece)[:, -2:]


@pytest.mark.parametrize("control", ["direct", "probabilistic"])
def test_it_passes_the_checker(control):
    check_env(gymnasium.make(ID, control=control, render_mode="rgb_array").unwrapped)


def test_an_episode_follows_the_rules():
    env = gymnasium.make(ID, rows="3", columns=4, obstacles=3, episode_length=300)
    board, _ = env.reset(seed=0)
    rewards = []
    for count, action in enumerate(np.random.default_rng(0).integers(5, size=300), 1):
        target = tuple((places(board, PLAYER)[0] + MOVES[action]) % (3, 4))
        expected = np.where(board == PLAYER, 0, board)
        after, reward, terminated, truncated, _ = env.step(action)
        assert reward == {GOAL: 1, OBSTACLE: -1, 0: 0}[expected[target]]
        assert (terminated, truncated) == (False, count == 300)
        expected[target] = PLAYER
        if reward == 1:
            assert [len(places(after, piece)) for piece in (PLAYER, GOAL, OBSTACLE)] == [1, 1, 3]
        else:
            assert (after == expected).all()
        board = after
        rewards.append(reward)
    assert set(rewards) == {-1, 0, 1}


def test_probabilistic_control_obeys_half_the_time():
    envs = gymnasium.make_vec(ID, 20_000, control="probabilistic")
    before, _ = envs.reset(seed=0)
    after, rewards, *_ = envs.step(np.full(20_000, 3))
    shifts = ((places(after, PLAYER) - places(before, PLAYER) + 1) % 5 - 1)[rewards < 1]
    shares = [(shifts == move).all(axis=1).mean() for move in MOVES]
    assert shares == pytest.approx([0.125, 0.125, 0.125, 0.5, 0.125], abs=0.012)


@pytest.mark.parametrize("action", [-1, 5, 1.0, "up", [1, 2]])
def test_a_bad_action_is_refused(action):
    env = gymnasium.make(ID).unwrapped
    env.reset(seed=0)
    with pytest.raises(InputError, match="from 0 to 4"):
        env.step(action)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"control": "probablistic"}, "Did you mean 'probabilistic'"),
        ({"row": 3}, "Did you mean 'rows'"),
        ({"rows": 1}, "rows must lie between 2 and 100"),
        ({"obstacles": 24}, "between 0 and 23"),
    ],
)
def test_a_bad_setting_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make(ID, **settings)
