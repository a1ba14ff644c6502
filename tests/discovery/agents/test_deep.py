import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete, Tuple, flatten

import discovery
from discovery.agents.episodes import Stream
from discovery.agents.interface import Options
from discovery.agents.reinforcement import LearningRun
from discovery.agents.task import Task
from discovery.tasks import task_for

torch = pytest.importorskip("torch", reason="needs the deep extra")

from discovery.agents.deep.agents import DQN, PPO, DoubleDQN  # noqa: E402
from discovery.agents.deep.engine_rewards import REWARD_UNIT, EngineRewards  # noqa: E402


class Echo(gymnasium.Env):
    """One step, which pays for giving the action that goes with the observation."""

    observation_space = Discrete(2)

    def __init__(self, actions, answers):
        self.action_space, self.answers = actions, answers

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.shown = int(self.np_random.integers(2))
        return self.shown, {}

    def step(self, action):
        assert self.action_space.contains(action)
        given, wanted = (flatten(self.action_space, one) * 1.0 for one in (action, self.answers[self.shown]))
        return self.shown, -float(np.abs(given - wanted).sum()), True, False, {}


gymnasium.register("tests/Echo-v0", Echo, max_episode_steps=1)


def run_of(agent, task):
    return LearningRun(agent, task, Options(), Stream(task, 1, 0))


@pytest.mark.parametrize(
    ("agent", "actions", "answers"),
    [
        ("dqn", Discrete(3, start=5), [7, 5]),
        ("double-dqn", Discrete(3, start=5), [7, 5]),
        ("ppo", Discrete(3, start=5), [7, 5]),
        ("ppo", MultiDiscrete([2, 3], start=[1, 0]), np.array([[1, 2], [2, 0]])),
        ("ppo", MultiBinary(2), [[0, 1], [1, 1]]),
        ("ppo", Tuple([Discrete(2), Box(2, 4, (1,))]), [(0, [4.0]), (1, [2.0])]),
    ],
)
def test_it_learns_every_kind_of_action(agent, actions, answers):
    own = (
        {"rollout": 16, "batch": 128, "epochs": 4}
        if agent == "ppo"
        else {"warm_up": 100, "gradient_steps": 1}
    )
    common = {"steps": 2100, "learning_rate": 0.01, "checks": 1, "check_episodes": 10, "test_episodes": 20}
    training = discovery.train("tests/Echo-v0", agent, actions=actions, answers=answers, **own, **common)
    assert training.mean_return > -0.1


def test_double_dqn_values_the_online_networks_choice():
    task, features = Task("CartPole-v1"), torch.randn(200, 4, generator=torch.Generator().manual_seed(0))
    single, double = (kind().model(run_of(kind(), task)) for kind in (DQN, DoubleDQN))
    with torch.no_grad():
        for weights in double.q_net.q_net[-1].parameters():
            weights.neg_()  # The online network now picks what the target network values least.
        assert torch.equal(
            double.q_net_target(features)[:, 0], single.q_net_target(features).min(dim=1).values
        )


def test_the_recast_reward_keeps_a_loops_sum():
    task = task_for("heat-loss", {"dV": 2e-4, "gas": "argon:van-der-waals"})
    run = run_of(PPO(steps=1), task)
    run.score, rewards = 0.3, EngineRewards(task.engine, run)
    names = ["cold-compression"] * 2 + ["hot-expansion", "insulated-expansion", "cooling"]
    recast = plain = 0
    for name in names:
        before, step = run.stream.observations, run.stream.step(np.array([task.engine.moves.index(name)]))
        recast += rewards(before, step) * REWARD_UNIT * task.engine.energy_scale
        plain += step.info["work"] - 0.3 * step.info["heat_in"]
    assert run.stream.observations.tolist() == [[300, 1e-3]]
    assert recast == pytest.approx(plain)


def test_ppo_beats_the_stirling_cycle_on_the_carnot_engine():
    assert discovery.train("carnot", "ppo", dV=2e-4, target=0.3, test_episodes=2).efficiency > 0.3


def test_threads_do_not_change_the_result_and_are_given_back():
    def weights(threads):
        torch.set_num_threads(threads)
        training = discovery.train("CartPole-v1", "dqn", steps=1300, width=256, checks=1, test_episodes=2)
        assert torch.get_num_threads() == threads
        return training.learned.history, training.policy.arrays

    before = torch.get_num_threads()
    np.testing.assert_equal(weights(2), weights(1))
    torch.set_num_threads(before)
