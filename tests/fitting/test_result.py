"""What a fit shows, and its figures for the measured files."""

import numpy as np
import pytest
import sympy

import fitting
from cycles import Trace
from cycles.algebra.symbols import V
from fitting.synthetic import heat_loss_loop, otto_loop, random_case, sampled, with_noise


@pytest.mark.parametrize("seed", range(6))
def test_each_equation_passes_through_its_samples(seed):
    trace = random_case(seed, 0)[0]
    for leg in fitting.fit(trace).legs:
        measured = getattr(trace, leg.equation.lhs.name)[leg.rows]
        assert sympy.lambdify(V, leg.equation.rhs)(trace.V[leg.rows]) == pytest.approx(measured, rel=1e-8)


def test_text_json_and_figure_agree():
    trace = sampled(heat_loss_loop(0.4), [80] * 5)
    errors = 200 * np.random.default_rng(0).standard_normal(len(trace))
    fit = fitting.fit((trace.V, trace.P + errors), gas="monatomic")
    leg = next(each for each in fit.to_json()["legs"] if each["process"] == "heat-loss")
    assert leg["rms"] == pytest.approx(200, rel=0.2)
    assert leg["equation"].startswith("P = ")
    assert f"± {leg['parameters']['K']['stderr']:.2g}" in str(fit)
    diagram, residuals = fit.figure().axes
    assert len(diagram.get_legend().get_texts()) == len(residuals.lines) == 1 + len(fit.legs)


def test_names_a_process_that_fits_as_well():
    short = sampled(heat_loss_loop(0.4)[3:4], [200])
    rows = slice(40)
    trace = with_noise(Trace(short.V[rows], short.P[rows]), 0.002, np.random.default_rng(0))
    fit = fitting.fit(trace, gas="monatomic")
    assert "heat-loss" in (fit.legs[0].process, *fit.legs[0].rivals)
    assert any("about as well as" in note for note in fit.notes)


def test_ethane_above_its_critical_point(measured):
    (leg,) = fitting.fit(measured / "ethane_isotherm_35C.csv", gas="van-der-waals", T=308.15).legs
    assert leg.process == "isothermal"
    assert leg.parameters["a"] == pytest.approx((0.552, 0.009), abs=2e-3)
    assert leg.parameters["b"] == pytest.approx((6.34e-5, 0.20e-5), abs=4e-7)
    assert leg.parameters["n"].value == pytest.approx(2.783e-3, abs=4e-6)
    assert leg.rms == pytest.approx(0.22e5, abs=500)


def test_ethane_with_no_options_is_one_smooth_curve(measured):
    assert [leg.process for leg in fitting.fit(measured / "ethane_isotherm_35C.csv").legs] == ["empirical"]


def test_ethane_that_condenses(measured):
    fit = fitting.fit(measured / "ethane_isotherm_10C.csv", gas="van-der-waals", T=283.15)
    vapour, plateau, _ = fit.legs
    assert (vapour.process, plateau.process) == ("isothermal", "coexistence")
    assert fit.trace.V[vapour.stop] == pytest.approx(1.45e-6)
    assert plateau.parameters["P"].value == pytest.approx(29e5, rel=0.01)
    assert "The data cannot separate a from b." in fit.notes


def test_a_real_stirling_engine_has_no_legs(measured):
    columns = {"volume": "Vmeas:cm3", "pressure": "Pmeas:kPa"}
    fit = fitting.fit(measured / "stirling_ltd_arduino.csv", **columns, V_offset="124.02cm3", P_offset="1atm")
    assert [leg.process for leg in fit.legs] == ["harmonic"]


def test_a_real_diesel_engine_gets_no_textbook_legs(measured):
    sizes = {"bore": "104mm", "stroke": "85mm", "rod": "136.5mm", "compression_ratio": 21.5}
    fit = fitting.fit(measured / "diesel_crank_angle_avg.txt", angle="1:deg", pressure="2:bar", **sizes)
    assert len(fit.legs) < 8
    assert {leg.process for leg in fit.legs} <= {"unexplained", "polytropic"}


def test_a_rapid_compression_then_cools(measured):
    columns = {"time": "1:s", "travel": "2:m", "pressure": "3:Pa"}
    fit = fitting.fit(
        measured / "rcm_position_pressure.csv", **columns, bore=0.05, stroke=0.3, V_offset="25.58cm3"
    )
    assert [(leg.process, leg.direction) for leg in fit.legs] == [("polytropic", -1), ("isochoric", -1)]
    assert fit.legs[0].parameters["exponent"].value == pytest.approx(1.35, abs=0.005)


@pytest.mark.parametrize(("column", "exponent"), [(3, 0.937), (4, 0.953), (5, 0.957), (6, 0.949)])
def test_boyles_syringe_is_a_polytrope(measured, column, exponent):
    (leg,) = fitting.fit(measured / "boyle_syringe_3runs.csv", pressure=column).legs
    assert leg.process == "polytropic"
    assert leg.parameters["exponent"].value == pytest.approx(exponent, abs=1e-3)


def test_boyles_syringe_is_an_isotherm_with_a_dead_volume(measured):
    (leg,) = fitting.fit(measured / "boyle_syringe_3runs.csv", pressure=6, V_offset="fit").legs
    assert leg.process == "isothermal"
    assert leg.parameters["V_offset"].value == pytest.approx(1.5e-6, abs=0.15e-6)


def test_a_saved_result_keeps_its_trace_and_what_it_was_told(tmp_path):
    trace = with_noise(sampled(otto_loop(1.4), [30] * 4), 1e-3, np.random.default_rng(0))
    found = fitting.validate(trace, gas="air", T_h="900 degC")
    assert found.to_json()["told"] == {"gas": "air", "T_h": pytest.approx(1173.15)}
    assert (
        f"Measured efficiency = {found.efficiency:.5f}"[:-1] in str(found)
        and "±" in str(found).split("Legs")[0]
    )
    found.attachments()["trace.csv"](tmp_path / "trace.csv")
    assert fitting.read(tmp_path / "trace.csv").P.tolist() == trace.P.tolist()
