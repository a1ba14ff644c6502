"""The steps of a column: those of a converter, or of the digits with which it was written."""

from typing import NamedTuple

import numpy as np

from cycles.trace import Array

_ENOUGH, _PLENTY = 30, 600  # different values


class Rounding(NamedTuple):
    """To a multiple of `step`, and then to `digits` significant digits."""

    step: float = 0.0
    digits: int | None = None

    def last_place(self, values: Array) -> Array | float:
        """The step at each value."""
        if self.digits is None:
            return self.step
        return np.maximum(10 ** (np.floor(np.log10(abs(values) + 1e-300)) + 1 - self.digits), self.step)


def rounding_of(column: Array) -> Rounding:
    """The coarsest rounding that all values allow. Whether they were rounded or chosen is not decided."""
    values = np.unique(column[:: 1 + len(column) // _PLENTY])
    if len(values) < 4:
        return Rounding()
    gaps = np.diff(values)
    least = gaps[gaps < 1.5 * gaps.min()].mean()
    near = gaps[gaps < 20 * least]
    step = float(least) if len(near) > 2 and _are_whole(near / least, 0.05) else 0.0
    if len(values) >= _ENOUGH:
        places = values / Rounding(0, 0).last_place(values) * 10.0 ** np.arange(3, 8)[:, None]
        if (whole := _are_whole(places, 1e-6)).any():
            return Rounding(step, 3 + int(whole.argmax()))
    return Rounding(step)


def is_staircase(column: Array, step: float) -> bool:
    """Whether a column often stays on one value between two single steps."""
    moves = np.flatnonzero(steps := np.diff(column))
    is_single = abs(steps[moves]) < 1.5 * step
    treads = is_single[1:] & is_single[:-1] & (np.diff(moves) > 1)
    return bool(treads.sum() > max(2, len(moves) / 10))


def repeats(column: Array) -> Array:
    """The length of the run of equal readings that each sample is in."""
    lengths = np.diff(np.flatnonzero(np.diff(column, prepend=np.nan, append=np.nan)))
    return np.repeat(lengths, lengths)


def _are_whole(numbers: Array, slack: float) -> Array:
    return abs(numbers - np.rint(numbers)).max(axis=-1) <= slack
