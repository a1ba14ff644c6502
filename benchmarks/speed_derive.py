"""Deriving and sweeping cycles, beside TESPy and beside formulas typed in NumPy."""

import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import scipy.optimize  # noqa: F401  (the timings are taken after imports)
from measuring import compare, report, report_rates, seconds
from scipy.special import hyp1f1, lambertw
from sympy.core.cache import clear_cache
from tespy_plant import tespy_brayton, tespy_rankine

import cycles
from cycles import Cycle, Leg
from cycles.catalogue import summaries

LOADED_ONCE = ("_registry", "library", "fluid_names", "state_of", "_loaded_lean")  # pint and CoolProp
STEAM = {"P_min": 1e4, "T_h": 873.15}
BRAYTON = {"T_c": 298.15, "T_h": 1573.15, "eta_c": 0.85, "eta_t": 0.85, "gamma": 1.4}
ENGINE = {"T_c": 300, "T_h": 500, "V_min": 2e-4, "V_max": 1e-3, "gamma": 5 / 3}


def forget():
    """Clear SymPy's caches and ours."""
    clear_cache()
    for module in [module for name, module in sys.modules.items() if name.startswith("cycles.")]:
        for name, cached in vars(module).items():
            if name not in LOADED_ONCE:
                getattr(cached, "cache_clear", lambda: None)()


def from_scratch(work):
    """`work`, with nothing remembered from an earlier derivation."""
    return lambda: forget() or work()


def in_new_process(code):
    return lambda: subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parent)


def staircase(count):
    """A loop in symbols that expands by `count` - 2 legs, isothermal and adiabatic in turn."""
    steps = [Leg(("isothermal", "adiabatic")[i % 2], ratio={"V": f"r_{i}"}) for i in range(count - 2)]
    example = {f"r_{i}": 1 + (2 + i % 5 / 7) / count for i in range(count - 2)}
    legs = [*steps, Leg("isobaric"), Leg("isochoric")]
    return Cycle("staircase", cycles.substance(), {"V": "V_1", "T": "T_1"}, legs, example=example)


def staircase_json(count):
    return json.dumps(cycles.derive(staircase(count)).to_json())


def heat_loss_by_hand(K, m=2 / 3):
    k = -np.log(1 - K) / 8e-4
    V_x = m / k * lambertw(k / m * 1e-3 * 0.6 ** (1 / m) * np.exp(k * 1e-3 / m)).real
    lost = k * (300 * 1e-3 * hyp1f1(1, 2 - m, k * 1e-3) - 500 * V_x * hyp1f1(1, 2 - m, k * V_x)) / (1 - m)
    return 1 - (lost + 300 * m * np.log(5)) / (200 + 500 * m * np.log(V_x / 2e-4))


def derivations():
    times = {
        name: seconds(from_scratch(lambda name=name: cycles.derive(name).to_json())) for name in summaries()
    }
    report(
        f"derive a catalogue cycle (slowest: {max(times, key=times.get)})",
        list(times.values()),
        "s",
    )
    for count in (12, 120):
        start, written = time.perf_counter(), from_scratch(partial(staircase_json, count))()
        length = f"{len(written):,} characters of JSON"
        report(f"derive {count} legs", [time.perf_counter() - start], "s", detail=length)


def sweeps():
    r, K = np.linspace(2, 20, 10**6), np.linspace(0.01, 0.9, 10**6)
    otto, lossy = cycles.named("otto", gamma=1.4).function(), cycles.named("heat-loss", **ENGINE).function()
    assert np.allclose(otto(r=r), 1 - r**-0.4)
    assert np.allclose(lossy(K=K), heat_loss_by_hand(K))
    compare(
        "a million points of Otto, against NumPy",
        lambda: otto(r=r),
        lambda: 1 - r**-0.4,
        repeats=15,
    )
    compare(
        "a million points of Heat Loss, against NumPy",
        lambda: lossy(K=K),
        lambda: heat_loss_by_hand(K),
        repeats=3,
    )


def one_point(label, name, values, peer):
    """Each thing that a user asks of one point, first with nothing remembered and then at other values."""
    works = {
        "its value": lambda **x: cycles.named(name, **x).value(),
        "its formula and value": lambda **x: ((cycle := cycles.named(name, **x)).efficiency, cycle.value()),
        "its printed page": lambda **x: str(cycles.derive(name, **x)),
        "all its JSON": lambda **x: cycles.derive(name, **x).to_json(),
    }
    for asked, work in works.items():
        for when, prepare in (("from scratch", forget), ("at other values", lambda: None)):
            pairs = []
            for run in range(9):
                point = values | {"T_h": values["T_h"] + run + 10 * (prepare is forget)}
                prepare()
                pairs.append((1 / seconds(partial(work, **point)), 1 / seconds(peer)))
            report_rates(f"one {label} point {when}, {asked}, against TESPy", *zip(*pairs, strict=True))


def against_tespy():
    ratios, plant = np.linspace(4, 20, 1000), cycles.named("brayton-losses", r=12, n=1, P_min=1e5, **BRAYTON)
    print(
        f"Brayton: ours {plant.value():.4f} (constant gamma), TESPy's {tespy_brayton([12])[0]:.4f} (real air)"
    )
    one_point("Brayton", "brayton-losses", BRAYTON | {"r": 12}, lambda: tespy_brayton([12]))
    ours = in_new_process(f"import cycles; cycles.named('brayton-losses', r=12, **{BRAYTON}).value()")
    peer = in_new_process("from tespy_plant import tespy_brayton; tespy_brayton([12])")
    compare("one Brayton point, as whole processes", ours, peer, repeats=3)
    peer = {"peer": lambda: tespy_brayton(ratios[:100]), "peer_units": 100, "repeats": 3}
    looped = from_scratch(lambda: [plant.with_values(r=r).value() for r in ratios[:100]])
    compare("100 Brayton points by with_values, against one TESPy network", looped, ours_units=100, **peer)
    derived = from_scratch(lambda: cycles.named("brayton-losses", **BRAYTON).function()(r=ratios))
    compare("1,000 Brayton points, derived from scratch, against TESPy", derived, ours_units=1000, **peer)
    swept = partial(cycles.named("brayton-losses", **BRAYTON).function(), r=ratios)
    swept()
    compare("1,000 Brayton points, once derived, against TESPy", swept, ours_units=1000, **peer)


def steam_against_tespy():
    pressures = np.linspace(2e6, 18e6, 1000)
    swept = from_scratch(lambda: cycles.named("rankine", **STEAM).function()(P_max=pressures))
    assert np.allclose(swept()[:3], tespy_rankine(pressures[:3]))
    one_point("Rankine", "rankine", STEAM | {"P_max": 15e6}, lambda: tespy_rankine([15e6]))
    peer = {"peer": lambda: tespy_rankine(pressures[:100]), "peer_units": 100, "repeats": 3}
    compare("1,000 Rankine points, derived from scratch, against TESPy", swept, ours_units=1000, **peer)


if __name__ == "__main__":
    cycles.derive("heat-loss")
    derivations()
    sweeps()
    against_tespy()
    steam_against_tespy()
