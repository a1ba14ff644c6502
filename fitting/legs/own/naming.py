"""Put a law of one's own, or one that is found, in place of pieces that it explains for less."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from sympy import Expr

from fitting.gas.states import States
from fitting.legs.curves import Curve, price
from fitting.legs.own.given import fit_given, given_law
from fitting.legs.own.law import OwnLaw
from fitting.legs.own.sums import find_law
from fitting.legs.pieces import Piece, states_between, turn
from fitting.legs.smooth import SmoothCurve

# Radians by which the path may turn between parts of one leg. A smooth curve's end is less sure of its way.
_BEND, _SMOOTH_BEND = 0.3, 0.7


def with_own_laws(states: States, pieces: Sequence[Piece], given: Expr | None) -> list[Piece]:
    """The pieces in order, some of them replaced."""
    law = None if given is None else given_law(given, states)
    is_plain = law is None and all(isinstance(x, Curve) and not x.law.free for x in pieces)
    if is_plain or not pieces or any(isinstance(x, SmoothCurve) and x.is_loop for x in pieces):
        return list(pieces)
    bends = [_bend(*pair) for pair in zip([pieces[-1], *pieces], pieces, strict=False)]
    first = int(np.argmax(bends)) if states.points.closed else 0
    chain = _cheapest([*pieces[first:], *pieces[:first]], [*bends[first:], *bends[:first]][1:], law)
    start = next(place for place, each in enumerate(chain) if pieces[0].members[0] in each.members)
    return chain[start:] + chain[:start]


def _bend(before: Piece, after: Piece) -> float:
    """As a share of the most that one leg may have."""
    most = _BEND if isinstance(before, Curve) and isinstance(after, Curve) else _SMOOTH_BEND
    return turn(before, after) / most


def _cheapest(run: list[Piece], bends: list[float], law: OwnLaw | None) -> list[Piece]:
    """One curve for the whole run, or else the best for each side of its corners or its sharpest bend."""
    parts = run
    if bends:
        cuts = [0, *(1 + place for place, x in enumerate(bends) if x >= min(1, max(bends))), len(run)]
        parts = [x for a, b in pairwise(cuts) for x in _cheapest(run[a:b], bends[a : b - 1], law)]
        if max(bends) >= 1:
            return parts
    states, members = run[0].states, run[0].members
    for before, after in pairwise(run):
        members = np.concatenate([members, states_between(before, after), after.members])
    left_out = len(members) - sum(len(each.members) for each in parts)
    bound = sum(each.cost for each in parts) + left_out * price(states.points.level)
    is_listed = all(isinstance(x, Curve) for x in run)
    lone = run[0] if len(run) == 1 and isinstance(run[0], Curve) else None
    is_simpler = law and lone and lone.size <= len(law.names) and lone.is_level
    if law and not is_simpler and (curve := fit_given(law, states, members)) and curve.cost < bound:
        parts, bound = [curve], curve.cost
        if curve.is_level or is_listed:
            return parts
    needs_search = not lone and not (is_listed and sum(each.size for each in run) == 2)
    if len(parts) == 1 and isinstance(parts[0], SmoothCurve):  # Any equation within the noise says more.
        bound = np.inf
    # A path that strays from every curve by more than its noise, or exchanges its gas, has no law to find.
    if needs_search and not states.gas.is_rough and (found := find_law(states, members, bound)):
        return [found]
    return parts
