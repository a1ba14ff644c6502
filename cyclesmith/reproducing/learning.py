"""The theses' tasks that are not heat engines."""

import gymnasium
import numpy as np

import discovery
from cycles.errors import require
from cyclesmith.reproducing.table import Reproduction, Row, SearchOptions
from discovery.training import Training

_PIPES_BOARDS = 1000
_WATER_EPISODES = 50


def _row(label: str, published: float | None, trained: Training, optimum: float | None = None) -> Row:
    return Row(label, published, trained.mean_return, trained.stderr, optimum)


def _mean_row(label: str, returns: list[float]) -> Row:
    return Row(label, None, float(np.mean(returns)), float(np.std(returns, ddof=1) / np.sqrt(len(returns))))


def control(options: SearchOptions) -> Reproduction:
    """Chapter 3 of Beeler's thesis."""
    from discovery.envs.grid_world_rules import best_return

    classics = [
        ("CartPole, 200 steps", "CartPole-v1", 200.0, {"max_episode_steps": 200, "target": 200}, 200.0),
        ("MountainCar", "MountainCar-v0", -99.57, {}, None),
        ("Pendulum", "Pendulum-v1", -152.01, {}, None),
    ]
    rows = [
        _row(label, published, options.run(discovery.train, label, env_id, **settings), optimum)
        for label, env_id, published, settings, optimum in classics
    ]
    for kind, published in (("direct", 13.28), ("probabilistic", 10.53)):
        label = f"Grid-World, {kind}"
        trained = options.run(discovery.train, label, "cyclesmith/GridWorld-v0", agent="q", control=kind)
        rows.append(_row(label, published, trained, best_return(control=kind)))
    notes = [
        f"The thesis's figure for {row.task} lies above the exact optimum of the rules that it describes."
        for row in rows
        if row.thesis is not None and row.optimum is not None and row.thesis > row.optimum
    ]
    return Reproduction("Mean returns on the control tasks (Beeler 2019, chapter 3)", rows, notes)


def pipes(options: SearchOptions) -> Reproduction:
    """Chapter 7 of Hájek's thesis, on 3 x 3 boards."""
    from discovery.envs.pipes import best_episode

    env = gymnasium.make("cyclesmith/Pipes-v0").unwrapped
    fewest = []
    for seed in range(_PIPES_BOARDS):
        env.reset(seed=seed)
        fewest.append(-float(len(best_episode(env.board))))  # type: ignore[attr-defined]
    rows = [
        _row(agent, published, options.run(discovery.train, agent, "cyclesmith/Pipes-v0", agent=agent))
        for agent, published in (("double-dqn", -90.0), ("satnet-dqn", -70.0))
    ]
    note = "The thesis's figures are its means over all the settings that it tried. Its goal was -20."
    return Reproduction(
        "Mean returns on Pipes (Hájek 2023)", [*rows, _mean_row("exact solver", fewest)], [note]
    )


def water(options: SearchOptions) -> Reproduction:
    """Chapter 5 of Beeler's thesis: fixed schedules, and the agent that it could not train."""
    from discovery.envs.water import Schedule, play

    require("stable_baselines3", "deep")  # Before the schedules, which take a while.
    env, rows = gymnasium.make("cyclesmith/Water-v0"), []
    for rise in (500, 2500, 10_000, 20_000):
        options.announce(f"Running the schedule that heats by {rise} K")
        episodes = (
            play(env, Schedule(rise, hold=10), seed)
            for seed in range(options.seed, options.seed + _WATER_EPISODES)
        )
        rows.append(
            _mean_row(
                f"heat by {rise} K, hold for 10 actions, cool", [each.total_reward for each in episodes]
            )
        )
    trained = options.run(discovery.train, "ppo", "cyclesmith/Water-v0", agent="ppo")
    note = "The thesis gives its schedules' returns only as plots, and its agent did not learn to make water."
    drawings = {"5.3": play(env, trained.policy, options.seed).figure}
    return Reproduction(
        "Mean returns on Water (Beeler 2019, chapter 5)",
        [*rows, _row("ppo", None, trained)],
        [note],
        drawings,
    )
