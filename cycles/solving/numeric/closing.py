"""Free symbols that surplus constraints fix, as a turbine's measured exit fixes its efficiency."""

from collections.abc import Callable, Mapping

import numpy as np

from cycles.errors import InputError
from cycles.solving.numeric.solution import Solution, Solver
from cycles.trace import Array

_MET, _FAR = 1e-9, 1e3  # A miss that counts as none, and the one that stands for a refusal.
_STEP, _STARTS = 1e-4, 6  # In the logarithms, for the slopes; and how many searches look for a second root.


def meets_all(solution: Solution) -> bool:
    """Whether a lenient solution meets every surplus constraint."""
    return all(abs(each) < 100 * _MET for each in solution.misses)


@np.errstate(all="ignore")
def closing_values(solve: Solver, start: Mapping[str, float]) -> dict[str, float]:
    """Values for those symbols of `start` on which the misses depend. `solve` is lenient."""
    names, first = list(start), np.nan_to_num(solve(start).misses)

    def scaled(logs: Array, moved: list[str]) -> dict[str, float]:
        return {name: float(start[name] * np.exp(x)) for name, x in zip(moved, logs, strict=True)}

    def misses(logs: Array, moved: list[str]) -> Array:
        try:
            return np.nan_to_num(
                solve({**start, **scaled(logs, moved)}).misses, nan=_FAR, posinf=_FAR, neginf=-_FAR
            )
        except InputError:
            return np.full(len(first), _FAR)

    slopes = {
        x: min((misses(np.array([y]), [x]) - first for y in (_STEP, -_STEP)), key=np.linalg.norm)
        for x in names
    }
    if not (names := [name for name in names if np.linalg.norm(slopes[name]) > 1e-4 * _STEP]):
        return {}
    count = np.linalg.matrix_rank(np.array([slopes[name] for name in names]), 1e-4 * _STEP)
    if count < len(names):
        raise InputError(
            f"The description gives more than its corners need, which ties {', '.join(names)} together. "
            f"Set all but {count} of them, and the rest is solved for."
        )
    roots = [scaled(root, names) for root in _roots(misses, names)]
    if len(roots) != 1:
        listed = " or ".join(", ".join(f"{name} = {x:.8g}" for name, x in root.items()) for root in roots)
        found = f"Both {listed} do. Set the one that you mean." if roots else "None was found that does."
        raise InputError(f"The description needs a value of {', '.join(names)} that closes the loop. {found}")
    return roots[0]


def _roots(misses: Callable[[Array, list[str]], Array], names: list[str]) -> list[Array]:
    from scipy.optimize import least_squares

    found: list[Array] = []
    for attempt, logs in enumerate(np.random.default_rng(0).normal(0, 0.7, (_STARTS, len(names)))):
        limits = {"xtol": 1e-14, "ftol": 1e-14, "gtol": 1e-14, "max_nfev": 60}
        end = least_squares(misses, logs * bool(attempt), args=(names,), x_scale=0.3, **limits)
        if np.all(abs(end.fun) < _MET) and not any(np.allclose(end.x, each, atol=1e-5) for each in found):
            found.append(end.x)
    return found[:2]
