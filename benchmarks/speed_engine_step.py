"""Stepping the Carnot engine through Gymnasium, against a plain NumPy environment.

The peer is written in the style of the thesis's: it keeps the episode's work and heat in lists, and
sums them with NumPy at each step for the running efficiency. All three get that reward, and random
actions, which are the worst case for the compiled step's branches.
"""

from functools import partial

import gymnasium
import numpy as np
from measuring import compare

import discovery

ENV_ID, STEPS, COPIES = discovery.ENGINE_IDS["carnot"], 200, 4096
NR, T_C, T_H, V_MIN, V_MAX, DV = 8.31446261815324 / 22.4, 300.0, 500.0, 2e-4, 1e-3, 5e-5
MOVES = [(None, -1), (None, 1), (T_H, -1), (T_H, 1), (T_C, -1), (T_C, 1), (T_H, 0), (T_C, 0)]


class PlainEngine(gymnasium.Env):
    def reset(self):
        self.T, self.V, self.works, self.heats = T_C, V_MAX, [], []
        return np.array([self.T, self.V]), {}

    def step(self, action):
        self.T, self.V, work, heat_in = self.move(*MOVES[action])
        self.works.append(work)
        self.heats.append(heat_in)
        heat = np.array(self.heats).sum()
        reward = np.array(self.works).sum() / heat if heat > 1e-6 else 0.0
        info = {"V": self.V, "T": self.T, "work": work, "heat_in": heat_in}
        return np.array([self.T, self.V]), reward, False, len(self.works) == STEPS, info

    def move(self, reservoir, direction):
        V = self.V + direction * DV
        T = reservoir or self.T * np.power(self.V / V, 2 / 3)
        if not (V_MIN - 1e-12 < V < V_MAX + 1e-12 and T_C - 1e-9 < T < T_H + 1e-9):
            return self.T, self.V, 0.0, 0.0
        warming = 1.5 * NR * (T - self.T)
        if reservoir is None:
            return T, V, -warming, 0.0
        work = NR * T * np.log(V / self.V)
        return T, V, work, max(warming, 0.0) + max(work, 0.0)


def play(env, episodes):
    """The last reward."""
    for actions in episodes:
        env.reset()
        for action in actions:
            reward = env.step(action)[1]
    return reward


if __name__ == "__main__":
    batches = np.random.default_rng(0).integers(len(MOVES), size=(1, STEPS, COPIES))
    episodes = batches[0, :, :250].T.tolist()
    peer = partial(play, PlainEngine(), episodes)
    single = partial(play, gymnasium.make(ENV_ID, reward="efficiency"), episodes)
    vector = partial(play, gymnasium.make_vec(ENV_ID, COPIES, reward="efficiency"), batches)
    np.testing.assert_allclose([single(), vector()[len(episodes) - 1]], peer())
    steps = STEPS * len(episodes)
    compare("Engine steps, gymnasium.make", single, peer, ours_units=steps, peer_units=steps)
    label = f"Engine steps, make_vec of {COPIES}"
    compare(label, vector, peer, ours_units=batches.size, peer_units=steps)
