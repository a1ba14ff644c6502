"""Finite time, against closed forms and against values from collocation that was told the order of legs."""

import json
import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import discovery

K = 2 / (1 + math.sqrt(2)) ** 2  # W/K: the two conductances together
CURZON_AHLBORN = K * (math.sqrt(500) - math.sqrt(300)) ** 2
BYPASS = {"bypass": "0.02*(T_h - T_c)"}
NR = 8.31446261815324 / 22.4


def limit(name="endoreversible", **settings):
    best = discovery.optimum(name, continuous=True, **settings)
    json.dumps(best.to_json(), allow_nan=False)
    assert best.loop.score - 1e-12 <= best.score <= best.upper_bound
    return best


@pytest.mark.parametrize(
    ("settings", "power", "efficiency"),
    [
        ({}, CURZON_AHLBORN, 1 - math.sqrt(0.6)),
        ({"q_hot": "1e5*(1/T - 1/T_h)", "q_cold": "2e5*(1/T - 1/T_c)"}, 5.4838748, 0.21806511),
        ({"q_hot": "1e-8*(T_h**4 - T**4)"}, 18.088879, 0.23025711),
        (BYPASS, CURZON_AHLBORN, 0.20427495),
        ({"q_cold": "none"}, (math.sqrt(500) - math.sqrt(300)) ** 2, 1 - math.sqrt(0.6)),
    ],
)
def test_the_closed_forms(settings, power, efficiency):
    best = limit(**settings)
    assert (best.power, best.efficiency) == pytest.approx((power, efficiency), rel=1e-7)
    assert power < best.upper_bound < power * (1 + 1e-5)
    assert [leg.process for leg in best.legs] == ["isothermal", "adiabatic"] * 2


def test_the_greatest_efficiency_of_a_leaky_engine():
    assert limit(goal="efficiency", **BYPASS).score == pytest.approx(0.27063449, rel=1e-7)


def test_with_no_leak_carnots_efficiency_takes_for_ever():
    best = limit(goal="efficiency")
    assert (best.score, best.period) == (pytest.approx(0.4), None)
    assert "without end" in str(best)


def test_the_two_level_loop_shrinks_onto_two_gaps():
    best = limit("two-level")
    assert (best.power, best.efficiency, best.work) == pytest.approx((0.0092884339, 0.29633077, 0), rel=1e-7)
    assert [leg.end[1] for leg in best.legs[:2]] == pytest.approx([2.0327398, 1.4303765], rel=1e-6)
    assert len(best.loop.legs) == 4 and "To E" in str(best)


@pytest.mark.parametrize(
    ("settings", "power", "efficiency"),
    [({"max_speed": "0.5 L/s"}, 8.306, 0.2078), ({"friction": "1e7*speed**2"}, 7.7885, 0.19939)],
)
def test_a_slow_piston_has_no_adiabats_and_a_close_bound(settings, power, efficiency):
    best = limit(**settings)
    assert (best.power, best.efficiency) == pytest.approx((power, efficiency), rel=5e-4)
    assert power < best.upper_bound < 1.02 * power
    assert not any(leg.process == "adiabatic" for leg in best.legs)


def test_the_refined_loop_can_really_be_driven():
    """Its piston and its contacts, played twice through dU/dt = q - P dV/dt, give its power."""
    best = limit(max_speed="0.5 L/s")
    T = best.legs[0].start[0]
    for _ in range(2):
        work = 0.0
        for leg, (_, start, end, time) in ((x, piece) for x in best.legs for piece in x.pieces):
            speed, is_hot = (end[1] - start[1]) / time, leg.heat_in > 0

            def rates(t, y, V=start[1], speed=speed, is_hot=is_hot):
                power = NR * y[0] / (V + speed * t) * speed
                return ((500 - y[0] if is_hot else 2 * (300 - y[0])) - power) / (1.5 * NR), power

            T, work = solve_ivp(rates, (0, time), [T, work], rtol=1e-9).y[:, -1]
            assert abs(speed) < 5e-4 * (1 + 1e-3)
    assert work / best.period == pytest.approx(best.power, rel=2e-4)


def test_with_instant_contact_the_piston_alone_limits_the_power():
    best = limit("carnot", goal="power", max_speed="0.5 L/s")
    assert best.power == pytest.approx(NR * 200 / 2e-4 * 5e-4 / 2, rel=1e-3)
    assert best.upper_bound < 1.01 * best.power and best.work == 0


@pytest.mark.parametrize(("grip", "steep"), [(0, 0), (1e5, 0), (0, 4)])
def test_where_friction_alone_limits_the_power_the_lattice_finds_the_best_speed(grip, steep):
    """A thin Stirling loop at V gives (swing - grip) v - drag v^2, where the swing is n R (T_h - T_c)/2V."""

    def by_hand(V):
        return (NR * 200 / (2 * V) - grip) ** 2 / (4 * 1e7 * (1e-3 / V) ** steep)

    friction = "1e7*speed**2*(V_max/V)**steep + grip*speed"
    best = discovery.optimum("carnot", goal="power", friction=friction, grip=grip, steep=steep)
    greatest = max(by_hand(2e-4), by_hand(1e-3))
    assert best.certified and 0.91 * greatest < best.power < greatest
    assert best.power == pytest.approx(by_hand((best.trace.V.min() + best.trace.V.max()) / 2), rel=0.015)


def test_against_a_bypass_a_second_is_worth_the_work_that_its_heat_would_give():
    """With instant contact, friction costs drag v and the bypass efficiency times bypass/v for each m^3."""
    best = discovery.optimum("carnot", friction="1e7*speed**2", bypass=10)
    speed = abs(np.diff(best.trace.V)).sum() / best.period
    assert speed == pytest.approx(math.sqrt(best.efficiency * 10 / 1e7), rel=0.06)


@pytest.mark.parametrize(("T_c", "T_h", "leak"), [(300, 500, 4), (280, 300, 4), (280, 300, 20)])
def test_a_leaky_refrigerator_against_a_scan_of_its_two_temperatures(T_c, T_h, leak):
    """Between close reservoirs, the gas goes much further beyond them than they are apart."""
    hot, cold = np.meshgrid(T_h + np.geomspace(1, 140, 1400), T_c - np.geomspace(1, 70, 1400))
    time = hot / (hot - T_h) + cold / (2 * (T_c - cold))
    expected = ((cold - leak * time) / (hot - cold)).max()
    best = limit(goal="cop_cooling", T_c=T_c, T_h=T_h, bypass=leak)
    assert best.cop_cooling == pytest.approx(expected, rel=1e-5)
    assert best.loop.score > 0.99 * expected


def test_the_whole_front():
    front = discovery.optimum("endoreversible", front=True, continuous=True).front
    e, power = np.transpose([(loop.efficiency, loop.power) for loop in front])
    assert power == pytest.approx(K * e * (500 - 300 / (1 - e)), rel=1e-7)
    assert abs(e - 0.3).min() < 1e-8 and e.min() < 0.02 and e.max() > 0.38


def test_a_leaky_engines_front_turns_back():
    best = discovery.optimum("endoreversible", front=True, **BYPASS)
    e, power = best.figure().axes[1].lines[0].get_data()
    assert 0 < np.argmax(e) < np.argmax(power) < len(e) - 1
    assert (max(e), max(power)) == pytest.approx((0.27063449, CURZON_AHLBORN), rel=5e-3)
    assert best.certified and discovery.verify(best.certificate)


@pytest.mark.parametrize("bypass", [0, 1e-3])
def test_a_nearly_reversible_loop_stays_below_carnot_as_it_shrinks(bypass):
    assert 0.39 < limit(goal="efficiency", max_speed=5e-4, bypass=bypass, dV=1e-4).score < 0.4 + 1e-9


@pytest.fixture
def warming_gas(tmp_path):
    """An engine whose C_v rises with T, so that no lattice fits its adiabats."""
    path = tmp_path / "warming.toml"
    path.write_text(
        'goal = "power"\nq_hot = "T_h - T"\nq_cold = "2*(T_c - T)"\nbypass = "leak"\n[values]\nleak = 1\n'
        '[substance]\nhelmholtz = "-n*R*T*(log(V/n) + 1.5*log(T)) - 1e-3*n*T**2"\n'
    )
    return path


def test_an_engine_leaves_its_start_whatever_its_adiabats(warming_gas):
    lossy = discovery.optimum("endoreversible", loss="c*(T - T_c)", c=50)
    for best in (lossy, discovery.optimum(warming_gas)):
        assert best.certified
        assert 0.99 * CURZON_AHLBORN < best.power < CURZON_AHLBORN


def test_a_refrigerator_passes_its_reservoirs_whatever_its_adiabats(warming_gas):
    hot, cold = np.meshgrid(np.linspace(321, 360, 500), np.linspace(240, 269, 500))
    period = hot / (hot - 320) + cold / (2 * (270 - cold))  # of two isotherms, for each J/K of entropy
    two_isotherms = ((cold - period) / (hot - cold)).max()
    settings = {"goal": "cop_cooling", "T_h": 320, "T_c": 270}
    assert limit(warming_gas, **settings).score == pytest.approx(two_isotherms, rel=1e-5)
    lossy = discovery.optimum("endoreversible", loss="c*(T - T_c)", c=50, **settings, **BYPASS)
    assert 0.95 * two_isotherms < lossy.score < two_isotherms
