"""Least squares over a gas's unknowns, by Levenberg and Marquardt's method.

SciPy's takes longer to load than a whole fit takes, and gives no covariance.
"""

from collections.abc import Callable, Sequence

import numpy as np

from cycles.trace import Array
from fitting.gas.model import Gas

_NUDGE, _MOST_STEPS = 1e-6, 60  # The nudge is in natural sizes.
_SETTLED = 0.01  # of the variance: what a further step would have to gain


def refined(gas: Gas, names: Sequence[str], residuals: Callable[[Gas], Array]) -> tuple[Gas, Array]:
    """The gas of least squared `residuals`, and its independent errors, each a row of changes in `names`."""
    if not names:
        return gas, np.empty((0, 0))
    sizes = np.array([gas.unknowns[name] for name in names])
    damping, now, declared = 0.0, residuals(gas), gas.substance.declared
    for _ in range(_MOST_STEPS):
        nudged = np.array([residuals(moved(gas, names, row)) for row in np.diag(_NUDGE * sizes)])
        slopes = (nudged - now) / _NUDGE
        if not np.isfinite(slopes).all():
            return gas, np.diag(sizes * np.inf)
        left, singular, right = np.linalg.svd(slopes.T, full_matrices=False)
        singular, pull = np.maximum(singular, 1e-9 * singular[0] + 1e-9), left.T @ now
        if pull @ pull < _SETTLED * max(float(now @ now) / len(now), 1e-8):
            break
        while damping < 1e3 * singular[0] ** 2:
            trial = moved(gas, names, -sizes * (pull * singular / (singular**2 + damping) @ right))
            is_allowed = all(declared[x].allows(trial.values[x]) for x in names if x in declared)
            if is_allowed and (then := residuals(trial)) @ then < now @ now:
                break
            damping = max(10 * damping, singular[-1] ** 2)
        else:
            break
        # Where the step gained what it promised the problem is linear, and the slopes still hold.
        is_linear = abs(now @ now - then @ then - pull @ pull) < _SETTLED * then @ then / len(now)
        gas, now, damping = trial, then, damping / 30
        if is_linear:
            break
    return gas, right / singular[:, None] * sizes


def moved(gas: Gas, names: Sequence[str], changes: Array) -> Gas:
    """With each change added to the value of that name."""
    return gas.with_values(
        {name: gas.values[name] + x for name, x in zip(names, changes.tolist(), strict=True)}
    )
