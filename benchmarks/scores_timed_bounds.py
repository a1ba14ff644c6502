"""How tight the bound on a timed engine's power is, and whether any loop passes it, on random engines."""

import argparse

import numpy as np

import discovery

KINDS = {  # Each law gets a random factor from 1/3 to 3.
    "speed limit": {"max_speed": "{}*5e-4"},
    "friction": {"friction": "{}*1e7*speed**2"},
    "narrow peak": {"q_hot": "(1 + {}*exp(-((T - 420)/10)**2))*(T_h - T)", "max_speed": "{}*5e-4"},
    "weak loss": {"loss": "{}*100*(T - T_c)", "max_speed": "{}*5e-4"},
    "strong loss": {"loss": "{}*2000*(T - T_c)", "max_speed": "{}*5e-4"},
    "strong loss, free speed": {"loss": "{}*2000*(T - T_c)"},
}


def margin(laws, random):
    """The bound over the better of the refined loop and a finer lattice's, less 1."""
    settings = {name: law.format(3 ** random.uniform(-1, 1)) for name, law in laws.items()}
    settings["T_h"] = random.uniform(450, 700)
    refined = discovery.optimum("endoreversible", continuous=True, **settings)
    fine = discovery.optimum("endoreversible", dV=refined.engine.span / 64, **settings)
    return refined.upper_bound / max(refined.power, fine.power) - 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1_000_000)
    parser.add_argument("--engines", type=int, default=10, help="of each kind")
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)
    for kind, laws in KINDS.items():
        margins = [margin(laws, random) for _ in range(options.engines)]
        print(
            f"{kind}: the bound is {min(margins):.2%} to {max(margins):.2%} above the best loop", flush=True
        )
