import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from fitting.signal.work import step_works

CURVES = {
    "adiabat": lambda V: V**-1.4,
    "heat loss": lambda V: V ** (-5 / 3) * np.exp(-0.13 * V),
    "line through zero": lambda V: 3 - V,
    "van der Waals": lambda V: 4 / (V - 0.1) - 1 / V**2,
}


@pytest.mark.parametrize("curve", CURVES.values(), ids=CURVES)
def test_a_smooth_leg_against_quadrature(curve):
    V = np.linspace(1, 5, 81)
    assert step_works(V, curve(V)).sum() == pytest.approx(quad(curve, 1, 5)[0], rel=3e-8)


def test_corners_and_repeated_samples_do_not_spoil_the_legs_beside_them():
    first, second = np.linspace(1, 2, 9), np.linspace(2, 3, 7)
    V = np.concatenate([first, second, [3, 3, 1]])
    P = np.concatenate([1 / first, 0.5 * (2 / second) ** 1.4, [0.2, 0.1, 0.1]])
    exact = np.log(2) + (1 - (2 / 3) ** 0.4) / 0.4 - 0.2
    assert step_works(V, P).sum() == pytest.approx(exact, rel=1e-10)


def test_a_long_trace_has_no_seams():
    V = np.linspace(1, 2, 45_000)
    assert step_works(V, 1 / V) == pytest.approx(np.diff(np.log(V)), rel=1e-9)


@given(st.lists(st.tuples(st.integers(-3, 9), st.integers(-3, 9)), max_size=12))
def test_any_polygon_has_finite_work_near_the_trapezoids(corners):
    V, P = np.array(corners, dtype=float).reshape(-1, 2).T
    trapezoids = (P[1:] + P[:-1]) / 2 * np.diff(V)
    assert np.all(np.abs(step_works(V, P) - trapezoids) <= 6 * np.abs(np.diff(V)))
