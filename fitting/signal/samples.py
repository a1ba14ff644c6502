"""The samples that the fitter works on, each with its uncertainty."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cycles.trace import Array
from fitting.signal.strokes import Indices

EXACT = 1e-6  # of a column's range. Running sums of squares cannot resolve much less.
CLEAN = 1e-4  # Less noise than this comes from a computer, not a sensor.
APPROXIMATE = 1e-3  # From this tolerance on, fine differences between curves mean nothing.
_NOISY_POINTS, _CLEAN_POINTS = 1500, 20_000


@dataclass(frozen=True, eq=False)
class Samples:
    """`values` and `sigma` have the rows V, P and perhaps T. `rows` are the sample numbers in the trace.

    `tolerance` is a further uncertainty, as a share of the range of each column's logarithm.
    """

    values: Array
    sigma: Array
    rows: Indices
    tolerance: float = EXACT

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def has_temperature(self) -> bool:
        return len(self.values) == 3

    def take(self, positions: Indices) -> "Samples":
        values, sigma = self.values.take(positions, axis=1), self.sigma.take(positions, axis=1)
        return Samples(values, sigma, self.rows[positions], self.tolerance)

    def without_temperature(self) -> "Samples":
        return replace(self, values=self.values[:2], sigma=self.sigma[:2])

    @cached_property
    def noise_level(self) -> float:
        """The typical noise of V or of P, whichever is the larger share of its column's range."""
        noise = np.median(self.sigma / self.values, axis=1) / ranges(np.log(self.values))
        return float(noise[:2].max())


def ranges(logs: Array) -> Array:
    """The range of each row, kept from vanishing where a quantity stays constant."""
    spread = np.ptp(logs, axis=1)
    return np.maximum(spread, 0.05 * spread.max() + 1e-12)


def binned(samples: Samples) -> Samples:
    """Means of consecutive samples, which say the same as a long record in fewer points."""
    if len(samples) < 2 * _NOISY_POINTS:
        return samples
    sketch = samples.take(np.arange(0, len(samples), len(samples) // _NOISY_POINTS))
    size = len(samples) // (_NOISY_POINTS if sketch.noise_level > 1e-3 else _CLEAN_POINTS)
    if size < 2:
        return samples
    firsts = np.arange(0, len(samples), size)
    counts = np.diff(firsts, append=len(samples))
    means = np.add.reduceat(samples.values, firsts, axis=1) / counts
    variances = np.add.reduceat(samples.sigma**2, firsts, axis=1) / counts**2
    # The mean of a bin that holds a corner lies off both legs, by up to a sixth of the second difference.
    cut = np.pad(np.diff(means, 2), ((0, 0), (1, 1))) / 6
    variances += np.where(cut**2 > 3 * variances, cut**2, 0)
    return Samples(means, np.sqrt(variances), samples.rows[firsts + counts // 2])
