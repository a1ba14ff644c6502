"""`fit` on a noisy Otto loop in a CSV file, reading included, beside ruptures with SciPy's fits.

Then each thing that a user asks of a fit, on traces of several kinds.
"""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import fitting_laws
import fitting_peer
import numpy as np
from fitting_traces import case
from measuring import command_seconds, compare, report, seconds

import fitting
from cycles import Trace
from fitting.synthetic import heat_loss_loop, is_same_loop, loop_through, otto_loop, sampled, with_noise

GAMMA = 1.4
LEGS = otto_loop(GAMMA)


def noisy(trace, level):
    return with_noise(trace, level, np.random.default_rng(0))


def written(folder, samples):
    trace = noisy(sampled(LEGS, [samples // 4] * 4, start=samples // 10), 0.003)
    path = Path(folder) / f"{samples}.csv"
    columns = np.column_stack([trace.V, trace.P, trace.T])
    np.savetxt(path, columns, "%.7g", ",", header="V (m^3),P (Pa),T (K)", comments="")
    return path


def ours(path):
    return [leg.process for leg in fitting.fit(path).legs]


def peer(path, search):
    V, P, _ = np.loadtxt(path, delimiter=",", skiprows=1, unpack=True)
    return fitting_peer.processes(V, P, GAMMA, min(len(V) // 100, 1000), len(V) / 150, search)


def beside_ruptures(path):
    """The exact search takes minutes beyond 100,000 samples, so only the window search runs there."""
    samples = int(path.stem)
    for search in [fitting_peer.window_search, fitting_peer.kernel_search][: 1 + (samples <= 10_000)]:
        mine, theirs = partial(ours, path), partial(peer, path, search)
        right = [is_same_loop(method(), [leg.process for leg in LEGS]) for method in (mine, theirs)]
        label = f"fit, {samples:,} samples, against {search.__name__} (legs right: {right[0]} and {right[1]})"
        compare(label, mine, theirs, repeats=5)


def staircase(steps):
    """An exact loop of two legs a step, and two more."""
    V, P = 1e-3 * np.geomspace(1, 7, steps + 1), 1e6 / np.geomspace(1, 7, steps + 1)
    corners = [(V[step + side], P[step]) for step in range(steps) for side in (0, 1)]
    legs = loop_through(["isobaric", "isochoric"] * (steps + 1), [*corners, (V[-1], P[-1]), (V[0], P[-1])])
    return sampled(legs, [12] * len(legs))


def repeated(loops):
    one = sampled(LEGS, [25] * 4, start=7)
    return noisy(Trace(*(np.tile(column[:-1], loops) for column in (one.V, one.P, one.T))), 0.003)


def kinds():
    """Each kind of trace, with its settings."""
    own = Trace(*fitting_laws.loop(fitting_laws.LAWS[7], 1, 1e-3, 150))
    yield "an Otto loop", repeated(10), {}
    yield "five legs, with heat loss", noisy(sampled(heat_loss_loop(0.4), [100] * 5), 0.001), {}
    yield "a smooth loop", Trace(**case(0, "smooth", per_loop=300).columns), {"gas": "air"}
    yield "a law that is found", own, {"gas": "monatomic"}
    yield "a law that is given", own, {"gas": "monatomic", "law": "(P - a)*V**m"}
    for steps in (9, 99):
        yield f"{2 * steps + 2} legs", staircase(steps), {"gas": "air"}
    for loops in (1000, 10_000):
        yield f"{loops:,} loops of 100 samples", repeated(loops), {"gas": "air"}


def each_call(label, trace, settings):
    """In this order, so that each call finds what those before it have worked out."""
    found = fitting.fit(trace, **settings)
    calls = {
        "fit": partial(fitting.fit, trace, **settings),
        "print": partial(str, found),
        "to_json": found.to_json,
        "cycle": lambda: found.cycle,
        "validate": partial(fitting.validate, found),
    }
    print(f"{label}:", ", ".join(f"{name} {1e3 * seconds(call):,.0f} ms" for name, call in calls.items()))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Covariance of the parameters")
    with tempfile.TemporaryDirectory() as folder:
        paths = [written(folder, 10**power) for power in range(3, 7)]
        report("cyclesmith fit, 1,000 rows", [command_seconds("fit", paths[0]) for _ in range(3)], "s")
        for path in paths:
            beside_ruptures(path)
    str(fitting.validate(repeated(2)))  # Loads what the first call would.
    for kind in kinds():
        each_call(*kind)
