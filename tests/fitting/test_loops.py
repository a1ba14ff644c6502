import numpy as np
import pytest

import fitting
from cycles.trace import Trace
from fitting.signal import loops as finding
from fitting.signal.record import clean

# Corners as (V, P), joined by polytropes.
SHAPES = {
    "otto": [(8, 1), (1, 8**1.4), (1, 3 * 8**1.4), (8, 3)],
    "rectangle": [(1, 1), (1, 2), (2, 2), (2, 1)],
    "thin carnot": [(1, 1), (0.85, 1 / 0.85), (0.395, 4.22), (0.465, 3.587)],
    "triangle, reversed": [(1, 1), (2, 1), (1, 2)],
    "four-stroke": [(8, 0.9), (1, 17), (1, 50), (8, 2.7), (8, 1.1), (1, 1.1), (1, 0.9)],
}


def record(shape, loops, start=0.0, samples=200, noise=0.0, seed=0):
    """`loops` laps from the share `start` of a lap, with `samples` in each."""
    corners = np.log([*SHAPES[shape], SHAPES[shape][0]])
    laps = (start + np.arange(round(loops * samples) + 1) / samples) % 1
    V, P = (np.exp(np.interp(laps, np.linspace(0, 1, len(corners)), column)) for column in corners.T)
    scatter = 1 + noise * np.random.default_rng(seed).standard_normal((2, len(V)))
    return Trace(V * scatter[0], P * scatter[1])


def find_loops(trace):
    cleaned = clean(trace)
    with np.errstate(all="ignore"):
        return tuple(finding.find_loops(cleaned, cleaned.noise))


def joined(*traces):
    return Trace(*(np.concatenate([getattr(trace, name) for trace in traces]) for name in "VP"))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("noise", [0, 0.003])
@pytest.mark.parametrize("loops", [0.4, 0.6, 1, 1.6, 2, 5.3])
def test_whole_loops_are_counted_from_any_start(shape, noise, loops):
    if shape == "four-stroke" and loops < 1:
        loops /= 2  # Compression and expansion alone would make a loop.
    for seed, start in enumerate(np.arange(0, 1, 1 / 8)):
        found = find_loops(record(shape, loops, start, 211.3 if seed % 2 else 224, noise, seed))
        assert len(found) == int(loops), f"from {start}"
        assert [len(loop) for loop in found] == pytest.approx([218] * len(found), abs=9 + 2000 * noise)


@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize("closed", [True, False])
def test_corners_alone_make_loops(repeats, closed):
    V, P = np.array(SHAPES["otto"] * repeats + SHAPES["otto"][:closed]).T
    assert len(find_loops(Trace(V, P))) == repeats


@pytest.mark.parametrize("lead_in", [(9, 0.5), (60, 0.1), (0.2, 100)])
@pytest.mark.parametrize("loops", [1, 4])
def test_a_lead_in_is_no_part_of_a_loop(lead_in, loops):
    steady = record("otto", loops, start=0.1)
    lead = Trace(*np.geomspace(lead_in, (steady.V[0], steady.P[0]), 40, endpoint=False).T)
    found = find_loops(joined(lead, steady))
    assert [loop.start for loop in found] == [40 + 200 * lap for lap in range(loops)]


@pytest.mark.parametrize("noise", [0, 0.003])
def test_a_tangled_loop_is_one_loop(monkeypatch, noise):
    corners = [(5, 9), (9, 4), (8, 4.5), (9, 3.8), (6, 6), (8, 3), (5.2, 8), (5.1, 9.2), (5.3, 8.3)]
    monkeypatch.setitem(SHAPES, "tangle", corners)
    trace = record("tangle", 1, samples=180, noise=noise)
    assert [len(loop) for loop in find_loops(trace)] == pytest.approx([181], abs=1000 * noise)
    assert fitting.fit(trace).indicator.four_stroke is None


def test_stray_rows_change_neither_the_loops_nor_the_work():
    sound = record("rectangle", 3, noise=0.001)
    dirty = joined(Trace([0, 0], [0, 0]), sound, Trace([999], [999]))
    dirty.P[300] = 0
    figures = fitting.fit(dirty)
    assert (figures.loops, figures.work) == pytest.approx((3, 1), rel=2e-3)
    assert "0, 1, 300, 603" in figures.notes[0]


def test_a_leg_taken_in_one_step_is_no_stray():
    V = np.concatenate([np.linspace(8, 1, 30), np.linspace(1, 8, 30), [8]])
    P = np.concatenate([(8 / V[:30]) ** 1.4, 3 * (8 / V[30:60]) ** 1.4, [1]])
    assert len(clean(Trace(V, P))) == 61
    assert find_loops(Trace(V, P)) == (range(61),)


@pytest.mark.parametrize("samples", [30, 300, 3000])
def test_noise_makes_no_loops(samples):
    for seed in range(10):
        jitter, other = 1 + 0.003 * np.random.default_rng(seed).standard_normal((2, samples))
        ramp = np.linspace(1, 2, samples)
        for V, P in [(jitter, ramp * other), (ramp * jitter, other), (ramp * jitter, other / ramp)]:
            assert find_loops(Trace(V, P)) == ()


def test_a_loop_that_drifts_still_counts():
    steady = record("rectangle", 10.2)
    assert len(find_loops(Trace(steady.V, steady.P + np.linspace(0, 0.5, len(steady))))) == 10


def on_a_clock(*parts, pause=0):
    """The parts one after another, at 1,000 samples a second, with a `pause` in seconds between them."""
    V, P = (np.concatenate([getattr(each, name) for each in parts]) for name in "VP")
    waits = np.repeat(pause * np.arange(len(parts)), [len(each) for each in parts])
    return Trace(V, P, time=np.arange(len(V)) / 1e3 + waits)


def test_no_loop_spans_a_pause_after_which_the_path_is_elsewhere():
    # The piston is found nearly where it stopped, but on the other side of the loop.
    first, second = record("otto", 1.125), record("otto", 1.8, start=0.63)
    found = fitting.fit(on_a_clock(first, second, pause=7))
    assert (found.loops, found.work) == (2, pytest.approx(fitting.fit(first).work))
    same = record("otto", 1.9, start=0.13)
    assert fitting.fit(on_a_clock(first, same, pause=7)).loops == 3


@pytest.mark.parametrize("noise", [0, 0.002])
@pytest.mark.parametrize(("laps", "rest"), [(1.8, 300), (2.1, 20), (1.0, 150)])
def test_rests_change_neither_the_count_nor_the_frequency(laps, rest, noise):
    moving = record("otto", laps, start=0.02, samples=100)
    scatter = 1 + noise * np.random.default_rng(1).standard_normal((2, len(moving) + 2 * rest))
    V, P = np.pad([moving.V, moving.P], [(0, 0), (rest, rest)], "edge") * scatter
    found = fitting.fit(on_a_clock(Trace(V, P)))
    assert (found.loops, found.indicator.frequency) == (int(laps), pytest.approx(10, rel=0.015))


def test_a_part_whose_ends_lie_across_a_thin_loop_is_no_loop():
    turns = 2 * np.pi * np.arange(45) / 44 + 0.55
    V, P = 3 + np.cos(turns), 3 - np.cos(turns + 0.12)
    assert [len(find_loops(Trace(V[:count], P[:count]))) for count in (37, 44, 45)] == [0, 1, 1]


def test_a_rest_is_seen_before_a_machine_that_starts_slowly():
    turns = 2 * np.pi * np.clip(np.arange(-50, 520) / 400, 0, None)
    turns = turns - np.sin(turns) / 2
    found = fitting.fit(on_a_clock(Trace(3 + np.cos(turns), 3 - np.sin(turns))))
    assert (found.loops, found.indicator.frequency) == (1, pytest.approx(2.5, rel=0.005))


def crank(turns):
    """A compressor's card, whose piston is slow at the dead centres."""
    V = 0.1 + 0.9 * (1 - np.cos(2 * np.pi * turns)) / 2
    return Trace(V, np.where(turns % 1 < 0.5, 3 * (0.1 / V) ** 1.4, V**-1.4).clip(1, 3))


def test_a_few_sparse_samples_missing_at_a_dead_centre_make_a_part():
    for start in np.linspace(0.57, 0.6, 7):
        turns = start + np.arange(40) / 40
        assert [len(find_loops(crank(turns[:count]))) for count in (34, 35, 40)] == [0, 0, 1]


def test_a_part_of_a_four_stroke_that_passes_near_its_start_is_no_loop():
    for start in (0.015, 0.019):  # Compression begins just above the pressure of the exhaust.
        assert find_loops(record("four-stroke", 0.85, start, samples=140)) == ()


def test_a_very_noisy_loop_counts_though_it_begins_beside_a_corner():
    for seed, start in enumerate(np.linspace(-0.04, 0.04, 20)):
        assert len(find_loops(record("triangle, reversed", 1, start, 600, 0.03, seed))) == 1
        assert not find_loops(record("triangle, reversed", 0.85, start, 600, 0.03, seed))


def test_the_temperature_shows_that_a_noisy_thin_oval_is_only_a_part():
    turns = 2 * np.pi * (0.05 + np.arange(180) / 200)
    V, T = 1 + 0.12 * np.cos(turns), 1 + 0.06 * np.sin(turns)
    for seed in range(10):
        scatter = 1 + 0.007 * np.random.default_rng(seed).standard_normal((3, 180))
        assert not find_loops(Trace(*(np.array([V, T / V, T]) * scatter)))


@pytest.mark.parametrize("noise", [0, 0.002])
def test_a_negative_pressure_is_cleaned_and_has_loops_and_work(noise):
    pulled = record("rectangle", 3.2, noise=noise)
    P = -pulled.P
    P[300:307] = 0
    found = fitting.fit(Trace(pulled.V, P))
    assert (found.loops, found.work) == pytest.approx((3, -1), rel=3e-3)
    assert "300, 301" in found.notes[0]
