"""A good episode for an engine with a heat budget. The exact problem holds a knapsack."""

import numpy as np

from discovery.optima.graph import StateGraph

MAX_CHOICES = 1_000_000  # states times steps
SHORTFALLS = np.geomspace(1e-3, 1, 24)  # of the price of heat, below the best efficiency


def best_episode(graph: StateGraph, best_efficiency: float) -> np.ndarray:
    """Edges from the start back to it, within the budget and the episode; none if none is found.

    At each of several prices and for each length, take the walk with most W - price Q_in.
    Of those that the budget allows, return the one with most work.
    """
    walks = [_best_walk(graph, best_efficiency * (1 - shortfall)) for shortfall in SHORTFALLS]
    return max(walks, key=lambda edges: graph.work.flat[edges].sum())


def _best_walk(graph: StateGraph, price: float) -> np.ndarray:
    """Dynamic programming on the number of steps left to reach the start."""
    engine, (count, moves) = graph.engine, graph.targets.shape
    steps = engine.steps // round(graph.size / min(engine.sizes, default=graph.size))
    gain = graph.work - price * graph.heat_in
    value, heat_in = np.where(np.arange(count) == 0, 0.0, -np.inf), np.zeros(count)
    choices, most_work, length = [], 1e-9 * engine.energy_scale, 0
    for steps_left in range(1, min(steps, MAX_CHOICES // count) + 1):
        edges = np.arange(count) * moves + (gain + value[graph.targets]).argmax(axis=1)
        targets = graph.targets.flat[edges]
        value, heat_in = gain.flat[edges] + value[targets], graph.heat_in.flat[edges] + heat_in[targets]
        choices.append(edges)
        if heat_in[0] <= engine.Q_budget and (work := value[0] + price * heat_in[0]) > most_work:
            most_work, length = work * (1 + 1e-9), steps_left
    state, walk = 0, []
    for edges in reversed(choices[:length]):
        if (target := graph.targets.flat[edges[state]]) != state:
            walk.append(edges[state])
        state = target
    return np.array(walk, np.int64)
