"""Many copies of an engine, stepped by one compiled call."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from cycles.errors import InputError, shown
from discovery import engines
from discovery.engines.compiling import compiled
from discovery.engines.legs import Action
from discovery.engines.rewards import REPORT
from discovery.envs.batches import BatchEnv
from discovery.envs.engine import (
    INFO,
    NOISY_SENSORS,
    EngineEnv,
    PlainSpec,
    add_noise,
    box_of,
    first_info,
    frame,
    true_readings,
    unboxed,
)

_REWARD, _ROWS = REPORT.index("reward"), {key: REPORT.index(key) for key in INFO}
_MASKS = [f"_{key}" for key in INFO]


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
        self.engine, self.box_actions = engines.engine(engine, **settings), box_actions
        actions = box_of(self.engine) if box_actions else self.engine.action_space
        spaces, limits = (self.engine.observation_space, actions), (self.engine.steps, max_episode_steps)
        chance = np.random.Generator.standard_normal, NOISY_SENSORS
        super().__init__(num_envs, spaces, limits, chance, EngineEnv.metadata, render_mode, autoreset_mode)
        first = first_info(self.engine)
        self._first = np.array([[first.get(row, 0.0)] for row in REPORT])
        self._columns = np.tile(self._first, num_envs)  # one for each lane, with the rows of REPORT
        self._normals = np.zeros((num_envs, NOISY_SENSORS))  # the noise on each lane's latest readings
        self._one_size = np.full(num_envs, self.engine.sizes[:1] or np.nan)
        self._strokes: list[list[Action]] = [[] for _ in range(num_envs if render_mode else 0)]

    def deal(self, lanes: np.ndarray, options: Mapping[str, Any]) -> None:
        self._columns = self._columns.copy()  # the last step's reward and info hold its rows
        self._columns[:, lanes] = self._first
        if self.engine.noise:
            self._normals[lanes] = self.draw(lanes, NOISY_SENSORS)
        for lane in lanes if self.render_mode else ():
            self._strokes[lane] = []

    def play(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        moves, sizes = self._decode(actions)
        before, self._columns = self._columns, np.empty_like(self._columns)
        kernels = compiled(self.engine)
        kernels.rewards.advance_all(kernels.numbers, before, moves, sizes, self._columns)
        if self.engine.noise:
            self._normals = self.draw(np.arange(self.num_envs), NOISY_SENSORS)
        for lane in np.flatnonzero((before != self._columns)[:2].any(axis=0)) if self.render_mode else ():
            self._strokes[lane].append((moves[lane], sizes[lane]))
        return self._columns[_REWARD], np.zeros(self.num_envs, bool)

    def observe(self) -> np.ndarray:
        readings = np.column_stack(true_readings(self.engine, self._columns))
        if self.engine.noise:
            add_noise(readings, self._normals, self.engine.noise, self.single_observation_space)
        return readings

    def info(self, mask: np.ndarray | None = None) -> dict[str, Any]:
        rows = self._columns if mask is None else np.where(mask, self._columns, 0.0)
        info = {key: rows[row] for key, row in _ROWS.items()}
        info["T"], info["V"] = rows[:2].copy()  # the state itself must be out of the caller's reach
        return info | dict.fromkeys(_MASKS, np.ones(self.num_envs, bool) if mask is None else mask)

    def render(self) -> Any:
        return tuple(frame(self.engine, strokes) for strokes in self._strokes) if self.render_mode else None

    def _decode(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        engine = self.engine
        try:
            if self.box_actions:
                moves, sizes = unboxed(engine, np.reshape(actions, (self.num_envs, -1)))
            elif len(engine.sizes) == 1:
                moves, sizes = actions, self._one_size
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
