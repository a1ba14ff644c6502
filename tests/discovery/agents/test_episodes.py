import gymnasium
import numpy as np
import pytest

from discovery.agents.episodes import Stream, play
from discovery.agents.policies import NetworkPolicy
from discovery.agents.task import Task


def linear_policy(task, weights):
    arrays = {"weights_0": np.array(weights), "biases_0": np.zeros(len(weights[0]))}
    return NetworkPolicy(task.specimen.observation_space, task.specimen.action_space, arrays)


def plain_return(env, policy, seed):
    (observation, _), total, ended = env.reset(seed=seed), 0, False
    while not ended:
        observation, reward, terminated, truncated, _ = env.step(policy(observation))
        total, ended = total + reward, terminated or truncated
    return total


@pytest.mark.parametrize(("env_id", "shape"), [("FrozenLake-v1", (16, 4)), ("Blackjack-v1", (45, 2))])
def test_batched_returns_match_a_plain_loop(env_id, shape):
    task = Task(env_id, {"map_name": None, "desc": ["SFFF", "FFFF", "FHFF", "FFFG"]} if shape[1] == 4 else {})
    policy = linear_policy(task, np.random.default_rng(0).normal(size=shape))
    expected = [plain_return(task.make(), policy, seed) for seed in range(5, 75)]
    assert len(set(expected)) > 1
    assert play(task, policy, 70, seed=5).tolist() == expected


def test_an_episode_with_no_time_limit_ends():
    task = Task("CliffWalking-v1")
    assert play(task, linear_policy(task, np.zeros((48, 4))), 2, seed=0).tolist() == [-1000, -1000]


def test_a_stream_shows_the_last_observation_and_goes_straight_on():
    stream, env = Stream(Task("CartPole-v1"), 1, seed=4), gymnasium.make("CartPole-v1")
    env.reset(seed=4)
    for _ in range(40):
        step, (outcome, _, terminated, _, _) = stream.step(np.array([1])), env.step(1)
        np.testing.assert_equal((step.outcomes[0], step.terminated[0]), (outcome, terminated))
        np.testing.assert_equal(stream.observations[0], env.reset()[0] if terminated else outcome)
    assert (stream.steps, stream.episodes) == (40, 4)
