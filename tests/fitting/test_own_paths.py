"""The fitter has no list of processes. These are defined here, as a user would, and nowhere else."""

from dataclasses import dataclass

import numpy as np
import pytest
import sympy

import fitting
from cycles import Trace
from cycles.algebra.symbols import P, T, V
from cycles.inputs.parameters import NUMBER, VOLUME
from cycles.processes import PROCESSES, Path, parameter

LITRES = np.linspace(1, 2, 40)


@pytest.fixture(autouse=True)
def forget_new_processes():
    before = dict(PROCESSES)
    yield
    PROCESSES.clear()
    PROCESSES.update(before)


def loop(bars):
    """Down the curve, back at its last pressure, and up to its first."""
    litres = np.concatenate([LITRES, LITRES[-2::-1], np.ones(20)])
    return Trace(
        litres / 1e3,
        1e5 * np.concatenate([bars, np.full(39, bars[-1]), np.linspace(bars[-1], bars[0], 21)[1:]]),
    )


def test_a_new_path_is_named_with_its_parameter_work_and_heat():
    trace = loop(8 * np.exp(-(LITRES - 1) / 0.5))
    assert fitting.fit(trace, gas="monatomic").legs[0].process == "empirical"

    @dataclass(frozen=True)
    class Fading(Path, name="fading"):
        reach: sympy.Expr = parameter(VOLUME)

        def conserved(self, stroke):
            return P * sympy.exp(V / self.reach)

    found = fitting.validate(trace, gas="monatomic")
    leg, low = found.fit.legs[0], np.exp(-2)
    assert (leg.process, leg.parameters["reach"].value) == ("fading", pytest.approx(5e-4))
    assert float(leg.equation.rhs.subs("V", 1.5e-3)) == pytest.approx(8e5 / np.e)
    assert found.efficiency == pytest.approx((400 * (1 - low) - 800 * low) / (1200 * (1 - low)), abs=1e-6)


def test_a_new_path_without_parameters_is_named_unless_it_is_not_to_be_fitted():
    class Squared(Path, name="squared"):
        def conserved(self, stroke):
            return T * V**2

    class Cubed(Path, name="cubed"):
        is_fitted = False

        def conserved(self, stroke):
            return T * V**3

    assert [fitting.fit(loop(LITRES**-x)).legs[0].process for x in (3, 4)] == ["squared", "polytropic"]


def test_a_path_may_have_a_parameter_that_bends_it_or_only_a_slope():
    @dataclass(frozen=True)
    class Shifted(Path, name="shifted"):
        slack: sympy.Expr = parameter(VOLUME)

        def conserved(self, stroke):
            return P * (V + self.slack) ** 4

    @dataclass(frozen=True)
    class Cooling(Path, name="cooling"):
        rate: sympy.Expr = parameter(NUMBER)

        def slope(self, stroke):
            return -self.rate * T**2 / (300 * V)

    shifted = fitting.fit(loop((LITRES + 0.4) ** -4)).legs[0]
    assert (shifted.process, shifted.parameters["slack"].value) == ("shifted", pytest.approx(4e-4))
    kelvin = 600 / (1 + 1.4 * np.log(LITRES))
    cooling = fitting.fit(loop(0.04 * 8.31446261815324 * kelvin / LITRES / 100), n=0.04).legs[0]
    assert (cooling.process, cooling.parameters["rate"].value) == ("cooling", pytest.approx(0.7, rel=1e-4))
