"""What a description gives beyond its corners' needs fixes its free symbols."""

import math

import pytest
from CoolProp.CoolProp import PropsSI

import cycles
from cycles import Cycle, Exchanger, InputError, Leg, named


def test_a_measured_exit_gives_a_machines_efficiency():
    cycle = named("brayton-losses", "air", r=12, T_c=295, T_h=1400, T_2=650, T_4=780)
    assert cycle.known["eta_c"] == pytest.approx(295 * (12 ** (2 / 7) - 1) / 355)
    assert cycle.known["eta_t"] == pytest.approx(620 / (1400 * (1 - 12 ** (-2 / 7))))
    assert cycle.value() == pytest.approx(265 / 750) and set(cycle.free) == {"n", "P_min"}
    assert cycle.function()(T_h=[1400, 1450]) == pytest.approx([265 / 750, 315 / 800])


def test_the_reheat_pressure_that_gives_a_quality():
    reheat = named("rankine-reheat", P_min=1e4, P_max=15e6, T_h=873.15, x_6=0.896)
    entropy = PropsSI("S", "P", 1e4, "Q", 0.896, "Water")
    assert reheat.to_json()["values"]["P_mid"] == pytest.approx(
        PropsSI("P", "T", 873.15, "S", entropy, "Water")
    )


def test_too_many_symbols_or_no_value_are_named():
    with pytest.raises(InputError, match=r"ties .*gamma.* together"):
        named("otto", r=8, T_c=300, T_4=800).value()
    with pytest.raises(InputError, match="None was found"):
        named("rankine", P_min=1e4, P_max=1e8, x_4=1).value()


def test_an_exchanger_within_one_loop_fixes_a_corner():
    legs = [Leg("isobaric", to={"T": 278}), Leg("adiabatic", to={"P": 1e6}), Leg("isobaric", to={"x": 0})]
    legs += [Leg("isobaric"), Leg("throttle"), Leg("isobaric")]
    fridge = Cycle(
        "suction line", "R134a", {"P": 1.4e5, "x": 1}, legs, exchangers=[Exchanger([1, 4])], flow=True
    )
    h_2, s_2 = PropsSI(["H", "S"], "P", 1.4e5, "T", 278, "R134a")
    lifted, work = (
        h_2 - PropsSI("H", "P", 1e6, "Q", 0, "R134a"),
        PropsSI("H", "P", 1e6, "S", s_2, "R134a") - h_2,
    )
    assert fridge.value("cop_cooling") == pytest.approx(lifted / work)


@pytest.mark.parametrize("condenser", [Leg("isobaric"), Leg("isothermal")])
def test_a_turbine_may_end_at_the_condensers_temperature(condenser):
    legs = [Leg("adiabatic", to={"P": 8e6}), Leg("isobaric", to={"T": 773.15})]
    legs += [Leg("adiabatic", to={"T": "40 degC"}, efficiency=0.85), condenser]
    by_pressure = [*legs[:2], Leg("adiabatic", efficiency=0.85), Leg("isobaric")]
    one, other = (Cycle("steam", "water", {"T": "40 degC", "x": 0}, each) for each in (legs, by_pressure))
    assert one.value() == pytest.approx(0.3415155) == other.value()


def test_the_amount_that_gives_a_work():
    rankine = named("rankine", P_min=1e4, P_max=8e6, T_h=773)
    assert rankine.solve(work="100 MJ").values["mass"] == pytest.approx(1e8 / rankine.value("work"))
    otto = named("otto", "air", r=8, T_c=300, heat_in="800 kJ/kg")
    assert otto.value("work") == pytest.approx(8e5 * (1 - 8**-0.4))


def test_air_tables_need_no_pressure_that_cancels():
    values = {"r": 8, "T_c": 300, "T_h": 1300}
    assert named("brayton", "air:variable-cp", **values).value() == pytest.approx(0.425451, abs=2e-6)
    assert named("brayton", "air:variable-cp", T_c=300, T_h=1300).function()(r=8) == pytest.approx(
        0.425451, abs=2e-6
    )


@pytest.mark.parametrize(
    "given", [{"gamma": 1005 / 718}, {"c_v": "718 J/(kg K)"}, {"molar_mass": 8.31446261815324 / 287}]
)
def test_the_cold_air_standard_by_its_c_p(given):
    brayton = named("brayton", c_p="1.005 kJ/(kg K)", mass=1, r=8, T_c=300, T_h=1300, **given)
    assert brayton.value("heat_in") == pytest.approx(1005 * (1300 - 300 * 8 ** (287 / 1005)))


def test_a_refrigerator_with_a_free_symbol_stays_one():
    legs = [
        Leg("adiabatic", to={"P": "p"}),
        Leg("isobaric", to={"T": 313.15}),
        Leg("throttle"),
        Leg("isobaric"),
    ]
    cycle = Cycle("transcritical", "CO2", {"P": 3.5e6, "x": 1}, legs, example={"p": 1e7})
    best = cycle.optimise(["p"], "cop_cooling", {"p": (8.5e6, 13e6)})
    assert best.values["p"] == pytest.approx(10.216e6, rel=1e-4)
    with pytest.raises(InputError, match="no maximum"):
        cycles.derive("vapour-compression", P_min=2e5, greatest="cop_cooling:P_max")


def test_two_curves_close_where_they_meet_and_not_where_they_start():
    legs = [Leg("custom", conserved="P + 100000000*V"), Leg("isothermal")]
    lens = Cycle("lens", cycles.substance("monatomic", n=0.1), {"P": 4e5, "V": 1e-3}, legs)
    assert lens.evaluate().states[1].V == pytest.approx(4e-3)
    assert lens.value("work") == pytest.approx(750 - 400 * math.log(4))


def test_a_law_of_ones_own_may_name_the_substances_coordinate():
    legs = [Leg("custom", ratio={"k": 4}, conserved="T*k"), Leg("isochoric"), Leg("isothermal")]
    trap = Cycle("trap", "harmonic-trap", {"k": 1, "T": 400}, legs)
    assert trap.evaluate().states[1].T == pytest.approx(100)


@pytest.mark.parametrize("gas", ["argon", "argon:variable-cp"])
def test_heat_is_lost_from_a_dilute_real_gas_as_from_an_ideal_one(gas):
    engine = {"T_c": 300, "T_h": 500, "V_min": 2e-4, "V_max": 1e-3, "K": 0.4, "n": 1e-4}
    expected = named("heat-loss", "monatomic", **engine).value()
    assert named("heat-loss", gas, **engine).value() == pytest.approx(expected, rel=1e-4)


def test_a_real_fluids_formula_holds_no_look_up():
    legs = [
        Leg("isentropic", ratio={"V": "1/8"}),
        Leg("isochoric", {"T": 1500}),
        Leg("isentropic"),
        Leg("isochoric"),
    ]
    found = Cycle("otto", "air:variable-cp", {"P": 1e5, "V": 1e-3, "T": 300}, legs).to_json()
    work = cycles.read_formula(found["work"]["formula"]).subs(found["properties"])
    assert float(work) == pytest.approx(found["work"]["value"])


@pytest.mark.parametrize(("name", "value", "total"), [("eta_t", 0.999, "work"), ("r", 24.9, "heat_in")])
def test_a_target_is_found_just_short_of_where_the_cycle_ends(name, value, total):
    plant = {"T_c": 300, "T_h": 866, "gamma": 1.4, "n": 1, "P_min": 1e5, "r": 8, "eta_c": 0.8, "eta_t": 0.9}
    wanted = named("brayton-losses", **plant | {name: value}).value(total)
    del plant[name]
    assert named("brayton-losses", **plant).solve(**{total: wanted}).values[name] == pytest.approx(value)


def test_a_ducts_pressure_falls_whichever_way_the_cycle_runs():
    legs = [
        Leg("isentropic", ratio={"P": 4}),
        Leg("duct", {"T": 500}, {"P": "q"}),
        Leg("isentropic"),
        Leg("isobaric"),
    ]
    plant = Cycle("plant", "air", {"P": 1e5, "T": 300}, legs, {"n": 1, "q": 0.9}, flow=True)
    assert [each.P for each in plant.reversed().evaluate().states[2:]] == pytest.approx([4e5 / 0.9, 4e5])
    assert math.isnan(plant.function()(q=1.1))
    with pytest.raises(InputError, match="pressure rises along leg 2"):
        plant.with_values(q=1.1).evaluate()


@pytest.mark.parametrize("p", [2.5, 1.5])
def test_a_straight_leg_may_be_a_compressor_or_a_turbine(p):
    legs = [Leg("isochoric", {"P": 2}), Leg("linear", {"V": 2, "P": "p"}), Leg("isochoric"), Leg("isobaric")]
    loop = Cycle("trapezium", "monatomic", {"P": 1, "V": 1}, legs, {"n": 0.001, "p": 3}, flow=True)
    taken, given = 1 + 1.5 * max(p - 2, 0), 2 * (p - 1) + 1.5 * max(2 - p, 0)
    assert loop.function("back_work_ratio")(p=p) == pytest.approx(taken / given)
    assert float(loop.formula("back_work_ratio").subs(loop.known | {"p": p})) == pytest.approx(taken / given)
