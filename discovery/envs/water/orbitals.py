"""Solve H C = S C e by refining the orbitals C (one a column) of the step before.

Perturbation theory corrects all pairs of orbitals at once, and squares the error on each pass.
It fails for two levels that nearly meet, so those are first turned apart by Jacobi rotations.
"""

import math

import numpy as np

from discovery.envs.water.matrices import multiply, multiply_transposed
from discovery.envs.water.system import ENTRIES, ORBITALS, System
from discovery.kernels import kernel

MAX_PASSES = 40
MAX_SWEEPS = 10
LARGE_SKEW = 0.1  # above this, orthonormalise again before anything else
NEGLIGIBLE = 1e-3  # of the tolerance: a coupling in Ha that is left alone
CLOSE = 0.02  # Ha between two levels
CLOSE_ANGLE, FAR_ANGLE = 0.001, 0.1  # the largest mixing left to perturbation theory


@kernel
def restart_orbitals(system: System) -> None:
    """Begin again from the atomic orbitals, shrunk so that orthonormalising converges."""
    for i in range(ORBITALS):
        for j in range(ORBITALS):
            system.orbitals[i, j] = 0.4 * (i == j)


@kernel
def extrapolate_orbitals(system: System) -> None:
    now, earlier = system.orbitals.flat, system.earlier_orbitals.flat
    for k in range(ENTRIES):
        now[k], earlier[k] = 2 * now[k] - earlier[k], now[k]


@kernel
def solve_orbitals(system: System) -> None:
    """Bring `orbitals` and `levels` to the tolerance."""
    if not _refine(system):
        restart_orbitals(system)
        if not _refine(system):
            raise ArithmeticError("The DFTB orbitals did not converge: two atoms all but coincide.")


@kernel
def _refine(system: System) -> bool:
    for _ in range(MAX_PASSES):
        skew = _orthonormalise(system)
        if skew > LARGE_SKEW:
            continue
        multiply(system.hamiltonian, system.orbitals, system.scratch)
        multiply_transposed(system.orbitals, system.scratch, system.coupling)
        _separate_close_levels(system)
        if skew + _perturb(system) < 0.1 * system.tolerance:
            return True
    return False


@kernel
def _orthonormalise(system: System) -> float:
    """One Newton-Schulz step, C (3 - C'SC)/2. Returns the squared size of C'SC - 1."""
    multiply(system.overlap, system.orbitals, system.scratch)
    multiply_transposed(system.orbitals, system.scratch, system.metric)
    for i in range(ORBITALS):
        system.metric[i, i] -= 1
    multiply(system.orbitals, system.metric, system.scratch)
    for k in range(ENTRIES):
        system.orbitals.flat[k] -= system.scratch.flat[k] / 2
    multiply(system.metric, system.metric, system.scratch)
    size = 0.0
    for i in range(ORBITALS):
        size += system.scratch[i, i]
    return size


@kernel
def _separate_close_levels(system: System) -> None:
    coupling = system.coupling
    negligible = NEGLIGIBLE * system.tolerance
    for _ in range(MAX_SWEEPS):
        turned = False
        for i in range(ORBITALS):
            for j in range(i):
                gap = abs(coupling[i, i] - coupling[j, j])
                limit = gap * (CLOSE_ANGLE if gap < CLOSE else FAR_ANGLE)
                if abs(coupling[i, j]) > max(limit, negligible):
                    _rotate(system, i, j)
                    turned = True
        if not turned:
            return


@kernel
def _rotate(system: System, i: int, j: int) -> None:
    """The Jacobi rotation that uncouples orbitals i and j."""
    coupling = system.coupling
    mixing, first, second = coupling[i, j], coupling[i, i], coupling[j, j]
    gap = (second - first) / 2
    tangent = mixing / (gap + math.copysign(math.sqrt(gap * gap + mixing * mixing), gap))
    cosine = 1 / math.sqrt(1 + tangent * tangent)
    # The earlier orbitals turn too, or the next extrapolation would repeat the turn.
    _turn_columns(system.orbitals, i, j, cosine, tangent * cosine)
    _turn_columns(system.earlier_orbitals, i, j, cosine, tangent * cosine)
    _turn_columns(coupling, i, j, cosine, tangent * cosine)
    for k in range(ORBITALS):
        coupling[i, k], coupling[j, k] = coupling[k, i], coupling[k, j]
    coupling[i, i], coupling[j, j] = first - tangent * mixing, second + tangent * mixing
    coupling[i, j] = coupling[j, i] = 0.0


@kernel
def _turn_columns(matrix: np.ndarray, i: int, j: int, cosine: float, sine: float) -> None:
    for k in range(ORBITALS):
        a, b = matrix[k, i], matrix[k, j]
        matrix[k, i], matrix[k, j] = cosine * a - sine * b, sine * a + cosine * b


@kernel
def _perturb(system: System) -> float:
    """Correct the orbitals to first order and the levels to second. Returns the squared change."""
    coupling = system.coupling
    negligible = NEGLIGIBLE * system.tolerance
    size = 0.0
    for i in range(ORBITALS):
        system.levels[i], system.rotation[i, i] = coupling[i, i], 1.0
        for j in range(i):
            mixing = coupling[i, j]
            angle = mixing / (coupling[j, j] - coupling[i, i]) if abs(mixing) > negligible else 0.0
            system.rotation[i, j], system.rotation[j, i] = angle, -angle
            system.levels[i] -= angle * mixing
            system.levels[j] += angle * mixing
            size += 2 * angle * angle
    multiply(system.orbitals, system.rotation, system.orbitals)
    return size
