"""The heat engine: its settings, its compiled step and the loops that it runs."""

from discovery.engines.catalogue import ENGINES, Described, engine
from discovery.engines.loops import Loop
from discovery.engines.model import Engine
from discovery.engines.moves import MOVES
from discovery.engines.replaying import replay

__all__ = ["ENGINES", "MOVES", "Described", "Engine", "Loop", "engine", "replay"]
