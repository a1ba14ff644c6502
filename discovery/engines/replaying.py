"""Running a policy in a fresh engine until its loop closes."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from discovery.engines.compiling import compiled
from discovery.engines.legs import Action
from discovery.engines.loops import Loop
from discovery.engines.model import Engine
from discovery.engines.physics import same_state

Controller = Callable[[np.ndarray], Any]
Visit = tuple[Action | None, float, float]  # a stroke, or None if it was void, and the T and V that it led to

LONGEST_EPISODE = 100_000


def replay(engine: Engine, policy: Controller, seed: int = 0) -> Loop | None:
    """The loop between the first two visits to one state, or None if no loop costs anything.

    A policy with a `period` must also be at the same point of that, and one with a `horizon` may run for so
    many steps, though an episode has fewer. With a heat budget the loop is the episode up to its last
    return to the start.
    The policy sees true readings. The engine's noise, drawn from `seed`, goes on the trace.
    """
    period = getattr(policy, "period", 1)
    steps = max(engine.steps, min(getattr(policy, "horizon", 0), LONGEST_EPISODE))
    visits = _episode(replace(engine, noise=0.0, steps=steps), policy, seed)
    start, run = _last_return(engine, visits) if engine.budgeted else _first_repeat(engine, visits, period)
    loop = Loop(engine, start, tuple(stroke for stroke, _, _ in run if stroke), seed)
    kernels = compiled(engine)
    return loop if kernels.goals.counts(kernels.numbers, float(engine.goal.terms(loop)[1])) else None


def _episode(engine: Engine, policy: Controller, seed: int) -> Iterator[Visit]:
    with engine.make() as env:
        observation, before = env.reset(seed=seed)
        for _ in range(engine.steps):
            action = policy(observation)
            observation, _, _, _, info = env.step(action)
            is_void = (info["T"], info["V"]) == (before["T"], before["V"])
            yield None if is_void else engine.decode(action), info["T"], info["V"]
            before = info


def _first_repeat(
    engine: Engine, visits: Iterator[Visit], period: int
) -> tuple[tuple[float, float], list[Visit]]:
    episode: list[Visit] = []
    seen = defaultdict(list, {(engine.start[1], 0): [(engine.start[0], 0)]})
    for visit in visits:
        episode.append(visit)
        (_, T, V), phase = visit, len(episode) % period
        for T_then, then in seen[V, phase]:
            if same_state(T_then, V, T, V):
                return (T_then, V), episode[then:]
        seen[V, phase].append((T, len(episode)))
    return engine.start[:2], []


def _last_return(engine: Engine, visits: Iterator[Visit]) -> tuple[tuple[float, float], list[Visit]]:
    episode = list(visits)
    returns = [count for count, (_, T, V) in enumerate(episode, 1) if engine.start[:2] == (T, V)]
    return engine.start[:2], episode[: max(returns, default=0)]
