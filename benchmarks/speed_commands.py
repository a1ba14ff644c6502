"""Whole commands, as a shell runs them. Arguments choose those whose line holds one of them."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import command_seconds, report, seconds

import cycles

REPEATS = 3
STEAM = "--set P_min=10kPa --set P_max=15MPa"
COMMANDS = [
    "--help",
    "list",
    "derive otto",
    "derive otto --out {new}",
    f"derive rankine {STEAM} --set T_h=800",
    *(f"derive otto --set gamma=1.4 --sweep r=2:20:{count}" for count in (10, 1000, 10_000)),
    f"derive rankine {STEAM} --sweep T_h=650:900:1000",
    "fit otto.csv",
    "fit otto.csv --out {new}",
    "validate otto.csv",
    "optimum heat-loss",
    "discover heat-loss --seed {repeat}",
]


def noisy_otto(path):
    clean = cycles.named("otto", gamma=1.4, n=0.04, T_c=300, T_h=1800, r=8, V_max=1e-3).trace(250)
    noise = 1 + 0.003 * np.random.default_rng(0).standard_normal((3, len(clean)))
    path.write_text(cycles.Trace(*noise * [clean.V, clean.P, clean.T]).to_csv())


def searches(folder):
    return [json.loads(path.read_text()) for path in folder.glob("results/heat-loss-*/result.json")]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        place = {"cwd": folder, "env": os.environ | {"CYCLESMITH_CACHE": str(folder / "cache")}}
        noisy_otto(folder / "otto.csv")
        first = command_seconds("discover", "heat-loss", "--out", "first", **place)
        report("cyclesmith discover heat-loss, first run", [first], "s")
        for number, command in enumerate(COMMANDS):
            if any(word in command for word in sys.argv[1:] or [""]):
                lines = (command.format(new=f"{number}-{i}", repeat=i + 1) for i in range(REPEATS))
                report(f"cyclesmith {command}", [command_seconds(*x.split(), **place) for x in lines], "s")
        if rates := [each["evaluations"] / each["search_seconds"] for each in searches(folder)]:
            report("its search, loading the kernels included", rates, "evaluations/s")
        opening = [sys.executable, "-c", "import cyclesmith; str(cyclesmith.load('first'))"]
        times = [seconds(lambda: subprocess.run(opening, check=True, **place)) for _ in range(REPEATS)]
        report("cyclesmith.load, in a new process", times, "s")
