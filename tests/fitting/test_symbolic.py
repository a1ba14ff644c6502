"""The fitted loop as a cycle in symbols."""

from dataclasses import replace

import pytest
import sympy

import cyclesmith
import discovery
import fitting
from cycles import Trace, symbol
from fitting.synthetic import loop_through, otto_loop, random_case, sampled


@pytest.mark.parametrize(
    ("engine", "gas"),
    [
        ("heat-loss", None),
        ("carnot", None),
        ("otto", None),
        ("heat-loss", "argon:van-der-waals"),
        ("heat-loss", "photon"),
        ("heat-loss", "nitrogen:redlich-kwong"),
    ],
)
def test_a_blind_fit_of_an_engine_has_its_legs_and_efficiency(engine, gas):
    loop = discovery.optimum(engine, gas=gas, dV=2e-4).loop
    fit = fitting.fit(loop.trace)
    assert [leg.process for leg in fit.legs] == [leg.process for leg in loop.legs]
    assert fit.cycle.value() == pytest.approx(loop.efficiency, abs=1e-7)
    if engine == "heat-loss":
        assert {"T_c", "T_h", "V_min", "V_max"} < fit.cycle.values.keys()
        assert fit.cycle.values["K"] == pytest.approx(0.4, abs=1e-6)


def test_otto_gives_the_textbook_formula_with_or_without_T():
    trace = sampled(otto_loop(1.4), [20] * 4, start=33)
    ratio, gamma = symbol("V_max") / symbol("V_min"), symbol("gamma")
    for each in (trace, replace(trace, T=None)):
        assert (
            sympy.simplify(sympy.posify(fitting.fit(each).cycle.efficiency - (1 - ratio ** (1 - gamma)))[0])
            == 0
        )


def test_gamma_stays_a_symbol_where_no_leg_shows_it():
    legs = loop_through(["isochoric", "linear", "isobaric"], [(1e-3, 1e5), (1e-3, 2e5), (2e-3, 1e5)])
    cycle = fitting.fit(sampled(legs, [20] * 3)).cycle
    assert cycle.free == ["gamma"]
    assert cycle.with_values(gamma="5/3").value() == pytest.approx(16 / 97)


@pytest.mark.parametrize("seed", range(8))
def test_the_cycle_of_a_random_loop_does_the_measured_work(seed):
    trace, _, gamma = random_case(seed, 0)
    fit = fitting.fit(trace, gamma=gamma)
    assert fit.cycle.evaluate().work == pytest.approx(fit.work, rel=1e-4)


def test_an_open_path_has_no_cycle():
    assert fitting.fit(Trace([1, 2, 4, 5, 8], [8, 4, 2, 1.6, 1])).cycle is None


def test_a_users_symbols_named_a_and_b_are_not_van_der_waals_constants(tmp_path):
    path = tmp_path / "fermi.toml"
    path.write_text(
        'dV = "100 mL"\nvalues = { a = 2.0, b = 0.04 }\n'
        'substance = { helmholtz = "a/V**(2/3) - b*T**2*V**(2/3)" }\n'
    )
    found = cyclesmith.discover(path)
    assert found.valid and not found.validation.fit.parameters
    assert found.validation.efficiency == pytest.approx(found.efficiency, abs=1e-6)
