"""The fitted legs of a loop as a `Cycle` in readable symbols, whose values are the fitted numbers."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from cycles.cycle import MAX_LEGS, Cycle
from cycles.errors import InputError
from cycles.legs import Leg
from cycles.processes import PROCESSES
from fitting.gas import Estimate, Gas
from fitting.legs import FittedLeg

_EXTREMES = {"V": ("V_min", "V_max"), "P": ("P_min", "P_max"), "T": ("T_c", "T_h")}
_SAME = 1e-9
_STARTS_TRIED = 6


@dataclass(frozen=True)
class _Names:
    """Hands out symbols. Values that agree to within `tolerance` share one."""

    corners: Sequence[dict[str, float]]
    tolerance: float
    values: dict[str, float]

    def of_state(self, quantity: str, value: float) -> str:
        levels = [corner[quantity] for corner in self.corners]
        for name, extreme in zip(_EXTREMES[quantity], (min(levels), max(levels)), strict=True):
            if abs(value - extreme) <= self.tolerance * value:
                self.values.setdefault(name, value)
                return name
        return self.numbered(quantity, value, self.tolerance * value)

    def of_parameter(self, stem: str, estimate: Estimate) -> str:
        if abs(self.values.setdefault(stem, estimate.value) - estimate.value) <= _slack(estimate):
            return stem
        return self.numbered(stem, estimate.value, _slack(estimate))

    def numbered(self, stem: str, value: float, slack: float) -> str:
        number = 1
        while abs(self.values.setdefault(f"{stem}_{number}", value) - value) > slack:
            number += 1
        return f"{stem}_{number}"


def build_cycle(legs: Sequence[FittedLeg], gas: Gas, span: float | None, noise: float) -> Cycle | None:
    """None if a leg has no law, or the laws give no loop through the fitted corners. `noise` is relative."""
    if not 2 <= len(legs) <= MAX_LEGS or any(leg.process not in PROCESSES for leg in legs):
        return None
    corners = [_state(gas, *leg.ends[0]) for leg in legs]
    for first in _starts(legs, corners, max(_SAME, noise))[:_STARTS_TRIED]:
        order = [*range(first, len(legs)), *range(first)]
        names = _Names([corners[index] for index in order], max(_SAME, noise), {})
        with suppress(InputError):
            cycle = _cycle([legs[index] for index in order], gas, span, names)
            if _passes_through(cycle, names.corners, max(1e-3, 2 * noise)):
                return cycle
    return None


def _slack(estimate: Estimate) -> float:
    return max(3 * (estimate.stderr or 0), _SAME)


def _state(gas: Gas, V: float, P: float) -> dict[str, float]:
    return {"V": V, "P": P, "T": float(gas.temperature(np.array(V), np.array(P)))}


def _starts(legs: Sequence[FittedLeg], corners: Sequence[dict[str, float]], tolerance: float) -> list[int]:
    """Where to begin, best first: after a straight line, which closes any loop; else coldest and largest."""
    coldest = min(corner["T"] for corner in corners) * (1 + tolerance)
    return sorted(
        range(len(legs)),
        key=lambda i: (legs[i - 1].process != "linear", max(corners[i]["T"], coldest), -corners[i]["V"]),
    )


def _cycle(legs: Sequence[FittedLeg], gas: Gas, span: float | None, names: _Names) -> Cycle:
    start = {quantity: names.of_state(quantity, names.corners[0][quantity]) for quantity in _start(legs, gas)}
    described = list(_described(legs, gas, span, names))
    shown = [each.name for each in gas.substance.parameters if each.name != "gamma" or gas.gamma_basis]
    values = {name: gas.values[name] for name in shown if gas.substance.values.get(name) != gas.values[name]}
    example = {} if gas.gamma_basis else {"gamma": gas.values["gamma"]}
    return Cycle("fitted", gas.substance, start, described, values | names.values, example=example)


def _start(legs: Sequence[FittedLeg], gas: Gas) -> str:
    adjoining = {legs[0].process, legs[-1].process}
    return "VT" if gas.has_amount and ("isothermal" in adjoining or "isobaric" not in adjoining) else "VP"


def _described(legs: Sequence[FittedLeg], gas: Gas, span: float | None, names: _Names) -> Iterator[Leg]:
    """The last leg returns to the start, and the one before it is solved so that it can."""
    fixed = len(legs) - (1 if legs[-1].process == "linear" else 2)
    for index, leg in enumerate(legs):
        quantities = _fixing(leg.process, legs[index + 1].process, gas) if index < fixed else ""
        to = {each: names.of_state(each, names.corners[index + 1][each]) for each in quantities}
        yield Leg(leg.process, to, None, None, **_law(leg, span, names))


def _fixing(process: str, following: str, gas: Gas) -> str:
    """What names a leg's end: the quantity that the next leg holds, where that is easy to solve for."""
    if process == "linear":
        return "PV"
    if process == "isochoric":
        return "T" if gas.has_amount and following != "isobaric" else "P"
    if process in ("adiabatic", "isobaric") and following == "isothermal" and gas.has_amount:
        return "T"
    return "P" if process in ("adiabatic", "isothermal") and following == "isobaric" else "V"


def _law(leg: FittedLeg, span: float | None, names: _Names) -> dict[str, str]:
    if leg.process == "polytropic":
        return {"exponent": names.of_parameter("m", leg.parameters["exponent"])}
    if leg.process != "heat-loss":
        return {}
    volumes = [corner["V"] for corner in names.corners]
    if span is None or abs(span - np.ptp(volumes)) <= _SAME * span:
        width = f"{names.of_state('V', max(volumes))} - {names.of_state('V', min(volumes))}"
    else:
        width = names.of_parameter("span", Estimate(span, 0.0))
    return {"K": names.of_parameter("K", leg.parameters["K"]), "span": width}


def _passes_through(cycle: Cycle, corners: Sequence[dict[str, float]], tolerance: float) -> bool:
    """A solved corner can have a second root, far from the measured one."""
    if set(cycle.free) - {"gamma"}:
        return False
    solved = [[state.V, state.T] for state in cycle.solution.states]
    return np.allclose(solved, [[corner["V"], corner["T"]] for corner in corners], rtol=tolerance, atol=0)
