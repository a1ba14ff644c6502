"""The steps of a column: those of a converter, or of the digits with which it was written."""

from typing import NamedTuple

import numpy as np

from cycles.trace import Array

THIRD_DIFFERENCE = np.array([-1.0, 3, -3, 1])
_DIVISORS = np.arange(1.0, 65)  # Of the least gap between values, to try as the step.
_SCALES = 10.0 ** np.arange(2, 7)[:, None]  # Make whole numbers of 3 to 7 significant digits.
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
        return np.maximum(_first_place(values) * 10.0 ** (1 - self.digits), self.step)


def rounding_of(column: Array, windows: Array) -> Rounding:
    """How a column was rounded. Each column of `windows` is a run of four of its samples.

    Round values that step evenly were chosen, as the marks of a syringe are, and have no error.
    """
    values = np.unique(column[:: 1 + len(column) // _PLENTY])
    found = Rounding(_step(values) or _decimal_step(values), _digits(values))
    moving = windows[:, (windows != windows[0]).any(axis=0)]
    if found == Rounding() or not moving.size:
        return Rounding()
    places, span = found.last_place(moving[1]), values[-1] - values[0]
    jolts = abs(THIRD_DIFFERENCE @ moving) / places
    # A piston that moves nearly a whole number of steps a sample slips only now and then, by one of them.
    slips = (((jolts > 0.5) & (jolts < 2.5)) / places).sum() * span / len(jolts)
    is_uneven = np.count_nonzero(jolts > 0.5) > 0.4 * len(jolts) or slips > _SLIPS
    is_fine = found.step < span / 30
    return found if (is_uneven and is_fine) or _is_staircase(column, found.step) else Rounding()


def _first_place(values: Array) -> Array:
    """What the first digit of each value is worth: 100 for 345."""
    return np.exp(np.floor(np.log10(abs(values) + 1e-300)) * np.log(10))


def _step(values: Array) -> float:
    """The greatest common divisor of the least gaps between values, which were written to a few digits."""
    gaps = np.sort(values[1:] - values[:-1])[:_FEW, None]
    if len(gaps) < _FEW / 2:
        return 0.0
    counts = gaps / gaps[0] * _DIVISORS
    is_whole = (abs(counts - np.rint(counts)) < 0.02 / _DIVISORS).all(axis=0)
    return float(gaps[0, 0] / _DIVISORS[is_whole.argmax()]) if is_whole.any() else 0.0


def _decimal_step(values: Array) -> float:
    """The last decimal place of values that lie far apart, as in a table typed by hand.

    Their gaps show it, whatever zero was added. Values of one or two digits were chosen, and have none.
    """
    steps = 10 * _first_place(np.median(abs(values), keepdims=True)) / np.append(10, _SCALES)
    counts = np.diff(values) / steps[:, None]
    is_whole = (abs(counts - np.rint(counts)) < 1e-6).all(axis=1)
    return float(steps[is_whole.argmax()]) if is_whole.argmax() > 1 else 0.0


def _digits(values: Array) -> int | None:
    """The fewest significant digits, from 3 to 7, that all the values have."""
    scaled = values / _first_place(values) * _SCALES
    is_whole = abs(scaled - np.rint(scaled)).max(axis=1) < 1e-6
    return 3 + int(is_whole.argmax()) if len(values) > _FEW and is_whole.any() else None


def _is_staircase(column: Array, step: float) -> bool:
    """Whether a column often stays on one value between two single steps."""
    moves = np.flatnonzero(steps := np.diff(column)) if step else np.arange(0)
    is_single = abs(steps[moves]) < 1.5 * step if step else moves
    treads = is_single[1:] & is_single[:-1] & (np.diff(moves) > 1)
    return bool(treads.sum() > max(2, len(moves) / 10))
