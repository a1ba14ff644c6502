import numpy as np
import pytest

import discovery
from discovery.agents.tabular import table as learning_table
from discovery.agents.tabular.table import Moves, update
from discovery.envs.grid_world_rules import best_return


@pytest.mark.parametrize(("sides", "next_value"), [([[1.0, 5.0]], 5), ([[1.0, 5.0], [9.0, 3.0]], 3)])
def test_the_update_by_hand(sides, next_value):
    values = np.array([np.full_like(sides, 2.0), sides])
    zero, one = np.zeros(1, int), np.ones(1)
    update(values, Moves(zero, zero, zero + 1), 10 * one, 0.5 * one, 0.25 * one, zero)
    assert values[0, 0, 0] == 2 + 0.25 * (10 + 0.5 * next_value - 2)


@pytest.mark.parametrize(
    ("agent", "engine", "dV", "optimum"),
    [
        ("q", "carnot", 2e-4, 0.3972041936),
        ("q", "carnot", 5e-5, 0.3997491286),
        ("q", "heat-loss", 5e-5, 0.3381523875),
        ("double-q", "heat-loss", 1e-4, 0.3372556266),
    ],
)
def test_it_finds_the_certified_optimum(agent, engine, dV, optimum):
    training = discovery.train(engine, agent, dV=dV, test_episodes=2)
    assert training.efficiency == pytest.approx(optimum, abs=1e-10)


@pytest.mark.parametrize("agent", ["q", "double-q"])
@pytest.mark.parametrize("control", ["direct", "probabilistic"])
def test_it_comes_within_three_percent_on_a_small_grid_world(agent, control):
    world = {"rows": 3, "columns": 3, "control": control}
    training = discovery.train(
        "cyclesmith/GridWorld-v0",
        agent,
        steps=600_000,
        checks=1,
        test_episodes=4000,
        check_episodes=500,
        **world,
    )
    best = best_return(**world)
    assert 0.97 * best < training.mean_return < best + 4 * training.stderr


def test_it_takes_the_shortest_way_along_the_cliff():
    training = discovery.train(
        "CliffWalking-v1", "q", steps=20_000, checks=1, check_episodes=1, test_episodes=2
    )
    assert training.mean_return == -13


def test_a_full_table_stops_growing(monkeypatch):
    monkeypatch.setattr(learning_table, "MAX_TABLE_BYTES", 13_000)
    grid = {"rows": 3, "columns": 3}  # It has 576 states.
    training = discovery.train("cyclesmith/GridWorld-v0", "q", steps=3000, environments=10, checks=1, **grid)
    assert 100 < len(training.policy.arrays["states"]) < 130
