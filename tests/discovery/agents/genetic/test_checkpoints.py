import json
import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import discovery
from cycles.errors import InputError
from discovery.agents import archives
from discovery.agents.genetic import checkpoints
from discovery.agents.genetic.checkpoints import Checkpoints

search = partial(discovery.discover, "carnot", evaluations=4000, patience=1000)

KILLED_DRIVER = """
import os, discovery

def die(evaluations, best):
    if evaluations > 1500:
        os.kill(os.getpid(), 9)

discovery.discover("carnot", evaluations=4000, patience=1000, out=".", checkpoint_seconds=0, progress=die)
"""


def assert_same(first, second):
    assert (first.history, first.steps) == (second.history, second.steps)
    assert np.array_equal(first.policy.arrays["weights"], second.policy.arrays["weights"])
    for mine, theirs in zip(first.censuses, second.censuses, strict=True):
        assert all(map(np.array_equal, mine, theirs))


@pytest.fixture
def checkpoint(tmp_path):
    search(out=tmp_path, evaluations=1500)
    return tmp_path / "checkpoint.npz"


def test_a_killed_driver_resumes_to_the_same_winner(tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED_DRIVER], cwd=tmp_path).returncode != 0
    counts = []
    resumed = search(resume=tmp_path, progress=lambda evaluations, _: counts.append(evaluations))
    assert counts[0] > 1500
    assert_same(resumed.learned, search().learned)


def test_a_larger_budget_goes_on_as_if_it_had_been_given_at_once(tmp_path):
    train = partial(discovery.train, "CartPole-v1", max_episode_steps=50, test_episodes=2)
    train(evaluations=250, out=tmp_path)
    assert_same(train(evaluations=900, resume=tmp_path).learned, train(evaluations=900).learned)


def test_resuming_into_another_folder_leaves_the_first_alone(checkpoint):
    before = checkpoint.read_bytes()
    search(resume=checkpoint.parent, out=checkpoint.parent / "more")
    assert checkpoint.read_bytes() == before
    assert (checkpoint.parent / "more" / checkpoint.name).stat().st_size > len(before)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"seed": 1}, "seed was 0, and is now 1"), ({"T_h": 600}, "T_h was 500"), ({"elites": 9}, "elites was")],
)
def test_other_settings_are_refused(checkpoint, change, message):
    before = checkpoint.read_bytes()
    with pytest.raises(InputError, match=message):
        search(resume=checkpoint.parent, **change)
    assert checkpoint.read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda whole: whole[:-200], lambda whole: whole[:9000] + b"?" * 50 + whole[9050:]],
)
def test_a_damaged_checkpoint_is_refused(checkpoint, damage):
    checkpoint.write_bytes(damaged := damage(checkpoint.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        search(resume=checkpoint.parent)
    assert checkpoint.read_bytes() == damaged


def test_a_water_box_that_was_saved_in_bare_angstroms_resumes_with_its_unit(tmp_path):
    def begin(box, resume):
        return Checkpoints({"environment": "cyclesmith/Water-v0", "box": box}, {}, resume, tmp_path).begin()

    begin(12, None)
    with pytest.raises(InputError, match="box was '12 angstrom'"):
        begin("20 angstrom", tmp_path)
    assert begin("12 angstrom", tmp_path)[0].steps == 0


def test_another_format_version_is_refused(checkpoint):
    np.savez(checkpoint, json=json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match="format version 2"):
        search(resume=checkpoint.parent)


def test_a_checkpoint_is_not_overwritten_by_a_new_search(checkpoint):
    with pytest.raises(InputError, match="already holds a checkpoint"):
        search(out=checkpoint.parent)


def test_a_missing_or_unwritable_folder_is_found_before_the_search(checkpoint):
    with pytest.raises(InputError, match="Cannot read"):
        search(resume=checkpoint.parent / "nothing", progress=pytest.fail)
    with pytest.raises(InputError, match="Cannot write"):
        search(out=checkpoint / "below-a-file", progress=pytest.fail)


@pytest.mark.parametrize(("refusals", "warnings"), [(1, 0), (len(checkpoints.PAUSES), 1)])
def test_a_checkpoint_that_is_locked_for_a_while_does_not_end_the_search(
    refusals, warnings, tmp_path, monkeypatch, recwarn
):
    replace, locked = os.replace, iter([False] + [True] * refusals)

    def replace_unless_locked(source, target):
        if str(target).endswith("checkpoint.npz") and next(locked, False):
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_unless_locked)
    whole = search(out=tmp_path, checkpoint_seconds=0)
    assert sum("Access is denied" in str(each.message) for each in recwarn) == warnings
    assert [path.name for path in tmp_path.iterdir()] == ["checkpoint.npz"]
    resumed = search(resume=tmp_path)
    assert repr(resumed.learned.history) == repr(whole.learned.history)


def test_an_archive_that_unpacks_past_the_limit_is_refused(checkpoint, monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="more than 1,000 bytes, the limit for a checkpoint"):
        search(resume=checkpoint.parent)
