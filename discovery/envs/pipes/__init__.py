"""Hájek's pipes puzzle: turn tiles until water runs from the top left to the bottom right."""

from discovery.envs.pipes.drawing import picture
from discovery.envs.pipes.single import PipesEnv
from discovery.envs.pipes.solving import best_episode, solve
from discovery.envs.pipes.tiles import as_board, as_text
from discovery.envs.pipes.vector import PipesVectorEnv

__all__ = ["PipesEnv", "PipesVectorEnv", "as_board", "as_text", "best_episode", "picture", "solve"]
