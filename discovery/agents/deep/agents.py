"""DQN, double DQN and PPO, on Stable-Baselines3."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import stable_baselines3
import torch
from gymnasium.spaces import Space, flatdim
from stable_baselines3.common.vec_env import VecNormalize
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import nn

from cycles.errors import unknown_name
from discovery.agents.deep.baselines import BaselinesEnv, drive, one_thread
from discovery.agents.policies import NetworkPolicy, Policy
from discovery.agents.reinforcement import LearningRun, ReinforcementAgent, ValueAgent
from discovery.agents.task import Task
from discovery.settings import check_range, within

MAX_WIDTH = 4096
MAX_BATCH = 65_536
MAX_MEMORY = 10_000_000
OPTIMISER = {"optimizer_kwargs": {"fused": True}}

# The defaults on an engine, and on one with a heat budget.
ON_ENGINES = {"steps": 100_000, "environments": 32, "discount": 0.95, "learning_rate": 3e-3, "checks": 100}
ON_BUDGET = {"steps": 200_000, "discount": 0.98, "learning_rate": 2e-3}


@dataclass(frozen=True)
class DeepAgent(ReinforcementAgent):
    """Two hidden layers of `width` units. The learning rate falls linearly to a tenth."""

    on_engines: ClassVar[dict[str, Any]]

    width: int = within(64, 1, MAX_WIDTH)
    batch: int = within(128, 2, MAX_BATCH)
    learning_rate: float = within(1e-3, 0, 1)

    @classmethod
    def defaults_for(cls, task: Task) -> Mapping[str, Any]:
        if task.engine is None:
            return {}
        return cls.on_engines | (ON_BUDGET if task.engine.budgeted else {})

    def shared_keywords(self, run: LearningRun) -> dict[str, Any]:
        return {
            "learning_rate": lambda _: self.learning_rate * (1 - 0.9 * run.share_spent),
            "batch_size": self.batch,
            "gamma": self.discount,
            "seed": run.options.seed % 2**32,
            "device": "cpu",
        }


@dataclass(frozen=True)
class DQN(DeepAgent, ValueAgent):
    """Each step of all the environments is followed by `gradient_steps` batches from memory.

    `target_interval`, `memory` and `warm_up` count steps. Above a `temperature` of 0 the finished
    policy sometimes takes an action of nearly the best value, and so does not go round in circles.
    """

    on_engines = ON_ENGINES | {"gradient_steps": 1, "memory": 30_000, "final_exploration": 0.1}

    steps: int = 100_000
    network: str = "mlp"
    gradient_steps: int = within(2, 1, MAX_MEMORY)
    target_interval: int = within(1000, 1, MAX_MEMORY)
    memory: int = within(100_000, 1, MAX_MEMORY)
    warm_up: int = within(1000, 1, MAX_MEMORY)
    temperature: float = within(0.0, 0, 10**6)

    def improve(self, run: LearningRun) -> None:
        with one_thread():
            model = self.model(run)
            drive(model, run, lambda: run.check(self._snapshot(run, model.q_net.q_net)))

    def model(self, run: LearningRun) -> stable_baselines3.DQN:
        observations, actions = _spaces(run)
        model = _DQNModel(
            _QPolicy,
            BaselinesEnv(run),
            buffer_size=self.memory,
            learning_starts=self.warm_up,
            train_freq=1,
            gradient_steps=self.gradient_steps,
            target_update_interval=max(self.target_interval, self.environments),
            policy_kwargs={
                "build": lambda: q_network(self.network, observations, actions, self.width),
                **OPTIMISER,
            },
            **self.shared_keywords(run),
        )
        model.exploration_schedule = lambda _: self.exploration(run)
        return model

    def _snapshot(self, run: LearningRun, network: nn.Module) -> Policy:
        if self.network == "mlp":
            return _plain_policy(run, network.modules(), activation="relu", temperature=self.temperature)
        arrays = {name: value.numpy().copy() for name, value in network.state_dict().items()}
        settings = {"network": self.network, "width": self.width, "temperature": self.temperature}
        return TorchPolicy(*_spaces(run), arrays, settings)


@dataclass(frozen=True)
class DoubleDQN(DQN):
    """The online network picks the next action, and the target network values it."""

    def model(self, run: LearningRun) -> stable_baselines3.DQN:
        model = super().model(run)

        # DQN takes the largest value that the target network gives. It now gives only one.
        def value_of_online_choice(_: nn.Module, inputs: Any, values: torch.Tensor) -> torch.Tensor:
            return values.gather(1, model.q_net(*inputs).argmax(dim=1, keepdim=True))

        model.q_net_target.register_forward_hook(value_of_online_choice)
        return model


@dataclass(frozen=True)
class SatnetDQN(DoubleDQN):
    network: str = "satnet"


@dataclass(frozen=True)
class PPO(DeepAgent):
    """Each `rollout` steps of all the environments are learned from `epochs` times.

    `entropy` weighs the bonus for keeping the policy random, and falls linearly to 0.
    """

    on_engines = ON_ENGINES | {"batch": 512, "epochs": 6, "entropy": 0.03}

    batch: int = 256
    rollout: int = 64
    epochs: int = within(8, 1, 1000)
    entropy: float = within(0.01, 0, 100)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("rollout", self.rollout, 2, MAX_MEMORY // self.environments)

    def improve(self, run: LearningRun) -> None:
        with one_thread():
            model = self._model(run)
            actor = [*model.policy.mlp_extractor.policy_net, model.policy.action_net]

            def check_and_anneal() -> None:
                run.check(_plain_policy(run, actor, activation="tanh"))
                model.ent_coef = self.entropy * (1 - run.share_spent)

            drive(model, run, check_and_anneal)

    def _model(self, run: LearningRun) -> stable_baselines3.PPO:
        return stable_baselines3.PPO(
            "MlpPolicy",
            VecNormalize(BaselinesEnv(run), norm_obs=False, gamma=self.discount),
            n_steps=self.rollout,
            n_epochs=self.epochs,
            policy_kwargs={"net_arch": [self.width] * 2, **OPTIMISER},
            **self.shared_keywords(run),
        )


class TorchPolicy(Policy):
    """A Q network that is no plain stack of layers. Its arrays are the network's state."""

    kind = "torch"

    def act(self, observations: Any) -> Any:
        with torch.no_grad(), one_thread():
            return self.choose(self._network(torch.from_numpy(self.encode(observations))).numpy())

    @cached_property
    def _network(self) -> nn.Module:
        name, width = self.settings["network"], self.settings["width"]
        with torch.random.fork_rng(devices=[]):
            network = q_network(name, self.observation_space, self.action_space, width)
        network.load_state_dict({key: torch.tensor(self.arrays[key]) for key in network.state_dict()})
        return network.eval()


def q_network(name: str, observations: Space, actions: Space, width: int) -> nn.Module:
    """A module from flat features to one value for each action."""
    if name == "mlp":
        hidden = [nn.Linear(flatdim(observations), width), nn.ReLU(), nn.Linear(width, width)]
        return nn.Sequential(*hidden, nn.ReLU(), nn.Linear(width, flatdim(actions)))
    from discovery.agents.satnet.networks import NETWORKS  # This loads Numba.

    if name not in NETWORKS:
        raise unknown_name("network", name, ["mlp", *NETWORKS])
    return NETWORKS[name](observations, flatdim(actions), width)


class _QPolicy(DQNPolicy):
    def __init__(self, *args: Any, build: Callable[[], nn.Module], **keywords: Any) -> None:
        self.build = build
        super().__init__(*args, **keywords)

    def make_q_net(self) -> QNetwork:
        network = super().make_q_net()
        network.q_net = self.build()  # type: ignore[assignment]
        return network


class _DQNModel(stable_baselines3.DQN):
    def predict(self, observation: Any, *_: Any, **__: Any) -> tuple[np.ndarray, None]:
        """Each environment tosses its own coin. The original tosses one for all of them."""
        with torch.no_grad():
            values = self.q_net.q_net(torch.from_numpy(observation)).numpy()
        count, choices = values.shape
        explores = np.random.random(count) < self.exploration_rate
        return np.where(explores, np.random.randint(choices, size=count), values.argmax(1)), None


def _spaces(run: LearningRun) -> tuple[Space, Space]:
    return run.task.specimen.observation_space, run.task.specimen.action_space


def _plain_policy(run: LearningRun, modules: Iterable[nn.Module], **settings: Any) -> NetworkPolicy:
    arrays = {}
    for place, layer in enumerate(part for part in modules if isinstance(part, nn.Linear)):
        arrays[f"weights_{place}"] = layer.weight.detach().numpy().T.copy()
        arrays[f"biases_{place}"] = layer.bias.detach().numpy().copy()
    return NetworkPolicy(*_spaces(run), arrays, settings)
