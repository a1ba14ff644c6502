import numpy as np
import pytest
import scipy.linalg
from scipy import constants

from cycles.errors import InputError
from discovery.envs.water import Simulation
from discovery.envs.water.dynamics import kinetic_energy
from discovery.envs.water.system import ANGSTROM, ATOMS

pytestmark = pytest.mark.usefixtures("skf")
TIGHT = 1e-10


def heated(seed, kelvin, box=20.0):
    simulation = Simulation(box * 1e-10)
    simulation.start(np.random.default_rng(seed), 300)
    simulation.run(5000, (300, kelvin))
    return simulation


def solved(positions, box):
    simulation = Simulation(box * 1e-10, TIGHT)
    simulation.place(positions)
    return simulation


def cluster(seed):
    return np.random.default_rng(seed).normal(size=(ATOMS, 3)) * (1.5 + seed)


@pytest.mark.parametrize("box", [7, 20])
@pytest.mark.parametrize("seed", range(4))
def test_forces_and_virial_match_finite_differences(seed, box):
    positions, step = cluster(seed), 1e-5
    nudges = step * np.eye(3 * ATOMS).reshape(-1, ATOMS, 3)
    rises = [solved(positions + d, box).free_energy - solved(positions - d, box).free_energy for d in nudges]
    larger, smaller = (solved(positions * scale, box * scale).free_energy for scale in (1 + step, 1 - step))
    system = solved(positions, box).system
    assert system.forces.ravel() == pytest.approx(-np.array(rises) / (2 * step), abs=1e-6)
    assert system.virial == pytest.approx((smaller - larger) / (2 * step), abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_levels_match_lapack(seed):
    system = solved(cluster(seed), 20).system
    exact = scipy.linalg.eigvalsh(system.hamiltonian, system.overlap)
    assert np.sort(system.levels) == pytest.approx(exact, abs=1e-9)
    assert system.charges.sum() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("positions", [np.zeros((5, 3)), np.full((ATOMS, 3), np.nan)])
def test_bad_positions_are_refused(positions):
    with pytest.raises(InputError, match="three finite numbers"):
        Simulation().place(positions)


def test_turning_the_cube_and_crossing_its_walls_change_nothing():
    positions = cluster(1)
    cells = np.random.default_rng(0).integers(-3, 4, (ATOMS, 3))
    moved = positions[:, [1, 2, 0]] + 17.0 + cells * 20 * ANGSTROM
    assert solved(moved, 20).free_energy == pytest.approx(solved(positions, 20).free_energy, abs=1e-9)


@pytest.mark.parametrize("kelvin", [300, 8000, 20_000])
def test_extrapolated_electrons_give_the_forces_of_a_fresh_solution(kelvin):
    simulation = heated(0, kelvin)
    for _ in range(20):
        simulation.run(100, (kelvin, kelvin))
        exact = solved(simulation.system.positions, 20).system.forces
        assert simulation.system.forces == pytest.approx(exact, abs=2e-4)


@pytest.mark.parametrize(("kelvin", "box"), [(300, 20), (5000, 20), (20_000, 20), (5000, 7)])
def test_energy_and_momentum_are_conserved_without_the_thermostat(kelvin, box):
    simulation = heated(1, kelvin, box)
    energies = []
    for _ in range(100):
        simulation.run(50, None)
        energies.append((kinetic_energy(simulation.system), simulation.free_energy))
    kinetic, potential = np.transpose(energies)
    assert np.std(kinetic + potential) < 0.02 * np.std(kinetic)
    assert simulation.system.masses @ simulation.system.velocities == pytest.approx([0, 0, 0], abs=1e-8)


def test_the_thermostat_gives_the_canonical_mean_and_spread():
    simulation = heated(2, 2000)
    readings = []
    for _ in range(200):
        simulation.run(250, (2000, 2000))
        readings.append(simulation.run(1, (2000, 2000))[0])
    assert np.mean(readings) == pytest.approx(2000, rel=0.1)
    assert np.std(readings) == pytest.approx(2000 * np.sqrt(2 / 15), rel=0.25)


def test_a_thin_cold_gas_has_the_pressure_of_its_moving_molecules():
    simulation = heated(3, 300, box=200)
    masses, velocities = simulation.system.masses[::2], simulation.system.velocities
    twice_kinetic = 2 * masses @ ((velocities[::2] + velocities[1::2]) ** 2).sum(axis=1) / 4
    joules = twice_kinetic * constants.value("Hartree energy")
    assert simulation.run(20_000, None)[1] == pytest.approx(joules / (3 * 200e-10**3), rel=0.02)
