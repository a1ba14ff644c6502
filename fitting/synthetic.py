"""Traces whose legs are known, for trying the fitter.

The curves are written out here by hand, so that they share no error with `cycles`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cycles.trace import Array, Trace

_R = 8.31446261815324
_STRAIGHT = ("isochoric", "isobaric", "isothermal", "adiabatic", "polytropic")  # in ln V and ln P
_CURVED = ("heat-loss", "linear")
_SHORTEST, _LONGEST = 0.2, 2.5  # in the plane of ln V and ln P

State = tuple[float, float]  # V and P


@dataclass(frozen=True)
class TrueLeg:
    """`rate` is k of heat loss, in 1/m^3. Every other curve is fixed by its two ends."""

    process: str
    start: State
    end: State
    rate: float = 0.0

    def at(self, shares: Array) -> Array:
        """Rows of V and P, at these shares of the way in V (in P on an isochore)."""
        (V_0, P_0), (V_1, P_1) = self.start, self.end
        V = V_0 + (V_1 - V_0) * shares
        if self.process in ("isochoric", "isobaric", "linear"):
            return np.array([V, P_0 + (P_1 - P_0) * shares])
        exponent = (np.log(P_0 / P_1) - self.rate * abs(V_1 - V_0)) / np.log(V_1 / V_0)
        return np.array([V, P_0 * (V_0 / V) ** exponent * np.exp(-self.rate * abs(V - V_0))])


def sampled(legs: Sequence[TrueLeg], counts: Sequence[int], amount: float = 0.04, start: int = 0) -> Trace:
    """`counts` steps along each leg, and the last corner. A loop may begin at the sample `start`."""
    points = np.hstack([leg.at(np.arange(count) / count) for leg, count in zip(legs, counts, strict=True)])
    points = np.roll(points, -start, axis=1)
    V, P = np.column_stack([points, points[:, 0] if start else legs[-1].end])
    return Trace(V, P, P * V / (amount * _R))


def with_noise(trace: Trace, level: float, random: np.random.Generator) -> Trace:
    """Independent Gaussian errors on V, P and T, each `level` times the value."""
    V, P, T = 1 + level * random.standard_normal((3, len(trace)))
    return Trace(trace.V * V, trace.P * P, None if trace.T is None else trace.T * T)


def loop_through(processes: Sequence[str], corners: Sequence[State], rate: float = 0.0) -> list[TrueLeg]:
    """Each leg runs from its corner to the next. Those that lose heat do so at `rate`."""
    ends = zip(processes, corners, [*corners[1:], corners[0]], strict=True)
    return [TrueLeg(name, start, end, rate * (name == "heat-loss")) for name, start, end in ends]


def otto_loop(gamma: float) -> list[TrueLeg]:
    """With a compression ratio of 5."""
    corners = [(1e-3, 1e5), (2e-4, 1e5 * 5**gamma), (2e-4, 2.5e5 * 5**gamma), (1e-3, 2.5e5)]
    return loop_through(["adiabatic", "isochoric"] * 2, corners)


def heat_loss_loop(K: float) -> list[TrueLeg]:
    """Five legs of a monatomic gas. One is an expansion that loses K over the volume's range."""
    rate = -np.log(1 - K) / 8e-4
    released = 4.5e5 * 0.4 ** (5 / 3) * np.exp(-rate * 6e-4)
    corners = [(1e-3, 4e4), (2e-4, 2e5), (2e-4, 9e5), (4e-4, 4.5e5), (1e-3, released)]
    return loop_through(["isothermal", "isochoric", "isothermal", "heat-loss", "isochoric"], corners, rate)


def van_der_waals_isotherm(a: float, b: float, T: float) -> Trace:
    """V and P of one mole, compressed from 2 to 0.18 L."""
    V = np.geomspace(2e-3, 1.8e-4, 80)
    return Trace(V, _R * T / (V - b) - a / V**2)


def random_loop(random: np.random.Generator, count: int, gamma: float) -> list[TrueLeg]:
    """`count` legs of any process. No leg is short, and no two neighbours have nearly the same slope."""
    while True:
        legs = [_random_leg(random, (1e-3, 1e5), gamma)]
        while len(legs) < count - 2:
            legs.append(_random_leg(random, legs[-1].end, gamma))
        directions = [(name, _direction(random, name, gamma)) for name in random.choice(_STRAIGHT, 2)]
        legs += _closing(legs[-1].end, legs[0].start, directions)
        if len(legs) == count and all(map(_are_distinct, legs, legs[1:] + legs[:1])):
            return legs


def _direction(random: np.random.Generator, process: str, gamma: float) -> Array:
    """A unit vector in ln V and ln P. A polytrope keeps clear of the textbook exponents."""
    exponents = {"isobaric": 0.0, "isothermal": 1.0, "adiabatic": gamma}
    others = random.choice([random.uniform(*ends) for ends in ((-1, -0.3), (0.3, 0.8), (1.12, 1.28))])
    vector = np.array([0, 1.0] if process == "isochoric" else [1, -exponents.get(process, others)])
    return vector / np.linalg.norm(vector)


def _random_leg(random: np.random.Generator, start: State, gamma: float) -> TrueLeg:
    process, sign, (V, P) = str(random.choice(_STRAIGHT + _CURVED)), random.choice([-1, 1]), start
    if process in _STRAIGHT:
        V_1, P_1 = start * np.exp(sign * random.uniform(0.3, 1.5) * _direction(random, process, gamma))
        return TrueLeg(process, start, (V_1, P_1))
    V_1 = V * random.uniform(2, 3) ** sign
    if process == "linear":
        return TrueLeg(process, start, (V_1, P / random.uniform(1.5, 3) ** sign))
    loss = random.uniform(0.25, 0.6)
    return TrueLeg(process, start, (V_1, P * (V / V_1) ** gamma * np.exp(-loss)), loss / abs(V_1 - V))


def _closing(start: State, end: State, directions: list[tuple[str, Array]]) -> list[TrueLeg]:
    (first, one), (second, other) = directions
    matrix = np.column_stack([one, other])
    if abs(np.linalg.det(matrix)) < 0.1:
        return []
    V, P = start * np.exp(one * np.linalg.solve(matrix, np.log(np.divide(end, start)))[0])
    return [TrueLeg(str(first), start, (V, P)), TrueLeg(str(second), (V, P), end)]


def _are_distinct(leg: TrueLeg, following: TrueLeg) -> bool:
    if not all(
        _SHORTEST < np.linalg.norm(np.log(np.divide(each.end, each.start))) < _LONGEST
        for each in (leg, following)
    ):
        return False
    arriving, leaving = (
        np.diff(np.log(each.at(np.array(shares)))).ravel() @ [1, 1j]
        for each, shares in ((leg, [0.99, 1]), (following, [0, 0.01]))
    )
    return bool(abs(np.sin(np.angle(leaving / arriving))) > 0.12)


def random_case(seed: int, noise: float) -> tuple[Trace, list[TrueLeg], float]:
    """A loop of 3 to 6 legs with 30 to 300 samples each, begun anywhere; its legs; and its gamma."""
    random = np.random.default_rng(seed)
    gamma = float(random.choice([5 / 3, 7 / 5]))
    legs = random_loop(random, int(random.integers(3, 7)), gamma)
    counts = random.integers(30, 301, len(legs)).tolist()
    return (
        with_noise(sampled(legs, counts, start=int(random.integers(sum(counts)))), noise, random),
        legs,
        gamma,
    )


def is_same_loop(found: Sequence[str], true: Sequence[str]) -> bool:
    """Whether two lists of processes agree, wherever each begins."""
    return any([*found[shift:], *found[:shift]] == list(true) for shift in range(len(found)))
