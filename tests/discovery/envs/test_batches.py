"""The vector forms that draw random numbers, step for step beside Gymnasium's SyncVectorEnv."""

import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

import discovery  # noqa: F401
from cycles.errors import InputError
from discovery.envs.pipes import as_board

PIPES, GRID, LANES = "cyclesmith/Pipes-v0", "cyclesmith/GridWorld-v0", 4
RANDOM = [
    (PIPES, {"size": 2, "reward": "shaped", "render_mode": "rgb_array"}),
    (PIPES, {"size": 17, "observation": "tiles"}),
    (GRID, {"control": "probabilistic", "episode_length": 7, "rows": 3, "render_mode": "rgb_array"}),
    ("cyclesmith/BudgetCarnot-v0", {"noise": 0.05, "steps": 9}),
]


def assert_same(ours, theirs):
    np.testing.assert_equal(*(list(each[-1].pop("final_obs", ())) for each in (ours, theirs)))
    np.testing.assert_equal(ours, theirs)
    assert ours[0].dtype == theirs[0].dtype


@pytest.mark.parametrize(("limit", "seed"), [(5, 7), (-1, [2**70, 0, 11, 11])])
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("name", "settings"), RANDOM)
def test_each_lane_is_the_single_environment_with_its_seed(name, settings, mode, limit, seed):
    settings = settings | {"max_episode_steps": limit}
    native = gymnasium.make_vec(name, LANES, autoreset_mode=mode, **settings)
    looped = gymnasium.make_vec(name, LANES, "sync", {"autoreset_mode": mode}, **settings)
    assert_same(native.reset(seed=seed), looped.reset(seed=seed))
    random = np.random.default_rng(0)
    for step, actions in enumerate(random.integers(4, size=(300, LANES))):  # More than a block of draws.
        assert_same(outcome := native.step(actions), looped.step(actions))
        mask = (random.random(LANES) < 0.03) | (outcome[2] | outcome[3]) & (mode is AutoresetMode.DISABLED)
        if mask.any():
            anew = [None, step, [None, 5, None, step]][step % 3] if step > 200 else None
            assert_same(*(each.reset(seed=anew, options={"reset_mask": mask}) for each in (native, looped)))
    assert_same(native.reset(), looped.reset())
    assert not native.render_mode or data_equivalence(native.render(), looped.render())


def test_a_seed_deals_the_boards_that_it_always_has():
    pipes, grid = gymnasium.make(PIPES, size=5), gymnasium.make(GRID)
    pipes.reset(seed=3)
    assert (pipes.unwrapped.board == as_board("━┃┳┛━ ┓┓╋┳┗ ┏┛╋┻┳ ╋┗┣┣┃ ·╋┗┗┫")).all()
    board = grid.reset(seed=3)[0].ravel()
    assert [np.argmax(board == piece) for piece in (1, 0.5, -0.5)] == [20, 0, 4]


def test_a_given_board_starts_in_each_lane_that_is_reset():
    envs, board = gymnasium.make_vec(PIPES, 3), as_board("━┓· ·━· ·┗┻")
    envs.reset(seed=0)
    envs.reset(options={"board": board, "reset_mask": np.array([True, False, True])})
    assert (envs.boards == board).all(axis=(1, 2)).tolist() == [True, False, True]


def test_unseeded_lanes_differ_and_a_copy_goes_on_alike():
    envs = gymnasium.make_vec(PIPES, 3, size=9)
    envs.reset()
    assert len({board.tobytes() for board in envs.boards}) == 3
    twin = copy.deepcopy(envs)
    for _ in range(5):
        assert_same(envs.reset(), twin.reset())


@pytest.mark.parametrize("seed", [-1, 1.5, "7", [1, 2], [1, 2, -3], [[1], [2], [3]]])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(InputError, match="whole number from 0, or a list of 3"):
        gymnasium.make_vec(GRID, 3).reset(seed=seed)


@pytest.mark.parametrize("name", [PIPES, GRID])
def test_a_mask_resets_only_its_lanes_and_their_clocks(name):
    envs = gymnasium.make_vec(name, 3, max_episode_steps=2, **({"size": 6} if name == PIPES else {}))
    envs.reset(seed=0)
    before = envs.step(np.zeros(3, int))[0]
    after, _ = envs.reset(options={"reset_mask": np.array([False, True, False])})
    assert [np.array_equal(*pair) for pair in zip(before, after, strict=True)] == [True, False, True]
    assert list(envs.step(np.zeros(3, int))[3]) == [True, False, True]
