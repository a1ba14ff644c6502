"""The cheapest explanation of some points: their pieces, their gas and their noise.

There is one cost: -2 ln of the likelihood of the residuals, whose size and memory are fitted, plus a price
for each fitted number, each piece and each point that is left out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from cycles.substances import substance
from cycles.trace import Array
from fitting.gas.identification import RIVALS
from fitting.gas.least_squares import refined
from fitting.gas.model import OFFSETS, Gas, first_guess
from fitting.gas.states import States, states_of
from fitting.legs.curves import Curve, cheapest, fit_curve, price
from fitting.legs.laws import laws_of
from fitting.legs.merging import Piece, gaps, merged
from fitting.legs.segmentation import find_pieces
from fitting.legs.smooth import fit_smooth
from fitting.signal.noise import Memory, Noise, fit_scatter, memory_of
from fitting.signal.points import Points
from fitting.thresholds import (
    CLEAN,
    DRIFT,
    EXACT,
    LEG,
    MOST_LEGS,
    MOST_POINTS,
    NOISE_STEP,
    PARAMETER,
    TOLERANCE,
    USUAL_GAMMAS,
)

# Beeler's grid, in natural sizes from the first guess.
_GRID = {
    "a": (0.02, 0.1, 0.4, 1.5),
    "b": (0.02, 0.1, 0.4),
    **dict.fromkeys(OFFSETS, (0, 0.03, 0.1, 0.3, 1, 4, 30)),
}
_STARTS = 3


@dataclass(frozen=True, eq=False)
class Explanation:
    """`pieces` of the `states`, in order. They need not cover them all."""

    states: States
    pieces: Sequence[Piece]

    @property
    def gas(self) -> Gas:
        return self.states.gas

    @property
    def curves(self) -> list[Curve]:
        return [each for each in self.pieces if isinstance(each, Curve)]

    @property
    def naming(self) -> list[str]:
        """The pieces' laws, in no particular order."""
        return sorted(each.law.name if isinstance(each, Curve) else "" for each in self.pieces)

    @cached_property
    def residuals(self) -> Array:
        return np.concatenate([np.empty(0), *(each.residuals for each in self.pieces)])

    @cached_property
    def size(self) -> int:
        """The number of fitted numbers, and of points left out."""
        gamma = self.gas.gamma_name if self.gas.gamma_basis else None
        is_unusual = gamma is not None and self.gas.values[gamma] not in USUAL_GAMMAS
        return sum(each.size for each in self.pieces) + len(self.states) - len(self.residuals) + is_unusual

    @cached_property
    def memory(self) -> Memory:
        return memory_of(self.residuals)

    @cached_property
    def variance(self) -> float:
        """Of the residuals, where the noise that was assumed would give 1."""
        return float(self.residuals @ self.residuals) / max(len(self.states) - self.size, 1)

    @cached_property
    def prices(self) -> float:
        """Those that do not depend on the noise."""
        breaks = sum(len(each) > 0 for each in gaps(self.states, self.pieces))
        has_gamma = bool(self.gas.gamma_name and self.gas.gamma_basis)
        return LEG * breaks + sum(each.rank for each in self.pieces) + has_gamma * LEG / 4

    @cached_property
    def cost(self) -> float:
        points, freedom = self.states.points, max(len(self.states) - self.size, 0)
        least = float(np.exp(np.log(points.floor[:2].sum(axis=0) / points.variances[:2].sum(axis=0)).mean()))
        variance = max(self.variance * self.memory.fresh, least)
        level = points.level * variance**0.5
        fit = 2 * len(points) * np.log(level) + freedom * self.variance * self.memory.fresh / variance
        total = fit + self.size * (1 + price(level)) + self.prices + self.memory.order * PARAMETER / 2
        return float(total) if total < np.inf else np.inf

    @property
    def is_plain(self) -> bool:
        """Whether only laws without parameters leave just the noise that was assumed. Nothing can beat that."""
        named = len(self.curves) == len(self.pieces) == self.size < len(self.states) / 10
        return named and (self.is_exact or (not self.memory.order and 0.5 < self.variance < 1.5))

    @property
    def is_exact(self) -> bool:
        """Whether laws leave nothing but round-off, of the least noise."""
        is_covered = len(self.curves) == len(self.pieces) and len(self.residuals) > len(self.states) / 2
        return is_covered and self.states.points.level < 2 * EXACT and self.variance < 0.01

    def noise(self) -> Noise:
        """The noise that the residuals show, those from the equation of state included."""
        states, points, old = self.states, self.states.points, self.states.points.noise
        if len(states) - self.size < 2:
            return old
        members = np.concatenate([*(each.members for each in self.pieces), np.arange(len(states.misfit))])
        blame = np.hstack([*(each.blame / each.sigma for each in self.pieces), states.blame])
        squares = np.append(
            self.residuals**2 * len(self.residuals) / (len(states) - self.size), states.misfit**2
        )
        weights = blame**2 / points.variances[:, members]
        start = np.exp(np.log(points.variances * points.counts).mean(axis=1)) * squares.mean()
        fixed = (weights * points.floor[:, members]).sum(axis=0)
        scatter = fit_scatter(
            squares, weights / points.counts[members], points.levels[:, members], start, fixed
        )
        scores = np.append(
            self.residuals,
            states.misfit
            * (self.variance / max(np.mean(states.misfit**2), 1e-30) if len(states.misfit) else 0) ** 0.5,
        )
        memory = memory_of(scores, 2.0, sum(each.size for each in self.pieces)).length
        return replace(old, scatter=scatter, memory=memory)


def explain(points: Points, gas: Gas) -> Explanation:
    """The cheapest explanation over the noises, and the unknowns of the gas, that the points allow."""
    found = _at_best_noise(points, gas)
    for _ in range(2):
        rivals = [] if found.is_plain else [*_other_gases(found), *_other_gammas(found)]
        best = min(rivals, key=lambda each: each.cost, default=found)
        if not best.cost < found.cost or not (rival := _at_best_noise(points, best.gas)).cost < found.cost:
            break
        found = rival
    return _tolerant(found)


def _tolerant(found: Explanation) -> Explanation:
    """A real machine strays from every curve by more than its noise, which breaks its legs into fragments."""
    points = found.states.points
    if len(found.pieces) < LEG or len(found.pieces) == found.size:
        return found
    # Such an error is systematic, so more than a hundred points do not average it away.
    tolerance = TOLERANCE * max(len(points) / 100, 1) ** 0.5
    rough = (
        at_noise(replace(points, tolerance=tolerance), replace(found.gas, is_rough=True))
        if points.level > 10 * EXACT
        else found
    )
    return rough if 3 * len(rough.pieces) <= len(found.pieces) else found


def at_noise(points: Points, gas: Gas) -> Explanation:
    """The cheapest explanation for the noise that the points have."""
    states = states_of(points, gas)
    unshown = gas.gamma_name and gas.gamma_basis is None and gas.holds
    variants = [states, *(states.with_gamma(gamma) for gamma in (USUAL_GAMMAS if unshown else ()))]
    shared = laws_of(gas)
    candidates = [
        (law, each) for each in variants for law in laws_of(each.gas) if each is states or law not in shared
    ]
    # With a parameter that is free to change its sign, one sense does for both.
    cuts = find_pieces([(law, each) for law, each in candidates if law.sense >= 0 or not law.free])
    if len(cuts) > MOST_LEGS:
        return Explanation(states, [])
    plain = [curve for members in cuts if (curve := cheapest(shared, states, members))]
    options = [Explanation(states, plain)]
    for each in variants[1:]:
        own = [law for law in laws_of(each.gas) if law not in shared]
        curves = [
            cheapest(own, each, curve.members, curve.cost) or replace(curve, states=each) for curve in plain
        ]
        options.append(Explanation(each, curves))
    # A scrap of a rounded corner fits some gamma by chance, and has no say.
    least = max((len(each.members) for each in plain), default=0) / 10
    best = min(
        options, key=lambda x: sum(y.cost - y.rank for y in x.pieces if len(y.members) > least) + x.prices
    )
    found = Explanation(best.states, merged(best.states, best.curves))
    if found.gas.gamma_basis != gas.gamma_basis and all(each.law in shared for each in found.curves):
        found = Explanation(states, [replace(each, states=states) for each in found.pieces])
    if points.closed and not found.is_plain and (whole := fit_smooth(states, np.arange(len(states)), True)):
        left_out = len(states) - len(found.residuals)
        if whole.cost < sum(each.cost for each in found.pieces) + left_out * price(points.level):
            return Explanation(states, [whole])
    return found


def _at_best_noise(points: Points, gas: Gas) -> Explanation:
    """Differences understate a filtered sensor's noise, and take a sparse path's corners for noise."""
    best = last = at_noise(points, gas)
    if best.is_exact:
        return best
    failures = 0
    while (
        not best.is_plain
        and last.size > 2
        and last.states.points.level < DRIFT / 3
        and failures <= bool(best.memory.order)
    ):
        last = at_noise(replace(points, inflation=NOISE_STEP * last.states.points.inflation), gas)
        best, failures = (last, 0) if last.cost < best.cost - 1 else (best, failures + 1)
    if not best.is_plain and points.level > 2 * EXACT and len(points) < min(10 * best.size, MOST_POINTS / 2):
        best = min(best, at_noise(points.with_noise(points.noise.scaled(0)), gas), key=lambda each: each.cost)
    for _ in range(2 * (not best.is_plain)):
        before, best = best, at_noise(points.with_noise(best.noise()), gas)
        if best.naming == before.naming:
            break
    return best


def _other_gammas(found: Explanation) -> Iterator[Explanation]:
    """The gamma that would make each of the costliest pieces an adiabat, or a leg that loses heat.

    Unless T was measured or the gas named, a mere exponent shows no gamma.
    """
    gas, name = found.gas, found.gas.gamma_name
    if name is None or not gas.holds:
        return
    start = found.states.with_gamma(gas.values[name])
    laws = [
        law
        for law in laws_of(start.gas)
        if name in law.uses and (law.free or start.gas.gamma_basis == "fitted")
    ]
    costly = sorted((each for each in found.pieces if each.size > 1), key=lambda each: -len(each.members))
    for piece, law in product(costly[:_STARTS], laws):
        V = found.states.plane[0, piece.members]
        if law.sense * (V[-1] - V[0]) >= 0 and piece.size > len(law.free) + bool(law.free):
            last = fit_curve(law, start, piece.members)
            trial = refined(
                start.gas, [name], lambda each, x=last: x.on(start.with_gamma(each.values[name])).residuals
            )[0]
            if 1 < trial.values[name] < 3:
                renamed = _renamed(found, start.with_gamma(trial.values[name]))
                yield from [renamed] * (law.name in renamed.naming)


def _other_gases(found: Explanation) -> Iterator[Explanation]:
    """Without T, only the shapes of the legs show a, b and the offsets: a grid, and then least squares."""
    gas, points = found.gas, found.states.points
    if (
        len(points.logs) == 2
        and not gas.is_named
        and points.level < CLEAN
        and len(points) > 20
        and "" in found.naming
        and gas.unknowns.keys() <= {"gamma"}
    ):
        known = {name: value for name, value in gas.values.items() if name not in gas.unknowns}
        known = {name: value for name, value in known.items() if gas.has_amount or name != "n"}
        gas = first_guess(points.levels, substance(RIVALS[0]), known, (), False)
    names = [name for name in gas.unknowns if name != gas.gamma_name]
    if gas.follows_T or not gas.holds or not names or not 0 < len(found.pieces) < 50 or len(points.logs) > 2:
        return
    axes = [[gas.values[x] + share * gas.unknowns[x] for share in _GRID.get(x, (0,))] for x in names]
    best: dict[tuple[str, ...], Explanation] = {}
    for node in product(*axes):
        states = states_of(points, gas.with_values(dict(zip(names, node, strict=True))))
        for each in [states.with_gamma(x) for x in USUAL_GAMMAS] if gas.gamma_name else [states]:
            laws = [law for law in laws_of(each.gas) if not law.free]
            curves = [cheapest(laws, each, piece.members) for piece in found.pieces]
            trial = Explanation(each, [curve for curve in curves if curve])
            naming = tuple(trial.naming)
            best[naming] = min(best.get(naming, trial), trial, key=lambda x: x.variance)
    for trial in sorted(best.values(), key=lambda each: each.variance)[:_STARTS]:
        yield _renamed(found, states_of(points, settled(trial)[0].gas))


def _renamed(found: Explanation, states: States) -> Explanation:
    laws = laws_of(states.gas)
    kept = [x if isinstance(x, Curve) is False else None for x in found.pieces]
    pieces = [
        cheapest(laws, states, x.members, y.cost if y else np.inf) or y
        for x, y in zip(found.pieces, kept, strict=True)
    ]
    return Explanation(states, [each for each in pieces if each])


def settled(found: Explanation) -> tuple[Explanation, list[str], Array]:
    """With the unknowns of the gas fitted to all pieces together; their names; and their independent errors."""
    gas, points = found.gas, found.states.points
    used = set().union(*(each.law.uses for each in found.curves))
    by_T = {name for name in gas.unknowns if gas.follows_T and name != gas.gamma_name}
    # Without T, an ideal gas's n moves no curve.
    names = [
        x
        for x in gas.unknowns
        if x in by_T or (len(points.logs) == 2 or x == gas.gamma_name) * (x in used or x in OFFSETS)
    ]

    def refit(each: Gas) -> Explanation:
        states = states_of(points, each)
        return Explanation(
            states,
            [x.on(states) if isinstance(x, Curve) else replace(x, states=states) for x in found.pieces],
        )

    def residuals(each: Gas) -> Array:
        trial = found if each is gas else refit(each)
        return np.concatenate([*(curve.residuals for curve in trial.curves), trial.states.misfit])

    gas_now, errors = refined(gas, names if len(residuals(gas)) >= len(names) else [], residuals)
    return (found if gas_now is gas else refit(gas_now)), names[: len(errors)], errors
