"""Many copies of an engine, stepped by one compiled call."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from cycles.errors import InputError, shown
from discovery import engines
from discovery.engines.compiling import compiled
from discovery.engines.legs import Action
from discovery.engines.rewards import REPORT
from discovery.envs.batches import BatchEnv, checked_render_mode
from discovery.envs.engine import INFO, EngineEnv, PlainSpec, box_of, first_info, frame, observe, unboxed

_REWARD, _ROWS = REPORT.index("reward"), {key: REPORT.index(key) for key in INFO}


class EngineVectorEnv(PlainSpec, BatchEnv):
    """The vector form of `EngineEnv`, which does step for step what a `SyncVectorEnv` of those does."""

    def __init__(
        self,
        num_envs: int = 1,
        engine: engines.Described = "carnot",
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        box_actions: bool = False,
        **settings: Any,
    ) -> None:
        self.autoreset_mode, self.box_actions = AutoresetMode(autoreset_mode), box_actions
        self.engine = engines.engine(engine, **settings)
        self.render_mode = checked_render_mode(render_mode, EngineEnv.metadata)
        self.metadata = EngineEnv.metadata | {"autoreset_mode": self.autoreset_mode}
        actions = box_of(self.engine) if box_actions else self.engine.action_space
        super().__init__(num_envs, self.engine.observation_space, actions)
        is_limited = max_episode_steps not in (None, -1)
        if is_limited and not (max_episode_steps or 0) > 0:
            raise InputError(f"max_episode_steps must be above 0, or -1 for none, not {max_episode_steps}.")
        self._steps = min(self.engine.steps, max_episode_steps) if is_limited else self.engine.steps  # type: ignore[type-var]
        self._kernels = compiled(self.engine)
        self._first = np.array([[first_info(self.engine).get(row, 0.0)] for row in REPORT])
        self._columns: Any = None
        self._elapsed, self._ended = np.zeros(num_envs, int), np.zeros(num_envs, bool)
        self._strokes: list[list[Action]] = [[] for _ in range(num_envs if render_mode else 0)]

    def reset(
        self, *, seed: int | list[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """With `options={"reset_mask": mask}`, only the copies that the mask picks begin again."""
        mask = self._begin_reset(seed, options)
        self._columns = np.tile(self._first, self.num_envs) if self._columns is None else self._columns.copy()
        self._restart(mask)
        return self._observations(), self._info(mask.copy())

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        is_waiting = self._ended.any()
        if self._columns is None or (is_waiting and self.autoreset_mode is AutoresetMode.DISABLED):
            raise gymnasium.error.ResetNeeded("Call reset before step.")
        if not (is_waiting and self._ended.all()):
            self._advance(*self._decode(actions))
        if is_waiting:
            self._columns = self._columns.copy()  # the last step's info holds its rows
            self._restart(self._ended)
        self._ended = self._elapsed >= self._steps
        rewards, truncated, final = self._columns[_REWARD], self._ended.copy(), {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and truncated.any():
            final, self._columns = self._final(truncated), self._columns.copy()
            self._restart(truncated)
        return self._observations(), rewards, np.zeros(self.num_envs, bool), truncated, self._info() | final

    def render(self) -> Any:
        return tuple(frame(self.engine, strokes) for strokes in self._strokes) if self.render_mode else None

    def _restart(self, mask: np.ndarray) -> None:
        self._columns[:, mask], self._elapsed[mask], self._ended = self._first, 0, self._ended & ~mask
        self._strokes = [[] if mask[i] else strokes for i, strokes in enumerate(self._strokes)]

    def _advance(self, moves: np.ndarray, sizes: np.ndarray) -> None:
        before, self._columns = self._columns, np.empty_like(self._columns)
        self._kernels.rewards.advance_all(self._kernels.numbers, before, moves, sizes, self._columns)
        self._elapsed += 1
        for i in np.flatnonzero((before != self._columns)[:2].any(axis=0)) if self.render_mode else ():
            self._strokes[i].append((moves[i], sizes[i]))

    def _decode(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        engine = self.engine
        try:
            if self.box_actions:
                moves, sizes = unboxed(engine, np.reshape(actions, (self.num_envs, -1)))
            elif len(engine.sizes) == 1:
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

    def _info(self, mask: np.ndarray | None = None) -> dict[str, Any]:
        """Of the copies that the mask picks, by default all."""
        rows = self._columns if mask is None else np.where(mask, self._columns, 0.0)
        info = {key: rows[row] for key, row in _ROWS.items()}
        info["T"], info["V"] = rows[:2].copy()  # the state itself must be out of the caller's reach
        return info | dict.fromkeys(_MASKS, np.ones(self.num_envs, bool) if mask is None else mask)

    def _final(self, ended: np.ndarray) -> dict[str, Any]:
        readings = zip(self._observations(), ended, strict=True)
        last = np.fromiter((row if has_ended else None for row, has_ended in readings), object)
        final = {"final_obs": last, "final_info": self._info(ended.copy())}
        return final | {f"_{key}": ended.copy() for key in final}


_MASKS = [f"_{key}" for key in INFO]
