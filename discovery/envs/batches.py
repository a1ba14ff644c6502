"""What the environments share: the checks of Gymnasium's modes, and the spaces of a vector form."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space

from cycles.errors import InputError, shown, unknown_name


class BatchEnv(VectorEnv):
    def __init__(self, num_envs: int, observations: Space, actions: Space) -> None:
        if num_envs < 1:
            raise InputError(f"num_envs must be at least 1, not {num_envs}.")
        self.num_envs, self.single_observation_space, self.single_action_space = (
            num_envs,
            observations,
            actions,
        )
        self.observation_space, self.action_space = (
            batch_space(x, num_envs) for x in (observations, actions)
        )

    def _begin_reset(self, seed: int | list[int | None] | None, options: dict[str, Any] | None) -> np.ndarray:
        """Seed the generator, and return which lanes begin again."""
        super().reset(seed=seed[0] if isinstance(seed, list) else seed)
        mask = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise InputError(f"reset_mask must be {self.num_envs} booleans, not {shown(mask)}.")
        return mask


def checked_render_mode(mode: str | None, metadata: Mapping[str, Any]) -> str | None:
    if mode is not None and mode not in metadata["render_modes"]:
        raise unknown_name("render mode", mode, metadata["render_modes"])
    return mode
