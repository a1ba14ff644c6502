"""Evaluations a second of simple-ga on carnot, beside evosax, EvoTorch and a NumPy loop.

Loops lengthen as a search goes on, so evosax runs as long as we do. The slower peers stop early.
"""

import logging
import time

import genetic_peers as peers
from measuring import report_rates

import discovery

SEEDS, EVALUATIONS = 7, 100_000


def rate(search, seed):
    start = time.perf_counter()
    return search(seed) / (time.perf_counter() - start)


def ours(seed):
    return discovery.discover(
        "carnot", agent="simple-ga", seed=seed, evaluations=EVALUATIONS, target=1
    ).evaluations


if __name__ == "__main__":
    evosax = peers.evosax_search()
    logging.disable(logging.INFO)
    rivals = {
        "evosax": lambda seed: next(count for count, _ in evosax(seed) if count >= EVALUATIONS),
        "EvoTorch": lambda seed: peers.evotorch_search(50, seed),
        "a NumPy loop": lambda seed: peers.numpy_search(3, seed),
    }
    ours(0), next(evosax(0)), peers.evotorch_search(1)
    for name, rival in rivals.items():
        pairs = [(rate(ours, seed), rate(rival, seed)) for seed in range(SEEDS)]
        report_rates(f"simple-ga on carnot against {name}", *zip(*pairs, strict=True))
