"""Read Slater-Koster files, the parameters of DFTB, in their standard format for s, p and d."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import numpy as np

from cycles.errors import InputError

FOLDER_VARIABLE = "CYCLESMITH_SKF"
MAX_FILE_BYTES = 5_000_000
MIN_ROWS = 8
COLUMNS = 20
HOW_TO_GET = (
    "Download the mio-1-1 set from dftb.org, unpack it, and set "
    f"{FOLDER_VARIABLE} to the folder that holds H-H.skf, H-O.skf, O-H.skf and O-O.skf."
)


@dataclass(frozen=True)
class Element:
    """A free atom: orbital energies and the s shell's Hubbard U in Ha, mass in dalton."""

    s_energy: float
    p_energy: float
    hubbard: float
    electrons: float
    mass: float


@dataclass(frozen=True, eq=False)
class Repulsion:
    """exp(-a r + b) + c below the first knot, a polynomial in r - knot above each, then zero."""

    exponential: tuple[float, ...]
    knots: np.ndarray
    coefficients: np.ndarray

    def __call__(self, r: np.ndarray) -> np.ndarray:
        a, b, c = self.exponential
        piece = np.searchsorted(self.knots, r, side="right").clip(1, len(self.coefficients)) - 1
        spline = np.polynomial.polynomial.polyval(
            r - self.knots[piece], self.coefficients[piece].T, tensor=False
        )
        return np.select([r < self.knots[0], r < self.knots[-1]], [np.exp(b - a * r) + c, spline])


@dataclass(frozen=True, eq=False)
class SlaterKoster:
    """One file. At each distance (bohr), ten Hamiltonian integrals (Ha) and ten overlaps."""

    distances: np.ndarray
    integrals: np.ndarray
    repulsion: Repulsion
    element: Element | None


class SkfLines:
    """A file's lines, taken one at a time, so that a message can name the place."""

    def __init__(self, text: str, name: str) -> None:
        self._lines = iter(text.splitlines())
        self._name = name
        self._number = 0

    def __iter__(self) -> Iterator[str]:
        for line in self._lines:
            self._number += 1
            if line.strip():
                yield line.strip()

    def error(self, problem: str) -> InputError:
        return InputError(f"{self._name}, line {self._number}: {problem}")

    def numbers(self, count: int, what: str, spare: int = 0) -> list[float]:
        """The next line's first `count` numbers. Up to `spare` unused ones may follow."""
        line = next(iter(self), None)
        if line is None:
            raise InputError(f"{self._name} ends before {what}")
        try:
            values = _fortran_numbers(line)
        except ValueError:
            values = []
        if not count <= len(values) <= count + spare:
            raise self.error(f"expected {count} numbers for {what}, found {line[:60]!r}")
        return values[:count]


def find_folder() -> Path:
    """The folder that CYCLESMITH_SKF names."""
    chosen = os.environ.get(FOLDER_VARIABLE)
    if not chosen:
        raise InputError(f"Water needs Slater-Koster files. {HOW_TO_GET}")
    return Path(chosen).expanduser().absolute()


def read(path: Path, same_element: bool) -> SlaterKoster:
    """Read A-B.skf. The file of an element with itself also describes the free atom."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. {HOW_TO_GET}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over {MAX_FILE_BYTES:,} bytes, the limit for such a file")
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}") from error
    return parse(text, same_element, str(path))


def parse(text: str, same_element: bool, name: str = "Slater-Koster file") -> SlaterKoster:
    if re.search(r"\b(DFTB3|3ob)\b", text, re.IGNORECASE):  # Only its documentation shows that.
        raise InputError(f"{name} was made for DFTB3, and would give wrong energies in DFTB2. {HOW_TO_GET}")
    lines = SkfLines(text, name)
    spacing, points = lines.numbers(2, "the grid's spacing and size", spare=1)
    if not 0 < spacing <= 1 or points != int(points):
        raise lines.error("the grid needs a spacing from 0 to 1 bohr and a whole number of points")
    atom = lines.numbers(10, "the free atom") if same_element else None
    [mass] = lines.numbers(1, "the mass and the polynomial repulsion", spare=COLUMNS)
    element = None if atom is None else _element(atom, mass, lines)
    distances, integrals = _table(lines, spacing, int(points))
    return SlaterKoster(distances, integrals, _repulsion(lines), element)


def _fortran_numbers(line: str) -> list[float]:
    """Numbers between commas or spaces, where 3*0.5 repeats and D may mark the exponent."""
    values: list[float] = []
    for word in line.replace(",", " ").split():
        repeat, _, number = word.rpartition("*")
        count, value = int(repeat or 1), float(number.lower().replace("d", "e"))
        if not (0 < count <= COLUMNS and math.isfinite(value)):
            raise ValueError(word)
        values += [value] * count
    return values


def _element(atom: list[float], mass: float, lines: SkfLines) -> Element:
    _, p_energy, s_energy, _, _, _, hubbard, *occupations = atom
    if min(hubbard, mass) <= 0:
        raise lines.error("the atom's Hubbard U and mass must be positive")
    return Element(s_energy, p_energy, hubbard, sum(occupations), mass)


def _table(lines: SkfLines, spacing: float, points: int) -> tuple[np.ndarray, np.ndarray]:
    """Row k lies at k spacings. As in DFTB+, the last of the stated points is left unread."""
    rows = [lines.numbers(COLUMNS, "a row of integrals") for _ in range(points - 1)]
    # Rows of one repeated number stand in for distances too short to have been computed.
    placeholders = len(list(takewhile(lambda row: len(set(row)) == 1, rows)))
    if len(rows) - placeholders < MIN_ROWS:
        raise lines.error(f"the table needs at least {MIN_ROWS} rows of integrals")
    return spacing * np.arange(placeholders + 1, points), np.array(rows[placeholders:])


def _repulsion(lines: SkfLines) -> Repulsion:
    if "Spline" not in iter(lines):
        raise lines.error("there is no Spline section, and polynomial repulsion is not supported")
    count, _ = lines.numbers(2, "the spline's size and cutoff")
    if count < 1 or count != int(count):
        raise lines.error("the spline needs a whole number of pieces")
    exponential = lines.numbers(3, "the repulsion at short range")
    cubics = [[*lines.numbers(6, "a piece of the spline"), 0, 0] for _ in range(int(count) - 1)]
    pieces = np.array([*cubics, lines.numbers(8, "the spline's last piece")])
    starts, ends = pieces[:, 0], pieces[:, 1]
    if (ends <= starts).any() or not np.allclose(starts[1:], ends[:-1]):
        raise lines.error("each piece of the spline must start where the one before it ends")
    return Repulsion(tuple(exponential), np.append(starts, ends[-1]), pieces[:, 2:])
