"""`record`: the trace of a live episode, whoever chooses its actions."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from cycles.errors import InputError
from cycles.trace import Trace
from discovery.tasks import engine_within

if TYPE_CHECKING:
    from discovery.engines import Engine
    from discovery.engines.legs import Action, Point

Readings = Mapping[str, Any]

_SCALARS = (float, int, np.number)
_ARRAYS = (np.ndarray, list, tuple)
_KEYS = ("V", "P", "T", "duration", "work", "heat_in")


class Recorder(gymnasium.Wrapper):
    """What `record` returns. `previous_trace` is for libraries that reset as soon as an episode ends."""

    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        self._episode: list[Readings] = []
        self._previous: list[Readings] = []
        self._seed = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = super().reset(seed=seed, options=options)
        self._previous, self._episode = self._episode, [readings_of(info)]
        self._seed = self._seed + 1 if seed is None else seed
        return observation, info

    def step(self, action: Any) -> Any:
        outcome = super().step(action)
        self._episode.append(readings_of(outcome[4]))
        return outcome

    @property
    def trace(self) -> Trace:
        """The episode so far."""
        return self._trace_of(self._episode)

    @property
    def previous_trace(self) -> Trace:
        """The episode before the last reset."""
        return self._trace_of(self._previous)

    def _trace_of(self, episode: Sequence[Readings]) -> Trace:
        trace = trace_from(episode, engine_within(self), self._seed) if episode else None
        if trace is None and len(episode) < 2:
            raise InputError("That episode has no step yet. After a reset, the last one is previous_trace.")
        if trace is None:
            raise InputError("A trace needs V (m^3) and P (Pa) in the info of each step.")
        return trace


def record(env: gymnasium.Env) -> Recorder:
    """Wrap `env` so that its `trace` is the episode so far, with the transient and every random move.

    On an engine each stroke is sampled along its path, with the engine's sensor noise. Elsewhere the samples
    are `V`, `P` and perhaps `T` of each step's `info`, in SI: a number each, or an array along the step.
    A step's `duration` there, in s, gives the trace its time.

    >>> import discovery
    >>> env = record(discovery.engine("otto").make())
    >>> _ = env.reset(), env.step(0), env.step(2)  # compress, then heat
    >>> env.trace, float(env.trace.T[-1])
    (Trace(81 samples of V, P, T), 1500.0)
    """
    if not isinstance(env, gymnasium.Env):
        raise InputError(f"record takes one Gymnasium environment, not a {type(env).__name__}.")
    return Recorder(env)


def readings_of(info: Mapping[str, Any]) -> Readings:
    """The numbers under the keys that we know. Arrays are copied, since an environment may use them again."""
    readings: dict[str, Any] = {}
    for key in _KEYS:
        x: Any = info.get(key)
        if isinstance(x, _SCALARS):
            readings[key] = x
        elif isinstance(x, _ARRAYS):
            readings[key] = np.array(x)
        elif hasattr(x, "tolist"):  # a tensor
            readings[key] = np.array(x.tolist())
    return readings


def samples_of(episode: Sequence[Readings], key: str) -> np.ndarray:
    """All the numbers under one key, whether a step gives one or an array."""
    return np.concatenate([step[key] for step in episode], axis=None)


def trace_from(episode: Sequence[Readings], engine: "Engine | None", seed: int) -> Trace | None:
    """The trace of a starting state's readings and those of the steps after it. None if they lack V or P."""
    dense = None if engine is None else _dense_trace(engine, episode, seed)
    return dense or _sampled_trace(episode)


def _sampled_trace(episode: Sequence[Readings]) -> Trace | None:
    first, *steps = episode
    rows = [first] * ({"V", "P"} <= first.keys()) + steps
    names = [name for name in ("V", "P", "T") if all(name in row for row in rows)]
    if not rows or names[:2] != ["V", "P"]:
        return None
    columns = {name: samples_of(rows, name) for name in names}
    if all("duration" in step for step in steps) and any(step["duration"] for step in steps):
        durations = [0] * (len(rows) - len(steps)) + [step["duration"] for step in steps]
        counts = [getattr(row["V"], "size", 1) for row in rows]
        columns["time"] = np.cumsum(np.repeat(np.ravel(durations) / counts, counts))
    return Trace(**columns)  # type: ignore[arg-type]


def _dense_trace(engine: "Engine", episode: Sequence[Readings], seed: int) -> Trace | None:
    """With samples along each stroke, or None if nothing moved."""
    from discovery.engines.legs import legs_along  # Other environments need no Numba.
    from discovery.engines.loops import trace_of

    stroke = cache(partial(_stroke, engine))  # An episode keeps coming back to the same few states.
    states = [(step["T"], step["V"]) for step in episode]
    steps = zip(states, states[1:], episode[1:], strict=False)
    strokes = [stroke(start, end, step["work"]) for start, end, step in steps if start != end]
    if not (legs := legs_along(engine, states[0], strokes)):
        return None
    trace = trace_of(engine, legs, seed)
    for name in "VPT":  # That trace ends on its first state, as a loop does.
        getattr(trace, name)[-1] *= episode[-1][name] / episode[0][name]
    return trace


def _stroke(engine: "Engine", start: "Point", end: "Point", work: float) -> "Action":
    """The move that was made. It is told by its effect, since a wrapper may have recoded the action."""
    from discovery.engines.compiling import compiled

    kernels, size = compiled(engine), abs(end[1] - start[1])
    for move in range(len(engine.moves)):
        T, V, flows = kernels.physics.outcome(kernels.numbers, *start, move, size)
        errors = T / end[0] - 1, V / end[1] - 1, (flows[0] - work) / engine.energy_scale
        if max(map(abs, errors)) < 1e-9:
            return move, size
    raise InputError(
        "One step made several of the engine's moves. Put record inside the wrapper that does that."
    )
