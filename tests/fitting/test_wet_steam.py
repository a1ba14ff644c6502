"""Loops through the dome, with states and efficiencies straight from CoolProp."""

import numpy as np
import pytest
from CoolProp.CoolProp import PropsSI

import fitting
from cycles import Trace

MASS = 0.005


def water(wanted, **given):
    (first, x), (second, y) = given.items()
    return np.vectorize(lambda one, other: PropsSI(wanted, first, one, second, other, "Water"))(x, y)


def span(start, stop):
    return np.linspace(start, stop, 16, endpoint=False)


def trace_of(*legs, noise=0.0):
    D, P, T = (np.concatenate([water(name, **leg) for leg in legs]) for name in "DPT")
    columns = np.array([MASS / D, P, T])[:, [*range(len(D)), 0]]
    return Trace(*columns * (1 + noise * np.random.default_rng(0).standard_normal(columns.shape)))


@pytest.mark.parametrize("noise", [0, 1e-3])
def test_a_wet_carnot_loop_is_named_and_its_adiabats_show_the_mass(noise):
    low, high = water("S", T=500, Q=[0.1, 0.9])
    legs = [(500, span(low, high)), (span(500, 400), high), (400, span(high, low)), (span(400, 500), low)]
    found = fitting.validate(trace_of(*({"T": T, "S": S} for T, S in legs), noise=noise), gas="water")
    assert (found.valid, found.cycle) == (True, "carnot")
    assert found.efficiency == pytest.approx(0.2, abs=1e-7 + noise / 5)
    assert found.fit.parameters["mass"].value == pytest.approx(MASS, rel=1e-7 + 5 * noise)


@pytest.mark.parametrize("noise", [0, 1e-3, 3e-3])
def test_a_rankine_loop_is_named_and_a_wrong_mass_is_caught(noise):
    low, high = water("S", P=1e5, Q=0), water("S", P=3e6, T=700)
    legs = [(span(1e5, 3e6), low), (3e6, span(low, high)), (span(3e6, 1e5), high), (1e5, span(high, low))]
    trace = trace_of(*({"P": P, "S": S} for P, S in legs), noise=noise)
    (feed, steam), (condensate, exhaust) = (water("H", P=P, S=[low, high]) for P in (3e6, 1e5))
    found = fitting.validate(trace, gas="water")
    assert (found.valid, found.cycle) == (True, "rankine")
    assert [leg.process for leg in found.fit.legs].count("adiabatic") == 2
    true = 1 - (exhaust - condensate) / (steam - feed)
    assert abs(found.efficiency - true) < 3 * found.efficiency_stderr < 1e-6 + noise
    assert not fitting.validate(trace, gas="water", mass=(0.99 - 10 * noise) * MASS).valid
