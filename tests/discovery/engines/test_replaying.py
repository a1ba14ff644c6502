import math
from itertools import cycle

import numpy as np
import pytest

import discovery

NR = 8.31446261815324 / 22.4


def playing(engine, names):
    actions = cycle(engine.moves.index(name) for name in names)
    return lambda observation: next(actions)


def stirling(engine, top):
    """Runs between V_min and `top`, which it first has to reach."""

    def policy(observation):
        T, V = observation[:2]
        if T == 500:
            return engine.moves.index("hot-expansion" if V < top - 1e-9 else "cooling")
        return engine.moves.index("cold-compression" if V > 2.1e-4 else "hot-expansion")

    return policy


def test_only_the_closed_loop_is_scored():
    engine = discovery.engine("stirling")
    loop = discovery.replay(engine, stirling(engine, 6e-4))
    assert [leg.process for leg in loop.legs] == ["isothermal", "isochoric"] * 2
    assert loop.legs[0].start == pytest.approx((300, 6e-4))
    assert len(loop.moves) == 17
    assert loop.work == pytest.approx(NR * 200 * math.log(3))
    assert loop.efficiency == pytest.approx(200 * math.log(3) / (500 * math.log(3) + 300))


@pytest.mark.parametrize("names", [["heating"], ["insulated-compression", "insulated-expansion"]])
def test_a_policy_that_takes_in_no_heat_round_its_loop_has_none(names):
    engine = discovery.engine("carnot")
    assert discovery.replay(engine, playing(engine, names)) is None


def test_an_episode_that_ends_first_has_no_loop():
    engine = discovery.engine("stirling", steps=31)
    assert discovery.replay(engine, stirling(engine, 1e-3)) is None


def test_with_a_budget_only_whole_returns_to_the_start_count():
    engine = discovery.engine("budget-carnot", Q_budget=1000)  # enough for two loops and a part
    assert discovery.replay(engine, stirling(engine, 1e-3)).work == pytest.approx(2 * NR * 200 * math.log(5))


@pytest.mark.parametrize("name", ["carnot", "heat-loss", "otto"])
def test_the_trace_is_one_closed_loop_with_every_corner_and_enough_samples(name):
    loop = discovery.optimum(name).loop
    trace = loop.trace
    corners = [np.flatnonzero((trace.T == leg.start[0]) & (trace.V == leg.start[1])) for leg in loop.legs]
    assert corners[0].tolist() == [0, len(trace) - 1]
    assert np.diff([*np.concatenate([[0], *corners[1:]]), len(trace) - 1]).min() >= 40
    assert trace.P * trace.V == pytest.approx(NR * trace.T)
    assert np.trapezoid(trace.P, trace.V) == pytest.approx(loop.work, rel=1e-3)
    assert trace.to_csv().startswith("V (m^3),P (Pa),T (K)\n")


def test_noise_reaches_the_trace_but_not_the_score():
    clean, noisy = (discovery.engine("stirling", noise=noise) for noise in (0, 0.01))
    true, first, again = (
        discovery.replay(each, stirling(each, 1e-3), seed=5) for each in (clean, noisy, noisy)
    )
    assert first.efficiency == true.efficiency
    assert np.std(first.trace.P / true.trace.P) == pytest.approx(0.01, rel=0.15)
    assert first.trace.to_csv() == again.trace.to_csv()
