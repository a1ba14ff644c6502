"""The schedule agent on Erdman and Noé's oscillator engine, beside CMA-ES and differential evolution.

The peers search schedules of one length, that of our best. They score them with our player, so only the
searches differ.
Their settings were the best of seven (CMA-ES) and five (evolution) tried on other seeds.
Each search stops at --target, or after --steps steps.
"""

import argparse
import math
import runpy
import statistics
import time
from contextlib import suppress
from pathlib import Path

import cma
import numpy as np
from gymnasium.wrappers import TimeLimit
from scipy.optimize import differential_evolution

import discovery
from discovery.agents.schedule.playing import Player
from discovery.agents.schedule.search import FINE, ROUGH

Oscillator = runpy.run_path(str(Path(__file__).parent.parent / "examples/oscillator.py"))["Oscillator"]
PERIOD, LOW, HIGH = 32, 1, 1.99324
BATHS = np.array([1, 2, 0])  # cold, none and hot, so that a level passes through no bath


class Finished(Exception):
    pass


class Objective:
    """Minus the power of a vector in [-1, 1]: a bath for each step, and then a frequency for each."""

    def __init__(self, target, steps):
        self.target, self.steps, self.best = target, steps, -math.inf
        trial = self.actions(np.tile(np.linspace(-1, 1, PERIOD), 2))
        self.player = Player(TimeLimit(Oscillator(), 1000), None, 0, 1, [trial])

    def __call__(self, vector):
        if self.best >= self.target or self.player.steps >= self.steps:
            raise Finished
        actions = self.actions(vector)
        power = self.player.settled(actions, ROUGH, -math.inf).score
        if power > self.best:
            self.best = max(self.best, power := self.player.settled(actions, FINE, -math.inf).score)
        return -max(power, -10)

    @staticmethod
    def actions(vector):
        baths, levels = np.clip(vector, -1, 1).reshape(2, -1)
        frequencies = LOW + (HIGH - LOW) * (levels[:, None] + 1) / 2
        return list(zip(BATHS[np.digitize(baths, [-1 / 3, 1 / 3])].tolist(), frequencies, strict=True))


def cma_es(objective, seed, population=100, step=1.0):
    """With restarts, each with twice the population."""
    for restart in range(20):
        options = {"seed": 1 + 20 * seed + restart, "popsize": population * 2**restart, "tolfun": 1e-5}
        search = cma.CMAEvolutionStrategy(np.zeros(2 * PERIOD), step, options | {"verbose": -9})
        search.optimize(lambda vector: objective(vector) + 1e-3 * np.sum((abs(vector) - 1).clip(0) ** 2))


def evolution(objective, seed):
    settings = {"strategy": "currenttobest1bin", "popsize": 2, "mutation": (0.3, 0.9), "recombination": 0.9}
    differential_evolution(objective, [(-1.3, 1.3)] * 2 * PERIOD, maxiter=10**6, tol=0, seed=seed, **settings)


def peer(search):
    def run(seed, target, steps):
        objective = Objective(target, steps)
        with suppress(Finished), np.errstate(all="ignore"):
            search(objective, seed)
        return objective.best, objective.player.steps

    return run


def ours(seed, target, steps):
    found = discovery.discover(Oscillator, seed=seed, target=target, steps=steps)
    return found.mean_reward, found.steps


def spread(values, form):
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


SEARCHES = {"schedule": ours, "cma-es": peer(cma_es), "evolution": peer(evolution)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--searches", nargs="+", choices=SEARCHES, default=SEARCHES)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(100, 105))
    parser.add_argument("--target", type=float, default=0.1914, help="stop at this power")
    parser.add_argument("--steps", type=float, default=5e6)
    given = parser.parse_args()
    for name in given.searches:
        runs = []
        for seed in given.seeds:
            start = time.process_time()
            runs.append((*SEARCHES[name](seed, given.target, given.steps), time.process_time() - start))
        powers, steps, seconds = np.transpose(runs)
        print(
            f"{name}: {sum(powers >= given.target)} of {len(runs)} there; power {spread(powers, '.5f')}; "
            f"{spread(steps / 1e6, '.1f')} million steps; {spread(seconds, '.1f')} CPU seconds",
            flush=True,
        )
