"""Agents on Grid-World, with default settings, beside the exact optimum and Beeler's figures."""

import argparse
import time

from measuring import report

import discovery
from discovery.envs.grid_world_rules import best_return

BEELER = {"direct": 13.28, "probabilistic": 10.53}

# On 1,000 episodes the standard error is over 1 % of the optimum, too coarse to show a shortfall of 2 %.
EPISODES = 50_000


def score(agent, control, seeds):
    best = best_return(control=control)
    runs, seconds = [], []
    for seed in range(seeds):
        started = time.process_time()
        runs.append(
            discovery.train("cyclesmith/GridWorld-v0", agent, seed, control=control, test_episodes=EPISODES)
        )
        seconds.append(time.process_time() - started)
    verdict = "above" if BEELER[control] > best else "below"
    print(f"{agent}, {control}: the optimum is {best:.4f}; Beeler's {BEELER[control]} lies {verdict} it")
    report("  return on 1,000 episodes", [run.returns[:1000].mean() for run in runs], "")
    report(f"  return on {EPISODES:,} episodes", [run.mean_return for run in runs], "")
    report("  shortfall", [100 * (1 - run.mean_return / best) for run in runs], "%")
    report("  time", seconds, "CPU s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--agents", nargs="+", default=["q"])
    arguments = parser.parse_args()
    for agent in arguments.agents:
        for control in BEELER:
            score(agent, control, arguments.seeds)
