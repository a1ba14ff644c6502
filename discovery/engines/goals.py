"""What makes a loop good: one sum over another. Searches, optima and rewards all ask the engine's goal."""

from typing import Any, NamedTuple

import numpy as np

FLOWS = ("work", "heat_in")  # what a move gives, in the order in which `terms` takes it


class Goal(NamedTuple):
    """A loop's score is its sum of the flow `gain` over its sum of the flow `cost`."""

    gain: str
    cost: str

    def terms(self, flows: Any) -> tuple[Any, Any]:
        """The gain and the cost, from a step's `info` or from the attributes of a loop or a graph."""
        gain, cost = (flows[name] if isinstance(flows, dict) else getattr(flows, name) for name in self)
        return gain, cost

    def score(self, loop: Any) -> float:
        gain, cost = self.terms(loop)
        return gain / cost


EFFICIENCY = Goal("work", "heat_in")


def terms(numbers: np.ndarray, flows: tuple[float, ...]) -> tuple[float, float]:
    """`Goal.terms` as a kernel."""
    return flows[numbers[0].gain], flows[numbers[0].cost]


def counts(numbers: np.ndarray, cost: float) -> bool:
    """Whether a loop costs enough for its score to be more than rounding."""
    return cost > numbers[0].least_cost
