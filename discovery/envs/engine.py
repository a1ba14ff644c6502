"""An engine as a Gymnasium environment."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from cycles.diagrams import colour_of, new_figure
from cycles.errors import InputError, shown
from discovery import engines
from discovery.engines.compiling import compiled
from discovery.engines.goals import FLOWS
from discovery.engines.legs import Action, drawable, legs_along
from discovery.envs.batches import checked_render_mode

INFO = ("V", "T", "P", *FLOWS)
NOISY_SENSORS = 2  # T and V
_OPTIONS = ("render_mode", "box_actions", "num_envs", "vectorization_mode", "max_episode_steps")


class PlainSpec:
    """Gives `spec` plain keywords, which `spec.to_json()` needs, however the engine was described."""

    engine: engines.Engine
    _spec: EnvSpec | None = None

    @property
    def spec(self) -> Any:
        if self._spec is None or all(
            isinstance(x, str | float | int | None) for x in self._spec.kwargs.values()
        ):
            return self._spec
        options = {key: value for key, value in self._spec.kwargs.items() if key in _OPTIONS}
        modes = {"autoreset_mode": mode.value} if (mode := getattr(self, "autoreset_mode", None)) else {}
        return replace(self._spec, kwargs={"engine": self.engine.to_json(), **options, **modes})

    @spec.setter
    def spec(self, given: EnvSpec | None) -> None:
        self._spec = given


class EngineEnv(PlainSpec, gymnasium.Env):
    """Keywords are those of `discovery.engine`. An episode is truncated after `steps` moves.

    `info` holds the true `V`, `T` and `P`, and the step's `work`, `heat_in`, `duration`, `heat_hot` and
    `heat_cold`, in SI. With `box_actions`, an engine that takes any step has the actions of `box_of`.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self,
        engine: engines.Described = "carnot",
        render_mode: str | None = None,
        box_actions: bool = False,
        **settings: Any,
    ) -> None:
        self.engine = engines.engine(engine, **settings)
        self.render_mode = checked_render_mode(render_mode, self.metadata)
        self.action_space = box_of(self.engine) if box_actions else self.engine.action_space
        self.observation_space: gymnasium.spaces.Box = self.engine.observation_space
        self._decode = self._unboxed if box_actions else self.engine.decode
        self._advance, self._numbers = _advance_of(self.engine), compiled(self.engine).numbers
        self._first = first_info(self.engine)
        self._state: Any = None
        self._elapsed = 0
        self._strokes: list[Action] = []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, float]]:
        super().reset(seed=seed)
        self._state, self._elapsed, self._strokes = self.engine.start, 0, []
        return self._observed(), dict(self._first)

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, float]]:
        if self._state is None:
            raise gymnasium.error.ResetNeeded("Call reset before step.")
        move, size = self._decode(action)
        state, reward, P, (work, heat_in, duration, hot, cold) = self._advance(
            self._numbers, self._state, move, size
        )
        if self.render_mode and state != self._state:
            self._strokes.append((move, size))
        self._state = state
        self._elapsed += 1
        info = {
            "V": state[1],
            "T": state[0],
            "P": P,
            "work": work,
            "heat_in": heat_in,
            "duration": duration,
            "heat_hot": hot,
            "heat_cold": cold,
        }
        return self._observed(), reward, False, self._elapsed >= self.engine.steps, info

    def __getstate__(self) -> dict[str, Any]:
        """Machine code cannot be pickled, so a copy looks it up again."""
        return vars(self) | {"_advance": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _advance=_advance_of(state["engine"]))

    def _observed(self) -> np.ndarray:
        readings = np.array(true_readings(self.engine, self._state))
        if self.engine.noise:
            normals = self.np_random.standard_normal(NOISY_SENSORS)
            add_noise(readings, normals, self.engine.noise, self.observation_space)
        return readings

    def _unboxed(self, action: Any) -> Action:
        try:
            (move,), (size,) = unboxed(self.engine, np.reshape(action, (1, -1)))
        except (TypeError, ValueError):
            raise InputError(f"The action {shown(action)} is outside {self.action_space}.") from None
        return move, size

    def render(self) -> Any:
        return frame(self.engine, self._strokes) if self.render_mode else None


def _advance_of(engine: engines.Engine) -> Callable[..., Any]:
    kernels = compiled(engine)
    return kernels.rewards.advance.specialised(kernels.numbers, (0.0,) * 4, 0, 0.0)


def first_info(engine: engines.Engine) -> dict[str, float]:
    T, V, kernels = *engine.start[:2], compiled(engine)
    return dict.fromkeys(INFO, 0.0) | {"V": V, "T": T, "P": kernels.laws.pressure(kernels.numbers, T, V)}


def box_of(engine: engines.Engine) -> gymnasium.spaces.Box:
    """A number for each move, of which the largest wins, and then the step: none at -1, the span at 1."""
    if engine.sizes:
        raise InputError('box_actions is for an engine with dV="any". This one\'s actions are whole numbers.')
    return gymnasium.spaces.Box(-1, 1, (len(engine.moves) + 1,), np.float32)


def unboxed(engine: engines.Engine, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The move and the size of each row, which is an action of `box_of`."""
    if rows.shape[1] != len(engine.moves) + 1 or not (abs(rows) <= 1).all():
        raise ValueError
    return rows[:, :-1].argmax(axis=1), (rows[:, -1].astype(float) + 1) / 2 * engine.span


def true_readings(engine: engines.Engine, state: Any) -> Sequence[Any]:
    """What each sensor would read without noise, for one `rewards.Ledger` or, a column each, for many."""
    return (state[0], state[1], engine.Q_budget - state[2], state[3]) if engine.budgeted else state[:2]


def add_noise(readings: np.ndarray, normals: np.ndarray, noise: float, space: Any) -> None:
    """Multiply T and V by 1 + noise * normal, within the space. Each of many observations is a row."""
    readings.T[:NOISY_SENSORS] *= 1 + noise * normals.T
    np.clip(readings, space.low, space.high, out=readings)


def frame(engine: engines.Engine, strokes: Sequence[Action]) -> np.ndarray:
    """An RGB picture of an episode's P-V path so far, between the reservoirs' isotherms."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    figure, (axes,) = new_figure(title=engine.name)
    volumes, gas = engine.grid[1], engine.substance
    pressures = engine.everywhere(gas.coordinate.sign * gas.pressure)
    axes.plot(volumes[0], pressures[[0, -1]].T, color="#BBBBBB", linestyle="--", linewidth=1)
    now = volumes[0, -1], pressures[0, -1]
    for process, V, P in drawable(engine, legs_along(engine, engine.start[:2], strokes)):
        axes.plot(V, P, color=colour_of(process), linewidth=2)
        now = V[-1], P[-1]
    axes.plot(*now, "o", color="#333333")
    axes.set(xlabel=engine.labels[0], ylabel=engine.labels[1])
    axes.ticklabel_format(scilimits=(-2, 4))
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()
