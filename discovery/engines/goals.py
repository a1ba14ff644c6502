"""What makes a loop good: one sum over another. Searches, optima and rewards all ask the engine's goal."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np


class Flows(NamedTuple):
    """What a move, a leg or a loop gives, in J and s. Kernels pass a plain tuple in this order.

    `work` is net of friction. `heat_in` is all the heat that the substance takes from reservoirs, and the
    bypass. `heat_hot` and `heat_cold` are the net heats that leave each reservoir.
    """

    work: float = 0.0
    heat_in: float = 0.0
    duration: float = 0.0
    heat_hot: float = 0.0
    heat_cold: float = 0.0


FLOWS = Flows._fields
FlowTuple = tuple[float, float, float, float, float]
NO_FLOWS = (0.0, 0.0, 0.0, 0.0, 0.0)


class Goal(NamedTuple):
    """A loop's score is its sum of the flow `gain` over its sum of `sign` times the flow `cost`.

    `name` is the setting, and the score's attribute and JSON key. `words` and `unit` are for readers.
    """

    name: str
    gain: str
    cost: str
    sign: int
    words: str
    unit: str = ""

    def terms(self, flows: Any) -> tuple[Any, Any]:
        """The gain and the cost, from a step's `info` or from the attributes of a loop."""
        read = flows.__getitem__ if isinstance(flows, Mapping) else flows.__getattribute__
        return read(self.gain), read(self.cost) if self.sign > 0 else -read(self.cost)

    def score(self, flows: Any) -> float:
        gain, cost = self.terms(flows)
        return gain / cost


EFFICIENCY = Goal("efficiency", "work", "heat_in", 1, "efficiency")
POWER = Goal("power", "work", "duration", 1, "power", "W")
COOLING = Goal("cop_cooling", "heat_cold", "work", -1, "cooling COP")
GOALS = {goal.name: goal for goal in (EFFICIENCY, POWER, COOLING)}


def terms(numbers: np.ndarray, flows: tuple[float, ...]) -> tuple[float, float]:
    """`Goal.terms` as a kernel."""
    return flows[numbers[0].gain], numbers[0].sign * flows[numbers[0].cost]


def counts(numbers: np.ndarray, cost: float) -> bool:
    """Whether a loop costs enough for its score to be more than rounding."""
    return cost > numbers[0].least_cost
