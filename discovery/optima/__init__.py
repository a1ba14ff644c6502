"""An engine's best cycle, with a proof where its whole state graph can be searched."""

from discovery.optima.certificate import Certificate, verify
from discovery.optima.graph import state_graph
from discovery.optima.results import Optimum
from discovery.optima.solving import optimum

__all__ = ["Certificate", "Optimum", "optimum", "state_graph", "verify"]
