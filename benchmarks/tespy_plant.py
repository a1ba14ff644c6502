"""The plants of speed_derive.py, in TESPy."""

import logging

from tespy.components import Compressor, CycleCloser, Pump, SimpleHeatExchanger, Turbine
from tespy.connections import Connection
from tespy.networks import Network

logging.disable()


def plant(raiser):
    """A network, its compressor or pump, heater and turbine, and its pipes from the start."""
    network = Network(iterinfo=False)
    parts = [
        CycleCloser("closer"),
        raiser("c"),
        SimpleHeatExchanger("h"),
        Turbine("t"),
        SimpleHeatExchanger("x"),
    ]
    pipes = [Connection(part, "out1", parts[(i + 1) % 5], "in1") for i, part in enumerate(parts)]
    network.add_conns(*pipes)
    for part in parts[2::2]:
        part.set_attr(pr=1)
    return network, *parts[1:4], pipes


def efficiencies(network, raiser, heater, turbine, ratios, eta):
    """The network is built once, and each solve starts from the last."""
    turbine.set_attr(eta_s=eta)
    found = []
    for ratio in ratios:
        raiser.set_attr(pr=ratio, eta_s=eta)
        network.solve("design")
        found.append(-(turbine.P.val + raiser.P.val) / heater.Q.val)
    return found


def tespy_brayton(ratios):
    """On real air."""
    *parts, pipes = plant(Compressor)
    pipes[0].set_attr(fluid={"air": 1}, p=1e5, T=298.15, m=1)
    pipes[2].set_attr(T=1573.15)
    return efficiencies(*parts, ratios, 0.85)


def tespy_rankine(pressures):
    """From 10 kPa to each of these pressures and 600 degC."""
    *parts, pipes = plant(Pump)
    pipes[0].set_attr(fluid={"water": 1}, p=1e4, x=0, m=1)
    pipes[2].set_attr(T=873.15)
    return efficiencies(*parts, [each / 1e4 for each in pressures], 1)
