"""A measured COP is counted at the reservoirs."""

import math

import numpy as np
import pytest

import fitting
from cycles import Trace


def stirling_cooler(noise):
    """1 mol of monatomic gas between 250 K and 300 K, expanding fourfold, with no regenerator."""
    corners = np.array([(1e-3, 250), (4e-3, 250), (4e-3, 300), (1e-3, 300), (1e-3, 250)])
    V, T = (np.interp(np.linspace(0, 4, 401), range(5), column) for column in corners.T)
    columns = np.array([V, 8.31446261815324 * T / V, T])
    return Trace(*columns * np.random.default_rng(3).normal(1, noise, columns.shape))


@pytest.mark.parametrize("noise", [0, 1e-3])
def test_what_a_cooler_dumps_on_the_cold_side_counts_against_it(noise):
    found = fitting.validate(stirling_cooler(noise), gas="monatomic", T_c=250, T_h=300)
    true = (250 * math.log(4) - 75) / (50 * math.log(4))
    assert abs(found.cop_cooling - true) < 1e-5 + 3 * found.cop_cooling_stderr < 1e-4 + 20 * noise
    text = str(found)
    assert "Carnot's, cooling = 5\n" in text and "efficiency =" not in text


def test_overlapping_temperatures_give_no_cop_without_reservoirs():
    found = fitting.validate(stirling_cooler(0), gas="monatomic")
    assert found.efficiency < 0 and found.cop_cooling is None
    assert "needs T_c and T_h" in str(found)
