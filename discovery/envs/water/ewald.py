"""The Coulomb energy of two charges in a periodic cube.

What the images add to 1/r is smooth across the cell and has the cube's symmetry. So the Ewald sum
is done once, and fitted by a polynomial in the symmetric functions of x^2, y^2 and z^2.
"""

from functools import cache
from itertools import combinations_with_replacement, product

import numpy as np
from scipy.special import erfc

from discovery.envs.water.system import EWALD_SHAPE, System
from discovery.kernels import kernel

FAMILIES, POWERS = EWALD_SHAPE


def image_potential(points: np.ndarray) -> np.ndarray:
    """The Ewald potential of a unit charge in a unit cube, less 1/r."""
    split = 2.0  # Ewald's parameter, at which both sums have converged within three cells
    cells = np.array(list(product(range(-3, 4), repeat=3)))
    r = np.linalg.norm(points[:, None] + cells, axis=2)
    waves = 2 * np.pi * cells[cells.any(axis=1)]
    k2 = (waves**2).sum(axis=1)
    near = (erfc(split * r) / r).sum(axis=1)
    far = np.cos(points @ waves.T) @ (4 * np.pi * np.exp(-k2 / (2 * split) ** 2) / k2)
    return near + far - np.pi / split**2 - 1 / np.linalg.norm(points, axis=1)


@cache
def fit_images() -> np.ndarray:
    """Coefficients of (1, s2, s3, s2^2, s2 s3) times powers of s1, the highest power first."""
    axis = 0.5 * np.sin(np.linspace(0.01, np.pi / 2, 14))
    points = np.array(list(combinations_with_replacement(axis, 3)))
    a, b, c = points.T**2
    s1, s2, s3 = a + b + c, a * b + b * c + c * a, a * b * c
    families = np.column_stack([np.ones_like(s1), s2, s3, s2 * s2, s2 * s3])
    terms = (families[:, :, None] * np.vander(s1, POWERS)[:, None]).reshape(len(points), -1)
    fitted = np.linalg.lstsq(terms, image_potential(points), rcond=None)[0].reshape(EWALD_SHAPE)
    # The constant is what an atom feels of its own images too, and cancels in a neutral box.
    fitted[0, -1] = 0
    return fitted


@kernel
def set_coulomb(system: System, pair: int, x: float, y: float, z: float) -> None:
    """Store the periodic 1/r, and its gradient, for a pair whose nearest image is at x, y, z."""
    scale = 1 / system.box
    a, b, c = (x * scale) ** 2, (y * scale) ** 2, (z * scale) ** 2
    s1, s2, s3 = a + b + c, a * b + b * c + c * a, a * b * c
    families = (1.0, s2, s3, s2 * s2, s2 * s3)
    along_s2, along_s3 = (0.0, 1.0, 0.0, 2 * s2, s3), (0.0, 0.0, 1.0, 0.0, s2)
    images = by_s1 = by_s2 = by_s3 = 0.0
    for family in range(FAMILIES):
        value = slope = 0.0
        for power in range(POWERS):
            value, slope = value * s1 + system.ewald[family, power], slope * s1 + value
        images += value * families[family]
        by_s1 += slope * families[family]
        by_s2 += value * along_s2[family]
        by_s3 += value * along_s3[family]
    direct = 1 / system.distances[pair]
    system.coulomb[pair] = direct + images * scale
    for axis, (length, u, v) in enumerate(((x, b, c), (y, c, a), (z, a, b))):
        by_square = by_s1 + by_s2 * (u + v) + by_s3 * u * v
        system.coulomb_gradient[pair, axis] = length * (2 * by_square * scale**3 - direct**3)
