"""The search for the cheapest explanation: over pieces, then over the noise, then over the gas."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fitting.gas.model import Gas
from fitting.gas.states import States, states_of
from fitting.legs.curves import Curve, cheapest, price
from fitting.legs.explanation import Explanation
from fitting.legs.laws import Law, laws_of
from fitting.legs.merging import merged
from fitting.legs.pieces import is_within_noise
from fitting.legs.proposals import other_gammas, other_gases, other_masses
from fitting.legs.segmentation import find_pieces
from fitting.legs.smooth import SmoothCurve, fit_smooth
from fitting.signal.leaps import Indices
from fitting.signal.points import Points
from fitting.thresholds import (
    CLEAN,
    EXACT,
    FRAGMENTS,
    LIKELY,
    LOOP,
    MOST_LEGS,
    MOST_NOISE,
    MOST_POINTS,
    NOISE_STEP,
    NOISY,
    TOLERANCE,
    USUAL_GAMMAS,
)

_USUAL_LEGS = 4  # Of a loop. Too much noise hides some of them.


def explain(points: Points, gas: Gas) -> Explanation:
    """The cheapest explanation over the noises, and the unknowns of the gas, that the points allow."""
    found = _at_best_noise(points, gas)
    for _ in range(2):
        rivals = [] if found.is_plain else [*other_gases(found), *other_gammas(found), *other_masses(found)]
        best = min(rivals, key=lambda each: each.cost, default=found)
        if not best.cost < found.cost or not (rival := _at_best_noise(points, best.gas)).cost < found.cost:
            break
        found = rival
    return _tolerant(found)


def at_noise(points: Points, gas: Gas) -> Explanation:
    """The cheapest explanation for the noise that the points have."""
    states = states_of(points, gas)
    variants = [states, *(states.with_gamma(gamma) for gamma in USUAL_GAMMAS if gas.lacks_gamma)]
    shared = laws_of(gas)
    candidates = [(law, x) for x in variants for law in laws_of(x.gas) if x is states or law not in shared]
    # With a parameter that is free to change its sign, one sense does for both.
    cuts = find_pieces([(law, each) for law, each in candidates if law.sense >= 0 or not law.free])
    if len(cuts) > MOST_LEGS:
        return Explanation(states, [])
    named = _named(cuts, variants)
    loop = _as_loop(states, named)
    # Without a corner each term gains a fixed share of a digit, and merging would only approach that series.
    if loop and loop.size < -2 * np.log(points.level) and is_within_noise(loop):
        return Explanation(states, [loop])
    found = Explanation(named.states, merged(named.states, named.curves))
    if loop and loop.cost < found.chain_cost:
        return Explanation(states, [loop])
    if named.states is not states and all(each.law in shared for each in found.curves):
        return Explanation(states, [replace(each, states=states) for each in found.pieces])
    return found


def _as_loop(states: States, named: Explanation) -> SmoothCurve | None:
    """One smooth loop, if that is cheaper than the named pieces."""
    level = states.points.level
    if not states.points.closed or (level < NOISY and named.is_plain):
        return None
    # Only what has a memory in their residuals can be explained, which bounds the terms that would pay.
    least = min(named.variance * named.memory.fresh, 1) * len(states) * 0.9 * (not named.is_exact)
    most = int(min((named.chain_cost - least - LOOP) / price(level), len(states)))
    loop = fit_smooth(states, np.arange(len(states)), is_loop=True, most=most)
    return loop if loop and loop.cost < named.chain_cost else None


def _named(cuts: Sequence[Indices], variants: Sequence[States]) -> Explanation:
    """Each cut with its cheapest law, under the best of some gases. The first lacks only laws with gamma."""

    def simplest(states: States) -> list[Curve | None]:
        laws = [law for law in laws_of(states.gas) if not law.free]
        return [cheapest(laws, states, cut) for cut in cuts]

    def renamed(states: States, laws: list[Law], curves: list[Curve | None]) -> list[Curve | None]:
        rivals = (curve and replace(curve, states=states) for curve in curves)
        return [cheapest(laws, states, cut, rival=rival) for cut, rival in zip(cuts, rivals, strict=True)]

    simple = list(map(simplest, variants))
    best = _likeliest(variants, simple)
    if len(best.curves) == len(cuts) and all(curve.is_level for curve in best.curves):
        return best
    shared = laws_of(variants[0].gas)
    first = renamed(variants[0], [law for law in shared if law.free], simple[0])
    others = [renamed(x, [law for law in laws_of(x.gas) if law not in shared], first) for x in variants[1:]]
    return _likeliest(variants, [first, *others])


def _likeliest(variants: Sequence[States], options: Sequence[Sequence[Curve | None]]) -> Explanation:
    """The gas whose curves cost least. A scrap of a corner fits some gamma by chance, and has no say."""
    found = [Explanation(x, list(filter(None, curves))) for x, curves in zip(variants, options, strict=True)]
    least = max((len(each.members) for each in found[0].pieces), default=0) / 10

    def cost(option: Explanation) -> float:
        has_gamma = option is not found[0]
        return has_gamma * LIKELY + sum(x.cost if len(x.members) > least else x.rank for x in option.pieces)

    return min(found, key=cost)


def _at_best_noise(points: Points, gas: Gas) -> Explanation:
    """The cheapest explanation over several noises. The first estimate understates a filtered sensor's."""
    best = last = at_noise(points, gas)
    if best.is_settled:
        return best
    # More noise is tried until the cost has risen once, or twice if the residuals still have a memory.
    failures = int(best.variance < 0.5 and best.size < len(points) / 10)
    while last.size > 2 and last.states.points.level < MOST_NOISE and failures <= bool(best.memory.order):
        last = at_noise(replace(points, inflation=NOISE_STEP * last.states.points.inflation), gas)
        best, failures = (last, 0) if last.cost < best.cost - 1 else (best, failures + 1)
    # In a sparse path with many legs, some or all of what passed for noise may be only its corners.
    if points.level > 2 * EXACT and len(points) < min(10 * max(best.size, _USUAL_LEGS), MOST_POINTS / 2):
        steps = np.arange(1, 1 + 2 * np.log(points.level / TOLERANCE) / np.log(NOISE_STEP))
        shares = (*NOISE_STEP**-steps, 0)
        *quieter, exact = (at_noise(points.with_noise(points.noise.scaled(each)), gas) for each in shares)
        # With under two points to a number, small residuals do not show a small noise.
        shown = (each for each in quieter if 2 * each.size <= len(points))
        best = min(best, *shown, exact, key=lambda each: each.cost)
    for _ in range(2 * (not best.is_exact)):  # Last, with the noise that the residuals show.
        before, best = best, at_noise(points.with_noise(best.noise), gas)
        if best.naming == before.naming:
            break
    return best


def _tolerant(found: Explanation) -> Explanation:
    """A real machine strays from every curve by more than its noise, which breaks its legs into fragments."""
    points, count = found.states.points, len(found.pieces)
    if count < 2 * FRAGMENTS or count == found.size or points.level < CLEAN / 10:
        return found
    # Such an error is systematic, so more than a hundred points do not average it away.
    tolerance = TOLERANCE * max(len(points) / 100, 1) ** 0.5
    rough = at_noise(replace(points, tolerance=tolerance), replace(found.gas, is_rough=True))
    return rough if FRAGMENTS * len(rough.pieces) <= count else found
