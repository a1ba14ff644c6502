"""What the kernels may ask about a substance and a path. `compiled` swaps in `engine.source` for this.

`path` is a place in `engine.paths`, and `sense` is the sign of dV. All is in SI, and heat goes into the gas.
"""

from collections.abc import Callable


def _generated(*arguments: object) -> float:
    raise NotImplementedError("Call this through `compiled(engine)`.")


EngineLaw = Callable[..., float]
pressure: EngineLaw = _generated  # (numbers, T, V)
energy: EngineLaw = _generated  # (numbers, T, V)
excluded_volume: EngineLaw = _generated  # (numbers)
fall: EngineLaw = _generated  # (numbers, path, sense, T, V): -d ln T/dV
heat_rate: EngineLaw = _generated  # (numbers, path, sense, T, V): dQ/dV
heat_can_turn: EngineLaw = _generated  # (path): whether dQ may change sign on the way
has_drop: EngineLaw = _generated  # (path): whether `drop` has a closed form
drop: EngineLaw = _generated  # (numbers, path, sense, V0, V1): ln(T0/T1)
has_heat: EngineLaw = _generated  # (path): whether `heat` has a closed form
heat: EngineLaw = _generated  # (numbers, path, sense, T0, V0, T1, V1)

# Only a timed engine has these. A law that is left out is infinite or zero, whichever costs nothing.
heat_capacity: EngineLaw = _generated  # (numbers, T, V)
pressure_rise: EngineLaw = _generated  # (numbers, T, V): dP/dT
q_hot: EngineLaw = _generated  # (numbers, T, V)
q_cold: EngineLaw = _generated  # (numbers, T, V)
bypass: EngineLaw = _generated  # (numbers, T, V)
max_speed: EngineLaw = _generated  # (numbers, T, V)
friction: EngineLaw = _generated  # (numbers, T, V, speed)
