"""Tables that were typed by hand, and loops of a dozen samples. The gas is 0.02 mol of air."""

import numpy as np
import pytest

import fitting
from cycles import Trace

NR = 0.02 * 8.31446261815324
CORNERS = {  # V in m^3 and T in K. T is a power of V from each to the next, or V is constant.
    "otto": [(5e-4, 300), (1e-4, 300 * 5**0.4), (1e-4, 1200), (5e-4, 1200 / 5**0.4)],
    "stirling": [(5e-4, 300), (2e-4, 300), (2e-4, 500), (5e-4, 500)],
    "brayton": [
        (5e-4, 300),
        (5e-4 / 4 ** (5 / 7), 300 * 4 ** (2 / 7)),
        (3.75e-4, 900),
        (15e-4 / 4 ** (2 / 7), 900 / 4 ** (2 / 7)),
    ],
}


def states(name, turns):
    """V, P and T after so many turns of the loop."""
    corners, (leg, share) = np.array(CORNERS[name] * 2), np.divmod(turns % 1 * 4, 1)
    (V_0, T_0), (V_1, T_1) = corners[leg.astype(int)].T, corners[leg.astype(int) + 1].T
    V = V_0 + (V_1 - V_0) * share
    share = np.divide(np.log(V / V_0), np.log(V_1 / V_0), out=share, where=V_0 != V_1)
    T = T_0 * (T_1 / T_0) ** share
    return V, NR * T / V, T


def work(name):
    V, P, _ = states(name, np.linspace(0, 1, 40001))
    return np.trapezoid(P, V)


def noisy(name, per_loop, loops, seed):
    """V and P, with noise of 0.5 % of their ranges."""
    V, P, _ = states(name, np.arange(int(per_loop * loops) + 1) / per_loop + 0.173 * seed)
    random = np.random.default_rng(seed)
    return Trace(*(x + 0.005 * np.ptp(x) * random.normal(size=len(x)) for x in (V, P)))


@pytest.mark.parametrize("columns", [2, 3])
@pytest.mark.parametrize("rows", [4, 8, 12])
@pytest.mark.parametrize("name", CORNERS)
def test_a_table_typed_to_one_decimal_is_its_cycle(name, rows, columns):
    V, P, T = states(name, np.arange(rows + 1) / rows)
    table = [("V (mL)", V * 1e6), ("P (kPa)", P / 1e3), ("T (degC)", T - 273.15)][:columns]
    found = fitting.validate({header: values.round(1) for header, values in table}, gas="air")
    assert (found.valid, found.cycle) == (True, name)
    assert found.fit.work == pytest.approx(work(name), rel=1e-3)


@pytest.mark.parametrize(("name", "seed"), [("stirling", 1), ("stirling", 5), ("brayton", 8)])
def test_the_corners_of_a_sparse_loop_are_not_taken_for_noise(name, seed):
    found = fitting.validate(noisy(name, 16, 2, seed), gas="air")
    assert found.cycle == name and found.fit.work == pytest.approx(work(name), rel=0.03)


@pytest.mark.parametrize("seed", range(4))
def test_no_leg_is_inferred_far_beyond_the_samples(seed):
    trace = noisy("otto", 11.7, 12.4, seed)
    found = fitting.fit(trace, gas="air")
    assert max(P for leg in found.legs for _, P in leg.ends) < 1.2 * trace.P.max()
    assert found.work == pytest.approx(work("otto"), rel=0.1)


@pytest.mark.parametrize("name", CORNERS)
@pytest.mark.parametrize("seed", range(3))
def test_sparse_loops_on_a_free_clock_are_pooled(name, seed):
    trace = noisy(name, 7.3, 12.4, seed)
    found = fitting.validate(trace, gas="air")
    assert (found.valid, found.cycle, found.fit.loops) == (True, name, 12)
    assert abs(found.fit.work - work(name)) < 3 * found.fit.work_stderr < 0.1 * work(name)
    assert all(leg.start in found.fit.loop and leg.stop in found.fit.loop for leg in found.fit.legs)


@pytest.mark.parametrize("name", CORNERS)
@pytest.mark.parametrize("seed", range(3))
def test_on_a_locked_clock_the_error_of_the_work_covers_the_unseen_corners(name, seed):
    found = fitting.fit(noisy(name, 7, 12.4, seed), gas="air")
    assert abs(found.work - work(name)) < 3 * found.work_stderr
    assert "order of their phase" not in " ".join(found.notes)


@pytest.mark.parametrize("name", CORNERS)
@pytest.mark.parametrize("per_loop", [18.6, 21.1, 22.9, 23.4])
def test_an_exact_sparse_trace_obeys_its_gas(name, per_loop):
    for start in (0.05, 0.31, 0.62):
        found = fitting.validate(Trace(*states(name, start + np.arange(80) / per_loop)), gas="air")
        assert found.valid and found.fit.work == pytest.approx(work(name), rel=1e-4)


def test_corners_that_do_not_close_are_told_how_to():
    V, P = [1e-3, 1e-3, 3e-3, 3e-3], [1e5, 2e5, 2e5, 1e5]
    assert "repeat the first row" in str(fitting.validate(Trace(V, P)))
    assert fitting.validate(Trace(V + V[:1], P + P[:1])).fit.work == pytest.approx(200)


def test_a_gauge_pressure_that_only_touches_zero_is_noted():
    trace = noisy("stirling", 100, 3, 0)
    assert any("P_offset=1atm" in note for note in fitting.fit(Trace(trace.V, trace.P - 1e5)).notes)


def test_carnots_efficiency_from_noisy_temperatures_has_few_digits():
    V, P, T = states("stirling", np.arange(101) / 100)
    found = fitting.validate(Trace(V, P, T + np.random.default_rng(0).normal(0, 0.5, len(T))))
    assert found.efficiency is None and f"Carnot's efficiency = {found.carnot:.4g}\n" in str(found)


def test_a_series_through_eight_samples_claims_no_precision():
    found = fitting.validate(noisy("brayton", 7.3, 12.4, 500), gas="air")
    assert abs(found.efficiency - (1 - 4 ** (-2 / 7))) < 5 * found.efficiency_stderr


@pytest.mark.parametrize("per_loop", [6.37, 9.7, 17.7])
@pytest.mark.parametrize("start", [0.03, 0.3, 0.7])
def test_the_frequency_of_many_sparse_loops(per_loop, start):
    turns = np.arange(int(200 * per_loop)) / per_loop
    found = fitting.fit(Trace(*states("otto", start + turns), time=turns / 2), gas="air")
    assert found.indicator.frequency == pytest.approx(2, rel=1e-3)


@pytest.mark.parametrize("per_loop", [12, 16])
def test_a_warming_machine_on_a_locked_clock_is_not_pooled(per_loop):
    angle = 2 * np.pi * (0.25 + np.arange(40 * per_loop + 1) / per_loop)
    P = (1.4e5 + 4e4 * np.cos(angle + 2.6)) * np.linspace(0.96, 1.04, len(angle))
    found = fitting.fit(Trace(1e-4 + 2.5e-5 * np.cos(angle), P))
    assert found.work == pytest.approx(np.pi * np.sin(2.6), rel=0.01)
    assert found.legs[0].ends[0] == pytest.approx(found.legs[0].ends[1])


@pytest.mark.parametrize(("name", "per_loop"), [("brayton", 13.4), ("otto", 20)])
@pytest.mark.parametrize("place", range(100, 113, 3))
def test_a_spike_among_sparse_loops_is_left_out(name, per_loop, place):
    rows = np.array(states(name, 0.13 + np.arange(int(40 * per_loop)) / per_loop))
    rows *= 1 + 1e-3 * np.random.default_rng(place).normal(size=rows.shape)
    rows[1, place] *= 1.8
    found = fitting.validate(Trace(*rows), gas="air")
    assert found.valid and f"spikes: sample {place}." in " ".join(found.fit.notes)


@pytest.mark.parametrize("start", [0.1, 0.35, 0.6, 0.85])
def test_a_fitted_amount_is_no_fault_but_a_wrong_given_one_is(start):
    V, P, T = states("brayton", start + np.arange(33) / 9.7)
    warming = np.linspace(0.96, 1.04, len(V))
    trace = Trace(V, P * warming, T * warming)
    assert fitting.validate(trace, gas="air").valid
    assert not fitting.validate(trace, gas="air", n=0.03).valid
