"""The genetic agents on the engines, with default settings, beside the optimum or the target."""

import argparse
import time
from functools import partial

import numpy as np
from measuring import report

import discovery
from cycles.errors import InputError
from discovery.discovering import good_enough

MOST_STATES = 2000
GASES = (
    "monatomic",
    "diatomic",
    "argon:van-der-waals",
    "carbon-dioxide:van-der-waals",
    "nitrogen:peng-robinson",
    "photon",
)
OTTO_T_H = (600, 900, 1000, 1150)  # the lower, the closer together the best loop's adiabats lie
STEPPED = ("carnot", "heat-loss", "stirling", "otto")
FINE = [
    ("variable-carnot", {}, 0.39999),
    ("continuous-carnot", {}, 0.3999),
    ("variable-carnot", {"K": 0.4}, 0.3382),
]


def random_engines(count, seed):
    """Engines of 40 to 2,000 states that have a working loop."""
    random, made = np.random.default_rng(seed), 0
    while made < count:
        name, gas = random.choice(STEPPED[:3], p=(0.45, 0.45, 0.1)), GASES[made % len(GASES)]
        V_min, T_c = random.uniform(1e-4, 4e-4), random.uniform(280, 350)
        settings = {"T_c": T_c, "T_h": T_c * random.uniform(1.2, 3), "V_min": V_min}
        settings["dV"] = (1e-3 - V_min) / random.integers(6, 60)
        settings |= {"K": random.uniform(0.05, 0.6)} if name == "heat-loss" else {}
        try:
            engine = discovery.engine(str(name), gas, **settings)
            states = discovery.optimum(engine).to_json()["states"]
        except InputError:
            continue
        if states and 40 <= states <= MOST_STATES:
            made += 1
            yield f"{name}, {gas}, {states} states", engine


def score(label, engine, seeds, **options):
    train = partial(
        discovery.train, engine.env_id, engine=engine, threads=1, test_episodes=2, **{"agent": "ga"} | options
    )
    train(evaluations=1)  # compiles the kernels
    runs, seconds, best = [], [], discovery.optimum(engine)
    for seed in range(seeds):
        started = time.process_time()
        runs.append(train(seed=seed).learned)
        seconds.append(time.process_time() - started)
    scores, target = [run.score for run in runs], options.get("target") or good_enough(best)
    hits = sum(score >= target for score in scores)
    print(f"{label}: {target:.7f} on {hits} of {seeds}; {min(scores):.7f} to {max(scores):.7f}")
    print(f"  the best loop known does {best.work:.3g} J of work")
    report("  evaluations", [run.evaluations / 1000 for run in runs], "thousand")
    report("  time", seconds, "CPU s")


if __name__ == "__main__":
    tables = ("named", "random", "otto", "fine", "budget", "simple")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--engines", type=int, default=12, help="how many random ones")
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--evaluations", type=int, help="in place of the agent's budget")
    arguments = parser.parse_args()
    rows = {
        "named": [(name, discovery.engine(name), {}) for name in STEPPED],
        "random": ((*row, {}) for row in random_engines(arguments.engines, seed=0)),
        "otto": [(f"otto, T_h = {T_h}", discovery.engine("otto", T_h=T_h), {}) for T_h in OTTO_T_H],
        "fine": [
            (f"{name} {given}", discovery.engine(name, **given), {"target": goal})
            for name, given, goal in FINE
        ],
        "budget": [("budget-carnot, work in J", discovery.engine("budget-carnot"), {})],
        "simple": [
            (f"simple-ga, {name}", discovery.engine(name), {"agent": "simple-ga"}) for name in STEPPED
        ],
    }
    for table in arguments.tables:
        for label, engine, options in rows[table]:
            score(label, engine, arguments.seeds, evaluations=arguments.evaluations, **options)
