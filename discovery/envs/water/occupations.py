"""Fill the levels by Fermi-Dirac statistics, with two electrons to an orbital."""

import math

from scipy.special import entr

from discovery.envs.water.system import ELECTRONIC_KT, ORBITALS, VALENCE, System
from discovery.kernels import kernel

ELECTRONS = float(VALENCE.sum())
MAX_STEPS = 200


@kernel
def fill_levels(system: System) -> None:
    """Set f = 2/(1 + exp((e - mu)/kT)), moving mu from its last value until the electrons fit."""
    factors = system.boltzmann_factors
    for i in range(ORBITALS):
        factors[i] = math.exp(min((system.levels[i] - system.fermi_level) / ELECTRONIC_KT, 200.0))
    scale, low, high = 1.0, 1e-90, 1e90
    for _ in range(MAX_STEPS):
        excess, slope = -ELECTRONS, 0.0
        for i in range(ORBITALS):
            share = 1 / (1 + scale * factors[i])
            system.occupations[i] = 2 * share
            excess += 2 * share
            slope += 2 * share * (1 - share)
        if abs(excess) < 1e-3 * system.tolerance:
            break
        low, high = (scale, high) if excess > 0 else (low, scale)
        newton = scale * math.exp(min(max(excess / slope, -10.0), 10.0))
        scale = newton if low < newton < high else math.sqrt(low * high)
    system.fermi_level -= ELECTRONIC_KT * math.log(scale)


def entropy(system: System) -> float:
    """The electrons' entropy in units of k: -2 sum of f ln f + (1 - f) ln(1 - f), f from 0 to 1."""
    f = system.occupations / 2
    return float(2 * (entr(f) + entr(1 - f)).sum())
