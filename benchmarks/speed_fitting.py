"""`fit` on a noisy Otto loop in a CSV file, reading included, beside ruptures with SciPy's fits."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import fitting_peer
import numpy as np
from measuring import command_seconds, compare, report, seconds

import fitting
from fitting.synthetic import is_same_loop, otto_loop, sampled, with_noise

GAMMA = 1.4
LEGS = otto_loop(GAMMA)


def written(folder, samples):
    trace = with_noise(
        sampled(LEGS, [samples // 4] * 4, start=samples // 10), 0.003, np.random.default_rng(0)
    )
    path = Path(folder) / f"{samples}.csv"
    columns = np.column_stack([trace.V, trace.P, trace.T])
    np.savetxt(path, columns, "%.7g", ",", header="V (m^3),P (Pa),T (K)", comments="")
    return path


def ours(path):
    return [leg.process for leg in fitting.fit(path).legs]


def peer(path, search):
    V, P, _ = np.loadtxt(path, delimiter=",", skiprows=1, unpack=True)
    return fitting_peer.processes(V, P, GAMMA, min(len(V) // 100, 1000), len(V) / 150, search)


def beside_fastest_search(path):
    """The exact search takes minutes beyond 100,000 samples, so only the window search runs there."""
    samples = int(path.stem)
    searches = [fitting_peer.window_search, *([fitting_peer.kernel_search] if samples <= 10_000 else [])]
    for search in searches:
        mine, theirs = partial(ours, path), partial(peer, path, search)
        right = [is_same_loop(method(), [leg.process for leg in LEGS]) for method in (mine, theirs)]
        label = f"fit, {samples:,} samples, against {search.__name__} (legs right: {right[0]} and {right[1]})"
        compare(
            label,
            mine,
            theirs,
            repeats=5,
        )


def beside_pelt_alone(path):
    trace = fitting.read(path)
    signal = fitting_peer.directions(trace.V, trace.P, 100)
    search = partial(fitting_peer.pelt_search, signal, len(signal) / 150, 100)
    compare("fit, 10,000 samples, against Pelt alone", partial(ours, path), search, repeats=1)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Covariance of the parameters")
    with tempfile.TemporaryDirectory() as folder:
        paths = [written(folder, 10**power) for power in range(3, 7)]
        report(
            "cyclesmith fit, 1,000 rows",
            [command_seconds("fit", paths[0]) for _ in range(3)],
            "s",
        )
        ours(paths[0])
        for path in paths:
            times = [seconds(partial(ours, path)) for _ in range(2)]
            report(
                f"fit, {int(path.stem):,} samples",
                times,
                "s",
            )
        for path in paths:
            beside_fastest_search(path)
        beside_pelt_alone(paths[1])
