"""Time to the certified optimum of carnot: ga beside evosax, compiling left out.

evosax is stopped once it has taken --patience times our median. While half its runs or more
are stopped, the ratio is a lower bound. Try its other algorithms with --algorithm and --step.
"""

import argparse
import statistics
import time

import genetic_peers as peers
from measuring import report

import discovery

SINGLE_PRECISION = 2e-6  # the next best loop is 5e-5 below the optimum


def peer_run(search, seed, optimum, limit):
    start = time.perf_counter()
    for _, best in search(seed):
        if (spent := time.perf_counter() - start) > limit or best > optimum - SINGLE_PRECISION:
            return spent, best
    raise AssertionError("the search is endless")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--peer-seeds", type=int, default=5)
    parser.add_argument("--patience", type=float, default=40)
    parser.add_argument("--algorithm", default="SimpleGA")
    parser.add_argument("--step", type=float, default=0.05)
    arguments = parser.parse_args()
    optimum, search = (
        discovery.discover("carnot").efficiency,
        peers.evosax_search(arguments.algorithm, arguments.step),
    )
    next(search(0))
    runs = [discovery.discover("carnot", seed=seed) for seed in range(arguments.seeds)]
    hits = f"the optimum on {sum(run.is_optimal for run in runs)} of {len(runs)}"
    ours = report("ga to the optimum of carnot", [run.search_seconds for run in runs], "s", detail=hits)
    theirs = [
        peer_run(search, seed, optimum, arguments.patience * ours) for seed in range(arguments.peer_seeds)
    ]
    seconds, scores = zip(*theirs, strict=True)
    reached = sum(score > optimum - SINGLE_PRECISION for score in scores)
    hits = f"the optimum on {reached} of {len(scores)}, median efficiency {statistics.median(scores):.6f}"
    bound = "" if 2 * reached > len(scores) else ", at least"
    label = f"time to the optimum against evosax's {arguments.algorithm}{bound}"
    report(label, [spent / ours for spent in seconds], "x", target=30, detail=hits)
