"""From positions to the matrices of DFTB: H0, the overlap S, and the charges' coupling gamma."""

import math

import numpy as np

from discovery.envs.water.ewald import set_coulomb
from discovery.envs.water.parameters import SPACING
from discovery.envs.water.system import (
    ATOMS,
    ENTRIES,
    FIRST,
    FIRST_ORBITAL,
    HAMILTONIAN,
    IMAGES,
    KIND,
    ORBITALS,
    OVERLAP,
    OXYGENS,
    PAIRS,
    PP_PI,
    PP_SIGMA,
    RADIAL_FUNCTIONS,
    SCREENING,
    SECOND,
    SP,
    SS,
    System,
)
from discovery.kernels import kernel


@kernel
def build_matrices(system: System, table: np.ndarray) -> None:
    _find_contacts(system, table)
    for k in range(ENTRIES):
        system.bare_hamiltonian.flat[k] = system.overlap.flat[k] = 0.0
    for i in range(ORBITALS):
        system.bare_hamiltonian[i, i] = system.orbital_energies[i]
        system.overlap[i, i] = 1.0
    for atom in range(ATOMS):
        system.gamma[atom, atom] = system.hubbard[atom]
    for pair in range(PAIRS):
        system.gamma[FIRST[pair], SECOND[pair]] = system.coulomb[pair]
        system.gamma[SECOND[pair], FIRST[pair]] = system.coulomb[pair]
    for index in range(system.contact_count):
        contact = system.contacts[index]
        _add_block(system.bare_hamiltonian, contact, HAMILTONIAN)
        _add_block(system.overlap, contact, OVERLAP)
        _add_symmetric(system.gamma, contact.first, contact.second, -contact.values[SCREENING])


@kernel
def _find_contacts(system: System, table: np.ndarray) -> None:
    """List every image of every pair that lies within the cutoff."""
    box = system.box
    system.contact_count = 0
    for pair in range(PAIRS):
        x, y, z = _nearest(system, pair, 0), _nearest(system, pair, 1), _nearest(system, pair, 2)
        system.distances[pair] = math.sqrt(x * x + y * y + z * z)
        set_coulomb(system, pair, x, y, z)
        for image in range(1 if box >= 2 * system.cutoff else IMAGES):
            u = x - math.copysign(box, x) if image & 1 else x
            v = y - math.copysign(box, y) if image & 2 else y
            w = z - math.copysign(box, z) if image & 4 else z
            if u * u + v * v + w * w < system.cutoff**2:
                _add_contact(system, table, pair, u, v, w)


@kernel
def _nearest(system: System, pair: int, axis: int) -> float:
    offset = system.positions[SECOND[pair], axis] - system.positions[FIRST[pair], axis]
    return offset - system.box * np.rint(offset * (1 / system.box))


@kernel
def _add_contact(system: System, table: np.ndarray, pair: int, x: float, y: float, z: float) -> None:
    contact = system.contacts[system.contact_count]
    system.contact_count += 1
    r = math.sqrt(x * x + y * y + z * z)
    contact.first, contact.second, contact.distance = FIRST[pair], SECOND[pair], r
    contact.direction[0], contact.direction[1], contact.direction[2] = x / r, y / r, z / r
    kind, piece = KIND[pair], min(max(int(r / SPACING) - 1, 0), table.shape[1] - 1)
    t = r - (piece + 1) * SPACING
    for column in range(RADIAL_FUNCTIONS):
        a, b = table[kind, piece, 0, column], table[kind, piece, 1, column]
        c, d = table[kind, piece, 2, column], table[kind, piece, 3, column]
        contact.values[column] = ((a * t + b) * t + c) * t + d
        contact.slopes[column] = (3 * a * t + 2 * b) * t + c


@kernel
def _add_block(matrix: np.ndarray, contact: System, column: int) -> None:
    """The Slater-Koster rules for s and p orbitals. Oxygen is always first in a mixed pair."""
    i, j = FIRST_ORBITAL[contact.first], FIRST_ORBITAL[contact.second]
    u, values = contact.direction, contact.values
    _add_symmetric(matrix, i, j, values[column + SS])
    if contact.first < OXYGENS:
        for k in range(3):
            _add_symmetric(matrix, i + 1 + k, j, -u[k] * values[column + SP])
    if contact.second < OXYGENS:
        sigma, pi = values[column + PP_SIGMA], values[column + PP_PI]
        for k in range(3):
            _add_symmetric(matrix, i, j + 1 + k, u[k] * values[column + SP])
            for m in range(3):
                integral = u[k] * u[m] * (sigma - pi) + (k == m) * pi
                _add_symmetric(matrix, i + 1 + k, j + 1 + m, integral)


@kernel
def _add_symmetric(matrix: np.ndarray, i: int, j: int, value: float) -> None:
    matrix[j, i] = matrix[i, j] = matrix[i, j] + value
