"""Play an episode of Water, by a policy or by a fixed schedule, and draw it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from cycles.diagrams import new_figure
from discovery.envs.water.dynamics import TIME_STEP
from discovery.envs.water.environment import ACTIONS, HOTTEST, MAX_CHANGE, START, STEPS_PER_ACTION
from discovery.envs.water.species import SPECIES, WATER
from discovery.envs.water.system import FEMTOSECOND

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICOSECONDS_PER_ACTION = STEPS_PER_ACTION * TIME_STEP / FEMTOSECOND / 1000
COLOURS = ("#D55E00", "#F0E442", "#E69F00", "#DDDDDD", "#009E73", "#0072B2", "#CC79A7", "#56B4E9", "#444444")


@dataclass(frozen=True)
class Schedule:
    """Heat by `rise` K at full rate, hold for `hold` actions, and cool evenly to `final` K.

    Cooling takes `slower` actions more than it must. The thermostat stops at 20,000 K.
    """

    rise: float
    hold: int = 1
    slower: int = 0
    final: float = START

    def changes(self) -> np.ndarray:
        """The actions of a whole episode."""
        peak = min(START + self.rise, HOTTEST)
        heating = math.ceil((peak - START) / MAX_CHANGE)
        cooling = math.ceil(abs(peak - self.final) / MAX_CHANGE) + self.slower
        corners = np.cumsum([0, heating, self.hold, cooling])
        return np.diff(np.interp(np.arange(ACTIONS + 1), corners, [START, peak, peak, self.final]))


@dataclass(frozen=True, eq=False)
class Episode:
    """One row for the start, and one after each action. Temperatures are in K."""

    thermostat: np.ndarray
    temperature: np.ndarray
    fractions: np.ndarray

    @property
    def total_reward(self) -> float:
        return float(self.fractions[1:, WATER].sum())

    @property
    def final_reward(self) -> float:
        return float(self.fractions[-1, WATER])

    def figure(self) -> "Figure":
        figure, (heat, species) = new_figure(2, f"An episode of Water, with return {self.total_reward:.1f}")
        time = PICOSECONDS_PER_ACTION * np.arange(len(self.thermostat))
        heat.plot(time, self.thermostat, color="#000000", label="thermostat")
        heat.plot(time, self.temperature, ".", color="#D55E00", label="atoms, mean over an action")
        heat.set(xlabel="time (ps)", ylabel="T (K)", ylim=(0, None))
        heat.legend(frameon=False, fontsize="small")
        names = [name.replace("2", "₂") for name in SPECIES]
        species.stackplot(time, self.fractions.T, labels=names, colors=COLOURS, step="pre")
        species.set(xlabel="time (ps)", ylabel="molecular fraction", xlim=(0, time[-1]), ylim=(0, 1))
        species.legend(frameon=False, fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5))
        return figure


def play(env: gymnasium.Env, player: Schedule | Callable[[np.ndarray], Any], seed: int = 0) -> Episode:
    """Run one episode. `player` is a schedule, or a policy from observation to action."""
    policy = _following(player) if isinstance(player, Schedule) else player
    observation, info = env.reset(seed=seed)
    rows, over = [[info["thermostat"], *observation]], False
    while not over:
        observation, _, _, over, info = env.step(policy(observation))
        rows.append([info["thermostat"], *observation])
    table = np.array(rows)
    return Episode(table[:, 0], table[:, 1], table[:, 3:])


def _following(schedule: Schedule) -> Callable[[np.ndarray], np.ndarray]:
    changes = iter(schedule.changes().astype(np.float32)[:, None])
    return lambda _: next(changes)
