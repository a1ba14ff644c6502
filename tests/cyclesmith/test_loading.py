from pathlib import Path

import pytest

import cyclesmith
import discovery
from cycles.errors import InputError

ENGINE = 'dV = "200 mL"\n[substance]\nmodel = "photon"\n'


def test_a_search_comes_back_with_its_engine_its_curve_and_its_file(run):
    Path("light.toml").write_text(ENGINE)
    status, out, _ = run("discover light.toml --out here")
    saved = cyclesmith.load("here")
    assert (status, f"{saved}\n", Path("here/light.toml").read_text()) == (0, out, ENGINE)
    assert saved.engine == discovery.engine("light.toml")
    assert saved.learning_curve["best"][-1] == pytest.approx(saved.efficiency)
    assert discovery.replay(saved.engine, saved.policy).efficiency == saved.efficiency
    assert saved.validate().efficiency == pytest.approx(saved.efficiency, abs=1e-6)
    checked = run("validate here/trace.csv --json").json()
    assert (checked["valid"], checked["efficiency"]) == (True, pytest.approx(saved.efficiency, abs=1e-6))
    assert run("validate here/trace.csv --gas air").status == 1


def test_a_copy_of_the_users_file_replaces_no_other(run):
    Path("here").mkdir()
    Path("here/mine.toml").write_text("older")
    Path("mine.toml").write_text("T_h = 600")
    assert run("optimum mine.toml --out here").status == 0
    assert [Path("here", name).read_text() for name in ("mine.toml", "2-mine.toml")] == ["older", "T_h = 600"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        ('{"format_ver', "damaged"),
        ("[]", "damaged"),
        ('{"format_version": 9}', "version 9"),
    ],
)
def test_what_is_no_result_is_named(tmp_path, content, cause):
    if content:
        (tmp_path / "result.json").write_text(content)
    with pytest.raises(InputError, match=cause):
        cyclesmith.load(tmp_path)
