import math
import pickle
import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

import discovery
from cycles.errors import InputError

IDS = list(discovery.ENGINE_IDS.values())
STIRLING_LOOP = [4] * 16 + [3] * 16
NR = 8.31446261815324 / 22.4


def rewards(env_id, actions, **settings):
    env = gymnasium.make(env_id, **settings)
    env.reset()
    return [env.step(action)[1] for action in actions]


@pytest.mark.filterwarnings("error", "ignore:.*symmetric and normalized")
@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("env_id", IDS)
def test_gymnasiums_checker_passes(env_id, noise):
    check_env(gymnasium.make(env_id, noise=noise).unwrapped, skip_render_check=env_id != IDS[0])


@pytest.mark.parametrize("limit", [None, -1, 9])
@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("env_id", IDS)
def test_the_vector_form_agrees_with_single_environments(env_id, mode, limit):
    options = {"steps": 14, "max_episode_steps": limit}
    ours = gymnasium.make_vec(env_id, 4, autoreset_mode=mode, **options)
    singles = gymnasium.make_vec(env_id, 4, "sync", {"autoreset_mode": mode}, **options)
    ours.action_space.seed(1)
    random = np.random.default_rng(2)
    np.testing.assert_equal(ours.reset(), singles.reset())
    for _ in range(50):
        actions = ours.action_space.sample()
        mine, theirs = ours.step(actions), singles.step(actions)
        assert mine[0] in ours.observation_space
        mask = (random.random(4) < 0.05) | (mine[3] & (mode is AutoresetMode.DISABLED))
        if mask.any():
            np.testing.assert_equal(*(each.reset(options={"reset_mask": mask}) for each in (ours, singles)))
        np.testing.assert_equal(*(list(each[4].pop("final_obs", ())) for each in (mine, theirs)))
        np.testing.assert_equal(mine, theirs)


@pytest.mark.parametrize("count", [0, 2])
def test_a_spec_goes_through_json(count):
    engine = discovery.engine("endoreversible", "argon:van-der-waals", max_speed="1 L/s")
    make = partial(gymnasium.make_vec, num_envs=count) if count else gymnasium.make
    env = make(IDS[0], engine=engine)
    assert make(EnvSpec.from_json(env.spec.to_json())).unwrapped.engine.to_json() == engine.to_json()


def test_box_actions_are_a_move_and_a_step():
    env_id, action = "cyclesmith/ContinuousCarnot-v0", np.float32([0, 0, 0, 0, 0.3, 0, 0, 0, -0.5])
    boxed, plain = gymnasium.make(env_id, box_actions=True), gymnasium.make(env_id)
    vector = gymnasium.make_vec(env_id, 1, box_actions=True)
    for each in (boxed, plain, vector):
        each.reset()
    assert boxed.step(action)[4] == pytest.approx(plain.step((4, [2e-4]))[4])
    assert vector.step([action])[4]["V"] == pytest.approx([8e-4])
    with pytest.raises(InputError, match="outside"):
        boxed.step(4 * action)


def test_a_policy_with_box_actions_is_replayed_with_them():
    def stirling(seen):
        return np.float32([*(np.arange(8) == (3 if seen[1] < 5e-4 else 4)), 1])

    loop = discovery.replay(gymnasium.make("cyclesmith/ContinuousCarnot-v0", box_actions=True), stirling)
    assert loop.efficiency == pytest.approx(200 * math.log(5) / (500 * math.log(5) + 300))


def test_stable_baselines_trains_on_the_continuous_engine():
    baselines = pytest.importorskip("stable_baselines3")
    env = gymnasium.make("cyclesmith/ContinuousCarnot-v0", box_actions=True)
    assert baselines.PPO("MlpPolicy", env, n_steps=32, batch_size=32).learn(32).num_timesteps == 32


def test_the_default_reward_prices_heat_and_idling():
    loop = rewards(IDS[0], STIRLING_LOOP, heat_price=0.25)
    assert sum(loop) == pytest.approx(NR * (200 * math.log(5) - 0.25 * (500 * math.log(5) + 300)))
    assert rewards(IDS[0], [7, 3], idle_cost="2 J") == [-2, -2]


def test_the_running_efficiency_is_an_option():
    assert rewards(IDS[0], STIRLING_LOOP, reward="efficiency")[-1] == pytest.approx(0.2913750875)


def test_a_budget_pays_work_on_return_and_voids_what_it_cannot_afford():
    env = gymnasium.make("cyclesmith/BudgetCarnot-v0")
    env.reset()
    *before, last = (env.step(action) for action in [*STIRLING_LOOP, 7])
    work, heat = NR * 200 * math.log(5), NR * (500 * math.log(5) + 300)
    assert {step[1] for step in before} == {0}
    assert before[-1][0] == pytest.approx([500, 1e-3, 500 - heat, work])
    assert last[1] == pytest.approx(work)
    assert env.step(6)[0] == pytest.approx([300, 1e-3, 500 - heat, 0])


def test_a_continuous_stroke_stops_at_the_limit():
    env = gymnasium.make("cyclesmith/ContinuousCarnot-v0")
    env.reset()
    assert [env.step((4, [5e-4]))[4]["V"] for _ in range(2)] == [5e-4, 2e-4]


def test_noise_is_on_the_observation_and_a_seed_repeats_in_a_new_process():
    program = """
import discovery
env = discovery.engine("carnot", noise=0.01).make()
env.reset(seed=3)
steps = [env.step(7) for _ in range(200)]
readings = [step[0].tolist() for step in steps]
"""
    here = {}
    exec(program, here)
    there = subprocess.run(
        [sys.executable, "-c", program + "print(readings)"], capture_output=True, text=True
    )
    assert there.stdout.strip() == str(here["readings"])
    assert np.std(here["readings"], axis=0) == pytest.approx([3, 1e-5], rel=0.2)
    assert {step[4]["T"] for step in here["steps"]} == {300}


@pytest.mark.parametrize(
    ("name", "actions"),
    [
        ("carnot", [8, -1, 1.0, "0", None, [1, 2]]),
        ("otto", [4]),
        ("variable-carnot", [0, (0, 5), (0, -1), (8, 0), (0, 0.5)]),
        ("continuous-carnot", [0, (0, [-1e-9]), (0, [1e-3]), (0, [math.nan]), (8, [0]), (0, [0, 0])]),
    ],
)
def test_an_action_outside_the_space_is_refused(name, actions):
    env, vector = discovery.engine(name).make(), gymnasium.make_vec(discovery.ENGINE_IDS[name], 1)
    env.reset()
    vector.reset()
    for action in actions:
        is_pair = name == "continuous-carnot" and isinstance(action, tuple)
        with pytest.raises(InputError, match="outside the action space"):
            env.step(action)
        with pytest.raises(InputError, match="outside the action space"):
            vector.step(([action[0]], [action[1]]) if is_pair else [action])


def test_a_pickled_environment_goes_on_from_where_it_was():
    env = gymnasium.make(IDS[0])
    env.reset()
    env.step(2)
    np.testing.assert_equal(pickle.loads(pickle.dumps(env)).step(1), env.step(1))


@pytest.mark.parametrize("name", [IDS[0], "cyclesmith/GridWorld-v0"])
@pytest.mark.parametrize("limit", [0, -2, 2.5, "3"])
def test_a_vector_form_refuses_a_limit_that_is_no_count(name, limit):
    with pytest.raises(InputError, match="max_episode_steps must be positive"):
        gymnasium.make_vec(name, 2, max_episode_steps=limit)


def test_a_step_needs_a_reset():
    with pytest.raises(gymnasium.error.ResetNeeded):
        gymnasium.make(IDS[0]).step(0)


def test_a_frame_shows_this_episodes_path_only():
    env = gymnasium.make(IDS[0], render_mode="rgb_array")
    vector = gymnasium.make_vec(IDS[0], 1, render_mode="rgb_array")
    env.reset()
    vector.reset()
    empty = env.render()
    for action in STIRLING_LOOP:
        env.step(action)
        vector.step([action])
    assert (env.render() != empty).any()
    np.testing.assert_equal(vector.render(), (env.render(),))
    env.reset()
    np.testing.assert_equal(env.render(), empty)
