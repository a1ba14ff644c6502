"""Many copies of an engine, stepped by one compiled call."""

import os
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from cycles.errors import InputError, shown
from discovery import engines
from discovery.engines.compiling import compiled
from discovery.envs.batches import BatchEnv, checked_autoreset_mode, checked_render_mode
from discovery.envs.engine import EngineEnv, frame, observe


class EngineVectorEnv(BatchEnv):
    """The vector form of `EngineEnv`. All copies begin and end their episodes together."""

    def __init__(
        self,
        num_envs: int = 1,
        engine: str | os.PathLike[str] | engines.Engine = "carnot",
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **settings: Any,
    ) -> None:
        self.autoreset_mode = checked_autoreset_mode(autoreset_mode)
        self.engine = engines.engine(engine, **settings)
        self.render_mode = checked_render_mode(render_mode, EngineEnv.metadata)
        self.metadata = EngineEnv.metadata | {"autoreset_mode": self.autoreset_mode}
        super().__init__(num_envs, self.engine.observation_space, self.engine.action_space)
        self._steps = min(self.engine.steps, max_episode_steps or self.engine.steps)
        self._kernels = compiled(self.engine)
        self._columns: Any = None
        self._elapsed = 0
        self._strokes: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._columns, self._elapsed, self._strokes = np.zeros((7, self.num_envs)), 0, []
        self._columns[:4].T[:] = self.engine.start
        return self._observations(), self._info()

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if self._columns is None:
            raise gymnasium.error.ResetNeeded("Call reset before step.")
        if self._elapsed == self._steps:
            self.reset()
        else:
            self._advance(*self._decode(actions))
        observations, rewards, info = self._observations(), self._columns[6], self._info()
        ended = self._elapsed == self._steps
        if ended and self.autoreset_mode is AutoresetMode.SAME_STEP:
            final = {"final_obs": observations, "final_info": dict(info)}
            info |= final | {f"_{key}": np.ones(self.num_envs, bool) for key in final}
            observations, _ = self.reset()
        return observations, rewards, np.zeros(self.num_envs, bool), np.full(self.num_envs, ended), info

    def render(self) -> Any:
        if not self.render_mode:
            return None
        return tuple(
            frame(self.engine, [(moves[i], sizes[i]) for moves, sizes, moved in self._strokes if moved[i]])
            for i in range(self.num_envs)
        )

    def _advance(self, moves: np.ndarray, sizes: np.ndarray) -> None:
        before, self._columns = self._columns, np.empty_like(self._columns)
        self._kernels.rewards.advance_all(self._kernels.numbers, before, moves, sizes, self._columns)
        self._elapsed += 1
        if self.render_mode:
            self._strokes.append((moves.copy(), sizes.copy(), (before != self._columns)[:2].any(axis=0)))

    def _decode(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        engine = self.engine
        try:
            if len(engine.sizes) == 1:
                moves, sizes = actions, np.full(self.num_envs, engine.sizes[0])
            elif engine.sizes:
                moves, choices = np.transpose(actions)
                sizes = np.take(engine.sizes, self._choices(choices, len(engine.sizes)))
            else:
                moves, sizes = actions
                sizes = np.array(sizes, float).reshape(self.num_envs)
                if not 0 <= sizes.min() <= sizes.max() <= engine.longest_stroke:
                    raise ValueError
            return self._choices(moves, len(engine.moves)), sizes
        except (TypeError, ValueError):
            wanted = f"{self.num_envs} of {self.single_action_space}"
            raise InputError(
                f"The actions {shown(actions)} are outside the action space: {wanted}."
            ) from None

    def _choices(self, given: Any, count: int) -> np.ndarray:
        choices = np.asarray(given).astype(np.int64, "C", "same_kind", copy=False)
        if choices.shape != (self.num_envs,) or not 0 <= choices.min() <= choices.max() < count:
            raise ValueError
        return choices

    def _observations(self) -> np.ndarray:
        return np.column_stack(list(observe(self, self._columns)))

    def _info(self) -> dict[str, Any]:
        T, V = self._columns[:2].copy()  # the state itself must be out of the caller's reach
        info = {"V": V, "T": T, "work": self._columns[4], "heat_in": self._columns[5]}
        return info | dict.fromkeys(("_V", "_T", "_work", "_heat_in"), np.ones(self.num_envs, bool))
