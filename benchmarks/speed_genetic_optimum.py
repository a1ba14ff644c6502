"""Time to the certified optimum of carnot: ga beside evosax, compiling left out.

evosax is stopped once it has taken --patience times our median. While half its runs or more
are stopped, the ratio is a lower bound. Its best algorithm runs, or with --all, each of STEPS.
"""

import argparse
import statistics
import time

import genetic_peers as peers
from measuring import report

import discovery

SINGLE_PRECISION = 2e-6  # the next best loop is 5e-5 below the optimum
# The first step of each algorithm that ever reached the optimum in a trial of 16. The best comes first.
STEPS = {
    "LM_MA_ES": 0.2,
    "CR_FM_NES": 0.2,
    "SimpleGA": 0.05,
    "SNES": 0.1,
    "Sep_CMA_ES": 0.1,
    "SimulatedAnnealing": 0.1,
}


def peer_run(search, seed, optimum, limit):
    start = time.perf_counter()
    for _, best in search(seed):
        if (spent := time.perf_counter() - start) > limit or best > optimum - SINGLE_PRECISION:
            return spent, best
    raise AssertionError("the search is endless")


def against(algorithm, ours, optimum, arguments):
    search = peers.evosax_search(algorithm, STEPS[algorithm])
    next(search(0))
    theirs = [peer_run(search, seed, optimum, arguments.patience * ours) for seed in range(arguments.seeds)]
    seconds, scores = zip(*theirs, strict=True)
    reached = sum(score > optimum - SINGLE_PRECISION for score in scores)
    hits = f"the optimum on {reached} of {len(scores)}, median efficiency {statistics.median(scores):.6f}"
    bound = "" if 2 * reached > len(scores) else ", at least"
    label = f"time to the optimum against evosax's {algorithm}{bound}"
    report(label, [spent / ours for spent in seconds], "x", detail=hits)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--patience", type=float, default=60)
    parser.add_argument("--all", action="store_true")
    arguments = parser.parse_args()
    optimum = discovery.discover("carnot").efficiency
    runs = [discovery.discover("carnot", agent="ga", seed=seed) for seed in range(arguments.seeds)]
    hits = f"the optimum on {sum(run.is_optimal for run in runs)} of {len(runs)}"
    ours = report("ga to the optimum of carnot", [run.search_seconds for run in runs], "s", detail=hits)
    for algorithm in list(STEPS)[: None if arguments.all else 1]:
        against(algorithm, ours, optimum, arguments)
