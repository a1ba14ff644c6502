import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    not (find_spec("pyscf") and find_spec("qm9pack")), reason="install the chemistry extra"
)
SCRIPT = Path(__file__).parents[1] / "examples" / "qm9.py"
WATER = "O -0.03436 0.97754 0.00760; H 0.06477 0.02057 0.00153; H 0.87179 1.30079 0.00069"


def run(folder, *options):
    return subprocess.run([sys.executable, SCRIPT, "--out", folder, *options], capture_output=True, text=True)


def test_water_matches_mp2_without_density_fitting_and_is_not_computed_twice(tmp_path):
    from pyscf import gto, mp, scf

    assert run(tmp_path, "--smallest", "1").returncode == 0
    saved = (tmp_path / "000003.json").read_text()
    molecule = gto.M(atom=WATER, basis="6-31G(2df,p)", cart=True, verbose=0)
    exact = mp.MP2(scf.RHF(molecule).run(), frozen=1).run().e_tot
    assert json.loads(saved)["energy"] == pytest.approx(exact, abs=2e-4)

    resumed = run(tmp_path, "--smallest", "3", "--workers", "2")
    assert resumed.stdout.count(" Ha ") == 2
    assert "CPU hours" in resumed.stdout
    assert (tmp_path / "000003.json").read_text() == saved
    assert (tmp_path / "histograms.png").exists()


def test_a_damaged_result_is_named_and_kept(tmp_path):
    (tmp_path / "000003.json").write_text("{")
    refused = run(tmp_path)
    assert refused.returncode == 2
    assert "000003.json is damaged" in refused.stderr
    assert (tmp_path / "000003.json").read_text() == "{"
