"""Which gas a trace shows, as far as its measured T says so."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cycles.algebra.symbols import GAS_CONSTANT
from cycles.substances import Substance, substance
from cycles.trace import Array
from fitting.gas.least_squares import refined
from fitting.gas.misfit import Misfit
from fitting.gas.model import OFFSETS, Gas, first_guess, roles_of
from fitting.gas.states import states_of
from fitting.signal.noise import memory_of
from fitting.signal.points import Points
from fitting.signal.record import Record
from fitting.thresholds import CLEAN, LARGEST_VIRIAL, LIKELY, PARAMETER

RIVALS = ("van-der-waals", "photon", "redlich-kwong")
_TESTED = 1000  # samples
_LONGEST_MEMORY = 10  # More is no noise, but the trend that a better gas would take.


def identify(
    record: Record,
    points: Points,
    named: Substance | None,
    known: Mapping[str, float],
    offsets: Sequence[str],
) -> tuple[Gas, Points]:
    """The `named` gas, or else the simplest that fits; and the points, with the weight that T deserves."""
    gas = first_guess(points.levels, named or substance("ideal"), known, offsets, named is not None)
    if len(points.logs) < 3:
        return gas, points
    gas, misfit = _fitted(points, _with_offsets_of_ideal_gas(points.levels, gas) if offsets else gas)
    simplest = misfit @ misfit
    for name in () if named or offsets else RIVALS:
        is_ideal = gas.substance.name == "ideal"
        if not (_has_trend(points, misfit) if is_ideal else misfit @ misfit > 2 * len(misfit)):
            break
        rival, left = _fitted(points, first_guess(points.levels, substance(name), known, (), False))
        if _repays(misfit, left) and _is_plausible(points, rival):
            gas, misfit = rival, left
    first, last = points.positions[[0, -1]]
    tested = Misfit.over(record, gas, points.noise, range(first, last + 1, 1 + (last - first) // _TESTED))
    fits, is_near = tested.is_noise, bool(100 * misfit @ misfit < simplest)
    gas = replace(gas, follows_T=fits, holds=fits or gas.is_named, is_stand_in=is_near and not fits)
    # Differences understate such noise by the same factor by which it then fails to average out.
    return gas, replace(points, T_memory=max(tested.memory / points.noise.memory, 1) ** 2 if fits else 1.0)


def _fitted(points: Points, gas: Gas) -> tuple[Gas, Array]:
    """The gas that best gives the measured T, and its misfit in standard deviations."""
    names = [name for name in gas.unknowns if name != gas.gamma_name]
    gas = replace(gas, follows_T=True)
    # An isotherm fits -b as well as b, so the others are first fitted to a b that is on the right side.
    early = [name for name in names if roles_of(gas.substance).get(name) != "b"]
    for stage in [early, names] if early != names else [names]:
        gas = refined(gas, stage, lambda each: states_of(points, each).misfit)[0]
    return gas, np.nan_to_num(states_of(points, gas).misfit, nan=1e9)


def _with_offsets_of_ideal_gas(levels: Array, gas: Gas) -> Gas:
    """(P + p)(V + v) = n R T is linear in v, p and n, which gives least squares a sound start."""
    V, P, T = levels
    wanted = {name: column for name, column in zip(OFFSETS, (P, V), strict=True) if name in gas.unknowns}
    terms = np.column_stack([*wanted.values(), T, *([np.ones_like(T)] if len(wanted) > 1 else [])])
    factors = np.linalg.lstsq(terms / terms.max(axis=0), -P * V)[0] / terms.max(axis=0)
    moved = gas.with_values(dict(zip(wanted, factors.tolist(), strict=False)))
    V, P = V + moved.offsets[0], P + moved.offsets[1]
    amount = {"n": float(np.median(P * V / T)) / GAS_CONSTANT} if "n" in gas.unknowns else {}
    return moved.with_values(amount) if min(V.min(), P.min()) > 0 else gas


def _has_trend(points: Points, misfit: Array) -> bool:
    """Whether terms in density and T take much from the misfit. If not, no other gas would."""
    density, coldness = (row.min() / row for row in points.levels[::2])
    terms = np.array([density**0, density, density**2, density * coldness])
    terms = (terms / np.sqrt(points.variances.sum(axis=0))).T
    return _repays(misfit, misfit - terms @ np.linalg.lstsq(terms, misfit)[0])


def _repays(before: Array, after: Array) -> bool:
    """Whether two more parameters repay their price, at no less noise than the model's."""
    freedom = len(after) - 4
    memory = min(memory_of(after, LIKELY, 3).length, _LONGEST_MEMORY)
    variance = max(float(after @ after) / max(freedom, 1) * memory, 1.0)
    return bool(freedom > 3 and before @ before - after @ after > 2 * PARAMETER * variance)


def _is_plausible(points: Points, gas: Gas) -> bool:
    """Whether a real gas can be so far from ideal. A dead volume can look like one that is further."""
    if "n" not in gas.values or points.level < CLEAN:
        return True
    V, P, T = points.levels
    return bool(np.median(abs(V / gas.values["n"] - GAS_CONSTANT * T / P)) < LARGEST_VIRIAL)
