"""A proof that no loop has a better score, and its check, which shares nothing with the solver."""

from dataclasses import dataclass

import numpy as np

from discovery.optima.graph import StateGraph

ALLOWANCE = 1e-11  # for rounding on one move, as a share of the engine's energy scale


@dataclass(frozen=True, eq=False)
class Certificate:
    """Potentials h, in J, with gain - score cost <= h(source) - h(target) on every move.

    Round any loop the potentials cancel, so gain <= score cost. The loop `edges` attains that.
    """

    graph: StateGraph
    score: float
    potentials: np.ndarray
    edges: np.ndarray

    efficiency = property(lambda self: self.score, doc="The score, where the goal is efficiency.")


def verify(certificate: Certificate) -> bool:
    """Check the `certificate` of an optimum: no move breaks its bound, and its loop is closed and meets it.

    >>> import discovery
    >>> verify(discovery.optimum("stirling").certificate)
    True
    """
    graph, h, edges = certificate.graph, certificate.potentials, certificate.edges
    allowed = ALLOWANCE * graph.engine.energy_scale
    gain, cost = graph.terms
    excess = gain - certificate.score * cost + h[graph.targets] - h[:, None]
    closed = np.array_equal(graph.targets.flat[edges], np.roll(edges // graph.targets.shape[1], -1))
    attained = cost.flat[edges].sum() > 0 and excess.flat[edges].min() >= -allowed
    return bool(closed and attained and excess.max() <= allowed)
