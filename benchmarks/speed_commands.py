"""Whole commands, as a shell runs them."""

import json
import os
import tempfile
from pathlib import Path

import numpy as np
from measuring import command_seconds, report

import cycles


def noisy_otto(path):
    clean = cycles.named("otto", gamma=1.4, n=0.04, T_c=300, T_h=1800, r=8, V_max=1e-3).trace(250)
    noise = 1 + 0.003 * np.random.default_rng(0).standard_normal((3, len(clean)))
    path.write_text(cycles.Trace(*noise * [clean.V, clean.P, clean.T]).to_csv())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        place = {"cwd": folder, "env": os.environ | {"CYCLESMITH_CACHE": str(folder / "cache")}}
        noisy_otto(folder / "otto.csv")
        for command in ("--help", "derive otto", "fit otto.csv"):
            times = [command_seconds(*command.split(), **place) for _ in range(5)]
            report(f"cyclesmith {command}", times, "s")
        first, *warm = (
            command_seconds("discover", "heat-loss", "--seed", seed, **place) for seed in range(6)
        )
        report("cyclesmith discover heat-loss, first run", [first], "s")
        report("cyclesmith discover heat-loss, warm", warm, "s")
        results = [json.loads(path.read_text()) for path in folder.glob("results/*/result.json")]
        rates = [each["evaluations"] / each["search_seconds"] for each in results if each["seed"]]
        report("its search, loading the kernels included", rates, "evaluations/s")
