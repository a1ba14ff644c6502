"""Least squares for the unknowns of the gas, over the equation of state and all legs at once."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cycles.trace import Array
from fitting.gas.model import OFFSETS, Estimate, Gas
from fitting.gas.states import states_of
from fitting.legs.curves import WITH_GAMMA, Curve, fit_curve, scatter
from fitting.signal.samples import Samples

_LOWEST = {"a": 0.0, "b": 0.0, "n": 0.0, "gamma": 1.01}
_LARGEST_OFFSET = 1000  # ranges of its column
_NO_EFFECT = 1e-3  # standard deviations, for a change by an unknown's natural size
_SINGULAR = 1e-6  # of the largest singular value; differences resolve no less


def refine(samples: Samples, gas: Gas, curves: Sequence[Curve] = ()) -> Gas:
    """The gas that fits best, with its standard errors. Each leg's own constants are solved at every step."""
    from scipy.optimize import least_squares

    names = [name for name in gas.unknowns if name != "gamma" or any(c.process in WITH_GAMMA for c in curves)]
    start, sizes = (np.array([table[name] for name in names]) for table in (gas.values, gas.unknowns))

    def values_at(steps: Array) -> dict[str, float]:
        return dict(zip(names, (start + sizes * (steps - 1)).tolist(), strict=True))

    def blocks_at(steps: Array) -> list[Array]:
        states = states_of(samples, gas.with_values(values_at(steps)))
        return [
            states.misfit,
            *(fit_curve(curve.process, states, curve.members).residuals for curve in curves),
        ]

    first = blocks_at(np.ones(len(names)))
    if not names or not np.isfinite(np.concatenate(first)).all() or sum(map(len, first)) == 0:
        return replace(gas, estimates={name: Estimate(gas.values[name], None) for name in names})
    lowest = np.array([_LOWEST.get(name, -np.inf) for name in names])
    found = least_squares(
        lambda steps: np.nan_to_num(np.concatenate(blocks_at(steps)), nan=1e9, posinf=1e9, neginf=-1e9),
        np.ones(len(names)),
        bounds=(
            1 + (lowest - start) / sizes,
            [_LARGEST_OFFSET if name in OFFSETS else np.inf for name in names],
        ),
        x_scale="jac",
        xtol=1e-10,
        max_nfev=40,
    )
    lengths, freedoms = [len(block) for block in first], [len(first[0]), *(curve.freedom for curve in curves)]
    root, is_determined = _errors(found.jac, _scatters(found.fun, lengths, freedoms, len(names)))
    values, errors = values_at(found.x), sizes * np.linalg.norm(root, axis=1)
    estimates = {
        name: Estimate(values[name], float(error) if known else None)
        for name, error, known in zip(names, errors, is_determined, strict=True)
    }
    deviations = tuple(values_at(found.x + column) for column in root.T)
    return replace(gas.with_values(values), estimates=estimates, deviations=deviations)


def _scatters(residuals: Array, lengths: list[int], freedoms: list[int], unknowns: int) -> Array:
    """For each residual, the scatter of its own leg, so that a wrong noise estimate does not mislead."""
    share = 1 - unknowns / max(sum(freedoms), 1)
    blocks = np.split(residuals, np.cumsum(lengths)[:-1])
    scatters = [scatter(block, free * share) for block, free in zip(blocks, freedoms, strict=True)]
    return np.repeat(scatters, lengths) if share > 0 else np.full(len(residuals), np.nan)


def _errors(jacobian: Array, scatters: Array) -> tuple[Array, Array]:
    """A square root of the covariance, and whether the data determine each unknown at all."""
    count = jacobian.shape[1]
    if not (np.isfinite(jacobian).all() and np.isfinite(scatters).all()):
        return np.zeros((count, 0)), np.zeros(count, dtype=bool)
    norms = np.linalg.norm(jacobian, axis=0)
    norms[norms < _NO_EFFECT] = np.inf
    left, singular, right = np.linalg.svd(jacobian / norms, full_matrices=False)
    kept = singular > _SINGULAR * singular[0]
    response = (right[kept].T / singular[kept] / norms[:, None]) @ (left[:, kept].T * scatters)
    variances, axes = np.linalg.eigh(response @ response.T)
    return axes * np.sqrt(abs(variances)), np.sum(right[kept] ** 2, axis=0) > 1 - 1e-4
