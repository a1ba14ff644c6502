"""Which gas a trace shows, and first values for its unknowns and for offsets.

With T, the equation of state says so by itself. Without, only the shapes of the legs can.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cycles.algebra.symbols import GAS_CONSTANT
from cycles.errors import InputError
from cycles.substances import Substance, substance
from cycles.trace import Array
from fitting.gas.model import OFFSETS, Gas
from fitting.gas.states import states_of
from fitting.identification.grid_search import fits_shapes, gas_from_shapes
from fitting.legs.curves import PARAMETER, is_noise, scatter
from fitting.legs.labels import USUAL_GAMMAS
from fitting.legs.least_squares import refine
from fitting.signal.noise import rounding_of
from fitting.signal.samples import CLEAN, EXACT, Samples

_RIVALS = ("van-der-waals", "photon", "redlich-kwong")
_LARGEST_VIRIAL = 1e-3  # m^3/mol
_SLIGHT_MISS = 3e-3
_BLOCKS = 10
_ROOM_TEMPERATURE = 300.0


def identify(
    samples: Samples, named: Substance | None, known: Mapping[str, float], offsets: Sequence[str]
) -> Gas:
    """The `named` gas, or else the simplest that fits. `offsets` names those that are to be fitted."""
    first = first_guess(samples, named or substance("ideal"), known, offsets)
    if samples.values[0].min() <= (own := first.at(first.substance.excluded_volume, 1.0, 1.0)):
        raise InputError(f"The volume falls below n b = {own:.4g} m^3, the molecules' own. Check n and b.")
    may_differ = named is None and not offsets
    if samples.has_temperature:
        gas = refine(samples, _with_offsets_of_ideal_gas(samples, first) if offsets else first)
        return _best_equation_of_state(samples, gas, known) if may_differ else gas
    if first.unknowns.keys() - {"gamma"}:
        first = gas_from_shapes(samples, first)
    elif may_differ and samples.noise_level < CLEAN and not fits_shapes(samples, first):
        rival = gas_from_shapes(samples, first_guess(samples, substance(_RIVALS[0]), known, ()))
        first = rival if fits_shapes(samples, rival) else first
    return replace(first, is_trusted=named is not None)


def first_guess(
    samples: Samples, model: Substance, known: Mapping[str, float], offsets: Sequence[str]
) -> Gas:
    """Values to start from. Without T or n, the amount shows only through known values of a or b."""
    given, names = {**model.values, **known}, [parameter.name for parameter in model.parameters]
    has_amount = samples.has_temperature or "n" not in names or any(given.get(name) for name in "nab")
    sizes = _natural_sizes(samples, given if has_amount else {"n": 1.0})
    # An isotherm shows b^2 better than b, so with T to fix the isotherm, b is approached from above.
    share = 0.2 if samples.has_temperature else 1e-3
    starts = sizes | {"a": share * sizes["a"], "b": share * sizes["b"], "gamma": USUAL_GAMMAS[1]}
    starts |= dict.fromkeys(OFFSETS, 0.0)
    missing = [name for name in (*names, *offsets) if name not in given]
    values = given | {name: starts.get(name, 1.0) for name in missing}
    unknowns = {name: sizes.get(name, 1.0) for name in missing if has_amount or name != "n"}
    return Gas(model, values, unknowns, None if "gamma" in unknowns else "given", has_amount, is_trusted=True)


def allow_for_misfit(samples: Samples, gas: Gas) -> tuple[Samples, Gas]:
    """Widen the errors by what the equation of state leaves, so that it cannot bend the legs.

    A slight misfit may be the equation's own, in P as much as in T. A gross one is the thermometer's.
    """
    if is_noise(states_of(samples, gas).misfit):
        return samples, gas
    miss = float(np.sqrt(np.mean(_misses(samples, gas) ** 2)))
    widening = miss * np.array([[0], [1], [1]] if miss < _SLIGHT_MISS else [[0], [0], [3]])
    sigma = np.hypot(samples.sigma, widening * (samples.values + gas.offsets[:, None]))
    return replace(samples, sigma=sigma), replace(gas, miss=miss)


def _natural_sizes(samples: Samples, given: Mapping[str, float]) -> dict[str, float]:
    V, P = samples.values[:2]
    T = samples.values[2] if samples.has_temperature else _ROOM_TEMPERATURE
    most = V.min() / (2 * given["b"]) if given.get("b") else np.inf
    n = given.get("n", min(np.median(P * V / T) / GAS_CONSTANT, most))
    sizes = {"n": n, "a": np.min(P * V**2) / n**2, "b": V.min() / n, "T_crit": np.median(T), "omega": 0.1}
    sizes |= {"V_offset": np.ptp(V) or V[0], "P_offset": np.ptp(P) or P[0]}
    return {name: float(size) for name, size in sizes.items()}


def _with_offsets_of_ideal_gas(samples: Samples, gas: Gas) -> Gas:
    """(P + p)(V + v) = n R T is linear in v, p and n, which gives least squares a sound start."""
    V, P, T = samples.values
    wanted = {name: column for name, column in zip(OFFSETS, (P, V), strict=True) if name in gas.unknowns}
    terms = np.column_stack([*wanted.values(), T, *([np.ones_like(T)] if len(wanted) > 1 else [])])
    factors = np.linalg.lstsq(terms / terms.max(axis=0), -P * V)[0] / terms.max(axis=0)
    moved = gas.with_values(dict(zip(wanted, factors.tolist(), strict=False)))
    V, P, T = values = samples.values + moved.offsets[:, None]
    amount = {"n": float(np.median(P * V / T)) / GAS_CONSTANT} if "n" in gas.unknowns else {}
    return moved.with_values(amount) if values.min() > 0 else gas


def _misses(samples: Samples, gas: Gas) -> Array:
    """The share by which each measured T differs from the equation of state's."""
    V, P, T = samples.values + gas.offsets[:, None]
    return np.log(gas.temperature(V, P) / T)


def _best_equation_of_state(samples: Samples, ideal: Gas, known: Mapping[str, float]) -> Gas:
    """A rival must repay its parameters, and either reach the noise or come far nearer to it."""
    best, misfit = ideal, states_of(samples, ideal).misfit
    for name in _RIVALS:
        if is_noise(misfit) and not _has_trend(samples, _misses(samples, best)):
            break
        rival = refine(samples, first_guess(samples, substance(name), known, ()))
        left = states_of(samples, rival).misfit
        is_near = is_noise(left) or 20 * (left @ left) < misfit @ misfit
        if is_near and _repays(misfit, left) and _is_plausible(samples, rival):
            best, misfit = rival, left
    return best


def _has_trend(samples: Samples, misses: Array) -> bool:
    """Whether terms in density and T take much from the misses. If not, no other gas would."""
    density, coldness = (row.min() / row for row in samples.values[::2])
    terms = np.column_stack([density**0, density, density**2, density * coldness])
    last_places = sum(rounding_of(row).last_place(row) / row for row in samples.values)
    is_rounding = np.all(abs(misses) <= EXACT + 0.75 * last_places)
    return not is_rounding and _repays(misses, misses - terms @ np.linalg.lstsq(terms, misses)[0])


def _repays(before: Array, after: Array) -> bool:
    """A column's rounding or bias lasts for a whole leg, so what is left is also judged in long blocks."""
    if len(after) < _BLOCKS:
        return False
    in_blocks = np.mean([block.sum() ** 2 / len(block) for block in np.array_split(after, _BLOCKS)])
    return bool(
        before @ before - after @ after > 2 * PARAMETER * max(scatter(after, len(after) - 3) ** 2, in_blocks)
    )


def _is_plausible(samples: Samples, gas: Gas) -> bool:
    """A dead volume can look like a second virial coefficient, but like one that no gas has."""
    if "n" not in gas.values or samples.noise_level < CLEAN:
        return True
    V, P, T = samples.values
    return bool(np.median(abs(V / gas.values["n"] - GAS_CONSTANT * T / P)) < _LARGEST_VIRIAL)
