"""How often `fit` names every leg of a random loop, beside ruptures; and how often its intervals hold.

The peer gets the best of several smoothings and penalties for each level of noise, chosen on the first
tenth of the same loops.
"""

import argparse
import time
import warnings
from itertools import product

import fitting_peer
import numpy as np

import fitting
from cycles import Trace
from fitting.synthetic import (
    heat_loss_loop,
    is_same_loop,
    loop_through,
    random_case,
    sampled,
    van_der_waals_isotherm,
    with_noise,
)

NOISES = (0, 0.001, 0.003, 0.01, 0.03)
PEER_SETTINGS = list(product((2, 4, 7), (0.03, 0.2, 1, 4)))


def share_right(cases, name_legs):
    return np.mean(
        [is_same_loop(name_legs(t, gamma), [leg.process for leg in legs]) for t, legs, gamma in cases]
    )


def ours(trace, gamma):
    return [leg.process for leg in fitting.fit(trace).legs]


def ours_without_temperature(trace, gamma):
    return ours(Trace(trace.V, trace.P), gamma)


def peer(setting):
    return lambda trace, gamma: fitting_peer.processes(trace.V, trace.P, gamma, *setting)


def accuracy(seeds):
    print("noise   fit    fit without T   ruptures (smoothing, penalty)")
    for noise in NOISES:
        cases = [random_case(1_000_000 + seed, noise) for seed in range(seeds)]
        best = max(PEER_SETTINGS, key=lambda setting: share_right(cases[: 1 + seeds // 10], peer(setting)))
        shares = [share_right(cases, method) for method in (ours, ours_without_temperature, peer(best))]
        print("{:<7.1%} {:<6.1%} {:<15.1%} {:.1%} {}".format(noise, *shares, best), flush=True)


def coverage(seeds):
    polytrope = loop_through(["polytropic", "linear"], [(1e-3, 1e5), (3e-4, 1e5 / 0.3**1.25)])[:1]
    van_der_waals = {"gas": "van-der-waals", "T": 320}
    problems = [
        (sampled(polytrope, [100]), {}, "polytropic", {"exponent": 1.25}),
        (sampled(heat_loss_loop(0.4), [100] * 5, start=37), {}, "heat-loss", {"K": 0.4}),
        (van_der_waals_isotherm(0.55, 6.4e-5, 320), van_der_waals, "isothermal", {"a": 0.55, "b": 6.4e-5}),
    ]
    for trace, settings, process, truths in problems:
        fits = [
            fitting.fit(with_noise(trace, 0.003, np.random.default_rng(s)), **settings) for s in range(seeds)
        ]
        legs = [leg for each in fits for leg in each.legs if leg.process == process]
        for name, truth in truths.items():
            hits = sum(
                abs(value - truth) < 1.96 * error for value, error in (leg.parameters[name] for leg in legs)
            )
            print(
                f"{name}: the 95 % interval holds the truth in {hits} of {len(legs)} ({seeds} traces)",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=60)
    seeds = parser.parse_args().seeds
    warnings.filterwarnings("ignore", "Covariance of the parameters")
    coverage(2 * seeds)
    accuracy(seeds)
    print(f"{time.process_time():.0f} CPU seconds")
