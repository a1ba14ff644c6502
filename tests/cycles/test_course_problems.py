"""Problems as a book states them, against sums done by hand."""

import math

import pytest
import sympy

import cycles
from cycles import Cycle, InputError, Leg, named

R_AIR = 8.31446261815324 / 0.02896546
C_P, K_B = 3.5 * R_AIR, 1.380649e-23


def test_otto_by_its_heat_per_kilogram():
    legs = [Leg("isentropic", ratio={"V": "1/8"}), Leg("isometric", heat="800 kJ/kg"), Leg("isentropic")]
    otto = Cycle("otto", "air", {"P": "100 kPa", "T": "17 degC"}, [*legs, Leg("isometric")]).evaluate()
    assert otto.states[2].T == pytest.approx(290.15 * 8**0.4 + 8e5 / (2.5 * R_AIR))
    assert otto.work == pytest.approx(8e5 * (1 - 8**-0.4))
    same = named("otto", "air", r=8, T_c="17 degC", P_1="100 kPa", mass="1 kg", heat_in="800 kJ/kg")
    assert same.values["T_h"] == pytest.approx(otto.states[2].T)


def test_diesel_by_its_peak_temperature():
    diesel = named("diesel", "air", r=20, P_1="95 kPa", T_c="20 degC", T_h=2200)
    assert diesel.value() == pytest.approx(0.635256, abs=1e-6)
    assert diesel.value("mean_effective_pressure") == pytest.approx(931.7e3, abs=50)


def test_english_units_in_and_out(run):
    line = 'derive brayton --gas air --set r=8 --set "T_c=540 R" --set "T_h=1540 degF" --set P_min=14.7psia'
    line += ' --set "mass=1 lbm" --units english'
    assert run(f"{line} --json").json()["values"]["T_c"] == pytest.approx(300)
    heat = C_P / 4186.8 * (1999.67 - 540 * 8 ** (2 / 7))
    assert f"{heat:.7g}"[:6] in run(line).out and "P (psia)" in run(line).out
    assert Leg("isobaric", heat="100 Btu/lbm").heat.as_coeff_Mul()[0] == pytest.approx(232600)
    assert Leg("isobaric", to={"S": "1 Btu/(lbm R)"}).to[0][1].as_coeff_Mul()[0] == pytest.approx(4186.8)


def test_a_heat_capacity_that_no_gas_has_is_questioned():
    for c_v in (0.718, 718):
        with pytest.raises(InputError, match="No gas has c_v"):
            named("otto", c_v=c_v)
    otto = named("otto", c_v="0.718 kJ/(kg K)", molar_mass="28.97 g/mol", r=8)
    assert otto.value() == pytest.approx(1 - 8 ** -(8.314462618 / 0.02897 / 718))


def test_a_turbojet():
    legs = [
        Leg("diffuser", work="-30 kJ/kg"),
        Leg("isentropic", ratio={"P": 10}, efficiency=0.85),
        Leg("duct", to={"T": 1400}, ratio={"P": 0.95}),
        Leg("isentropic", drives=2, efficiency=0.9),
        Leg("nozzle"),
        Leg("isobaric"),
    ]
    jet = cycles.derive(Cycle("turbojet", "air", {"P": 3e4, "T": 230}, legs, flow=True))
    T_2 = 230 + 3e4 / C_P
    rise = T_2 * (10 ** (2 / 7) - 1) / 0.85
    P_5 = 3e4 * (T_2 / 230) ** 3.5 * 9.5 * (1 - rise / 0.9 / 1400) ** 3.5
    drop = (1400 - rise) * (1 - (3e4 / P_5) ** (2 / 7))
    assert jet.states[4]["P"].value == pytest.approx(P_5)
    assert jet.legs[4]["speed"].value == pytest.approx(math.sqrt(2 * C_P * drop))
    assert [leg["shaft_work"].value for leg in jet.legs] == pytest.approx(
        [0, -C_P * rise, 0, C_P * rise, 0, 0]
    )
    efficiency = (drop - (T_2 - 230)) / (1400 - T_2 - rise)
    assert float(jet.efficiency.subs(jet.cycle.known)) == pytest.approx(efficiency) == jet.cycle.value()


def test_a_real_turbine_that_ends_at_a_temperature():
    legs = [
        Leg("adiabatic", to={"T": 800}, efficiency=0.8),
        Leg("isobaric"),
        Leg("isothermal", to={"P": 1e6}),
    ]
    cycle = Cycle("turbine", cycles.substance("air", n=1), {"P": 1e6, "T": 1200}, [*legs[:2], legs[2]])
    assert cycle.solution.states[1].P == pytest.approx(1e6 * (700 / 1200) ** 3.5)


def test_a_throttle_only_lets_the_pressure_fall():
    legs = [Leg("throttle", ratio={"P": "r"}), Leg("isothermal")]
    with pytest.raises(InputError, match="wrong way"):
        Cycle("valve", cycles.substance("air", n=1), {"P": 1e5, "T": 300}, legs, {"r": 2}).evaluate()


@pytest.mark.parametrize("gas", [cycles.substance("air", n=1), cycles.substance("water", mass=0.005)])
def test_a_triangle_in_the_t_s_plane(gas):
    first = Cycle(
        "probe", gas, {"P": 1e6, "T": 500}, [Leg("isothermal", heat=1000), Leg("linear")]
    ).solution.states
    legs = [
        Leg("adiabatic", to={"T": 800}),
        Leg("linear-ts", to={"T": 500, "S": first[1].S}),
        Leg("isothermal"),
    ]
    triangle = Cycle("triangle", gas, {"P": 1e6, "T": 500}, legs)
    assert triangle.value() == pytest.approx(300 / 1300)
    assert triangle.value("work") == pytest.approx(300) and str(triangle) and len(triangle.trace())


def otto_in(gas, name, low, high, cold=1.0, hot=4.0):
    legs = [
        Leg("adiabatic", to={name: high}),
        Leg("isochoric", to={"T": hot}),
        Leg("adiabatic"),
        Leg("isochoric"),
    ]
    return cycles.derive(Cycle("otto", gas, {name: low, "T": cold}, legs))


@pytest.mark.parametrize(
    ("gas", "name", "low", "high", "efficiency", "columns"),
    [
        ("two-level", "E", "0.1 meV", "0.2 meV", 0.5, "E (J)"),
        ("harmonic-trap", "k", "1 pN/um", "4 pN/um", 0.5, "k (N/m)"),
        ("paramagnet", "B", "1 T", "3 T", 2 / 3, "M (J/T)"),
    ],
)
def test_a_coordinate_that_is_no_volume(gas, name, low, high, efficiency, columns):
    found = otto_in(gas, name, low, high)
    assert found.cycle.value() == pytest.approx(efficiency) == float(found.efficiency.subs(found.cycle.known))
    assert columns in str(found) and "Pa" not in str(found) and "m^3" not in str(found.full_account())
    assert found.figure().axes[0].get_xlabel().startswith(f"{name} (")
    symbolic = otto_in(gas, name, "low", "high").cycle.with_values(low=low, high=high)
    assert symbolic.value() == pytest.approx(efficiency)


def test_a_field_of_one_tesla_keeps_its_place_in_the_formula():
    assert "1 - B_1/B_2" in str(otto_in("paramagnet", "B", "1 T", "3 T"))


def test_two_levels_do_the_work_of_their_populations():
    excited = [1 / (1 + math.exp(gap / (K_B * T))) for gap, T in ((2e-23, 4), (1e-23, 1))]
    found = otto_in("two-level", "E", 1e-23, 2e-23)
    assert found.cycle.value("work") / 1e-23 == pytest.approx(excited[0] - excited[1])
    assert found.states[0]["N_up"].value == pytest.approx(excited[1])


def test_a_rubber_band_of_ones_own_is_the_listed_one():
    own = cycles.substance(
        "custom",
        helmholtz="2*T*(1 - log(T)) + T*(L**2/20 + 1/(10000*L))",
        coordinate="L",
        unit="m",
        force="-F",
    )
    listed = cycles.substance("rubber-band", k=0.01, L_0="10 cm", C=2)
    legs = [
        Leg("isothermal", to={"L": "30 cm"}),
        Leg("isochoric", to={"T": 350}),
        Leg("isothermal"),
        Leg("isochoric"),
    ]
    start = {"F": 0.01 * 300 * (2 - 1 / 4), "T": 300}
    for gas in (own, listed):
        stored = 0.01 * ((0.09 - 0.04) / 0.2 + 0.01 * (1 / 0.3 - 1 / 0.2))
        assert Cycle("band", gas, start, legs).value("work") == pytest.approx(50 * stored)


@pytest.mark.parametrize(
    ("law", "power"),
    [("F*L", 1), ("F*L**2", 2), ("sqrt(F)*L", 2), ("log(F) + log(L)", 1), ("F**1.37*L", 1 / 1.37)],
)
def test_a_law_in_a_rubber_bands_own_force_and_length(law, power):
    """F L^power is constant from 20 cm to 22 cm. The band then takes up its first tension, and shrinks."""
    band = cycles.substance("rubber-band", k=0.01, L_0="10 cm", C=2)
    legs = [Leg("custom", to={"L": 0.22}, conserved=law), Leg("isochoric"), Leg("isobaric")]
    cycle, tension = Cycle("band", band, {"L": 0.2, "F": 5}, legs), 5 / 1.1**power
    stretching = math.log(1.1) if power == 1 else (1.1 ** (1 - power) - 1) / (1 - power)
    assert cycle.value("work") == pytest.approx(5 * 0.02 - stretching)
    assert cycle.derivation.states[1]["T"].value == pytest.approx(tension / (0.01 * (2.2 - 1 / 2.2**2)))
    assert "I*" not in str(cycle.full_account()) + str(cycle.to_json())


def test_a_law_in_a_magnets_own_moment_and_field():
    legs = [Leg("custom", ratio={"B": 1.2}, conserved="M*B"), Leg("isochoric"), Leg("isothermal")]
    first, second, _ = Cycle("magnet", "paramagnet", {"B": 1, "T": 2}, legs).evaluate().states
    angles = [9.2740100657e-24 * x.V / (1.380649e-23 * x.T) for x in (first, second)]
    assert math.tanh(angles[0]) == pytest.approx(1.2 * math.tanh(angles[1]))


def test_a_law_must_hold_a_property_of_its_substance():
    legs = [Leg("custom", to={"L": 0.22}, conserved="M*B"), Leg("isochoric"), Leg("isobaric")]
    with pytest.raises(cycles.InputError, match="an expression in F, L or T"):
        Cycle("band", "rubber-band", {"L": 0.2, "F": 5}, legs)


@pytest.mark.parametrize(
    ("law", "is_closed"),
    [
        ({"conserved": "P*V**2"}, True),
        ({"conserved": "P*(V + 0.001)"}, False),
        ({"loss": "c*(T - 250)"}, None),
    ],
)
def test_a_process_of_ones_own(law, is_closed):
    from scipy.integrate import solve_ivp

    legs = [Leg("custom", to={"V": "2 L"}, direction="expansion", **law), Leg("isobaric"), Leg("isochoric")]
    cycle = Cycle("own", cycles.substance("monatomic", n=0.1), {"V": "1 L", "T": 600}, legs)
    cycle = cycle.with_values(**dict.fromkeys(cycle.free, 100))
    nR = 0.831446261815324
    slopes = {
        True: lambda V, T: -T / V,
        False: lambda V, T: T * (1 / V - 1 / (V + 0.001)),
        None: lambda V, T: -(nR * T / V + 100 * (T - 250)) / (1.5 * nR),
    }
    walk = solve_ivp(
        lambda V, y: [slopes[is_closed](V, y[0]), nR * y[0] / V], (1e-3, 2e-3), [600, 0], rtol=1e-11
    )
    assert (cycle.solution.states[1].T, cycle.solution.legs[0].work) == pytest.approx(tuple(walk.y[:, -1]))
    if is_closed is None:
        assert cycle.formula() is None and "theta_1(V_1) = T_1" in str(cycle)
    else:
        assert cycle.formula().has(sympy.Integral) != is_closed
        assert float(cycle.formula().subs(cycle.known).evalf()) == pytest.approx(cycle.value())


def test_a_ramjet_has_no_back_work_ratio():
    legs = [
        Leg("diffuser", work="-300 kJ/kg"),
        Leg("isobaric", to={"T": 2000}),
        Leg("nozzle"),
        Leg("isobaric"),
    ]
    found = Cycle("ramjet", "air", {"P": 3e4, "T": 230}, legs, flow=True).to_json()
    assert "back_work_ratio" not in found
    assert found["efficiency"]["value"] == pytest.approx(1 - 230 / (230 + 3e5 / C_P))


def test_a_heat_capacity_may_hold_a_power_of_a_sum():
    gas = cycles.substance(n=1, c_v="20 + 1e-5*(T - 300)**2")
    legs = [Leg("isochoric", to={"T": 600}), Leg("isothermal"), Leg("isobaric")]
    heated = Cycle("loop", gas, {"V": "1 L", "T": 300}, legs).evaluate().legs[0]
    assert heated.heat == pytest.approx(20 * 300 + 1e-5 * 300**3 / 3)
