"""One command run over a grid of one or two settings."""

from cyclesmith.sweeps.result import Sweep
from cyclesmith.sweeps.running import sweep

__all__ = ["Sweep", "sweep"]
