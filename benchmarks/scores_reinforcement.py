"""Reinforcement-learning agents on the engines, with default settings, beside the best known loop."""

import argparse
import time

from measuring import report

import discovery

STEPS = (2e-4, 1e-4, 5e-5)
ROUNDING = 1e-10

# Each row is an agent, an engine and its step.
TABLES = {
    "tabular": [(a, e, dV) for a in ("q", "double-q") for e in ("carnot", "heat-loss") for dV in STEPS],
    "deep": [(agent, "carnot", 2e-4) for agent in ("ppo", "double-dqn", "dqn")],
    "budget": [(agent, "budget-carnot", 5e-5) for agent in ("ga", "double-dqn", "ppo", "q")],
}


def score(agent, engine, dV, seeds):
    best = discovery.optimum(engine, dV=dV)
    runs, seconds = [], []
    for seed in range(seeds):
        started = time.process_time()
        runs.append(discovery.train(engine, agent, seed, dV=dV, test_episodes=2))
        seconds.append(time.process_time() - started)
    label = f"{agent} on {engine}, dV = {dV:g}"
    if best.engine.budgeted:
        report(label, [run.mean_return for run in runs], "J", detail=f"best known {best.work:.1f} J")
    else:
        efficiencies = [run.efficiency or 0.0 for run in runs]
        hits = sum(efficiency > best.efficiency - ROUNDING for efficiency in efficiencies)
        report(label, efficiencies, "", detail=f"the optimum, {best.efficiency:.10f}, on {hits} of {seeds}")
    report("  steps", [run.steps / 1000 for run in runs], "thousand")
    report("  time", seconds, "CPU s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    arguments = parser.parse_args()
    for table in arguments.tables:
        for row in TABLES[table]:
            score(*row, arguments.seeds)
