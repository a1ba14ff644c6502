import math
from types import SimpleNamespace

import pytest

from cycles.errors import InputError
from cycles.processes.paths import Adiabatic, Isobaric, Isothermal, Linear
from cycles.source import laws_source
from cycles.substances import substance

PATHS = Isothermal(), Adiabatic(), Isobaric()


def run(gas, values):
    source, functions = laws_source(gas, PATHS), {}
    exec(source.text, functions)
    numbers = SimpleNamespace(**{field: values[name.name] for field, name in source.constants.items()})
    return SimpleNamespace(**functions), [numbers]


def test_van_der_waals_source_matches_the_textbook():
    laws, numbers = run(substance("van-der-waals"), {"R": 8.3, "a": 0.36, "b": 4e-5, "gamma": 1.4, "n": 2.0})
    widening = math.log((2e-3 - 8e-5) / (1e-3 - 8e-5))
    assert laws.pressure(numbers, 400, 1e-3) == pytest.approx(16.6 * 400 / 9.2e-4 - 1.44 / 1e-6)
    assert laws.energy(numbers, 400, 1e-3) == pytest.approx(16.6 * 2.5 * 400 - 1.44 / 1e-3)
    assert laws.heat(numbers, 0, 1, 400, 1e-3, 400, 2e-3) == pytest.approx(16.6 * 400 * widening)
    assert laws.fall(numbers, 1, 1, 400, 1e-3) == pytest.approx(0.4 / 9.2e-4)
    assert laws.drop(numbers, 1, 1, 1e-3, 2e-3) == pytest.approx(0.4 * widening)
    assert [laws.has_drop(path) for path in range(3)] == [True, True, False]


def test_users_names_stay_out_of_the_source():
    gas = substance("custom", helmholtz="-numbers*T*log(T) - lambda*T*log(V) - V1*T**2")
    assert "lambda" not in laws_source(gas, PATHS).text
    laws, numbers = run(gas, {"V1": 7.0, "lambda": 2.0, "numbers": 3.0})
    assert laws.pressure(numbers, 300, 4) == 150
    assert not laws.has_drop(1)


def test_a_path_that_needs_its_far_end_is_refused():
    with pytest.raises(InputError, match="depends on its ends"):
        laws_source(substance(), (Linear(),))
