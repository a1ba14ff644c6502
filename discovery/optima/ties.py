"""Of the loops that share the best efficiency, the one that does most work."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import connected_components, min_weight_full_bipartite_matching

from discovery.howard import BestRatio
from discovery.optima.graph import StateGraph

# The matching gets whole numbers, because near ties take it as many rounds as there are levels.
LEVELS = 2**22


def most_work(graph: StateGraph, best: BestRatio) -> np.ndarray:
    """The edges of that loop, which visits no state twice.

    The best loops are those whose every edge meets the certificate's bound. Among these edges an
    assignment finds the disjoint loops with most work in all, and the largest of them is taken.
    """
    loops = [best.edges, *_disjoint_loops(graph, _tied_edges(graph, best))]
    return max(loops, key=lambda edges: graph.terms[0].flat[edges].sum())


def _tied_edges(graph: StateGraph, best: BestRatio) -> np.ndarray:
    """The edges that meet the bound and lie on a round trip of such edges that takes in heat."""
    h, (gain, cost) = best.potentials, graph.terms
    excess = gain - best.ratio * cost + h[graph.targets] - h[:, None]
    edges = np.flatnonzero((excess > -10 * best.tolerance) & (graph.targets != np.arange(len(h))[:, None]))
    sources, targets = _ends(graph, edges)
    links = csr_array((np.ones(len(edges)), (sources, targets)), shape=(len(h), len(h)))
    _, parts = connected_components(links, connection="strong")
    inside = parts[sources] == parts[targets]
    heated = parts[sources[inside & (cost.flat[edges] > 0)]]
    return edges[inside & np.isin(parts[sources], heated)]


def _disjoint_loops(graph: StateGraph, edges: np.ndarray) -> Iterator[np.ndarray]:
    """Give each state one successor, itself at worst. On these edges work is a fixed share of heat."""
    _, cost = graph.terms
    edges = edges[np.argsort(cost.flat[edges], kind="stable")]
    states, (sources, targets) = np.unique(_ends(graph, edges), return_inverse=True)
    edge_between = dict(zip(zip(sources.tolist(), targets.tolist(), strict=True), edges, strict=True))
    heat = cost.flat[list(edge_between.values())]
    costs = LEVELS + 2 - np.rint(LEVELS * heat / abs(heat).max())
    matrix = csr_array((costs, tuple(np.transpose(list(edge_between)))), shape=(len(states),) * 2)
    rows, columns = min_weight_full_bipartite_matching(matrix + (LEVELS + 1) * eye_array(len(states)))
    successor = {row: column for row, column in zip(rows, columns, strict=True) if row != column}
    while successor:
        state, loop = next(iter(successor)), []
        while state in successor:
            loop.append(edge_between[state, successor[state]])
            state = successor.pop(state)
        yield np.array(loop)


def _ends(graph: StateGraph, edges: np.ndarray) -> np.ndarray:
    return np.array([edges // graph.targets.shape[1], graph.targets.flat[edges]])
