"""Cut a path into the pieces of least cost, by dynamic programming over running sums.

The cuts are first sought among a few dozen states, and then ever more finely around those that were found.
A state may be left out of every piece, for the price of one parameter.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from cycles.trace import Array
from fitting.gas.states import States
from fitting.legs.curves import price, start_jets
from fitting.legs.laws import Law, is_liquid
from fitting.signal.leaps import Indices
from fitting.thresholds import LEG

_NODES, _WIDEST = 44, 10  # At first: the places at which a cut is tried, and the most states between two.
_BAND = 64  # The most nodes that one piece may span.


def find_pieces(candidates: Sequence[tuple[Law, States]]) -> list[Indices]:
    """The members of each piece that one of the laws fits, in order. Those of a loop may wrap round."""
    states = candidates[0][1]
    count, closed, each = len(states), states.points.closed, price(states.points.level)
    sums = _Sums(candidates, each)
    width = 1 if count <= _BAND else min(-(-count // _NODES), _WIDEST)
    nodes = np.arange(0, count, width)
    while True:
        edges = _cheapest_path(sums, nodes if closed else np.union1d(nodes, [0, count]), closed, each)
        if width == 1:
            return [np.arange(first, stop) % count for first, stop, is_piece in edges if is_piece]
        reach, width = width, width // 4 if width > 5 else 1
        near = np.array([edge[0] for edge in edges])[:, None] + np.arange(-reach, reach + 1, width)
        nodes = np.unique(near % count if closed else near.clip(0, count))


class _Sums:
    """Running sums, over two laps, from which the cost of any stretch under any law follows."""

    def __init__(self, candidates: Sequence[tuple[Law, States]], each: float) -> None:
        self.count, errors = len(candidates[0][1]), candidates[0][1].errors
        self.groups = []
        for free in (0, 1):
            chosen = [(law, states) for law, states in candidates if len(law.free) == free]
            if chosen:
                jets = np.array([_unkinked(law, states) for law, states in chosen])
                # Where a law has no value it gets one that leaps to and fro, and so fits nothing.
                terms = _terms(np.where(np.isfinite(jets), jets, np.resize([1e3, 2e3], self.count)), errors)
                sums = np.cumsum(np.concatenate([0 * terms[..., :1], terms], axis=-1), axis=-1)
                prices = np.array([(1 + free) * each + LEG + law.rank for law, _ in chosen])
                self.groups.append((sums, prices[:, None, None]))

    def costs(self, firsts: Indices, stops: Indices) -> Array:
        """Of the stretches from each of `firsts` to each in its row of `stops`."""
        lengths, costs = stops - firsts[:, None], []
        laps, stops = np.divmod(stops, self.count)
        for sums, prices in self.groups:
            ends = sums.take(stops, axis=-1) - sums[..., firsts, None]
            ends += sums[..., -1, None, None] * laps
            weight, f, ff, *more = ends
            squares = ff - f * f / weight
            if more:  # The least ratio of scatter to noise over all slopes, as in Taubin's fit.
                g, fg, gg, nff, nfg, ngg = more
                fg, gg = fg - f * g / weight, gg - g * g / weight
                middle, product = squares * ngg + gg * nff - 2 * fg * nfg, abs(squares * gg - fg * fg)
                root = np.sqrt(abs(middle * middle - 4 * (nff * ngg - nfg * nfg) * product))
                squares = lengths * 2 * product / (abs(middle) + root)
            costs.append(np.where(lengths > 1 + bool(more), np.fmin.reduce(abs(squares) + prices), np.inf))
        return np.nan_to_num(np.fmin.reduce(costs), nan=np.inf)


def _unkinked(law: Law, states: States) -> Array:
    """The law's jets, with a leap at any kink. No piece then spans it, since a corner ends a leg."""
    jets = start_jets(law, states)
    if law.has_kink:
        jets = jets.copy()
        jets[0, 0] += np.ptp(np.nan_to_num(jets[0, 0])) * is_liquid(jets[0])
    return jets


def _terms(jets: Array, errors: Array) -> Array:
    """What is summed, by [term, law, state]: powers of the constant f and its derivative g, and noise."""
    blame = jets[:, :, 1, None] * errors[0] + jets[:, :, 2, None] * errors[1]
    variances = (blame**2).sum(axis=2)
    sizes = np.sqrt(variances.mean(axis=-1, keepdims=True))
    values = (jets[:, :, 0] - jets[:, :, 0].mean(axis=-1, keepdims=True)) / sizes
    variances /= sizes**2
    # The slope is not yet known, so the weights are those for a typical one.
    spreads = values.var(axis=-1, keepdims=True) + 1e-300
    weights, f = 1 / (variances * spreads[:, :1] / spreads).sum(axis=1), values[:, 0]
    if jets.shape[1] == 1:
        return weights * np.array([f**0, f, f * f])
    g, mixed = values[:, 1], (blame[:, 0] * blame[:, 1]).sum(axis=1) / sizes.prod(axis=1)
    return weights * np.array([f**0, f, f * f, g, f * g, g * g, variances[:, 0], mixed, variances[:, 1]])


def _cheapest_path(sums: _Sums, nodes: Indices, closed: bool, each: float) -> list[tuple[int, int, bool]]:
    """(first, stop, whether it is a piece) for each stretch. A loop is begun at a cut of its second lap."""
    count, band = len(nodes), min(len(nodes), _BAND)
    unrolled = np.concatenate([nodes + lap * sums.count for lap in range(4)])
    stops = unrolled[np.arange(count)[:, None] + np.arange(1, band + 1)]
    laps, firsts = np.divmod(nodes, sums.count)  # An open path's last node lies past its last state.
    costs, skips = sums.costs(firsts, stops - laps[:, None] * sums.count), each * (stops[:, 0] - nodes)
    is_skip = skips < costs[:, 0]
    costs[:, 0] = np.minimum(costs[:, 0], skips)

    def cuts(first: int, last: int) -> list[int]:
        """Worked backwards, so that each node takes the best of its own row."""
        ahead, choices = np.full(last + band + 1, np.inf), {}
        ahead[last] = 0
        for node in range(last - 1, first - 1, -1):
            totals = costs[node % count] + ahead[node + 1 : node + 1 + band]
            choices[node] = best = int(totals.argmin())
            ahead[node] = totals[best]
        path = [first]
        while path[-1] < last:
            path.append(path[-1] + 1 + choices[path[-1]])
        return path

    start = min(cuts(0, 2 * count), key=lambda node: abs(node - count)) % count if closed else 0
    path = cuts(start, start + count - (not closed))
    return [(unrolled[a], unrolled[b], not (b == a + 1 and is_skip[a % count])) for a, b in pairwise(path)]
