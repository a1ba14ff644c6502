"""Where a search stands, and the file that lets it go on: one .npz archive with no pickle in it."""

import io
import json
import math
import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from cycles.errors import InputError
from cycles.saving import write_atomically
from discovery.agents.genetic.genomes import BLANK, Genome
from discovery.agents.genetic.history import Census, History
from discovery.agents.genetic.population import Population
from discovery.agents.provenance import first_change

FORMAT_VERSION = 1
FILE_NAME = "checkpoint.npz"
PAUSES = (0.0, 0.1, 0.4)  # s before each try: on Windows, a file that is being read cannot be replaced


@dataclass(frozen=True)
class Standing:
    """The state between two generations. The first of `champions` is the best network so far."""

    population: Population = field(default_factory=Population)
    champions: Sequence[Genome] = (BLANK,)
    best_score: float = -math.inf
    steps: int = 0

    @property
    def best(self) -> Genome:
        return self.champions[0]


@dataclass(frozen=True)
class Checkpoints:
    """Reads from `resume` and writes to `out`, or else back to `resume`.

    `settings` are all that the search's result depends on. One that is newer than the checkpoint
    is taken to have had its value in `defaults`.
    """

    settings: Mapping[str, Any]
    defaults: Mapping[str, Any]
    resume: Path | None
    out: Path | None

    def begin(self) -> tuple[Standing, History]:
        """Where to start. A folder that cannot be written is found now, before the search."""
        begun = (Standing(), History()) if self.resume is None else self._read(self.resume / FILE_NAME)
        is_resumed = self.out and self.resume and self.out.resolve() == self.resume.resolve()
        if self.out and not is_resumed and (self.out / FILE_NAME).exists():
            raise InputError(
                f"{self.out} already holds a checkpoint. Resume from it, or choose another folder."
            )
        if failure := self._write(*begun):
            raise InputError(failure)
        return begun

    def save(self, standing: Standing, history: History) -> None:
        """A failure is only a warning, since the search and its result are worth more than the checkpoint."""
        if failure := self._write(standing, history):
            warnings.warn(f"{failure} The earlier one stays.", stacklevel=1)

    def _write(self, standing: Standing, history: History) -> str | None:
        """Why the file could not be written, if so."""
        if (folder := self.out or self.resume) is None:
            return None
        archive = io.BytesIO()
        arrays = self._arrays(standing, history.until(standing.population.generation))
        np.savez(archive, allow_pickle=False, **arrays)
        for pause in PAUSES:
            time.sleep(pause)
            try:
                folder.mkdir(parents=True, exist_ok=True)
                write_atomically(folder / FILE_NAME, archive.getvalue())
                return None
            except OSError as error:
                cause = error.strerror or error
        return f"Cannot write a checkpoint in {folder}: {cause}."

    def _arrays(self, standing: Standing, history: History) -> dict[str, Any]:
        population = dict(vars(standing.population))
        genomes = [
            np.frombuffer(genome.genes, np.uint8) for genome in (standing.best, *population.pop("genomes"))
        ]
        header = {"format_version": FORMAT_VERSION, "settings": self.settings}
        return {
            "json": json.dumps(header, default=repr),
            "best_score": standing.best_score,
            "steps": standing.steps,
            "curve": np.array(history.curve),
            "census_generations": np.array([census.generation for census in history.censuses], int),
            **_packed("genomes", genomes),
            **_packed("census_scores", [census.scores for census in history.censuses]),
            **_packed("census_families", [census.families for census in history.censuses]),
            **{f"population_{name}": value for name, value in population.items()},
        }

    def _read(self, path: Path) -> tuple[Standing, History]:
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
                arrays = dict(archive)  # the archive's checksums find damage
            self._check_header(json.loads(arrays["json"].item()), path)
            return _standing(arrays), _history(arrays)
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"Cannot read the checkpoint {path}: {error.strerror or error}.") from error
        except Exception as error:  # zipfile and NumPy fail in many ways on damaged bytes
            raise InputError(f"{path} is damaged, or is not a checkpoint.") from error

    def _check_header(self, header: Mapping[str, Any], path: Path) -> None:
        if (version := header["format_version"]) != FORMAT_VERSION:
            raise InputError(f"{path} has format version {version}, and this release reads {FORMAT_VERSION}.")
        if change := first_change(_migrated(header["settings"]), self.settings, self.defaults):
            raise InputError(f"{path} comes from a search with other settings: {change}.")


def _migrated(settings: dict[str, Any]) -> dict[str, Any]:
    """Release 0.1.1 read a bare number from 0.001 up as Water's box in angstroms."""
    box = settings.get("box") if settings["environment"] == "cyclesmith/Water-v0" else None
    return (
        settings | {"box": f"{box:.15g} angstrom"}
        if isinstance(box, int | float) and box >= 1e-3
        else settings
    )


def _standing(arrays: Mapping[str, np.ndarray]) -> Standing:
    best, *genomes = (Genome.of(genes.tobytes()) for genes in _unpacked("genomes", arrays))
    fields: dict[str, Any] = {
        name.removeprefix("population_"): value if value.ndim else value.item()
        for name, value in arrays.items()
        if name.startswith("population_")
    }
    population = Population(genomes=tuple(genomes), **fields)
    return Standing(population, (best,), arrays["best_score"].item(), arrays["steps"].item())


def _history(arrays: Mapping[str, np.ndarray]) -> History:
    columns = [_unpacked(f"census_{name}", arrays) for name in ("scores", "families")]
    censuses = map(Census, arrays["census_generations"].tolist(), *columns)
    return History(list(map(tuple, arrays["curve"].tolist())), list(censuses))


def _packed(name: str, rows: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    """Rows of unequal length as two arrays."""
    return {
        name: np.concatenate(rows or [np.empty(0)]),
        f"{name}_ends": np.cumsum([len(row) for row in rows], dtype=int),
    }


def _unpacked(name: str, arrays: Mapping[str, np.ndarray]) -> list[np.ndarray]:
    return np.split(arrays[name], arrays[f"{name}_ends"])[:-1]
