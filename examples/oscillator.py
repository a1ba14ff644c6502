"""An environment of one's own: the quantum oscillator engine of Erdman and Noé (npj Quantum Inf. 8, 1, 2022).

Their soft actor-critic reaches a power of 0.189. From the command line:

    cyclesmith discover examples/oscillator.py:Oscillator --set target=0.1914
"""

import cmath
import math

import gymnasium
import numpy as np
from gymnasium import spaces

import discovery

BATHS = (4.98309, 0.5, None)  # temperatures, with hbar = k_B = 1: hot, cold, and no bath
DT, RATE = 0.2, 0.6


class Oscillator(gymnasium.Env):
    """A step sets the frequency w and holds it in a bath. The reward is the heat taken in a unit of time.

    The observation is the kinetic energy K, the potential energy U and their correlation C.
    """

    observation_space = spaces.Box(-np.inf, np.inf, (3,), np.float64)
    action_space = spaces.Tuple([spaces.Discrete(3), spaces.Box(1, 1.99324, (1,), np.float64)])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.w, self.state = 1.0, (0.5, 0.5, 0.0)
        return np.array(self.state), {}

    def step(self, action):
        T, w = BATHS[action[0]], float(action[1][0])
        (K, U, C), jump = self.state, w / self.w
        U, C = U * jump * jump, C * jump
        kept = math.exp(-RATE * DT) if T else 1.0
        heat = (1 - kept) * (w / 2 / math.tanh(w / 2 / T) - K - U) if T else 0.0
        H, swing = K + U + heat, complex(K - U, C) * cmath.rect(kept, 2 * w * DT)
        self.w, self.state = w, ((H + swing.real) / 2, (H - swing.real) / 2, swing.imag)
        return np.array(self.state), heat / DT, False, False, {}


if __name__ == "__main__":
    # Without a target it goes on to 0.1915, in under a minute.
    found = discovery.discover(Oscillator, target=0.17)
    print(found)
    print("bath and frequency:", *(f"{'hc-'[bath]}{w[0]:.2f}" for bath, w in found.policy.actions))
