"""The mixing method and its adjoint: coordinate descent on unit vectors.

Vectors are laid out as (variable, component, problem), so that the processor works on
neighbouring problems at once. `coupling` is symmetric with a zero diagonal, and `free` is
(variable, problem). Each problem stops by itself, so its answer does not depend on its batch.
"""

import numpy as np

from discovery.kernels import kernel

SMALLEST_PULL = 1e-12  # a variable that is pulled less is unconstrained, and stays as it is


@kernel(fastmath=True)
def mix(coupling: np.ndarray, vectors: np.ndarray, free: np.ndarray, sweeps: int, tolerance: float) -> None:
    """Repeat v_i = -g_i/|g_i| in place, where g_i = sum_j C_ij v_j is the pull on v_i."""
    pull, active = np.empty_like(vectors[0]), free.copy()
    scales, changes = np.empty_like(pull[0]), np.zeros_like(pull[0])
    for _ in range(sweeps):
        for variable in range(len(vectors)):
            if active[variable].any():
                pull[:] = 0
                _add_pull(coupling[variable], vectors, pull)
                _dot(pull, pull, scales)
                for problem, square in enumerate(scales):
                    moves = active[variable, problem] & (square > SMALLEST_PULL**2)
                    scales[problem] = -1 / np.sqrt(square) if moves else 0
                _replace(vectors[variable], pull, scales, changes)
        _retire(active, changes, tolerance)


@kernel(fastmath=True)
def solve_adjoint(
    coupling: np.ndarray,
    vectors: np.ndarray,
    free: np.ndarray,
    stiffness: np.ndarray,
    loads: np.ndarray,
    sweeps: int,
    tolerance: float,
) -> np.ndarray:
    """Solve s_i u_i + P_i sum_j C_ij u_j = P_i l_i for the free u_i, by Gauss-Seidel.

    s is the stiffness, l the load, and P_i = I - v_i v_i' removes the part along v_i.
    """
    adjoints, pull, active = np.zeros_like(vectors), np.empty_like(vectors[0]), free.copy()
    scales, changes = np.empty_like(pull[0]), np.zeros_like(pull[0])
    for _ in range(sweeps):
        for variable in range(len(vectors)):
            if active[variable].any():
                np.negative(loads[variable], pull)
                _add_pull(coupling[variable], adjoints, pull)
                _dot(pull, vectors[variable], scales)
                pull -= scales * vectors[variable]
                for problem, spring in enumerate(stiffness[variable]):
                    moves = active[variable, problem] & (spring > SMALLEST_PULL)
                    scales[problem] = -1 / spring if moves else 0
                _replace(adjoints[variable], pull, scales, changes)
        _retire(active, changes, tolerance)
    return adjoints


@kernel(fastmath=True)
def _add_pull(weights: np.ndarray, vectors: np.ndarray, pull: np.ndarray) -> None:
    rows, total = vectors.reshape(len(vectors), -1), pull.reshape(-1)
    for variable, weight in enumerate(weights):
        for place in range(len(total)):
            total[place] += weight * rows[variable, place]


@kernel(fastmath=True)
def _dot(first: np.ndarray, second: np.ndarray, products: np.ndarray) -> None:
    products[:] = 0
    for component in range(len(first)):
        for problem in range(len(products)):
            products[problem] += first[component, problem] * second[component, problem]


@kernel(fastmath=True)
def _replace(old: np.ndarray, new: np.ndarray, scales: np.ndarray, changes: np.ndarray) -> None:
    """old = scale * new wherever the scale is not zero. The squared change is added up."""
    for component in range(len(old)):
        for problem in range(len(scales)):
            before = old[component, problem]
            after = scales[problem] * new[component, problem] if scales[problem] else before
            changes[problem] += (after - before) ** 2
            old[component, problem] = after


@kernel(fastmath=True)
def _retire(active: np.ndarray, changes: np.ndarray, tolerance: float) -> None:
    for variable in range(len(active)):
        for problem in range(len(changes)):
            active[variable, problem] &= changes[problem] > tolerance**2
    changes[:] = 0
