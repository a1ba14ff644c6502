"""`replay`: the closed loop that a policy runs, on an engine or on any environment."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cycles.errors import InputError
from discovery import engines
from discovery.agents.policies import Policy
from discovery.agents.provenance import first_change, plain_settings
from discovery.agents.task import Task
from discovery.orbits import Orbit, orbit_of
from discovery.tasks import Source, task_for

# These settings change what an agent is paid or shown, and not what its moves do.
_NOT_PHYSICS = ("name", "noise", "steps", "reward", "heat_price", "price", "idle_cost", "goal")


def replay(engine: Source, policy: Callable[[Any], Any], seed: int = 0) -> engines.Loop | Orbit | None:
    """The loop that `policy` settles into, or None if it closes none.

    `engine` is an engine or an environment, in any form that `train` takes. `policy` gives an action for an
    observation: on an engine that is (T in K, V in m^3), without noise, and `seed` draws the noise of the
    trace. An engine gives a `Loop`, and any other environment an `Orbit`.
    A policy that learned on another engine is refused. To run it anyway, pass `lambda seen: policy(seen)`.

    >>> import discovery
    >>> stirling = discovery.engine("stirling", dV="0.8 L", moves="hot-expansion, cold-compression")
    >>> round(replay(stirling, lambda state: int(state[1] == stirling.V_max)).efficiency, 4)
    0.2914
    """
    task = task_for(engine, {})
    if isinstance(policy, Policy):
        if difference := _difference(policy, task):
            raise InputError(
                f"This policy did not learn on {task.name}: {difference}. "
                "To run it there anyway, pass `lambda seen: policy(seen)`."
            )
        policy = policy.fresh()
    if task.engine is not None:
        return engines.replay(task.engine, policy, seed)
    orbit = orbit_of(task, policy, seed)
    return orbit if orbit.is_closed else None


def _difference(policy: Policy, task: Task) -> str | None:
    env = task.specimen
    if task.engine is not None and policy.engine is not None:
        now = task.engine.to_json()
        then = {**policy.engine, **{name: now[name] for name in _NOT_PHYSICS}}
        return first_change(then, now, plain_settings(task.engine))
    if policy.action_space != env.action_space:
        return f"its actions are {policy.action_space}, not {env.action_space}"
    theirs, ours = policy.observation_space, env.observation_space
    if theirs.shape != ours.shape or (task.engine is not None and not _have_one_range(theirs, ours)):
        return f"it observes {theirs}, not {ours}"
    return None


def _have_one_range(first: Any, second: Any) -> bool:
    """Gymnasium's own comparison has an absolute tolerance, which a small volume slips under."""
    return all(
        np.allclose(getattr(first, end, np.nan), getattr(second, end), atol=0) for end in ("low", "high")
    )
