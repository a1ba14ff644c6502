"""An engine of one's own: dense nitrogen in a leaky cylinder that is heated only at fixed volume."""

import discovery

engine = discovery.engine(
    "carnot",
    gas="nitrogen:van-der-waals",  # with nitrogen's a, b and gamma
    name="leaky nitrogen",
    n="2 mol",
    T_c="20 degC",
    T_h="400 degC",
    V_min="0.25 L",
    dV="50 mL",
    K=0.2,
    moves=["insulated-compression", "insulated-expansion", "cold-compression", "heating", "cooling"],
)

# It is a Gymnasium environment like any other.
env = engine.make()
observation, info = env.reset(seed=0)
observation, reward, terminated, truncated, info = env.step(engine.moves.index("insulated-compression"))
print(f"One compression takes {-info['work']:.1f} J and warms the gas to {info['T']:.1f} K.\n")

# Its best loop comes with a proof.
best = discovery.optimum(engine)
print(best)
assert discovery.verify(best.certificate)

# The same engine could also expand at the source's temperature. What is that move worth?
better = discovery.optimum(engine, moves=[*engine.moves, "hot-expansion"])
print(f"\nWith hot expansion, the efficiency goes from {best.efficiency:.4f} to {better.efficiency:.4f}.")
