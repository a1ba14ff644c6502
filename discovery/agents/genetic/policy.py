"""An evolved network as a policy. It runs the kernel that scored it, and so acts the same."""

from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.spaces import Space, flatdim

from cycles.errors import InputError
from discovery.agents.genetic.network import Network
from discovery.agents.policies import Policy


class GeneticPolicy(Policy):
    """arrays["weights"] is laid out as in `Network`. The settings are its `hidden` and gains."""

    kind = "genetic"

    def act(self, observations: Any) -> Any:
        features = self.encode(observations)
        return self.decode(self.network.run(self._weights, np.zeros(len(features), int), features))

    @cached_property
    def network(self) -> Network:
        return network_for(self.observation_space, self.action_space, **self.settings)

    @cached_property
    def _weights(self) -> np.ndarray:
        weights = np.array(self.arrays["weights"], np.float32).reshape(1, -1)
        if weights.size != self.network.size:
            raise InputError(
                f"The policy has {weights.size:,} weights, and its network {self.network.size:,}."
            )
        return weights


def network_for(
    observation_space: Space, action_space: Space, hidden: int, gain: float, output_gain: float
) -> Network:
    return Network(
        flatdim(observation_space), int(hidden), flatdim(action_space), float(gain), float(output_gain)
    )
