"""The Brayton plant of speed_derive.py, in TESPy."""

import logging

from tespy.components import Compressor, CycleCloser, SimpleHeatExchanger, Turbine
from tespy.connections import Connection
from tespy.networks import Network

logging.disable()


def tespy_brayton(ratios):
    """The same plant on real air. The network is built once, and each solve starts from the last."""
    network = Network(iterinfo=False)
    parts = [
        CycleCloser("closer"),
        Compressor("c"),
        SimpleHeatExchanger("h"),
        Turbine("t"),
        SimpleHeatExchanger("x"),
    ]
    _, compressor, heater, turbine, cooler = parts
    pipes = [Connection(part, "out1", parts[(i + 1) % 5], "in1") for i, part in enumerate(parts)]
    network.add_conns(*pipes)
    pipes[0].set_attr(fluid={"air": 1}, p=1e5, T=298.15, m=1)
    pipes[2].set_attr(T=1573.15)
    for part, settings in ((turbine, {"eta_s": 0.85}), (heater, {"pr": 1}), (cooler, {"pr": 1})):
        part.set_attr(**settings)
    found = []
    for ratio in ratios:
        compressor.set_attr(pr=ratio, eta_s=0.85)
        network.solve("design")
        found.append(-(turbine.P.val + compressor.P.val) / heater.Q.val)
    return found
