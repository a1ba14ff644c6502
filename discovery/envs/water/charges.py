"""Make the Mulliken charges self-consistent.

Trial charges n shift the Hamiltonian, whose orbitals give charges q. Newton's method solves q = n,
starting from an extrapolation of the last steps, which is usually close enough as it stands.
"""

import math

from discovery.envs.water.matrices import multiply
from discovery.envs.water.occupations import fill_levels
from discovery.envs.water.orbitals import solve_orbitals
from discovery.envs.water.response import update_newton_matrix
from discovery.envs.water.system import ATOM_OF_ORBITAL, ATOMS, ORBITALS, VALENCE, System
from discovery.kernels import kernel

MAX_ITERATIONS = 500


@kernel
def extrapolate_charges(system: System) -> None:
    """Set the trial charges by a cubic through the last four solutions, each with its last Newton step."""
    history = system.charge_history
    for atom in range(ATOMS):
        a = system.trial_charges[atom] + system.charge_step[atom]
        b, c, d = history[0, atom], history[1, atom], history[2, atom]
        system.trial_charges[atom] = 4 * a - 6 * b + 4 * c - d
        history[0, atom], history[1, atom], history[2, atom] = a, b, c


@kernel
def solve_charges(system: System) -> None:
    """Take Newton steps, halving any that does not shrink the residual."""
    best = math.inf
    for _ in range(MAX_ITERATIONS):
        residual = _residual(system)
        if residual < system.tolerance:
            _newton_step(system)
            return
        if residual < best:
            best = residual
            update_newton_matrix(system)
            _newton_step(system)
            _move(system, 1.0)
        else:
            for atom in range(ATOMS):
                system.charge_step[atom] /= 2
            _move(system, -1.0)
    raise ArithmeticError("The DFTB charges did not converge.")


@kernel
def _residual(system: System) -> float:
    """Find the charges that the trial charges lead to, and return the length of q - n."""
    _shift_hamiltonian(system)
    solve_orbitals(system)
    fill_levels(system)
    multiply(system.overlap, system.orbitals, system.duals)
    for atom in range(ATOMS):
        system.charges[atom] = -VALENCE[atom]
    for mu in range(ORBITALS):
        population = 0.0
        for i in range(ORBITALS):
            population += system.occupations[i] * system.orbitals[mu, i] * system.duals[mu, i]
        system.charges[ATOM_OF_ORBITAL[mu]] += population
    total = 0.0
    for atom in range(ATOMS):
        total += (system.charges[atom] - system.trial_charges[atom]) ** 2
    return math.sqrt(total)


@kernel
def _shift_hamiltonian(system: System) -> None:
    """H = H0 + S (V_a + V_b)/2, with the potentials V = gamma n."""
    for atom in range(ATOMS):
        potential = 0.0
        for other in range(ATOMS):
            potential += system.gamma[atom, other] * system.trial_charges[other]
        system.potentials[atom] = potential
    for mu in range(ORBITALS):
        for nu in range(ORBITALS):
            shift = system.potentials[ATOM_OF_ORBITAL[mu]] + system.potentials[ATOM_OF_ORBITAL[nu]]
            system.hamiltonian[mu, nu] = system.bare_hamiltonian[mu, nu] + system.overlap[mu, nu] * shift / 2


@kernel
def _newton_step(system: System) -> None:
    for atom in range(ATOMS):
        step = 0.0
        for other in range(ATOMS):
            residual = system.charges[other] - system.trial_charges[other]
            step += system.newton[atom, ATOMS + other] * residual
        system.charge_step[atom] = step


@kernel
def _move(system: System, sign: float) -> None:
    for atom in range(ATOMS):
        system.trial_charges[atom] += sign * system.charge_step[atom]
