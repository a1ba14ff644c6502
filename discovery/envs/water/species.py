"""Which molecules the atoms form. Two atoms are bonded when they are closer than a set length."""

import numpy as np

from discovery.envs.water.system import (
    ANGSTROM,
    ATOMS,
    FIRST,
    KIND,
    OXYGENS,
    PAIRS,
    SECOND,
    System,
)
from discovery.kernels import kernel

SPECIES = ("O", "H", "O2", "H2", "OH", "H2O", "HO2", "H2O2", "other")
WATER = SPECIES.index("H2O")
KINDS_OF_SPECIES = len(SPECIES)
BOND_LENGTHS = np.array([1.9, 1.4, 1.1]) * ANGSTROM  # O-O, O-H and H-H

_FORMULAS = [  # by the number of oxygens, then of hydrogens
    ["other", "H", "H2", "other", "other"],
    ["O", "OH", "H2O", "other", "other"],
    ["O2", "HO2", "H2O2", "other", "other"],
]
_SPECIES_OF = np.array([[SPECIES.index(name) for name in row] for row in _FORMULAS])


@kernel
def find_bonds(system: System) -> int:
    """One bit for each pair of atoms."""
    bonds = 0
    for pair in range(PAIRS):
        bonds |= (system.distances[pair] < BOND_LENGTHS[KIND[pair]]) << pair
    return bonds


@kernel
def molecular_fractions(bonds: int) -> np.ndarray:
    """Each species' share of the molecules, a lone atom counting as one."""
    molecule = np.arange(ATOMS)
    for pair in range(PAIRS):
        if bonds >> pair & 1:
            kept, joined = molecule[FIRST[pair]], molecule[SECOND[pair]]
            for atom in range(ATOMS):
                if molecule[atom] == joined:
                    molecule[atom] = kept
    counts = np.zeros(KINDS_OF_SPECIES)
    for label in range(ATOMS):
        oxygens = hydrogens = 0
        for atom in range(ATOMS):
            oxygens += molecule[atom] == label and atom < OXYGENS
            hydrogens += molecule[atom] == label and atom >= OXYGENS
        counts[_SPECIES_OF[oxygens, hydrogens]] += oxygens + hydrogens > 0
    return counts / counts.sum()
