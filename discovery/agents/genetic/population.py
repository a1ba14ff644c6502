"""The genetic algorithm itself: `ask` for networks to score, and `tell` how they did.

Both are pure. A generation's random numbers come from the seed and its own number, so the
population is all that a checkpoint needs, and it does not matter who does the scoring.
"""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from discovery.agents.genetic.genomes import BLANK, GENE, SEEDS, Brood, Genome, Outcome, crossed
from discovery.agents.genetic.network import Network

EPISODE_SEEDS = 2**31
LEAST_GAIN = 1e-6  # relative; smaller gains do not put off a restart

_no_numbers = partial(np.empty, 0, int)


@dataclass(frozen=True)
class Breeding:
    """The rules of a search. `agents.GA` says what each means."""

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
    genomes: tuple[Genome, ...] = ()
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
        founders, blank = _genes(rules, random, np.ones(rules.population)), np.zeros(rules.population, int)
        return Brood((BLANK,), blank, founders, episode_seeds, blank - 1, _episodes(rules, 0))
    elites = population.genomes
    children, replayed = rules.population - len(elites), np.arange(len(elites) * rules.has_chance)
    pairs = _pairs(random, len(elites), round(rules.crossover * children))
    crosses = tuple(crossed(elites[head], elites[tail], rules.network.size // 2) for head, tail in pairs)
    winners = (random.random((rules.tournament, children - len(pairs))).min(axis=0) * len(elites)).astype(int)
    parent_of = np.concatenate([replayed, len(elites) + np.arange(len(pairs)), winners])
    genes = np.zeros(len(parent_of), GENE)
    genes[len(genes) - len(winners) :] = _mutations(rules, random, len(winners))
    kin = np.concatenate([replayed, pairs[:, 0], winners])
    return Brood(
        elites + crosses, parent_of, genes, episode_seeds[: len(genes)], kin, _episodes(rules, population.age)
    )


def tell(rules: Breeding, population: Population, brood: Brood, outcome: Outcome) -> Population:
    """Choose the elites from the brood, and from those earlier elites that did not play again."""
    is_new = bool(brood.kin[0] < 0)
    held = population.elites[: 0 if is_new or rules.has_chance else None]
    scores = np.concatenate([population.scores[held], outcome.scores])
    niches = np.concatenate([population.niches[held], outcome.niches])
    elites = _ranked(rules, scores, niches)[: rules.elites]
    born = iter(brood.genomes(elites[elites >= len(held)] - len(held)))
    genomes = tuple([population.genomes[i] if i < len(held) else next(born) for i in elites.tolist()])
    families, founded = _families(population, brood, len(held), is_new)
    generation, evaluations = population.generation + 1, population.evaluations + len(brood)
    since = Population(marked_at=evaluations) if is_new else population
    run = since.age + 1, since.mark, since.marked_at
    told = Population(generation, evaluations, genomes, elites, scores, niches, families, founded, *run)
    return told if rules.has_chance else credited(told, told.top_score)


def credited(population: Population, score: float) -> Population:
    """Note a score that luck had no part in. A gain puts off the next fresh start."""
    if score - population.mark > LEAST_GAIN * abs(score):
        return replace(population, mark=score, marked_at=population.evaluations)
    return population


def _episodes(rules: Breeding, age: int) -> int:
    """Few episodes tell young networks apart. Those that are nearly alike need more."""
    return min(rules.episodes, 1 + age // rules.ramp) if rules.ramp else rules.episodes


def _is_stale(rules: Breeding, population: Population) -> bool:
    return rules.patience is not None and population.evaluations - population.marked_at >= rules.patience


def _genes(rules: Breeding, random: np.random.Generator, steps: np.ndarray) -> np.ndarray:
    """Mutations of every weight. With keep^2 + step^2 = 1, the weights' variance stays at one."""
    genes = np.zeros(len(steps), GENE)
    genes["seed"], genes["step"] = random.random(len(steps)) * SEEDS, steps
    genes["keep"], genes["stop"] = np.sqrt(1 - steps**2) if rules.rescales else 1, rules.network.size
    return genes


def _mutations(rules: Breeding, random: np.random.Generator, count: int) -> np.ndarray:
    steps = rules.step_min * (rules.step_max / rules.step_min) ** random.random(count)
    genes, network = _genes(rules, random, steps), rules.network
    if focused := round(rules.focus * count):
        outputs = (random.random(focused) * network.outputs).astype(int)
        genes["start"][:focused] = start = network.first_output_weight + outputs * network.hidden
        genes["stop"][:focused] = start + network.hidden
    return genes


def _pairs(random: np.random.Generator, elites: int, count: int) -> np.ndarray:
    """Rows of two ranks, which differ if there are two elites to choose from."""
    return np.array([random.choice(elites, 2, replace=elites < 2) for _ in range(count)], int).reshape(-1, 2)


def _ranked(rules: Breeding, scores: np.ndarray, niches: np.ndarray) -> np.ndarray:
    """Members from best to worst. The younger wins a tie, so that a line can drift across a plateau."""
    order = scores.argsort(kind="stable")[::-1]
    if not rules.keeps_niches:
        return order
    return order[np.sort(np.unique(niches[order], return_index=True)[1])]


def _families(population: Population, brood: Brood, held: int, is_new: bool) -> tuple[np.ndarray, int]:
    """Each founder starts a family. So does every member once a single family is left."""
    earlier = population.families[population.elites]
    if is_new or (earlier == earlier[0]).all():
        count = held + len(brood)
        return population.founded + np.arange(count), population.founded + count
    return np.concatenate([earlier[:held], earlier[brood.kin]]), population.founded
