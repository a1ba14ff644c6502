"""A route as a policy: do what was planned for the nearest state on it."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from discovery.agents.policies import Policy


class RoutePolicy(Policy):
    """arrays["actions"][i] is the action in the state arrays["states"][i].

    Distances are shares of the states' ranges. Double precision tells a thin loop's sides apart.
    """

    kind = "route"

    @property
    def horizon(self) -> int:
        """The steps within which its loop closes."""
        return 2 * len(self.arrays["states"])

    def act(self, observations: Any) -> Any:
        return self.arrays["actions"][self._tree.query(np.asarray(observations) / self._ranges)[1]]

    @cached_property
    def _ranges(self) -> np.ndarray:
        ranges = np.ptp(self.arrays["states"], axis=0)
        return np.where(ranges > 0, ranges, 1.0)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.arrays["states"] / self._ranges)
