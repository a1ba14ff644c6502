import numpy as np
import pytest

import cycles
from cycles import Cycle, InputError, Leg, named
from cycles.analysis.sweeps import by_formula

ENGINE = {"T_c": 300, "T_h": 500, "V_min": 2e-4, "V_max": 1e-3, "gamma": 5 / 3}


def one_by_one(cycle, name, points):
    def value(point):
        try:
            return cycle.with_values(**{name: float(point)}).solution.efficiency
        except InputError:
            return np.nan

    return [value(point) for point in points]


def test_a_sweep_broadcasts():
    r, gamma = np.linspace(2, 12, 20_000), np.array([[1.3], [1.4]])
    efficiency = named("otto").function()
    assert efficiency(r=r, gamma=gamma) == pytest.approx(1 - r ** (1 - gamma))
    assert efficiency(r=6, gamma=1.4) == pytest.approx(0.511641, abs=5e-7)


@pytest.mark.parametrize("name", ["heat-loss", "lossy-carnot"])
def test_lambert_and_kummer_terms_sweep_through_zero_and_past_the_limit(name):
    cycle, K = named(name, n=1, **ENGINE), np.array([0, 0.1, 0.4, 0.43, 0.5, 0.99, 1, 1.5, -0.1])
    assert cycle.function()(K=K) == pytest.approx(one_by_one(cycle, "K", K), nan_ok=True)


def test_a_cycle_that_does_not_exist_is_nan():
    efficiency = named("otto", T_c=300, T_h=900, gamma=1.4).function()(r=[0.5, 8, 30])
    assert efficiency == pytest.approx([np.nan, 1 - 8**-0.4, np.nan], nan_ok=True)


def test_a_sweep_follows_the_heat_as_it_changes_sign():
    legs = [
        Leg("polytropic", {"V": 2}, exponent="m"),
        Leg("isochoric", {"P": 0.2}),
        Leg("isobaric"),
        Leg("isochoric"),
    ]
    cycle, m = (
        Cycle("fan", cycles.substance("monatomic", n=1), {"P": 1, "V": 1}, legs),
        np.linspace(-1, 3, 21),
    )
    assert cycle.function()(m=m) == pytest.approx(one_by_one(cycle, "m", m))


def test_a_sweep_never_passes_two_phases_off_as_gas():
    cycle, T_c = (
        named("stirling", "carbon-dioxide:van-der-waals", n=1, T_h=500, V_min=1.3e-4, V_max=1e-3),
        np.linspace(280, 340, 13),
    )
    found = cycle.function()(T_c=T_c)
    assert np.isnan(found[0])
    assert found == pytest.approx(one_by_one(cycle, "T_c", T_c), nan_ok=True)


def test_a_sweep_without_a_closed_form():
    cycle, r = (
        named("otto", "nitrogen:redlich-kwong", n=1, T_c=300, T_h=1500, V_max=0.01),
        np.array([4.0, 8.0]),
    )
    assert cycle.function()(r=r) == pytest.approx(one_by_one(cycle, "r", r))


def test_missing_and_mistyped_symbols_are_named():
    with pytest.raises(InputError, match="needs a value for gamma"):
        named("otto").function()(r=[4, 8])
    with pytest.raises(InputError, match="Did you mean 'gamma'"):
        named("otto").function()(r=4, gama=1.4)


def test_by_formula_leaves_the_points_of_another_case_open():
    legs = [cycles.Leg("isochoric", ratio={"P": "p"}), cycles.Leg("isobaric", ratio={"V": 2})]
    legs += [cycles.Leg("isochoric"), cycles.Leg("isobaric")]
    box = cycles.Cycle("box", "monatomic", {"P": 1e5, "V": 1e-3}, legs, {"p": 2})
    assert by_formula(box, "work", p=[3, 0.5]) == pytest.approx([200, np.nan], nan_ok=True)
    assert box.function("work")(p=[3, 0.5]) == pytest.approx([200, -50])


def test_a_refrigerants_formula_serves_though_two_corners_have_one_temperature():
    pressures, plant = [6e5, 8e5], cycles.named("vapour-compression", P_min=1.4e5)
    expected = [plant.with_values(P_max=each).value("cop_cooling") for each in pressures]
    assert by_formula(plant, "cop_cooling", P_max=pressures) == pytest.approx(expected)
