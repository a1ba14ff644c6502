"""Lower the cost of a chain of named pieces with smooth curves and rounded corners."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from fitting.gas.states import States
from fitting.legs.curves import Curve, cheapest, price
from fitting.legs.laws import laws_of
from fitting.legs.pieces import Piece, gaps, is_within_noise, length, states_between, turn
from fitting.legs.smooth import fit_smooth
from fitting.signal.leaps import Indices
from fitting.thresholds import LEG, LONGEST_GLITCH, SHARP, SIGNIFICANT

_LONG = 0.15  # of the ranges


def merged(states: States, pieces: Sequence[Curve]) -> list[Piece]:
    """Stretches that were left out get smooth curves, and then the best merger is made until none pays."""
    chain: list[Piece] = []
    pieces = [each for each in pieces if is_within_noise(each)]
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
                is_seam = place + 1 == count
                chain = [*chain[1:-1], joined] if is_seam else [*chain[:place], joined, *chain[place + 2 :]]
                break
        else:
            break
    return chain


def _smoothed(states: States, members: Indices) -> Iterator[Piece]:
    """One curve, or those on both sides of the sharpest bend, where that is cheaper than leaving all out."""
    if len(members) <= LONGEST_GLITCH:
        return
    each, smooth = price(states.points.level), fit_smooth(states, members)
    if smooth and is_within_noise(smooth) and smooth.cost < each * len(members):
        yield cheapest(laws_of(states.gas), states, members, smooth.cost) or smooth
        return
    steps = np.diff(states.scaled[members])
    bends = abs(np.diff(np.angle(steps[1:] / steps[:-1])))
    cut = 2 + int(np.nan_to_num(bends).argmax())
    cut = cut if bends.max() > 4 * np.median(bends) else len(members) // 2
    yield from _smoothed(states, members[:cut])
    yield from _smoothed(states, members[cut:])


def _merger(before: Piece, after: Piece) -> tuple[float, Piece | None]:
    """What one curve in place of two would gain, with or without the states between them."""
    states, each = before.states, price(before.states.points.level)
    between = states_between(before, after)
    span = min(abs(states.scaled[x.members[-1]] - states.scaled[x.members[0]]) for x in (before, after))
    # Two long laws without parameters are cheaper than any curve that bends.
    laws = {x.law for x in (before, after) if isinstance(x, Curve) and not x.law.free}
    if len(between) > 2 * LONGEST_GLITCH or (len(laws) == 2 and span > _LONG):
        return 0.0, None
    if span >= 2 * SIGNIFICANT * states.points.level and turn(before, after) >= SHARP:  # A speck has no way.
        return 0.0, None
    best: Piece | None = None
    bound = before.cost + after.cost
    for inside in (between, between[:0])[: 1 + bool(len(between))]:
        members, saved = np.concatenate([before.members, inside, after.members]), each * len(inside)
        if named := cheapest(laws_of(states.gas), states, members, bound + saved):
            best, bound = named, named.cost - saved
        # No more terms are tried than it could pay for, were its chi-square half of what is usual.
        most = int(min((bound + saved - LEG - len(members) / 2) / each, len(members)))
        smooth = fit_smooth(states, members, most=most) if len(inside) == len(between) else None
        if smooth and smooth.cost - saved < bound:
            best, bound = smooth, smooth.cost - saved
    return before.cost + after.cost - bound, best


def rounding_gain(before: Piece, *run: Piece) -> float:
    """What a rounded corner would gain in place of the pieces between the first and the last.

    It is a smooth curve that reaches into both, and so has its ends and their slopes from them for nothing.
    Its price grows with its length, unless the legs are approximate, as those of a real machine are.
    """
    *inside, after = run
    if not (isinstance(before, Curve) and isinstance(after, Curve)) or before is after:
        return 0.0
    states, middle, extent = before.states, states_between(before, after), sum(map(length, inside))
    is_short = 2 * extent <= max(length(before), length(after))
    if not is_short or 2 * len(middle) > min(len(before.members), len(after.members)):
        return 0.0
    tail, each = 2 + len(middle) // 2, price(states.points.level)
    members = np.concatenate([before.members[-tail:], middle, after.members[:tail]])
    if not (smooth := fit_smooth(states, members, worth=0.5)):
        return 0.0
    tails = np.append(before.residuals[-tail:], after.residuals[:tail])
    left_out = len(middle) - sum(len(piece.members) for piece in inside)
    now = tails @ tails + sum(piece.cost for piece in inside) + each * left_out
    then = smooth.chi_square + each * max(smooth.size - 5, 1)
    return max(float(now - then) - LEG * extent / _LONG * (not states.gas.is_rough), 0.0)
