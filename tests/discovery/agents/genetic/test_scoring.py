from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from discovery.agents.genetic.agents import GA, SimpleGA
from discovery.agents.genetic.engine_scorer import EngineScorer
from discovery.agents.genetic.network import Network
from discovery.agents.genetic.population import Population, ask, tell
from discovery.agents.genetic.scoring import ScoringTask
from discovery.agents.task import Task
from discovery.engines import engine

TASK = Task("cyclesmith/Carnot-v0", engine=engine("carnot"))
NETWORK = Network(2, 1024, 8, 2.5, 1.0)


def scorer(threads, parents=100):
    return closing(EngineScorer(ScoringTask(TASK, NETWORK, parents), TASK.engine, threads))


@pytest.mark.parametrize(
    "agent",
    [GA(patience=600), GA(elites=1), GA(population=101, focus=0.5), SimpleGA(), SimpleGA(crossover=0.3)],
)
@pytest.mark.parametrize("threads", [2, 7])
def test_threads_that_keep_their_parents_score_as_one_that_grows_them_from_their_seeds(agent, threads):
    rules, population = agent.breeding(TASK, NETWORK, seed=1), Population()
    with scorer(threads, agent.population if agent.crossover else agent.elites) as shared:
        for _ in range(12):
            brood = ask(rules, population)
            outcome = shared.score(brood)
            with scorer(1) as fresh:
                expected = fresh.score(replace(brood, parents=tuple(brood.parents)))
            assert all(map(np.array_equal, vars(outcome).values(), vars(expected).values()))
            population = tell(rules, population, brood, outcome)


def test_a_scorer_takes_broods_of_any_size_in_any_order():
    brood = ask(GA().breeding(TASK, NETWORK, seed=0), Population())
    with scorer(3) as shared:
        few, everyone, one = (shared.score(brood.part(slice(count))).steps for count in (50, 356, 1))
    assert len(set(everyone)) > 1
    assert (few.tolist(), one[0]) == (everyone[:50].tolist(), everyone[0])


def test_a_scorer_can_be_used_again_after_ctrl_c():
    def interrupt(*_):
        raise KeyboardInterrupt

    rules = GA().breeding(TASK, NETWORK, seed=0)
    with scorer(2) as shared, scorer(1) as fresh:
        founders = ask(rules, Population())
        brood = ask(rules, tell(rules, Population(), founders, shared.score(founders)))
        working, shared.scorers[0] = shared.scorers[0], interrupt
        with pytest.raises(KeyboardInterrupt):
            shared.score(brood)
        shared.scorers[0] = working
        assert np.array_equal(shared.score(brood).steps, fresh.score(brood).steps)
