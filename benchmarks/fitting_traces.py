"""Traces with known answers, for testing the fitter. Nothing here uses the product.

A machine gives V, P and T at any phase of its loop. A clock samples it, and a sensor reads the samples.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

R, AMOUNT = 8.31446261815324, 0.04
GASES = {"air": 7 / 5, "monatomic": 5 / 3}
SENSORS = ("exact", "rounded", "white", "filtered", "coarse", "dropouts")
RECORDS = ("one loop", "loops", "rests", "part", "stacked")
FAULTS = ("too hot", "leak", "lag", "wrong n")


@dataclass(frozen=True)
class Machine:
    """`at` maps phases, in loops, to the rows V, P and perhaps T. `legs` is None where none are promised."""

    at: Callable
    gas: str
    legs: list | None = None
    efficiency: float | None = None
    T_range: tuple | None = None
    steps: int | None = None  # Samples a loop, where the machine itself sets them.


def _with_T(V, P):
    return np.array([V, P, P * V / (AMOUNT * R)])


def _polygon(gas, legs, corners, place):
    """Polytropes between `corners`. `place` maps a phase to a leg's number and the share that is done."""
    V, P = np.array([*corners, corners[0]]).T
    growth = np.diff(np.log(P * V))
    is_level = abs(growth) < 1e-12
    works = np.diff(np.log(V)) * np.where(is_level, (P * V)[1:], np.diff(P * V) / (growth + is_level))
    heats, T = works + np.diff(P * V) / (GASES[gas] - 1), _with_T(V, P)[2]

    def at(phases):
        leg, share = place(phases % 1)
        return _with_T(*(x[leg] * (x[leg + 1] / x[leg]) ** share for x in (V, P)))

    return Machine(at, gas, legs, works.sum() / heats[heats > 0].sum(), (T.min(), T.max()))


def textbook(random):
    """One of eight cycles, with its own time on each leg, and an even or an eased pace."""
    gas = str(random.choice(list(GASES)))
    g, r, x, y = GASES[gas], random.uniform(4, 9), random.uniform(1.7, 3), random.uniform(1.6, 2.2)
    S, T, V, P = "adiabatic", "isothermal", "isochoric", "isobaric"
    s = y ** (1 / (g - 1))
    cycles = [
        ([S, V, S, V], [(1, 1), (1 / r, r**g), (1 / r, x * r**g), (1, x)]),
        ([S, P, S, V], [(1, 1), (1 / r, r**g), (y / r, r**g), (1, y**g)]),
        ([S, P, S, P], [(1, 1), (1 / x, x**g), (y / x, x**g), (y, 1)]),
        ([T, V, T, V], [(1, 1), (1 / x, x), (1 / x, x * y), (1, y)]),
        ([T, P, T, P], [(1, 1), (1 / x, x), (y / x, x), (y, 1)]),
        ([T, S, T, S], [(1, 1), (1 / x, x), (1 / x / s, x * s**g), (1 / s, s**g)]),
        ([S, V, S, P], [(1, 1), (1 / r, r**g), (1 / r, x * r**g), (x ** (1 / g), 1)]),
        ([V, S, P], [(1, 1), (1, x), (x ** (1 / g), 1)]),
    ]
    legs, corners = cycles[random.integers(len(cycles))]
    times = np.append(0, np.cumsum(random.uniform(1, 2, len(legs))))
    easing = random.choice([0, 0.5, 1])

    def place(phases):
        leg, share = np.divmod(np.interp(phases, times / times[-1], range(len(times))), 1)
        return leg.astype(int) % len(legs), share + easing * ((1 - np.cos(np.pi * share)) / 2 - share)

    return _polygon(gas, legs, np.array(corners) * [1e-3, 1e5], place)


def smooth(random):
    """A Stirling engine whose volume and temperature are sine waves."""
    gas = str(random.choice(list(GASES)))
    swing, heating, lead = random.uniform(0.15, 0.4), random.uniform(0.1, 0.25), random.uniform(1, 2)

    def at(phases):
        V = 1e-3 * (1 + swing * np.sin(2 * np.pi * phases))
        T = 400 * (1 + heating * np.sin(2 * np.pi * phases + lead))
        return np.array([V, AMOUNT * R * T / V, T])

    V, P, T = at(np.linspace(0, 1, 20_001))
    works = (P[1:] + P[:-1]) / 2 * np.diff(V)
    heats = works + np.diff(P * V) / (GASES[gas] - 1)
    return Machine(at, gas, ["harmonic"], works.sum() / heats[heats > 0].sum(), (T.min(), T.max()))


def compressor(random):
    """A card of V and P from a crank, with valves that open at the two line pressures."""
    clearance, ratio = random.uniform(0.08, 0.12), random.uniform(2.5, 4)
    exponent, name = (
        (1.4, "adiabatic") if random.random() < 0.5 else (random.uniform(1.15, 1.25), "polytropic")
    )

    def at(phases):
        V = clearance + (1 - clearance) * (1 - np.cos(2 * np.pi * phases)) / 2
        P = np.where(phases % 1 < 0.5, ratio * (clearance / V) ** exponent, V**-exponent)
        return np.array([1e-3 * V, 1e5 * P.clip(1, ratio)])

    squeeze = ratio ** (1 / exponent)
    corners = np.array([(clearance, ratio), (clearance * squeeze, 1), (1, 1), (1 / squeeze, ratio)])
    return replace(_polygon("air", [name, "isobaric"] * 2, corners, None), at=at, T_range=None)


def four_stroke(random):
    """V and P of an engine with gradual combustion and blowdown."""
    ratio, rise, intake = random.uniform(8, 16), random.uniform(2.5, 3.5), random.uniform(0.6, 0.9)

    def at(phases):
        angle = phases % 1 * 720 - 360
        V = 1 / ratio + (1 - 1 / ratio) * (1 - np.cos(np.radians(angle))) / 2
        burnt = 1 - np.exp(-5 * (np.maximum(angle + 15, 0) / 50) ** 3)
        shut = intake * np.where(angle < -180, 1, V**-1.3 * (1 + (rise - 1) * burnt))
        vented = np.where(angle < 0, 1 - _eased((angle + 360) / 40), _eased((angle - 140) / 60))
        return np.array([5e-4 * V, 1e5 * (shut + (1.1 - shut) * vented)])

    return Machine(at, "air")


def _eased(shares):
    return (1 - np.cos(np.pi * shares.clip(0, 1))) / 2


def agent(random):
    """A log of one sample a step. Touching a reservoir changes T at once, so that steps hide isochores."""
    count = int(random.integers(16, 100))
    V, gamma, T_c, T_h = np.linspace(1e-3, 2e-4, count + 1), 5 / 3, 300, random.uniform(450, 600)
    insulated = random.random() < 0.7
    first = np.flatnonzero(T_c * (V / V[-1]) ** (gamma - 1) < T_h)[0] if insulated else count
    last = np.flatnonzero(T_h * (V / V[0]) ** (gamma - 1) > T_c)[-1] if insulated else 0
    going = T_c * np.maximum(V[first] / V, 1) ** (gamma - 1)
    coming = T_h * np.minimum(V[last] / V, 1) ** (gamma - 1)
    states = [
        (V[0], T_c),
        (V[first], T_c),
        (V[-1], going[-1]),
        (V[-1], T_h),
        (V[last], T_h),
        (V[0], coming[0]),
    ]
    corners = [(v, AMOUNT * R * T / v) for v, T in states]
    V, T = np.concatenate([V[1:], V[-2::-1]]), np.concatenate([going[1:], coming[-2::-1]])
    log = np.array([V, AMOUNT * R * T / V, T])
    machine = _polygon("monatomic", None, corners, None)
    return replace(
        machine, at=lambda phases: log[:, np.rint(phases * len(V)).astype(int) % len(V)], steps=len(V)
    )


MACHINES = {each.__name__: each for each in (textbook, smooth, compressor, four_stroke, agent)}


def sensor(kind, random):
    """A function that reads true rows, and its noise as a share of the value."""
    level = 10 ** random.uniform(-3, -2)
    if kind == "exact":
        return lambda rows: rows, 1e-5
    if kind == "rounded":
        digits = int(random.integers(4, 7))
        return np.vectorize(lambda x: float(f"{x:.{digits}g}")), 10.0 ** (1 - digits) / 12**0.5
    if kind == "coarse":
        levels = 2 ** int(random.integers(10, 13))

        def converted(rows):
            step = random.uniform(1.05, 1.5) * rows.max(axis=1, keepdims=True) / levels
            return np.round(rows / step) * step

        return converted, None
    width = int(random.integers(3, 10))
    averaged, decaying = np.ones(width), (1 - 2 / (width + 1)) ** np.arange(5 * width)
    weights = [averaged, decaying][random.integers(2)] if kind == "filtered" else np.ones(1)

    def noisy(rows):
        white = random.standard_normal((len(rows), rows.shape[1] + len(weights) - 1))
        noise = np.array([np.convolve(each, weights / np.linalg.norm(weights), "valid") for each in white])
        read = rows * (1 + level * noise)
        for first in np.arange(10, rows.shape[1] - 10, 70) if kind == "dropouts" else ():
            lost = slice(first, first + int(random.integers(1, 4)))
            column = random.integers(len(rows))
            read[column, lost] = random.choice([0, read[column, first - 1], 3 * rows[column].max()])
        return read

    return noisy, level


@dataclass(frozen=True)
class Case:
    """`columns` are keywords for a trace, and `settings` those for validating it."""

    machine: Machine
    columns: dict
    settings: dict
    loops: int
    per_loop: float
    noise: float


def _phases(record, per_loop, is_stepped, random):
    """The phases of the samples, their times, and the number of whole loops."""

    def run(loops):
        start = random.integers(per_loop) if is_stepped else random.uniform(0, per_loop)
        return (start + np.arange(int(np.ceil(loops * per_loop)))) / per_loop

    wholes = {"one loop": [1], "part": [0], "stacked": random.integers(1, 3, 2)}.get(record)
    wholes = [random.integers(1, 5)] if wholes is None else wholes
    parts = (0, 0) if record == "one loop" else (0.6, 0.88) if record == "part" else (0.1, 0.85)
    runs = [run(whole + random.uniform(*parts)) for whole in wholes]
    if record == "rests":
        repeats = np.ones(len(runs[0]), int)
        repeats[[0, random.integers(len(repeats)), -1]] = random.integers(1, 3 * per_loop, 3)
        runs = [np.repeat(runs[0], repeats)]
    time = np.concatenate([np.arange(len(each)) for each in runs]) / per_loop
    return np.concatenate(runs), time, int(sum(wholes))


def case(seed, machine="textbook", reading="white", record="loops", fault=None, per_loop=None):
    """A seeded trace of 30 to 1,000 samples a loop. A `fault` is ten times the noise."""
    random = np.random.default_rng(seed)
    made = MACHINES[machine](random)
    fewest = 90 if machine == "four_stroke" else 30
    per_loop = made.steps or per_loop or fewest * (1000 / fewest) ** random.random()
    phases, time, loops = _phases(record, per_loop, bool(made.steps), random)
    read, noise = sensor(reading, random)
    rows, settings = made.at(phases), {"gas": made.gas}
    if noise is None:  # A converter's noise is a share of its full scale.
        noise = np.sqrt(np.mean((read(rows) / rows - 1) ** 2, axis=1)).max()
    if made.T_range:
        settings |= dict(zip(("T_c", "T_h"), made.T_range, strict=True))
    if fault == "too hot":
        settings["T_h"] /= 1 + 10 * noise
    elif fault == "wrong n":
        settings["n"] = AMOUNT * (1 + 10 * noise * random.choice([-1, 1]))
    elif fault == "leak":
        rows[1] *= 1 - 10 * noise * np.linspace(0, 1, len(phases))
    elif fault == "lag":
        rate = np.sqrt(np.mean(np.log(made.at(phases - 1e-6)[1] / rows[1]) ** 2)) / 1e-6
        rows[1] = made.at(phases - 10 * noise / rate)[1]
    columns = dict(zip("VPT", read(rows), strict=False))
    if not fault and random.random() < 0.3:
        columns.pop("T", None)
    if record == "stacked" or random.random() < 0.5:
        columns["time"] = time
    return Case(made, columns, settings, loops, per_loop, noise)
