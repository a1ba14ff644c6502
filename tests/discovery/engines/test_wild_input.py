"""Engine files with wild entries give a lawful result or one message, through every way in."""

import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

import discovery
from cycles.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ODD = [
    "true",
    "[]",
    "[1]",
    "{a = 1}",
    "nan",
    "inf",
    "-1",
    "0",
    "1e300",
    '""',
    '"é\\u0000"',
    '"1 kg"',
    '"1/0"',
]
ODD += ['"sqrt(-1)"', '"log(0)"', '"9**9**9"', '"1/(T - 300)"', '"exp(T**2)"', "1979-05-27"]
PLACES = [
    *(f"{key} = " for key in ("goal", "q_hot", "bypass", "friction", "max_speed", "loss", "moves", "values")),
    "[values]\nkappa = ",
    "[substance]\nmodel = ",
    '[substance]\nmodel = "two-level"\nN = ',
    '[[moves]]\nprocess = "polytropic"\ndirection = "expansion"\nexponent = ',
    '[[moves]]\nprocess = "isobaric"\ndirection = "expansion"\nname = ',
]
factors = st.floats(-6, 6).map(lambda power: 10**power) | st.sampled_from([0, 1e-100, 1e100])


@settings(max_examples=80)
@given(st.sampled_from(PLACES), st.sampled_from(ODD))
def test_an_odd_entry_makes_an_engine_that_can_be_saved_or_is_refused(tmp_path_factory, place, entry):
    path = tmp_path_factory.mktemp("odd") / "odd.toml"
    path.write_text(f'q_cold = "T_c - T"\n{place}{entry}\n', encoding="utf-8")
    try:
        engine = discovery.engine(path)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert discovery.engine(json.loads(json.dumps(engine.to_json(), allow_nan=False))).laws == engine.laws


def assert_lawful_or_refused(name, **numbers):
    try:
        env = discovery.engine(name, **numbers).make()
        env.reset()
        for action in np.random.default_rng(0).integers(env.action_space.n, size=40):
            observation, reward, _, _, info = env.step(action)
            assert all(map(math.isfinite, [*observation, reward, *info.values()]))
        best = discovery.optimum(env.engine, continuous=env.engine.is_timed)
    except InputError:
        return
    json.dumps(best.to_json(), allow_nan=False)
    assert 0 < best.score * (1 - 1e-12) <= best.upper_bound <= best.engine.carnot_bound * (1 + 1e-12)
    assert (best.efficiency or 0) <= best.engine.carnot_efficiency * (1 + 1e-9)


@settings(max_examples=15)
@given(st.sampled_from(["power", "efficiency", "cop_cooling"]), factors, factors, factors)
def test_a_timed_engine_with_wild_numbers(goal, kappa_h, bypass, n):
    assert_lawful_or_refused("endoreversible", goal=goal, kappa_h=kappa_h, bypass=bypass, n=n, dV=1e-4)


@settings(max_examples=10)
@given(st.sampled_from(["efficiency", "cop_cooling"]), factors)
def test_a_loss_of_any_strength(goal, factor):
    assert_lawful_or_refused("carnot", goal=goal, loss="c*(T - T_c)", c=1000 * factor, dV=2e-4)


def test_a_strong_loss_holds_a_compressed_gas_just_above_the_sink():
    """Against a stiff solver. The gas settles within a small part of the stroke."""
    c = 1.5e5
    env = discovery.engine("carnot", loss="c*(T - T_c)", c=c, dV=2e-4).make()
    env.reset()
    capacity = 1.5 * 8.31446261815324 / 22.4
    walk = solve_ivp(
        lambda V, T: c * (T - 300) / capacity - T / (1.5 * V), (1e-3, 8e-4), [300.0], "Radau", rtol=1e-11
    )
    assert env.step(0)[4]["T"] == pytest.approx(walk.y[0, -1], rel=1e-8)


@pytest.mark.parametrize("loss", ["1e7*(T - T_c)", "1e-3*(T - T_c)/(V - 5.001e-4)**2"])
def test_a_loss_that_is_too_stiff_is_refused(loss):
    with pytest.raises(InputError, match="too strong to follow"):
        discovery.engine("carnot", loss=loss)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "a\x00"}, "printable"),
        ({"price": "1 kg"}, "price"),
        ({"bypass": "1 - 5*exp(-((V - 4.567e-4)/1e-6)**2)"}, "bypass moves heat from cold to hot"),
    ],
)
def test_refused(changes, message):
    with pytest.raises(InputError, match=message):
        discovery.engine("endoreversible", **changes)


@pytest.mark.parametrize("name", ["", "leaky\N{NO-BREAK SPACE}nitrogen", "two\nlines"])
def test_a_name_is_free_text_and_a_goal_has_any_case(name):
    engine = discovery.engine("carnot", name=name, goal="COP_cooling")
    assert (engine.name, engine.goal.name) == (name, "cop_cooling")
