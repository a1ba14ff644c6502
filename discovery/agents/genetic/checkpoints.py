"""Where a search stands, and the file that lets it go on."""

import math
import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from cycles.errors import InputError
from cycles.saving import write_atomically
from discovery.agents.archives import archived, read_archive
from discovery.agents.genetic.genomes import BLANK, Genome
from discovery.agents.genetic.history import Census, History
from discovery.agents.genetic.population import Population
from discovery.agents.provenance import first_change

FORMAT_VERSION = 1
FILE_NAME = "checkpoint.npz"
PAUSES = (0.0, 0.1, 0.4)  # s before each try: on Windows, a file that is being read cannot be replaced


@dataclass(frozen=True)
class SearchState:
    """The state between two generations.

    `champions` are the best generation's elites. Their genomes are built only if `best` is read.
    """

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

    def begin(self) -> tuple[SearchState, History]:
        """Where to start. A folder that cannot be written is found now, before the search."""
        begun = (SearchState(), History()) if self.resume is None else self._read(self.resume / FILE_NAME)
        is_resumed = self.out and self.resume and self.out.resolve() == self.resume.resolve()
        if self.out and not is_resumed and (self.out / FILE_NAME).exists():
            raise InputError(
                f"{self.out} already holds a checkpoint. Resume from it, or choose another folder."
            )
        if failure := self._write(*begun):
            raise InputError(failure)
        return begun

    def save(self, state: SearchState, history: History) -> None:
        """Write a checkpoint. A failure only warns, since the search is worth more than its checkpoint."""
        if failure := self._write(state, history):
            warnings.warn(f"{failure} The earlier one stays.", stacklevel=1)

    def _write(self, state: SearchState, history: History) -> str | None:
        """Returns None, or why the file could not be written."""
        if (folder := self.out or self.resume) is None:
            return None
        header = {"format_version": FORMAT_VERSION, "settings": self.settings}
        arrays = _arrays(state, history.until(state.population.generation))
        content = archived(header, arrays, compress=False)
        for pause in PAUSES:
            time.sleep(pause)
            try:
                folder.mkdir(parents=True, exist_ok=True)
                write_atomically(folder / FILE_NAME, content)
                return None
            except OSError as error:
                cause = error.strerror or error
        return f"Cannot write a checkpoint in {folder}: {cause}."

    def _read(self, path: Path) -> tuple[SearchState, History]:
        def restore(
            header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
        ) -> tuple[SearchState, History]:
            if change := first_change(_migrated(header["settings"]), self.settings, self.defaults):
                raise InputError(f"{path} comes from a search with other settings: {change}.")
            return _state(arrays), _history(arrays)

        return read_archive(path, "checkpoint", FORMAT_VERSION, restore)


def _arrays(state: SearchState, history: History) -> dict[str, Any]:
    population = dict(vars(state.population))
    genomes = (state.best, *population.pop("genomes"))
    return {
        "best_score": state.best_score,
        "steps": state.steps,
        "curve": np.array(history.curve),
        "census_generations": np.array([census.generation for census in history.censuses], int),
        **_packed("genomes", [np.frombuffer(genome.genes, np.uint8) for genome in genomes]),
        **_packed("census_scores", [census.scores for census in history.censuses]),
        **_packed("census_families", [census.families for census in history.censuses]),
        **{f"population_{name}": value for name, value in population.items()},
    }


def _migrated(settings: dict[str, Any]) -> dict[str, Any]:
    """Release 0.1.1 read a bare number from 0.001 up as Water's box in angstroms."""
    box = settings.get("box") if settings["environment"] == "cyclesmith/Water-v0" else None
    if isinstance(box, int | float) and box >= 1e-3:
        return settings | {"box": f"{box:.15g} angstrom"}
    return settings


def _state(arrays: Mapping[str, np.ndarray]) -> SearchState:
    best, *genomes = (Genome.of(genes.tobytes()) for genes in _unpacked("genomes", arrays))
    stored = {x.name: arrays[f"population_{x.name}"] for x in fields(Population) if x.name != "genomes"}
    values: dict[str, Any] = {name: x if x.ndim else x.item() for name, x in stored.items()}
    population = Population(genomes=tuple(genomes), **values)
    return SearchState(population, (best,), arrays["best_score"].item(), arrays["steps"].item())


def _history(arrays: Mapping[str, np.ndarray]) -> History:
    columns = [_unpacked(f"census_{name}", arrays) for name in ("scores", "families")]
    censuses = map(Census, arrays["census_generations"].tolist(), *columns)
    curve = [(int(evaluations), *scores) for evaluations, *scores in arrays["curve"].tolist()]
    return History(curve, list(censuses))


def _packed(name: str, rows: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    """Rows of unequal length as two arrays."""
    return {
        name: np.concatenate(rows or [np.empty(0)]),
        f"{name}_ends": np.cumsum([len(row) for row in rows], dtype=int),
    }


def _unpacked(name: str, arrays: Mapping[str, np.ndarray]) -> list[np.ndarray]:
    return np.split(arrays[name], arrays[f"{name}_ends"])[:-1]
