"""The periodic state that a policy reaches in an environment of one's own."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from cycles.trace import Trace
from discovery.agents.task import Task
from discovery.periods import period_of
from discovery.recording import Readings, readings_of, samples_of, trace_from
from discovery.tasks import engine_within

if TYPE_CHECKING:
    from discovery.engines import Engine


@dataclass(frozen=True, repr=False, eq=False)
class Orbit:
    """The last period of an episode, or its second half if it never closed.

    `actions` and `rewards` have an entry for each step. `work`, `heat_in` and `duration` are the sums of
    those keys of `info`, and `trace` is made of its `V`, `P` and `T`. Each is None if `info` lacks them.
    """

    is_closed: bool
    actions: Sequence[Any]
    rewards: Sequence[float]
    readings: Sequence[Readings]  # from the step before the first
    engine: "Engine | None"  # if one lies within the environment
    seed: int

    def __repr__(self) -> str:
        figures = ((name, getattr(self, name)) for name in ("mean_reward", "work", "efficiency", "power"))
        known = "".join(f", {name}={x:.6g}" for name, x in figures if x is not None)
        return f"Orbit(is_closed={self.is_closed}, steps={self.steps}{known})"

    @property
    def steps(self) -> int:
        return len(self.actions)

    @property
    def mean_reward(self) -> float:
        return float(np.mean(self.rewards))

    work = property(lambda self: self._sum("work"))
    heat_in = property(lambda self: self._sum("heat_in"))
    duration = property(lambda self: self._sum("duration"))

    @property
    def efficiency(self) -> float | None:
        return self.work / self.heat_in if self.work is not None and self.heat_in else None

    @property
    def power(self) -> float | None:
        return self.work / self.duration if self.work is not None and self.duration else None

    @cached_property
    def trace(self) -> Trace | None:
        before, *steps = self.readings
        if self.is_closed and self.engine is None and (first := _in_motion(self.readings)):
            before, steps = steps[first - 1], steps[first:] + steps[:first]
        start = {key: _last(reading) for key, reading in before.items()}
        return trace_from([start, *steps], self.engine, self.seed)

    def _sum(self, key: str) -> float | None:
        steps = self.readings[1:]
        return float(samples_of(steps, key).sum()) if all(key in step for step in steps) else None


def orbit_of(task: Task, policy: Callable[[Any], Any], seed: int) -> Orbit:
    """Play one episode. Its loop is the shortest after which the rewards, and any V, P and T, repeat."""
    actions, rewards, terminated, truncated = [], [], False, False
    with closing(task.make()) as env:
        observation, info = env.reset(seed=seed)
        readings = [readings_of(info)]
        while not (terminated or truncated):
            actions.append(policy(observation))
            observation, reward, terminated, truncated, info = env.step(actions[-1])
            rewards.append(float(reward))
            readings.append(readings_of(info))
    unit = getattr(policy, "period", 1)  # A schedule's stretch is made of its whole periods.
    period = None if terminated else period_of(np.array(rewards), _states(readings[1:]), unit)
    end = len(actions) // unit * unit or len(actions)
    start = end - (period or end // 2 // unit * unit or end)
    stretch = actions[start:end], rewards[start:end], readings[start : end + 1]
    return Orbit(period is not None, *stretch, engine_within(task.specimen), seed)


def _states(readings: Sequence[Readings]) -> np.ndarray:
    """A row of V, P and T at the end of each step, with 0 for what is not given."""
    return np.array([[_last(step.get(key, 0)) for step in readings] for key in "VPT"], float).T


def _last(reading: Any) -> float:
    return reading.flat[-1] if isinstance(reading, np.ndarray) else reading


def _in_motion(readings: Sequence[Readings]) -> int:
    """The first step that changes the state, and that follows a step which did so too.

    A trace starts there, since a rest at either end would pass for a wait before or after the run.
    """
    moves = np.diff(_states(readings), axis=0).any(axis=1)
    return int(np.argmax(moves & np.roll(moves, 1)))
