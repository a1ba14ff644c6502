"""`record`, `replay` and the score under noise, on long episodes, beside the same episodes played bare."""

import runpy
import tracemalloc
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
from gymnasium.wrappers import TimeLimit
from measuring import report, seconds

import discovery
from discovery.noisy import under_noise

Oscillator = runpy.run_path(str(Path(__file__).parent.parent / "examples/oscillator.py"))["Oscillator"]


def played(env, actions):
    env.reset(seed=0)
    for action in actions:
        env.step(action)
    return env


def measure(label, work, steps):
    times = [1e6 * seconds(work) / steps for _ in range(3)]
    tracemalloc.start()
    work()
    memory = f"{tracemalloc.get_traced_memory()[1] / steps:,.0f} bytes a step"
    tracemalloc.stop()
    report(f"{label}, {steps:,} steps", times, "us a step", detail=memory)


def on_an_engine(steps):
    engine, actions = (
        discovery.engine("heat-loss", steps=steps),
        np.random.default_rng(0).integers(8, size=steps),
    )
    recorded = played(discovery.record(engine.make()), actions)
    measure("heat-loss, bare", lambda: played(engine.make(), actions), steps)
    measure("heat-loss, recorded", lambda: played(discovery.record(engine.make()), actions), steps)
    measure(f"its trace of {len(recorded.trace):,} samples", lambda: recorded.trace, steps)


def on_the_oscillator(steps, policy):
    def make():
        return TimeLimit(Oscillator(), steps)

    actions = [action for action, _ in zip(cycle(policy.actions), range(steps), strict=False)]
    measure("the oscillator, bare", lambda: played(make(), actions), steps)
    measure("the oscillator, replayed", partial(discovery.replay, make, policy), steps)


if __name__ == "__main__":
    schedule = discovery.discover(Oscillator, evaluations=600).policy
    for length in (5000, 50_000):
        on_an_engine(length)
        on_the_oscillator(length, schedule)
    found = discovery.discover("heat-loss", agent="ga", noise=0.1)
    scoring = partial(under_noise, found.task, found.policy, 0)
    report("a network's score under noise", [seconds(scoring) for _ in range(3)], "s")
