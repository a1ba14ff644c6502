"""An engine as a Gymnasium environment."""

import os
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from cycles.diagrams import PV_LABELS, colour_of, new_figure
from discovery import engines
from discovery.engines.compiling import compiled
from discovery.engines.loops import Action, drawable, legs_along
from discovery.envs.batches import checked_render_mode


class EngineEnv(gymnasium.Env):
    """Keywords are those of `discovery.engine`. An episode is truncated after `steps` moves.

    `info` holds the true `V` and `T`, and the step's `work` and `heat_in`, in SI.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self,
        engine: str | os.PathLike[str] | engines.Engine = "carnot",
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self.engine = engines.engine(engine, **settings)
        self.render_mode = checked_render_mode(render_mode, self.metadata)
        self.action_space = self.engine.action_space
        self.observation_space: gymnasium.spaces.Box = self.engine.observation_space
        self._advance, self._numbers = compiled(self.engine).rewards.advance, compiled(self.engine).numbers
        self._state: Any = None
        self._elapsed = 0
        self._strokes: list[Action] = []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, float]]:
        super().reset(seed=seed)
        self._state, self._elapsed, self._strokes = self.engine.start, 0, []
        info = {"V": self.engine.V_max, "T": self.engine.T_c, "work": 0.0, "heat_in": 0.0}
        return observe(self, self._state), info

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, float]]:
        if self._state is None:
            raise gymnasium.error.ResetNeeded("Call reset before step.")
        move, size = self.engine.decode(action)
        state, work, heat_in, reward = self._advance(self._numbers, self._state, move, size)
        if self.render_mode and state != self._state:
            self._strokes.append((move, size))
        self._state = state
        self._elapsed += 1
        info = {"V": state[1], "T": state[0], "work": work, "heat_in": heat_in}
        return observe(self, state), reward, False, self._elapsed >= self.engine.steps, info

    def render(self) -> Any:
        return frame(self.engine, self._strokes) if self.render_mode else None


def observe(env: Any, state: Any) -> np.ndarray:
    """What the sensors read, for one state or, a column each, for many."""
    engine = env.engine
    if engine.budgeted:
        readings = np.array((state[0], state[1], engine.Q_budget - state[2], state[3]))
    else:
        readings = np.array(state[:2])
    if engine.noise:
        readings[:2] *= env.np_random.normal(1, engine.noise, readings[:2].shape)
        np.clip(readings.T, env.observation_space.low, env.observation_space.high, out=readings.T)
    return readings


def frame(engine: engines.Engine, strokes: Sequence[Action]) -> np.ndarray:
    """An RGB picture of an episode's P-V path so far, between the reservoirs' isotherms."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    figure, (axes,) = new_figure(title=engine.name)
    volumes, pressures = engine.grid[1], engine.everywhere(engine.substance.pressure)
    axes.plot(volumes[0], pressures[[0, -1]].T, color="#BBBBBB", linestyle="--", linewidth=1)
    now = volumes[0, -1], pressures[0, -1]
    for process, V, P in drawable(engine, legs_along(engine, engine.start[:2], strokes)):
        axes.plot(V, P, color=colour_of(process), linewidth=2)
        now = V[-1], P[-1]
    axes.plot(*now, "o", color="#333333")
    axes.set(xlabel=PV_LABELS[0], ylabel=PV_LABELS[1])
    axes.ticklabel_format(scilimits=(-2, 4))
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()
