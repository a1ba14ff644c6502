"""Strokes that take time, under random laws, and the laws that are refused."""

import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad

import discovery
from cycles.errors import InputError

NR = 8.31446261815324 / 22.4
ALL_LAWS = {
    "q_hot": "a_h*(T_h**m - T**m)/T_h**(m - 1)",
    "q_cold": "a_c*(T_c - T)*(V/V_max)**j",
    "bypass": "leak*(T_h - T_c)",
    "friction": "drag*speed**2 + grip*speed",
    "max_speed": "top",
    "loss": "c*(T - T_c)",
}
engines = st.builds(
    lambda **numbers: discovery.engine("carnot", dV=1e-4, **ALL_LAWS, **numbers),
    goal=st.sampled_from(["power", "efficiency", "cop_cooling"]),
    T_h=st.floats(350, 900),
    **{name: st.floats(0.1, 10) for name in ("a_h", "a_c")},
    m=st.floats(0.5, 4),
    j=st.floats(0, 1),
    leak=st.floats(0, 0.05),
    drag=st.floats(0, 1e7),
    grip=st.floats(0, 1e3),
    top=st.floats(1e-4, 1e-2),
    c=st.floats(0, 1000),
)


def steps(engine, actions):
    env = engine.make()
    _, before = env.reset()
    for action in actions:
        info = env.step(action)[4]
        yield before, info
        before = info


@settings(max_examples=20)
@given(engines, st.integers(0, 2**32))
def test_every_step_obeys_both_laws(engine, seed):
    top = dict(engine.law_values)["top"]
    for before, now in steps(engine, np.random.default_rng(seed).integers(0, len(engine.moves), 150)):
        gained = 1.5 * NR * (now["T"] - before["T"])
        entropy = NR * (1.5 * math.log(now["T"] / before["T"]) + math.log(now["V"] / before["V"]))
        friction = now["heat_hot"] + now["heat_cold"] - gained - now["work"]
        stroke, values = abs(now["V"] - before["V"]), dict(engine.law_values)
        least = values["grip"] * stroke + (values["drag"] * stroke**2 / now["duration"] if stroke else 0)
        assert friction >= least - 1e-9
        assert entropy - now["heat_hot"] / engine.T_h - now["heat_cold"] / engine.T_c >= -1e-12
        assert now["duration"] >= stroke / top * (1 - 1e-9)
        assert now["P"] == pytest.approx(NR * now["T"] / now["V"])


@settings(max_examples=10)
@given(engines)
def test_no_loop_beats_carnot(engine):
    try:
        best = discovery.optimum(
            engine, goal="efficiency" if engine.goal.name == "power" else engine.goal.name
        )
    except InputError as error:
        assert "No loop" in str(error)
    else:
        assert best.certified and best.score < best.engine.carnot_bound


def test_a_stroke_lasts_as_long_as_its_heat_needs():
    engine = discovery.engine("endoreversible", max_speed=1, bypass=3)
    names = ["heating"] * 9 + ["V-1/T+3"]
    *_, (before, now) = steps(engine, map(engine.moves.index, names))
    growth, rise = math.log(now["V"] / before["V"]), math.log(now["T"] / before["T"])

    def heat(share):
        return NR * before["T"] * math.exp(share * rise) * (1.5 * rise + growth)

    time = quad(lambda share: heat(share) / (500 - before["T"] * math.exp(share * rise)), 0, 1)[0]
    assert (now["duration"], now["heat_in"]) == pytest.approx((time, quad(heat, 0, 1)[0] + 3 * time))


def test_the_trace_has_the_time_and_gives_back_both_conductances():
    loop = discovery.optimum("endoreversible").loop
    V, T, time = loop.trace.V, loop.trace.T, loop.trace.time
    assert time[-1] == pytest.approx(loop.period) == loop.work / loop.power
    passes = np.diff(time) > 0
    rates = (NR * T[1:] * np.diff(np.log(V)))[passes] / np.diff(time)[passes]
    conductances = rates / (np.where(rates > 0, 500, 300) - T[1:][passes])
    assert conductances == pytest.approx(np.where(rates > 0, 1, 2))


def test_no_number_in_a_law_reaches_the_source():
    first = discovery.engine("endoreversible", q_hot="1.5*(T_h**1.3 - T**1.3)", max_speed="1 L/s")
    second = discovery.engine(first, q_hot="7*(T_h**2.5 - T**2.5)", max_speed="none", bypass=2, kappa_c=5)
    assert first.source == second.source


def test_a_file_with_every_law_is_saved_whole(tmp_path):
    laws = "".join(f'{name} = "{law}"\n' for name, law in ALL_LAWS.items())
    values = (
        'a_h = 1\na_c = "2 W/K"\nm = 4\nj = 0\nleak = 0.01\ndrag = 1e6\ngrip = "1 kPa"\ntop = "1 L/s"\nc = 10'
    )
    (tmp_path / "own.toml").write_text(f'goal = "power"\n{laws}[values]\n{values}')
    engine = discovery.engine(tmp_path / "own.toml")
    assert dict(engine.law_values)["top"] == 1e-3
    assert discovery.engine(json.loads(json.dumps(engine.to_json()))) == engine


def test_a_coordinate_of_its_own_names_the_limits_and_is_saved():
    engine = discovery.engine("two-level", E_max=3)
    copy = discovery.engine(json.loads(json.dumps(engine.to_json())))
    assert (copy.V_max, copy.labels, copy.source) == (3, engine.labels, engine.source)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"kappa_h": -1}, "q_hot moves heat from cold to hot: it is -200 at T = 300 K"),
        ({"kappa_h": 0}, "q_hot carries no heat"),
        ({"q_cold": "2*(350 - T)"}, "q_cold moves heat from cold to hot"),
        ({"q_hot": "600 - T"}, "between equal temperatures: it is 100 at T = 500 K"),
        ({"bypass": "T - 400"}, "bypass moves heat from cold to hot"),
        ({"loss": "T - 400"}, "loss moves heat from cold to hot"),
        ({"friction": "speed**2 - speed"}, "friction gives work: .* speed = "),
        ({"max_speed": 0}, "must be above 0"),
        ({"max_speed": "3 K"}, "not a unit"),
        ({"q_hot": "sqrt(400 - T)"}, "not a real number"),
        ({"q_hot": "speed*(T_h - T)"}, "Only friction"),
        ({"q_hot": "g*(T_h - T)"}, "needs a value for g"),
        ({"q_hot": "noise*(T_h - T)"}, "also an engine setting"),
        ({"q_hot": "__import__('os')"}, "not arithmetic"),
        ({"q_hot": "none", "q_cold": "none"}, "Power needs strokes that take time"),
        ({"goal": "powr"}, "Did you mean 'power'"),
        ({"K": 0.1, "loss": "T - T_c"}, "Give one"),
        ({"dV": "any"}, "one fixed dV"),
        ({"dV": 1e-7}, "limit is 1,000,000"),
        ({"moves": "isobaric-expansion"}, "would leave"),
    ],
)
def test_an_impossible_law_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        discovery.engine("endoreversible", **changes)
