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

LOADED_ONCE = ("_registry", "_engine", "fluid_names")  # pint and CoolProp, which are imports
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


def against_tespy():
    ratios = np.linspace(4, 20, 1000)
    one = from_scratch(lambda: cycles.named("brayton-losses", r=12, **BRAYTON).value())
    print(f"Brayton: ours {one():.4f} (constant gamma), TESPy's {tespy_brayton([12])[0]:.4f} (real air)")
    compare("one Brayton point, derived from scratch, against TESPy", one, lambda: tespy_brayton([12]))
    compare(
        "another point in the same process, against TESPy",
        lambda: cycles.named("brayton-losses", r=13, **BRAYTON).value(),
        lambda: tespy_brayton([13]),
    )
    ours = in_new_process(f"import cycles; cycles.named('brayton-losses', r=12, **{BRAYTON}).value()")
    peer = in_new_process("from tespy_plant import tespy_brayton, tespy_rankine; tespy_brayton([12])")
    compare("the same, as whole processes", ours, peer, repeats=3)
    derived = from_scratch(lambda: cycles.named("brayton-losses", **BRAYTON).function()(r=ratios))
    peer = {"peer": lambda: tespy_brayton(ratios[:100]), "ours_units": 1000, "peer_units": 100, "repeats": 3}
    compare("1,000 Brayton points, derived from scratch, against TESPy", derived, **peer)
    function = cycles.named("brayton-losses", **BRAYTON).function()
    function(r=ratios)
    compare(
        "1,000 Brayton points, once derived, against TESPy",
        lambda: function(r=ratios),
        **peer,
    )


def steam_against_tespy():
    pressures = np.linspace(2e6, 18e6, 1000)

    def point():
        cycle = cycles.named("rankine", P_max=15e6, **STEAM)
        return cycle.efficiency, cycle.value()

    swept = from_scratch(lambda: cycles.named("rankine", **STEAM).function()(P_max=pressures))
    assert np.allclose(swept()[:3], tespy_rankine(pressures[:3]))
    print(f"Rankine: ours {point()}, TESPy's {tespy_rankine([15e6])[0]}")
    works = {
        "its formula and value": point,
        "all its JSON": lambda: cycles.derive("rankine", P_max=15e6, **STEAM).to_json(),
    }
    for label, work in works.items():
        pairs = [
            (forget() or 1 / seconds(work), 1 / seconds(lambda: tespy_rankine([15e6]))) for _ in range(7)
        ]
        report_rates(f"one Rankine point from scratch, {label}, against TESPy", *zip(*pairs, strict=True))
    compare(
        "1,000 Rankine points, derived from scratch, against TESPy",
        swept,
        lambda: tespy_rankine(pressures),
        repeats=3,
    )


if __name__ == "__main__":
    cycles.derive("heat-loss")
    derivations()
    sweeps()
    against_tespy()
    steam_against_tespy()
