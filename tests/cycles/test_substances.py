import numpy as np
import pytest
from CoolProp import CoolProp

import cycles
from cycles import InputError
from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import GAS_CONSTANT, T, V
from cycles.substances.critical_points import REAL_GASES
from cycles.substances.stability import instability


def property_of(substance, expression, temperature, volume, **values):
    known = substance.values | values
    return evaluate(
        expression, {T: temperature, V: volume, **{x: known[x.name] for x in substance.parameters}}
    )


def coolprop_name(gas):
    return gas.title().replace("-", "")


@pytest.mark.parametrize("gas", ["nitrogen", "carbon-dioxide", "methane"])
@pytest.mark.parametrize(("temperature", "volume"), [(320.0, 2e-4), (600.0, 1e-3)])
def test_peng_robinson_matches_coolprop(gas, temperature, volume):
    theirs = CoolProp.AbstractState("PR", coolprop_name(gas))
    theirs.specify_phase(CoolProp.iphase_gas)
    theirs.update(CoolProp.DmolarT_INPUTS, 1 / volume, temperature)
    ours = cycles.substance(f"{gas}:peng-robinson", n=1)
    ideal = cycles.substance("ideal", n=1, gamma=REAL_GASES[gas].gamma)

    def residual(name):
        real, dilute = (property_of(each, getattr(each, name), temperature, volume) for each in (ours, ideal))
        return real - dilute

    assert property_of(ours, ours.pressure, temperature, volume) == pytest.approx(theirs.p(), rel=1e-4)
    assert residual("entropy") == pytest.approx(theirs.smolar_residual(), rel=1e-4)
    assert residual("helmholtz") == pytest.approx(theirs.alphar() * GAS_CONSTANT * temperature, rel=2e-3)


def test_redlich_kwong_matches_coolprop_where_soave_leaves_it_unchanged():
    """At the critical temperature Soave's factor is 1."""
    critical = REAL_GASES["methane"].T_crit
    theirs = CoolProp.AbstractState("SRK", "Methane")
    theirs.specify_phase(CoolProp.iphase_gas)
    theirs.update(CoolProp.DmolarT_INPUTS, 1 / 3e-4, critical)
    ours = cycles.substance("methane:redlich-kwong", n=1)
    assert property_of(ours, ours.pressure, critical, 3e-4) == pytest.approx(theirs.p(), rel=1e-4)


@pytest.mark.parametrize("gas", REAL_GASES)
def test_the_table_of_gases_matches_coolprop(gas):
    name, ours = coolprop_name(gas), REAL_GASES[gas]
    c_p = CoolProp.PropsSI("CP0MOLAR", "T", 300, "P", 100, name)
    assert ours[:2] == pytest.approx([CoolProp.PropsSI(x, name) for x in ("Tcrit", "pcrit")], rel=1e-3)
    assert ours.omega == pytest.approx(CoolProp.PropsSI("acentric", name), abs=2e-3)
    assert ours.gamma == pytest.approx(c_p / (c_p - GAS_CONSTANT), abs=2e-3)


def test_the_two_phase_region_begins_at_coolprops_dew_point():
    theirs = CoolProp.AbstractState("PR", "CarbonDioxide")
    theirs.update(CoolProp.QT_INPUTS, 1, 270)
    ours, dew = cycles.substance("carbon-dioxide:peng-robinson", n=1), 1 / theirs.rhomolar()
    assert instability(ours, {}, 270.0, 1.003 * dew) is None
    assert "two-phase" in instability(ours, {}, 270.0, 0.997 * dew)


def test_a_users_helmholtz_energy_gives_what_the_built_in_one_does():
    own = cycles.substance("custom", helmholtz="-N*T*(log(V - B) + 3/2*log(T)) - A/V", excluded_volume="B")
    values = {"T_c": 300, "T_h": 500, "V_min": 2e-4, "V_max": 1e-3}
    ours = cycles.named("stirling", own, N=GAS_CONSTANT, A=0.1, B=3e-5, **values)
    built_in = cycles.named("stirling", "van-der-waals", n=1, a=0.1, b=3e-5, gamma=5 / 3, **values)
    assert ours.value() == pytest.approx(built_in.value(), rel=1e-12)


def test_a_polynomial_heat_capacity():
    gas = cycles.substance("ideal", n=2, c_v="19 + 0.01*T + 2e-6*T**2")
    temperatures = np.array([300.0, 900.0])
    expected = 2 * (19 + 0.01 * temperatures + 2e-6 * temperatures**2)
    assert property_of(gas, gas.heat_capacity, temperatures, 1.0) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "parameters", "message"),
    [
        ("van-der-wals", {}, "Did you mean 'van-der-waals'"),
        ("ideal", {"gama": 1.4}, "Did you mean 'gamma'"),
        ("ideal", {"gamma": 1}, "above 1"),
        ("ideal", {"c_v": "exp(T)"}, "polynomial"),
        ("ideal", {"c_v": 20, "gamma": 1.4}, "not both"),
        ("custom", {"helmholtz": "T**2"}, "no pressure"),
        ("argon:virial", {}, "equation of state"),
    ],
)
def test_bad_substances_are_refused(model, parameters, message):
    with pytest.raises(InputError, match=message):
        cycles.substance(model, **parameters)
