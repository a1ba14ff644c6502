"""Random cycles against a walk of dQ = dU + P dV, with the gases and the paths written out by hand."""

import math
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

import cycles
from cycles import Cycle, Leg

R = 8.31446261815324
SPAN = 2e-3


@dataclass
class Gas:
    a: float
    b: float
    c_0: float
    c_1: float

    def pressure(self, T, V):
        return R * T / (V - self.b) - self.a / V**2

    def capacity(self, T):
        return self.c_0 + self.c_1 * T

    def slope(self, process, parameter, T, V, sense):
        """dT/dV."""
        P, P_T, P_V = self.pressure(T, V), R / (V - self.b), 2 * self.a / V**3 - R * T / (V - self.b) ** 2
        if process in ("adiabatic", "heat-loss"):
            k = -math.log(1 - parameter) / SPAN if process == "heat-loss" else 0
            return -T * (P_T / self.capacity(T) + sense * k)
        rise = {"isothermal": P_V, "isobaric": 0, "polytropic": -parameter * P / V, "linear": parameter}[
            process
        ]
        return (rise - P_V) / P_T

    def walk(self, process, parameter, T, V, V_end):
        """The final T, the work and the heat taken in."""

        def rates(volume, y):
            slope = self.slope(process, parameter, y[0], volume, np.sign(V_end - V))
            heat = self.capacity(y[0]) * slope + self.a / volume**2 + self.pressure(y[0], volume)
            return [slope, self.pressure(y[0], volume), heat]

        turn = None if process == "adiabatic" else lambda volume, y: rates(volume, y)[2]
        path = solve_ivp(rates, (V, V_end), [T, 0, 0], "DOP853", events=turn, rtol=1e-12, atol=1e-12)
        heats = [0, *(y[2] for y in (path.y_events[0] if turn else [])), path.y[2, -1]]
        return path.y[0, -1], path.y[1, -1], np.maximum(np.diff(heats), 0).sum()

    def warm(self, T, T_end):
        return T_end, 0, max(0, self.c_0 * (T_end - T) + self.c_1 * (T_end**2 - T**2) / 2)

    def substance(self):
        c_v = f"{self.c_0} + {self.c_1}*T"
        if self.a:
            return cycles.substance("van-der-waals", n=1, a=self.a, b=self.b, c_v=c_v)
        return cycles.substance("ideal", n=1, c_v=c_v)


GASES = [Gas(0, 0, 1.5 * R, 0), Gas(0, 0, 20.8, 0), Gas(0.14, 3.9e-5, 20.8, 0), Gas(0, 0, 19.5, 0.004)]
PROCESSES = ["isothermal", "adiabatic", "isochoric", "isobaric", "polytropic", "linear", "heat-loss"]


def random_cycle(seed, count):
    """Legs to random ends, then one of any process that is left to close onto a last isochore."""
    chance = np.random.default_rng(seed)
    gas = GASES[chance.integers(len(GASES))]
    T, V, legs, totals, values = 600.0, 2e-3, [], np.zeros(2), {"T_1": 600.0, "V_1": 2e-3}
    for number in range(2, count + 1):
        is_closing = number == count
        process = chance.choice([each for each in PROCESSES if each != "isochoric" or not is_closing])
        V_end = V if process == "isochoric" else 2e-3 if is_closing else V * 1.4 ** chance.uniform(-1, 1)
        if process != "isochoric" and abs(V_end / V - 1) < 0.01:
            return None
        parameter, options, fixed = 0, {}, ["V"]
        if process == "polytropic":
            parameter = values[f"m_{number}"] = chance.uniform(-1, 2)
            options = {"exponent": f"m_{number}"}
        if process == "heat-loss":
            parameter = chance.uniform(0.05, 0.6)
            options = {"K": parameter, "span": SPAN}
        if process == "linear":
            parameter, fixed = gas.pressure(T, V) / V * chance.uniform(-1.7, 0.5), ["V", "P"]
        if process == "isochoric":
            (T, *gained), fixed = gas.warm(T, T * 1.4 ** chance.uniform(-1, 1)), [chance.choice(["T", "P"])]
        else:
            T, *gained = gas.walk(process, parameter, T, V, V_end)
            fixed = ["T"] if process == "adiabatic" and chance.random() < 0.5 else fixed
        if T < 200:
            return None
        V, totals = V_end, totals + gained
        state = {"T": T, "V": V, "P": gas.pressure(T, V)}
        fixed = [name for name in fixed if not is_closing or (name == "P" and process == "linear")]
        values |= {f"{name}_{number}": state[name] for name in fixed}
        legs.append(Leg(process, {name: f"{name}_{number}" for name in fixed}, **options))
    totals += gas.warm(T, 600.0)[1:]
    return Cycle(
        "random", gas.substance(), {"T": "T_1", "V": "V_1"}, [*legs, Leg("isochoric")], values
    ), *totals


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(3, 8))
def test_random_cycles_agree_with_a_walk(seed, count):
    made = random_cycle(seed, count)
    assume(made is not None and made[2] > 1)
    cycle, work, heat_in = made
    numbers = {cycle.symbols[name]: value for name, value in cycle.known.items()}
    for quantity, expected in (("work", work), ("heat_in", heat_in), ("efficiency", work / heat_in)):
        close = pytest.approx(expected, abs=1e-8 * (1 if quantity == "efficiency" else heat_in))
        assert cycle.value(quantity) == close
        if (formula := cycle.formula(quantity)) is not None:
            assert float(formula.xreplace(numbers).evalf()) == close


def test_a_trace_closes_and_encloses_the_work():
    cycle = cycles.named("heat-loss", T_c=300, T_h=500, V_min=2e-4, V_max=1e-3, K=0.4, n=1, gamma=1.4)
    trace = cycle.trace(2000)
    assert (trace.V[0], trace.P[0]) == (trace.V[-1], trace.P[-1])
    assert np.trapezoid(trace.P, trace.V) == pytest.approx(cycle.value("work"), rel=1e-6)
