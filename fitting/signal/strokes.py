"""The strokes of a record's piston."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cycles.trace import Array
from fitting.signal.leaps import Indices

_LOW, _HIGH = 0.25, 0.75  # A stroke crosses both, so noise cannot make one.


@dataclass(frozen=True, eq=False)
class Strokes:
    """`x` is the volume, scaled to run from 0 to 1. It visits an outer quarter from `firsts` to `lasts`."""

    x: Array
    firsts: Indices
    lasts: Indices

    @cached_property
    def turns(self) -> Indices:
        """The extreme of each visit."""
        reach = abs(self.x - 0.5)
        return np.array([a + reach[a : b + 1].argmax() for a, b in zip(self.firsts, self.lasts, strict=True)])

    @cached_property
    def length(self) -> float:
        """The samples in a stroke, at the pace of its middle."""
        return 2 * float(np.median(self.firsts[1:] - self.lasts[:-1]))

    def passes(self, column: Array) -> Array:
        """A column's value each time that the piston passes a quarter of its travel, in either direction."""
        is_low = self.x[self.firsts] < _LOW
        before = np.column_stack([self.firsts[is_low] - 1, self.lasts[is_low]]).ravel()
        before = before[(before >= 0) & (before < len(self.x) - 1)]
        share = (_LOW - self.x[before]) / (self.x[before + 1] - self.x[before])
        return column[before] + share * (column[before + 1] - column[before])

    def unfolded(self, blur: float) -> Array:
        """The piston's travel in strokes, which grows by 2 a revolution. `blur` is the doubt in `x`."""
        turns, reach = self.turns.copy(), abs(self.x - 0.5)
        # A record may begin after a turn, or end before one.
        for side, beyond in ((0, 0), (-1, len(self.x))):
            if reach[turns[side]] < min(0.5 - blur, reach[side] + blur):
                turns[side] = beyond
        numbers, lengths = np.arange(len(turns) + 1.0), np.diff([0, *turns, len(self.x)])
        is_rising = np.repeat((numbers % 2 == 0) == (self.x[self.firsts[0]] > _HIGH), lengths)
        return np.where(is_rising, self.x, 1 - self.x) + np.repeat(numbers, lengths)


def find_strokes(x: Array) -> Strokes | None:
    """None if the scaled volume `x` makes no whole stroke."""
    outer = np.flatnonzero(abs(x - 0.5) > _HIGH - 0.5)
    changes = np.flatnonzero(np.diff(x[outer] > _HIGH)) + 1
    if not len(changes):
        return None
    return Strokes(x, outer[np.append(0, changes)], outer[np.append(changes - 1, -1)])
