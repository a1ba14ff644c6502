"""Make water from hydrogen and oxygen by steering a thermostat."""

from discovery.envs.water.environment import WaterEnv
from discovery.envs.water.episodes import Episode, Schedule, play
from discovery.envs.water.simulation import Simulation
from discovery.envs.water.species import SPECIES

__all__ = ["SPECIES", "Episode", "Schedule", "Simulation", "WaterEnv", "play"]
