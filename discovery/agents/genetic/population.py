"""The genetic algorithm itself: `ask` for networks to score, and `tell` how they did.

Both are pure. A generation's random numbers come from the seed and its own number, so the
population is all that a checkpoint needs, and it does not matter who does the scoring.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from discovery.agents.genetic import operators
from discovery.agents.genetic.genomes import BLANK, GENE, Brood, Genome, Offspring, Outcome, crossed
from discovery.agents.genetic.network import Network

EPISODE_SEEDS = 2**31
LEAST_GAIN = 1e-6  # relative; smaller gains do not put off a restart

_no_numbers = partial(np.empty, 0, int)


@dataclass(frozen=True)
class Breeding:
    """The rules of a search, as in `agents.GA`. `has_chance` is whether one network's score can vary."""

    network: Network
    seed: int
    population: int
    elites: int
    tournament: int
    step_min: float
    step_max: float
    crossover: float
    focus: float
    patience: int | None
    episodes: int
    ramp: int
    rescales: bool
    keeps_niches: bool
    has_chance: bool


@dataclass(frozen=True, eq=False)
class Population:
    """The elites, best first, and the scores and families of the generation that they came from.

    A network belongs to its parent's family. `founded` counts the families so far. `age` counts
    the generations since the last fresh start, and `mark` is their best score, first reached
    after `marked_at` evaluations.
    """

    generation: int = 0
    evaluations: int = 0
    genomes: Sequence[Genome] = ()
    elites: np.ndarray = field(default_factory=_no_numbers)
    scores: np.ndarray = field(default_factory=_no_numbers)
    niches: np.ndarray = field(default_factory=_no_numbers)
    families: np.ndarray = field(default_factory=_no_numbers)
    founded: int = 0
    age: int = 0
    mark: float = -np.inf
    marked_at: int = 0

    @property
    def top_score(self) -> float:
        return float(self.scores[self.elites[0]])


def ask(rules: Breeding, population: Population) -> Brood:
    """The next networks to score. Where there is chance, the elites play again, on the same episodes."""
    random = np.random.default_rng([rules.seed, population.generation])
    episode_seeds = np.full(rules.population, int(random.random() * EPISODE_SEEDS))
    if not population.genomes or _is_stale(rules, population):
        founders, blank = np.zeros(rules.population, GENE), np.zeros(rules.population, int)
        draws = random.random(rules.population)
        operators.write_genes(draws, draws, (1.0, 1.0), rules.rescales, rules.network.size, founders)
        return Brood((BLANK,), blank, founders, episode_seeds, blank - 1, _episodes(rules, 0))
    parents, elites = population.genomes, len(population.genomes)
    children, replayed = rules.population - elites, elites * rules.has_chance
    kin, genes = np.arange(replayed + children), np.zeros(replayed + children, GENE)
    pairs = [random.choice(elites, 2, replace=elites < 2) for _ in range(round(rules.crossover * children))]
    parent_of, first_mutant = kin, replayed + len(pairs)
    _mutate(rules, random, elites, kin[first_mutant:], genes[first_mutant:])
    if pairs:
        parents = *parents, *(crossed(parents[a], parents[b], rules.network.size // 2) for a, b in pairs)
        parent_of, crosses = kin.copy(), slice(replayed, first_mutant)
        parent_of[crosses], kin[crosses] = range(elites, len(parents)), [head for head, _ in pairs]
    episodes = _episodes(rules, population.age)
    return Brood(parents, parent_of, genes, episode_seeds[: len(genes)], kin, episodes)


def tell(rules: Breeding, population: Population, brood: Brood, outcome: Outcome) -> Population:
    """Choose the elites from the brood, and from those earlier elites that did not play again."""
    is_new = bool(brood.kin[0] < 0)
    held = population.elites[: 0 if is_new or rules.has_chance else None]
    scores = np.concatenate([population.scores[held], outcome.scores])
    niches = np.concatenate([population.niches[held], outcome.niches])
    elites = _elites(rules, scores, niches)
    genes, families = np.zeros(len(elites), GENE), np.empty(len(scores), int)
    parent_of = operators.trace_descent(elites, len(held), brood.parent_of, brood.genes, genes)
    founded = operators.assign_families(
        population.families, population.elites, len(held), brood.kin, population.founded, families
    )
    genomes = Offspring(brood.parents, parent_of, genes)
    evaluations = population.evaluations + len(brood)
    since = Population(marked_at=evaluations) if is_new else population
    members = genomes, elites, scores, niches, families, founded
    progress = since.age + 1, since.mark, since.marked_at
    told = Population(population.generation + 1, evaluations, *members, *progress)
    return told if rules.has_chance else credited(told, told.top_score)


def credited(population: Population, score: float) -> Population:
    """The population with `score` as its `mark`, if that is a gain, which puts off the next fresh start.

    The score must not depend on luck: it is an engine's, or the mean over the check episodes.
    """
    if score - population.mark > LEAST_GAIN * abs(score):
        return replace(population, mark=score, marked_at=population.evaluations)
    return population


def _episodes(rules: Breeding, age: int) -> int:
    """Few episodes tell young networks apart. Those that are nearly alike need more."""
    return min(rules.episodes, 1 + age // rules.ramp) if rules.ramp else rules.episodes


def _is_stale(rules: Breeding, population: Population) -> bool:
    return rules.patience is not None and population.evaluations - population.marked_at >= rules.patience


def _mutate(
    rules: Breeding, random: np.random.Generator, elites: int, parent_of: np.ndarray, genes: np.ndarray
) -> None:
    """Write each mutant's parent, chosen by tournament, to `parent_of`, and its mutation to `genes`."""
    draws, network = random.random((rules.tournament + 2, len(genes))), rules.network
    steps = float(rules.step_min), float(rules.step_max)
    operators.hold_tournaments(draws[:-2], elites, parent_of)
    operators.write_genes(draws[-2], draws[-1], steps, rules.rescales, network.size, genes)
    if focused := round(rules.focus * len(genes)):
        outputs = (random.random(focused) * network.outputs).astype(int)
        genes["start"][:focused] = start = network.first_output_weight + outputs * network.hidden
        genes["stop"][:focused] = start + network.hidden


def _elites(rules: Breeding, scores: np.ndarray, niches: np.ndarray) -> np.ndarray:
    """Best first. The younger wins a tie, so that a family can drift across a plateau."""
    order = scores.argsort(kind="stable")[::-1].copy()
    if rules.keeps_niches:
        return operators.best_of_each(order, niches, rules.elites)
    return order[: rules.elites]
