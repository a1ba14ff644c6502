"""The schedule agent on Erdman and Noé's oscillator engine, through Gymnasium alone."""

import argparse
import runpy
import time
from pathlib import Path

import discovery

Oscillator = runpy.run_path(str(Path(__file__).parent.parent / "examples/oscillator.py"))["Oscillator"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
parser.add_argument("--target", type=float, default=0.1914, help="stop at this power; 1 spends the budget")
given = parser.parse_args()
for seed in given.seeds:
    start = time.process_time()
    found = discovery.discover(Oscillator, seed=seed, target=given.target)
    cost = f"{found.steps / 1e6:.1f} million steps, {time.process_time() - start:.1f} CPU seconds"
    print(f"seed {seed}: power {found.mean_reward:.5f}, period {found.loop.steps}, {cost}", flush=True)
