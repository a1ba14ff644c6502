"""A process is one class. These are defined here, as a user would, and nowhere else."""

import math
from dataclasses import dataclass

import pytest
import sympy

import cycles
from cycles import Cycle, InputError, Leg
from cycles.algebra.symbols import P, T, V
from cycles.inputs.parameters import VOLUME
from cycles.processes import PROCESSES, Path, Transition, parameter

R = 8.31446261815324


@pytest.fixture(autouse=True)
def forget_new_processes():
    before = dict(PROCESSES)
    yield
    PROCESSES.clear()
    PROCESSES.update(before)


def loop(gas, leg, **values):
    return Cycle("own", gas, {"V": "1 L", "T": 400}, [leg, Leg("isobaric"), Leg("isochoric")], values)


@pytest.mark.parametrize("kind", [Transition, Path])
def test_a_valve_passes_no_heat(kind):
    class Valve(kind, name="valve"):
        def conserved(self, stroke):
            return stroke.substance.energy + P * V

        def heat(self, stroke):
            return sympy.S.Zero

    a, b, c_v = 0.364, 4.267e-5, 28.0
    cycle = loop(cycles.substance("van-der-waals", n=1, a=a, b=b, c_v=c_v), Leg("valve", to={"V": "1.2 L"}))
    inlet, outlet = cycle.evaluate().states[:2]
    before, after = (c_v * x.T - 2 * a / x.V + R * x.T * x.V / (x.V - b) for x in (inlet, outlet))
    assert after == pytest.approx(before) and outlet.T < inlet.T
    assert cycle.evaluate().legs[0].heat == 0 and cycle.derivation.legs[0]["heat"] == (0, 0)
    assert cycle.evaluate().legs[0].work == pytest.approx(outlet.P * outlet.V - inlet.P * inlet.V)


def test_a_path_with_a_parameter_needs_only_its_curve():
    @dataclass(frozen=True)
    class Fading(Path, name="fading"):
        reach: sympy.Expr = parameter(VOLUME)

        def conserved(self, stroke):
            return P * sympy.exp(V / self.reach)

    cycle = loop(cycles.substance("monatomic", n=1), Leg("fading", to={"V": "2 L"}, reach="L"), L="0.5 L")
    work, gain = R * 400 / 2 * (1 - math.exp(-2)), 1.5 * R * 400 * (2 * math.exp(-2) - 1)
    assert cycle.derivation.legs[0]["heat"].value == pytest.approx(work + gain)
    assert cycle.figure().axes
    with pytest.raises(InputError, match="not a unit of volume"):
        cycle.with_values(L="1 bar")


def test_a_stated_heat_that_is_not_the_curves_is_refused():
    class Wrong(Path, name="wrong"):
        def conserved(self, stroke):
            return T

        def heat(self, stroke):
            return stroke.start.P * (stroke.end.V - stroke.start.V)

    with pytest.raises(InputError, match="not that of its curve"):
        cycles.derive(loop(cycles.substance("monatomic", n=1), Leg("wrong", to={"V": "2 L"})))
