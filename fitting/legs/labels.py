"""The simplest process for each leg, and the gamma under which the legs are simplest together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fitting.gas.model import Gas
from fitting.gas.states import States
from fitting.legs.curves import (
    ADIABATIC,
    FLEXIBLE,
    PARAMETER,
    POWER_LAW,
    WITH_GAMMA,
    WITHOUT_GAMMA,
    Curve,
    Regression,
    fit_curve,
    is_noise,
)
from fitting.signal.strokes import Indices

USUAL_GAMMAS = (5 / 3, 7 / 5)
# Another gamma costs more than one exponent, so a lone polytrope is not declared to be an adiabat.
_OTHER_GAMMA = PARAMETER + 3
_GAMMA_RANGE = (1.02, 3.0)
_MAX_SUGGESTIONS = 4
_PRIOR_SAMPLES, _LEAST_VARIANCE = 3, 0.05


def processes_for(states: States) -> tuple[Regression, ...]:
    """The processes that a leg may be called."""
    return WITHOUT_GAMMA + (_insulated(states) if states.gas.gamma_basis else ())


def _insulated(states: States) -> tuple[Regression, ...]:
    """With gamma unknown, heat loss would fit any slight bend of an approximate polytrope."""
    return (ADIABATIC,) if states.is_approximate and "gamma" in states.gas.unknowns else WITH_GAMMA


def label(states: States, legs: Sequence[Indices]) -> tuple[Gas, list[Curve]]:
    """The gas with its gamma, and a curve for each leg."""
    plain = [simplest(states, members, WITHOUT_GAMMA) for members in legs]
    if "gamma" not in states.gas.unknowns:
        return states.gas, _with_adiabats(states, plain)
    prices = dict.fromkeys(_suggested_gammas(states, plain), _OTHER_GAMMA)
    options = [(replace(states.gas, gamma_basis=None), plain, 0.0)]
    for gamma, price in (prices | dict.fromkeys(USUAL_GAMMAS, 0.0)).items():
        trial = states.with_gamma(gamma)
        gas = replace(trial.gas, gamma_basis="fitted" if states.gas.is_trusted else "assumed")
        options.append((gas, _with_adiabats(trial, plain), price))
    variances = np.min([[_variance(curve) for curve in curves] for _, curves, _ in options], axis=0)
    gas, curves, _ = min(options, key=lambda option: sum(map(_cost, option[1], variances)) + option[2])
    return gas, curves


def simplest(states: States, members: Indices, processes: Sequence[Regression]) -> Curve:
    """The process of least cost. Those with a slope are spared if they cannot repay it."""
    curves = [fit_curve(process, states, members) for process in processes if not process.regressors]
    if all(curve.chi_square > PARAMETER * _LEAST_VARIANCE for curve in curves):
        curves += [fit_curve(process, states, members) for process in processes if process.regressors]
    return _cheapest(curves)


def rivals(curve: Curve) -> tuple[str, ...]:
    """Other processes, no less simple, that fit the leg about as well."""
    processes = processes_for(curve.states)
    if curve.process not in processes:
        return ()
    others = [
        fit_curve(process, curve.states, curve.members)
        for process in processes
        if process is not curve.process and len(process.regressors) <= len(curve.process.regressors)
    ]
    bound = curve.chi_square + _variance(curve) * PARAMETER / 2
    return tuple(other.process.name for other in others if other.chi_square < bound and other.cost < np.inf)


def _with_adiabats(states: States, plain: list[Curve]) -> list[Curve]:
    """Each curve, or an insulated one in its place. Heat loss is spared where a simpler curve fits."""
    return [
        _cheapest(
            [
                curve,
                simplest(states, curve.members, (ADIABATIC,) if _is_settled(curve) else _insulated(states)),
            ]
        )
        for curve in plain
    ]


def _is_settled(curve: Curve) -> bool:
    return not curve.process.regressors and is_noise(curve.residuals)


def _cheapest(curves: list[Curve]) -> Curve:
    variance = min(map(_variance, curves))
    return min(curves, key=lambda curve: _cost(curve, variance))


def _variance(curve: Curve) -> float:
    """The leg's own variance over the estimated one, which stands in where the leg has few samples."""
    if curve.cost == np.inf:
        return np.inf
    pooled = (curve.freedom * curve.scatter**2 + _PRIOR_SAMPLES) / (max(curve.freedom, 0) + _PRIOR_SAMPLES)
    return max(pooled, _LEAST_VARIANCE)


def _cost(curve: Curve, variance: float) -> float:
    return curve.chi_square / variance + curve.process.penalty if curve.cost < np.inf else np.inf


def _suggested_gammas(states: States, plain: list[Curve]) -> list[float]:
    """The gamma that would make each of the least simple legs an adiabat, or heat loss."""
    gammas = []
    sloped = [curve for curve in plain if not _is_settled(curve)]
    for curve in sorted(sloped, key=lambda curve: -curve.cost + curve.freedom)[:_MAX_SUGGESTIONS]:
        power, lossy = (fit_curve(process, states, curve.members) for process in (POWER_LAW, FLEXIBLE))
        is_lossy = lossy.freedom > 1 and lossy.cost < power.cost and lossy.loss_rate > 0
        if is_lossy and not states.is_approximate:
            gammas.append(states.gas.values["gamma"] - lossy.slopes[0])
        elif states.gas.is_trusted:
            gammas.append(states.gas.values["gamma"] - power.slopes[0])
    return [float(gamma) for gamma in gammas if _GAMMA_RANGE[0] < gamma < _GAMMA_RANGE[1]]
