"""Legs whose corners are known in numbers, as a `Cycle` in readable symbols."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cycles.algebra.symbols import symbol
from cycles.cycle import Cycle
from cycles.errors import InputError
from cycles.inputs.parameters import LIMITS
from cycles.processes import Leg
from cycles.processes.legs import Levels
from cycles.solving.description import Circuit
from cycles.solving.plan import plan
from cycles.substances import Substance

_STARTS_TRIED, _LIMITS_TRIED = 6, 24  # Each try plans the whole loop.
Point = Mapping[str, float]  # V, P and T
_Level = tuple[int, str, str]  # A corner's index, one of V, P and T, and the name of its symbol.


@dataclass(frozen=True)
class Outline:
    """`legs`, with no ends given, start at `corners`.

    `values` are those of the substance's and the legs' symbols, and of limits such as T_c and V_max.
    A corner within the share `tolerance` of a limit takes its name, and any other is numbered, as V_3.
    `example` is as for a `Cycle`.
    """

    substance: Substance
    legs: Sequence[Leg]
    corners: Sequence[Point]
    values: Mapping[str, float]
    tolerance: float
    example: Mapping[str, float] = field(default_factory=dict)

    def cycle(self, name: str) -> Cycle:
        """The cycle through the corners, begun at the coldest if it can be solved from there."""
        coldest = min(corner["T"] for corner in self.corners) * (1 + self.tolerance)
        order = sorted(
            range(len(self.legs)), key=lambda i: (max(self.corners[i]["T"], coldest), -self.corners[i]["V"])
        )
        for uses_limits in (True, False):
            for first in order[:_STARTS_TRIED]:
                try:
                    return self._begun_at(first, name, uses_limits)
                except InputError as error:
                    refusal = error
        raise refusal

    def _begun_at(self, first: int, name: str, uses_limits: bool) -> Cycle:
        corners = [*self.corners[first:], *self.corners[:first]]
        turned = [*self.legs[first:], *self.legs[:first]]
        legs = list(map(_directed, turned, corners, corners[1:] + corners[:1]))
        given: list[_Level] = []
        free = plan(Circuit(self.substance, *_described(legs, given))).free
        for level in self._at_limits(legs, corners)[:_LIMITS_TRIED] if uses_limits else ():
            fewer = plan(Circuit(self.substance, *_described(legs, [*given, level]))).free
            # A level that frees no symbol is implied by the others, and would have to agree exactly.
            if len(fewer) < len(free):
                given, free = [*given, level], fewer
        cycle = Cycle(name, self.substance, *_described(legs, given), example=self.example)
        values = {name: value for name, value in self.values.items() if name in cycle.symbols}
        cycle = cycle.with_values(**values | {each.name: corners[i][x] for each, (i, x) in free.items()})
        # A solved corner can have a second root, far from the one that is meant.
        solved, meant = [[x.V, x.T] for x in cycle.solution.states], [[x["V"], x["T"]] for x in corners]
        if not np.allclose(solved, meant, rtol=max(1e-3, 2 * self.tolerance), atol=0):
            raise InputError("These processes give no loop through these corners.")
        return cycle

    def _at_limits(self, legs: Sequence[Leg], corners: Sequence[Point]) -> list[_Level]:
        """The corners that lie at a limit. First come those whose leg holds it, as a textbook names them."""
        found = [
            (index, quantity, name)
            for quantity, names in LIMITS.items()
            for index, corner in enumerate(corners)
            for name in names
            if abs(self.values.get(name, np.inf) / corner[quantity] - 1) <= self.tolerance
            and legs[index - 1].law.holds != quantity
        ]
        return sorted(found, key=lambda level: legs[level[0]].law.holds != level[1])


def _directed(leg: Leg, start: Point, end: Point) -> Leg:
    """The leg, held to the way that it runs here, so that the cycle has one case."""
    name = leg.law.progress
    return leg.changed(direction=int(np.sign(end[name] - start[name]))) if name in start else leg


def _described(legs: Sequence[Leg], given: Sequence[_Level]) -> tuple[Levels, tuple[Leg, ...]]:
    """The start and the legs of a description that gives these levels."""

    def at(corner: int) -> Levels:
        own = {quantity: symbol(name) for index, quantity, name in given if index == corner}
        return tuple((quantity, own[quantity]) for quantity in "VTP" if quantity in own)

    return at(0), tuple(leg.changed(to=at(index)) for index, leg in enumerate(legs, 1))
