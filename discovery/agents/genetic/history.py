"""What each generation scored and which families it held, drawn as in Beeler's figures 4.7 and 4.8."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cycles.diagrams import new_figure
from discovery.agents.genetic.population import Population
from discovery.agents.interface import Learned

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLUMNS = ("evaluations", "best", "best of generation", "mean of elites")
FULL_GENERATIONS = 512  # later censuses are spaced out, so that a long search needs little memory
LINEAGE_GENERATIONS = 100
SCORE_BINS = 60


class Census(NamedTuple):
    """The score and family of every member of one generation, counted from 0."""

    generation: int
    scores: np.ndarray
    families: np.ndarray


@dataclass(frozen=True)
class History:
    """A row of COLUMNS for every generation, and a census of the first ones and of some later ones."""

    curve: list[tuple[float, ...]] = field(default_factory=list)
    censuses: list[Census] = field(default_factory=list)

    def add(self, population: Population, best: float) -> None:
        generation, elites = population.generation - 1, population.scores[population.elites]
        self.curve.append((population.evaluations, best, float(elites[0]), float(elites.sum()) / len(elites)))
        if generation % 2 ** (generation // FULL_GENERATIONS).bit_length() == 0:
            self.censuses.append(Census(generation, population.scores, population.families))

    def until(self, generation: int) -> "History":
        return History(self.curve[:generation], [one for one in self.censuses if one.generation < generation])


@dataclass(frozen=True)
class Evolved(Learned):
    """Scores at or below `floor` are those of networks that did not work, and are not drawn."""

    censuses: tuple[Census, ...] = field(default=(), repr=False)
    floor: float = -np.inf

    def draw_learning_curve(self, axes: "Axes") -> None:
        super().draw_learning_curve(axes)
        axes.lines[0].set_zorder(3)
        axes.set_ylim(bottom=max(axes.get_ylim()[0], self.floor))

    def figures(self) -> dict[str, "Figure"]:
        figure, (scores, lineage) = new_figure(2)
        self.draw_scores(scores)
        self.draw_lineage(lineage)
        return {"lineage": figure}

    def draw_scores(self, axes: "Axes") -> None:
        """The share of each generation in each band of scores."""
        working = [census.scores[census.scores > self.floor] for census in self.censuses]
        edges = np.histogram_bin_edges(np.concatenate(working), SCORE_BINS)
        counts = np.column_stack([np.histogram(scores, edges)[0] for scores in working])
        shares = np.ma.masked_equal(counts / [len(census.scores) for census in self.censuses], 0)
        generations = [census.generation for census in self.censuses]
        columns = np.array([*generations, generations[-1] + 1]) + 1
        mesh = axes.pcolormesh(columns, edges, shares, norm="log", vmin=1e-3, vmax=1, rasterized=True)
        axes.figure.colorbar(mesh, ax=axes, label="share of the generation")
        axes.set(xscale="log", xlabel="generation", ylabel="score", title="Scores")

    def draw_lineage(self, axes: "Axes") -> None:
        """The families alive in the first generations. A line marks where they are numbered anew."""
        dots, newest = [], np.inf
        for generation, _, families in self.censuses[:LINEAGE_GENERATIONS]:
            alive, members = np.unique(families, return_counts=True)
            dots.append([np.full(len(alive), generation + 1), alive, members / len(families)])
            if alive[0] > newest:
                axes.axvline(generation + 0.5, color="black", linewidth=0.6)
            newest = alive[-1]
        x, y, shares = np.hstack(dots)
        axes.scatter(x, y, 1 + 40 * shares, y % 10, cmap="tab10", vmin=0, vmax=9, linewidths=0)
        axes.set(xlabel="generation", ylabel="family", title="Lineage")
