import shutil
from pathlib import Path
from runpy import run_path

import numpy as np
import pytest

from discovery.envs.water import Simulation

pytestmark = [
    pytest.mark.usefixtures("skf"),
    pytest.mark.skipif(not shutil.which("dftb+"), reason="put dftb+ (conda-forge's dftbplus) on the PATH"),
]
DFTBPLUS = run_path(str(Path(__file__).parents[4] / "benchmarks" / "dftbplus.py"))


def solved(positions, box):
    simulation = Simulation(box * 1e-10, tolerance=1e-9)
    simulation.place(positions)
    return simulation


@pytest.mark.parametrize("seed", range(4))
def test_a_cluster_without_a_box(seed, tmp_path):
    ours = solved(np.random.default_rng(seed).normal(size=(6, 3)) * (1.5 + seed), box=10_000)
    theirs = DFTBPLUS["single_point"](ours.system, tmp_path, periodic=False)
    assert ours.free_energy == pytest.approx(theirs["mermin_energy"].item(), abs=2e-6)
    assert ours.system.forces.ravel() == pytest.approx(theirs["forces"], abs=2e-5)
    assert -ours.system.charges == pytest.approx(theirs["gross_atomic_charges"], abs=1e-5)


@pytest.mark.parametrize("box", [7, 20])
@pytest.mark.parametrize("kelvin", [300, 10_000, 20_000])
def test_a_frame_of_a_periodic_run(kelvin, box, tmp_path):
    running = Simulation(box * 1e-10)
    running.start(np.random.default_rng(kelvin), 300)
    running.run(10_000, (kelvin, kelvin))
    ours = solved(running.system.positions, box)
    theirs = DFTBPLUS["single_point"](ours.system, tmp_path)
    assert ours.free_energy == pytest.approx(theirs["mermin_energy"].item(), abs=3e-5)
    assert ours.system.forces.ravel() == pytest.approx(theirs["forces"], abs=1e-4)
    assert ours.system.virial == pytest.approx(theirs["stress"][::4].sum() * ours.system.box**3, abs=2e-4)


def test_a_path_under_the_thermostat(tmp_path):
    ours = Simulation()
    ours.start(np.random.default_rng(0), 2000)
    ours.system.friction = 0
    start = ours.system.positions.copy()
    theirs = DFTBPLUS["dynamics"](ours.system, tmp_path, [(100, 4000)], 1e-7, periodic=True)
    ours.run(100, (4000, 4000))
    offsets = ours.system.positions - theirs
    offsets -= ours.system.box * np.rint(offsets / ours.system.box)
    assert abs(ours.system.positions - start).max() > 1
    assert abs(offsets).max() < 0.01
