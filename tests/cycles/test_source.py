import math

import pytest

from cycles.source import parameters_of, substance_source
from cycles.substances import substance


def run(gas, first=0):
    functions = {}
    exec(substance_source(gas, first), functions)
    return functions


def test_van_der_waals_source_matches_the_textbook():
    gas = substance("van-der-waals")
    values = {"R": 8.3, "a": 0.36, "b": 4e-5, "gamma": 1.4, "n": 2.0}
    numbers = [None, None, *(values[name.name] for name in parameters_of(gas))]
    functions = run(gas, first=2)
    widening = math.log((2e-3 - 8e-5) / (1e-3 - 8e-5))
    assert functions["pressure"](numbers, 400, 1e-3) == pytest.approx(16.6 * 400 / 9.2e-4 - 1.44 / 1e-6)
    assert functions["energy"](numbers, 400, 1e-3) == pytest.approx(16.6 * 2.5 * 400 - 1.44 / 1e-3)
    assert functions["cooling"](numbers, 400, 1e-3) == pytest.approx(0.4 / 9.2e-4)
    assert functions["isothermal_heat"](numbers, 400, 1e-3, 2e-3) == pytest.approx(16.6 * 400 * widening)
    assert functions["adiabat_drop"](numbers, 1e-3, 2e-3) == pytest.approx(0.4 * widening)


def test_users_names_stay_out_of_the_source():
    gas = substance("custom", helmholtz="-numbers*T*log(T) - lambda*T*log(V) - V1*T**2")
    assert "lambda" not in substance_source(gas)
    assert run(gas)["pressure"]([7.0, 2.0, 3.0], 300, 4) == 150
    assert not run(gas)["HAS_ADIABAT"]
