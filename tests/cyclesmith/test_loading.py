import json
import math
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cycles
import cyclesmith
import discovery
from cycles.errors import InputError
from cyclesmith import Saved
from cyclesmith.results.files import as_json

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


@pytest.fixture(scope="module")
def stored():
    """The JSON of a sweep, and of two results with engines."""
    swept = cyclesmith.sweep("derive", "otto", {"r": [4, 8], "gamma": [1.3, 1.4]})
    earlier = Path(__file__).parents[1] / "formats/1/results"
    return [
        as_json(swept),
        *((earlier / name / "result.json").read_text() for name in ("optimum", "discover")),
    ]


@settings(max_examples=40)
@given(st.data())
def test_a_damaged_result_opens_or_is_named(tmp_path_factory, stored, data):
    content = holder = json.loads(data.draw(st.sampled_from(stored)))
    while True:
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not (holder[key] and isinstance(holder[key], dict | list) and data.draw(st.booleans())):
            break
        holder = holder[key]
    holder[key] = data.draw(st.sampled_from([None, "$x^", -1, math.nan, 10**400, [], [[1]], {}, {"": {}}]))
    (tmp_path_factory.getbasetemp() / "result.json").write_text(json.dumps(content))
    for use in (str, Saved._repr_html_, Saved.figure, lambda saved: saved.engine):
        with suppress(InputError):
            use(cyclesmith.load(tmp_path_factory.getbasetemp()))


def test_a_result_past_the_limit_is_refused(tmp_path):
    with open(tmp_path / "result.json", "wb") as file:
        file.truncate(2**27 + 1)
    with pytest.raises(InputError, match="larger than the limit"):
        cyclesmith.load(tmp_path)


def test_a_fitted_trace_is_kept_with_what_the_fitter_was_told(run):
    trace = cycles.named("otto", gamma=1.4, n=0.04, T_c=300, T_h=1800, r=8, V_max=1e-3).trace(30)
    Path("otto.csv").write_text(trace.to_csv())
    assert run("validate otto.csv --gas air --set 'T_h=900 degC' --set V_offset=0 --out here").status == 1
    saved = cyclesmith.load("here")
    assert saved.trace.P == pytest.approx(trace.P)
    assert (saved.validate().valid, saved.validate(T_h=1800).valid) == (False, True)


def test_a_saved_trace_keeps_its_crank_angle(run):
    angles = np.radians(np.arange(-360, 361, 2.0))
    V = 5e-5 + 2.5e-4 * (1 - np.cos(angles))
    P = 1e5 * np.where(abs(angles) < np.pi, (V.max() / V) ** 1.3 * (2 + np.tanh(5 * angles)), 1)
    table = np.column_stack([np.degrees(angles), V, P])
    np.savetxt("engine.csv", table, delimiter=",", header="angle (deg),V (m^3),P (Pa)", comments="")
    assert run("fit engine.csv --out here").status == 0
    assert cyclesmith.load("here").trace.angle == pytest.approx(angles)
