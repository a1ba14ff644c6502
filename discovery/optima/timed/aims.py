"""What a refinement seeks: the best score by one goal, perhaps at a given score by another."""

from typing import Any, NamedTuple

import numpy as np

from discovery.engines.goals import Flows, Goal

MET = 2e-6  # of the given score
PENALTY = 10


class Aim(NamedTuple):
    goal: Goal
    given: tuple[tuple[Goal, float], ...] = ()

    def misses(self, flows: Flows) -> list[Any]:
        """By what share each given score is missed."""
        return [goal.score(flows) / score - 1 for goal, score in self.given]

    def is_met(self, flows: Flows) -> bool:
        return all(abs(miss) < MET for miss in self.misses(flows))

    def merit(self, flows: Flows) -> np.ndarray:
        """For arrays of flows, a rough ranking: the score, less much of it for any miss."""
        with np.errstate(all="ignore"):
            score = np.where(self.goal.terms(flows)[1] > 0, self.goal.score(flows), 0)
            return np.maximum(score, 0) / (1 + PENALTY * sum(map(abs, self.misses(flows))))
