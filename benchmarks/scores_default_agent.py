"""The default agent on random fixed-step engines, and on `endoreversible`, against the certified optimum."""

import argparse
import time

import numpy as np

import discovery
from cycles import InputError
from discovery.engines import MOVES

GASES = ["monatomic", "diatomic", "air", "photon", "argon:van-der-waals", "nitrogen:peng-robinson"]
DIVISIONS = [1, 2, 3, 4, 5, 8, 10, 12, 16, 20, 25, 32]


def random_engine(random):
    """One that has a certified optimum: some sets of moves make no working loop."""
    while True:
        T_c, V_min = random.uniform(200, 400), 10 ** random.uniform(-4, -3)
        V_max, moves = V_min * random.uniform(1.5, 12), [name for name in MOVES if random.random() < 0.65]
        settings = {"T_c": T_c, "T_h": T_c * random.uniform(1.05, 5), "V_min": V_min, "V_max": V_max}
        settings |= {"dV": (V_max - V_min) / random.choice(DIVISIONS), "moves": moves}
        K = random.uniform(0, 0.9) * (random.random() < 0.6)
        try:
            engine = discovery.engine("carnot", gas=str(random.choice(GASES)), K=K, **settings)
            if discovery.optimum(engine).certified:
                return engine
        except InputError:
            pass


def timed(engine, seed):
    """The search, and its CPU seconds with the optimum that stops it. Two short ones compile first."""
    discovery.discover(engine, agent="planner")
    discovery.discover(engine, handover=400)
    start = time.process_time()
    return discovery.discover(engine, seed=seed), time.process_time() - start


def report(label, runs):
    seconds = [each for _, each in runs]
    hits, planned = sum(x.is_optimal for x, _ in runs), sum(x.learned.finder == "planner" for x, _ in runs)
    print(f"{label}: {hits} of {len(runs)} at the certified optimum, {planned} of them by the planner.")
    print(f"  CPU seconds: median {np.median(seconds):.2f}, most {max(seconds):.2f}", end=". ")
    print(f"Evaluations: median {np.median([x.evaluations for x, _ in runs]):,.0f}", end=", ")
    print(f"most {max(x.evaluations for x, _ in runs):,}", flush=True)
    for found, _ in runs:
        if not found.is_optimal:
            print("  Short:", found.score, found.optimum.score, found.engine)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engines", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1, help="draws the engines")
    given = parser.parse_args()
    random = np.random.default_rng(given.seed)
    report("Random engines", [timed(random_engine(random), seed) for seed in range(given.engines)])
    runs = [timed("endoreversible", seed) for seed in range(10)]
    report("endoreversible", runs)
    greatest = 2 / (1 + 2**0.5) ** 2 * (500**0.5 - 300**0.5) ** 2
    print(f"  The least power is {min(x.power for x, _ in runs) / greatest:.2%} of Curzon and Ahlborn's.")
