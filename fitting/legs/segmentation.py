"""The corners that minimise chi-square plus a price for each leg.

Running sums give the cost of any stretch of samples at once. Dynamic programming then finds the best
chain among some candidate corners, and the candidates close in on that chain until it stays put.
Neighbouring legs share their corner sample.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement, pairwise

import numpy as np

from cycles.trace import Array
from fitting.gas.states import States, covariance
from fitting.legs.curves import HEAT_LOSS, PARAMETER, Regression, coordinates
from fitting.signal.strokes import Indices

MAX_LEGS = 500
LEG = 1.5 * PARAMETER  # The price of a corner and a constant.
_MANY_LEGS, _SHALLOW = 24, 0.3  # radians
_REACH = 48  # candidates that one leg may span
_ROUNDS = 12
_OFFSETS = np.array([0, 1, 2, 4, 8, 16, 40, 100, 300, 1000])
_REVERSAL = 12  # standard deviations


def find_corners(
    states: States, processes: Sequence[Regression], guess: Indices | None = None
) -> Indices | None:
    """Positions of the corners and both ends; None if they are too many, or only follow a curve."""
    sums = [_running_sums(states, process) for process in processes]
    corners = np.array([0, len(states) - 1]) if guess is None else guess
    grid = np.linspace(0, len(states) - 1, _REACH, dtype=int)
    candidates = np.unique(grid) if guess is None else _around(guess)
    for round in range(_ROUNDS):
        previous, corners = corners, _best_chain(states, processes, sums, candidates)
        if len(corners) > MAX_LEGS + 1 or _is_polygon_on_a_curve(states.plane[0, corners]):
            return None
        if np.array_equal(previous, corners) and (round or guess is not None):
            break
        candidates = _around(corners)
    return corners


def split_at_reversals(states: States, corners: Indices) -> list[Indices]:
    """The members of each leg. A path that turns back along its own curve has a corner there too."""
    waiting = [np.arange(first, last + 1) for first, last in pairwise(corners)][::-1]
    legs = []
    while waiting:
        members = waiting.pop()
        if turn := _reversal(states.plane[:, members]):
            waiting += [members[turn:], members[: turn + 1]]
        else:
            legs.append(members)
    return legs


def _reversal(points: np.ndarray) -> int:
    """The position at which the deepest retreat begins or ends; 0 if there is none beyond the noise."""
    if np.ptp(points[0].imag) > np.ptp(points[0].real):
        points = points / 1j
    along = points[0].real * (np.sign(points[0, -1].real - points[0, 0].real) or 1)
    retreats = np.maximum.accumulate(along) - along
    end = int(retreats.argmax())
    begin = int(along[: end + 1].argmax())
    if retreats[end] <= _REVERSAL * np.linalg.norm(points[1:, [begin, end]], axis=0).max():
        return 0
    return begin or end % (len(along) - 1)


def _is_polygon_on_a_curve(points: np.ndarray) -> bool:
    chords = np.diff(points)
    return len(chords) > _MANY_LEGS and bool(np.median(abs(np.angle(chords[1:] / chords[:-1]))) < _SHALLOW)


def _around(corners: Indices) -> Indices:
    """Candidates that crowd near each corner and thin out towards the middle of each leg."""
    offsets = np.minimum(_OFFSETS, np.diff(corners)[:, None] // 2)
    return np.unique([corners[:-1, None] + offsets, corners[1:, None] - offsets])


def _best_chain(
    states: States, processes: Sequence[Regression], sums: list[Array], candidates: Indices
) -> Indices:
    earlier = np.arange(len(candidates))[:, None] - np.arange(1, _REACH + 1)
    ends, back = np.nonzero(earlier >= 0)
    starts = ends - back - 1
    costs = np.full(earlier.shape, np.inf)
    stretches = candidates[starts], candidates[ends]
    each = [_costs(states, *pair, *stretches) for pair in zip(processes, sums, strict=True)]
    costs[ends, back] = LEG + np.fmin.reduce(each, initial=1e30)
    totals, before = np.zeros(len(candidates)), [0]
    for end, row in enumerate(costs[1:], 1):
        options = totals[end - 1 :: -1][:_REACH] + row[:end]
        best = int(options.argmin())
        totals[end] = options[best]
        before.append(end - 1 - best)
    chain = [len(candidates) - 1]
    while chain[-1]:
        chain.append(before[chain[-1]])
    return candidates[chain[::-1]]


def _running_sums(states: States, process: Regression) -> Array:
    """Weighted sums of 1, of each coordinate, of their products, and of their errors' covariances."""
    scaled = [each / (np.ptp(each[0]) + np.linalg.norm(each[1:, 0])) for each in coordinates(process, states)]
    weights = 1 / np.sum([covariance(each, each) for each in scaled], axis=0)
    values = [each[0] - each[0] @ weights / weights.sum() for each in scaled]
    products = [one * other for one, other in combinations_with_replacement(values, 2)]
    errors = [covariance(*pair) for pair in combinations_with_replacement(scaled, 2)]
    terms = np.array([np.ones(len(states)), *values, *products, *errors]) * weights
    return np.cumulative_sum(terms, axis=1, include_initial=True)


def _costs(states: States, process: Regression, sums: Array, firsts: Indices, lasts: Indices) -> Array:
    """The price, plus each stretch's chi-square: its scatter about the line over that due to noise."""
    size = 1 + len(process.regressors)
    weight, *totals = sums.take(lasts + 1, axis=1) - sums.take(firsts, axis=1)
    pairs = list(combinations_with_replacement(range(size), 2))
    scatter = [totals[size + k] - totals[i] * totals[j] / weight for k, (i, j) in enumerate(pairs)]
    ratio = _LEAST_RATIOS[size](scatter, totals[-len(pairs) :])
    costs = (lasts - firsts + 1) * abs(ratio) + process.penalty
    if process is HEAT_LOSS:
        costs[states.entropy[0, lasts] > states.entropy[0, firsts]] = np.inf
    return costs


def _ratio_about_level(scatter: list[Array], noise: list[Array]) -> Array:
    return scatter[0] / noise[0]


def _ratio_about_line(scatter: list[Array], noise: list[Array]) -> Array:
    """The smaller root of det(scatter - ratio * noise) = 0."""
    (uu, uv, vv), (UU, UV, VV) = scatter, noise
    half, product = (uu * VV + vv * UU) / 2 - uv * UV, uu * vv - uv**2
    return product / (half + np.sqrt(abs(half**2 - product * (UU * VV - UV**2))))


def _ratio_about_plane(scatter: list[Array], noise: list[Array]) -> Array:
    """At the ordinary least-squares slopes, which are good wherever a leg is long enough to bend."""
    (_, uv, uw, vv, vw, ww), determinant = scatter, scatter[3] * scatter[5] - scatter[4] ** 2
    determinant[determinant < 1e-8 * vv * ww] = np.nan
    p, q = (uv * ww - uw * vw) / determinant, (uw * vv - uv * vw) / determinant
    factors = (p**0, -2 * p, -2 * q, p**2, 2 * p * q, q**2)
    spread, due = (
        sum(f * term for f, term in zip(factors, terms, strict=True)) for terms in (scatter, noise)
    )
    return np.asarray(spread / due)


_LEAST_RATIOS = {1: _ratio_about_level, 2: _ratio_about_line, 3: _ratio_about_plane}
