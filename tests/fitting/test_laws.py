"""The audit and the heat flow, on loops written out by hand."""

from dataclasses import replace

import numpy as np
import pytest

from cycles.substances import substance
from fitting.validation import laws
from fitting.validation.heat_flow import GasPath, HeatFlow

R = 8.314462618
OTTO = [(6, 1), (1, 6**1.4), (1, 3 * 6**1.4), (6, 3)]
STIRLING = [(2, 1), (1, 2), (1, 6), (2, 3)]
TRIANGLE = [(1, 1), (1, 2), (2, 1)]


def flow(corners, gamma=1.4, samples=60, noise=0.0, seed=0, spacing=np.geomspace):
    """Corners in litres and bars, for 0.1 mol. Geometric spacing joins them by polytropes."""
    ends = zip(corners, np.roll(corners, -1, axis=0), strict=True)
    V, P = np.concatenate([spacing(a, b, samples, endpoint=False) for a, b in ends]).T * [[1e-3], [1e5]]
    exact = np.array([V, P, P * V / (0.1 * R)])
    seen = exact * (1 + noise * np.random.default_rng(seed).standard_normal(exact.shape))
    rows, values = np.append(np.arange(len(V)), 0), {"R": R, "n": 0.1, "gamma": gamma}
    loop = GasPath(substance("ideal"), values, rows, *seen[:, rows], *(noise * exact[:, rows]))
    return HeatFlow(loop, range(0, len(V), samples))


def from_volume_and_pressure(measured):
    loop = measured.loop
    return replace(measured, loop=replace(loop, T=loop.P * loop.V / (0.1 * R), sigma_T=None))


def three_laws(measured):
    loop = measured.loop
    return laws.one_substance(loop), laws.first_law(loop), laws.second_law(loop)


def with_warmer(measured, where, factor):
    T = measured.loop.T.copy()
    T[where] *= factor
    return replace(measured, loop=replace(measured.loop, T=T))


def test_clean_efficiencies_are_the_textbook_ones():
    assert flow(OTTO, samples=8).efficiency == pytest.approx(1 - 6**-0.4, abs=1e-12)
    assert flow(STIRLING, 5 / 3, 8).efficiency == pytest.approx(
        2 * np.log(2) / (3 * np.log(2) + 3), abs=1e-12
    )


def test_heat_that_changes_sign_inside_a_leg():
    assert flow(TRIANGLE, 5 / 3, 64, spacing=np.linspace).efficiency == pytest.approx(16 / 97, abs=1e-12)


@pytest.mark.parametrize("samples", [30, 3000])
@pytest.mark.parametrize(
    ("corners", "spacing"), [(OTTO, np.geomspace), (STIRLING, np.geomspace), (TRIANGLE, np.linspace)]
)
def test_noise_fails_no_check_and_does_not_bias_the_efficiency(corners, spacing, samples):
    truth = flow(corners, spacing=spacing).efficiency
    noisy = [flow(corners, 1.4, samples, 0.003, seed, spacing) for seed in range(12)]
    assert all(check.passed for each in noisy for check in three_laws(each))
    implied = [from_volume_and_pressure(each) for each in noisy]
    errors = np.array([(each.efficiency - truth) / each.efficiency_stderr for each in implied])
    assert abs(errors.mean()) < 1
    assert np.abs(errors).max() < 4


@pytest.mark.parametrize(("noise", "factor"), [(0, 1.0001), (0.003, 1.03)])
def test_a_wrong_temperature_fails_where_it_is_wrong(noise, factor):
    check = laws.one_substance(with_warmer(flow(OTTO, noise=noise), slice(100, 132), factor).loop)
    assert check.passed is False
    assert "below the ideal equation of state over samples 1" in check.detail


def test_a_lone_outlier_fails_only_clean_data():
    assert laws.one_substance(with_warmer(flow(OTTO, noise=0.003), 70, 1.1).loop).passed
    assert "at sample 70" in laws.one_substance(with_warmer(flow(OTTO), 70, 1.1).loop).detail


def test_more_work_than_heat_fails_both_laws_and_less_fails_the_first():
    expansion = slice(120, 180)
    assert [check.passed for check in three_laws(with_warmer(flow(OTTO), expansion, 0.99))] == [
        False,
        False,
        False,
    ]
    assert [check.passed for check in three_laws(with_warmer(flow(OTTO), expansion, 1.01))] == [
        False,
        False,
        True,
    ]


def test_without_a_temperature_the_laws_are_not_claimed():
    assert [check.passed for check in three_laws(from_volume_and_pressure(flow(OTTO)))] == [None] * 3


def test_carnot_bound_and_formula():
    otto = flow(OTTO)
    assert laws.carnot_bound(otto, 300, 620).passed
    assert "0.012 above Carnot's 0.5" in laws.carnot_bound(otto, 300, 600).detail
    assert laws.formula(otto, 0.511641).passed
    assert not laws.formula(otto, 0.5118).passed


@pytest.mark.parametrize("noise", [0, 0.003])
def test_reservoirs(noise):
    loop, T_c = flow(STIRLING, samples=500, noise=noise).loop, 200 / (0.1 * R)
    assert laws.temperature_range(loop) == pytest.approx((T_c, 3 * T_c), rel=noise + 1e-12)
    assert laws.reservoirs(loop, T_c, 3 * T_c, is_engine=True).passed
    assert "K above T_h" in laws.reservoirs(loop, None, 2.95 * T_c, is_engine=True).detail
    assert "K below T_c" in laws.reservoirs(loop, 1.02 * T_c, None, is_engine=True).detail
    assert laws.reservoirs(loop, 1.1 * T_c, 2.9 * T_c, is_engine=False).passed is None


def test_closure_allows_a_step_but_not_a_gap():
    loop = flow(STIRLING).loop
    for stop, passed in ((240, True), (230, False)):
        columns = {"V": (loop.V[:stop], loop.sigma_V), "P": (loop.P[:stop], loop.sigma_P)}
        assert laws.closure(loop.rows[:stop], columns, is_loop=True).passed == passed
