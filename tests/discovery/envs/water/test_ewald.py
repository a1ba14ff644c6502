import numpy as np
import pytest

from discovery.envs.water.ewald import fit_images, image_potential, set_coulomb
from discovery.envs.water.system import empty_system

ROCK_SALT, CAESIUM_CHLORIDE, WIGNER = 1.747564595, 1.762674773, -2.837297479  # Madelung constants


def coulomb(box, offset):
    system = empty_system()
    system.box, system.ewald, system.distances[0] = box, fit_images(), np.linalg.norm(offset)
    set_coulomb(system, 0, *map(float, offset))
    return system.coulomb[0]


def test_the_sum_gives_a_charge_the_known_energy_among_its_own_images():
    assert image_potential(np.array([[1e-5, 0, 0]])) == pytest.approx(WIGNER, abs=1e-7)


def test_the_fit_gives_the_madelung_constants():
    face, edge, corner = (coulomb(2, offset) for offset in ([1, 0, 0], [1, 1, 0], [1, 1, 1]))
    assert 3 * face - 3 * edge + corner == pytest.approx(ROCK_SALT, abs=3e-3)
    assert corner * np.sqrt(3) == pytest.approx(CAESIUM_CHLORIDE, abs=1e-3)


def test_the_fit_follows_the_sum_across_the_cell():
    points = np.random.default_rng(0).uniform(-0.5, 0.5, (200, 3))
    exact = image_potential(points) - WIGNER + 1 / np.linalg.norm(points, axis=1)
    assert [coulomb(1, point) for point in points] == pytest.approx(exact, abs=1.5e-3)
