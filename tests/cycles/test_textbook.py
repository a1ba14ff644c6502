"""Values from textbooks, and from the theses' heat-loss cycles, computed apart from the product."""

import math

import pytest
import sympy
from scipy.optimize import brentq

import cycles
from cycles import Cycle, InputError, Leg, named
from cycles.account.notation import as_text
from cycles.catalogue import summaries

R = 8.31446261815324
ENGINE = {"T_c": 300, "T_h": 500, "V_min": 2e-4, "V_max": 1e-3, "gamma": 5 / 3}
AIR = cycles.substance("ideal", n=1, gamma=1.4)
MONATOMIC = cycles.substance("monatomic", n=1)
CARBON_DIOXIDE = cycles.substance("van-der-waals", n=1, a=0.364, b=4.267e-5, c_v="3.5*R")


def both_routes(cycle, quantity="efficiency"):
    """The value, once SymPy's own evaluation of the formula has agreed with it."""
    numbers = {cycle.symbols[name]: value for name, value in cycle.known.items()}
    value = cycle.value(quantity)
    assert float(cycle.formula(quantity).evalf(subs=numbers)) == pytest.approx(value, rel=1e-9)
    return value


def carnot(gas, T_h, T_c, V_start, V_end):
    legs = [
        Leg("isothermal", {"V": V_end}),
        Leg("adiabatic", {"T": T_c}),
        Leg("isothermal"),
        Leg("adiabatic"),
    ]
    return Cycle("Carnot", gas, {"V": V_start, "T": T_h}, legs)


@pytest.mark.parametrize(
    ("name", "gas", "formula"),
    [
        ("carnot", "ideal", "1 - T_c/T_h"),
        ("carnot", "van-der-waals", "1 - T_c/T_h"),
        ("carnot", "photon", "1 - T_c/T_h"),
        ("carnot", "peng-robinson", "1 - T_c/T_h"),
        ("otto", "ideal", "1 - r**(1 - gamma)"),
        ("diesel", "ideal", "1 - r**(1 - gamma)*(r_c**gamma - 1)/(gamma*(r_c - 1))"),
        ("atkinson", "ideal", "1 - gamma*(r_e - r)/(r_e**gamma - r**gamma)"),
        ("brayton", "ideal", "1 - r**((1 - gamma)/gamma)"),
        ("lenoir", "ideal", "1 - gamma*(r**(1/gamma) - 1)/(r - 1)"),
    ],
)
def test_formulas_come_in_textbook_form(name, gas, formula):
    assert as_text(named(name, gas).efficiency) == formula


@pytest.mark.parametrize(
    ("name", "values", "efficiency"),
    [
        ("otto", {"r": 6, "gamma": 1.4}, 0.511641),
        ("otto", {**ENGINE, "T_h": 1500}, 0.658005),
        ("stirling", ENGINE, 0.291375),
        ("brayton", {"r": 10, "gamma": 1.4}, 0.482053),
        ("brayton", {"r": 10, "gamma": 1.3997}, 1 - 10 ** (1 / 1.3997 - 1)),
        ("lenoir", {"r": "800/530", "gamma": 1.4}, 0.0603723),
        ("carnot", {"T_h": "100 degC", "T_c": "20 °C"}, 0.214391),
    ],
)
def test_catalogue_values(name, values, efficiency):
    assert both_routes(named(name, **values)) == pytest.approx(efficiency, abs=5e-7)


def test_brayton_with_losses_and_a_regenerator():
    values = {"T_c": 298.15, "T_h": 1573.15, "r": 12, "eta_c": "85 %", "eta_t": 0.85, "gamma": 1.4}
    assert both_routes(named("brayton-losses", **values)) == pytest.approx(0.347545, abs=5e-7)
    assert both_routes(named("brayton-regenerator", epsilon=0.9, **values)) == pytest.approx(
        0.45103, abs=5e-6
    )


@pytest.mark.parametrize(("effectiveness", "efficiency"), [(0, 0.272923), (0.8, 0.517382), (1, 2 / 3)])
def test_stirling_with_a_regenerator(effectiveness, efficiency):
    cycle = named(
        "stirling-regenerator", "monatomic", T_c=300, T_h=900, V_min=1, V_max=2, epsilon=effectiveness
    )
    assert both_routes(cycle) == pytest.approx(efficiency, abs=5e-7)


def test_atkinson():
    legs = [
        Leg("adiabatic", {"V": "V_1/6"}),
        Leg("isochoric", {"P": "20*P_1"}),
        Leg("adiabatic"),
        Leg("isobaric"),
    ]
    assert both_routes(Cycle("Atkinson", AIR, {"P": "P_1", "V": "V_1"}, legs)) == pytest.approx(
        0.546674, abs=5e-7
    )
    with pytest.raises(InputError, match=r"leg 2 \(isochoric\) runs the wrong way"):
        cycles.derive("atkinson", r=6, r_e=5)


def test_diesel():
    legs = [
        Leg("adiabatic", ratio={"V": "1/20"}),
        Leg("isobaric", {"T": 2200}),
        Leg("adiabatic"),
        Leg("isochoric"),
    ]
    diesel = Cycle("Diesel", AIR, {"P": "95 kPa", "T": "20 degC"}, legs)
    assert both_routes(diesel) == pytest.approx(0.635256, abs=5e-7)
    assert both_routes(diesel, "mean_effective_pressure") == pytest.approx(931.7e3, abs=50)


def test_rectangle_and_triangle_are_exact():
    sides = [Leg("isochoric", {"P": "2*P"}), Leg("isobaric", {"V": "2*V"}), Leg("isochoric"), Leg("isobaric")]
    assert Cycle("rectangle", MONATOMIC, {"P": "P", "V": "V"}, sides).efficiency == sympy.Rational(2, 13)
    sides = [Leg("isochoric", {"P": 2}), Leg("linear", {"V": 2, "P": 1}), Leg("isobaric")]
    triangle = Cycle("triangle", MONATOMIC, {"P": 1, "V": 1}, sides)
    assert triangle.efficiency == sympy.Rational(16, 97)
    assert "V_2a = 15/8" in repr(cycles.derive(triangle, working=True))


def test_carnot_on_other_substances():
    real = carnot(CARBON_DIOXIDE, 500, 350, "0.2 L", "0.6 L")
    assert both_routes(real) == pytest.approx(0.3)
    assert both_routes(real, "work") == pytest.approx(1577.43, abs=0.005)
    light = carnot("photon", 2000, 1000, 1, 2)
    assert light.efficiency == sympy.Rational(1, 2)
    assert both_routes(light, "heat_in") == pytest.approx(16.1402e-3, abs=5e-8)


def test_reversed_cycles():
    assert both_routes(named("reversed-brayton", r=12, gamma=1.4), "cop_cooling") == pytest.approx(
        0.967177, abs=5e-7
    )
    fridge = named("carnot", T_c=273, T_h=298).reversed()
    assert both_routes(fridge, "cop_cooling") == pytest.approx(10.92)
    assert both_routes(fridge, "cop_heating") == pytest.approx(11.92)
    assert as_text(fridge.formula("cop_cooling")) == "T_c/(T_h - T_c)"


def test_an_engine_that_friction_defeats_is_no_refrigerator():
    stalled = named("brayton-losses", eta_c=0.5, eta_t=0.5, r=10, gamma=1.4, T_c=300, T_h=1000).to_json()
    assert stalled["efficiency"]["value"] < 0
    assert "cop_cooling" not in stalled


def test_free_symbols_never_stand_in_the_way():
    assert named("carnot", T_c=3, T_h=6000, gamma=1.4).value() == pytest.approx(0.9995)


@pytest.mark.parametrize("name", summaries())
def test_every_cycle_reverses(name):
    if name in ("rankine-feedwater", "vapour-compression", "curzon-ahlborn"):
        with pytest.raises(InputError, match="cannot run backwards"):
            named(name).reversed()
        return
    backwards = named(name).reversed()
    assert backwards.solution.work < 0
    assert backwards.solution.cop_heating == pytest.approx(backwards.solution.cop_cooling + 1)
    assert backwards.reversed().efficiency == named(name).efficiency


@pytest.mark.parametrize(("exponent", "work"), [(1, 69.3147), (1 + 1e-13, 69.3147), (1.4, 60.5354)])
@pytest.mark.parametrize("as_symbol", [False, True])
def test_polytropic_work(exponent, work, as_symbol):
    legs = [
        Leg("polytropic", {"V": "2 L"}, exponent="m" if as_symbol else exponent),
        Leg("isobaric"),
        Leg("isochoric"),
    ]
    cycle = Cycle("polytropic", AIR, {"V": "1 L", "P": "100 kPa"}, legs, {"m": exponent} if as_symbol else {})
    found = cycle.to_json()["legs"][0]["work"]
    assert found["value"] == pytest.approx(work, abs=5e-5)
    assert float(sympy.sympify(found["formula"]).subs("m", exponent)) == pytest.approx(work, abs=5e-5)


def test_the_stable_root_of_a_real_gas():
    legs = [Leg("isochoric", {"T": 400}), Leg("isothermal"), Leg("isobaric")]
    cycle = Cycle("cubic", CARBON_DIOXIDE, {"T": 280, "P": "50 bar"}, legs)
    assert cycle.evaluate().states[0].V == pytest.approx(300.3e-6, abs=5e-8)
    assert cycle.formula() is None
    assert "no closed form" in repr(cycle)


HEAT_LOSS = {
    0: (0.330888, 0.4, 0.4),
    0.1: (0.324955, 0.374976, 0.377680),
    0.2: (0.319621, 0.352368, 0.361384),
    0.3: (0.314950, 0.329837, 0.348673),
    0.4: (0.310920, 0.302609, 0.338313),
    0.43: (0.309827, 0.290677, 0.335539),
}


@pytest.mark.parametrize("K", HEAT_LOSS)
def test_heat_loss_table(K):
    best = named("six-leg", K=K, **ENGINE).optimise(["V_y", "V_x"])
    found = [
        both_routes(each)
        for each in (named("heat-loss", K=K, **ENGINE), named("lossy-carnot", K=K, **ENGINE), best)
    ]
    assert found == pytest.approx(HEAT_LOSS[K], abs=6e-7)
    if K == 0.4:
        assert (best.values["V_y"], best.values["V_x"]) == pytest.approx((3.5985e-4, 6.8459e-4), abs=1e-8)


def test_heat_loss_in_closed_form():
    cycle = named("heat-loss", K=0.4, n=1 / 22.4, **ENGINE)
    assert cycle.efficiency.has(sympy.LambertW)
    assert cycle.efficiency.has(sympy.hyper)
    assert both_routes(cycle) == pytest.approx(0.3109203263, abs=1e-10)
    assert cycle.evaluate().states[3].V == pytest.approx(6.499093867e-4, abs=1e-13)


def test_where_lossy_carnot_crosses_heat_loss_and_ends():
    lossy = named("lossy-carnot", **ENGINE)
    assert cycles.crossing(named("heat-loss", **ENGINE), lossy, "K", (0, 0.9)) == pytest.approx(
        0.36928258, abs=5e-9
    )
    # The last lossy compression that reaches T_h starts where its temperature gain peaks, at V = m/k.
    m = 2 / 3
    k = brentq(lambda k: 300 * (m / k) ** m * math.exp(k * 2e-4 - m) - 500 * 2e-4**m, 500, 900)
    limit = cycles.limit(lossy, "K", (0, 0.9))
    assert limit == pytest.approx(1 - math.exp(-k * 8e-4), abs=1e-8)
    assert 0.430 < limit < 0.431
    with pytest.raises(InputError, match=r"cannot close.*leg 2 \(heat-loss\)"):
        cycles.derive(lossy, K=0.431)


def test_brayton_gives_most_work_at_the_geometric_mean():
    cycle = named("brayton", T_c=300, T_h=1200, gamma=1.4, n=1).optimise(["r"], goal="work")
    assert cycle.values["r"] == pytest.approx(4**1.75, rel=1e-6)
    assert cycle.value("work") == pytest.approx(3.5 * R * (math.sqrt(1200) - math.sqrt(300)) ** 2)


def test_optimising_respects_bounds_and_notices_when_it_needs_them():
    otto = named("otto", T_c=300, T_h=2000, gamma=1.4, r=5)
    assert otto.optimise(["r"], bounds={"r": (2, 9)}).values["r"] == pytest.approx(9)
    with pytest.raises(InputError, match="no maximum in n"):
        otto.optimise(["n"], goal="work")


def test_legs_are_recognised_from_any_start():
    otto = [("isochoric", 1), ("adiabatic", 1), ("isochoric", -1), ("adiabatic", -1)]
    assert cycles.recognise(otto) == "otto"
    assert cycles.recognise([(process, -way) for process, way in otto[::-1]]) == "reversed-otto"
    assert cycles.recognise(otto[:3]) is None
