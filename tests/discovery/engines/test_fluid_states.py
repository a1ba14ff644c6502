"""Engines on a real fluid, against CoolProp called by hand."""

import json

import numpy as np
import pytest
from CoolProp.CoolProp import PropsSI

import discovery
from cycles.errors import InputError

STEAM = {"gas": "water", "mass": "5 g", "T_c": 400, "T_h": 450, "dV": "100 mL"}


def by_hand(name, T, V):
    return PropsSI(name, "T", T, "D", 5e-3 / V, "Water")


def test_every_step_in_wet_steam_agrees_with_coolprop():
    env = discovery.engine("carnot", **STEAM).make()
    _, before = env.reset()
    for action in np.random.default_rng(0).integers(0, 8, 200):
        now = env.step(action)[4]
        U, S = (5e-3 * (by_hand(x, now["T"], now["V"]) - by_hand(x, before["T"], before["V"])) for x in "US")
        assert now["P"] == pytest.approx(by_hand("P", now["T"], now["V"]), rel=1e-7)
        assert now["heat_hot"] + now["heat_cold"] - now["work"] == pytest.approx(U, abs=1e-3)
        assert S - now["heat_hot"] / 450 - now["heat_cold"] / 400 > -1e-6
        assert action > 1 or abs(S) < 1e-6
        before = now


def test_the_best_loop_is_certified_and_its_trace_encloses_its_work():
    best = discovery.optimum("carnot", **STEAM)
    assert best.certified and 0 < best.efficiency < 1 - 400 / 450
    assert np.trapezoid(best.loop.trace.P, best.loop.trace.V) == pytest.approx(best.work, rel=1e-3)
    assert discovery.engine(json.loads(json.dumps(best.engine.to_json()))) == best.engine


def test_the_amount_is_the_usual_moles_unless_it_is_set():
    masses = [dict(discovery.engine("carnot", "water", **n).values)["mass"] for n in ({}, {"n": 0.1})]
    assert masses == pytest.approx([0.018015268 / 22.4, 0.0018015268])


@pytest.mark.parametrize("settings", [{"K": 0.1}, {"dV": "any"}, {"max_speed": 1}, {"continuous": True}])
def test_what_needs_a_formula_names_the_cubic(settings):
    with pytest.raises(InputError, match="water:peng-robinson"):
        discovery.optimum("carnot", gas="water", **settings)


def test_a_volume_with_no_state_between_the_two_reservoirs():
    best = discovery.optimum("carnot", gas="water", mass="200 g", T_c=640, T_h=650)
    assert best.certified and 0 < best.efficiency < 1 - 640 / 650
