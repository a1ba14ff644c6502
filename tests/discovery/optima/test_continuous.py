import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import cycles
import discovery
from cycles.errors import InputError
from discovery.engines import MOVES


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
    assert "efficiency = 0.4 = 1 - T_c/T_h" in str(best)
    whole = cycles.named("carnot", **dict(best.cycle.values))
    assert best.work == pytest.approx(whole.evaluate().work)


@pytest.mark.parametrize("name", ["stirling", "otto"])
def test_an_exact_stepped_cycle_stays_as_it_is(name):
    best = discovery.optimum(name, continuous=True)
    assert best.cycle.name == name
    assert best.efficiency == pytest.approx(discovery.optimum(name).efficiency, abs=1e-12)


def test_a_loss_law_of_ones_own():
    best = discovery.optimum("carnot", loss="c*(T - T_c)", c=1000, dV=2e-4, continuous=True)
    assert best.efficiency == pytest.approx(0.3481773, abs=1e-7)
    assert (best.legs[0].end[1], best.legs[3].end[1]) == pytest.approx((0.34894e-3, 0.61433e-3), abs=1e-8)


@pytest.mark.parametrize("T_h", [301, 300.1])
def test_carnot_is_found_however_short_its_adiabats(T_h):
    best = discovery.optimum("carnot", T_h=T_h, continuous=True)
    assert (best.cycle.name, best.efficiency) == ("carnot", pytest.approx(1 - 300 / T_h, rel=1e-8))


def test_the_best_refrigerator_is_carnots_reversed():
    assert discovery.optimum("carnot", goal="cop_cooling", continuous=True).score == pytest.approx(1.5)


def test_a_sawtooth_is_taken_to_its_limit():
    """The stepped optima close in on it in proportion to the step."""
    settings = {"moves": "insulated-expansion, cold-compression, heating", "K": 0.2, "T_h": 700}
    limit = discovery.optimum("carnot", continuous=True, **settings)
    coarse, fine = (discovery.optimum("carnot", dV=dV, **settings).efficiency for dV in (4e-6, 2e-6))
    assert limit.efficiency == pytest.approx(2 * fine - coarse, abs=1e-5)
    assert limit.cycle is None and "ever more legs" in str(limit)


@pytest.mark.parametrize("moves", ["heating, cold-compression", "heating, cooling"])
def test_a_loop_that_shrinks_to_nothing_gives_its_limit_and_no_work(moves):
    best = discovery.optimum(
        "carnot", moves=f"insulated-compression, insulated-expansion, {moves}", T_h=700, continuous=True
    )
    assert (best.efficiency, best.work, best.cycle) == (pytest.approx(4 / 7, abs=1e-9), 0, None)
    assert "shrinks to nothing" in str(best)


@pytest.mark.parametrize(("T_h", "gamma"), [(1500, 5 / 3), (900, 5 / 3), (500, 5 / 3), (700, 1.4)])
def test_braytons_loop_tends_to_the_efficiency_of_its_longest_adiabat(T_h, gamma):
    """No isochore closes this loop, and as it thins the least gap in it would pass for work."""
    moves = "insulated-compression, insulated-expansion, isobaric-expansion, isobaric-compression"
    best = discovery.optimum("carnot", moves=moves, T_h=T_h, gamma=gamma, continuous=True)
    expected = 1 - max(5 ** (1 - gamma), 300 / T_h)
    assert (best.efficiency, best.work) == (pytest.approx(expected, abs=1e-7), 0)


@pytest.mark.parametrize("settings", [{"K": 0.4}, {"gas": "argon:van-der-waals", "n": 2}])
def test_strokes_that_cannot_close_a_loop_are_told_what_they_lack(settings):
    moves = "insulated-compression, insulated-expansion, isobaric-expansion, isobaric-compression"
    with pytest.raises(InputError, match="such as cooling"):
        discovery.optimum("carnot", moves=moves, dV=2e-4, **settings)


def test_a_piston_that_turns_back_is_refined_too():
    best = discovery.optimum("otto", K=0.7, continuous=True)
    assert best.efficiency > discovery.optimum("otto", K=0.7, dV=1e-5).efficiency > 0.3666


def test_a_lossy_piston_that_shuttles_stands_in_for_cooling():
    moves = "insulated-compression, insulated-expansion, hot-expansion"
    shuttling, cooled = (
        discovery.optimum("heat-loss", moves=x, continuous=True) for x in (moves, f"{moves}, cooling")
    )
    assert shuttling.efficiency == pytest.approx(cooled.efficiency) and "to and fro" in str(shuttling)


@settings(max_examples=8)
@given(
    st.sets(st.sampled_from(list(MOVES)[2:]), max_size=4),
    st.just(0) | st.floats(0.05, 0.9),
    st.floats(305, 1500),
    st.sampled_from(["efficiency", "efficiency", "cop_cooling"]),
    st.integers(3, 20),
)
def test_no_engine_has_a_stepped_loop_above_its_limit(dropped, K, T_h, goal, parts):
    moves = [move for move in MOVES if move not in dropped]
    engine = discovery.engine("carnot", moves=moves, K=K, T_h=T_h, goal=goal, dV=8e-4 / parts)
    try:
        stepped = discovery.optimum(engine).score
    except InputError:
        reject()
    assert (
        stepped - 1e-9 <= discovery.optimum(engine, continuous=True).score <= engine.carnot_bound * (1 + 1e-9)
    )


@settings(max_examples=6)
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


@pytest.mark.parametrize("rejection", ["isobaric-compression", "cooling"])
def test_a_shrinking_loop_stays_within_its_longest_adiabat(rejection):
    moves = ["insulated-compression", "insulated-expansion", "isobaric-expansion", rejection]
    best = discovery.optimum("carnot", moves=moves, T_h=1200, gamma=1.4, dV=1e-4, continuous=True)
    assert best.efficiency == pytest.approx(1 - 5**-0.4, abs=2e-7)
    assert len(best.legs) == 4
    assert best.trace.T.max() < 1200.001
