"""Which gas a trace shows, and first values for its unknowns and for offsets.

With T, the equation of state says so by itself. Without, only the shapes of the legs can.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from cycles.substances import Substance, substance
from cycles.symbols import GAS_CONSTANT
from fitting.gas import OFFSETS, Gas
from fitting.labelling import USUAL_GAMMAS, label, simplest
from fitting.processes import (
    ADIABATIC,
    BEFORE_GAMMA,
    FLEXIBLE,
    ISOBARIC,
    ISOCHORIC,
    ISOTHERMAL,
    LINEAR,
    PARAMETER,
    Curve,
    fit_curve,
    is_noise,
    scatter,
)
from fitting.refining import refine
from fitting.samples import EXACT, Samples
from fitting.segmenting import LEG, find_corners, split_at_reversals
from fitting.states import states_of
from fitting.strokes import Indices

_RIVALS = ("van-der-waals", "photon", "redlich-kwong")
_LARGEST_VIRIAL = 1e-3  # m^3/mol
_SLIGHT_MISS = 3e-3
_NAMINGS = 3
_CLEAN = 1e-4
_GRID = {
    "a": (0.02, 0.1, 0.4, 1.5),
    "b": (0.02, 0.1, 0.4),
    "V_offset": (0, 0.3, 1, 4),
    "P_offset": (0, 0.3, 1, 4),
}
_TEXTBOOK = (ISOCHORIC, ISOTHERMAL, ISOBARIC, ADIABATIC)


def identify(
    samples: Samples, named: Substance | None, known: Mapping[str, float], offsets: Sequence[str]
) -> Gas:
    """The `named` gas, or else the simplest that fits. `offsets` names those that are to be fitted."""
    first = first_guess(samples, named or substance("ideal"), known, offsets)
    if samples.has_temperature:
        gas = refine(samples, first)
        return gas if named or offsets else _best_equation_of_state(samples, gas, known)
    return replace(_without_temperature(samples, first, named is None, known), is_trusted=named is not None)


def _without_temperature(samples: Samples, first: Gas, is_unnamed: bool, known: Mapping[str, float]) -> Gas:
    """Only a clean trace can show, by its shapes alone, that its gas is not ideal."""
    if first.unknowns.keys() - {"gamma"}:
        return _from_shapes(samples, first)
    if is_unnamed and samples.noise_level < _CLEAN and not _fits_shapes(samples, first):
        rival = _from_shapes(samples, first_guess(samples, substance("van-der-waals"), known, ()))
        return rival if _fits_shapes(samples, rival) else first
    return first


def allow_for_misfit(samples: Samples, gas: Gas) -> tuple[Samples, Gas]:
    """Widen the errors by what the equation of state leaves, so that it cannot bend the legs.

    A slight misfit may be the equation's own, in P as much as in T. A gross one is the thermometer's.
    """
    if not samples.has_temperature or is_noise(states_of(samples, gas).misfit):
        return samples, gas
    miss = _miss(samples, gas)
    widening = miss * np.array([[0], [1], [1]] if miss < _SLIGHT_MISS else [[0], [0], [3]])
    sigma = np.hypot(samples.sigma, widening * (samples.values + gas.offsets[:, None]))
    return replace(samples, sigma=sigma), replace(gas, miss=miss)


def _miss(samples: Samples, gas: Gas) -> float:
    V, P, T = samples.values + gas.offsets[:, None]
    return float(np.sqrt(np.mean(np.log(gas.temperature(V, P) / T) ** 2)))


def first_guess(
    samples: Samples, model: Substance, known: Mapping[str, float], offsets: Sequence[str]
) -> Gas:
    """First values. Without T or n, the amount shows only through known values of a or b."""
    V, P = samples.values[:2]
    T = samples.values[2] if samples.has_temperature else 300.0
    given, names = {**model.values, **known}, [parameter.name for parameter in model.parameters]
    has_amount = (
        samples.has_temperature or "n" not in names or any(given.get(name) for name in ("n", "a", "b"))
    )
    n = given.get("n", float(np.median(P * V / T)) / GAS_CONSTANT if has_amount else 1.0)
    sizes = {"n": n, "a": np.min(P * V**2) / n**2, "b": V.min() / n, "T_crit": np.median(T)}
    sizes |= {"V_offset": np.ptp(V) or V[0], "P_offset": np.ptp(P) or P[0]}
    if given.get("b") and "n" not in given:
        n = min(n, 0.5 * V.min() / given["b"])
    # An isotherm shows b^2 better than b, so b is best approached from above.
    share = 0.2 if samples.has_temperature else 1e-3
    starts = {
        "n": n,
        "a": share * sizes["a"],
        "b": share * sizes["b"],
        "gamma": USUAL_GAMMAS[1],
        "omega": 0.1,
    }
    starts |= {"T_crit": sizes["T_crit"], **dict.fromkeys(OFFSETS, 0.0)}
    missing = [name for name in (*names, *offsets) if name not in given]
    values = given | {name: float(starts.get(name, 1.0)) for name in missing}
    unknowns = {name: float(sizes.get(name, 1.0)) for name in missing if has_amount or name != "n"}
    return Gas(model, values, unknowns, None if "gamma" in unknowns else "given", has_amount, is_trusted=True)


def _best_equation_of_state(samples: Samples, ideal: Gas, known: Mapping[str, float]) -> Gas:
    """A rival must repay its parameters, and either reach the noise or come far nearer to it."""
    best, misfit = ideal, states_of(samples, ideal).misfit
    for name in _RIVALS:
        if _miss(samples, best) < EXACT or (is_noise(misfit) and name != _RIVALS[0]):
            break
        rival = refine(samples, first_guess(samples, substance(name), known, ()))
        left = states_of(samples, rival).misfit
        before, after = misfit @ misfit, left @ left
        # A column's rounding or bias lasts for a whole leg, so the misfit is also judged in long blocks.
        in_blocks = np.mean(
            [block.sum() ** 2 / len(block) for block in np.array_split(left, min(10, len(left)))]
        )
        price = 2 * PARAMETER * max(scatter(left, len(left) - len(rival.unknowns)) ** 2, in_blocks)
        is_better = len(left) > 5 and price < before - after and (is_noise(left) or 20 * after < before)
        if is_better and _is_plausible(samples, rival):
            best, misfit = rival, left
    return best


def _is_plausible(samples: Samples, gas: Gas) -> bool:
    """A dead volume can look like a second virial coefficient, but like one that no gas has."""
    if "n" not in gas.values or samples.noise_level < _CLEAN:
        return True
    V, P, T = samples.values
    return bool(np.median(abs(V / gas.values["n"] - GAS_CONSTANT * T / P)) < _LARGEST_VIRIAL)


def _rough_legs(samples: Samples, gas: Gas) -> list[Indices]:
    """Pieces that each lie within one leg, though the gas is not yet right."""
    states = states_of(replace(samples, tolerance=_CLEAN), gas)
    corners = find_corners(states, BEFORE_GAMMA)
    return split_at_reversals(states, np.array([0, len(samples) - 1]) if corners is None else corners)


def _flexible_curves(samples: Samples, gas: Gas, legs: list[Indices]) -> list[Curve]:
    """The flexible function on each piece that is not straight in the P-V plane."""
    states = states_of(samples, gas)
    straight = (
        simplest(states, members, (ISOCHORIC, ISOBARIC, LINEAR)) for members in legs if len(members) > 4
    )
    return [fit_curve(FLEXIBLE, states, curve.members) for curve in straight if not is_noise(curve.residuals)]


def _fits_shapes(samples: Samples, gas: Gas) -> bool:
    return all(
        is_noise(curve.residuals) for curve in _flexible_curves(samples, gas, _rough_legs(samples, gas))
    )


def _from_shapes(samples: Samples, gas: Gas) -> Gas:
    """Least squares from the best nodes of a grid, also as if there were one leg, and from the flexible function."""
    legs, lone = _rough_legs(samples, gas), [np.arange(len(samples))]
    starts = [
        (start, members)
        for members in (legs, lone)[: len(legs)]
        for start in _from_grid(samples, gas, members)
    ]
    starts.append((refine(samples, gas, _flexible_curves(samples, gas, legs)), legs))
    labelled = [label(states_of(samples, start), members) for start, members in starts]
    least = min(sum(curve.chi_square for curve in curves) for _, curves in labelled)
    variance = max(1, least / max(len(samples) - 2 - len(gas.unknowns), 1))
    return refine(samples, *min(labelled, key=lambda option: _total_cost(option, variance)))


def _from_grid(samples: Samples, gas: Gas, legs: list[Indices]) -> list[Gas]:
    """Each node names the legs in its own way. The best node for each of the best namings is refined."""
    best: dict[tuple[str, ...], tuple[Gas, list[Curve]]] = {}
    for node, curves in sorted(
        (_textbook_curves(samples, node, legs) for node in _grid(gas)), key=_total_cost
    ):
        best.setdefault(tuple(curve.process.name for curve in curves), (node, curves))
    return [refine(samples, *option) for option in list(best.values())[:_NAMINGS]]


def _grid(gas: Gas) -> list[Gas]:
    axes = {
        name: [gas.values[name] + share * gas.unknowns[name] for share in shares]
        for name, shares in _GRID.items()
        if name in gas.unknowns
    }
    axes |= {"gamma": list(USUAL_GAMMAS)} if "gamma" in gas.unknowns else {}
    return [gas.with_values(dict(zip(axes, node, strict=True))) for node in product(*axes.values())]


def _textbook_curves(samples: Samples, gas: Gas, legs: list[Indices]) -> tuple[Gas, list[Curve]]:
    states = states_of(samples, gas)
    return gas, [simplest(states, members, _TEXTBOOK) for members in legs]


def _total_cost(labelled: tuple[Gas, list[Curve]], variance: float = 1.0) -> float:
    return sum(curve.chi_square / variance + curve.process.penalty + LEG for curve in labelled[1])
