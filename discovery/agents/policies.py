"""Policies, which are arrays and plain settings, and their files."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Space, flatdim
from gymnasium.vector.utils import batch_space, iterate

from cycles.errors import require
from cycles.saving import write_atomically
from discovery.agents.archives import archived, read_archive
from discovery.agents.spaces import (
    Decoder,
    Encoder,
    decoder,
    encoder,
    space_from_json,
    space_to_json,
    stacked,
)

FORMAT_VERSION = 1

# A file names a kind and never a module, so loading one imports nothing else.
KINDS = {
    "network": "discovery.agents.policies:NetworkPolicy",
    "table": "discovery.agents.tabular.policy:TablePolicy",
    "torch": "discovery.agents.deep.agents:TorchPolicy",
    "genetic": "discovery.agents.genetic.policy:GeneticPolicy",
    "route": "discovery.agents.planner.policy:RoutePolicy",
    "schedule": "discovery.agents.schedule.policy:SchedulePolicy",
    "script": "discovery.agents.schedule.policy:ScriptPolicy",
}

ACTIVATIONS: dict[str, Any] = {"tanh": np.tanh, "relu": lambda values: np.maximum(values, 0)}


@dataclass(frozen=True, eq=False, repr=False)
class Policy(ABC):
    """A rule from observations to actions. A subclass adds methods, not fields.

    Any chance in it comes from a fixed seed, so a fresh copy always plays the same.
    `engine` describes the engine that it learned on, if any.
    """

    kind: ClassVar[str]
    observes: ClassVar[bool] = True  # whether its actions depend on what it sees

    observation_space: Space
    action_space: Space
    arrays: Mapping[str, np.ndarray]
    settings: Mapping[str, Any] = field(default_factory=dict)
    engine: Mapping[str, Any] | None = None

    def fresh(self) -> "Policy":
        """A copy that has not played yet."""
        return replace(self)

    @abstractmethod
    def act(self, observations: Any) -> Any:
        """Actions for a batch of observations, both laid out as in a vector environment."""

    def __call__(self, observation: Any) -> Any:
        """The action for one observation."""
        batch = stacked(self.observation_space, [observation])
        return next(iterate(self._batch_of_one_action, self.act(batch)))

    def __repr__(self) -> str:
        count = sum(array.size for array in self.arrays.values())
        return f"<{self.kind} policy of {count:,} numbers>"

    def save(self, path: str | Path) -> None:
        """Write one .npz file, which `discovery.load_policy` reads."""
        description = {
            "format_version": FORMAT_VERSION,
            "kind": self.kind,
            "observation_space": space_to_json(self.observation_space),
            "action_space": space_to_json(self.action_space),
            "settings": dict(self.settings),
            "engine": self.engine,
        }
        write_atomically(Path(path), archived(description, self.arrays, compress=True))

    def choose(self, outputs: np.ndarray) -> Any:
        """The actions for rows of outputs. At a "temperature" above 0, chances go as exp(output / it)."""
        if temperature := self.settings.get("temperature"):
            outputs = outputs + temperature * self.random.gumbel(size=outputs.shape)
        return self.decode(outputs)

    @cached_property
    def random(self) -> np.random.Generator:
        return np.random.default_rng(0)

    @cached_property
    def encode(self) -> Encoder:
        return encoder(self.observation_space)

    @cached_property
    def decode(self) -> Decoder:
        return decoder(self.action_space)

    @cached_property
    def _batch_of_one_action(self) -> Space:
        return batch_space(self.action_space, 1)


class NetworkPolicy(Policy):
    """A plain multilayer network, run by NumPy.

    Layer i is x @ arrays["weights_i"] + arrays["biases_i"]. settings["activation"], "tanh" or
    "relu", stands between the layers.
    """

    kind = "network"

    def act(self, observations: Any) -> Any:
        values = self.encode(observations)
        for layer in range((len(self.arrays) + 1) // 2):
            if layer:
                values = ACTIVATIONS[self.settings["activation"]](values)
            values = values @ self.arrays[f"weights_{layer}"] + self.arrays[f"biases_{layer}"]
        return self.choose(values.reshape(len(values), self._output_count))

    @cached_property
    def _output_count(self) -> int:
        """A network that has lost its last layer would otherwise act on its hidden units."""
        return flatdim(self.action_space)


def load_policy(path: str | Path) -> Policy:
    """Read the policy that `Policy.save` wrote to `path`. Call it with an observation to get an action.

    >>> import discovery, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     discovery.discover("stirling", dV="0.4 L").policy.save(f"{folder}/policy.npz")
    ...     load_policy(f"{folder}/policy.npz").kind
    'genetic'
    """
    return read_archive(Path(path), "policy", FORMAT_VERSION, _restored)


def _restored(description: dict[str, Any], arrays: dict[str, np.ndarray]) -> Policy:
    if description["kind"] == "torch":
        require("stable_baselines3", "deep")
    policy = resolve_name(KINDS[description["kind"]])(
        space_from_json(description["observation_space"]),
        space_from_json(description["action_space"]),
        arrays,
        description["settings"],
        description.get("engine"),
    )
    policy.fresh()(policy.observation_space.sample())  # Arrays that do not fit fail here.
    return policy
