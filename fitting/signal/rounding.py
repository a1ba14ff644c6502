"""The steps of a column: those of a converter, or of the digits with which it was written."""

from typing import NamedTuple

import numpy as np

from cycles.trace import Array

_FEW, _PLENTY = 12, 1500  # different values
_SLIPS = 30  # In a stroke of single steps. Chosen values have them only at corners, a few at each.


class Rounding(NamedTuple):
    """To a multiple of `step`, and then to `digits` significant digits."""

    step: float = 0.0
    digits: int | None = None

    def last_place(self, values: Array) -> Array | float:
        """The step at each value."""
        if self.digits is None:
            return self.step
        return np.maximum(10 ** (np.floor(np.log10(abs(values) + 1e-300)) + 1 - self.digits), self.step)


def rounding_of(column: Array, windows: Array) -> Rounding:
    """How a column was rounded. `windows` are runs of four of its samples.

    Round values that step evenly were chosen, as the marks of a syringe are, and have no error.
    """
    values = np.unique(column[:: 1 + len(column) // _PLENTY])
    found, moving = Rounding(_step(values), _digits(values)), windows[np.ptp(windows, axis=1) > 0]
    if found == Rounding() or not len(moving):
        return Rounding()
    places = found.last_place(moving[:, 1])
    jolts = abs(np.diff(moving, 3)[:, 0]) / places
    # A piston that moves nearly a whole number of steps a sample slips only now and then, by one of them.
    slips = np.mean(((jolts > 0.5) & (jolts < 2.5)) * np.ptp(values) / places)
    is_uneven = np.mean(jolts > 0.5) > 0.4 or slips > _SLIPS
    is_fine = found.step < np.ptp(values) / 30
    return found if (is_uneven and is_fine) or _is_staircase(column, found.step) else Rounding()


def _step(values: Array) -> float:
    """The greatest common divisor of the least gaps between values, which were written to a few digits."""
    gaps = np.sort(np.diff(values))[:_FEW]
    if len(gaps) < _FEW / 2:
        return 0.0
    steps = gaps[0] / np.arange(1, 65)
    counts = gaps / steps[:, None]
    is_whole = (abs(counts - np.rint(counts)) < np.minimum(0.02, 0.02 / steps[0] * steps)[:, None]).all(
        axis=1
    )
    return float(steps[is_whole.argmax()]) if is_whole.any() else 0.0


def _digits(values: Array) -> int | None:
    places = values / Rounding(0, 0).last_place(values) * 10.0 ** np.arange(3, 8)[:, None]
    is_whole = abs(places - np.rint(places)).max(axis=1) < 1e-6
    return 3 + int(is_whole.argmax()) if len(values) > _FEW and is_whole.any() else None


def _is_staircase(column: Array, step: float) -> bool:
    """Whether a column often stays on one value between two single steps."""
    moves = np.flatnonzero(steps := np.diff(column)) if step else np.arange(0)
    is_single = abs(steps[moves]) < 1.5 * step if step else moves
    treads = is_single[1:] & is_single[:-1] & (np.diff(moves) > 1)
    return bool(treads.sum() > max(2, len(moves) / 10))
