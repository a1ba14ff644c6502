"""Lower the cost of a chain of named pieces with smooth curves and rounded corners."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from fitting.gas.states import States
from fitting.legs.curves import Curve, cheapest, price
from fitting.legs.laws import laws_of
from fitting.legs.smooth import SmoothCurve, fit_smooth
from fitting.signal.leaps import Indices
from fitting.thresholds import LONGEST_GLITCH, PARAMETER

Piece = Curve | SmoothCurve
_LONG = 0.15  # of the ranges
_SHARP = 1.0  # radians. No series turns so far at one place for less than a corner costs.


def merged(states: States, pieces: Sequence[Curve]) -> list[Piece]:
    """Stretches that were left out get smooth curves, and then the best merger is made until none pays."""
    chain: list[Piece] = []
    pieces = [each for each in pieces if _fits(each)]
    for piece, gap in zip([None, *pieces], gaps(states, pieces), strict=True):
        chain += [*([piece] if piece else []), *_smoothed(states, gap)]
    merger, rounding, closed = cache(_merger), cache(rounding_gain), states.points.closed
    while len(chain) > 1:
        count = len(chain)
        gains = [merger(chain[place], chain[(place + 1) % count]) for place in range(count - (not closed))]
        for place in sorted(range(len(gains)), key=lambda index: -gains[index][0]):
            gain, joined = gains[place]
            inner = [x for x in (place, place + 1) if closed or 0 < x < count - 1]
            if joined and all(rounding(*(chain[(x + y) % count] for y in (-1, 0, 1))) < gain for x in inner):
                chain = (
                    [*chain[:place], joined, *chain[place + 2 :]]
                    if place + 1 < count
                    else [*chain[1:-1], joined]
                )
                break
        else:
            break
    return chain


def gaps(states: States, pieces: Sequence[Piece]) -> list[Indices]:
    """The states that no piece has: before the first piece, and after each. A loop has none before."""
    count = len(states)
    if not pieces:
        return [np.arange(count)]
    firsts, stops = [each.members[0] for each in pieces], [each.members[-1] + 1 for each in pieces]
    if not states.points.closed:
        return [np.arange(*ends) for ends in zip([0, *stops], [*firsts, count], strict=True)]
    pairs = zip(stops, firsts[1:] + firsts[:1], strict=True)
    return [np.arange(0), *((stop + np.arange((first - stop) % count)) % count for stop, first in pairs)]


def heading(piece: Piece, end: int) -> complex:
    """The unit vector in which a piece runs at its first (0) or last (-1) state, in shares of the ranges."""
    if isinstance(piece, SmoothCurve):
        way = piece.states.in_shares(piece.tangents[:, end])
    else:
        slopes, track = piece.jets[0, 1:], piece.states.scaled[piece.members]
        ways = piece.states.in_shares(np.array([-slopes[1], slopes[0]]))
        trend = track @ (np.arange(len(track)) - (len(track) - 1) / 2)
        way = ways[end] * (1 if (trend / ways[len(ways) // 2]).real >= 0 else -1)
    return complex(way / abs(way))


def length(piece: Piece) -> float:
    """In shares of the ranges."""
    places = np.linspace(0, len(piece.members) - 1, 6, dtype=int)
    return float(abs(np.diff(piece.states.in_shares(piece.plane[:, places]))).sum())


def _fits(piece: Piece) -> bool:
    """Whether the residuals are so near the noise that no other curve need be tried."""
    return bool(piece.residuals @ piece.residuals < 2 * len(piece.members) + 2 * PARAMETER)


def _smoothed(states: States, members: Indices) -> Iterator[Piece]:
    """One curve, or those on both sides of the sharpest bend, where that is cheaper than leaving all out."""
    if len(members) <= LONGEST_GLITCH:
        return
    each, smooth = price(states.points.level), fit_smooth(states, members)
    if smooth and _fits(smooth) and smooth.cost < each * len(members):
        yield cheapest(laws_of(states.gas), states, members, smooth.cost) or smooth
        return
    bends = abs(np.diff(np.angle(np.diff(states.scaled[members])[1:] / np.diff(states.scaled[members])[:-1])))
    cut = 2 + int(np.nan_to_num(bends).argmax())
    cut = cut if bends.max() > 4 * np.median(bends) else len(members) // 2
    yield from _smoothed(states, members[:cut])
    yield from _smoothed(states, members[cut:])


def _merger(before: Piece, after: Piece) -> tuple[float, Piece | None]:
    """What one curve in place of two would gain, with or without the states between them."""
    states, each = before.states, price(before.states.points.level)
    between = states_between(before, after)
    spans = [abs(np.diff(states.scaled[x.members[[0, -1]]])[0]) for x in (before, after)]
    is_speck = min(spans) < 10 * states.points.level
    if len(between) > 2 * LONGEST_GLITCH or not (
        is_speck or abs(np.angle(heading(after, 0) / heading(before, -1))) < _SHARP
    ):
        return 0.0, None
    best: Piece | None = None
    bound = before.cost + after.cost
    # Two long laws without parameters are cheaper than any curve that bends.
    laws = {each.law for each in (before, after) if isinstance(each, Curve) and not each.law.free}
    if len(laws) == 2 and min(spans) > _LONG:
        return 0.0, None
    for inside in (between, between[:0])[: 1 + bool(len(between))]:
        members = np.concatenate([before.members, inside, after.members])
        smooth = fit_smooth(states, members) if len(inside) == len(between) else None
        if smooth and smooth.cost - each * len(inside) < bound:
            best, bound = smooth, smooth.cost - each * len(inside)
        if named := cheapest(laws_of(states.gas), states, members, bound + each * len(inside)):
            best, bound = named, named.cost - each * len(inside)
    return before.cost + after.cost - bound, best


def rounding_gain(before: Piece, *run: Piece) -> float:
    """What a rounded corner would gain in place of the pieces between the first and the last.

    It is a smooth curve that reaches into both, and so has its ends and their slopes from them for nothing.
    """
    *inside, after = run
    if not (isinstance(before, Curve) and isinstance(after, Curve)) or before is after:
        return 0.0
    states, middle = before.states, states_between(before, after)
    if 2 * len(middle) > min(len(before.members), len(after.members)):
        return 0.0
    if 2 * sum(map(length, inside)) > max(length(before), length(after)):
        return 0.0
    tail, each = 2 + len(middle) // 2, price(states.points.level)
    smooth = fit_smooth(
        states, np.concatenate([before.members[-tail:], middle, after.members[:tail]]), worth=0.5
    )
    tails = np.append(before.residuals[-tail:], after.residuals[:tail])
    now = (
        tails @ tails
        + sum(x.cost for x in inside)
        + each * (len(middle) - sum(len(x.members) for x in inside))
    )
    return (
        max(float(now - smooth.residuals @ smooth.residuals) - each * max(smooth.size - 5, 1), 0.0)
        if smooth
        else 0.0
    )


def states_between(before: Piece, after: Piece) -> Indices:
    count, stop = len(before.states), before.members[-1] + 1
    return (stop + np.arange((after.members[0] - stop) % count)) % count
