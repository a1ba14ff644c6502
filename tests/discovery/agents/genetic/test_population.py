from dataclasses import replace

import numpy as np
import pytest

from discovery.agents.genetic.agents import GA, SimpleGA
from discovery.agents.genetic.genomes import Offspring, Outcome
from discovery.agents.genetic.network import Network
from discovery.agents.genetic.population import Population, ask, tell
from discovery.agents.genetic.weights import WeightCache, weights_of
from discovery.agents.task import Task
from discovery.engines import engine

NETWORK = Network(3, 12, 1, 1.0, 1.0)


def rules_of(agent, **changes):
    return replace(agent.breeding(Task("", engine=engine()), NETWORK, seed=0), **changes)


def generations(rules, fitness, count):
    """Each brood, with the population that came of it. `fitness` maps rows of weights to scores."""
    population, cache = Population(), WeightCache(NETWORK, rules.population)
    for _ in range(count):
        brood = ask(rules, population)
        scores = fitness(cache.weights(brood)[:, : NETWORK.size].astype(float))
        niches = (np.arange(len(brood)) + population.evaluations) % 1000
        population = tell(rules, population, brood, Outcome(scores, niches, np.ones(len(brood), int)))
        yield brood, population


def nearness(weights):
    return -((weights - 0.5) ** 2).mean(axis=1)


def flat(weights):
    return np.zeros(len(weights))


@pytest.mark.parametrize("agent", [GA(), SimpleGA(), SimpleGA(crossover=0.5)])
def test_a_search_climbs_and_its_elites_have_the_scores_that_it_says(agent):
    *_, (_, last) = steps = list(generations(rules_of(agent), nearness, 80))
    tops = [population.top_score for _, population in steps]
    assert tops == sorted(tops)
    assert tops[-1] > tops[0] / 3
    weights = np.array([weights_of(genome, NETWORK) for genome in last.genomes[:5]], float)
    assert np.array_equal(nearness(weights), last.scores[last.elites[:5]])


def test_the_simple_ga_is_the_thesiss():
    (founders, first), (children, second) = generations(rules_of(SimpleGA()), nearness, 2)
    assert (len(founders), len(first.genomes), len(children), second.evaluations) == (100, 25, 75, 175)
    assert np.allclose(children.genes["step"], 0.05)
    assert (children.genes["keep"] == 1).all()


def test_where_there_is_chance_elites_play_again_on_new_shared_episodes():
    (founders, first), (brood, _) = generations(rules_of(SimpleGA(), has_chance=True), nearness, 2)
    assert list(Offspring(brood.parents, brood.parent_of, brood.genes))[:25] == list(first.genomes)
    assert (len(brood), brood.episodes) == (100, 10)
    assert len(set(brood.episode_seeds)) == 1
    assert brood.episode_seeds[0] != founders.episode_seeds[0]


def test_drifting_keeps_the_weights_variance_at_one():
    *_, (_, last) = generations(rules_of(GA(patience=None, step_min=0.3)), flat, 60)
    assert np.var([weights_of(genome, NETWORK) for genome in last.genomes[:20]]) == pytest.approx(1, abs=0.25)
    assert len(last.genomes[0].genes) > 1000


def test_a_niche_has_one_elite():
    rules = rules_of(GA(population=6, elites=4))
    outcome = Outcome(np.array([5.0, 4, 3, 2, 1, 0]), np.array([7, 7, 8, 8, 8, 9]), np.ones(6, int))
    assert tell(rules, Population(), ask(rules, Population()), outcome).elites.tolist() == [0, 2, 5]


def test_a_search_without_gain_starts_afresh():
    broods = [brood for brood, _ in generations(rules_of(SimpleGA(patience=150)), flat, 5)]
    assert [len(brood) for brood in broods] == [100, 75, 75, 100, 75]


def test_children_join_their_parents_family_until_one_family_is_left():
    steps = [population for _, population in generations(rules_of(SimpleGA()), nearness, 40)]
    assert steps[0].families.tolist() == list(range(100))
    assert set(steps[1].families) == set(steps[0].families[steps[0].elites])
    renumbered = next(place for place, population in enumerate(steps) if population.founded > 100)
    before = steps[renumbered - 1]
    assert len(set(before.families[before.elites])) == 1
    assert steps[renumbered].families.tolist() == list(range(100, 200))
