"""Files that a release wrote must open in every later one. Each folder here is one format version."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

import cyclesmith
import discovery
import fitting
from cycles.errors import InputError

VERSIONS = sorted(Path(__file__).parent.glob("[0-9]*"))
OTTO = 0.6580048107

pytestmark = pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)


@pytest.mark.parametrize(
    ("kind", "engine", "efficiency"),
    [("genetic", "otto", OTTO), ("table", "otto", OTTO), ("network", "carnot", 0.3972041936)],
)
def test_a_stored_policy_runs_its_loop(folder, kind, engine, efficiency):
    loop = discovery.replay(discovery.engine(engine, dV=2e-4), discovery.load_policy(folder / f"{kind}.npz"))
    assert loop.efficiency == pytest.approx(efficiency)


def test_a_stored_checkpoint_resumes(folder, tmp_path):
    settings = {"dV": 2e-4, "hidden": 16, "population": 40, "elites": 10}
    assert discovery.discover("otto", resume=folder, out=tmp_path, **settings).efficiency == pytest.approx(
        OTTO
    )


def test_a_stored_checkpoint_resumes_after_engine_gains_a_field(folder, tmp_path):
    @dataclass(frozen=True)
    class LaterEngine(discovery.Engine):
        drag: float = 0.0

    saved = discovery.engine("otto", dV=2e-4).to_json()
    settings = {"resume": folder, "out": tmp_path, "hidden": 16, "population": 40, "elites": 10}
    with pytest.raises(InputError, match=r"drag was 0\.0, and is now 2"):
        discovery.discover(LaterEngine.from_json(saved | {"drag": 2.0}), **settings)
    assert discovery.discover(LaterEngine.from_json(saved), **settings).efficiency == pytest.approx(OTTO)


def test_a_stored_trace_validates(folder):
    assert fitting.validate(folder / "trace.csv").efficiency == pytest.approx(OTTO)


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("derive", "0.5647247184 = 1 - r**(1 - gamma)"),
        ("optimum", "0.2913750875"),
        ("continuous", "six-leg"),
        ("fit", "adiabatic"),
        ("validate", "first law"),
        ("discover", "0.563921595"),
        ("train", "CartPole-v1"),
        ("reproduce", "Heat Loss, K = 0.4"),
        ("sweep", "0.5647"),
        ("planner", "8.616493519"),
        ("schedule", "0.2913750875"),
    ],
)
def test_a_stored_result_opens_whole(folder, command, printed):
    saved = cyclesmith.load(folder / "results" / command)
    assert printed in str(saved)
    assert printed in saved._repr_html_()
    stored = json.loads((saved.folder / "result.json").read_text())
    assert {key: saved[key] for key in stored} == stored


@pytest.mark.parametrize(("agent", "score"), [("planner", 8.616493519), ("schedule", 0.2913750875)])
def test_a_stored_search_replays_on_its_stored_engine(folder, agent, score):
    saved = cyclesmith.load(folder / "results" / agent)
    assert discovery.replay(saved.engine, saved.policy).score == pytest.approx(score)


def test_a_stored_sweep_goes_on(folder, tmp_path, run):
    shutil.copytree(folder / "results/sweep", tmp_path / "sweep")
    rows = run("derive otto --set gamma=1.4 --sweep r=4,8,12 --resume sweep --json").json()["rows"]
    assert [row["efficiency"] for row in rows] == pytest.approx([1 - r**-0.4 for r in (4, 8, 12)])


def test_a_stored_result_plots(folder):
    picture, search = (cyclesmith.load(folder / "results" / name) for name in ("optimum", "discover"))
    assert picture.figure().axes[0].images
    loop, curve = (axes.lines[0].get_ydata() for axes in search.figure().axes)
    assert (list(loop), curve[-1]) == (list(search.trace.P), pytest.approx(search.efficiency))


def test_a_stored_search_on_a_cubic_keeps_its_gas(folder, tmp_path, run):
    """Release 0.1.1 called argon's van der Waals form "argon", which now names the real fluid."""
    saved = cyclesmith.load(folder / "results/discover")
    engine = discovery.engine("otto", dV=2e-4, gas="argon:van-der-waals")
    assert saved.engine.substance.helmholtz == engine.substance.helmholtz
    for each in (saved.engine, engine):
        assert discovery.replay(each, saved.policy).efficiency == pytest.approx(saved.efficiency, abs=1e-12)
    checked = run(f"validate {saved.folder}/trace.csv --json").json()
    assert (checked["valid"], checked["efficiency"]) == (True, pytest.approx(saved.efficiency, abs=1e-6))

    settings = {"resume": saved.folder, "hidden": 16, "population": 40, "elites": 10, "evaluations": 3000}
    resumed = discovery.discover(engine, out=tmp_path / "on", **settings).learned.history
    stored = saved.learning_curve["best"]
    assert (resumed["best"][: len(stored)], resumed["evaluations"][-1] > 1500) == (stored, True)
    with pytest.raises(InputError, match="substance was"):
        discovery.discover(engine, gas="argon:redlich-kwong", out=tmp_path / "other", **settings)
