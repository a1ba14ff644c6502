"""`fit` on traces whose legs are known, from formulas written apart from the product."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fitting
from cycles import InputError, Trace
from fitting.synthetic import (
    TrueLeg,
    heat_loss_loop,
    is_same_loop,
    loop_through,
    otto_loop,
    random_case,
    sampled,
    with_noise,
)

OTTO = otto_loop(1.4)
OTTO_NAMES = [leg.process for leg in OTTO]


def names(fit):
    return [leg.process for leg in fit.legs]


def noisy(trace, level=0.003, seed=0):
    return with_noise(trace, level, np.random.default_rng(seed))


def columns(trace):
    return np.array([trace.V, trace.P, trace.T])


@pytest.mark.parametrize("noise", [0, 0.003])
@pytest.mark.parametrize("seed", range(15))
def test_names_every_leg_of_a_random_loop(seed, noise):
    trace, legs, _ = random_case(seed, noise)
    assert is_same_loop(names(fitting.fit(trace)), [leg.process for leg in legs])


@pytest.mark.parametrize("has_temperature", [True, False])
def test_places_corners_to_the_sample(has_temperature):
    trace = sampled(OTTO, [37, 11, 53, 7])
    fit = fitting.fit(trace if has_temperature else replace(trace, T=None))
    assert names(fit) == OTTO_NAMES
    assert [(leg.start, leg.stop) for leg in fit.legs] == [(0, 37), (37, 48), (48, 101), (101, 108)]
    assert [leg.direction for leg in fit.legs] == [-1, 1, 1, -1]


def test_a_loop_begun_within_a_leg_wraps_that_leg():
    fit = fitting.fit(sampled(OTTO, [40] * 4, start=10))
    assert [(leg.start, leg.stop) for leg in fit.legs] == [(30, 70), (70, 110), (110, 150), (150, 30)]


def test_a_long_record_has_its_corners_to_the_sample():
    fit = fitting.fit(sampled(OTTO, [30_011, 20_003, 25_007, 15_013]))
    assert [leg.start for leg in fit.legs] == [0, 30_011, 50_014, 75_021]


@pytest.mark.parametrize("samples", [10, 100, 100_000])
def test_a_lone_noisy_adiabat_is_one_leg(samples):
    (leg,) = fitting.fit(noisy(sampled(OTTO[:1], [samples]))).legs
    assert leg.process == "adiabatic"
    assert leg.parameters["gamma"].value == pytest.approx(1.4, abs=4 * leg.parameters["gamma"].stderr)


def test_units_change_nothing():
    trace = noisy(sampled(heat_loss_loop(0.4), [60] * 5, start=20))
    fits = [fitting.fit(Trace(trace.V * v, trace.P * p, trace.T)) for v, p in ((1, 1), (1e6, 1e-5))]
    first, second = ([(leg.process, leg.start) for leg in fit.legs] for fit in fits)
    assert first == second
    first, second = ([leg.parameters["K"] for leg in fit.legs if "K" in leg.parameters] for fit in fits)
    assert np.array(first) == pytest.approx(np.array(second), rel=1e-4)


@pytest.mark.parametrize("digits", [4, 6, 17])
def test_rounded_digits_keep_the_legs_and_K(digits):
    rows = [
        [float(f"{x:.{digits}g}") for x in row] for row in columns(sampled(heat_loss_loop(0.4), [47] * 5))
    ]
    fit = fitting.fit(Trace(*rows))
    assert names(fit) == [leg.process for leg in heat_loss_loop(0.4)]
    assert fit.legs[3].parameters["K"].value == pytest.approx(0.4, abs=max(100 * 10.0**-digits, 1e-9))


@pytest.mark.parametrize("scale", [1e-24, 1e-12, 1e12])
def test_the_size_of_the_numbers_changes_nothing_without_T(scale):
    for trace in (sampled(OTTO, [20] * 4), noisy(sampled(OTTO, [40] * 4), 1e-3)):
        assert is_same_loop(names(fitting.fit(Trace(trace.V, trace.P * scale))), OTTO_NAMES)


def test_K_refers_to_the_span():
    fit = fitting.fit(sampled(heat_loss_loop(0.4), [30] * 5), span="1.6 L")
    assert fit.legs[3].parameters["K"].value == pytest.approx(1 - 0.6**2)


def test_finds_a_tiny_isochore():
    corners = [(1e-3, 1e5), (5e-4, 1e5 * 2**1.4), (5e-4, 1.0001e5 * 2**1.4), (1e-3, 1.0001e5 * 2**0.4)]
    legs = loop_through(["adiabatic", "isochoric", "isothermal", "isochoric"], corners)
    assert names(fitting.fit(sampled(legs, [50, 8, 50, 20]))) == [leg.process for leg in legs]


def test_a_path_that_turns_back_along_its_own_curve_has_two_legs():
    legs = [TrueLeg("isothermal", (1e-3, 1e5), (2e-4, 5e5)), TrueLeg("isothermal", (2e-4, 5e5), (5e-4, 2e5))]
    fit = fitting.fit(sampled(legs, [40, 30]))
    assert [(leg.process, leg.direction) for leg in fit.legs] == [("isothermal", -1), ("isothermal", 1)]


def test_one_sample_a_step_is_fitted_or_told():
    fit = fitting.fit(sampled(heat_loss_loop(0.4), [8, 1, 4, 1, 1]))
    assert names(fit) == ["isothermal", "isochoric", "isothermal", "unexplained", "isochoric"]
    assert any("Too few samples lie on leg 4" in note for note in fit.notes)
    assert fit.cycle is None


@pytest.mark.parametrize("noise", [0, 0.0003, 0.003])
@pytest.mark.parametrize("width", [5, 15])
def test_rounded_corners_make_no_legs(width, noise):
    logs = np.log(columns(sampled(OTTO, [100] * 4))[:, :-1])
    smooth = np.exp(np.mean([np.roll(logs, shift + 30, axis=1) for shift in range(width)], axis=0))
    fit = fitting.fit(noisy(Trace(*np.column_stack([smooth, smooth[:, 0]])), noise))
    assert is_same_loop(names(fit), OTTO_NAMES)


@pytest.mark.parametrize("noise", [0, 0.003])
def test_uneven_sampling_makes_no_legs(noise):
    random = np.random.default_rng(1)
    points = np.hstack([leg.at(np.sort(random.random(60))) for leg in OTTO])
    assert is_same_loop(names(fitting.fit(noisy(Trace(*np.c_[points, points[:, 0]]), noise))), OTTO_NAMES)


@pytest.mark.parametrize(("noise", "size"), [(0, 0.01), (0.003, 0.05), (0.003, 0.5)])
def test_outliers_make_no_legs_and_are_reported(noise, size):
    rows = columns(noisy(sampled(OTTO, [100] * 4), noise))
    rows[[0, 1, 1], [150, 250, 340]] *= 1 + size
    fit = fitting.fit(Trace(*rows))
    assert is_same_loop(names(fit), OTTO_NAMES)
    assert any("Left out" in note and "150" in note for note in fit.notes)


def test_a_coarse_converter_makes_no_legs():
    rows = columns(sampled(OTTO, [1500] * 4, start=700))
    step = rows.max(axis=1, keepdims=True) / 1023
    assert is_same_loop(names(fitting.fit(Trace(*(np.round(rows / step) * step)))), OTTO_NAMES)


@pytest.mark.parametrize(("samples", "noise"), [(20, 0), (36, 0.001), (200, 0), (300, 0.01), (2000, 0.003)])
def test_a_smooth_oval_has_no_legs(samples, noise):
    angle = np.linspace(1, 1 + 2 * np.pi, samples + 1)
    fit = fitting.fit(
        noisy(Trace(1e-3 * (1 + 0.3 * np.cos(angle)), 1e5 / (1 + 0.2 * np.cos(angle + 1))), noise)
    )
    assert (fit.loops, names(fit)) == (1, ["harmonic"])


def test_the_legs_of_many_loops_cover_one():
    rows = np.tile(columns(sampled(OTTO, [50] * 4, start=20))[:, :-1], 6)[:, :1100]
    fit = fitting.fit(noisy(Trace(*rows)))
    assert fit.loops == 5
    assert is_same_loop(names(fit), OTTO_NAMES)


def test_gauge_pressure_gets_the_work_and_no_exponent():
    trace = sampled(OTTO, [200] * 4)
    fit = fitting.fit(Trace(trace.V, trace.P - 101325))
    assert names(fit) == ["unexplained"]
    assert fit.work == pytest.approx(1.5e5 * 1e-3 / 0.4 * (5**0.4 - 1), rel=1e-4)
    assert any("gauge" in note for note in fit.notes)


@pytest.mark.parametrize(
    ("given_settings", "message"),
    [
        ({"gamma": 1}, "gamma must be above 1"),
        ({"gama": 1.4}, "Did you mean 'gamma'"),
        ({"gas": "monatomic", "a": 0.1}, "monatomic gas"),
        ({"gas": "argon:van-der-waals", "n": 100}, "molecules' own"),
        ({"span": "-1 L"}, "span must be above 0"),
    ],
)
def test_refuses_bad_settings(given_settings, message):
    with pytest.raises(InputError, match=message):
        fitting.fit(sampled(OTTO, [10] * 4), **given_settings)


def test_refuses_too_few_different_samples():
    with pytest.raises(InputError, match="at least 3 different samples"):
        fitting.fit(Trace([1, 1, 1, 2, 2], [2, 2, 2, 1, 1]))


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(*[st.one_of(st.sampled_from([1.0, 2.0]), st.floats(1e-3, 1e3))] * 3),
        min_size=1,
        max_size=25,
    ),
    st.sampled_from([{}, {"gas": "van-der-waals"}, {"V_offset": "fit"}]),
    st.sampled_from([2, 3]),
)
def test_any_numbers_give_a_result_or_a_refusal(rows, options, width):
    try:
        fit = fitting.fit(Trace(*np.array(rows).T[:width]), **options)
    except InputError:
        return
    assert json.loads(json.dumps(fit.to_json(), allow_nan=False))["legs"]
