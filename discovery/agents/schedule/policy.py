"""A periodic schedule as a policy."""

from collections.abc import Iterator
from functools import cached_property
from itertools import cycle
from typing import Any

import numpy as np
from gymnasium.vector.utils import batch_space, iterate

from discovery.agents.policies import Policy


class SchedulePolicy(Policy):
    """Takes its `actions` in turn, whatever it observes. So each episode needs a `fresh()` copy.

    arrays["outputs"] has a row for each step of the period, laid out as a network's outputs.
    """

    kind = "schedule"

    @property
    def period(self) -> int:
        return len(self.arrays["outputs"])

    @property
    def horizon(self) -> int:
        """The steps within which its loop closes on an engine, if it ever does."""
        return max(100 * self.period, 1000)

    @property
    def actions(self) -> list[Any]:
        return list(iterate(batch_space(self.action_space, self.period), self.decode(self.arrays["outputs"])))

    def act(self, observations: Any) -> Any:
        return self.decode(np.tile(next(self._rows), (len(self.encode(observations)), 1)))

    @cached_property
    def _rows(self) -> Iterator[np.ndarray]:
        return cycle(self.arrays["outputs"])
