"""A learned policy against the best fixed schedules, on episodes that chose neither.

The survey's result and the policy are kept in --out, and are made first if they are not there.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from scores_water_survey import best_schedules, summary

import discovery
from discovery.envs.water import WaterEnv, play

FIRST_SEED = 2**42  # above those of the survey, of training and of its checks


def trained(folder, agent):
    path = folder / f"{agent}.npz"
    if not path.exists():
        started = time.process_time()
        training = discovery.train("cyclesmith/Water-v0", agent=agent)
        print(training, f"{time.process_time() - started:.0f} CPU seconds", sep="\n")
        training.policy.save(path)
    return discovery.load_policy(path)


def ratio(ours, theirs):
    """Of the mean returns, with its standard error. A seed's two episodes count as a pair."""
    value = ours.mean() / theirs.mean()
    error = (ours - value * theirs).std(ddof=1) / np.sqrt(len(ours)) / theirs.mean()
    return f"{value:.2f} ± {error:.2f}"


def report(played):
    returns = {name: np.array([one.total_reward for one in episodes]) for name, episodes in played.items()}
    for name, episodes in played.items():
        lead = "" if name == "policy" else f"; the policy has {ratio(returns['policy'], returns[name])} times"
        print(f"{name:<7}{summary(episodes)}{lead}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=50, help="fresh episodes of each player")
    parser.add_argument("--agent", default="ppo")
    parser.add_argument("--out", type=Path, default=Path("build/water"))
    options = parser.parse_args()
    schedules = best_schedules(options.out)
    players, env = {"policy": trained(options.out, options.agent), **schedules}, WaterEnv()
    seeds = range(FIRST_SEED, FIRST_SEED + options.seeds)
    played = {name: [play(env, player, seed) for seed in seeds] for name, player in players.items()}
    print(schedules)
    if options.seeds > 50:
        report({name: episodes[:50] for name, episodes in played.items()})
    report(played)
    ranked = sorted(played["policy"], key=lambda episode: episode.total_reward)
    ranked[3 * len(ranked) // 4].figure().savefig(options.out / "episode.png")
