import json
import runpy
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import cyclesmith
import discovery
import fitting
from cycles.errors import InputError
from discovery.agents.schedule.policy import SchedulePolicy

# A rectangle in P-V on a monatomic gas. With P and V doubled, its efficiency is 2/13.
SOURCE = """
import gymnasium
import numpy as np

class Rectangle(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Box(0, 1, (2,), float), gymnasium.spaces.Discrete(2)

    def __init__(self, ratio=2):
        self.ratio = ratio

    def reset(self, *, seed=None, options=None):
        self.corner = np.zeros(2)
        return self.corner.copy(), {}

    def step(self, action):
        way = np.linspace(self.corner, np.where(np.arange(2) == action, 1 - self.corner, self.corner), 21)
        (V, P), self.corner = ((1 + (self.ratio - 1) * way) * [1e-3, 1e5]).T, way[-1]
        work = P[0] * (V[-1] - V[0])
        heat = work + 1.5 * (P[-1] * V[-1] - P[0] * V[0])
        info = {"V": V[1:], "P": P[1:], "work": work, "heat_in": max(heat, 0)}
        return self.corner.copy(), work, False, False, info
"""
QUICK = {"evaluations": 100, "longest": 8, "max_episode_steps": 40}


@pytest.fixture
def rectangle(tmp_path):
    (tmp_path / "mine.py").write_text(SOURCE)
    return runpy.run_path(str(tmp_path / "mine.py"))["Rectangle"]


def test_a_file_goes_through_the_whole_chain(run, rectangle):
    quick = "--evaluations 100 --set longest=4 --set max_episode_steps=40"
    found = run(f"discover mine.py:Rectangle --gas monatomic {quick} --json --out here").json()
    assert (found["valid"], found["period_steps"], found["work"]) == (True, 4, pytest.approx(100))
    assert [found["efficiency"], found["efficiency_from_trace"]] == pytest.approx([2 / 13] * 2, abs=1e-6)
    assert sorted(leg["process"] for leg in found["legs"]) == ["isobaric"] * 2 + ["isochoric"] * 2
    assert cyclesmith.load("here").validate().efficiency == pytest.approx(2 / 13, abs=1e-6)
    assert Path("here/mine.py").read_text() == SOURCE
    assert discovery.replay(rectangle, cyclesmith.load("here").policy).efficiency == pytest.approx(2 / 13)


def test_a_class_a_function_and_an_environment_are_all_taken(rectangle):
    for source, settings in ((rectangle, {"ratio": 3}), (lambda: rectangle(3), {}), (rectangle(3), {})):
        assert discovery.discover(source, **QUICK, **settings).mean_reward == pytest.approx(100)


@pytest.mark.parametrize("options", [{}, {"workers": 1}, {"agent": "q", "evaluations": 200}])
def test_train_takes_one_too(rectangle, options):
    rectangle.metadata = {"finite_states": True}
    trained = discovery.train(
        rectangle(), max_episode_steps=20, test_episodes=2, **{"evaluations": 330} | options
    )
    assert (trained.mean_return, trained.efficiency) == pytest.approx((500, 2 / 13))


@pytest.mark.parametrize("workers", [None, 1])
def test_a_file_finds_the_modules_and_data_beside_it(tmp_path, monkeypatch, workers):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / f"beside_{workers}.py").write_text(SOURCE)
    (tmp_path / "ratio.txt").write_text("3")
    (tmp_path / "main.py").write_text(
        f"import pathlib, beside_{workers} as beside\n"
        "make = lambda: beside.Rectangle(int(pathlib.Path(__file__).with_name('ratio.txt').read_text()))"
    )
    swept = cyclesmith.sweep("discover", f"{tmp_path}/main.py:make", {"seed": [0]}, workers=workers, **QUICK)
    assert swept.rows[0]["work"] == pytest.approx(400)


def resting(rectangle):
    """A third action does nothing, and every step takes a second."""

    class Resting(rectangle):
        action_space = gymnasium.spaces.Discrete(3)

        def step(self, action):
            *outcome, info = super().step(action)
            return *outcome, info | {"duration": 1.0}

    return Resting


def scheduled(env, actions):
    return SchedulePolicy(env.observation_space, env.action_space, {"outputs": np.eye(3)[actions]})


@pytest.mark.parametrize("seed", range(2))
def test_the_most_efficient_loop_has_no_needless_step(rectangle, seed):
    sought = {"gain": "work", "cost": "heat_in", "evaluations": 700, "max_episode_steps": 60}
    loop = discovery.discover(resting(rectangle), seed=seed, longest=12, **sought).loop
    assert (loop.steps, loop.power, loop.efficiency) == pytest.approx((4, 25, 2 / 13))


def test_a_schedule_that_goes_round_twice_gives_one_loop(rectangle):
    env = resting(rectangle)
    orbit = discovery.replay(env, scheduled(env, [1, 0] * 4))
    assert (
        repr(orbit)
        == "Orbit(is_closed=True, steps=4, mean_reward=25, work=100, efficiency=0.153846, power=25)"
    )


@pytest.mark.parametrize("actions", [[2, 2, 1, 0, 1, 0, 2, 2], [1, 0, 1, 0, 2, 2, 2, 2]])
def test_a_rest_counts_in_the_power_that_is_fitted(rectangle, actions):
    env = resting(rectangle)
    orbit = discovery.replay(env, scheduled(env, actions))
    assert [orbit.power, fitting.fit(orbit.trace).to_json()["power"]] == pytest.approx([12.5, 12.5])


def test_one_of_our_engines_is_known_for_what_it_is():
    assert cyclesmith.discover(gymnasium.make("cyclesmith/Stirling-v0", dV=4e-4)).search.is_optimal


def test_a_wrapped_engine_is_traced_along_its_strokes():
    wrapped = gymnasium.make("cyclesmith/Stirling-v0", dV=8e-4, max_episode_steps=40)
    found = cyclesmith.discover(wrapped, gas="monatomic", evaluations=100, longest=4)
    assert (found.validation.cycle, found.validation.efficiency) == ("stirling", pytest.approx(0.2913751))


def test_without_v_and_p_the_search_is_still_reported(run):
    status, out, _ = run("discover CartPole-v1 --evaluations 20 --out here")
    assert (status, "no trace to fit" in out) == (0, True)
    assert json.loads(Path("here/result.json").read_text())["is_closed"] is False


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (lambda: 3, "must return a gymnasium.Env"),
        ("absent.py:Env", "no file"),
        ("mine.py", "FILE.py:NAME"),
        ("mine.py:Rectangel", "'Rectangle'"),
    ],
)
def test_what_makes_no_environment_is_named(rectangle, tmp_path, monkeypatch, source, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        discovery.train(source)
