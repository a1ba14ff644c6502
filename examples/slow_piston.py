"""From an engine of one's own to a figure for a paper: a piston of limited speed has no adiabats."""

import numpy as np
from matplotlib.figure import Figure

import discovery

free = discovery.engine(
    "carnot",
    name="slow piston",
    goal="power",
    q_hot="kappa_h*(T_h - T)",
    q_cold="kappa_c*(T_c - T)",
    kappa_h="1 W/K",
    kappa_c="2 W/K",
)
curzon_ahlborn = discovery.optimum(free, continuous=True)
best = discovery.optimum(free, max_speed="0.5 L/s", continuous=True)
print(best)

figure = Figure(figsize=(7, 3), layout="constrained")
plane, piston = figure.subplots(1, 2)


def entropy(V, T):
    """In J/K, above that of the state in which the engine starts."""
    return free.at(free.substance.entropy, T, V) - free.at(free.substance.entropy, free.T_c, free.V_max)


trace = curzon_ahlborn.trace
plane.plot(entropy(trace.V, trace.T), trace.T, "k--", lw=1, label=f"any speed: {curzon_ahlborn.power:.3f} W")
elapsed, labels = 0.0, {True: "hot reservoir", False: "cold reservoir"}
for leg in best.legs:
    V, _, T, time = leg.samples(best.engine).T
    is_hot = leg.heat_in > 0
    colour = "#D55E00" if is_hot else "#0072B2"
    plane.plot(entropy(V, T), T, color=colour)
    piston.plot(elapsed + time, 1e3 * V, color=colour, label=labels.pop(is_hot, None))
    elapsed += leg.duration

plane.set(xlabel="S (J/K)", ylabel="T (K)")
plane.set_title(
    f"0.5 L/s: {best.power:.3f} W, and none above {np.ceil(100 * best.upper_bound) / 100} W", size=10
)
piston.set(xlabel="time (s)", ylabel="V (L)")
plane.legend(frameon=False, fontsize=8, loc="center")
piston.legend(frameon=False, fontsize=8, loc="upper center", title="in contact with the", title_fontsize=8)
figure.savefig("slow_piston.pdf")
figure.savefig("slow_piston.png", dpi=200)
