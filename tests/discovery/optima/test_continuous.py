import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cycles
import discovery


@pytest.mark.parametrize(
    ("K", "efficiency"),
    [(0, 0.4), (0.1, 0.377680), (0.2, 0.361384), (0.3, 0.348673), (0.4, 0.338313), (0.43, 0.335539)],
)
def test_the_six_leg_row(K, efficiency):
    best = discovery.optimum("heat-loss", K=K, continuous=True)
    assert best.efficiency == pytest.approx(efficiency, abs=5e-7)
    assert best.cycle.name == ("six-leg" if K else "carnot")
    assert best.to_json()["theory"]["value"] == pytest.approx(best.efficiency, abs=1e-9)


def test_the_corners_of_the_six_leg_cycle():
    values = discovery.optimum("heat-loss", continuous=True).cycle.values
    assert (values["V_2"], values["V_5"]) == pytest.approx((3.5985e-4, 6.8459e-4), abs=1.5e-8)


def test_carnot_loses_its_isochores_and_fills_the_cylinder():
    best = discovery.optimum("carnot", continuous=True)
    assert best.to_json()["theory"]["formula"] == "1 - T_c/T_h"
    assert "efficiency = 1 - T_c/T_h" in str(best)
    whole = cycles.named("carnot", **dict(best.cycle.values))
    assert best.work == pytest.approx(whole.evaluate().work)


@pytest.mark.parametrize("name", ["stirling", "otto"])
def test_an_exact_stepped_cycle_stays_as_it_is(name):
    best = discovery.optimum(name, continuous=True)
    assert best.cycle.name == name
    assert best.efficiency == pytest.approx(discovery.optimum(name).efficiency, abs=1e-12)


def test_a_limit_that_is_no_cycle_is_named_as_such():
    sawtooth = discovery.optimum("otto", K=0.3, continuous=True)
    assert sawtooth.cycle is None and "ever more legs" in str(sawtooth)
    assert "shrinks" in str(discovery.optimum("otto", T_h=500, continuous=True))


@settings(max_examples=12)
@given(
    st.sampled_from([{}, {"gamma": 1.3}, {"gas": "argon:van-der-waals", "n": 2}]),
    st.just(0) | st.floats(0.1, 0.99),
    st.floats(330, 900),
    st.floats(1e-4, 7e-4),
)
def test_the_limit_lies_between_a_certified_loop_and_carnot(substance, K, T_h, V_min):
    engine = discovery.engine("carnot", **substance, K=K, T_h=T_h, V_min=V_min, dV=(1e-3 - V_min) / 21)
    best = discovery.optimum(engine, continuous=True)
    assert discovery.optimum(engine).efficiency - 1e-9 <= best.efficiency <= engine.carnot_efficiency + 1e-9
    assert best.cycle.value("efficiency") == pytest.approx(best.efficiency, abs=1e-7)
