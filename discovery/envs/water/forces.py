"""The free energy of self-consistent-charge DFTB, its forces and its virial.

E = sum of f e - n gamma n/2 - V.valence + repulsion - TS. It is stationary in the trial charges n,
so what is left of q - n changes it only to second order.
"""

import numpy as np

from discovery.envs.water.matrices import multiply
from discovery.envs.water.occupations import entropy
from discovery.envs.water.system import (
    ATOMS,
    ELECTRONIC_KT,
    FIRST,
    FIRST_ORBITAL,
    HAMILTONIAN,
    ORBITALS,
    OVERLAP,
    OXYGENS,
    PAIRS,
    PP_PI,
    PP_SIGMA,
    REPULSION,
    SCREENING,
    SECOND,
    SP,
    SS,
    VALENCE,
    System,
)
from discovery.kernels import kernel


def free_energy(system: System) -> float:
    """The Mermin free energy in Ha, of which the forces are the gradient."""
    band = system.occupations @ system.levels
    counted_twice = system.potentials @ (system.trial_charges / 2 + VALENCE)
    repulsion = system.contacts["values"][: system.contact_count, REPULSION].sum()
    return float(band - counted_twice + repulsion - ELECTRONIC_KT * entropy(system))


@kernel
def find_forces(system: System) -> None:
    """Set `forces`, and `virial`, which is -dE/d ln(length) when box and positions stretch."""
    _find_densities(system)
    for atom in range(ATOMS):
        for k in range(3):
            system.forces[atom, k] = 0.0
    system.virial = 0.0
    for pair in range(PAIRS):
        product = _charge_product(system, FIRST[pair], SECOND[pair])
        system.virial += product * system.coulomb[pair]
        for k in range(3):
            _pull(system, FIRST[pair], SECOND[pair], k, product * system.coulomb_gradient[pair, k])
    for index in range(system.contact_count):
        _add_contact_forces(system, system.contacts[index])


@kernel
def _find_densities(system: System) -> None:
    """The density matrix C f C', and C f e C'."""
    for i in range(ORBITALS):
        for mu in range(ORBITALS):
            system.density[i, mu] = system.occupations[i] * system.orbitals[mu, i]
            system.energy_density[i, mu] = system.levels[i] * system.density[i, mu]
    multiply(system.orbitals, system.density, system.density)
    multiply(system.orbitals, system.energy_density, system.energy_density)


@kernel
def _charge_product(system: System, a: int, b: int) -> float:
    """dE/d gamma_ab, which is q_a q_b once q = n."""
    q, n = system.charges, system.trial_charges
    return q[a] * n[b] + n[a] * q[b] - n[a] * n[b]


@kernel
def _pull(system: System, first: int, second: int, axis: int, gradient: float) -> None:
    system.forces[first, axis] += gradient
    system.forces[second, axis] -= gradient


@kernel
def _add_contact_forces(system: System, contact: System) -> None:
    first, second = contact.first, contact.second
    screening = _charge_product(system, first, second) * contact.slopes[SCREENING]
    slope = contact.slopes[REPULSION] - screening
    shift = (system.potentials[first] + system.potentials[second]) / 2
    slope += _add_block_forces(system, contact, system.density, 1.0, shift)
    slope += _add_block_forces(system, contact, system.energy_density, 0.0, -1.0)
    system.virial -= slope * contact.distance
    for k in range(3):
        _pull(system, first, second, k, slope * contact.direction[k])


@kernel
def _add_block_forces(
    system: System, contact: System, weights: np.ndarray, of_h: float, of_s: float
) -> float:
    """Differentiate the sum of weights (of_h H0 + of_s S) over a pair's two blocks.

    Adds the forces across the bond, which come of turning it, and returns dE/dr along it.
    """
    i, j = FIRST_ORBITAL[contact.first], FIRST_ORBITAL[contact.second]
    u = contact.direction
    d_ss, d_sp, d_sigma, d_pi = _blend(contact.slopes, of_h, of_s)
    _, sp, sigma, pi = _blend(contact.values, of_h, of_s)
    slope = d_ss * weights[i, j]
    if contact.first >= OXYGENS:
        return slope
    along = 0.0
    for k in range(3):
        s_with_p, p_with_p = -weights[i + 1 + k, j], 0.0
        if contact.second < OXYGENS:
            s_with_p += weights[i, j + 1 + k]
            slope += d_pi * weights[i + 1 + k, j + 1 + k]
            for m in range(3):
                p_with_p += u[m] * (weights[i + 1 + k, j + 1 + m] + weights[i + 1 + m, j + 1 + k])
        slope += u[k] * (d_sp * s_with_p + (d_sigma - d_pi) * p_with_p / 2)
        turning = (sp * s_with_p + (sigma - pi) * p_with_p) / contact.distance
        _pull(system, contact.first, contact.second, k, turning)
        along += turning * u[k]
    for k in range(3):
        _pull(system, contact.first, contact.second, k, -along * u[k])
    return slope


@kernel
def _blend(radial: np.ndarray, of_h: float, of_s: float) -> tuple[float, float, float, float]:
    """The ss, sp, pp sigma and pp pi of 2 (of_h H0 + of_s S): a block and its mirror image."""
    h, s = 2 * of_h, 2 * of_s
    return (
        h * radial[HAMILTONIAN + SS] + s * radial[OVERLAP + SS],
        h * radial[HAMILTONIAN + SP] + s * radial[OVERLAP + SP],
        h * radial[HAMILTONIAN + PP_SIGMA] + s * radial[OVERLAP + PP_SIGMA],
        h * radial[HAMILTONIAN + PP_PI] + s * radial[OVERLAP + PP_PI],
    )
