from dataclasses import replace

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box

import discovery
from cycles.errors import InputError
from discovery.agents.satnet.networks import NETWORKS

PIPES = "cyclesmith/Pipes-v0"
BRIEFLY = {"environments": 64, "batch": 64, "warm_up": 500, "target_interval": 500, "checks": 1}


@pytest.mark.parametrize("agent", ["double-dqn", "satnet-dqn"])
def test_small_boards_are_learned_and_the_policy_is_saved(agent, tmp_path):
    """On these boards chance scores about -10, and the best play -1.7."""
    training = discovery.train(PIPES, agent, size=2, steps=6000, check_episodes=20, **BRIEFLY)
    assert training.mean_return > -4

    training.policy.save(tmp_path / "policy.npz")
    loaded = discovery.load_policy(tmp_path / "policy.npz")
    observations, _ = training.task.make_vector(200).reset(seed=1)
    assert np.array_equal(loaded.act(observations), replace(training.policy).act(observations))


@pytest.mark.parametrize(
    ("env_id", "agent", "settings"),
    [("CartPole-v1", "satnet-dqn", {}), (PIPES, "dqn", {"observation": "tiles"})],
)
def test_defaults_suit_observations_that_are_no_grid(env_id, agent, settings):
    training = discovery.train(
        env_id, agent, steps=640, check_episodes=2, test_episodes=2, **BRIEFLY | settings
    )
    assert training.steps == 640


def test_the_control_is_as_large_as_the_satnet_network():
    satnet, control = (
        sum(weights.numel() for weights in NETWORKS[name](Box(0, 1, (3, 3, 23)), 9, 128).parameters())
        for name in ("satnet", "satnet-control")
    )
    assert abs(satnet - control) <= 16


def test_the_clauses_take_part_in_the_values():
    network = NETWORKS["satnet"](Box(0, 1, (5,)), 3, 8)
    network(torch.rand(4, 5)).square().sum().backward()
    (clauses,) = (weights for name, weights in network.named_parameters() if name.endswith("clauses"))
    assert (clauses.grad.norm(dim=1) > 0).all()


def test_the_grid_network_refuses_other_tasks():
    with pytest.raises(InputError, match="one action a cell"):
        discovery.train("CartPole-v1", "dqn", network="grid")
