"""What an agent is to learn: a way to make copies of one environment."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import NameNotFound, NamespaceNotFound
from gymnasium.vector import SyncVectorEnv
from gymnasium.wrappers import TimeLimit

from cycles.errors import InputError, shown, unknown_name
from discovery.agents.outcomes import PlainOutcomes

if TYPE_CHECKING:
    from discovery.engines import Engine

# Where nothing else ends an episode, a policy that walks into a wall would play for ever.
DEFAULT_TIME_LIMIT = 1000


@dataclass(frozen=True)
class Task:
    """A Gymnasium id with its keyword settings, and the engine if it is one of ours.

    With a `maker`, which takes those settings and returns an environment, the id is only a name.
    """

    env_id: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    engine: Engine | None = None
    maker: Callable[..., gymnasium.Env] | None = None

    def make(self, disable_env_checker: bool | None = None) -> gymnasium.Env:
        """A fresh environment, whose episodes end, and whose rewards and flags are plain numbers."""
        env = self._made(self._keywords(self.added_time_limit), disable_env_checker)
        return env if self.is_ours else PlainOutcomes(env)

    def make_vector(self, count: int, **mode: Any) -> gymnasium.vector.VectorEnv:
        """So many copies, in the native vector form if possible. Only ours take an `autoreset_mode`."""
        if self.has_vector_form and (self.is_ours or not mode):
            return gymnasium.make_vec(self.env_id, count, **self._keywords(self.added_time_limit | mode))
        return SyncVectorEnv([partial(self.make, disable_env_checker=True)] * count, **mode)

    @cached_property
    def specimen(self) -> gymnasium.Env:
        """One environment to read spaces and metadata from. It is never stepped."""
        try:
            return self._made(self._keywords({}))
        except InputError:
            raise
        except (NameNotFound, NamespaceNotFound) as error:
            nearest = get_close_matches(self.env_id[:80], gymnasium.registry, n=5, cutoff=0)
            raise unknown_name("environment", self.env_id, nearest) from error
        except (gymnasium.error.Error, ImportError, TypeError, ValueError, KeyError, AssertionError) as error:
            raise InputError(f"Cannot make {shown(self.env_id)}: {error}") from error

    @property
    def spec(self) -> EnvSpec | None:
        """The entry in Gymnasium's registry, if the environment is made from there."""
        return None if self.maker else gymnasium.spec(cast(EnvSpec, self.specimen.unwrapped.spec).id)

    @cached_property
    def is_ours(self) -> bool:
        """Whether cyclesmith registered the environment."""
        return self.spec is not None and self.spec.namespace == "cyclesmith"

    @cached_property
    def has_vector_form(self) -> bool:
        return self.spec is not None and self.spec.vector_entry_point is not None

    @property
    def has_fixed_step(self) -> bool:
        """Whether this is an engine whose moves lead through finitely many states."""
        return self.engine is not None and len(self.engine.sizes) == 1 and not self.engine.budgeted

    @cached_property
    def added_time_limit(self) -> dict[str, int]:
        """The keyword that ends episodes, if nothing else does."""
        ends_by_itself = self.is_ours and not cast(EnvSpec, self.spec).max_episode_steps
        is_limited = ends_by_itself or self.specimen.has_wrapper_attr("_max_episode_steps")
        return {} if is_limited else {"max_episode_steps": DEFAULT_TIME_LIMIT}

    @property
    def name(self) -> str:
        return self.env_id if self.engine is None else f"the {self.engine.name} engine"

    @property
    def notes(self) -> list[str]:
        return [
            f"The environment registers no time limit, so episodes end after {cut} steps at most. "
            "Set max_episode_steps to change that."
            for cut in self.added_time_limit.values()
        ]

    def _keywords(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        engine = {} if self.engine is None else {"engine": self.engine}
        return {**engine, **self.settings, **changes}

    def _made(self, keywords: dict[str, Any], disable_env_checker: bool | None = None) -> gymnasium.Env:
        if self.maker is None:
            return gymnasium.make(self.env_id, disable_env_checker=disable_env_checker, **keywords)
        limit = keywords.pop("max_episode_steps", None)
        if not isinstance(env := self.maker(**keywords), gymnasium.Env):
            raise InputError(f"{self.env_id} must return a gymnasium.Env, not {shown(env)}.")
        return env if limit is None else TimeLimit(env, limit)
