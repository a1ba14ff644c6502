"""Policies and checkpoints that were unzipped, and zipped again by another program."""

import zipfile
from functools import partial

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import discovery
from cycles.errors import InputError
from discovery.agents.policies import NetworkPolicy, load_policy

SHAPES = {"weights_0": (1, 3), "biases_0": 3, "weights_1": (3, 2), "biases_1": 2}
ARRAYS = {name: np.random.default_rng(0).normal(size=shape) for name, shape in SHAPES.items()}
search = partial(discovery.discover, "carnot", agent="ga", hidden=16, target=1)


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zip_up(path, members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def as_on_macos(members):
    forks = {f"__MACOSX/saved/._{name}": b"\0\5\26\7" for name in members}
    return {"saved/": b"", "saved/.DS_Store": b"Bud1"} | {f"saved/{x}": members[x] for x in members} | forks


def as_on_windows(members):
    return {f"saved\\{name}": content for name, content in members.items()} | {"Thumbs.db": b"?"}


@pytest.fixture
def policy(tmp_path):
    path = tmp_path / "policy.npz"
    NetworkPolicy(Box(-1, 1, (1,)), Discrete(2), ARRAYS, {"activation": "tanh"}).save(path)
    return path


@pytest.fixture
def checkpoint(tmp_path):
    search(out=tmp_path, evaluations=1000)
    return tmp_path / "checkpoint.npz"


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("layout", [as_on_macos, as_on_windows])
def test_a_policy_opens_whole(policy, layout, compression):
    np.testing.assert_equal(
        load_policy(zip_up(policy, layout(members_of(policy)), compression)).arrays, ARRAYS
    )


def test_a_checkpoint_resumes(checkpoint):
    zip_up(checkpoint, as_on_macos(members_of(checkpoint)))
    resumed = search(resume=checkpoint.parent, evaluations=2000)
    assert resumed.learned.history == search(evaluations=2000).learned.history


@pytest.mark.parametrize("kind", ["policy", "checkpoint"])
def test_any_missing_member_is_named(kind, request):
    members = members_of(path := request.getfixturevalue(kind))
    for lost in members:
        zip_up(path, {name: content for name, content in members.items() if name != lost})
        with pytest.raises(InputError, match=f"not a whole {kind} file: it lacks {lost}"):
            load_policy(path) if kind == "policy" else search(resume=path.parent)


def test_a_network_without_its_last_layer_is_refused(policy):
    zip_up(policy, {name: content for name, content in members_of(policy).items() if "_1" not in name})
    with pytest.raises(InputError, match="damaged"):
        load_policy(policy)


def test_two_policies_in_one_file_are_refused(policy):
    members = members_of(policy)
    with pytest.raises(InputError, match=r"json\.npy twice"):
        load_policy(zip_up(policy, members | as_on_macos(members)))


@pytest.mark.parametrize(("offset", "value"), [(8, 1), (10, 9)], ids=["password", "deflate64"])
def test_what_python_cannot_unpack_is_named(policy, offset, value):
    content = bytearray(policy.read_bytes())
    content[content.index(b"PK\1\2") + offset] = value  # in the directory's first entry
    policy.write_bytes(content)
    with pytest.raises(InputError, match="a password, or a compression"):
        load_policy(policy)
