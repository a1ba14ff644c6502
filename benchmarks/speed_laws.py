"""The search for a law beside pyoperon's genetic programming, on the same legs of `fitting_laws`.

Needs `pip install pyoperon scikit-learn`. The peer gets the leg cut out, in litres and bar.
Each budget of its evaluations is tried in turn, and the equation of least BIC on its front is taken.
Our time is that of the whole fit of the leg: noise, gas, listed processes and search.
"""

import argparse
import time

import numpy as np
from fitting_laws import LAWS, loop
from pyoperon.sklearn import SymbolicRegressor
from scores_laws import COUNT, NOISE, miss

import fitting
from cycles import Trace


def ours(leg, law):
    found = fitting.fit(Trace(*leg), gas="monatomic").legs
    is_found = len(found) == 1 and found[0].curve is not None
    return miss(*found[0].drawn(), law) if is_found else np.inf


def peer(leg, law, evaluations):
    V, P = leg[0, :, None] * 1e3, leg[1] / 1e5
    regressor = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,exp,log,sqrt,square,constant,variable",
        objectives=["mse", "length"],
        model_selection_criterion="bayesian_information_criterion",
        population_size=100,
        pool_size=100,
        max_length=20,
        optimizer_iterations=10,
        max_evaluations=evaluations,
        n_threads=1,
        random_state=0,
    )
    regressor.fit(V, P)
    places = np.linspace(V.min(), V.max(), 65)
    found = miss(places / 1e3, abs(regressor.predict(places[:, None])) * 1e5, law)
    return found if np.isfinite(found) else np.inf


def row(label, search):
    start = time.process_time()
    misses = np.array([search(leg, law) for leg, law in legs])
    each = (time.process_time() - start) / len(legs)
    close, middle = np.mean(misses < NOISE), np.median(misses) / NOISE
    print(f"{label}: {1e3 * each:.0f} ms a leg, within the noise {close:.0%}, median miss {middle:.2f} of it")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budgets", type=int, nargs="+", default=[5_000, 20_000, 100_000])
    budgets = parser.parse_args().budgets
    legs = [(loop(law, 1_000_000 + seed, NOISE, COUNT)[:, :COUNT], law) for seed, law in enumerate(LAWS)]
    ours(*legs[0])
    row("cyclesmith", ours)
    for budget in budgets:
        row(f"pyoperon, {budget:,} evaluations", lambda leg, law, budget=budget: peer(leg, law, budget))
