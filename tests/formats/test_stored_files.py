"""Files that a release wrote must open in every later one. Each folder here is one format version."""

from dataclasses import dataclass
from pathlib import Path

import pytest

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
