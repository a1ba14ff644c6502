"""Train a Stable-Baselines3 agent of one's own on an engine, then fit and validate its trace."""

import gymnasium
from gymnasium.spaces import Box
from gymnasium.wrappers import TransformObservation, TransformReward
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

import discovery
import fitting

engine = discovery.engine("stirling", dV=4e-4, heat_price=0.15)
low, high = engine.observation_space.low, engine.observation_space.high


def scaled(state):
    """The engine speaks SI, and a network learns best from numbers near one."""
    return 2 * (state - low) / (high - low) - 1


def make_env():
    env = gymnasium.make("cyclesmith/Stirling-v0", engine=engine)
    env = TransformObservation(env, scaled, Box(-1, 1, (2,), float))
    return TransformReward(env, lambda joules: joules / 100)


model = PPO("MlpPolicy", make_vec_env(make_env, 16), 3e-3, n_steps=32, batch_size=256, seed=0)
model.learn(12_000)

loop = discovery.replay(engine, lambda state: model.predict(scaled(state), deterministic=True)[0])
if loop is None:
    raise SystemExit("The agent found no working loop. Train it for longer.")

fit = fitting.fit(loop.trace, gas="monatomic")
print(fitting.validate(fit, T_c=engine.T_c, T_h=engine.T_h))
print(f"The agent reached {loop.efficiency:.4f}. The optimum is {discovery.optimum(engine).efficiency:.4f}.")
