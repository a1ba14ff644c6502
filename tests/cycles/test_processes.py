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


def test_a_loss_with_abs_is_followed_through_its_kink():
    from scipy.integrate import solve_ivp

    legs = [
        cycles.Leg("custom", loss="c*abs(T - T_w)**1.25", to={"V": "0.2 L"}),
        cycles.Leg("isochoric", to={"T": 900}),
        cycles.Leg("adiabatic"),
        cycles.Leg("isochoric"),
    ]
    values = {"c": 100, "T_w": "126.85 degC"}
    cycle = cycles.Cycle("kink", cycles.substance("air", n=0.04), {"V": "1 L", "T": 300}, legs, values)

    def slope(V, T):
        return -0.4 * T / V + 100 * abs(T - 400) ** 1.25 / (0.04 * 2.5 * 8.314462618)

    walked = solve_ivp(slope, (1e-3, 2e-4), [300.0], rtol=1e-11, atol=0).y[0, -1]
    assert walked > 400
    assert cycle.evaluate().states[1].T == pytest.approx(walked, rel=1e-7)
    assert "abs(" in str(cycles.derive(cycle, working=True))


def test_every_formula_of_a_real_fluid_reads_back():
    found = cycles.derive("rankine").to_json()
    meanings = [cycles.read_formula(x["formula"]) for x in found["efficiency"]["short"]["definitions"]]
    assert "h_Px(P_min, 0)" in map(str, meanings)
    assert [str(cycles.read_formula(leg["equation"]).lhs) for leg in found["legs"]] == ["s", "P"] * 2
