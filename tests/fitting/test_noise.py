import numpy as np
import pytest

import fitting
from fitting.signal.noise import estimate_noise
from fitting.synthetic import heat_loss_loop, otto_loop, sampled

OTTO = otto_loop(1.4)


def loop(shares):
    return np.hstack([leg.at(shares) for leg in OTTO])


def test_tells_the_noise_of_V_from_that_of_P_under_uneven_sampling():
    random = np.random.default_rng(0)
    points = loop(np.sort(random.random(250)))
    noise = fitting.fit(tuple(points * (1 + [[0.001], [0.004]] * random.standard_normal(points.shape)))).noise
    assert noise.relative == pytest.approx({"V": 0.001, "P": 0.004}, rel=0.2)


def test_tells_absolute_noise_from_relative():
    points = loop(np.arange(250) / 250)
    noise = estimate_noise(points + [[0], [500]] * np.random.default_rng(0).standard_normal(points.shape))
    assert noise.sigma(np.array([[1e-3, 1e-3], [1e5, 2e6]]))[1] == pytest.approx(500, rel=0.15)


def test_the_corners_of_an_exact_loop_are_not_noise():
    points = loop(np.arange(40) / 40)
    assert estimate_noise(points).sigma(points)[1].max() < 1e-4 * points[1].max()


def test_a_staircase_has_the_noise_of_its_step():
    V = np.linspace(1, 2, 3000)
    assert estimate_noise(np.array([V, np.round(1 / V, 2)])).absolute["P"] == pytest.approx(
        0.01 / 12**0.5, rel=0.02
    )


def test_round_off_in_an_exact_trace_is_no_outlier():
    found = fitting.fit(sampled(heat_loss_loop(0.4), [9000] * 5, start=37))
    assert not [note for note in found.notes if "Left out" in note]


def test_a_converter_is_seen_though_the_piston_moves_nearly_whole_steps():
    def step(V):
        return estimate_noise(np.array([np.round(V) / 1e6, 1e8 / V])).rounding[0].step

    assert step(200 + 5.08 * abs(np.arange(-150.1, 151))) == pytest.approx(1e-6)
    assert step(200 + 5.0 * abs(np.arange(-150, 151))) == 0
