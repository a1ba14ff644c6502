"""Each process, defined once for the solver, the engines and the fitter, and the legs that follow them."""

from cycles.algebra.symbols import P, T, V
from cycles.processes.exchange import Exchanger, Regenerator, Reservoirs
from cycles.processes.legs import Leg
from cycles.processes.process import PROCESSES, Path, Process, State, Stroke, Transition, parameter

__all__ = [
    "PROCESSES",
    "Exchanger",
    "Leg",
    "P",
    "Path",
    "Process",
    "Regenerator",
    "Reservoirs",
    "State",
    "Stroke",
    "T",
    "Transition",
    "V",
    "parameter",
]
