"""An engine's reward, recast so that a network can learn from it.

W - lambda Q_in swings by far more on each stroke than a good loop gains on a poor one, and a
discount then favours taking the gas's stored work early. Adding the rise in exergy, U - T_c S,
leaves what a stroke really gains or wastes, and changes no loop's sum.
"""

import numpy as np

from discovery.agents.episodes import BatchStep
from discovery.agents.reinforcement import LearningRun
from discovery.engines import Engine

REWARD_UNIT = 0.05  # of the engine's energy scale
IDLE_COST = 0.1  # in that unit

# At lambda itself the best loop so far pays nothing, and an agent learns to stand still.
# So the price of heat starts this share below lambda, and reaches it at the end of the run.
PRICE_MARGIN = 0.15

# With a heat budget, work is paid only at the start state, which is too seldom to learn from.
# So this share of it is advanced as it is done, and heat has a fixed price.
ADVANCE = 0.7
BUDGET_PRICE = 0.5  # of Carnot's efficiency


class EngineRewards:
    """The rewards of a step, given the observations before it."""

    def __init__(self, engine: Engine, run: LearningRun) -> None:
        self.engine, self.run = engine, run
        self.exergy = engine.substance.energy - engine.T_c * engine.substance.entropy

    def __call__(self, before: np.ndarray, step: BatchStep) -> np.ndarray:
        temperatures, volumes = np.stack([before, step.outcomes]).T[:2]
        exergies = self.engine.at(self.exergy, temperatures, volumes)
        work = step.info["work"] + exergies[:, 1] - exergies[:, 0]
        gain, cost = self.engine.goal.terms(step.info | {"work": work})
        if self.engine.budgeted:
            gain = ADVANCE * gain + (1 - ADVANCE) * step.rewards
        profit = (gain - self._price() * cost) / (REWARD_UNIT * self.engine.energy_scale)
        return profit - IDLE_COST * (before == step.outcomes).all(axis=1)

    def _price(self) -> float:
        if self.engine.budgeted:
            return BUDGET_PRICE * self.engine.carnot_efficiency
        return self.run.price * (1 - PRICE_MARGIN * (1 - self.run.share_spent))
