"""The gas, gamma and offsets, and how honest their standard errors are."""

from dataclasses import replace

import numpy as np
import pytest

import fitting
from cycles import Trace
from fitting.synthetic import TrueLeg, heat_loss_loop, otto_loop, sampled, van_der_waals_isotherm, with_noise

R = 8.31446261815324
A, B = 0.364, 4.267e-5
POLYTROPE = [TrueLeg("polytropic", (1e-3, 1e5), (3e-4, 1e5 / 0.3**1.25))]
CARNOT = ["isothermal", "adiabatic"] * 2


def names(fit):
    return [leg.process for leg in fit.legs]


def carnot_states(exponent, excluded=0.0):
    """V and T round a Carnot loop on whose adiabats T (V - excluded)^exponent is constant."""
    stretch = (500 / 350) ** (1 / exponent)
    free = np.array([2e-4, 6e-4, 6e-4 * stretch, 2e-4 * stretch, 2e-4])
    place = np.linspace(0, 4, 161)
    V, T = (np.exp(np.interp(place, range(5), np.log(row))) for row in (free, [500, 500, 350, 350, 500]))
    return V + excluded, T


@pytest.mark.parametrize("has_temperature", [True, False])
def test_finds_a_van_der_waals_gas_unaided(has_temperature):
    V, T = carnot_states(0.4, 0.5 * B)
    fit = fitting.fit(Trace(V, 0.5 * R * T / (V - 0.5 * B) - A / 4 / V**2, T if has_temperature else None))
    truth = {"a": A, "b": B, "n": 0.5} if has_temperature else {"a*n**2": A / 4, "b*n": B / 2}
    assert (fit.gas.substance.name, names(fit)) == ("van-der-waals", CARNOT)
    assert {name: value for name, (value, _) in fit.parameters.items()} == pytest.approx(
        truth | {"gamma": 1.4}
    )
    assert fit.cycle.value() == pytest.approx(0.3)


def test_finds_a_photon_gas_unaided():
    V, T = carnot_states(1 / 3)
    fit = fitting.fit(Trace(V, 7.565733250280007e-16 * T**4 / 3, T))
    assert (fit.gas.substance.name, names(fit)) == ("photon", CARNOT)


def test_fits_a_redlich_kwong_isotherm():
    V = np.geomspace(2e-3, 2e-4, 40)
    fit = fitting.fit(
        Trace(V, R * 400 / (V - 3e-5) - 6.4 / (20 * V * (V + 3e-5))), gas="redlich-kwong", T=400
    )
    assert [fit.parameters[name].value for name in "abn"] == pytest.approx([6.4, 3e-5, 1])


def test_an_unusual_gamma_needs_T_or_a_gas_and_two_legs():
    trace = sampled(otto_loop(1.31), [30] * 4)
    assert fitting.fit(trace).parameters["gamma"].value == pytest.approx(1.31)
    assert names(fitting.fit(replace(trace, T=None))) == ["polytropic", "isochoric"] * 2
    assert names(fitting.fit(replace(trace, T=None), gamma=1.31)) == ["adiabatic", "isochoric"] * 2
    assert names(fitting.fit(trace, gas="diatomic")) == ["polytropic", "isochoric"] * 2
    assert names(fitting.fit(sampled(POLYTROPE, [30]))) == ["polytropic"]


def test_states_an_assumed_gamma():
    fit = fitting.fit(replace(sampled(otto_loop(1.4), [30] * 4), T=None))
    assert fit.gas.gamma_basis == "assumed"
    assert any("assumes that gamma is 1.4" in note for note in fit.notes)


def test_a_faulty_thermometer_is_reported_and_bends_no_leg():
    trace = with_noise(sampled(otto_loop(1.4), [60] * 4), 0.001, np.random.default_rng(0))
    faulty = replace(trace, T=trace.T * (1 + 0.1 * np.sin(np.linspace(0, 6 * np.pi, len(trace)))))
    assert names(fitting.fit(faulty, gas="air")) == ["adiabatic", "isochoric"] * 2
    fit = fitting.fit(faulty)
    assert (fit.gas, names(fit)) == (None, ["polytropic", "isochoric"] * 2)
    assert any("miss the ideal equation of state" in note for note in fit.notes)


@pytest.mark.parametrize("has_temperature", [True, False])
@pytest.mark.parametrize(
    "offsets", [{"V_offset": 2e-4}, {"P_offset": 101325}, {"V_offset": 1e-4, "P_offset": 101325}]
)
def test_fits_offsets(offsets, has_temperature):
    true = with_noise(sampled(otto_loop(1.4), [80] * 4), 0.002, np.random.default_rng(0))
    V, P = true.V - offsets.get("V_offset", 0), true.P - offsets.get("P_offset", 0)
    fit = fitting.fit(
        Trace(V, P, true.T if has_temperature else None), gamma=1.4, **dict.fromkeys(offsets, "fit")
    )
    for name, offset in offsets.items():
        value, error = fit.parameters[name]
        assert abs(value - offset) < 4 * error < 0.05 * offset
    assert fit.trace.V == pytest.approx(true.V, rel=0.01)


def test_says_when_nothing_shows_an_offset():
    trace = Trace(np.full(30, 1e-3), np.linspace(1e5, 2e5, 30))
    fit = fitting.fit(trace, P_offset="fit")
    assert any("do not determine P_offset" in note for note in fit.notes)
    assert fit.trace.P == pytest.approx(trace.P)


def test_a_dilute_isotherm_cannot_separate_a_from_b():
    V = np.linspace(2e-2, 5e-3, 40)
    trace = with_noise(Trace(V, R * 300 / (V - B) - A / V**2), 0.002, np.random.default_rng(0))
    assert "The data cannot separate a from b." in fitting.fit(trace, gas="van-der-waals", T=300).notes


def test_condensation_is_kept_out_of_the_gas():
    V = np.linspace(2e-3, 2e-4, 91)
    P = R * 280 / (np.maximum(V, 6e-4) - B) - A / np.maximum(V, 6e-4) ** 2
    fit = fitting.fit(Trace(V, P), gas="van-der-waals", T=280)
    assert [(leg.process, leg.stop) for leg in fit.legs] == [("isothermal", 70), ("coexistence", 90)]
    assert [fit.parameters[name].value for name in "ab"] == pytest.approx([A, B], rel=1e-5)


@pytest.mark.parametrize(
    ("trace", "options", "process", "truths"),
    [
        (replace(sampled(POLYTROPE, [100]), T=None), {}, "polytropic", {"exponent": 1.25}),
        (sampled(heat_loss_loop(0.4), [60] * 5), {"gas": "monatomic"}, "heat-loss", {"K": 0.4}),
        (van_der_waals_isotherm(0.55, 6.4e-5, 320), {"T": 320}, "isothermal", {"a": 0.55, "b": 6.4e-5}),
    ],
)
def test_standard_errors_match_the_scatter_of_estimates(trace, options, process, truths):
    fits = [
        fitting.fit(with_noise(trace, 0.003, np.random.default_rng(seed)), **options) for seed in range(40)
    ]
    legs = [leg for fit in fits for leg in fit.legs if leg.process == process]
    assert len(legs) >= 38
    for name, truth in truths.items():
        scores = [(value - truth) / error for value, error in (leg.parameters[name] for leg in legs)]
        assert 0.7 < np.sqrt(np.mean(np.square(scores))) < 1.35
