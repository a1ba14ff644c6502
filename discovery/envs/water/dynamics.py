"""Velocity Verlet under a Nose-Hoover chain, with the forces of DFTB."""

import math

import numpy as np
from scipy import constants

from discovery.envs.water.charges import extrapolate_charges, solve_charges
from discovery.envs.water.forces import find_forces
from discovery.envs.water.hamiltonian import build_matrices
from discovery.envs.water.orbitals import extrapolate_orbitals
from discovery.envs.water.species import KINDS_OF_SPECIES, find_bonds, molecular_fractions
from discovery.envs.water.system import ATOMS, CHAIN, FEMTOSECOND, KELVIN, PASCAL, System
from discovery.kernels import kernel

TIME_STEP = 0.2 * FEMTOSECOND
FREEDOMS = 3 * ATOMS - 3  # the centre of mass stays at rest
WAVENUMBER = 3200e2  # of the thermostat, in 1/m: near the molecules' own vibrations
COUPLING = 2 * math.pi * constants.c * WAVENUMBER * constants.femto / FEMTOSECOND


@kernel
def evaluate(system: System, table: np.ndarray) -> None:
    """Solve for the electrons at the present positions, and find the forces."""
    build_matrices(system, table)
    solve_charges(system)
    find_forces(system)


@kernel
def advance(
    system: System, table: np.ndarray, steps: int, start: float, end: float, thermostat: bool
) -> tuple[float, float, np.ndarray]:
    """Run while the thermostat goes evenly from `start` to `end` K.

    Returns the time averages of temperature (K), pressure (Pa) and the molecular fractions.
    """
    kinetic = virial = 0.0
    bonds = find_bonds(system)
    fractions, mean_fractions = molecular_fractions(bonds), np.zeros(KINDS_OF_SPECIES)
    for step in range(steps):
        kT = KELVIN * (start + (end - start) * (step + 0.5) / steps)
        if thermostat:
            _thermostat(system, kT)
        _verlet(system, table)
        if thermostat:
            _thermostat(system, kT)
        kinetic += kinetic_energy(system) / steps
        virial += system.virial / steps
        if find_bonds(system) != bonds:
            bonds = find_bonds(system)
            fractions = molecular_fractions(bonds)
        for species in range(KINDS_OF_SPECIES):
            mean_fractions[species] += fractions[species]
    pressure = (2 * kinetic + virial) / (3 * system.box**3)
    return 2 * kinetic / (FREEDOMS * KELVIN), pressure / PASCAL, mean_fractions / steps


@kernel
def kinetic_energy(system: System) -> float:
    total = 0.0
    for atom in range(ATOMS):
        for k in range(3):
            total += system.masses[atom] * system.velocities[atom, k] ** 2
    return total / 2


@kernel
def _verlet(system: System, table: np.ndarray) -> None:
    _kick(system)
    for atom in range(ATOMS):
        for k in range(3):
            system.positions[atom, k] += TIME_STEP * system.velocities[atom, k]
    extrapolate_orbitals(system)
    extrapolate_charges(system)
    evaluate(system, table)
    _kick(system)


@kernel
def _kick(system: System) -> None:
    for atom in range(ATOMS):
        scale = TIME_STEP / 2 / system.masses[atom]
        for k in range(3):
            system.velocities[atom, k] += scale * system.forces[atom, k]


@kernel
def _thermostat(system: System, kT: float) -> None:
    """Half a time step of the chain, split symmetrically so that it is reversible."""
    heat = 2 * kinetic_energy(system) / (FREEDOMS * kT)
    for link in range(CHAIN - 1, -1, -1):
        _drive(system, link, heat)
    scale = _decay(system.friction[0] * TIME_STEP / 2)
    for atom in range(ATOMS):
        for k in range(3):
            system.velocities[atom, k] *= scale
    for link in range(CHAIN):
        _drive(system, link, heat * scale**2)


@kernel
def _drive(system: System, link: int, heat: float) -> None:
    """A quarter step of one link's friction, driven by the link below and damped by that above.

    `heat` is the temperature over its target. The links' masses are (15, 1, 1) kT/COUPLING^2.
    """
    friction = system.friction
    if link == 0:
        drive = COUPLING**2 * (heat - 1)
    else:
        drive = (FREEDOMS if link == 1 else 1) * friction[link - 1] ** 2 - COUPLING**2
    damping = _decay(friction[link + 1] * TIME_STEP / 8) if link + 1 < CHAIN else 1.0
    friction[link] = (friction[link] * damping + drive * TIME_STEP / 4) * damping


@kernel
def _decay(x: float) -> float:
    """exp(-x) to fourth order, in a form that is quick, positive and exactly reversible."""
    return (12 - 6 * x + x * x) / (12 + 6 * x + x * x)
