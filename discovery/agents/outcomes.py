"""The reward and flags of other people's environments, as the plain numbers that the agents expect."""

from typing import Any

import gymnasium
import numpy as np

from cycles.errors import InputError, shown

_SCALARS = (float, int, np.floating, np.integer, np.bool_)


class PlainOutcomes(gymnasium.Wrapper):
    """Gives a float and two bools, where the environment gives arrays or tensors of one element."""

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if type(terminated) is not bool or type(truncated) is not bool:
            terminated, truncated = _flag(terminated, "terminated"), _flag(truncated, "truncated")
        return observation, one_number(reward, "reward"), terminated, truncated, info


def one_number(value: Any, name: str) -> float:
    """The number that a scalar, an array or a tensor holds. `name` is what `step` returned it as.

    >>> one_number(np.array([2]), "reward")
    2.0
    """
    if isinstance(value, _SCALARS):
        return float(value)
    try:
        return float(np.array(value.tolist() if hasattr(value, "tolist") else value).item())
    except (TypeError, ValueError):
        raise InputError(
            f"The environment's step must give one value as {name}, not {shown(value)}."
        ) from None


def _flag(value: Any, name: str) -> bool:
    return value is not None and bool(one_number(value, name))
