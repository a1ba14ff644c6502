import json
from dataclasses import replace
from itertools import pairwise

import networkx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import discovery
from cycles.errors import InputError
from discovery import howard
from discovery.engines import MOVES

TABLE = [
    ("carnot", 2e-4, 0.3972041936, 22),
    ("carnot", 1e-4, 0.3978358738, 66),
    ("carnot", 5e-5, 0.3997491286, 228),
    ("carnot", 2.5e-5, 0.3999399335, 846),
    ("carnot", 1e-5, 0.3999997615, 5050),
    ("heat-loss", 2e-4, 0.3325202078, 27),
    ("heat-loss", 1e-4, 0.3372556266, 190),
    ("heat-loss", 5e-5, 0.3381523875, 1424),
    ("heat-loss", 2.5e-5, 0.3382078877, 11070),
]


@st.composite
def small_engines(draw):
    substance = draw(
        st.sampled_from([{}, {"gamma": 1.3}, {"gas": "argon:van-der-waals", "n": 2}, {"gas": "photon"}])
    )
    dropped = draw(st.sets(st.sampled_from(list(MOVES)[1:]), max_size=4))
    moves = [move for move in MOVES if move not in dropped]
    K = draw(st.just(0) | st.floats(0.1, 0.99))
    T_h, dV = draw(st.floats(320, 900)), 8e-4 / draw(st.integers(1, 6))
    return discovery.engine("carnot", **substance, moves=moves, K=K, T_h=T_h, dV=dV)


def linear_program(engine, goal):
    """The best of goal(work, heat_in) = (gain, cost), as gain per cost over all flows round the graph."""
    graph = discovery.state_graph(engine)
    edges = list(graph.edges(keys=True))
    work, heat_in = np.array([[graph.edges[e][key] for e in edges] for key in ("work", "heat_in")])
    gain, cost = goal(work / engine.energy_scale, heat_in / engine.energy_scale)
    balance = networkx.incidence_matrix(graph, edgelist=edges, oriented=True).toarray()
    tight = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    return -linprog(-gain, [cost], [1], balance, np.zeros(len(graph)), options=tight).fun


@pytest.mark.parametrize(("name", "dV", "efficiency", "states"), TABLE)
def test_the_table_of_best_cycles(name, dV, efficiency, states):
    best = discovery.optimum(name, dV=dV).to_json()
    assert best["efficiency"] == pytest.approx(efficiency, abs=1e-10)
    assert (best["certified"], best["states"], best["upper_bound"]) == (True, states, best["efficiency"])


@pytest.mark.parametrize("dV", [2e-4, 1e-4, 5e-5])
@pytest.mark.parametrize(("name", "efficiency"), [("stirling", 0.2913750875), ("otto", 0.6580048107)])
def test_stirling_and_otto_at_each_step(name, efficiency, dV):
    assert discovery.optimum(name, dV=dV).efficiency == pytest.approx(efficiency, abs=1e-10)


def test_the_largest_graph_of_the_table_lies_between_its_neighbours():
    best = discovery.optimum("heat-loss", dV=1e-5)
    assert best.to_json()["states"] == 169_676
    assert 0.3381523875 < best.efficiency < 0.338313


@given(small_engines())
def test_a_linear_program_agrees(engine):
    try:
        best = discovery.optimum(engine)
    except InputError:
        assert not discovery.state_graph(engine).size() or linear_program(engine, lambda W, Q: (W, Q)) < 1e-9
    else:
        assert best.certified
        assert best.efficiency == pytest.approx(linear_program(engine, lambda W, Q: (W, Q)), abs=1e-9)
        assert best.efficiency <= engine.carnot_efficiency + 1e-12


@pytest.mark.parametrize(("T_h", "V_max"), [(600, 1.6e-3), (450, 1.8e-3)])
def test_of_equally_efficient_loops_the_largest_is_taken(T_h, V_max):
    """With gamma = 2, T V is constant on an adiabat, so several exact Carnot cycles fit the steps."""
    best = discovery.optimum("carnot", gamma=2, T_h=T_h, V_max=V_max, dV=1e-4)
    work = 8.31446261815324 / 22.4 * (T_h - 300) * np.log(V_max * 300 / T_h / 2e-4)
    assert (best.efficiency, best.work) == pytest.approx((1 - 300 / T_h, work))


def test_the_verifier_rejects_a_false_certificate():
    true = discovery.optimum("heat-loss").certificate
    bent = true.potentials.copy()
    bent[100] -= 1e-6
    worse = discovery.optimum("heat-loss", dV=1e-4).efficiency
    assert discovery.verify(true)
    for change in (
        {"score": worse},
        {"score": true.efficiency + 1e-8},
        {"potentials": bent},
        {"edges": true.edges[1:]},
    ):
        assert not discovery.verify(replace(true, **change))


@pytest.mark.parametrize(("name", "least"), [("variable-carnot", 0.39995), ("continuous-carnot", 0.4 - 1e-9)])
def test_an_endless_graph_gives_a_loop_and_a_bound(name, least):
    best = json.loads(json.dumps(discovery.optimum(name).to_json()))
    assert not best["certified"]
    assert least < best["efficiency"] <= best["upper_bound"] + 1e-12 == 0.4 + 1e-12


def test_a_graph_past_the_limit_is_not_certified_and_says_why():
    best = discovery.optimum("heat-loss", dV=1e-9)
    assert not best.certified and "limit of 2,000,000 states" in str(best)
    assert best.efficiency == pytest.approx(0.338313, abs=1e-5)
    with pytest.raises(InputError, match="limit of 200,000 states"):
        discovery.state_graph("heat-loss", dV=1e-9)


def test_the_best_known_budget_episode_earns_its_work():
    best = discovery.optimum("budget-carnot")
    env = best.engine.make()
    env.reset()
    assert sum(env.step(move)[1] for move, _ in best.loop.strokes) == pytest.approx(best.work)
    assert not best.certified and len(best.loop.strokes) <= 200
    assert 0.95 * 500 * best.upper_bound < best.work <= 500 * best.upper_bound


def test_an_engine_that_can_do_no_work_is_told_so():
    with pytest.raises(InputError, match="No loop"):
        discovery.optimum("carnot", moves="hot-compression,hot-expansion")


@settings(max_examples=8)
@given(st.sampled_from([0, 0.4, 0.8]), st.sampled_from([2e-4, 1e-4]), st.floats(0, 0.29))
def test_the_front_holds_the_best_loop_at_every_price(K, dV, price):
    best = discovery.optimum("carnot", K=K, dV=dV, front=True)
    gains = [(loop.work - price * loop.heat_in) / len(loop.moves) for loop in best.front]
    expected = linear_program(best.engine, lambda W, Q: (W - price * Q, np.ones_like(W)))
    assert max(gains) == pytest.approx(expected * best.engine.energy_scale, rel=1e-8)
    assert best.front[0].efficiency == pytest.approx(best.efficiency)
    assert all(
        a.efficiency > b.efficiency and a.work_per_step < b.work_per_step for a, b in pairwise(best.front)
    )


def test_the_front_is_plotted_beside_the_loop():
    best = discovery.optimum("carnot", dV=2e-4, front=True)
    plotted = best.figure().axes[1].lines[0].get_ydata()
    assert list(plotted) == [point["efficiency"] for point in best.to_json()["front"]]


@pytest.mark.parametrize(
    ("dV", "K", "cop"),
    [(2e-4, 0, 1.4786997696), (5e-5, 0, 1.4982281761), (1e-4, 0.1, 1.3142948780), (1e-4, 0.4, 0.8636700071)],
)
def test_the_best_refrigerators(dV, K, cop):
    best = discovery.optimum("carnot", goal="cop_cooling", dV=dV, K=K).to_json()
    assert (best["cop_cooling"], best["certified"]) == (pytest.approx(cop, abs=1e-10), True)


@pytest.mark.parametrize("closing", ["cooling", "isobaric-compression"])
def test_with_isobars_the_best_loops_are_diesels_and_braytons(closing):
    moves = f"insulated-compression, insulated-expansion, isobaric-expansion, {closing}"
    best, cutoff = discovery.optimum("carnot", moves=moves, T_h=1000), 5 ** (1 / 16)
    diesel = 1 - (cutoff ** (5 / 3) - 1) / (5 ** (2 / 3) * 5 / 3 * (cutoff - 1))
    expected = diesel if closing == "cooling" else 1 - (cutoff / 5) ** (2 / 3)
    assert (best.efficiency, best.certified, len(best.legs)) == (pytest.approx(expected), True, 4)


def test_howards_method_does_not_creep_across_a_fine_lattice(monkeypatch):
    """One step of the lattice a round would take about 300 rounds."""
    rounds, improve = [], howard._improve
    monkeypatch.setattr(howard, "_improve", lambda *arguments: rounds.append(1) or improve(*arguments))
    best = discovery.optimum("two-level", dV=1.75 / 160)
    assert best.certified and best.power == pytest.approx(0.0092884339, rel=1e-4) and len(rounds) < 120
