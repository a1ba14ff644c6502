"""Run DFTB+ on the atoms of a Water simulation, for the tests and benchmarks that compare them."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np

from discovery.envs.water.dynamics import WAVENUMBER
from discovery.envs.water.slater_koster import find_folder
from discovery.envs.water.system import ANGSTROM, ELEMENTS, System

INPUT = """
Geometry = GenFormat {{
{geometry}
}}
Hamiltonian = DFTB {{
  SCC = Yes
  SCCTolerance = {tolerance}
  MaxSCCIterations = 1000
  SlaterKosterFiles = Type2FileNames {{
    Prefix = "{folder}/"
    Separator = "-"
    Suffix = ".skf"
  }}
  MaxAngularMomentum {{
    O = "p"
    H = "s"
  }}
  Filling = Fermi {{ Temperature [K] = 3000 }}
  {k_points}
}}
{task}
"""
# DFTB+ follows our thermostat when its coupling strength is 4 pi times our wavenumber.
COUPLING = 4 * np.pi * WAVENUMBER / 100
GAMMA_POINT = "KPointsAndWeights {\n0 0 0 1\n}"
SINGLE_POINT = "Analysis { PrintForces = Yes }\nOptions { WriteResultsTag = Yes }"
DYNAMICS = """
Driver = VelocityVerlet {{
  TimeStep [fs] = 0.2
  MDRestartFrequency = {steps}
  Velocities {{
{velocities}
  }}
  Thermostat = NoseHoover {{
    Temperature [Kelvin] = TemperatureProfile {{
{profile}
    }}
    CouplingStrength [cm^-1] = {coupling}
  }}
}}
Options {{ WriteDetailedOut = No }}
Analysis {{ WriteBandOut = No }}
"""


def single_point(system: System, folder: Path, periodic: bool = True) -> dict[str, np.ndarray]:
    """The entries of results.tag, in atomic units."""
    _run(system, folder, SINGLE_POINT, 1e-9, periodic)
    entries = re.findall(r"(\w+) *:real:.*\n([^a-z]*)", (folder / "results.tag").read_text())
    return {name: np.array(numbers.split(), float) for name, numbers in entries}


def dynamics(
    system: System, folder: Path, profile: list[tuple[int, float]], tolerance: float, periodic: bool
) -> np.ndarray:
    """The positions (bohr) after ramps of (steps, kelvin), the first from the first temperature."""
    ramps = [f"linear {steps} {kelvin}" for steps, kelvin in profile]
    task = DYNAMICS.format(
        steps=sum(steps for steps, _ in profile),
        coupling=COUPLING,
        velocities=_rows(system.velocities),
        profile="\n".join([f"constant 1 {profile[0][1]}", *ramps]),
    )
    _run(system, folder, task, tolerance, periodic)
    return np.loadtxt(folder / "geo_end.gen", skiprows=2, max_rows=6, usecols=(2, 3, 4)) * ANGSTROM


def _run(system: System, folder: Path, task: str, tolerance: float, periodic: bool) -> None:
    text = INPUT.format(
        geometry=_geometry(system, periodic),
        tolerance=tolerance,
        folder=find_folder(),
        k_points=GAMMA_POINT if periodic else "",
        task=task,
    )
    (folder / "dftb_in.hsd").write_text(text)
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run(["dftb+"], cwd=folder, env=one_thread, stdout=subprocess.DEVNULL, check=True)


def _geometry(system: System, periodic: bool) -> str:
    atoms = [
        f"{number} {'OH'.index(element) + 1} {_rows([position / ANGSTROM])}"
        for number, (element, position) in enumerate(zip(ELEMENTS, system.positions, strict=True), 1)
    ]
    cell = ["0 0 0", _rows(np.eye(3) * system.box / ANGSTROM)] if periodic else []
    return "\n".join([f"6 {'S' if periodic else 'C'}", "O H", *atoms, *cell])


def _rows(rows: np.ndarray | list[np.ndarray]) -> str:
    return "\n".join(" ".join(f"{value:.14e}" for value in row) for row in rows)
