"""A smooth loop as harmonics of the angle theta, which is defined by V = V_0 + V_1 cos(theta).

Then P = P_0 + P_1 cos(theta + phi_1) + P_2 cos(2 theta + phi_2) + ..., and only the first harmonic does work.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy
from sympy import Eq, Expr, Symbol, cos

from cycles.algebra.evaluation import Numerical
from cycles.trace import Array
from fitting.gas.model import Estimate
from fitting.legs.portions import Portion
from fitting.legs.smooth import SmoothCurve
from fitting.thresholds import EXACT, PARAMETER

HARMONIC = "harmonic"
THETA = Symbol("theta")
WORK = sympy.pi * Symbol("P_1") * Symbol("V_1") * sympy.sin(Symbol("phi_1"))
_ORDERS = np.arange(1, 21)
_PLACES = np.linspace(-1, 1, 512, endpoint=False)
_WOBBLE = 0.02  # The share by which the piston's travel may exceed two strokes.


def is_harmonic(curve: object) -> bool:
    """Whether it is a smooth loop on which the piston goes out and back once."""
    if not (isinstance(curve, SmoothCurve) and curve.is_loop):
        return False
    V = curve.at(_PLACES)[0]
    return bool(abs(V - np.roll(V, 1)).sum() < 2 * np.ptp(V) * (1 + _WOBBLE))


@dataclass(frozen=True, eq=False)
class Harmonics:
    """Of the `curve` that is the whole of a `portion`."""

    curve: SmoothCurve
    portion: Portion

    @cached_property
    def parameters(self) -> dict[str, Estimate]:
        """V_0, V_1, P_0, each harmonic that stands out of the noise, and the work. Angles are in radians."""
        curves, widening = (self.curve, *self.curve.deviations()), self.portion.widening
        series = np.array([_series(*self.portion.in_units(each.at(_PLACES))) for each in curves])
        own, changes = series[0], (series[1:] - series[0]) * widening

        def error(change: Array) -> float:
            return float(np.linalg.norm(change))

        means = zip(("V_0", "V_1", "P_0"), own.real.tolist(), changes.T.real, strict=False)
        found = {name: Estimate(value, error(change)) for name, value, change in means}
        least = np.maximum(
            np.linalg.norm(changes[:, 3:], axis=0) * (PARAMETER / 2) ** 0.5,
            EXACT / 10 * abs(own[3]),
        )
        count = np.max(_ORDERS[abs(own[3:]) > least], initial=1)
        for order, value, change in zip(_ORDERS[:count], own[3:], changes.T[3:], strict=False):
            found[f"P_{order}"] = Estimate(float(abs(value)), error((change / value).real * abs(value)))
            found[f"phi_{order}"] = Estimate(float(np.angle(value)), error((change / value).imag))
        works = np.pi * (changes[:, 1].real * own[3].imag + own[1].real * changes[:, 3].imag)
        return found | {"work": Estimate(float(np.pi * own[1].real * own[3].imag), error(works))}

    @cached_property
    def waves(self) -> list[tuple[int, float, float]]:
        """The order, amplitude and phase of each harmonic of P."""
        found = self.parameters
        return [
            (k, found[f"P_{k}"].value, found[f"phi_{k}"].value) for k in _ORDERS.tolist() if f"P_{k}" in found
        ]

    @property
    def pressure(self) -> Eq:
        waves: list[Expr] = [
            size * cos(order * THETA + phase, evaluate=False) for order, size, phase in self.waves
        ]
        return Eq(Symbol("P"), sympy.Add(self.parameters["P_0"].value, *waves), evaluate=False)

    @property
    def volume(self) -> Eq:
        mean, size = (self.parameters[name].value for name in ("V_0", "V_1"))
        return Eq(Symbol("V"), mean + size * cos(THETA), evaluate=False)

    def at(self, theta: Array) -> Array:
        """Rows of V and P at these angles."""
        middle, size, mean = (self.parameters[each].value for each in ("V_0", "V_1", "P_0"))
        orders, heights, phases = np.transpose(self.waves)
        waves = np.cos(np.multiply.outer(theta, orders) + phases) @ heights
        return np.array([middle + size * np.cos(theta), mean + waves])

    def stroke(self, name: str, sign: int) -> type[Numerical]:
        """P as a named function of V, where theta has this sign. Written out, it would fill pages."""
        middle, size = (self.parameters[each].value for each in ("V_0", "V_1"))

        def numbers(V: Array) -> Array:
            return self.at(sign * np.arccos(np.clip((V - middle) / size, -1, 1)))[1]

        return type(name, (Numerical,), {"numbers": staticmethod(numbers), "_imp_": staticmethod(numbers)})


def _series(V: Array, P: Array) -> Array:
    """V_0, V_1, P_0, and P_k exp(i phi_k) for each order, from states round a loop."""
    (top, most), (bottom, least) = _peak(V), _peak(-V)
    mean, size = (most - least) / 2, (most + least) / 2
    is_shrinking = (np.arange(len(V)) - top) % len(V) < (bottom - top) % len(V)
    theta = np.arccos(((V - mean) / size).clip(-1, 1)) * np.where(is_shrinking, 1, -1)
    # Fourier's integral is taken by parts, which spares it the pace of theta.
    rises = np.fft.irfft(np.fft.rfft(P) * 2j * np.pi * np.fft.rfftfreq(len(P)))
    turns = np.cumprod(np.broadcast_to(np.exp(1j * theta), (len(_ORDERS), len(theta))), axis=0)
    waves = turns.conj() @ rises / (1j * np.pi * _ORDERS)
    return np.array([mean, size, np.mean(P - (waves @ turns).real), *waves])


def _peak(values: Array) -> tuple[float, float]:
    """The place and height of the greatest of some periodic values, by a parabola."""
    index = int(values.argmax())
    before, own, after = values[np.arange(index - 1, index + 2) % len(values)]
    shift = (after - before) / (2 * (2 * own - before - after))
    return index + shift, own + shift * (after - before) / 4
