"""Steps a second of the GA on CartPole-v1, beside EvoTorch's GymNE with the same network.

GymNE runs in one process, as ours does. With one Ray actor a core it could at best double.
"""

import logging
import time

from evotorch.algorithms import GeneticAlgorithm
from evotorch.neuroevolution import GymNE
from evotorch.operators import GaussianMutation
from measuring import report_rates

import discovery

NETWORK = "Linear(obs_length, 32) >> Tanh() >> Linear(32, act_length)"


def ours(seed):
    training = discovery.train("CartPole-v1", seed=seed, evaluations=5000, test_episodes=2)
    return training.steps / training.seconds


def peer(seed):
    problem = GymNE("CartPole-v1", NETWORK, initial_bounds=(-1, 1))
    problem.manual_seed(seed)
    mutation, start = GaussianMutation(problem, stdev=0.1), time.perf_counter()
    GeneticAlgorithm(problem, operators=[mutation], popsize=50).run(6)
    return problem.interaction_count / (time.perf_counter() - start)


if __name__ == "__main__":
    logging.disable(logging.INFO)
    ours(0)
    pairs = [(ours(seed), peer(seed)) for seed in range(3)]
    report_rates("ga on CartPole-v1 against GymNE", *zip(*pairs, strict=True))
