"""The work along samples, each step taken as a polytrope."""

import numpy as np

from cycles.trace import Array


def step_works(plane: Array) -> Array:
    """The integral of P dV from each point to the next, for rows of ln V and ln P. Expansion is positive."""
    content = plane[0] + plane[1]
    growth = content[..., 1:] - content[..., :-1] + 1e-100
    return (plane[0][..., 1:] - plane[0][..., :-1]) * np.exp(content[..., :-1]) * np.expm1(growth) / growth


def loop_work(plane: Array, corners: Array) -> float:
    """Round a loop of samples and back to the first. Each of `corners` is put into the step that cuts it."""
    closed = np.hstack([plane, plane[:, :1]])
    points, apexes = (
        [1, 1j] @ (each / (np.ptp(plane, axis=1)[:, None] + 1e-12)) for each in (closed, corners)
    )
    away = abs(points - apexes[:, None])
    steps = (away[:, 1:] + away[:, :-1] - abs(np.diff(points))).argmin(axis=1)
    return float(step_works(np.insert(closed, steps + 1, corners, axis=1)).sum())
