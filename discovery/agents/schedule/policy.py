"""Policies that observe nothing, and take their actions by count."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain, cycle
from typing import Any

import numpy as np
from gymnasium.spaces import unflatten
from gymnasium.vector.utils import batch_space, iterate

from discovery.agents.policies import Policy


class SchedulePolicy(Policy):
    """Takes its `actions` in turn, whatever it observes. So each episode needs a `fresh()` copy.

    arrays["outputs"] has a row for each step of the period, laid out as a network's outputs.
    """

    kind = "schedule"
    observes = False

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

    def __call__(self, observation: Any) -> Any:
        return next(self._turns)

    def act(self, observations: Any) -> Any:
        return _repeated(next(self._turns), len(self.encode(observations)))

    @cached_property
    def _turns(self) -> Iterator[Any]:
        actions = self.actions
        return chain(actions, cycle(actions[-self.period :]))


class ScriptPolicy(SchedulePolicy):
    """Takes all its `actions` once, to reach its loop, and then the last `period` of them for ever.

    arrays["actions"] has a row for each, as Gymnasium flattens it. The period is settings["period"].
    """

    kind = "script"

    @property
    def period(self) -> int:
        return self.settings["period"]

    @property
    def horizon(self) -> int:
        return len(self.arrays["actions"])

    @property
    def actions(self) -> list[Any]:
        return [unflatten(self.action_space, row) for row in self.arrays["actions"]]


def _repeated(action: Any, count: int) -> Any:
    """A batch in which every action is this one."""
    if isinstance(action, dict):
        return {key: _repeated(part, count) for key, part in action.items()}
    if isinstance(action, tuple):
        return tuple(_repeated(part, count) for part in action)
    return np.repeat([action], count, axis=0)
