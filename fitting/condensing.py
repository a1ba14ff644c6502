"""An isotherm that runs through condensation, where no equation of one phase may be fitted."""

import numpy as np

from fitting.explaining import BEFORE_GAMMA, Explanation
from fitting.gas import Gas
from fitting.processes import COEXISTENCE, fit_curve, is_noise
from fitting.samples import Samples
from fitting.segmenting import find_corners
from fitting.states import states_of
from fitting.tidying import Piece, piece_of

_FLAT = 0.08  # |d ln P/d ln V|. Air in a real sample tilts the plateau a little.
_SHORTEST = 0.1  # of the range of ln V
_CONSTANT_T = 0.02


def find_plateau(samples: Samples, gas: Gas, ideal: Gas) -> tuple[int, int] | None:
    """The first and last position of a stretch at constant T and P, on a path that `gas` fails to fit."""
    if not samples.has_temperature or np.ptp(np.log(samples.values[2])) > _CONSTANT_T:
        return None
    states = states_of(samples.without_temperature(), ideal)
    corners = None if is_noise(states_of(samples, gas).misfit) else find_corners(states, BEFORE_GAMMA[:2])
    if corners is None:
        return None
    run, rise = (abs(np.diff(each[0, corners])) for each in (states.log_V, states.log_P))
    flat = np.flatnonzero((rise < _FLAT * run) & (run > _SHORTEST * states.ranges[0]))
    return (int(corners[flat[0]]), int(corners[flat[-1] + 1])) if flat.size else None


def plateau(samples: Samples, ideal: Gas) -> Explanation:
    samples = samples.without_temperature()
    curve = fit_curve(COEXISTENCE, states_of(samples, ideal), np.arange(len(samples)))
    return Explanation(samples, ideal, [piece_of(curve)])


def liquid(samples: Samples, ideal: Gas) -> Explanation:
    return Explanation(samples, ideal, [Piece(np.arange(len(samples)), 1.0)])
