"""Turn four Slater-Koster files into the one table of radial functions that the kernels read."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy.interpolate import BPoly, CubicSpline, KroghInterpolator

from cycles.errors import InputError
from discovery.envs.water import slater_koster
from discovery.envs.water.slater_koster import MIN_ROWS, Element, SlaterKoster
from discovery.envs.water.system import ELEMENTS, PAIR_KINDS, VALENCE

SPACING = 0.01  # bohr
TAIL = 1.0  # bohr past a file's last row, over which its integrals fall to zero
MAX_CUTOFF = 40.0  # bohr
FILE_COLUMNS = [9, 8, 5, 6, 19, 18, 15, 16]  # ss, sp, pp sigma and pp pi, of H and then of S


@dataclass(frozen=True, eq=False)
class Parameters:
    """`table[kind, k, :, column]` is a cubic in r - k SPACING, highest power first."""

    atoms: tuple[Element, ...]
    table: np.ndarray
    cutoff: float


@lru_cache(maxsize=4)
def load_parameters(folder: Path) -> Parameters:
    files = {a + b: slater_koster.read(folder / f"{a}-{b}.skf", a == b) for a in "OH" for b in "OH"}
    elements = {pair[0]: file.element for pair, file in files.items() if file.element}
    atoms = tuple(elements[name] for name in ELEMENTS)
    if not np.allclose([atom.electrons for atom in atoms], VALENCE):
        raise InputError(f"The files in {folder} must give O six valence electrons and H one")
    cutoff = max(max(file.distances[-1] + TAIL, file.repulsion.knots[-1]) for file in files.values())
    if cutoff > MAX_CUTOFF:
        raise InputError(f"The files in {folder} reach past {MAX_CUTOFF:g} bohr, the limit")
    r = SPACING * np.arange(1, round(cutoff / SPACING) + 2)
    with np.errstate(all="ignore"):
        # The sp integral has its s orbital on a file's first element, so O-H takes it from H-O.
        values = np.array(
            [_radial(files[b + a], elements[a], elements[b], r) for a, b in map(tuple, PAIR_KINDS)]
        )
    if not np.isfinite(values).all():
        raise InputError(f"The files in {folder} hold numbers too large to be energies in hartree")
    cubics = CubicSpline(r, values, axis=1).c.transpose(2, 1, 0, 3)
    return Parameters(atoms, np.ascontiguousarray(cubics), cutoff)


def screening(r: np.ndarray, first_hubbard: float, second_hubbard: float) -> np.ndarray:
    """1/r less the Coulomb energy of two unit clouds exp(-tau r), with tau = 16 U/5."""
    a, b = 3.2 * first_hubbard, 3.2 * second_hubbard
    if abs(a - b) < 1e-4:
        return np.exp(-a * r) * (1 / r + 11 * a / 16 + 3 * a**2 * r / 16 + a**3 * r**2 / 48)
    return _cloud_term(r, a, b) + _cloud_term(r, b, a)


def _cloud_term(r: np.ndarray, a: float, b: float) -> np.ndarray:
    gap = a**2 - b**2
    return np.exp(-a * r) * b**4 * (a / (2 * gap**2) - (b**2 - 3 * a**2) / (gap**3 * r))


def _radial(file: SlaterKoster, first: Element, second: Element, r: np.ndarray) -> np.ndarray:
    screened = screening(r, first.hubbard, second.hubbard)
    return np.column_stack([_integrals(file, r), screened, file.repulsion(r)])


def _integrals(file: SlaterKoster, r: np.ndarray) -> np.ndarray:
    """The file's integrals: held below its first row, and taken smoothly to zero as DFTB+ does."""
    grid, rows = file.distances, file.integrals[:, FILE_COLUMNS]
    end = grid[-1]
    edge = KroghInterpolator(grid[-MIN_ROWS:], rows[-MIN_ROWS:]).derivatives(end, 3)
    tail = BPoly.from_derivatives([end, end + TAIL], [edge, np.zeros_like(edge)])
    inside = CubicSpline(grid, rows)(r.clip(grid[0], end))
    return np.where(r[:, None] <= end, inside, tail(r.clip(end, end + TAIL)))
