"""Moving the corners of stepped loops to where they would be with no step at all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from discovery.engines import Loop
from discovery.engines.goals import Flows
from discovery.optima.minimising import minimised
from discovery.optima.refined import NEGLIGIBLE, TIE, Refined
from discovery.optima.untimed.shapes import Corners, LoopShape, shapes_of

MAX_LEGS = 10
ATTEMPTS = 2
SIZES = (1e-2, 4e-3, 1e-3, 2.5e-4)  # the least gain, as a share of a large loop's; the last three even
SLACK = 1e-3  # by which the least gain may be missed
AT_BOUND = 1e-6  # an extrapolated score this close to Carnot's is Carnot's
OVERSHOOT = 0.1  # of the way by which corners are extrapolated
NO_LIMIT = "The score may go on rising as this loop shrinks. Its limit was not found."


def refine(loops: Sequence[Loop], large_gain: float) -> Refined | None:
    """The best loop that the legs of any of these can form. Of equals, that with most gain."""
    goal = loops[0].engine.goal
    ranked = sorted(loops, key=lambda loop: loop.score)
    shapes = {x.key: x for loop in ranked for x in shapes_of(loop) if len(x.legs) <= MAX_LEGS}
    results = [
        found for shape in shapes.values() if (found := _CornerSearch(shape, SIZES[0] * large_gain).best())
    ]
    # Extrapolated scores are only good to AT_BOUND, so more legs must gain more than that.
    limits = sorted((each for each in results if each.shares), key=lambda each: len(each.legs))
    furthest = max((each.score for each in limits), default=0)
    plainest = [each for each in limits if each.score > furthest * (1 - AT_BOUND)][:1]
    results = [each for each in results if not each.shares] + plainest
    best = max((result.score for result in results), default=0)
    tied = [each for each in results if each.score > best - TIE]
    smooth = [each for each in tied if not each.shares and not any(leg.teeth for leg in each.legs)]
    return max(smooth or tied, key=lambda each: goal.terms(each)[0], default=None)


@dataclass(frozen=True)
class _CornerSearch:
    """The best corners of a shape that keep the gain at `least` or more, and the gaps in `closed` at zero."""

    shape: LoopShape
    least: float
    closed: tuple[int, ...] = ()
    tolerance: float = TIE

    def best(self) -> Refined | None:
        """Optimise; then close each gap that costs nothing, which drops legs and widens ties."""
        start = self.shape.corners
        search, best = self, max(start, self.optimised(start), key=self.score)
        for gap in range(len(self.shape.gaps(best))):
            narrower = replace(search, closed=(*search.closed, gap))
            trial = best if abs(narrower.equalities(best)).max() < 1e-12 else narrower.optimised(best)
            if narrower.score(trial) > search.score(best) - TIE:
                search, best = narrower, trial
        if search.score(best) == -math.inf:
            return None
        return search.shrunk(best) if search.spare(best) < 1 else search.drawn(best)

    def shrunk(self, start: Corners) -> Refined:
        """The limit as the least gain falls to zero, by Aitken's extrapolation."""
        steps, search = [start], self
        for size in SIZES[1:]:
            search = replace(self, least=self.least * size / SIZES[0], tolerance=AT_BOUND)
            steps.append(search.optimised(steps[-1]))
            if search.score(steps[-1]) == -math.inf:
                return replace(self.drawn(steps[-2]), notes=(NO_LIMIT,))
            if search.score(steps[-1]) < self.score(start) * (1 + TIE) or search.spare(steps[-1]) > 1:
                return self.drawn(max(steps, key=search.score))
        engine, (first, second, third) = self.shape.engine, map(search.score, steps[1:])
        if not second - first > third - second > 0:
            return self.drawn(steps[-1])
        onward = (third - second) / ((second - first) - (third - second))
        leap = onward * np.subtract(steps[-1], steps[-2])
        limit = tuple(np.clip(steps[-1] + leap, 0, 1))
        # A true limit keeps the rules but for terms of higher order. This one came from unfinished steps.
        if self.shape.margins(limit).min(initial=0) < -max(AT_BOUND, OVERSHOOT * abs(leap).max()):
            return replace(self.drawn(steps[-1]), notes=(NO_LIMIT,))
        score = third + onward * (third - second)
        score = engine.carnot_bound if score > engine.carnot_bound * (1 - AT_BOUND) else score
        last = self.shape.drawn(steps[-1]).flows
        shares = last._replace(**{engine.goal.gain: score * engine.goal.terms(last)[1]})
        kept = self.shape.gaps(steps[-1]) > NEGLIGIBLE
        legs = (leg for leg, stays in zip(self.shape.drawn(limit).legs, kept, strict=False) if stays)
        return Refined(engine, tuple(legs), Flows(*shares))

    def drawn(self, corners: Corners) -> Refined:
        legs, gaps = self.shape.drawn(corners).legs, self.shape.gaps(corners)
        kept = (leg for leg, length in zip(legs, gaps, strict=False) if length > NEGLIGIBLE)
        return Refined(self.shape.engine, tuple(kept))

    def optimised(self, start: Corners) -> Corners:
        """A flat direction can spoil the optimiser's curvature, so it begins afresh if it ends unsound."""
        bounds = np.outer([0, 1], np.ones(len(start)))
        for _ in range(ATTEMPTS):
            found, _ = minimised(self.of, start, bounds, self.tolerance, ftol=1e-15, maxiter=40)
            if self.score(start := tuple(found.tolist())) > -math.inf:
                break
        return start

    def of(self, stack: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = [(self.ratio(x), self.inequalities(x), self.equalities(x)) for x in map(tuple, stack.tolist())]
        ratios, inequalities, equalities = map(np.array, zip(*rows, strict=True))
        return -ratios / self.shape.engine.carnot_bound, inequalities, equalities

    def score(self, corners: Corners) -> float:
        """The goal's, if the gaps are as they should be and the engine's rules allow every leg."""
        misses = np.r_[-self.inequalities(corners)[:-1], abs(self.equalities(corners))]
        is_sound = misses.max() < self.tolerance and self.spare(corners) > -SLACK
        return self.ratio(corners) if is_sound and self.shape.closes(corners) else -math.inf

    def ratio(self, corners: Corners) -> float:
        """The score, but finite where a trial loop costs nothing. No lawful loop costs so little."""
        engine = self.shape.engine
        gain, cost = engine.goal.terms(self.shape.drawn(corners))
        return gain / max(cost, self.least / engine.carnot_bound / 2)

    def spare(self, corners: Corners) -> float:
        return self.shape.engine.goal.terms(self.shape.drawn(corners))[0] / self.least - 1

    def inequalities(self, corners: Corners) -> np.ndarray:
        open_gaps = [gap for i, gap in enumerate(self.shape.gaps(corners)) if i not in self.closed]
        margins = [margin + TIE / 10 for margin in self.shape.margins(corners)]
        return np.array([*open_gaps, *margins, self.spare(corners) * SIZES[0]])

    def equalities(self, corners: Corners) -> np.ndarray:
        return self.shape.gaps(corners)[list(self.closed)] if self.closed else np.empty(0)
