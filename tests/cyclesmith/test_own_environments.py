import json
import runpy
from pathlib import Path

import gymnasium
import pytest

import cyclesmith
import discovery
from cycles.errors import InputError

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
        ("mine.py:Rectangel", "'Rectangle'"),
    ],
)
def test_what_makes_no_environment_is_named(rectangle, tmp_path, monkeypatch, source, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        discovery.train(source)
