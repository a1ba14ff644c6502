"""Errors of the DFTB kernel against DFTB+, on frames of episodes that heat to 20,000 K and cool."""

import argparse
import tempfile
from pathlib import Path

import dftbplus
import numpy as np

from discovery.envs.water import Schedule, Simulation, WaterEnv
from discovery.envs.water.simulation import MAX_BOX
from discovery.envs.water.system import ANGSTROM


def frames(seeds):
    """The running simulation, after every fifth action."""
    env = WaterEnv()
    for seed in range(seeds):
        env.reset(seed=seed)
        for number, change in enumerate(Schedule(20_000, hold=10, slower=19).changes()):
            env.step(change)
            if number % 5 == 4:
                yield env.simulation


def errors(simulation, folder, periodic=True):
    theirs = dftbplus.single_point(simulation.system, folder, periodic)
    energy = abs(simulation.free_energy - theirs["mermin_energy"].item())
    return energy, abs(simulation.system.forces.ravel() - theirs["forces"]).max()


def converged(positions, box):
    simulation = Simulation(box, tolerance=1e-9)
    simulation.place(positions)
    return simulation


def compare(running, folder):
    positions = running.system.positions
    cluster = (positions - positions[0] + 10 * ANGSTROM) % (20 * ANGSTROM)
    return {
        "no box, converged": errors(converged(cluster, MAX_BOX), folder, periodic=False),
        "20 Å box, converged": errors(converged(positions, 2e-9), folder),
        "20 Å box, as an episode runs": errors(running, folder),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="episodes, of 20 frames each")
    with tempfile.TemporaryDirectory() as scratch:
        rows = [compare(frame, Path(scratch)) for frame in frames(parser.parse_args().seeds)]
    for case in rows[0]:
        energy, force = np.quantile([row[case] for row in rows], [0.5, 1], axis=0).T
        print(f"{case}, median and worst: {energy[0]:.0e} and {energy[1]:.0e} Ha", end="; ")
        print(f"{force[0]:.0e} and {force[1]:.0e} Ha/bohr")
