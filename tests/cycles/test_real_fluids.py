"""Problems of a course on real fluids, stated as a student would, against CoolProp called by hand."""

import pytest
from CoolProp.CoolProp import PropsSI
from hypothesis import assume, given, reject, settings
from hypothesis import strategies as st

import cycles
from cycles import Cycle, InputError, Leg, as_text, named

RANKINE = """
flow = true
substance = {{ model = "water", mass = "1 kg" }}
start = {{ P = "{}", x = 0 }}
leg = [
  {{ process = "isentropic", to = {{ P = "{}" }}, efficiency = {} }},
  {{ process = "isobaric", to = {{ T = "{}" }} }},
  {{ process = "isentropic", efficiency = {} }},
  {{ process = "isobaric" }},
]
"""
BRAYTON = """
flow = true
substance = {{ model = "{}" }}
start = {{ P = "{}", T = {} }}
leg = [
  {{ process = "isentropic", to = {{ P = "{}" }} }},
  {{ process = "isobaric", to = {{ T = {} }} }},
  {{ process = "isentropic" }},
  {{ process = "isobaric" }},
]
"""
OTTO = """
substance = { model = "air:variable-cp" }
start = { P = "100 kPa", T = "17 degC" }
leg = [
  { process = "isentropic", ratio = { V = "1/8" } },
  { process = "isometric", heat = "800 kJ/kg" },
  { process = "isentropic" },
  { process = "isometric" },
]
"""
COMBINED = """
flow = true
substance = { model = "air:variable-cp" }
start = { P = "1 bar", T = 300 }
leg = [
  { process = "isentropic", ratio = { P = 8 }, efficiency = 0.8 },
  { process = "isobaric", to = { T = 1300 } },
  { process = "isentropic", efficiency = 0.85 },
  { process = "isobaric", to = { T = 450 } },
  { process = "isobaric" },
]
exchanger = [{ legs = [4, 7] }]
[[loop]]
substance = { model = "water" }
start = { P = "5 kPa", x = 0 }
leg = [
  { process = "isentropic", to = { P = "7 MPa" } },
  { process = "isobaric", to = { T = "500 degC" } },
  { process = "isentropic" },
  { process = "isobaric" },
]
"""
STEAM = {"P_min": "10 kPa", "P_max": "15 MPa", "T_h": "600 degC"}


def checked(derivation, quantity="efficiency"):
    """A total's value, once its JSON formula has given the same from the corners' properties."""
    found = derivation.to_json()
    formula = cycles.read_formula(found[quantity]["formula"])
    assert float(formula.subs(found["properties"] | found["values"])) == pytest.approx(
        found[quantity]["value"]
    )
    assert "nan" not in str(derivation) + str(derivation.full_account())
    return found[quantity]["value"]


def test_rankine_has_the_books_formula_and_numbers():
    derivation = cycles.derive("rankine", P_min="75 kPa", P_max="3 MPa", T_h="350 degC", hot=800, cold=300)
    found = derivation.to_json()
    assert checked(derivation) == pytest.approx(0.260211, abs=1e-6)
    assert found["efficiency"]["formula"] == "1 - (h_4 - h_1)/(h_3 - h_2)"
    assert found["work"]["value"] == pytest.approx(710.01e3, abs=10)
    assert found["states"][3]["x"]["value"] == pytest.approx(0.88614, abs=1e-5)
    assert found["states"][2]["x"]["value"] is None
    assert checked(derivation, "back_work_ratio") == pytest.approx(0.004252, abs=1e-6)
    assert checked(derivation, "entropy_generated") == pytest.approx(3317.87, abs=0.01)
    assert checked(derivation, "second_law_efficiency") == pytest.approx(0.416338, abs=1e-6)
    assert sum(leg["entropy_generated"]["value"] for leg in found["legs"]) == pytest.approx(3317.87, abs=0.01)


@pytest.mark.parametrize(
    ("text", "efficiency"),
    [
        (RANKINE.format("10 kPa", "15 MPa", 0.85, "600 degC", 0.87), 0.373287),
        (RANKINE.format("10 kPa", "30 MPa", 1, "600 degC", 1), 0.447297),
        (BRAYTON.format("carbon-dioxide", "1 bar", 300, "8 bar", 1300), 0.295034),
        (BRAYTON.format("CO2", "7.7 MPa", 305, "20 MPa", 823), 0.169338),
        (BRAYTON.format("air:variable-cp", "1 bar", 300, "8 bar", 1300), 0.425451),
        (OTTO, 0.522907),
        (COMBINED, 0.487022),
    ],
    ids=["losses", "supercritical", "CO2", "sCO2", "air tables", "Otto", "combined"],
)
def test_a_students_file(from_file, text, efficiency):
    assert checked(from_file(text)) == pytest.approx(efficiency, abs=2e-6)


def test_air_tables_give_the_shaft_works_and_the_peak(from_file):
    brayton = from_file(BRAYTON.format("air:variable-cp", "1 bar", 300, "8 bar", 1300))
    assert [leg["shaft_work"].value for leg in brayton.legs] == pytest.approx(
        [-244.05e3, 0, 606.41e3, 0], abs=10
    )
    assert brayton.totals["back_work_ratio"].value == pytest.approx(0.402448, abs=2e-6)
    assert from_file(OTTO).states[2]["T"].value == pytest.approx(1575.4, abs=0.05)


def test_the_vapour_cycles_of_the_catalogue():
    assert checked(cycles.derive("rankine-reheat", P_mid="4 MPa", **STEAM)) == pytest.approx(
        0.449913, abs=1e-6
    )
    heater = cycles.derive("rankine-feedwater", P_mid="1.2 MPa", **STEAM)
    assert checked(heater) == pytest.approx(0.463130, abs=1e-6)
    assert heater.to_json()["shares"][1]["value"] == pytest.approx(0.227072, abs=1e-6)
    fridge = cycles.derive("vapour-compression", P_min="0.14 MPa", P_max="0.8 MPa")
    assert checked(fridge, "cop_cooling") == pytest.approx(3.967595, abs=1e-6)


def test_an_exchanger_fixes_the_share_and_keeps_the_second_law(from_file):
    assert from_file(COMBINED).to_json()["shares"][1]["value"] == pytest.approx(0.131214, abs=1e-6)
    with pytest.raises(InputError, match="from the colder stream"):
        from_file(COMBINED.replace("T = 450", "T = 330"))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"T_h": 2500}, "corner 3.*range"),
        ({"P_min": "25 MPa", "P_max": "30 MPa"}, "corner 1.*critical point"),
        ({"T_h": PropsSI("T", "P", 15e6, "Q", 1, "Water")}, "corner 3.*saturation line"),
    ],
)
def test_a_state_that_the_fluid_lacks_is_refused_by_its_corner(values, message):
    with pytest.raises(InputError, match=message):
        cycles.derive("rankine", **STEAM | values)


def test_a_cubic_is_named_as_such():
    assert "real fluid" in str(cycles.derive("rankine"))
    assert cycles.derive("otto", "argon:van-der-waals").to_json()["substance"] == "argon:van-der-waals"
    a = cycles.substance("R134a:van-der-waals").values["a"]
    assert a == pytest.approx(27 * (8.314462618 * 374.21) ** 2 / (64 * 4.0593e6), rel=1e-4)


@pytest.mark.parametrize(("end", "value"), [("T", 400.0), ("x", 0.95), ("H", 2.6e6)])
def test_a_real_turbine_may_end_at_any_property(end, value):
    legs = [Leg("isentropic", to={end: value}, efficiency=0.8), Leg("isobaric", to={"x": 0})]
    legs += [Leg("isentropic"), Leg("isobaric")]
    outlet = Cycle("steam", "water", {"P": 5e6, "T": 750}, legs, flow=True).evaluate().states[1]
    inlet, entropy = PropsSI(["H", "S"], "P", 5e6, "T", 750, "Water")
    assert getattr(outlet, end) == pytest.approx(value)
    assert (inlet - outlet.H) / (inlet - PropsSI("H", "P", outlet.P, "S", entropy, "Water")) == pytest.approx(
        0.8
    )


def test_a_sweep_agrees_with_single_points_and_is_nan_out_of_range():
    rankine = named("rankine", P_min=1e4, P_max=8e6)
    swept = rankine.function()(T_h=[700, 800, 2500])
    assert swept[:2] == pytest.approx([rankine.with_values(T_h=T).value() for T in (700, 800)])
    assert str(swept[2]) == "nan"


def test_carnot_in_wet_steam():
    legs = [
        Leg("isothermal", to={"x": 1}),
        Leg("isentropic", to={"T": 300}),
        Leg("isothermal"),
        Leg("isentropic"),
    ]
    assert Cycle("wet", "water", {"T": 550, "x": 0}, legs).value() == pytest.approx(1 - 300 / 550)


def test_any_path_runs_on_a_real_fluid():
    legs = [Leg("polytropic", to={"V": 0.4}, exponent=1.2), Leg("isobaric", to={"V": 0.1}), Leg("isochoric")]
    cycle = Cycle("polytrope", "water", {"P": 2e6, "V": 0.1}, legs)
    low = 2e6 / 4**1.2
    assert cycle.value("work") == pytest.approx((2e5 - low * 0.4) / 0.2 - low * 0.3)
    assert as_text(cycle.efficiency) and str(cycle)


@settings(max_examples=40)
@given(
    st.sampled_from(["Water", "R134a", "CarbonDioxide", "Ammonia", "n-Pentane", "Nitrogen"]),
    st.floats(0.75, 0.999),
    st.sampled_from([1.0, 1.001, 0.999]) | st.floats(0.3, 2),
    st.none() | st.floats(1.001, 1.2),
    st.floats(0.6, 1),
)
def test_random_vapour_cycles_keep_both_laws(fluid, cold, pressure, hot, efficiency):
    """Reduced temperatures and pressure. With no `hot`, the boiler gives saturated vapour."""
    T_crit, P_crit = PropsSI("Tcrit", fluid), PropsSI("pcrit", fluid)
    low, high = PropsSI("P", "T", cold * T_crit, "Q", 0, fluid), pressure * P_crit
    assume(high > 1.01 * low and (hot or pressure < 1))
    legs = [Leg("isentropic", to={"P": high}), Leg("isobaric", to={"T": hot * T_crit} if hot else {"x": 1})]
    legs += [Leg("isentropic", efficiency=efficiency), Leg("isobaric")]
    h_1, s_1 = PropsSI(["H", "S"], "P", low, "Q", 0, fluid)
    try:
        h_2 = PropsSI("H", "P", high * (1 + 1e-9), "S", s_1, fluid)
    except ValueError:  # Just below R134a's critical pressure, CoolProp itself gives no reference.
        reject()
    h_3, s_3, T_3 = PropsSI(["H", "S", "T"], "P", high, *(("T", hot * T_crit) if hot else ("Q", 1)), fluid)
    assume(h_3 > h_2)
    found = Cycle("random", fluid, {"P": low, "x": 0}, legs, flow=True, reservoirs={}).evaluate()
    work = efficiency * (h_3 - PropsSI("H", "P", low, "S", s_3, fluid)) - (h_2 - h_1)
    assert found.work == pytest.approx(work, rel=1e-6, abs=1e-3)
    assert sum(leg.shaft_work for leg in found.legs) == pytest.approx(
        found.heat_in - found.heat_out, abs=1e-3
    )
    assert found.efficiency == pytest.approx(work / (h_3 - h_2), abs=1e-7)
    assert found.efficiency < 1 - cold * T_crit / T_3 and found.entropy_generated >= 0


@pytest.mark.parametrize("blend", ["R407C", "R410A"])
def test_a_blend_keeps_its_pressure_while_it_warms_as_it_boils(blend):
    trace = named("vapour-compression", blend, P_min=4e5, P_max=1.6e6).trace(20)
    assert trace.P[20:40] == pytest.approx(1.6e6, rel=1e-7)
    assert trace.P[60:] == pytest.approx(4e5, rel=1e-7)
    liquid, vapour = (1 / PropsSI("D", "P", 4e5, "Q", x, blend) for x in (0, 1))
    quality = (trace.V[70] - liquid) / (vapour - liquid)
    assert trace.T[70] == pytest.approx(PropsSI("T", "P", 4e5, "Q", quality, blend))
