"""How often `validate` is right on the traces of `fitting_traces`, for each kind of sensor.

The fitter was tuned on seeds below 100,000. The manual's figures are from the default seeds.
"""

import argparse
import time
from collections import defaultdict

import numpy as np
from fitting_traces import FAULTS, SENSORS, case

import fitting
from cycles import Trace
from fitting.synthetic import is_same_loop

MACHINES = ["textbook"] * 4 + ["smooth", "compressor", "four_stroke", "agent"]
RECORDS = ["loops"] * 3 + ["one loop", "rests", "part", "stacked"]


def lawful(seed, sensor):
    """What is right and wrong in the verdict on one lawful trace."""
    machine, record = MACHINES[seed % len(MACHINES)], RECORDS[seed % len(RECORDS)]
    made = case(seed, machine, sensor, record)
    found = fitting.validate(Trace(**made.columns), **made.settings)
    names = [leg.process for leg in found.fit.legs]
    failed = [check.name for check in found.checks if check.passed is False]
    scores = {"loops counted": found.fit.loops == made.loops}
    scores["called valid"] = failed == ([] if made.loops else ["closure"])
    if made.loops and made.machine.legs:
        scores["legs named"] = is_same_loop(names, made.machine.legs)
    miss = np.nan
    if made.loops and made.machine.efficiency:
        miss = np.nan if found.efficiency is None else found.efficiency - made.machine.efficiency
        holds = abs(miss) <= 1.96 * (found.efficiency_stderr or 0)
        if machine == "agent":
            scores["agent's log: interval holds"] = holds
        elif sensor == "exact" and machine != "smooth":
            scores["efficiency to 1e-6"] = abs(miss) < 1e-6
        else:
            scores["interval holds"] = holds
    told = f"{machine}, {record}, {made.per_loop:.0f} a loop, noise {made.noise:.2g}, {''.join(made.columns)}"
    seen = f"{found.fit.loops}/{made.loops} loops {failed} {[name[:5] for name in names[:9]]}"
    return scores, f"{told}: {seen} off {miss:.2g} ± {found.efficiency_stderr or 0:.2g}"


def unlawful(seed, sensor):
    fault, machine = FAULTS[seed % len(FAULTS)], ["textbook", "textbook", "smooth"][seed % 3]
    made = case(seed, machine, sensor, "loops", fault)
    found = fitting.validate(Trace(**made.columns), **made.settings)
    scores = {"fault caught": not found.valid, f"caught: {fault}": not found.valid}
    return scores, f"{machine}, {made.per_loop:.0f} a loop, noise {made.noise:.2g}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=1_000_000)
    parser.add_argument("--seeds", type=int, default=400, help="lawful traces; half as many have a fault")
    parser.add_argument("--sensors", nargs="+", default=SENSORS)
    parser.add_argument("--show", action="store_true", help="list the traces that came out wrong")
    options = parser.parse_args()
    for sensor in options.sensors:
        first, tallies = options.first + 10_000 * SENSORS.index(sensor), defaultdict(list)
        for trial, count in ((lawful, options.seeds), (unlawful, options.seeds // 2)):
            for seed in range(first, first + count):
                scores, story = trial(seed, sensor)
                for name, score in scores.items():
                    tallies[name].append(score)
                if options.show and (wrong := [name for name, score in scores.items() if not score]):
                    print(" ", seed, wrong, story)
        shares = (f"{name} {np.mean(each):.1%} of {len(each)}" for name, each in sorted(tallies.items()))
        print(f"{sensor} ({time.process_time():.0f} s): {'; '.join(shares)}", flush=True)
