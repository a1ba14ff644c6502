"""The search against itself: threads, other engines, ten times the population, and the peak rate."""

import tracemalloc
from dataclasses import replace
from functools import partial

import numba
import numpy as np
from measuring import compare, report, seconds

import discovery
from discovery.agents.genetic.agents import GA, SimpleGA
from discovery.agents.genetic.network import Network
from discovery.agents.interface import Options
from discovery.agents.task import Task

EVALUATIONS = 60_000
REPEATS = 5
# For each hidden unit of 2-1024-8: 2 inputs, 8 outputs, and tanh's 6 multiply-adds and 2 products.
MULTIPLY_ADDS = 2 + 8 + 6 + 2


def search(engine="carnot", **settings):
    return discovery.discover(
        engine, **{"agent": "ga", "evaluations": EVALUATIONS, "target": 1, "threads": 1} | settings
    )


def step_seconds(engine, **settings):
    found = search(engine, **settings)
    return found.search_seconds / found.learned.steps


def peak_bytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def ten_times(agent):
    """Fifty generations, of the usual population and of ten times that."""
    task = Task("cyclesmith/Carnot-v0", engine=discovery.engine("carnot"))
    larger = replace(agent, population=10 * agent.population, elites=10 * agent.elites)
    usual, large = (
        partial(one.learn, task, Options(evaluations=50 * one.population)) for one in (agent, larger)
    )
    usual()
    times = [seconds(large) / seconds(usual) for _ in range(3)]
    memory = f"{peak_bytes(large) / peak_bytes(usual):.1f} times the memory"
    report(f"{type(agent).__name__} with ten times the population", times, "times the time", detail=memory)


@numba.njit(fastmath={"contract"})
def multiply_adds(numbers):
    """Independent chains on data in the first-level cache: the vector units do nothing else."""
    for _ in range(20_000):
        for place in range(len(numbers)):
            x = numbers[place]
            a, b, c, d = np.float32(0.1), np.float32(0.2), np.float32(0.3), np.float32(0.4)
            for _ in range(7):
                a, b, c, d = a * x + x, b * x + x, c * x + x, d * x + x
            numbers[place] = (a * b + c) * x + d


def share_of_peak():
    network, numbers, passes = Network(2, 1024, 8, 2.5, 1.0), np.full(2048, 0.0, np.float32), 500_000
    weights, owners = network.blank(1), np.zeros(passes, int)
    weights[:] = np.random.default_rng(0).standard_normal(weights.shape)
    forward = partial(network.run, weights, owners, np.full((passes, 2), 0.5, np.float32))
    forward(), multiply_adds(numbers)
    units = {"ours_units": passes * network.hidden * MULTIPLY_ADDS, "peer_units": 20_000 * 30 * len(numbers)}
    label = "multiply-adds of the network kernel against a loop of nothing else"
    compare(label, forward, partial(multiply_adds, numbers), **units)


if __name__ == "__main__":
    for engine in ("carnot", "heat-loss", "variable-carnot"):
        one = partial(search, engine, evaluations=EVALUATIONS // 2)
        one()
        two_against_one = [one().search_seconds / one(threads=2).search_seconds for _ in range(REPEATS)]
        report(f"ga on {engine}, two threads against one", two_against_one, "x")
    gases = [("carnot", {"gas": gas}) for gas in ("argon:van-der-waals", "argon:peng-robinson")]
    for engine, settings in [*gases, ("variable-carnot", {"evaluations": 30_000})]:
        search(engine, **settings)
        costs = [step_seconds(engine, **settings) / step_seconds("carnot") for _ in range(3)]
        report(
            f"cost of a step on {engine} {settings.get('gas', '')} against carnot",
            costs,
            "x",
        )
    ten_times(SimpleGA(threads=1))
    ten_times(GA(threads=1))
    share_of_peak()
