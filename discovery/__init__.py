"""Engines as Gymnasium environments, agents that search them, and their certified best cycles."""

import lazy_loader
from gymnasium import register

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

ENGINE_IDS = {
    "carnot": "cyclesmith/Carnot-v0",
    "stirling": "cyclesmith/Stirling-v0",
    "otto": "cyclesmith/Otto-v0",
    "heat-loss": "cyclesmith/HeatLoss-v0",
    "variable-carnot": "cyclesmith/VariableCarnot-v0",
    "continuous-carnot": "cyclesmith/ContinuousCarnot-v0",
    "budget-carnot": "cyclesmith/BudgetCarnot-v0",
    "endoreversible": "cyclesmith/Endoreversible-v0",
    "two-level": "cyclesmith/TwoLevel-v0",
}

for _name, _id in ENGINE_IDS.items():
    register(
        _id,
        entry_point="discovery.envs.engine:EngineEnv",
        vector_entry_point="discovery.envs.engine_vector:EngineVectorEnv",
        kwargs={"engine": _name},
        # The environment checks its own input, and each wrapper would slow its step.
        order_enforce=False,
        disable_env_checker=True,
    )
register(
    "cyclesmith/GridWorld-v0",
    entry_point="discovery.envs.grid_world:GridWorldEnv",
    vector_entry_point="discovery.envs.grid_world:GridWorldVectorEnv",
)
register(
    "cyclesmith/Pipes-v0",
    entry_point="discovery.envs.pipes:PipesEnv",
    vector_entry_point="discovery.envs.pipes:PipesVectorEnv",
    max_episode_steps=200,
)
register("cyclesmith/Water-v0", entry_point="discovery.envs.water:WaterEnv")
