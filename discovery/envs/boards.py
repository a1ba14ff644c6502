"""The vector form of a board game."""

from typing import Any

import numpy as np

from discovery.envs.batches import BatchEnv


class BoardsEnv(BatchEnv):
    """Each lane's action is one whole number, and `play` gets them as an array."""

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        return super().step(np.asarray(actions))
