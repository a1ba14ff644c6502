"""Loops whose legs are barely shown: ovals, logs of one sample a step, much noise."""

import numpy as np
import pytest

import cycles
import fitting
from cycles import Trace
from fitting.synthetic import is_same_loop, random_case

nR = 0.04 * 8.31446261815324


def measured(V, P, noise, seed):
    exact = np.array([V, P, P * V / nR])
    return Trace(*exact * (1 + noise * np.random.default_rng(seed).standard_normal(exact.shape)))


def efficiency_along(V, P):
    """Of air, by trapezoids."""
    works = (P[1:] + P[:-1]) / 2 * np.diff(V)
    heats = works + np.diff(P * V) / 0.4
    return works.sum() / heats[heats > 0].sum()


def oval(loops, swing, heating, lead):
    V = 1e-3 * (1 + swing * np.sin(2 * np.pi * loops))
    return V, nR * 400 * (1 + heating * np.sin(2 * np.pi * loops + lead)) / V


@pytest.mark.parametrize(
    ("count", "noise", "shape"),
    [(157, 0.0045, (0.37, 0.04, 1.8)), (239, 0.006, (0.13, 0.12, 0.4)), (93, 0.008, (0.29, 0.09, 0.5))],
)
def test_a_thin_noisy_oval_is_not_cut_into_legs(count, noise, shape):
    found = fitting.validate(measured(*oval(np.arange(2.4 * count) / count, *shape), noise, 0), gas="air")
    assert [leg.process for leg in found.fit.legs] == ["harmonic"]
    true = efficiency_along(*oval(np.linspace(0, 1, 20_001), *shape))
    assert abs(found.efficiency - true) < 3 * found.efficiency_stderr


@pytest.mark.parametrize(("count", "noise"), [(50.3, 0), (229.6, 0), (333.1, 0.002)])
def test_a_rest_within_a_smooth_loop_leaves_it_harmonic(count, noise):
    waits = np.ones(int(1.4 * count), int)
    waits[int(count / 2)] = 2 * count
    loops = np.repeat(np.arange(len(waits)) / count, waits)
    found = fitting.fit(measured(*oval(loops, 0.3, 0.2, 1.3), noise, 0), gas="air")
    assert [leg.process for leg in found.legs] == ["harmonic"]


def test_the_error_bars_of_dual_cycles_logged_once_a_step_hold_the_truth():
    scores = []
    for seed in range(24):
        random = np.random.default_rng(seed)
        r, rise, steps = random.uniform(6, 14), random.uniform(1.3, 1.9), random.integers(30, 90)
        squeeze, push = np.linspace(r, 1, steps + 1), np.linspace(1, r, steps + 1)
        cut_off, first = push[random.integers(3, 8)], seed % 2  # Every other log lacks the isochores' ends.
        V = np.r_[squeeze[first:], push[first:]]
        P = np.r_[(r / squeeze[first:]) ** 1.4, rise * r**1.4 * np.minimum(1, cut_off / push[first:]) ** 1.4]
        trace = measured(*(np.resize(x, 5 * steps) for x in (1e-4 * V, 1e5 * P)), 1e-3, seed)
        found = fitting.validate(trace, gas="air")
        true = 1 - r**-0.4 * (rise * cut_off**1.4 - 1) / (rise - 1 + 1.4 * rise * (cut_off - 1))
        scores.append((found.efficiency - true) / found.efficiency_stderr)
    assert max(np.abs(scores)) < 3.5 and np.std(scores) > 0.3


def test_the_error_bar_in_much_noise_allows_for_other_names():
    V, P = oval(np.arange(120) / 50, 0.2, 0.15, 1.5)
    true = efficiency_along(*oval(np.linspace(0, 1, 20_001), 0.2, 0.15, 1.5))
    results = [fitting.validate(measured(V, P, 0.03, seed), gas="air") for seed in range(8)]
    assert max(abs(each.efficiency - true) / each.efficiency_stderr for each in results) < 3


def test_a_short_leg_in_much_noise_is_no_rounded_corner():
    for seed in (5, 61):
        trace, legs, _ = random_case(seed, 0.03)
        found = fitting.fit(trace).legs
        assert is_same_loop(
            [x.process == "isochoric" for x in found], [x.process == "isochoric" for x in legs]
        )


def test_a_leak_is_not_taken_for_the_memory_of_a_filtered_sensor():
    caught = []
    for seed in range(10):
        V, P = oval(np.arange(170) / 70, 0.3, 0.2, 1.5)
        white = np.random.default_rng(seed).standard_normal((3, 175))
        noise = 1 + 2e-3 * np.array([np.convolve(row, np.ones(6) / 6**0.5, "valid") for row in white])
        leaking = np.array([V, P * np.linspace(1, 0.98, 170), P * V / nR])
        caught.append(not fitting.validate(Trace(*leaking * noise), gas="air").valid)
    assert all(caught)


@pytest.mark.parametrize("noise", [0, 1e-3])
def test_a_negative_force_is_fitted_where_the_substance_has_one(noise):
    """Carnot's cycle on two levels, whose force is minus the upper level's share."""
    gap = np.interp(np.linspace(0, 4, 121), range(5), [2.4, 1.6, 0.8, 1.2, 2.4])
    T = np.concatenate([np.ones(30), gap[30:60] / 1.6, np.full(30, 0.5), gap[90:] / 2.4])
    columns = np.array([gap, -1 / (1 + np.exp(gap / T)), T])
    columns *= 1 + noise * np.random.default_rng(0).standard_normal(columns.shape)
    found = fitting.validate(Trace(*columns), gas=cycles.substance("two-level", N=1, k_B=1))
    assert [leg.process for leg in found.fit.legs] == ["isothermal", "adiabatic"] * 2
    assert found.valid and found.efficiency == pytest.approx(0.5, abs=1e-7 + noise)
    assert found.fit.legs[0].P == pytest.approx(columns[1, :31], rel=1e-9 + 5 * noise)
    assert "Pa" not in str(found.fit).replace("Parameters", "")


def test_a_tension_may_be_logged_with_either_sign():
    """A rubber band round a smooth loop, whose work is minus the integral of F dL."""
    angle = np.linspace(0, 2 * np.pi, 201)
    L, T = 0.2 + 0.05 * np.cos(angle), 320 + 20 * np.sin(angle)
    F = 0.01 * T * (L / 0.1 - 0.01 / L**2)
    band = cycles.substance("rubber-band", k=0.01, L_0=0.1, C=2)
    for sign in (1, -1):
        found = fitting.fit(Trace(L, sign * F, T), gas=band)
        assert found.gas.follows_T and found.trace.P.tolist() == (-F).tolist()
        assert found.work == pytest.approx(-np.trapezoid(F, L), rel=1e-3)
        assert found.legs[0].parameters["work"].value == pytest.approx(found.work, rel=1e-6)


def test_a_loop_of_too_many_legs_gets_no_efficiency():
    stairs = np.repeat(np.geomspace(1, 7, 500), 2)
    V, P = np.r_[stairs[1:], 1, 1], 1 / np.r_[stairs[:-1], 7, 1]
    fine = np.arange(0, len(V) - 0.99, 0.125)
    V, P = (np.interp(fine, range(len(V)), x) for x in (1e-3 * np.r_[1, V[1:]], 1e6 * P))
    found = fitting.validate(Trace(V, P, P * V / nR), gas="air")
    assert [leg.process for leg in found.fit.legs] == ["unexplained"] and found.efficiency is None
    assert any("at most 500 legs" in check.detail for check in found.checks)
