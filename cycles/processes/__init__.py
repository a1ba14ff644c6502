"""Each process, defined once for the solver, the engines and the fitter, and the legs that follow them."""

from cycles.processes.legs import Leg, Regenerator
from cycles.processes.process import PROCESSES, Path, Process, State, Stroke, Transition, parameter

__all__ = ["PROCESSES", "Leg", "Path", "Process", "Regenerator", "State", "Stroke", "Transition", "parameter"]
