import json
import pickle
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cycles
import discovery
from cycles.errors import InputError
from discovery.engines import ENGINES, Engine
from discovery.engines.catalogue import SETTINGS
from discovery.engines.compiling import compiled

OWN = """
name = "mine"
T_h = "400 degC"
dV = "100 mL"
moves = ["heating", "cooling", "insulated-expansion", "cold-compression"]

[substance]
model = "van-der-waals"
a = 0.136
b = 3.2e-5
gamma = 1.4
"""


@pytest.fixture
def own(tmp_path):
    (path := tmp_path / "own.toml").write_text(OWN)
    return path


def test_an_engine_file_is_read_and_settings_override_it(own):
    engine = discovery.engine(own, a="0.2", T_c=280)
    assert (engine.name, engine.T_c, engine.T_h, engine.sizes) == ("mine", 280, 673.15, (1e-4,))
    assert engine.action_space.n == 4
    assert [dict(engine.values)[name] for name in ("a", "b", "gamma")] == [0.2, 3.2e-5, 1.4]


def test_another_gas_does_not_inherit_the_files_constants(own):
    assert dict(discovery.engine(own, "argon:van-der-waals").values)["gamma"] == 5 / 3


def test_no_number_reaches_the_source(own):
    assert (
        discovery.engine("heat-loss", T_h=900, dV=1e-5, K=0.1, gamma=1.3).source == discovery.engine().source
    )
    assert discovery.engine(own).source == discovery.engine("otto", "nitrogen:van-der-waals").source


@pytest.mark.parametrize(
    ("given", "sizes"),
    [("50mL", (5e-5,)), ("[1e-4, 1e-5]", (1e-4, 1e-5)), (["100 mL", 1e-5], (1e-4, 1e-5)), ("any", ())],
)
def test_steps_can_be_given_as_on_a_command_line(given, sizes):
    assert discovery.engine("carnot", dV=given).sizes == sizes


@pytest.mark.parametrize(
    "gas", [None, "photon", "argon:peng-robinson", cycles.substance("ideal", gamma=1.2345678901234567)]
)
@pytest.mark.parametrize("name", ["variable-carnot", "budget-carnot"])
def test_an_engine_survives_the_journey_to_a_worker(name, gas):
    engine = discovery.engine(name, gas)
    for copy in (
        Engine.from_json(json.loads(json.dumps(engine.to_json()))),
        pickle.loads(pickle.dumps(engine)),
    ):
        assert copy.source == engine.source
        assert compiled.__wrapped__(copy).numbers == compiled(engine).numbers
        assert copy.substance.declared == engine.substance.declared
        assert copy.substance.role_of("n") == engine.substance.role_of("n")


def test_every_engine_has_an_environment():
    assert list(ENGINES) == list(discovery.ENGINE_IDS)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("carnto", {}, "Did you mean 'carnot'"),
        ("missing.toml", {}, "Cannot read"),
        ("carnot", {"Th": 600}, "Did you mean 'T_h'"),
        ("carnot", {"T_h": 300}, "T_h .* must be above T_c"),
        ("carnot", {"T_c": 0}, "T_c must be above 0"),
        ("carnot", {"T_h": "5 L"}, "not a unit of temperature"),
        ("carnot", {"dV": 3e-5}, "does not divide"),
        ("carnot", {"dV": 0}, "dV must lie between"),
        ("carnot", {"dV": [1e-4, 2.5e-4]}, "no multiple"),
        ("carnot", {"K": 1}, "below 1"),
        ("stirling", {"K": 0.1}, "has none"),
        ("carnot", {"gamma": 1}, "gamma must be above 1"),
        ("carnot", {"moves": "heating, coolin"}, "Did you mean 'cooling'"),
        ("carnot", {"moves": []}, "empty"),
        ("carnot", {"Q_budget": "500 degC"}, "not a unit of energy"),
        ("carnot", {"noise": 0.2}, "at most 0.1"),
        ("carnot", {"steps": 0}, "steps must"),
        ("budget-carnot", {"reward": "efficiency"}, "work alone"),
        ("carnot", {"gas": "van-der-waals"}, "needs a value for a, b"),
        ("carnot", {"gas": "argon:van-der-waals", "n": 7}, "V <= n b"),
        ("carnot", {"gas": "carbon-dioxide:van-der-waals", "n": 1, "T_c": 260}, "two-phase"),
    ],
)
def test_an_impossible_engine_is_refused(name, settings, message):
    with pytest.raises(InputError, match=message):
        discovery.engine(name, **settings)


scalars = (
    st.floats() | st.integers() | st.booleans() | st.text(max_size=6) | st.sampled_from([1e-4, 0.5, 400])
)
values = scalars | st.lists(scalars, max_size=3)
keys = st.sampled_from([*SETTINGS, "n", "gamma", "substance", "values", "gas", "source"])


@given(
    st.dictionaries(keys, values, max_size=3), st.dictionaries(st.sampled_from(["model", "n", "a"]), values)
)
def test_any_file_gives_an_engine_that_runs_or_our_error(tmp_path_factory, settings, substance):
    path = tmp_path_factory.mktemp("engines") / "engine.toml"
    tables = [
        "".join(f"{key} = {json.dumps(x)}\n" for key, x in table.items()) for table in (settings, substance)
    ]
    path.write_text("[substance]\n".join(tables) if substance else tables[0])
    with suppress(InputError):
        env = discovery.engine(path).make()
        env.reset(seed=0)
        env.action_space.seed(0)
        assert env.step(env.action_space.sample())[0] in env.observation_space
