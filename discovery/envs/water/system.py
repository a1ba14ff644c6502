"""The six atoms, their units, and the one record that the kernels work in.

Kernels use atomic units: hartree, bohr and the electron's mass. Keeping every array in one record
fixes its shape at compile time, and a step then allocates nothing. No kernel uses fastmath: the
motion is chaotic, so a seed repeats an episode only if every last bit does.
"""

from typing import Any, TypeAlias

import numpy as np
from scipy import constants

ANGSTROM = constants.angstrom / constants.value("Bohr radius")
FEMTOSECOND = constants.femto / constants.value("atomic unit of time")
KELVIN = constants.value("kelvin-hartree relationship")
DALTON = constants.atomic_mass / constants.electron_mass
PASCAL = constants.value("Bohr radius") ** 3 / constants.value("Hartree energy")

ELEMENTS = "OOHHHH"
ATOMS = len(ELEMENTS)
OXYGENS = ELEMENTS.count("O")
ORBITALS = 12
ENTRIES = ORBITALS**2  # of a matrix: one flat loop over them is vectorised, and nested loops are not
FIRST_ORBITAL = np.array([0, 4, 8, 9, 10, 11])  # s, then px, py and pz on oxygen
ATOM_OF_ORBITAL = np.array([0, 0, 0, 0, 1, 1, 1, 1, 2, 3, 4, 5])
VALENCE = np.array([6.0, 6.0, 1.0, 1.0, 1.0, 1.0])
ELECTRONIC_KT = 3000 * KELVIN

FIRST, SECOND = (np.ascontiguousarray(atoms) for atoms in np.triu_indices(ATOMS, 1))
PAIRS = len(FIRST)
PAIR_KINDS = ("OO", "OH", "HH")
KIND = np.array([PAIR_KINDS.index(ELEMENTS[i] + ELEMENTS[j]) for i, j in zip(FIRST, SECOND, strict=True)])

# Columns of the radial table: four integrals from HAMILTONIAN on, four from OVERLAP on, and two more.
SS, SP, PP_SIGMA, PP_PI = range(4)
HAMILTONIAN, OVERLAP, SCREENING, REPULSION, RADIAL_FUNCTIONS = 0, 4, 8, 9, 10

IMAGES = 8  # of a pair that can lie within the cutoff: the nearest and the next along each axis
CHAIN = 3  # links of the Nose-Hoover thermostat
EWALD_SHAPE = (5, 4)  # families and powers of the polynomial in `ewald`

_SQUARE = (ORBITALS, ORBITALS)
_CONTACT = np.dtype(
    [
        ("first", int),
        ("second", int),
        ("distance", float),
        ("direction", float, 3),
        ("values", float, RADIAL_FUNCTIONS),
        ("slopes", float, RADIAL_FUNCTIONS),
    ]
)
_MATRICES = (
    "bare_hamiltonian hamiltonian overlap orbitals earlier_orbitals duals density energy_density "
    "metric coupling rotation scratch"
)
LAYOUT = np.dtype(
    [
        *((name, float, _SQUARE) for name in _MATRICES.split()),
        # Fixed for a run
        ("box", float),
        ("cutoff", float),
        ("tolerance", float),
        ("masses", float, ATOMS),
        ("orbital_energies", float, ORBITALS),
        ("hubbard", float, ATOMS),
        ("ewald", float, EWALD_SHAPE),
        # Nuclei and thermostat
        ("positions", float, (ATOMS, 3)),
        ("velocities", float, (ATOMS, 3)),
        ("forces", float, (ATOMS, 3)),
        ("virial", float),
        ("friction", float, CHAIN),
        # Geometry
        ("distances", float, PAIRS),
        ("coulomb", float, PAIRS),
        ("coulomb_gradient", float, (PAIRS, 3)),
        ("gamma", float, (ATOMS, ATOMS)),
        ("contact_count", int),
        ("contacts", _CONTACT, PAIRS * IMAGES),
        # Electrons. A charge is an atom's excess of electrons.
        ("levels", float, ORBITALS),
        ("occupations", float, ORBITALS),
        ("boltzmann_factors", float, ORBITALS),
        ("fermi_level", float),
        ("trial_charges", float, ATOMS),
        ("charges", float, ATOMS),
        ("charge_history", float, (3, ATOMS)),
        ("charge_step", float, ATOMS),
        ("potentials", float, ATOMS),
        ("transfer", float, ATOMS),
        ("frontier", float, ATOMS),
        ("response", float, (ATOMS, ATOMS)),
        ("newton", float, (ATOMS, 2 * ATOMS)),
    ]
)

System: TypeAlias = Any  # one record of LAYOUT


def empty_system() -> System:
    return np.zeros(1, LAYOUT).view(np.recarray)[0]
