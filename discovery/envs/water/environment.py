"""Beeler's Water environment: steer a thermostat so that O2 + 2 H2 turn into water, and stay so."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from scipy import constants

from cycles.errors import InputError, shown, unknown_name
from discovery.envs.water.simulation import DEFAULT_BOX, Simulation
from discovery.envs.water.species import SPECIES, WATER
from discovery.envs.water.system import ATOMS

ACTIONS = 100
STEPS_PER_ACTION = 500
START, COLDEST, HOTTEST = 300.0, 100.0, 20_000.0  # K
MAX_CHANGE = 1000.0  # K an action
HIGHEST_READING = 1.25 * HOTTEST  # the atoms' temperature swings about the thermostat's

# An episode costs a fifth of a second, so these keep a search to minutes.
SEARCH_SIZE = {"population": 12, "elites": 3, "hidden": 4, "episodes": 6, "check_episodes": 24, "budget": 180}
GA_SETTINGS = SEARCH_SIZE | {"gain": 4.0, "output_gain": 2.0, "step_min": 0.1, "step_max": 0.6, "ramp": 0}
PPO_SETTINGS = {
    "steps": 300_000,
    "environments": 16,
    "rollout": 50,
    "batch": 200,
    "epochs": 10,
    "learning_rate": 2e-3,
    "width": 32,
    "entropy": 0.0,
    "discount": 0.98,
    "checks": 4,
    "check_episodes": 50,
}


class WaterEnv(gymnasium.Env):
    """Each action changes the thermostat by up to 1,000 K, evenly over 100 fs.

    The observation is the temperature (K), the pressure (Pa) and the molecular fraction of each
    of SPECIES, all averaged over that time. The reward is the fraction of water.
    `box` is the periodic cube's side: a number in m, or text with a unit such as "20 angstrom".
    """

    metadata = {  # noqa: RUF012
        "render_modes": [],
        "test_episodes": 50,
        "agent_settings": {"ga": GA_SETTINGS, "simple-ga": SEARCH_SIZE, "ppo": PPO_SETTINGS},
    }

    def __init__(self, box: float | str = DEFAULT_BOX, render_mode: None = None, **unknown: Any) -> None:
        if unknown:
            raise unknown_name("Water setting", next(iter(unknown)), ["box"])
        self.simulation = Simulation(box)
        self.action_space = Box(-MAX_CHANGE, MAX_CHANGE, (1,), np.float32)
        self.observation_space = _observation_space(self.simulation.side)
        self.render_mode = render_mode
        self._thermostat, self._actions_left = START, 0

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self._thermostat, self._actions_left = START, ACTIONS
        return self._observe(*self.simulation.start(self.np_random, START)), {"thermostat": START}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        if not self._actions_left:
            raise gymnasium.error.ResetNeeded("Call reset() before step(), and after an episode ends.")
        before = self._thermostat
        self._thermostat = min(max(before + _change(action), COLDEST), HOTTEST)
        self._actions_left -= 1
        temperature, pressure, fractions = self.simulation.run(STEPS_PER_ACTION, (before, self._thermostat))
        observation, info = self._observe(temperature, pressure, fractions), {"thermostat": self._thermostat}
        return observation, float(fractions[WATER]), False, not self._actions_left, info

    def _observe(self, temperature: float, pressure: float, fractions: np.ndarray) -> np.ndarray:
        space = self.observation_space
        assert isinstance(space, Box)
        return np.array([temperature, pressure, *fractions], np.float32).clip(space.low, space.high)


def _observation_space(side: float) -> Box:
    pressure = 2 * ATOMS * constants.k * HIGHEST_READING / side**3
    low, high = [0, -pressure] + [0] * len(SPECIES), [HIGHEST_READING, pressure] + [1] * len(SPECIES)
    return Box(np.array(low, np.float32), np.array(high, np.float32))


def _change(action: Any) -> float:
    """The thermostat's change in K. As usual for a Box, an action past a bound counts as the bound."""
    values = np.ravel(action)
    if values.size != 1 or values.dtype.kind not in "fiu" or np.isnan(values[0]):
        raise InputError(f"An action is one number, a change of temperature in K, not {shown(action)}.")
    return min(max(float(values[0]), -MAX_CHANGE), MAX_CHANGE)
