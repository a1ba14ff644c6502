"""States as rows of a table, and the policy that looks its actions up in one."""

from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np

from discovery.agents.policies import Policy


def state_keys(observations: Any) -> list[bytes]:
    """A key for each observation of a batch. Single precision hides an engine's rounding errors."""
    rows = np.ascontiguousarray(_rows(observations), np.float32)
    return rows.view(f"V{rows[0].nbytes}").ravel().tolist()


def _rows(batch: Any) -> np.ndarray:
    if isinstance(batch, dict | tuple):
        parts = batch.values() if isinstance(batch, dict) else batch
        return np.hstack([_rows(part) for part in parts])
    return np.reshape(batch, (len(batch), -1))


class TablePolicy(Policy):
    """Row i of arrays["values"] holds each action's value in the state arrays["states"][i].

    In a state that it never met the policy acts at random.
    """

    kind = "table"

    def act(self, observations: Any) -> Any:
        keys = state_keys(observations)
        rows = np.fromiter(map(self._rows.get, keys, repeat(-1)), np.int64, len(keys))
        values, unknown = self.arrays["values"][rows], rows < 0
        values[unknown] = self.random.random((unknown.sum(), values.shape[1]))
        return self.decode(values)

    @cached_property
    def _rows(self) -> dict[bytes, int]:
        return {key: row for row, key in enumerate(state_keys(self.arrays["states"]))}
