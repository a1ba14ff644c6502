"""An episode of Water against the same molecular dynamics in DFTB+, one thread each.

DFTB+ runs in one process with its own integrator and thermostat, writes nothing on the way, and
gets our tolerance for the charges. To save time it runs a tenth of an episode's steps, through the
same temperatures. Without a box it skips the Ewald sum, which is its quickest form.
"""

import tempfile
from functools import partial
from pathlib import Path

import dftbplus
from measuring import compare

from discovery.envs.water import Schedule, WaterEnv, play
from discovery.envs.water.environment import ACTIONS, START, STEPS_PER_ACTION
from discovery.envs.water.simulation import TOLERANCE

SCHEDULE = Schedule(20_000, hold=10, slower=19)
PEER_STEPS = STEPS_PER_ACTION // 10

if __name__ == "__main__":
    env, peer_start = WaterEnv(), WaterEnv()
    peer_start.reset(seed=0)
    profile = [(PEER_STEPS, kelvin) for kelvin in START + SCHEDULE.changes().cumsum()]
    with tempfile.TemporaryDirectory() as scratch:
        peer = partial(dftbplus.dynamics, peer_start.simulation.system, Path(scratch), profile, TOLERANCE)
        for label, periodic in (("periodic", True), ("without a box", False)):
            compare(
                f"Water, MD steps, against DFTB+ {label}",
                partial(play, env, SCHEDULE),
                partial(peer, periodic),
                repeats=3,
                ours_units=ACTIONS * STEPS_PER_ACTION,
                peer_units=ACTIONS * PEER_STEPS,
            )
