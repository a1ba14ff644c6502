import cmath
import math
import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import discovery
from cycles.errors import InputError

Oscillator = runpy.run_path(str(Path(__file__).parents[3] / "examples/oscillator.py"))["Oscillator"]


def periodic_power(actions):
    """From the fixed point of the period's affine map on (K, U, C, 1), without stepping to it."""
    state, heat, last = np.eye(4), np.zeros(4), actions[-1][1][0]
    for bath, (w,) in actions:
        K, U, C, one = np.diag([1, (w / last) ** 2, w / last, 1]) @ state
        kept, last = (1 if bath == 2 else math.exp(-0.12)), w
        gained = (1 - kept) * (w / 2 / math.tanh(w / 2 / (0.5 if bath else 4.98309)) * one - K - U)
        H, swing = K + U + gained, (K - U + 1j * C) * kept * cmath.exp(0.4j * w)
        state, heat = np.array([(H + swing.real) / 2, (H - swing.real) / 2, swing.imag, one]), heat + gained
    assert max(abs(np.linalg.eigvals(state[:3, :3]))) < 1
    return heat @ [*np.linalg.solve(np.eye(3) - state[:3, :3], state[:3, 3]), 1] / (0.2 * len(actions))


def test_it_beats_the_best_otto_cycle_and_the_network_on_the_oscillator(tmp_path):
    found = discovery.discover(Oscillator, target=0.175)
    assert found.mean_reward == pytest.approx(periodic_power(found.policy.actions), rel=1e-7)
    assert found.mean_reward >= 0.175
    found.policy.save(tmp_path / "policy.npz")
    orbit = discovery.replay(Oscillator(), discovery.load_policy(tmp_path / "policy.npz"))
    assert (orbit.steps, orbit.mean_reward) == (found.policy.period, found.mean_reward)


class Battery(gymnasium.Env):
    """Action 1 pays 5 out of a large store. Action 0 pays 1 and takes nothing. A clock runs beside."""

    observation_space, action_space = spaces.Box(-np.inf, np.inf, (2,), float), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.state = np.array([2000.0, 0.0])
        return self.state.copy(), {}

    def step(self, action):
        self.state += -action, 1
        return self.state.copy(), 1.0 + 4 * action, False, False, {"wear": 1.0 + action}


def test_what_drains_a_store_does_not_count_and_a_clock_does_not_matter():
    found = discovery.discover(Battery, evaluations=600, longest=12, max_episode_steps=100)
    assert (found.mean_reward, found.learned.score, set(found.policy.actions)) == (1, 1, {0})


def test_a_search_with_nothing_left_to_gain_stops_early():
    assert discovery.discover(Battery, patience=5000, longest=4, max_episode_steps=20).steps < 10_000


def test_a_score_may_be_a_ratio_of_sums_in_info():
    found = discovery.discover(
        "carnot", agent="schedule", dV=8e-4, gain="work", cost="heat_in", evaluations=900
    )
    assert found.learned.score == pytest.approx(found.efficiency)
    with pytest.raises(InputError, match=r"Unknown key of info 'waer'\. Did you mean 'wear'"):
        discovery.discover(Battery, cost="waer")


def test_without_a_periodic_state_a_score_is_a_return():
    trained = discovery.train("CartPole-v1", "schedule", evaluations=150, test_episodes=60)
    assert trained.learned.score > 30
    assert trained.mean_return > 20


class Gamble(Battery):
    """Action 1 pays more, and action 0 pays more for its wear. Nothing ever repeats."""

    def reset(self, *, seed=None, options=None):
        self.random = np.random.default_rng(seed)
        return super().reset()

    def step(self, action):
        observation, reward, *ends, _ = super().step(action)
        return observation, reward * self.random.uniform(0.9, 1.1), *ends, {"wear": 1.0 + 9 * action}


def test_without_a_periodic_state_a_score_is_still_the_ratio_that_was_asked_for():
    found = discovery.discover(Gamble, cost="wear", evaluations=100, longest=4, max_episode_steps=40)
    assert (set(found.policy.actions), found.learned.score) == ({0}, pytest.approx(1, abs=0.02))


def test_a_seed_gives_one_search():
    first, second = (discovery.discover(Oscillator, evaluations=900, seed=3) for _ in range(2))
    assert (first.evaluations, first.learned.history) == (900, second.learned.history)
