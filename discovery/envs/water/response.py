"""How the charges answer a change of potential, and from that the matrix of Newton's method."""

import numpy as np

from discovery.envs.water.system import ATOM_OF_ORBITAL, ATOMS, ELECTRONIC_KT, ORBITALS, System
from discovery.kernels import kernel


@kernel
def update_newton_matrix(system: System) -> None:
    """Leave the inverse of 1 - chi gamma in the right half of `newton`."""
    _find_response(system)
    for a in range(ATOMS):
        for b in range(ATOMS):
            total = 1.0 * (a == b)
            system.newton[a, ATOMS + b] = total
            for c in range(ATOMS):
                total -= system.response[a, c] * system.gamma[c, b]
            system.newton[a, b] = total
    _eliminate(system.newton)


@kernel
def _find_response(system: System) -> None:
    """chi_ab = dq_a/dV_b, the sum over pairs of levels of q_a q_b (f_i - f_j)/(e_i - e_j)."""
    for a in range(ATOMS):
        system.frontier[a] = 0.0
        for b in range(ATOMS):
            system.response[a, b] = 0.0
    softness = 0.0
    for i in range(ORBITALS):
        for j in range(i + 1):
            weight = _divided_difference(system, i, j)
            if weight > -1e-6:
                continue
            _find_transfer(system, i, j)
            _add_outer(system.response, system.transfer, weight if i == j else 2 * weight)
            if i == j:
                softness += weight
                for a in range(ATOMS):
                    system.frontier[a] += weight * system.transfer[a]
    if softness < 0:
        # The Fermi level moves to keep the number of electrons.
        _add_outer(system.response, system.frontier, -1 / softness)


@kernel
def _divided_difference(system: System, i: int, j: int) -> float:
    f, gap = system.occupations[i], system.levels[i] - system.levels[j]
    if abs(gap) < 1e-6:
        return -f * (1 - f / 2) / ELECTRONIC_KT
    return (f - system.occupations[j]) / gap


@kernel
def _find_transfer(system: System, i: int, j: int) -> None:
    """Each atom's Mulliken share of the product of orbitals i and j."""
    for a in range(ATOMS):
        system.transfer[a] = 0.0
    orbitals, duals = system.orbitals, system.duals
    for mu in range(ORBITALS):
        share = orbitals[mu, i] * duals[mu, j] + orbitals[mu, j] * duals[mu, i]
        system.transfer[ATOM_OF_ORBITAL[mu]] += share / 2


@kernel
def _add_outer(matrix: np.ndarray, vector: np.ndarray, weight: float) -> None:
    for a in range(ATOMS):
        for b in range(ATOMS):
            matrix[a, b] += weight * vector[a] * vector[b]


@kernel
def _eliminate(matrix: np.ndarray) -> None:
    """Gauss-Jordan elimination with row pivoting, which turns [A | 1] into [1 | inverse of A]."""
    for column in range(ATOMS):
        pivot = column
        for row in range(column + 1, ATOMS):
            if abs(matrix[row, column]) > abs(matrix[pivot, column]):
                pivot = row
        scale = 1 / matrix[pivot, column]
        for k in range(2 * ATOMS):
            matrix[pivot, k], matrix[column, k] = matrix[column, k], matrix[pivot, k] * scale
        for row in range(ATOMS):
            if row != column:
                factor = matrix[row, column]
                for k in range(2 * ATOMS):
                    matrix[row, k] -= factor * matrix[column, k]
