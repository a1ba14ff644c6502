"""The genetic agents on the thesis's control tasks, scored on 1,000 fresh episodes."""

import argparse
import time

import numpy as np
from measuring import report

import discovery

CARTPOLE = {"env_id": "CartPole-v1", "max_episode_steps": 200}
TASKS = {
    "cartpole": (CARTPOLE, 200),
    "mountain-car": ({"env_id": "MountainCar-v0"}, -99.57),
    "pendulum": ({"env_id": "Pendulum-v1"}, -152.01),
    "grid-world": ({"env_id": "cyclesmith/GridWorld-v0"}, 13.28),
}
CROSSOVER_SHARES = (0, 0.25, 0.5, 0.75, 1)
CROSSOVER_GENERATIONS = 15
SOLVED = 195


def score(name, seeds):
    task, published = TASKS[name]
    runs, seconds = [], []
    for seed in range(seeds):
        started = time.process_time()
        runs.append(discovery.train(seed=seed, **task))
        seconds.append(time.process_time() - started)
    each = ", ".join(f"{run.mean_return:.2f} ± {run.stderr:.2f}" for run in runs)
    report(f"ga on {name}", [run.mean_return for run in runs], "return", detail=f"thesis {published}; {each}")
    report("  steps", [run.steps / 1e6 for run in runs], "million")
    report("  time", seconds, "CPU s")


def compare_crossover(seeds):
    """As in the thesis's figure 3.6: the share of children that come from crossover."""
    for share in CROSSOVER_SHARES:
        settings = {"agent": "simple-ga", "crossover": share, "evaluations": 100 * CROSSOVER_GENERATIONS}
        runs = [discovery.train(seed=seed, **settings, **CARTPOLE) for seed in range(seeds)]
        report(f"simple-ga on CartPole, crossover {share}", [run.mean_return for run in runs], "return")
        curves = [np.array([*run.learned.history["mean of elites"], np.inf]) for run in runs]
        generations = [1 + np.argmax(curve >= SOLVED) for curve in curves]
        never = f"{CROSSOVER_GENERATIONS + 1} means never"
        report(f"  until the elites average {SOLVED}", generations, "generations", detail=never)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--tables", nargs="+", choices=[*TASKS, "crossover"], default=[*TASKS, "crossover"])
    arguments = parser.parse_args()
    for table in arguments.tables:
        compare_crossover(arguments.seeds) if table == "crossover" else score(table, arguments.seeds)
