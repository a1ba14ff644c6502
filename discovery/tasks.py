"""From whatever a user calls an engine or an environment to a task, and to the agent that is to learn it."""

from __future__ import annotations

import os
import runpy
import sys
from collections.abc import Callable, Mapping
from copy import deepcopy
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import gymnasium

from cycles.errors import InputError, shown, unknown_name
from discovery import ENGINE_IDS
from discovery.agents.interface import Agent
from discovery.agents.registry import make_agent, setting_names, split_settings
from discovery.agents.task import Task
from discovery.settings import literal

if TYPE_CHECKING:
    from discovery.engines import Engine

Source: TypeAlias = "str | os.PathLike[str] | Engine | gymnasium.Env | Callable[..., gymnasium.Env]"

_ENGINE_NAMES = {env_id: name for name, env_id in ENGINE_IDS.items()}


def prepared(
    source: Source, agent: str | None, elsewhere: str, settings: Mapping[str, Any]
) -> tuple[Task, str, Agent]:
    """The task, the agent's name and the agent. The agent takes the settings it knows, and the task the rest.

    With no `agent` named, that is `relay` on an engine, and `elsewhere` on any other environment.
    """
    name = agent or ("relay" if is_engine(source) else elsewhere)
    own, rest = split_settings(name, settings)
    try:
        task = task_for(source, rest)
        task.specimen.close()
    except InputError as error:  # A name that the environment refuses may have been meant for the agent.
        if not any(repr(setting) in str(error) for setting in rest):
            raise
        takes = ", ".join(setting_names(name))
        raise InputError(f"{str(error).rstrip('.')}. The agent {name} takes: {takes}.") from error
    return task, name, make_agent(name, task, own)


def is_engine(source: Source) -> bool:
    """Whether the source is an engine, and not another environment.

    A misspelt name counts as what it is nearest to, so that its error message gives the right hint.
    """
    if isinstance(source, gymnasium.Env):
        inner = engine_within(source)  # Wrappers and `box_actions` change what a policy sees or does.
        return source is source.unwrapped and inner is not None and source.action_space == inner.action_space
    if not isinstance(source, str):
        return not callable(source)
    if source in _ENGINE_NAMES or source in ENGINE_IDS or source.lower().endswith(".toml"):
        return True
    if ":" in source or source.endswith(".py") or source.rpartition("-v")[2].isdigit():
        return False
    nearest = get_close_matches(source[:80], [*ENGINE_IDS, *gymnasium.registry], n=1)
    return set(nearest) <= set(ENGINE_IDS)


def engine_within(env: gymnasium.Env) -> Engine | None:
    """The engine inside any wrappers, found without loading the engines for other environments."""
    inner = env.unwrapped
    return vars(inner)["engine"] if type(inner).__module__ == "discovery.envs.engine" else None


def task_for(source: Source, settings: Mapping[str, Any]) -> Task:
    """The source as a task. `settings` may be text, and go to the engine or the environment's maker."""
    given = {name: value for name, value in settings.items() if name != "gas" or value is not None}
    if is_engine(source):
        return _engine_task(source, given)
    given = {name: literal(value) for name, value in given.items()}
    if isinstance(source, gymnasium.Env):
        if names := given.keys() - {"max_episode_steps"}:
            raise InputError(f"{min(names)!r} cannot be set on an environment that is already made.")
        return Task(type(source.unwrapped).__name__, given, maker=partial(_copy_of, _copy_of(source)))
    if isinstance(source, str) and source.endswith(".py"):
        raise InputError(f"Name the environment's class or function in {shown(source)} too, as FILE.py:NAME.")
    if isinstance(source, str) and ".py:" not in source:
        return Task(source, given)
    maker: Any = _maker_in_file(source) if isinstance(source, str) else source
    return Task(getattr(maker, "__name__", "").strip("<>") or "environment", given, maker=maker)


def _engine_task(source: Any, settings: dict[str, Any]) -> Task:
    from discovery.engines import engine  # Other tasks need no Numba.

    described = engine_within(source) if isinstance(source, gymnasium.Env) else source
    if isinstance(source, str):
        described = _ENGINE_NAMES.get(source, source)
    built = engine(settings.pop("engine", described), **settings)
    return Task(built.env_id, engine=built)


def _copy_of(env: gymnasium.Env) -> gymnasium.Env:
    try:
        return deepcopy(env)
    except TypeError as error:
        raise InputError(f"Cannot copy the environment ({error}). Pass a function that makes one.") from error


def _maker_in_file(source: str) -> Callable[..., gymnasium.Env]:
    """Run the file of "FILE.py:NAME", and give NAME. It can import the modules beside it, then or later."""
    path, _, name = source.rpartition(":")
    if not Path(path).is_file():
        raise InputError(f"There is no file {shown(path)}.")
    if (folder := str(Path(path).resolve().parent)) not in sys.path:
        sys.path.append(folder)
    makers = {key: value for key, value in runpy.run_path(path).items() if callable(value)}
    if name not in makers:
        raise unknown_name(f"class or function of {path}", name, makers)
    return makers[name]
