"""The search for the cheapest explanation: over pieces, then over the noise, then over the gas."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fitting.gas.model import Gas
from fitting.gas.states import States, states_of
from fitting.legs.curves import Curve, cheapest
from fitting.legs.explanation import Explanation
from fitting.legs.laws import laws_of
from fitting.legs.merging import merged
from fitting.legs.pieces import is_within_noise
from fitting.legs.proposals import other_gammas, other_gases, other_masses
from fitting.legs.segmentation import find_pieces
from fitting.legs.smooth import fit_smooth
from fitting.signal.points import Points
from fitting.thresholds import (
    CLEAN,
    EXACT,
    FRAGMENTS,
    MOST_LEGS,
    MOST_NOISE,
    MOST_POINTS,
    NOISE_STEP,
    TOLERANCE,
    USUAL_GAMMAS,
)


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
    is_open = gas.gamma_name and gas.gamma_basis is None and gas.holds
    variants, shared = [states.with_gamma(gamma) for gamma in USUAL_GAMMAS if is_open], laws_of(gas)
    candidates = [(law, states) for law in shared]
    candidates += [(law, each) for each in variants for law in laws_of(each.gas) if law not in shared]
    # With a parameter that is free to change its sign, one sense does for both.
    cuts = find_pieces([(law, each) for law, each in candidates if law.sense >= 0 or not law.free])
    if len(cuts) > MOST_LEGS:
        return Explanation(states, [])
    best = _with_gamma(states, [x for members in cuts if (x := cheapest(shared, states, members))], variants)
    whole = fit_smooth(states, np.arange(len(states)), True) if points.closed and not best.is_plain else None
    # Without a corner each term gains a fixed share of a digit, and merging would only approach that series.
    if (
        whole
        and whole.size < -2 * np.log(points.level)
        and is_within_noise(whole)
        and whole.cost < best.chain_cost
    ):
        return Explanation(states, [whole])
    found = Explanation(best.states, merged(best.states, best.curves))
    if whole and whole.cost < found.chain_cost:
        return Explanation(states, [whole])
    if best.states is not states and all(each.law in shared for each in found.curves):
        return Explanation(states, [replace(each, states=states) for each in found.pieces])
    return found


def _with_gamma(states: States, curves: Sequence[Curve], variants: Sequence[States]) -> Explanation:
    """The curves, or those that one of the usual gammas gives them."""
    options, shared = [Explanation(states, curves)], laws_of(states.gas)
    for each in variants:
        own = [law for law in laws_of(each.gas) if law not in shared]
        is_simple = {x: x.size == 1 and x.is_level for x in curves}
        renamed = [
            cheapest([y for y in own if not (y.free and is_simple[x])], each, x.members, x.cost)
            or replace(x, states=each)
            for x in curves
        ]
        options.append(Explanation(each, renamed))
    # A scrap of a rounded corner fits some gamma by chance, and has no say.
    least = max((len(each.members) for each in curves), default=0) / 10
    return min(
        options, key=lambda x: x.prices + sum(y.cost - y.rank for y in x.pieces if len(y.members) > least)
    )


def _at_best_noise(points: Points, gas: Gas) -> Explanation:
    """Differences understate a filtered sensor's noise, and take a sparse path's corners for noise."""
    best = last = at_noise(points, gas)
    if best.is_exact or best.is_plain:
        return best
    failures = 0
    while last.size > 2 and last.states.points.level < MOST_NOISE and failures <= bool(best.memory.order):
        last = at_noise(replace(points, inflation=NOISE_STEP * last.states.points.inflation), gas)
        best, failures = (last, 0) if last.cost < best.cost - 1 else (best, failures + 1)
    if points.level > 2 * EXACT and len(points) < min(10 * best.size, MOST_POINTS / 2):
        exact = at_noise(points.with_noise(points.noise.scaled(0)), gas)
        best = min(best, exact, key=lambda each: each.cost)
    for _ in range(2 * (not best.is_exact)):
        before, best = best, at_noise(points.with_noise(best.noise()), gas)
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
