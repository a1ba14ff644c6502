"""The native vector forms of Pipes and Grid-World, step for step beside Gymnasium's SyncVectorEnv."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

GAMES = [
    ("cyclesmith/Pipes-v0", {"size": 2, "reward": "shaped"}),
    ("cyclesmith/GridWorld-v0", {"control": "probabilistic", "episode_length": 7}),
]


@pytest.mark.parametrize("limit", [5, -1])
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("name", "settings"), GAMES)
def test_one_lane_plays_exactly_as_gymnasiums_own(name, settings, mode, limit):
    """Lanes share one stream of random numbers, so only a single lane can draw the same boards."""
    settings = settings | {"max_episode_steps": limit, "render_mode": "rgb_array"}
    native = gymnasium.make_vec(name, 1, autoreset_mode=mode, **settings)
    looped = gymnasium.make_vec(name, 1, "sync", {"autoreset_mode": mode}, **settings)
    assert data_equivalence(native.reset(seed=3), looped.reset(seed=3))
    ends = 0
    for actions in np.random.default_rng(0).integers(4, size=(80, 1)):
        ours, theirs = native.step(actions), looped.step(actions)
        assert data_equivalence(ours, theirs)
        ends += (ended := ours[2] | ours[3]).sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            assert data_equivalence(*(each.reset(options={"reset_mask": ended}) for each in (native, looped)))
    assert ends > 1
    assert data_equivalence(native.render(), looped.render())


@pytest.mark.parametrize("name", [name for name, _ in GAMES])
def test_a_mask_resets_only_its_lanes_and_their_clocks(name):
    envs = gymnasium.make_vec(name, 3, max_episode_steps=2, **({"size": 6} if "Pipes" in name else {}))
    envs.reset(seed=0)
    before = envs.step(np.zeros(3, int))[0]
    after, _ = envs.reset(options={"reset_mask": np.array([False, True, False])})
    assert [np.array_equal(*pair) for pair in zip(before, after, strict=True)] == [True, False, True]
    assert list(envs.step(np.zeros(3, int))[3]) == [True, False, True]
