import json
from dataclasses import replace

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from hypothesis import given
from hypothesis import strategies as st

from cycles.errors import InputError
from discovery.agents.policies import NetworkPolicy, load_policy
from discovery.agents.tabular.policy import TablePolicy

# relu(x) - 2 relu(-x), by way of two hidden units
ARRAYS = {"weights_0": [[1, -1]], "biases_0": [0, 0], "weights_1": [[1], [-2]], "biases_1": [0]}
POLICY = NetworkPolicy(
    Box(-1, 1, (1,)),
    Box(-1, 1, (1,)),
    {name: np.array(a) for name, a in ARRAYS.items()},
    {"activation": "relu"},
)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("policies") / "policy.npz"
    POLICY.save(path)
    return path


def test_a_saved_network_computes_its_formula(saved):
    policy = load_policy(saved)
    assert policy.act(np.array([[0.5], [-0.25], [-0.75]])).ravel().tolist() == [0.5, -0.5, -1]
    assert policy(np.array([0.5])).tolist() == [0.5]


def test_a_temperature_gives_boltzmann_chances():
    arrays = {"weights_0": np.zeros((1, 2)), "biases_0": np.array([0, 2 * np.log(3)])}
    policy = NetworkPolicy(Box(-1, 1, (1,)), Discrete(2), arrays, {"temperature": 2})
    assert policy.act(np.zeros((20_000, 1))).mean() == pytest.approx(0.75, abs=0.01)


def test_a_table_is_greedy_where_it_has_been_and_repeatably_random_elsewhere():
    arrays = {"states": np.array([[3], [7]], np.float32), "values": np.array([[0, 1, -1], [2, 1, -np.inf]])}
    policy = TablePolicy(Discrete(9), Discrete(3, start=10), arrays)
    observations = np.array([3, 7] + [0] * 50)
    actions = policy.act(observations)
    assert actions[:2].tolist() == [11, 10]
    assert set(actions[2:]) == {10, 11, 12}
    assert (replace(policy).act(observations) == actions).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 2}, "format version 2"), ({"kind": "os:system"}, "not a policy")],
)
def test_another_format_is_refused(saved, tmp_path, change, message):
    arrays = dict(np.load(saved))
    arrays["json"] = json.dumps(json.loads(arrays["json"].item()) | change)
    np.savez(tmp_path / "other.npz", **arrays)
    with pytest.raises(InputError, match=message):
        load_policy(tmp_path / "other.npz")


@pytest.mark.parametrize("weights", [np.ones((3, 3)), np.array([[1, -1]], object)], ids=["shape", "pickle"])
def test_arrays_that_do_not_fit_are_refused(saved, tmp_path, weights):
    np.savez(tmp_path / "other.npz", **dict(np.load(saved)) | {"weights_0": weights})
    with pytest.raises(InputError, match="damaged"):
        load_policy(tmp_path / "other.npz")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read the policy .*absent"):
        load_policy(tmp_path / "absent.npz")


@given(st.integers(0, 1500), st.integers(0, 20), st.binary(max_size=4))
def test_damage_is_refused_or_changes_nothing(saved, place, cut, patch):
    content, path = saved.read_bytes(), saved.with_name("damaged.npz")
    path.write_bytes(content[:place] + patch + content[place + cut :])
    try:
        policy = load_policy(path)
    except InputError:
        return
    np.testing.assert_equal(policy.arrays, POLICY.arrays)
