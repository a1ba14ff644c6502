"""A symbol means what its use says, however it is spelled."""

import pytest

import cycles
import discovery
from cycles import Cycle, InputError, Leg


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("otto", {"r": "8 bar"}),
        ("brayton", {"r": "8 bar"}),
        ("brayton", {"P_min": "300 K"}),
        ("brayton-losses", {"eta_c": "1 L"}),
        ("brayton-regenerator", {"epsilon": "3 K"}),
        ("dual", {"alpha": "2 bar"}),
        ("six-leg", {"V_x": "1 J"}),
        ("carnot", {"n": "1 m"}),
    ],
)
def test_a_wrong_dimension_is_refused(name, values):
    with pytest.raises(InputError, match="is not a unit of"):
        cycles.named(name, **values)


def test_an_engines_settings_are_declared():
    with pytest.raises(InputError, match="not a unit of energy"):
        discovery.engine("budget-carnot", Q_budget="500 degC")
    assert discovery.engine("budget-carnot", Q_budget="0.5 kJ").Q_budget == 500


def test_a_name_does_not_decide_the_dimension():
    legs = [Leg("isochoric", to={"P": "V_1*a"}), Leg("isobaric", to={"V": "T_x + n"}), Leg("linear")]
    cycle = Cycle("odd names", cycles.substance("air", n=1), {"P": "a", "V": "T_x"}, legs)
    assert {name: cycle.declared[name].unit for name in cycle.free} == {
        "a": "Pa",
        "T_x": "m^3",
        "V_1": "",
        "n": "m^3",
    }
    assert cycle.with_values(a="2 bar", T_x="1 L").values == {"a": 2e5, "T_x": 1e-3}


def test_a_custom_substances_symbols_take_their_dimensions_from_its_energy():
    gas = cycles.substance("custom", helmholtz="gamma*V**(2/3) - b*T**2*V - 3/2*n*R*T*log(T*(V - n*c))")
    assert gas.declared["gamma"].read("gamma", "72 mN/m") == pytest.approx(0.072)
    assert gas.declared["b"].read("b", "1 bar/K^2") == pytest.approx(1e5)
    assert gas.declared["c"].read("c", "30 cm^3/mol") == pytest.approx(3e-5)
    assert gas.role_of("b") is None and cycles.substance("van-der-waals", b="x").role_of("x") == "b"


def test_a_heat_capacity_takes_a_unit():
    assert cycles.substance("ideal", n=1, c_v="0.0208 kJ/(mol K)").heat_capacity == pytest.approx(20.8)
    polynomial = cycles.substance("ideal", c_v="c_0 + c_1*T").declared
    assert polynomial["c_1"].read("c_1", "2 mJ/(mol K^2)") == pytest.approx(2e-3)
