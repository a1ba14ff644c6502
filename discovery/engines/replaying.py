"""Running a policy in a fresh environment until its loop closes."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from discovery.engines.compiling import compiled
from discovery.engines.loops import Action, Loop
from discovery.engines.model import Engine
from discovery.engines.physics import same_state

Controller = Callable[[np.ndarray], Any]
Visit = tuple[Action, float, float]  # a stroke, and the T and V that it led to


def replay(engine: Engine, policy: Controller, seed: int = 0) -> Loop | None:
    """The loop between the first two visits to one state, or None if no loop takes in heat.

    `policy` takes an observation, (T in K, V in m^3), and gives an action of `engine.action_space`.
    With a heat budget the loop is the episode up to its last return to the start.
    The policy sees true readings. The engine's noise, drawn from `seed`, goes on the trace.

    >>> import discovery
    >>> stirling = discovery.engine("stirling", dV="0.8 L", moves="hot-expansion, cold-compression")
    >>> round(replay(stirling, lambda state: int(state[1] == stirling.V_max)).efficiency, 4)
    0.2914
    """
    close = _last_return if engine.budgeted else _first_repeat
    start, strokes = close(engine, _episode(engine, policy, seed))
    loop = Loop(engine, start, tuple(strokes), seed)
    kernels, (_, cost) = compiled(engine), engine.goal.terms(loop)
    return loop if kernels.goals.counts(kernels.numbers, float(cost)) else None


def _episode(engine: Engine, policy: Controller, seed: int) -> Iterator[Visit]:
    """Every move of one episode that changed the state."""
    with replace(engine, noise=0.0).make() as env:
        observation, before = env.reset(seed=seed)
        for _ in range(engine.steps):
            action = policy(observation)
            observation, _, _, _, info = env.step(action)
            if (info["T"], info["V"]) == (before["T"], before["V"]):
                return  # the policy sees what it saw before, and is stuck for good
            yield engine.decode(action), info["T"], info["V"]
            before = info


def _first_repeat(engine: Engine, visits: Iterator[Visit]) -> tuple[tuple[float, float], list[Action]]:
    strokes: list[Action] = []
    seen = defaultdict(list, {engine.V_max: [(engine.T_c, 0)]})
    for stroke, T, V in visits:
        strokes.append(stroke)
        for T_then, then in seen[V]:
            if same_state(T_then, V, T, V):
                return (T_then, V), strokes[then:]
        seen[V].append((T, len(strokes)))
    return engine.start[:2], []


def _last_return(engine: Engine, visits: Iterator[Visit]) -> tuple[tuple[float, float], list[Action]]:
    episode = list(visits)
    returns = [count for count, (_, T, V) in enumerate(episode, 1) if engine.start[:2] == (T, V)]
    return engine.start[:2], [stroke for stroke, _, _ in episode[: max(returns, default=0)]]
