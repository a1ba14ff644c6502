"""What the environments share: the checks of Gymnasium's modes, and the spaces of a vector form."""

from collections.abc import Mapping
from typing import Any

from gymnasium import Space
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space

from cycles.errors import InputError, unknown_name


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


def checked_render_mode(mode: str | None, metadata: Mapping[str, Any]) -> str | None:
    if mode is not None and mode not in metadata["render_modes"]:
        raise unknown_name("render mode", mode, metadata["render_modes"])
    return mode
