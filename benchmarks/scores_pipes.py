"""Agents on the pipes puzzle, beside random and optimal play, each on the same 1,000 fresh boards a seed."""

import argparse
import time
from dataclasses import dataclass, replace

import numpy as np

import discovery
from cycles.diagrams import new_figure
from discovery.agents.episodes import FRESH_SEEDS, play
from discovery.agents.task import Task
from discovery.envs.pipes import best_episode

PIPES, BOARDS, TIME_LIMIT, GOAL = "cyclesmith/Pipes-v0", 1000, 200, -20
CONTESTANTS = {name: {"agent": name} for name in ("q", "double-q", "dqn", "double-dqn", "satnet-dqn")} | {
    "satnet-control": {"agent": "satnet-dqn", "network": "satnet-control"}
}


@dataclass(frozen=True)
class Chance:
    actions: int
    random: np.random.Generator

    def act(self, observations):
        return self.random.integers(self.actions, size=len(observations))


def board_seed(seed):
    """The seed of the boards on which `train` scores a policy."""
    return FRESH_SEEDS + seed * BOARDS


def optimal_returns(task, seed):
    envs = task.make_vector(BOARDS)
    envs.reset(seed=board_seed(seed))
    return [-len(best_episode(board)) for board in envs.boards]


def random_returns(task, seed):
    policy = Chance(task.specimen.action_space.n, np.random.default_rng(seed))
    return play(task, policy, BOARDS, board_seed(seed))


def greedy_returns(training):
    greedy = replace(training.policy, settings={**training.policy.settings, "temperature": 0})
    return play(training.task, greedy, BOARDS, board_seed(training.seed))


def report(name, returns):
    means, solved = np.mean(returns, axis=1), 100 * np.mean(np.array(returns) > -TIME_LIMIT, axis=1)
    each = ", ".join(f"{mean:.2f}" for mean in means)
    print(
        f"{name}: {means.mean():.2f} ({each}); solved {solved.mean():.2f} % (least {solved.min():.1f} %)",
        flush=True,
    )
    return means.mean()


def contest(name, seeds, settings):
    """Train and report one agent. Returns its steps at each check, and its scores [seed, check]."""
    returns, greedy, curves, seconds = [], [], [], []
    for seed in seeds:
        start = time.process_time()
        training = discovery.train(PIPES, seed=seed, test_episodes=BOARDS, **CONTESTANTS[name] | settings)
        seconds.append(time.process_time() - start)
        returns.append(training.returns)
        curves.append(training.learned.history["latest"])
        if training.policy.settings.get("temperature"):
            greedy.append(greedy_returns(training))
    report(name, returns)
    if greedy:
        report("  played greedily", greedy)
    print(f"  CPU seconds: median {np.median(seconds):.0f}, most {max(seconds):.0f}", flush=True)
    return np.linspace(0, training.steps, len(curves[0])), np.array(curves)


def learning_curves(curves, levels, size):
    figure, (axes,) = new_figure(1, f"Pipes, {size} × {size}: median and range of the seeds")
    figure.set_figwidth(7)
    for name, (steps, scores) in curves.items():
        axes.plot(steps / 1000, -np.median(scores, axis=0), label=name)
        axes.fill_between(steps / 1000, -scores.max(axis=0), -scores.min(axis=0), alpha=0.2)
    for (name, level), dashes in zip(levels.items(), (":", "--", "-."), strict=True):
        axes.axhline(-level, color="black", linestyle=dashes, linewidth=1, label=name)
    axes.set(xlabel="thousands of steps", ylabel="mean turns (minus the return)", yscale="log")
    axes.set_yticks([2, 5, 10, 20, 50, 100, 200], labels=[2, 5, 10, 20, 50, 100, 200])
    figure.legend(loc="outside center right", frameon=False)
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--size", type=int, default=3)
    parser.add_argument("--agents", nargs="+", choices=CONTESTANTS, default=list(CONTESTANTS))
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", dest="settings")
    parser.add_argument("--figure", help="where to save the learning curves")
    given = parser.parse_args()
    seeds, task = range(given.seeds), Task(PIPES, {"size": given.size})
    settings = dict(pair.split("=", 1) for pair in given.settings) | task.settings
    levels = {
        "random": report("random", [random_returns(task, seed) for seed in seeds]),
        "thesis's goal": GOAL,
        "optimal": report("optimal", [optimal_returns(task, seed) for seed in seeds]),
    }
    curves = {name: contest(name, seeds, settings) for name in given.agents}
    if given.figure:
        learning_curves(curves, levels, given.size).savefig(given.figure)


if __name__ == "__main__":
    main()
