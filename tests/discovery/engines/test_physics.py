"""The compiled step against the laws of thermodynamics and a numerical walk of dQ = T dS."""

import math
from functools import cache

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

import cycles
import discovery
from cycles.algebra.symbols import T, V
from discovery.engines import MOVES
from discovery.engines.compiling import compiled

NR = 8.31446261815324 / 22.4
# C_v grows with T, and beyond 0.6 L this fluid warms as it expands, as cold water does.
ODD = cycles.substance("custom", helmholtz="-T*log(T)/2 - T**2/3000 - 0.6*T*log(V) + 1000*T*V - 1e6*V")
SUBSTANCES = [
    {},
    {"gamma": 1.2},
    {"gas": "van-der-waals", "a": 0.14, "b": 3.2e-5, "n": 3},
    {"gas": "photon"},
    {"gas": ODD},
]
engines = st.builds(
    lambda substance, **settings: discovery.engine("carnot", **substance, **settings),
    st.sampled_from(SUBSTANCES),
    K=st.just(0) | st.floats(0, 0.99),
    T_h=st.floats(320, 1500),
    V_min=st.sampled_from([2e-4, 4e-4, 6e-4]),
    dV=st.sampled_from([5e-5, 2e-4, "any"]),
)
strokes = st.lists(st.tuples(st.integers(0, 7), st.floats(0, 1)), min_size=12, max_size=12)


def step(engine, state, name, size=None):
    return compiled(engine).stepping.step(
        compiled(engine).numbers, *state, engine.moves.index(name), size or engine.sizes[0]
    )


@cache
def properties(gas):
    formulas = [gas.pressure, gas.pressure.diff(T), gas.heat_capacity, gas.energy, gas.entropy]
    return sympy.lambdify([T, V, *gas.parameters], formulas, "math")


def measure(engine, T, V):
    """P, dP/dT, C_v, U and S."""
    return properties(engine.substance)(
        T, V, *(dict(engine.values)[x.name] for x in engine.substance.parameters)
    )


def walk(engine, T0, V0, V1, insulated):
    """T, work, heat in and heat out, a row for each of 201 points along a stroke."""

    def rates(share, y):
        P, slope, C, _, _ = measure(engine, y[0], V0 + share * (V1 - V0))
        leak = C * math.log1p(-engine.K) / engine.span * abs(V1 - V0)
        dS = leak if insulated else slope * (V1 - V0)
        return y[0] * (dS - slope * (V1 - V0)) / C, P * (V1 - V0), max(y[0] * dS, 0), max(-y[0] * dS, 0)

    limits = {"rtol": 1e-12, "atol": 1e-13 * engine.energy_scale, "t_eval": np.linspace(0, 1, 201)}
    return solve_ivp(rates, (0, 1), [T0, 0, 0, 0], "DOP853", **limits).y.T


def episode(engine, strokes):
    state = engine.start[:2]
    for move, share in strokes:
        size = engine.sizes[0] if engine.sizes else share * engine.span
        result = compiled(engine).stepping.step(compiled(engine).numbers, *state, move, size)
        yield state, MOVES[engine.moves[move]], size, result
        state = result[:2]


@given(engines, strokes)
def test_every_step_obeys_both_laws(engine, strokes):
    for before, move, _, (T1, V1, work, heat_in, heat_out) in episode(engine, strokes):
        (*_, U0, S0), (*_, U1, S1) = measure(engine, *before), measure(engine, T1, V1)
        reservoir = engine.T_h if move.reservoir == "T_h" else engine.T_c
        assert heat_in - heat_out - work == pytest.approx(U1 - U0, abs=1e-11 * engine.energy_scale)
        assert (S1 - S0) * reservoir - (heat_in - heat_out) >= -1e-11 * engine.energy_scale
        assert engine.T_c <= T1 <= engine.T_h and engine.V_min <= V1 <= engine.V_max


@given(engines, strokes)
def test_every_step_matches_a_numerical_walk(engine, strokes):
    for (T0, V0), move, size, (T1, V1, *energies) in episode(engine, strokes):
        V_end = V0 + move.direction * size
        if engine.sizes and not engine.V_min - 1e-9 < V_end < engine.V_max + 1e-9:
            assert (T1, V1, *energies) == (T0, V0, 0, 0, 0)
            continue
        T_start = getattr(engine, move.reservoir) if move.reservoir else T0
        path = walk(engine, T_start, V0, np.clip(V_end, engine.V_min, engine.V_max), not move.reservoir)
        overshoot = max(engine.T_c - path[:, 0].min(), path[:, 0].max() - engine.T_h)
        if overshoot > 1e-6:
            assert (T1, V1, *energies) == (T0, V0, 0, 0, 0)
        elif overshoot <= 0:
            heating = measure(engine, T_start, V0)[3] - measure(engine, T0, V0)[3]
            expected = path[-1, 1:] + [0, max(heating, 0), max(-heating, 0)]
            assert T1 == pytest.approx(path[-1, 0], rel=1e-9)
            assert energies == pytest.approx(expected, abs=1e-8 * engine.energy_scale)


@given(engines, st.integers(0, 2**32))
def test_no_closed_loop_beats_carnot(engine, seed):
    random, passes = np.random.default_rng(seed), {}
    work = heat_in = 0.0
    for _, _, _, (T1, V1, W, Q, _) in episode(
        engine, zip(random.integers(0, 8, 300), random.random(300), strict=True)
    ):
        work, heat_in = work + W, heat_in + Q
        # Between any two visits to one state, W - (1 - T_c/T_h) Q_in must not have grown.
        surplus = work - engine.carnot_efficiency * heat_in
        assert surplus <= passes.get((T1, V1), math.inf) + 1e-10 * engine.energy_scale
        passes[T1, V1] = surplus


def test_contact_first_takes_the_gas_to_the_reservoir_at_fixed_volume():
    isothermal = NR * 500 * math.log(5.5 / 5)
    expected = (500, 5.5e-4, isothermal, 1.5 * NR * 200 + isothermal, 0)
    assert step(discovery.engine("carnot"), (300.0, 5e-4), "hot-expansion") == pytest.approx(expected)


def test_an_isobar_is_a_move():
    engine, growth = discovery.engine("carnot", moves=[*MOVES, "isobaric-expansion"]), 5 ** (1 / 16)
    rise = 300 * (growth - 1)
    expected = (300 + rise, 2e-4 * growth, NR * rise, 2.5 * NR * rise, 0)
    assert step(engine, (300.0, 2e-4), "isobaric-expansion") == pytest.approx(expected, rel=1e-12)
    assert step(engine, (490.0, 2e-4), "isobaric-expansion") == (490, 2e-4, 0, 0, 0)


@pytest.mark.parametrize(
    "path", [{"process": "polytropic", "exponent": "x"}, {"process": "custom", "conserved": "P*V**x"}]
)
def test_any_path_can_be_a_move(path):
    engine = discovery.engine(
        "carnot", moves=["heating", {"name": "own", "direction": "compression", **path}], x=1.3
    )
    T1 = 300 * 5 ** (0.3 / 16)
    work = NR * (300 - T1) / 0.3
    assert step(engine, (300.0, 1e-3), "own") == pytest.approx(
        (T1, 1e-3 / 5 ** (1 / 16), work, 0, -work - 1.5 * NR * (T1 - 300))
    )
    assert discovery.engine(engine.to_json()) == engine


def test_heat_loss_follows_beelers_law():
    T1, V1, *_ = step(discovery.engine("heat-loss"), (500.0, 5e-4), "insulated-expansion")
    assert T1 * V1 ** (2 / 3) == pytest.approx(500 * 5e-4 ** (2 / 3) * 0.6 ** (1 / 16), rel=1e-14)


def test_a_stroke_that_dips_below_the_sink_and_recovers_is_void():
    engine = discovery.engine("continuous-carnot", K=0.6)
    path = walk(engine, 300.0, 8e-4, 2e-4, insulated=True)[:, 0]
    assert path.min() < 300 < path[-1] < 500
    assert step(engine, (300.0, 8e-4), "insulated-compression", 6e-4) == (300, 8e-4, 0, 0, 0)


def test_a_dip_inside_one_short_step_is_seen():
    engine = discovery.engine("carnot", K=1 - math.exp(-2 / 3 * 8 / 5.3))  # T turns at 0.53 L
    assert walk(engine, 300.0, 5.5e-4, 5e-4, insulated=True)[-1, 0] > 300
    assert step(engine, (300.0, 5.5e-4), "insulated-compression")[:2] == (300, 5.5e-4)


def test_heat_counts_where_it_enters_when_it_changes_sign_along_an_isotherm():
    engine = discovery.engine("continuous-carnot", ODD)
    *_, heat_in, heat_out = step(engine, (500.0, 2e-4), "hot-expansion", 8e-4)
    assert heat_in == pytest.approx(500 * (0.6 * math.log(3) - 0.4), rel=1e-12)
    assert heat_out == pytest.approx(500 * (0.4 - 0.6 * math.log(10 / 6)), rel=1e-12)


def test_an_integrated_adiabat_is_retraced():
    engine = discovery.engine("carnot", ODD, V_max=5e-4, dV=1e-5)
    state = engine.start[:2]
    for name in ["insulated-compression"] * 30 + ["insulated-expansion"] * 29:
        state = step(engine, state, name)[:2]
    assert state[0] > 300
    assert step(engine, state, "insulated-expansion")[:2] == (300, 5e-4)
