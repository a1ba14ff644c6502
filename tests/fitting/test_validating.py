import json
from dataclasses import replace

import numpy as np
import pytest

import cycles
import fitting
from cycles.errors import InputError
from cycles.trace import Trace

GAS = {"n": 0.04, "gamma": 1.4}
OTTO = cycles.named("otto", T_c=300, T_h=1800, r=6, V_max=1e-3, **GAS).trace(40)
OTTO_EFFICIENCY = 1 - 6**-0.4


def from_corners(*corners):
    """A closed loop of 0.04 mol through (litres, kelvin), joined by polytropes."""
    ends = zip(corners, np.roll(corners, -1, axis=0), strict=True)
    V, T = np.vstack([*(np.geomspace(a, b, 30, endpoint=False) for a, b in ends), corners[0]]).T
    return Trace(V / 1e3, 0.04 * 8.314462618 * T / V * 1e3, T)


def altered(trace, start=0, noise=0.0, with_T=True):
    columns = np.array([trace.V, trace.P, trace.T])[: 2 + with_T, :-1]
    scatter = 1 + noise * np.random.default_rng(start).standard_normal(columns.shape)
    return Trace(*(np.roll(columns, -start, axis=1) * scatter))


def verdicts(validation):
    return {check.name: check.passed for check in validation.checks}


@pytest.mark.parametrize("start", [0, 2, 57, 119])
def test_a_clean_loop_is_named_wherever_it_starts_and_matches_its_formula(start):
    found = fitting.validate(altered(OTTO, start), T_c="26.85 °C", T_h=1800)
    assert (found.cycle, set(verdicts(found).values())) == ("otto", {True})
    assert (found.efficiency, found.theory, found.carnot) == pytest.approx((OTTO_EFFICIENCY,) * 2 + (5 / 6,))


@pytest.mark.parametrize("with_T", [True, False])
def test_noise_widens_the_tolerances_and_fails_nothing(with_T):
    found = fitting.validate(altered(OTTO, 57, 0.003, with_T), gas="diatomic", T_c=300, T_h=1800)
    assert (found.valid, found.cycle, verdicts(found)["formula"]) == (True, "otto", True)
    assert abs(found.efficiency - OTTO_EFFICIENCY) < 3 * found.efficiency_stderr < 0.01


def test_carnot_but_for_two_tiny_legs():
    ratio = (495 / 300) ** 2.5
    trace = from_corners(
        (8, 300), (4, 300), (4 / ratio, 495), (4 / ratio, 500), (8 / ratio, 500), (8, 500 / 1.65)
    )
    found = fitting.validate(trace, gas="diatomic")
    assert (found.valid, found.cycle) == (True, "carnot")
    assert len(found.full_account().blocks) > len(found.account().blocks)
    assert "Carnot cycle but for two tiny isochoric legs (3 and 6)" in str(found)


def test_a_refrigerator_gets_its_coefficient_of_performance():
    ratio = (298 / 273) ** 2.5
    trace = from_corners((2, 273), (4, 273), (4 / ratio, 298), (2 / ratio, 298))
    found = fitting.validate(trace, gas="diatomic", T_c=278, T_h=293)
    assert (found.valid, found.cycle, found.cop_cooling) == (True, "reversed-carnot", pytest.approx(10.92))


def test_an_open_path_fails_closure():
    found = fitting.validate(Trace(OTTO.V[:100], OTTO.P[:100], OTTO.T[:100]))
    assert (found.valid, found.cycle, found.efficiency, verdicts(found)["closure"]) == (
        False,
        None,
        None,
        False,
    )


def test_a_wrong_thermometer_fails_the_equation_of_state():
    T = OTTO.T * np.where((np.arange(161) > 90) & (np.arange(161) < 110), 0.97, 1)
    found = fitting.validate(replace(OTTO, T=T), gas="diatomic", n=0.04)
    assert [verdicts(found)[name] for name in ("one substance", "first law", "second law")] == [False] * 3
    assert str(found).startswith("Not valid: failed one substance, first law, second law")


def test_reservoirs_too_close_fail_the_limits_and_the_carnot_bound():
    found = fitting.validate(OTTO, T_c=300, T_h=600)
    assert (verdicts(found)["reservoirs"], verdicts(found)["Carnot bound"]) == (False, False)
    assert "1200 K above T_h at sample 80" in str(found)


def test_a_fault_in_another_loop_than_the_fitted_one_is_found():
    V, P, T = (np.tile(column[:-1], 5) for column in (OTTO.V, OTTO.P, OTTO.T))
    T[660:700] *= 1.01
    assert verdicts(fitting.validate(Trace(V, P, T), n=0.04, gamma=1.4))["one substance"] is False


def test_checks_that_the_data_cannot_support_are_not_passed():
    stirling = altered(from_corners((2, 300), (1, 300), (1, 500), (2, 500)), with_T=False)
    found = fitting.validate(stirling)
    as_json = json.loads(json.dumps(found.to_json(), allow_nan=False))
    assert (as_json["cycle"], as_json["efficiency"], as_json["theory"]["value"]) == ("stirling", None, None)
    assert "gamma" in as_json["theory"]["formula"]
    assert [check["name"] for check in as_json["checks"]] == ["closure"]
    assert len(as_json["unchecked"]) == 5
    assert "as far as 1 of 6 checks" in str(found)


def test_a_fit_is_taken_as_it_is_and_drawn():
    fit = fitting.fit(OTTO)
    pv, ts = fitting.validate(fit).figure().axes
    assert "1–2 adiabatic" in [text.get_text() for text in pv.get_legend().get_texts()]
    assert max(max(line.get_ydata()) for line in ts.lines) == pytest.approx(1800)
    with pytest.raises(InputError, match="already"):
        fitting.validate(fit, gamma=1.3)


@pytest.mark.parametrize("reservoirs", [{"T_c": 500, "T_h": 300}, {"T_c": -1}, {"T_h": "3 bar"}])
def test_impossible_reservoirs_are_refused(reservoirs):
    with pytest.raises(InputError, match=r"T_[ch]"):
        fitting.validate(OTTO, **reservoirs)


@pytest.mark.parametrize("seed", range(8))
def test_a_sensor_too_coarse_for_the_low_pressures_does_not_fail_closure(seed):
    chance = np.random.default_rng(seed)
    columns = np.roll(np.array([OTTO.V, OTTO.P, OTTO.T])[:, :-1], 8, axis=1)
    noise = 0.003 * np.ptp(columns, axis=1)[:, None] * chance.standard_normal(columns.shape)
    assert fitting.validate(Trace(*columns + noise)).checks[0].passed


@pytest.mark.parametrize("digits", [3, 4, 5])
def test_rounded_digits_do_not_make_an_ideal_gas_real(digits):
    otto = cycles.named("otto", T_c=300, T_h=1700, r=7, V_max=1e-3, **GAS).trace(78)
    columns = [[float(f"{x:.{digits}g}") for x in column] for column in (otto.V, otto.P, otto.T)]
    result = fitting.validate(Trace(*columns))
    assert (result.fit.gas.substance.name, result.cycle, result.valid) == ("ideal", "otto", True)


@pytest.mark.parametrize("start", [1, 2, 3, 100, 101, 102, 198, 199])
def test_a_record_that_starts_beside_a_cusp_closes(start):
    carnot = cycles.named("carnot", T_c=300, T_h=420, V_min=1.5e-4, V_max=1e-3, **GAS).trace(50)
    result = fitting.validate(altered(carnot, start))
    assert (result.cycle, result.valid, len(result.fit.loop)) == ("carnot", True, 200)


def test_a_real_fluid_has_its_mass_fitted():
    otto = cycles.named("otto", gas="argon", n=0.04, T_c=300, T_h=1500, r=4, V_max=1e-3)
    found = fitting.validate(otto.trace(12), gas="argon")
    assert (found.valid, found.cycle, found.efficiency) == (True, "otto", pytest.approx(otto.value()))
    assert found.fit.parameters["mass"].value == pytest.approx(0.04 * 0.039948)
