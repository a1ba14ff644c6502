"""No loop that can be run is above the bound, on engines that its grid could misjudge."""

import json

import pytest

import discovery
from discovery.optima.timed import bounds

NARROW = "(1 + 30*exp(-((V - 4.567e-4)/1e-6)**2))"
CURZON_AHLBORN = 2 / (1 + 2**0.5) ** 2 * (500**0.5 - 300**0.5) ** 2


def bound_of(engine, score):
    """Before it is compared with any loop."""
    return min(bound.value for bound in bounds._finite_time_bounds(engine, score))


def test_a_quick_piston_can_cool_the_gas_through_its_loss():
    best = discovery.optimum("endoreversible", loss="1000*(T - T_c)", max_speed="50 L/s")
    assert CURZON_AHLBORN < best.power < bound_of(best.engine, best.power)


def test_a_narrow_peak_of_conductance_is_found():
    """On the peak the hot conductance is 31 W/K, and an ever thinner loop stays there."""
    best = discovery.optimum("endoreversible", q_hot=f"(T_h - T)*{NARROW}", continuous=True)
    expected = 62 / (31**0.5 + 2**0.5) ** 2 * (500**0.5 - 300**0.5) ** 2
    assert best.power == pytest.approx(expected, rel=1e-6) and best.upper_bound > expected


def test_a_narrow_peak_of_speed_raises_the_pistons_bound():
    engine = discovery.engine("carnot", goal="power", max_speed=f"1e-4*{NARROW}")
    on_the_peak = 8.31446261815324 / 22.4 * 200 / 4.567e-4 * 31e-4 / 2
    assert on_the_peak < bound_of(engine, 1.0) < 1.003 * on_the_peak


def test_the_bound_is_worked_out_only_when_it_is_asked_for(monkeypatch):
    monkeypatch.setattr(bounds, "_finite_time_bounds", lambda *_: [bounds.Bound(1.0, "It missed a state.")])
    best = discovery.optimum("endoreversible", continuous=True)
    assert "_bound" not in vars(best)
    assert json.dumps(best.to_json()["upper_bound"]) == "null" and "No bound was found" in str(best)


def test_a_refrigerators_efficiency_is_w_over_q_in_as_in_a_derivation(run):
    saved = run("optimum carnot --set goal=cop_cooling --set dV=200mL --json").json()
    assert saved["cop_cooling"] == pytest.approx(1.4786997696)
    assert saved["efficiency"] == pytest.approx(saved["work"] / saved["heat_in"])
