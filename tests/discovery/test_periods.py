import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cyclesmith
import discovery
from discovery.periods import period_of

STEPS = np.arange(1000)


class NoisyPiston(gymnasium.Env):
    """Action 0 moves a monatomic gas between 1 and 2 L, and action 1 between 1 and 2 bar."""

    observation_space, action_space = gymnasium.spaces.Box(1, 2, (2,), float), gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = np.ones(2)
        return self.state, {}

    def step(self, action):
        end = np.where(np.arange(2) == action, 3 - self.state, self.state)
        V, P = (np.linspace(self.state, end, 41) * [1e-3, 1e5]).T
        self.state, work = end, P[0] * (V[-1] - V[0])
        heat = work + 1.5 * (P[-1] * V[-1] - P[0] * V[0])
        V, P = self.np_random.normal(1, 0.003, (2, 40)) * [V[1:], P[1:]]
        return end, work, False, False, {"V": V, "P": P, "work": work, "heat_in": max(heat, 0)}


def test_noise_in_info_does_not_hide_a_loop():
    found = cyclesmith.discover(NoisyPiston, gas="monatomic", evaluations=60, longest=4, max_episode_steps=40)
    assert (found.search.loop.is_closed, found.search.loop.steps, found.valid) == (True, 4, True)
    assert found.validation.efficiency == pytest.approx(2 / 13, rel=0.01)
    orbit = discovery.replay(NoisyPiston, lambda state: int(state[0] == state[1]))
    assert (orbit.steps, orbit.efficiency) == (4, pytest.approx(2 / 13))


@given(st.integers(2, 120), st.sampled_from([0, 1e-6, 1e-3, 0.05]), st.integers(0, 99))
def test_the_period_is_that_of_the_state_even_if_the_rewards_never_change(period, noise, seed):
    random = np.random.default_rng(seed)
    swing = np.column_stack([STEPS % period / period, STEPS % period == 0, 0 * STEPS])
    found = period_of(np.ones(1000), 2 + swing + noise * random.normal(size=swing.shape) / period, 1)
    assert found == period


@pytest.mark.parametrize("noise", [0, 1e-3])
@pytest.mark.parametrize("unit", [1, 10, 125])
def test_a_drifting_state_closes_no_loop(noise, unit):
    states = 1 + 1e-3 * STEPS[:, None] + np.random.default_rng(0).normal(0, noise, (1000, 3))
    assert period_of(STEPS % unit * 1.0, states, unit) is None


def test_a_pause_at_the_end_of_an_episode_is_no_standstill():
    assert period_of((STEPS % 25 == 3) * 1.0, np.zeros((1000, 3)), 1) == 25


def test_a_slow_rise_in_a_long_episode_is_no_standstill():
    assert period_of(np.arange(100_000.0), np.zeros((100_000, 3)), 1) is None
