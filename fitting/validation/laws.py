"""Checks of a sampled loop against thermodynamics. Each can fail, and its tolerance follows the noise."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cycles.trace import Array
from fitting.signal.work import step_works
from fitting.validation.heat_flow import SIGNIFICANT, GasPath, HeatFlow

ROUNDING = 1e-6
"""Relative differences below this pass, however clean the data."""

_OUTLIER = 4.0
_NEEDS_T = "It needs a measured temperature: without one it holds by construction."


@dataclass(frozen=True)
class Check:
    """`passed` is None for a check that the data cannot support; `detail` then says what is missing."""

    name: str
    passed: bool | None
    detail: str


class Excursion(NamedTuple):
    """Consecutive samples whose mean exceeds what noise allows by `excess` standard deviations."""

    where: slice
    excess: float

    def place(self, samples: GasPath) -> str:
        first, last = samples.rows[self.where][[0, -1]]
        return f"at sample {first}" if first == last else f"over samples {first} to {last}"


def closure(rows: NDArray[np.intp], columns: dict[str, tuple[Array, Array]], is_loop: bool) -> Check:
    """Whether the path ends where it began, to within a step. `columns` holds values and their noise."""
    gaps, wide = [], []
    for name, (values, sigma) in columns.items():
        gap, scale = abs(values[-1] - values[0]), np.ptp(values) or 1.0
        steps = np.abs(np.diff(values))
        step = max(*steps[:3], *steps[-3:], steps.mean())
        gaps.append(f"{_percent(gap / scale)} in {name}")
        wide.append(gap > 1.5 * step + SIGNIFICANT * np.hypot(sigma[0], sigma[-1]) + ROUNDING * scale)
    passed = is_loop and not any(wide)
    verdict = "" if passed else " That is more than a step and the noise." if is_loop else " It is no loop."
    detail = (
        f"Sample {rows[-1]} differs from sample {rows[0]} by {', '.join(gaps)}, as shares of their ranges."
    )
    return Check("closure", passed, detail + verdict)


def one_substance(samples: GasPath) -> Check:
    """Whether P, V and T obey the substance's equation of state all along."""
    if samples.sigma_T is None:
        return Check("one substance", None, _NEEDS_T)
    excess, sigma = _excess_pressure(samples)
    worst = max((_worst_stretch(sign * excess, sigma, samples.P) for sign in (1, -1)), key=lambda s: s.excess)
    share, law = excess / samples.P, f"the {samples.substance.name} equation of state"
    noise = _percent(_rms(sigma / samples.P))
    if worst.excess <= 0 and _rms(sigma / samples.P) > 1 / (2 * SIGNIFICANT):
        return Check("one substance", None, f"The samples are too noisy or too few: the noise seems {noise}.")
    if worst.excess <= 0:
        return Check(
            "one substance", True, f"P is within {_percent(_rms(share))} (rms) of {law}; noise {noise}."
        )
    off = share[worst.where].mean()
    detail = f"P is {_percent(abs(off))} {'above' if off > 0 else 'below'} {law} {worst.place(samples)}"
    return Check("one substance", False, f"{detail}; noise {noise}.")


def first_law(loop: GasPath) -> Check:
    """Whether the work, from P and V, equals the net heat, the integral of T dS from T and V."""
    if loop.sigma_T is None:
        return Check("first law", None, _NEEDS_T)
    # Round a loop, T dS integrates to the work of the pressure that T and V imply.
    surplus, tolerance = _excess_integral(loop, np.ones_like(loop.V))
    work = step_works(*loop.path).sum()
    detail = f"Work {work:.6g} and net heat {work - surplus:.6g} differ by {abs(surplus):.2g}"
    return _judged("first law", abs(surplus), tolerance, work, detail)


def second_law(loop: GasPath) -> Check:
    """Clausius: the integral of dQ/T round the loop is not positive, with dQ = dU + P dV."""
    if loop.sigma_T is None:
        return Check("second law", None, _NEEDS_T)
    integral, tolerance = _excess_integral(loop, 1 / loop.T)
    detail = f"The integral of dQ/T round the loop is {integral:.2g}"
    return _judged("second law", integral, tolerance, np.ptp(loop.V) * np.mean(loop.P / loop.T), detail)


def carnot_bound(flow: HeatFlow, T_c: float, T_h: float) -> Check:
    """Whether the efficiency is at most 1 - T_c/T_h."""
    bound = 1 - T_c / T_h
    margin = bound - flow.efficiency
    detail = f"The efficiency is {abs(margin):.2g} {'below' if margin >= 0 else 'above'} Carnot's {bound:.6g}"
    detail += f" for {T_c:.6g} K and {T_h:.6g} K"
    return _judged("Carnot bound", -margin, _efficiency_tolerance(flow), bound, detail)


def formula(flow: HeatFlow, value: float) -> Check:
    """Whether the measured efficiency is the `value` of the formula derived from the fitted legs."""
    difference = abs(flow.efficiency - value)
    detail = f"The measured efficiency and the formula's differ by {difference:.2g}"
    return _judged("formula", difference, _efficiency_tolerance(flow), value, detail)


def reservoirs(samples: GasPath, T_c: float | None, T_h: float | None, is_engine: bool) -> Check:
    """Whether the gas stays between the reservoirs, as that of an engine must."""
    sigma, faults = samples.temperature_noise(), []
    for limit, sign, beyond in ((T_h, 1, "above T_h"), (T_c, -1, "below T_c")):
        if limit is not None:
            excess = sign * (samples.T - limit)
            if (worst := _worst_stretch(excess, sigma, samples.T)).excess > 0:
                faults.append(
                    f"The gas is {excess[worst.where].mean():.4g} K {beyond} {worst.place(samples)}."
                )
    if faults and not is_engine:
        return Check("reservoirs", None, " ".join([*faults, "A loop that takes work may go beyond them."]))
    reach = "The gas runs from {:.6g} K to {:.6g} K.".format(*temperature_range(samples))
    return Check("reservoirs", not faults, " ".join(faults) or reach)


def temperature_range(samples: GasPath) -> tuple[float, float]:
    """The lowest and highest temperatures, averaged over as many samples as the noise calls for."""
    T, sigma = samples.T, samples.temperature_noise()
    noise = max(sigma.max(), ROUNDING**2 * T.max())
    coldest, hottest = (_highest_stretch(sign * T / noise, SIGNIFICANT).where for sign in (-1, 1))
    return float(T[coldest].mean()), float(T[hottest].mean())


def _judged(name: str, excess: float, tolerance: float, size: float, detail: str) -> Check:
    """A pass means nothing where the tolerance is as large as half the `size` of what is checked."""
    if excess <= tolerance and tolerance > abs(size) / 2:
        return Check(name, None, f"{detail}. The samples are too noisy or too few for that to count.")
    return Check(name, bool(excess <= tolerance), f"{detail}; the tolerance is {tolerance:.2g}.")


def _efficiency_tolerance(flow: HeatFlow) -> float:
    return SIGNIFICANT * flow.efficiency_stderr + ROUNDING


def _excess_pressure(samples: GasPath) -> tuple[Array, Array]:
    """The measured P less the one that T and V imply, and the noise of that difference."""
    by_T, by_V = samples.pressure_slopes()
    parts = (samples.sigma_P, by_T * samples.temperature_noise(), by_V * samples.sigma_V)
    return samples.P - samples.of(samples.substance.pressure), np.linalg.norm(parts, axis=0)


def _excess_integral(loop: GasPath, weight: Array) -> tuple[float, float]:
    """The integral of weight times excess pressure dV, and what noise and a bias as large as it allow."""
    (excess, sigma), V = _excess_pressure(loop), loop.path[0]
    scatter = np.linalg.norm(weight * sigma * np.gradient(V))
    bias = np.mean(weight * (sigma + ROUNDING * loop.P)) * np.ptp(V)
    return float(np.trapezoid(weight * excess, V)), float(SIGNIFICANT * scatter + bias)


def _worst_stretch(excess: Array, sigma: Array, scale: Array) -> Excursion:
    """Where `excess` is most clearly positive.

    One standard deviation is always allowed, since rounding errors do not average out. In a long
    noisy record it takes more than a lone outlier to fail.
    """
    floor = ROUNDING * np.abs(scale)
    scores = excess / (sigma + floor / SIGNIFICANT)
    worst = _highest_stretch(scores - 1, SIGNIFICANT)
    if worst.excess > 0 and len(scores) >= 30 and np.median(sigma / floor) > 1:
        return _highest_stretch(np.clip(scores, -_OUTLIER, _OUTLIER) - 1, SIGNIFICANT)
    return worst


def _highest_stretch(scores: Array, margin: float) -> Excursion:
    """Of the stretches of 1, 2, 4, ... samples, that whose mean less `margin` standard errors is highest."""
    best, means, width = Excursion(slice(0, 1), -np.inf), scores, 1
    while means.size:
        first = int(means.argmax())
        excess = float(means[first] - margin / np.sqrt(width))
        best = Excursion(slice(first, first + width), excess) if excess > best.excess else best
        means, width = (means[:-width] + means[width:]) / 2, 2 * width
    return best


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _percent(share: float) -> str:
    return f"{100 * share:.2g} %" if share < 0.995 else f"{100 * share:.0f} %"
