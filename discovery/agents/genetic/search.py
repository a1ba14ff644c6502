"""A search from start to finish: ask, score, tell, keep the best, and save now and then."""

import math
import time
from dataclasses import dataclass

import numpy as np

from discovery.agents.episodes import CHECK_SEEDS
from discovery.agents.genetic.checkpoints import Checkpoints, SearchState
from discovery.agents.genetic.genomes import GENE, Brood, Genome
from discovery.agents.genetic.history import History
from discovery.agents.genetic.population import Breeding, ask, credited, tell
from discovery.agents.genetic.scoring import Scorer
from discovery.agents.interface import Options

CHECK_SHARE = 0.25  # checks cost at most this much of what the generations between them cost


@dataclass(frozen=True)
class Search:
    """Runs generations until the budget is spent or the target is met.

    In an environment with chance, a generation's best network may only have been lucky. So such networks
    all play the same `check_episodes` episodes, and the winner is the best on those.
    """

    rules: Breeding
    scorer: Scorer
    check_episodes: int
    checkpoints: Checkpoints
    checkpoint_seconds: float

    def run(
        self, state: SearchState, history: History, budget: int, options: Options
    ) -> tuple[SearchState, bool]:
        """Where the search ended, and whether Ctrl-C ended it."""
        resumable, saved_at = state, time.monotonic()
        try:
            while (left := budget - state.population.evaluations) > 0:
                if options.is_met_by(state.best_score):
                    break
                brood = ask(self.rules, state.population)
                if len(brood) < left:
                    resumable = state = self._advanced(state, history, brood, is_last=False)
                else:  # not saved, so that a search resumed with a larger budget can play it in full
                    state = self._advanced(state, history, brood.part(slice(left)), is_last=True)
                if time.monotonic() - saved_at >= self.checkpoint_seconds:
                    self.checkpoints.save(resumable, history)
                    saved_at = time.monotonic()
                options.report(state.population.evaluations, state.best_score)
        except KeyboardInterrupt:
            if not state.population.generation:
                raise
            return state, True
        finally:
            self.checkpoints.save(resumable, history)
        return state, False

    def _advanced(self, state: SearchState, history: History, brood: Brood, is_last: bool) -> SearchState:
        """Score a brood, choose the next elites, and add the generation to the history."""
        outcome = self.scorer.score(brood)
        population = tell(self.rules, state.population, brood, outcome)
        champions, best_score = state.champions, state.best_score
        steps = state.steps + int(outcome.steps.sum())
        score = -math.inf if self.rules.has_chance else population.top_score
        if self.rules.has_chance and (is_last or self._is_check_due(state.population.generation, brood)):
            check = self.scorer.score(self._check(population.genomes[0]))
            score, steps = float(check.scores.mean()), steps + int(check.steps.sum())
            population = credited(population, score)
        if score >= best_score:
            champions, best_score = population.genomes, score
        history.add(population, best_score)
        return SearchState(population, champions, best_score, steps)

    def _is_check_due(self, generation: int, brood: Brood) -> bool:
        return generation % math.ceil(self.check_episodes / (CHECK_SHARE * len(brood) * brood.episodes)) == 0

    def _check(self, genome: Genome) -> Brood:
        """A brood in which this genome plays the check episodes, one a member so that workers share them."""
        zeros, seeds = np.zeros(self.check_episodes, int), CHECK_SEEDS + np.arange(self.check_episodes)
        return Brood((genome,), zeros, np.zeros(self.check_episodes, GENE), seeds, zeros, episodes=1)
