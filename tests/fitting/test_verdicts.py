"""Verdicts on traces whose truth comes from `benchmarks/fitting_traces.py`, or is worked out here."""

from dataclasses import replace

import numpy as np
import pytest

import fitting
from cycles import Trace
from fitting.synthetic import is_same_loop, loop_through, otto_loop, sampled

R = 8.31446261815324
SENSORS = ("exact", "rounded", "white", "filtered", "coarse", "dropouts")


def validated(case):
    return fitting.validate(Trace(**case.columns), **case.settings)


def names(found):
    return [leg.process for leg in found.fit.legs]


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize("machine", ["textbook", "smooth", "compressor"])
def test_a_lawful_loop_on_a_clock_is_valid_named_and_measured(bench, machine, sensor):
    case = bench.case(SENSORS.index(sensor), machine, sensor, per_loop=131.7)
    found = validated(case)
    assert (found.valid, found.fit.loops) == (True, case.loops)
    assert is_same_loop(names(found), case.machine.legs)
    assert abs(found.efficiency - case.machine.efficiency) < 4 * found.efficiency_stderr < 0.02


@pytest.mark.parametrize("seed", range(6))
def test_an_exact_loop_with_no_sample_on_a_corner_gives_its_efficiency(bench, seed):
    case = bench.case(seed, "textbook", "exact", per_loop=33.3)
    found = validated(case)
    assert (found.efficiency, found.theory) == pytest.approx((case.machine.efficiency,) * 2, abs=1e-7)
    assert (found.fit.indicator.spread or 0) < 1e-7 * found.fit.work


@pytest.mark.parametrize("sensor", ["exact", "white", "filtered"])
@pytest.mark.parametrize("fault", ["too hot", "leak", "lag", "wrong n"])
def test_a_fault_of_ten_times_the_noise_is_caught(bench, fault, sensor):
    found = validated(bench.case(1, "textbook", sensor, fault=fault, per_loop=150.4))
    failed = {check.name: check.detail for check in found.checks if check.passed is False}
    word = {"too hot": "above T_h", "leak": "seems to fall", "lag": "seems to lag", "wrong n": "On average"}[
        fault
    ]
    assert word in failed["reservoirs" if fault == "too hot" else "one substance"]


@pytest.mark.parametrize("record", ["one loop", "rests", "part", "stacked"])
@pytest.mark.parametrize("machine", ["textbook", "smooth", "four_stroke"])
def test_only_whole_loops_count(bench, machine, record):
    case = bench.case(2, machine, "white", record, per_loop=140.6)
    assert fitting.fit(Trace(**case.columns)).loops == case.loops


@pytest.mark.parametrize("seed", range(4))
def test_a_log_of_one_sample_a_step_has_its_hidden_legs(bench, seed):
    case = bench.case(seed, "agent", "exact")
    found = validated(case)
    assert found.valid and found.efficiency == pytest.approx(case.machine.efficiency, abs=1e-7)
    assert found.efficiency_stderr > 1e-6 and any("No sample lies on leg" in note for note in found.fit.notes)


def test_corners_alone_give_the_work_of_the_legs_that_they_name():
    found = fitting.validate(sampled(otto_loop(1.4), [1] * 4), gas="air")
    assert (found.fit.work, found.efficiency) == pytest.approx((375 * (5**0.4 - 1), 1 - 5**-0.4))


def test_heat_that_changes_sign_inside_a_leg():
    legs = loop_through(["isochoric", "linear", "isobaric"], [(1e-3, 1e5), (1e-3, 2e5), (2e-3, 1e5)])
    assert fitting.validate(sampled(legs, [7] * 3), gas="monatomic").efficiency == pytest.approx(
        16 / 97, abs=1e-6
    )


def test_the_error_of_an_exact_trace_does_not_move_with_round_off():
    trace = sampled(otto_loop(1.4), [25] * 4)
    errors = [
        fitting.validate(replace(trace, P=trace.P * (1 + x)), gas="air").efficiency_stderr for x in (0, 4e-16)
    ]
    assert errors[0] == pytest.approx(errors[1], rel=1e-6)


def test_a_fault_in_the_last_part_of_a_loop_is_found(bench):
    rows = bench.textbook(np.random.default_rng(0)).at(np.arange(250) / 100.3)
    rows[2, 225:] *= 1.01
    assert [check.passed for check in fitting.validate(Trace(*rows)).checks][:2] == [True, False]


def test_a_peak_between_samples_is_too_hot():
    trace = sampled(otto_loop(1.4), [12] * 4)
    kept, hottest = np.arange(49) != 24, trace.T.max()
    unseen = Trace(trace.V[kept], trace.P[kept], trace.T[kept])
    assert [fitting.validate(unseen, gas="air", T_h=x * hottest).valid for x in (1, 0.99)] == [True, False]


def test_a_jump_of_the_clock_and_a_rest_are_no_part_of_the_period(bench):
    machine, ticks = bench.smooth(np.random.default_rng(0)), np.arange(700)
    jumped = Trace(*machine.at(ticks / 200), time=ticks / 400 + 30 * (ticks > 333))
    ticks = np.arange(2000)
    rested = Trace(*machine.at((ticks - 900).clip(0, 270) / 200), time=ticks / 400)
    assert [fitting.fit(each).indicator.frequency for each in (jumped, rested)] == pytest.approx(
        [2, 2], rel=0.01
    )


def test_two_runs_are_two_legs_and_no_loop():
    V = np.tile(np.linspace(50e-6, 15e-6, 8), 2)
    fit = fitting.fit(Trace(V, np.repeat([5, 5.4], 8) / V))
    assert (fit.loops, [(leg.process, leg.start) for leg in fit.legs]) == (
        0,
        [("isothermal", 0), ("isothermal", 8)],
    )
    assert fit.work == pytest.approx(10.4 * np.log(0.3))


def test_a_four_stroke_engine_has_no_one_gas_and_a_part_of_its_cycle_has_exponents(bench):
    V, P = bench.four_stroke(np.random.default_rng(0)).at(np.arange(720) / 720)
    whole = fitting.validate(Trace(V, P, np.maximum(320, 320 * P * V / (P[180] * V[180]))))
    assert (whole.valid, whole.fit.gas, whole.efficiency) == (True, None, None)
    part = fitting.fit(Trace(V[30:490], P[30:490])).indicator
    assert (part.loops, part.four_stroke.exponents["compression"].value) == (0, pytest.approx(1.3))


def test_spikes_below_zero_do_not_make_a_gauge_pressure(bench):
    V, P = bench.four_stroke(np.random.default_rng(0)).at(np.arange(720) / 720)
    P += 8e3 * np.random.default_rng(0).standard_normal(720)
    P[[2, 600]] = -1.2e5
    fit = fitting.fit(Trace(V, P))
    assert fit.indicator.four_stroke.exponents["compression"].value == pytest.approx(1.3, abs=0.02)
    assert not any("gauge" in note for note in fit.notes)


def test_a_real_fluid_that_is_not_on_the_list_is_not_called_invalid():
    V = np.geomspace(4e-3, 4e-4, 60)
    V, T = (
        np.concatenate([V, V[::-1], V[:1]]),
        np.concatenate([np.linspace(400, 500, 60), np.linspace(600, 420, 60), [400]]),
    )
    P = R * T / (V - 2.7e-5) - 0.4 * (1 + 0.7 * (1 - (T / 304) ** 0.5)) ** 2 / (V**2 + 5.4e-5 * V - 2.7e-5**2)
    found = fitting.validate(Trace(V, P, T))
    assert (found.valid, found.fit.gas, found.checks[1].passed) == (True, None, None)


def test_the_error_bar_allows_for_a_leg_of_one_step_that_may_be_a_corner():
    r, rise, cut_off = 14, 1.4, 2
    squeeze, burn, push = np.linspace(r, 1, 8), np.linspace(1, cut_off, 12), np.linspace(cut_off, r, 16)[1:]
    top = rise * r**1.4
    V = np.concatenate([squeeze, burn, push, [r]])
    P = np.concatenate([(r / squeeze) ** 1.4, top + 0 * burn, top * (cut_off / push) ** 1.4, [1]])
    scatter = 1 + 1e-3 * np.random.default_rng(0).standard_normal((2, len(V)))
    found = fitting.validate(Trace(1e-4 * V * scatter[0], 1e5 * P * scatter[1]), gas="air")
    dual = 1 - r**-0.4 * (rise * cut_off**1.4 - 1) / (rise - 1 + 1.4 * rise * (cut_off - 1))
    assert abs(found.efficiency - dual) < 2.5 * found.efficiency_stderr < 0.02


@pytest.mark.parametrize("gamma", [7 / 5, 5 / 3])
def test_the_corners_of_a_carnot_loop_show_its_adiabats_with_no_gas_named(gamma):
    V = np.array([8, 4, 1.5, 3, 8])
    T = 300 * np.array([1, 1, *[(4 / 1.5) ** (gamma - 1)] * 2, 1])
    found = fitting.validate(Trace(V / 1e3, 300 * T / V))
    assert (found.cycle, found.efficiency) == ("carnot", pytest.approx(1 - T[0] / T[2], abs=1e-6))


def test_the_corners_of_several_loops_are_not_taken_for_noise():
    V, P = np.array([12, 1, 1, 2.5, 12]), 12**1.4 * np.array([12**-1.4, 1, 1.5, 1.5, 1.5 * (2.5 / 12) ** 1.4])
    V, P = (np.resize(each, 21) for each in (V / 1e4, 1e5 * P))
    found = fitting.validate(Trace(V, P, P * V / (0.05 * R)), gas="air")
    assert (found.valid, found.cycle, found.fit.loops) == (True, "dual", 4)


def test_a_peak_that_T_or_the_piston_confirms_is_no_spike():
    V = np.concatenate([np.linspace(6, 1, 16), np.linspace(1, 6, 6), [6]])
    P = np.concatenate([np.ones(16), np.full(6, 2), [1]]) * (6 / V) ** 1.4
    columns = np.array([V / 1e4, 1e5 * P, 50 * P * V])
    trace = Trace(*columns * (1 + 1e-3 * np.random.default_rng(0).standard_normal(columns.shape)))
    found = fitting.validate(trace, gas="air", T_h=1100)
    assert (found.cycle, found.valid) == ("otto", False)
    assert "at sample 16" in next(each.detail for each in found.checks if each.name == "reservoirs")
    assert fitting.validate(replace(trace, T=None), gas="air").cycle == "otto"
