"""A timed engine's loop as a polygon whose corners and durations are free: direct collocation.

It starts from the best loop of the lattice, which also says which reservoir each side touches.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.optimize import minimize

from cycles.processes import Path
from cycles.processes.paths import Isothermal
from discovery.engines import Engine, Loop, timing
from discovery.engines.compiling import compiled
from discovery.engines.goals import COOLING, FLOWS, Flows
from discovery.engines.legs import LoopLeg, Piece, added, merged
from discovery.engines.moves import CONTACT, OBLIQUES, Oblique
from discovery.optima import segments
from discovery.optima.aims import Aim
from discovery.optima.refined import Refined

FIRST_SIDES = 12
MOST_SIDES = 32
STEP = 1e-6  # for derivatives, in the scaled unknowns
SHORTEST = 1e-6  # of the mean duration
APART = 1e-7  # a corner's least distance from a reservoir's temperature, where heat would stop
FLAT = 1e-5  # a change below this share of the loop's is none
BROKEN = 1e-6  # a rule that is this far below zero is not kept


@dataclass(frozen=True, eq=False)
class Polygon:
    """A row of `points` is a corner's ln T and log of free volume, and the duration of the side from it.

    Each side touches the reservoir that `is_hot` names, and takes heat of its sign in `signs`. On an engine
    with no oblique moves, it keeps to its one of `paths`.
    """

    engine: Engine
    points: np.ndarray
    is_hot: np.ndarray
    signs: np.ndarray
    paths: tuple[Path, ...] = ()

    @classmethod
    def near(cls, loop: Loop) -> "Polygon | None":
        """Few sides that follow a loop of the lattice, or None if it is a sawtooth of too many."""
        engine, is_free = loop.engine, bool(OBLIQUES.keys() & loop.engine.moves)
        strokes = [(leg, piece) for leg in loop.legs for piece in leg.pieces]
        T, V = np.transpose([piece.start for _, piece in strokes])
        corners = np.log([T, V - engine.value_of(engine.substance.excluded_volume)]).T
        kinds = _kinds(engine, [piece for _, piece in strokes])
        labels = [
            (*kind, is_free or (leg.path, leg.direction))
            for kind, (leg, _) in zip(kinds, strokes, strict=True)
        ]
        kept = [i for i, label in enumerate(labels) if label != labels[i - 1]]
        if not 2 <= len(kept) <= MOST_SIDES:
            return None
        kept = _outline(corners, kept) if is_free else kept
        clock = np.cumsum([0, *(piece.duration for _, piece in strokes)])
        durations = np.diff(clock[kept], append=clock[-1] + clock[kept[0]])
        paths = () if is_free else tuple(strokes[i][0].path for i in kept)
        return cls(engine, np.column_stack([corners[kept], durations]), *np.transpose(kinds)[:, kept], paths)

    def halved(self) -> "Polygon":
        """The same polygon with a corner in the middle of each side."""
        points = np.repeat(self.points, 2, axis=0) * [1, 1, 0.5]
        points[1::2, :2] = (self.points + np.roll(self.points, -1, axis=0))[:, :2] / 2
        return Polygon(self.engine, points, np.repeat(self.is_hot, 2), np.repeat(self.signs, 2))

    def optimised(self, aim: Aim) -> "Polygon | None":
        """The best polygon nearby, by sequential quadratic programming, or None if none keeps the rules."""
        scale = abs(aim.goal.score(self.flows))
        problem = _Problem(self, aim, scale)
        constraints = [
            {
                "type": kind,
                "fun": lambda x, i=i: problem.values(x)[i],
                "jac": lambda x, i=i: problem.slopes(x)[i],
            }
            for i, kind in ((1, "ineq"), (2, "eq"))
        ]
        bounds = (self._bounds() / self.units).reshape(2, -1)
        found = minimize(
            lambda x: problem.values(x)[0],
            np.clip((self.points / self.units).ravel(), *bounds),
            jac=lambda x: problem.slopes(x)[0],
            method="SLSQP",
            bounds=bounds.T,
            constraints=constraints,
            options={"ftol": 1e-9, "maxiter": 150},
        )
        _, rules, equalities = problem.values(found.x)
        is_sound = rules.min() > -BROKEN and (abs(equalities) < BROKEN).all()
        return replace(self, points=found.x.reshape(-1, 3) * self.units) if is_sound else None

    @cached_property
    def units(self) -> np.ndarray:
        return np.array([*np.ptp(self.points[:, :2], axis=0), 4 * self.points[:, 2].mean()])

    @property
    def sides(self) -> np.ndarray:
        """Rows of the two corners and the duration."""
        return np.column_stack(
            [self.points[:, :2], np.roll(self.points[:, :2], -1, axis=0), self.points[:, 2]]
        )

    @cached_property
    def flows(self) -> Flows:
        return Flows(*self.measure(self.sides)[:, : len(FLOWS)].sum(axis=0))

    def measure(self, sides: np.ndarray) -> np.ndarray:
        """The flows and rules of these sides, or of each of a stack of such."""
        strokes = np.empty((*sides.shape[:-1], 7))
        strokes[..., :4] = np.exp(sides[..., :4]) + [0, self._floor] * 2
        strokes[..., 4], strokes[..., 5], strokes[..., 6] = sides[..., 4], self.is_hot, self.signs
        found = np.empty((*sides.shape[:-1], len(FLOWS) + segments.RULES))
        self._kernel(strokes.reshape(-1, 7), found.reshape(-1, found.shape[-1]))
        return found

    def refined(self) -> Refined:
        states = [(T, V + self._floor) for T, V in np.exp(self.points[:, :2]).tolist()]
        sides, found = self.sides, self.measure(self.sides)[:, : len(FLOWS)]
        legs = []
        for i, (start, end) in enumerate(pairwise([*states, states[0]])):
            flows, (rise, growth) = (
                Flows(*found[i].tolist()),
                abs(sides[i, 2:4] - sides[i, :2]) / self.units[:2],
            )
            piece = Piece(timing.HOT if self.is_hot[i] else timing.COLD, start, end, flows.duration)
            path: Path = CONTACT if growth < FLAT else Isothermal() if rise < FLAT else Oblique()
            if path != CONTACT and self.measure(sides)[i, -1] < FLAT * self.flows.heat_in:
                path = self.engine.insulated
            if max(rise, growth) < 10 * FLAT and legs:  # It has closed up, and joins its neighbour.
                last = legs.pop()
                legs.append(replace(last, end=end, flows=added([last.flows, flows])))
            else:
                legs.append(LoopLeg(path, start, end, flows, 1, (piece,)))
        return Refined(self.engine, tuple(merged(legs)))

    @cached_property
    def _floor(self) -> float:
        return self.engine.value_of(self.engine.substance.excluded_volume)

    @cached_property
    def _kernel(self) -> Any:
        kernels = compiled(self.engine)
        return partial(kernels.bind(segments).measure, kernels.numbers)

    def _bounds(self) -> np.ndarray:
        """The lowest and the highest points. A side that takes heat is below its reservoir, at both ends."""
        engine = self.engine
        volumes = np.log(np.array([engine.V_min, engine.V_max]) - self._floor)
        limits = np.column_stack([np.log(engine.T_range), volumes, self.units[2] * np.array([SHORTEST, 1e3])])
        low, high = (np.tile(limit, (len(self.points), 1)) for limit in limits)
        nearest = np.log(np.where(self.is_hot, engine.T_h, engine.T_c)) - self.signs * APART * self.units[0]
        for shift in (0, 1):
            sign, level = np.roll(self.signs, shift), np.roll(nearest, shift)
            low[:, 0] = np.where(sign < 0, np.maximum(low[:, 0], level), low[:, 0])
            high[:, 0] = np.where(sign > 0, np.minimum(high[:, 0], level), high[:, 0])
        return np.array([low, high])


@dataclass(frozen=True, eq=False)
class _Problem:
    """The objective, the rules and the equalities of a polygon, as functions of its scaled points."""

    polygon: Polygon
    aim: Aim
    scale: float
    _last: dict[bool, tuple[bytes, Any]] = field(default_factory=dict)

    def values(self, x: np.ndarray) -> Any:
        return self._remembered(x, False)

    def slopes(self, x: np.ndarray) -> Any:
        return self._remembered(x, True)

    def _remembered(self, x: np.ndarray, are_slopes: bool) -> Any:
        if self._last.get(are_slopes, (b"",))[0] != x.tobytes():
            sides = replace(self.polygon, points=x.reshape(-1, 3) * self.polygon.units).sides
            self._last[are_slopes] = x.tobytes(), (self._slopes if are_slopes else self._parts)(sides)
        return self._last[are_slopes][1]

    def _parts(self, sides: np.ndarray) -> Any:
        return self._combined(sides, self.polygon.measure(sides))

    def _slopes(self, sides: np.ndarray) -> Any:
        """Central differences. An unknown moves two sides at most, so ten measurements serve for all."""
        polygon, count = self.polygon, len(sides)
        nudges = STEP * np.diag(polygon.units[[0, 1, 0, 1, 2]])[:, None] * [[1, 1, 1, 1, 0]]
        nudges = nudges + np.eye(5)[:, None] * [0, 0, 0, 0, 1] * STEP * sides[:, 4:]
        here, ends = polygon.measure(sides), []
        for sign in (1, -1):
            moved, measured = np.tile(sides, (count, 3, 1, 1)), np.tile(here, (count, 3, 1, 1))
            changed, own = polygon.measure(sides + sign * nudges), np.arange(count)
            for unknown, column, side in [
                (0, 0, own),
                (1, 1, own),
                (2, 4, own),
                (0, 2, own - 1),
                (1, 3, own - 1),
            ]:
                moved[own, unknown, side] = (sides + sign * nudges)[column, side]
                measured[own, unknown, side] = changed[column, side]
            ends.append(self._combined(*(x.reshape(3 * count, count, -1) for x in (moved, measured))))
        steps = STEP * np.column_stack([np.ones((count, 2)), sides[:, 4] / polygon.units[2]]).ravel()
        return [
            np.ascontiguousarray((above - below).T / (2 * steps)) for above, below in zip(*ends, strict=True)
        ]

    def _combined(self, sides: np.ndarray, measured: np.ndarray) -> Any:
        """From the sides and their measurements, or from stacks of them."""
        polygon, engine = self.polygon, self.polygon.engine
        totals = Flows(*measured[..., : len(FLOWS)].sum(axis=-2).T)
        rules = measured[..., len(FLOWS) :] / [*[polygon.units[2]] * 3, polygon.flows.heat_in]
        changes = (sides[..., 2:4] - sides[..., :2]) / polygon.units[:2]
        held = {"T": changes[..., 0], "V": changes[..., 1]}
        kept = [held.get(path.holds or "", rules[..., -1])[..., i] for i, path in enumerate(polygon.paths)]
        equalities = (
            np.reshape([*self.aim.misses(totals), *kept], (-1, *sides.shape[:-2])).T
            if kept or self.aim.given
            else np.empty((*sides.shape[:-2], 0))
        )
        needed = rules[..., [0, 1, 2, 3] if engine.has("max_speed") else [0, 3]]
        return -self.aim.goal.score(totals) / self.scale, needed.reshape(*sides.shape[:-2], -1), equalities


def _kinds(engine: Engine, pieces: list[Piece]) -> list[tuple[bool, int]]:
    """Whether each stroke touches the hot reservoir, and the sign of its heat.

    One with no heat is given the reservoir whose temperature it stays on the right side of.
    """
    kernels, kinds = compiled(engine), []
    for piece in pieces:
        _, _, _, heat, leak = kernels.stepping.element(kernels.numbers, *piece.start, *piece.end, 0.5)
        low, high = sorted((piece.start[0], piece.end[0]))
        sign = 1 if heat + leak > 0 or (heat + leak == 0 and piece.end[0] > piece.start[0]) else -1
        sign = (
            -1
            if high >= engine.T_h and sign > 0 and heat + leak == 0
            else 1
            if low <= engine.T_c and heat + leak == 0
            else sign
        )
        kinds.append((high > engine.T_c if sign > 0 else low >= engine.T_h, sign))
    return kinds


def _outline(corners: np.ndarray, kept: list[int]) -> list[int]:
    """`kept`, and then the corners that lie farthest from the outline so far, up to FIRST_SIDES in all."""
    points = corners / np.ptp(corners, axis=0) @ [1, 1j]
    while len(kept) < min(FIRST_SIDES, len(points)):
        before = np.searchsorted(kept, np.arange(len(points)), "right") - 1
        start, end = points[np.take(kept, before)], points[np.take(kept, before + 1, mode="wrap")]
        detours = abs(points - start) + abs(end - points) - abs(end - start)
        kept = sorted([*kept, int(np.argmax(detours + 1e-3 * abs(points - start) * abs(end - points)))])
    return kept
