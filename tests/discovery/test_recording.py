import gymnasium
import numpy as np
import pytest

import discovery
from cycles.errors import InputError


def randomly_played(env, steps, seed=0):
    env.reset(seed=seed)
    env.action_space.seed(seed)
    return [env.step(env.action_space.sample())[4] for _ in range(steps)]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("heat-loss", {}),
        ("budget-carnot", {}),
        ("continuous-carnot", {"box_actions": True}),
        ("endoreversible", {}),
    ],
)
def test_the_area_under_a_random_episode_is_its_work(name, options):
    env = discovery.record(discovery.engine(name).make(**options))
    infos, trace = randomly_played(env, 150), env.trace
    moved = sum(abs(info["work"]) for info in infos)
    assert np.trapezoid(trace.P, trace.V) == pytest.approx(sum(x["work"] for x in infos), abs=1e-4 * moved)
    assert (trace.V[0], trace.T[0]) == (1e-3, 300)
    assert [trace.V[-1], trace.P[-1], trace.T[-1]] == pytest.approx([infos[-1][key] for key in "VPT"])
    assert (trace.time[-1] if trace.time is not None else 0) == pytest.approx(
        sum(x["duration"] for x in infos)
    )


def test_a_reset_starts_a_new_trace_and_keeps_the_last():
    env = discovery.record(gymnasium.make("cyclesmith/Carnot-v0"))
    randomly_played(env, 20)
    before = env.trace
    env.reset()
    assert (len(env.trace), list(env.previous_trace.P)) == (1, list(before.P))


class Sampled(gymnasium.Wrapper):
    def step(self, action):
        *outcome, _ = super().step(action)
        return *outcome, {"V": [1.0, 2.0], "P": [4.0, 3.0], "duration": 0.5}


def test_another_environment_gives_the_samples_of_its_info():
    env = discovery.record(Sampled(gymnasium.make("CartPole-v1")))
    randomly_played(env, 2)
    assert (list(env.trace.V), list(env.trace.time)) == ([1, 2, 1, 2], [0.25, 0.5, 0.75, 1])
    env.reset()
    with pytest.raises(InputError, match="no step yet"):
        _ = env.trace
    randomly_played(env := discovery.record(gymnasium.make("CartPole-v1")), 2)
    with pytest.raises(InputError, match="needs V"):
        _ = env.trace
