"""The agents by name: what each suits, and where it lives. An agent loads when it is chosen."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from pkgutil import resolve_name
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from cycles.errors import InputError, require, unknown_name
from discovery.agents.interface import Agent
from discovery.agents.spaces import is_numeric, leaves
from discovery.agents.task import Task
from discovery.settings import from_settings


@dataclass(frozen=True)
class Requirement:
    """What an agent needs of a task, in words and as a test."""

    words: str
    is_met: Callable[[Task], bool]


def _is_numeric(task: Task) -> bool:
    return is_numeric(task.specimen.observation_space) and is_numeric(task.specimen.action_space)


def _has_one_choice(task: Task) -> bool:
    return _is_numeric(task) and isinstance(task.specimen.action_space, Discrete)


def _is_tabular(task: Task) -> bool:
    return _has_one_choice(task) and _has_finite_states(task)


def _has_finite_states(task: Task) -> bool:
    """A box of floats may still take few values. Its environment says so in its metadata."""
    if task.engine is not None:
        return task.engine.noise == 0
    parts = leaves(task.specimen.observation_space)
    is_whole = all(np.issubdtype(part.dtype, np.integer) for part in parts)
    return is_whole or task.specimen.metadata.get("finite_states", False)


def _deep(requirement: Requirement) -> Requirement:
    """A timed engine's loops have long runs of unpaid steps, and the deep agents close none of them."""
    return Requirement(
        f"{requirement.words}, and no timed engine",
        lambda task: requirement.is_met(task) and not (task.engine and task.engine.is_timed),
    )


NUMBERS = Requirement("observations and actions that are numbers", _is_numeric)
TABLE = Requirement("one discrete action and finitely many states", _is_tabular)
ENGINE = Requirement("one of the engines", lambda task: task.engine is not None)
FIXED_STEP = Requirement("an engine with one fixed step and no heat budget", lambda task: task.has_fixed_step)
PERIODIC = Requirement(
    "observations and actions that are numbers, and no heat budget",
    lambda task: _is_numeric(task) and not (task.engine and task.engine.budgeted),
)
ONE_CHOICE = _deep(Requirement("one discrete action", _has_one_choice))


@dataclass(frozen=True)
class Entry:
    """`place` is the agent's "module:class" within this package."""

    summary: str
    place: str
    requirement: Requirement


AGENTS = {
    "relay": Entry("ga, then planner if that falls short; the default on engines", "relay:Relay", ENGINE),
    "planner": Entry(
        "tries an engine's moves, and plans on what it learned", "planner.agents:Planner", FIXED_STEP
    ),
    "schedule": Entry("searches periodic schedules of actions", "schedule.agents:ScheduleSearch", PERIODIC),
    "ga": Entry("genetic algorithm", "genetic.agents:GA", NUMBERS),
    "simple-ga": Entry("Beeler's genetic algorithm", "genetic.agents:SimpleGA", NUMBERS),
    "q": Entry("tabular Q-learning", "tabular.agents:QLearning", TABLE),
    "double-q": Entry("tabular double Q-learning", "tabular.agents:DoubleQLearning", TABLE),
    "dqn": Entry("deep Q-network", "deep.agents:DQN", ONE_CHOICE),
    "double-dqn": Entry("double deep Q-network", "deep.agents:DoubleDQN", ONE_CHOICE),
    "ppo": Entry("proximal policy optimisation", "deep.agents:PPO", _deep(NUMBERS)),
    "satnet-dqn": Entry("double DQN with a SATNet layer", "deep.agents:SatnetDQN", ONE_CHOICE),
}


def agent_class(name: str) -> type[Agent]:
    entry = _entry(name)
    if entry.place.startswith("deep."):
        require("stable_baselines3", "deep")
    return resolve_name(f"discovery.agents.{entry.place}")


def setting_names(name: str) -> list[str]:
    return [field.name for field in fields(agent_class(name))]


def split_settings(name: str, settings: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings that belong to the agent, and the rest, which are the environment's."""
    own = setting_names(name)
    return (
        {key: value for key, value in settings.items() if key in own},
        {key: value for key, value in settings.items() if key not in own},
    )


def make_agent(name: str, task: Task, settings: Mapping[str, Any]) -> Agent:
    """The agent for a task that it suits.

    The caller's settings come first, then those that the environment recommends in
    metadata["agent_settings"][name], then the agent's defaults.
    """
    _check_suits(name, task)
    kind = agent_class(name)
    recommended = task.specimen.metadata.get("agent_settings", {}).get(name, {})
    return from_settings(kind, {**kind.defaults_for(task), **recommended, **settings})


def _entry(name: str) -> Entry:
    if name not in AGENTS:
        raise unknown_name("agent", name, AGENTS)
    return AGENTS[name]


def _check_suits(name: str, task: Task) -> None:
    requirement = _entry(name).requirement
    if not requirement.is_met(task):
        suited = [other for other, entry in AGENTS.items() if entry.requirement.is_met(task)]
        raise InputError(
            f"The agent {name} does not suit {task.env_id}: it needs {requirement.words}. "
            f"Agents that do: {', '.join(suited) or 'none'}."
        )
