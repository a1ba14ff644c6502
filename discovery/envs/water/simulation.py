"""Two oxygen and four hydrogen atoms in a periodic cube, as seen from Python."""

import numpy as np
from scipy import constants

from cycles.errors import InputError
from cycles.inputs.dimensions import METRE
from cycles.inputs.parameters import Parameter
from discovery.envs.water import dynamics
from discovery.envs.water.ewald import fit_images
from discovery.envs.water.forces import free_energy
from discovery.envs.water.orbitals import restart_orbitals
from discovery.envs.water.parameters import load_parameters
from discovery.envs.water.slater_koster import find_folder
from discovery.envs.water.system import (
    ANGSTROM,
    ATOM_OF_ORBITAL,
    ATOMS,
    DALTON,
    FIRST_ORBITAL,
    KELVIN,
    System,
    empty_system,
)

DEFAULT_BOX, MAX_BOX = 2e-9, 1e-6  # m
TOLERANCE = 3e-4  # electrons
REST_LENGTHS = np.array([1.21, 0.743, 0.743]) * ANGSTROM  # O2, H2 and H2
CLEARANCE = 3.5 * ANGSTROM  # between the centres of molecules at the start
SETTLING_STEPS = 500

Averages = tuple[float, float, np.ndarray]


class Simulation:
    """The atoms O, O, H, H, H, H in a periodic cube.

    `box` is its side, in m or as text with a unit. `tolerance` is that of the charges, in electrons.
    All else is in atomic units.
    """

    def __init__(self, box: float | str = DEFAULT_BOX, tolerance: float = TOLERANCE) -> None:
        self.side = Parameter(METRE).read("box", box)
        if self.side > MAX_BOX:
            raise InputError(
                f"box must be at most {MAX_BOX:g} m, not {self.side:g} m. A bare number is in metres: "
                f'for angstroms, write box="{self.side:g} angstrom".'
            )
        self._parameters = load_parameters(find_folder())
        self._box, self._tolerance = round(self.side / constants.angstrom, 10) * ANGSTROM, tolerance
        if self._box < (smallest := max(self._parameters.cutoff, 1.5 * CLEARANCE)):
            raise InputError(
                f"box must be at least {smallest / ANGSTROM * constants.angstrom:.3g} m, where an atom would "
                f"touch its own image, not {self.side:g} m."
            )
        self.system = self._new_system()

    @property
    def free_energy(self) -> float:
        return free_energy(self.system)

    def place(self, positions: np.ndarray) -> None:
        """Put the atoms at rest at `positions`, and find their charges and forces afresh."""
        if np.shape(positions) != (ATOMS, 3) or not np.isfinite(positions).all():
            raise InputError(f"positions must be {ATOMS} rows of three finite numbers, in bohr.")
        system = self.system = self._new_system()
        system.positions = positions
        restart_orbitals(system)
        dynamics.evaluate(system, self._parameters.table)
        system.earlier_orbitals = system.orbitals
        system.charge_history = system.trial_charges

    def start(self, random: np.random.Generator, temperature: float) -> Averages:
        """Draw a state of O2 + 2 H2 in equilibrium at `temperature` K, and let it settle."""
        axes = random.normal(size=(3, 3))
        bonds = axes * (REST_LENGTHS / np.linalg.norm(axes, axis=1))[:, None]
        centres = self._centres(random)
        self.place(np.stack([centres - bonds / 2, centres + bonds / 2], axis=1).reshape(ATOMS, 3))
        masses = self.system.masses
        velocities = random.normal(size=(ATOMS, 3)) * np.sqrt(KELVIN * temperature / masses)[:, None]
        self.system.velocities = velocities - np.average(velocities, axis=0, weights=masses)
        return self.run(SETTLING_STEPS, (temperature, temperature))

    def run(self, steps: int, ramp: tuple[float, float] | None) -> Averages:
        """Mean temperature (K), pressure (Pa) and molecular fractions over `steps` of 0.2 fs.

        The thermostat moves evenly between the temperatures of `ramp`. None turns it off.
        """
        start, end = map(float, ramp or (0, 0))
        table = self._parameters.table
        return dynamics.advance(self.system, table, steps, start, end, ramp is not None)

    def _centres(self, random: np.random.Generator) -> np.ndarray:
        while True:
            centres = random.uniform(0, self._box, (3, 3))
            offsets = centres - np.roll(centres, 1, axis=0)
            offsets -= self._box * np.rint(offsets / self._box)
            if np.linalg.norm(offsets, axis=1).min() > CLEARANCE:
                return centres

    def _new_system(self) -> System:
        atoms, system = self._parameters.atoms, empty_system()
        system.box, system.cutoff = self._box, self._parameters.cutoff
        system.tolerance, system.ewald = self._tolerance, fit_images()
        system.masses = [atom.mass * DALTON for atom in atoms]
        system.hubbard = [atom.hubbard for atom in atoms]
        system.orbital_energies = [atoms[atom].p_energy for atom in ATOM_OF_ORBITAL]
        system.orbital_energies[FIRST_ORBITAL] = [atom.s_energy for atom in atoms]
        return system
