from dataclasses import asdict

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from cycles.errors import InputError
from discovery.agents.registry import make_agent
from discovery.agents.task import Task
from discovery.envs.water import SPECIES, Schedule, WaterEnv, play
from discovery.envs.water.system import ANGSTROM


@pytest.fixture
def env(skf):
    return gymnasium.make("cyclesmith/Water-v0")


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")
def test_passes_the_gymnasium_checker_and_starts_from_the_gases_at_300_kelvin(env):
    check_env(env.unwrapped)
    starts = np.array([env.reset(seed=seed)[0] for seed in range(20)])
    assert starts[:, 0].mean() == pytest.approx(300, rel=0.05)
    assert starts[:, 2:] == pytest.approx(np.tile([0, 0, 1 / 3, 2 / 3, 0, 0, 0, 0, 0], (20, 1)))


def test_an_episode_is_100_actions_rewarded_by_the_water_observed(env):
    env.reset(seed=0)
    steps = [env.step([change]) for change in Schedule(14_000, final=6000).changes()]
    observations, rewards, terminated, truncated, _ = zip(*steps, strict=True)
    fractions = np.array(observations)[:, 2:]
    assert fractions.sum(axis=1) == pytest.approx(1, abs=1e-6)
    assert rewards == pytest.approx(fractions[:, SPECIES.index("H2O")])
    assert truncated == (False,) * 99 + (True,)
    assert not any(terminated)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step([0.0])


def test_the_thermostat_keeps_to_its_rate_and_range(env):
    env.reset(seed=0)
    kelvins = [env.step([change])[4]["thermostat"] for change in [-1000, 250, 5000, *[1000] * 20]]
    assert kelvins[:3] == [100, 350, 1350]
    assert kelvins[-2:] == [20_000, 20_000]


def test_a_seed_repeats_its_episode_whatever_came_before(env):
    first, other, again = (play(env, Schedule(20_000), seed).temperature for seed in (1, 2, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_water_needs_heat(env):
    assert play(env, Schedule(500, hold=20)).total_reward == 0
    assert max(play(env, Schedule(14_000, final=6000), seed).final_reward for seed in range(6)) > 0.3


def test_a_schedule_heats_holds_and_cools():
    kelvins = 300 + np.cumsum(Schedule(3000, hold=2, slower=1).changes())
    assert kelvins[:10] == pytest.approx([1300, 2300, 3300, 3300, 3300, 2550, 1800, 1050, 300, 300])
    assert len(kelvins) == 100


def test_the_plot_shows_temperature_and_every_species(env):
    episode = play(env, lambda observation: [1000.0 if observation[0] < 5000 else -1000.0])
    heat, species = episode.figure().axes
    assert heat.lines[0].get_xydata()[-1] == pytest.approx([10, episode.thermostat[-1]])
    assert len(species.collections) == len(SPECIES)


@pytest.mark.parametrize("box", ["12 angstrom", "1.2e-9", 1.2e-9, "1.2 nm", "12 Å"])
def test_the_box_is_in_metres_unless_it_has_a_unit(skf, box):
    assert WaterEnv(box=box).simulation.system.box == pytest.approx(12 * ANGSTROM)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"box": 2.7e-10}, "own image"),
        ({"box": 20}, 'write box="20 angstrom"'),
        ({"box": "wide"}, "box"),
        ({"box": np.nan}, "box"),
        ({"bx": 9}, "'box'"),
    ],
)
def test_bad_settings_are_refused(skf, settings, message):
    with pytest.raises(InputError, match=message):
        WaterEnv(**settings)


@pytest.mark.parametrize("action", [[np.nan], [1.0, 2.0], "hot", None])
def test_bad_actions_are_refused(env, action):
    env.reset(seed=0)
    with pytest.raises(InputError, match="one number"):
        env.unwrapped.step(action)


@pytest.mark.parametrize("agent", ["ga", "simple-ga", "ppo"])
def test_the_recommended_settings_reach_the_agent(skf, agent):
    if agent == "ppo":
        pytest.importorskip("stable_baselines3")
    made = make_agent(agent, Task("cyclesmith/Water-v0"), {})
    assert asdict(made).items() >= WaterEnv.metadata["agent_settings"][agent].items()


def test_without_the_files_the_message_says_what_to_do(monkeypatch):
    monkeypatch.delenv("CYCLESMITH_SKF", raising=False)
    with pytest.raises(InputError, match=r"dftb\.org.*CYCLESMITH_SKF"):
        WaterEnv()
