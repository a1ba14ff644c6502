"""Beeler's heat-hold-cool survey of Water, and the best fixed schedule of two families.

The thesis's schedules cool back to 300 K. Those of the wider family may stay warm.
"""

import argparse
import json
import time
from dataclasses import asdict
from itertools import product
from pathlib import Path

import numpy as np

from cycles.saving import write_atomically
from discovery.envs.water import Schedule, WaterEnv, play

RISES = (500, 2500, 5000, 10_000, 15_000, 20_000)
THESIS = [Schedule(*corner) for corner in product(RISES, (1, 10, 20), (0, 19))]
WARM = [
    Schedule(*corner)
    for corner in product((10_000, 13_000, 16_000, 20_000), (1, 6), (0,), (5000, 6500, 8000))
]
# The best of so many noisy means is mostly lucky, so the leaders play on: (schedules, times the episodes).
ROUNDS = ((8, 3), (3, 8))


def survey(env, schedules, seeds):
    """The episodes of each schedule. All play the same seeds, and the leaders play more."""
    played = {schedule: [play(env, schedule, seed) for seed in range(seeds)] for schedule in schedules}
    print_table(played)
    leaders = schedules
    for kept, times in ROUNDS:
        leaders = sorted(leaders, key=lambda schedule: -mean_return(played[schedule]))[:kept]
        for schedule in leaders:
            episodes = played[schedule]
            episodes += [play(env, schedule, seed) for seed in range(len(episodes), times * seeds)]
    print_table({schedule: played[schedule] for schedule in leaders})
    return max(leaders, key=lambda schedule: mean_return(played[schedule]))


def mean_return(episodes):
    return np.mean([episode.total_reward for episode in episodes])


def summary(episodes):
    returns, finals = np.array([(episode.total_reward, episode.final_reward) for episode in episodes]).T
    error = returns.std(ddof=1) / np.sqrt(len(returns))
    return (
        f"return {returns.mean():5.1f} ± {error:3.1f}, final reward {finals.mean():.2f}, "
        f"water at the end of {np.count_nonzero(finals)} of {len(finals)}"
    )


def print_table(played):
    for schedule, episodes in played.items():
        print(f"{schedule!s:<58}{summary(episodes)}")
    print(flush=True)


def best_schedules(folder, seeds=20):
    """The best schedule of each family, from the survey in `folder`, which is run if it is not there."""
    path = folder / "survey.json"
    if not path.exists():
        env, started = WaterEnv(), time.process_time()
        best = {"thesis": survey(env, THESIS, seeds), "warm": survey(env, WARM, seeds)}
        print(f"The survey took {time.process_time() - started:.0f} CPU seconds.")
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(path, json.dumps({family: asdict(schedule) for family, schedule in best.items()}))
    return {family: Schedule(**fields) for family, fields in json.loads(path.read_text()).items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20, help="episodes of each schedule")
    parser.add_argument("--out", type=Path, default=Path("build/water"), help="where the result is kept")
    arguments = parser.parse_args()
    print(best_schedules(arguments.out, arguments.seeds))
