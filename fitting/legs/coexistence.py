"""An isotherm that runs through condensation, where no equation of one phase may be fitted."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from fitting.gas.model import Gas
from fitting.gas.states import states_of
from fitting.legs.corners import explained
from fitting.legs.curves import COEXISTENCE, POLYTROPIC, fit_curve, is_noise
from fitting.legs.explanation import Explanation
from fitting.legs.segmentation import find_corners
from fitting.signal.samples import APPROXIMATE, Samples
from fitting.signal.strokes import Indices

_FLAT = 0.08  # |d ln P/d ln V|. Air in a real sample tilts the plateau a little.
_SHORTEST = 0.1  # of the range of ln V
_CONSTANT_T = 0.02


def find_plateau(samples: Samples, gas: Gas, ideal: Gas) -> tuple[int, int] | None:
    """The first and last position of a stretch at constant T and P, on a path that `gas` fails to fit."""
    if not samples.has_temperature or np.ptp(np.log(samples.values[2])) > _CONSTANT_T:
        return None
    states = states_of(replace(samples.without_temperature(), tolerance=APPROXIMATE), ideal)
    corners = (
        None if is_noise(states_of(samples, gas).misfit) else find_corners(states, (COEXISTENCE, POLYTROPIC))
    )
    if corners is None:
        return None
    run, rise = (abs(np.diff(each[0, corners])) for each in (states.log_V, states.log_P))
    flat = np.flatnonzero((rise < _FLAT * run) & (run > _SHORTEST * states.ranges[0]))
    return (int(corners[flat[0]]), int(corners[flat[-1] + 1])) if flat.size else None


def split_at_plateau(record: Samples, rows: Indices) -> tuple[Samples, Samples, Samples]:
    """The vapour, the plateau between these two rows, and the liquid. Neighbours share a sample."""
    cuts = [0, *np.searchsorted(record.rows, rows), len(record) - 1]
    before, flat, after = (record.take(np.arange(first, last + 1)) for first, last in pairwise(cuts))
    return (before, flat, after) if flat.values[0, 0] > flat.values[0, -1] else (after, flat, before)


def plateau(samples: Samples, ideal: Gas) -> Explanation:
    samples = samples.without_temperature()
    curve = fit_curve(COEXISTENCE, states_of(samples, ideal), np.arange(len(samples)))
    return Explanation(samples, ideal, [explained(curve)])
