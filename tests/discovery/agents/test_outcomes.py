"""Environments whose steps give arrays or tensors where Gymnasium asks for plain numbers."""

from functools import partial

import gymnasium
import numpy as np
import pytest

import discovery
from cycles.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:.*WARN")

CHECKS = {"checks": 1, "check_episodes": 2}
AGENTS = {
    "ga": {"evaluations": 20, "population": 10, "elites": 2, "check_episodes": 2},
    "schedule": {"evaluations": 20, "longest": 4, "gain": "work", "cost": "heat_in"},
    "double-q": {"steps": 300, **CHECKS},
    "dqn": {"steps": 100, **CHECKS},
    "ppo": {"steps": 128, "rollout": 4, "batch": 64, **CHECKS},
}


class Switch(gymnasium.Env):
    """Pays 1 for each change of side. `pack` makes its numbers and flags."""

    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, pack=lambda x: x):
        self.pack = pack

    def reset(self, *, seed=None, options=None):
        self.side = 0
        return self.side, {}

    def step(self, action):
        reward, self.side = float(action != self.side), int(action)
        info = {"V": 1.0 + self.side, "P": 2.0 - self.side, "work": reward, "heat_in": 4.0}
        info = {key: self.pack(x) for key, x in info.items()}
        return self.side, self.pack(reward), self.pack(False), self.pack(False), info


def tensor(x):
    return pytest.importorskip("torch").tensor([float(x)], requires_grad=True)


@pytest.mark.parametrize("agent", AGENTS)
def test_every_agent_learns_from_arrays_of_one_as_from_numbers(agent):
    if agent in ("dqn", "ppo"):
        pytest.importorskip("stable_baselines3", reason="needs the deep extra")
    train = partial(discovery.train, Switch, agent, test_episodes=2, max_episode_steps=24, **AGENTS[agent])
    packed, plain = train(pack=np.atleast_1d), train()
    assert packed.learned.history == plain.learned.history
    assert packed.returns.tolist() == plain.returns.tolist()


@pytest.mark.parametrize("pack", [np.atleast_1d, np.atleast_2d, np.float32, lambda x: [x], tensor])
def test_a_loop_is_found_and_replayed(pack):
    found = discovery.discover(Switch, pack=pack, evaluations=20, longest=4, max_episode_steps=24)
    loop = discovery.replay(Switch(pack), lambda side: 1 - side)
    assert (found.mean_reward, loop.mean_reward, loop.steps, loop.efficiency) == (1, 1, 2, 0.25)


@pytest.mark.parametrize(
    ("pack", "message"),
    [
        (lambda x: np.array([x, x]), r"one value as terminated, not array\(\[False, False\]\)"),
        (lambda x: x if x is False else [x, x], r"one value as reward, not \["),
        (lambda x: None, "one value as reward, not None"),
    ],
)
def test_anything_but_one_number_is_named(pack, message):
    with pytest.raises(InputError, match=message):
        discovery.train(Switch, pack=pack)
