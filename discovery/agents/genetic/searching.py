"""A search from start to finish: ask, score, tell, keep the best, and save now and then."""

import math
import time
from dataclasses import dataclass

import numpy as np

from discovery.agents.genetic.checkpoints import Checkpoints, Standing
from discovery.agents.genetic.genomes import GENE, Brood, Genome
from discovery.agents.genetic.population import Breeding, ask, tell
from discovery.agents.genetic.record import Record
from discovery.agents.genetic.scoring import Scorer
from discovery.agents.interface import Options


@dataclass(frozen=True)
class Search:
    """Where there is chance, a generation's leader may only have been lucky.

    So each leader plays the same check episodes, one trial from each of `check_seeds`,
    and the best network is the one that did best on those.
    """

    rules: Breeding
    scorer: Scorer
    check_seeds: np.ndarray
    checkpoints: Checkpoints
    checkpoint_seconds: float

    def run(self, standing: Standing, record: Record, budget: int, options: Options) -> tuple[Standing, bool]:
        """Where the search ended, and whether Ctrl-C ended it."""
        target = math.inf if options.target is None else options.target
        whole, saved_at = standing, time.monotonic()
        try:
            while standing.best_score < target and (left := budget - standing.population.evaluations) > 0:
                brood = ask(self.rules, standing.population)
                standing = self._advanced(
                    standing, record, brood if len(brood) <= left else brood.part(slice(left))
                )
                # A generation that the budget cut short is not saved, so a larger budget can make it whole.
                whole = standing if len(brood) <= left else whole
                if time.monotonic() - saved_at >= self.checkpoint_seconds:
                    self.checkpoints.save(whole, record)
                    saved_at = time.monotonic()
                if options.progress is not None:
                    options.progress(standing.population.evaluations, standing.best_score)
        except KeyboardInterrupt:
            if not standing.best:
                raise
            return standing, True
        finally:
            self.checkpoints.save(whole, record)
        return standing, False

    def _advanced(self, standing: Standing, record: Record, brood: Brood) -> Standing:
        outcome = self.scorer.score(brood)
        population = tell(self.rules, standing.population, brood, outcome)
        leader, steps = population.genomes[0], standing.steps + int(outcome.steps.sum())
        score = float(population.scores[population.elites[0]])
        if self.rules.has_chance:
            score, check_steps = (
                (standing.best_score, 0) if leader == standing.best else self._checked(leader)
            )
            steps += check_steps
        if standing.best and score <= standing.best_score:
            leader, score = standing.best, standing.best_score
        record.add(population, score)
        return Standing(population, leader, score, steps)

    def _checked(self, genome: Genome) -> tuple[float, int]:
        zeros = np.zeros(len(self.check_seeds), int)
        outcome = self.scorer.score(
            Brood((genome,), zeros, np.zeros(len(zeros), GENE), self.check_seeds, zeros)
        )
        return float(outcome.scores.mean()), int(outcome.steps.sum())
