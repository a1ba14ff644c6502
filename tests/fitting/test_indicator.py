import numpy as np
import pytest

import fitting
from cycles.errors import InputError
from cycles.trace import Trace
from fitting.reading import read

ENGINE = {"bore": 0.08, "stroke": 0.09, "rod": 0.15, "compression_ratio": 9}
SWEPT = np.pi * 0.04**2 * 0.09


def figures(trace):
    return fitting.fit(trace).indicator


def oval(mean_pressure, has_units=True):
    time = np.arange(0, 3, 0.004)
    turn = 2 * np.pi * 3.7 * time
    return Trace(
        1e-4 + 1e-5 * np.sin(turn), mean_pressure + 2e3 * np.cos(turn), time=time, has_units=has_units
    )


def four_stroke(first_angle, cycles):
    """Polytropes of 1.3 and 1.25 between isobaric gas exchange; the angle wraps as an encoder's does."""
    angle = (np.arange(first_angle, first_angle + 720 * cycles, 0.5) + 360) % 720 - 360
    V = read({"angle (deg)": angle, "P": angle}, **ENGINE).V
    squeeze = V.max() / V
    strokes = [angle < -180, angle < 0, angle < 180]
    P = np.select(strokes, [0.8e5, 0.8e5 * squeeze**1.3, 3e5 * squeeze**1.25], 1.1e5)
    return read({"angle (deg)": angle, "P (Pa)": P}, **ENGINE)


def test_an_oval_has_the_area_of_its_ellipse():
    found = figures(oval(1e5))
    area = np.pi * 1e-5 * 2e3
    assert (found.loops, found.four_stroke) == (11, None)
    assert (found.work, found.frequency, found.power) == pytest.approx((area, 3.7, 3.7 * area), rel=1e-3)


def test_a_denser_noisy_record_gives_a_better_work():
    turn = np.linspace(0, 2 * np.pi, 100_000)
    noise = 0.02 * np.random.default_rng(0).standard_normal((2, len(turn)))
    found = figures(Trace(3 + np.sin(turn) + noise[0], 3 + np.cos(turn) + noise[1]))
    assert found.work == pytest.approx(np.pi, rel=1e-3)


def test_a_gauge_pressure_gives_the_same_work_and_a_note():
    found = figures(oval(0))
    assert found.work == pytest.approx(figures(oval(1e5)).work, rel=1e-4)
    assert any("gauge" in note for note in fitting.fit(oval(0)).notes)


def test_work_without_units_is_not_called_joules():
    found = figures(oval(1e5, has_units=False))
    assert (found.to_json()["work_unit"], found.power) == (None, None)
    assert all(block.unit not in ("J", "W") for block in found.blocks())


@pytest.mark.parametrize("first_angle", [-360, -180, -100, 30, 180, 300])
@pytest.mark.parametrize("cycles", [1, 3])
def test_a_four_stroke_against_its_formulas(first_angle, cycles):
    found, largest = figures(four_stroke(first_angle, cycles)), SWEPT * 9 / 8
    gross = largest * (3e5 * (9**0.25 - 1) / 0.25 - 0.8e5 * (9**0.3 - 1) / 0.3)
    engine = found.four_stroke
    assert found.loops == cycles
    assert (engine.gross_work, engine.pumping_work) == pytest.approx((gross, -0.3e5 * SWEPT), rel=1e-3)
    assert engine.mean_effective_pressure == pytest.approx(found.work / SWEPT, rel=1e-4)
    assert [n.value for n in engine.exponents.values()] == pytest.approx([1.3, 1.25])


def test_a_four_stroke_without_an_angle_or_with_gauge_pressure():
    trace = four_stroke(-360, 2)
    assert figures(Trace(trace.V, trace.P)).four_stroke.exponents["expansion"].value == pytest.approx(1.25)
    assert figures(Trace(trace.V, trace.P - 1e5)).four_stroke.exponents == {}


def test_measured_stirling_engine(measured):
    options = {"volume": "Vmeas:cm3", "pressure": "Pmeas:kPa", "V_offset": "124.02cm3", "P_offset": "1atm"}
    found = figures(read(measured / "stirling_ltd_arduino.csv", **options))
    assert found.loops in (27, 28, 29)
    assert found.frequency == pytest.approx(2.454, abs=0.003)
    # Trapezoids give 1.397 mJ, and with 34 samples a loop they miss 0.57 % of an oval.
    assert (found.work, found.spread) == pytest.approx((1.397e-3 * 1.0057, 1.4e-5), abs=3e-6)


def test_measured_diesel_engine(measured):
    sizes = {"bore": "104mm", "stroke": "85mm", "rod": "136.5mm", "compression_ratio": 21.5}
    engine = figures(
        read(measured / "diesel_crank_angle_avg.txt", angle=1, pressure="2:bar", **sizes)
    ).four_stroke
    found = (
        engine.net_work,
        engine.gross_work,
        engine.mean_effective_pressure,
        engine.exponents["expansion"].value,
    )
    assert found == pytest.approx((251.7, 249.4, 3.486e5, 1.265), rel=4e-4)
    assert 1.13 < engine.exponents["compression"].value < 1.19


def test_measured_rapid_compression(measured):
    sizes = {"bore": "50mm", "stroke": 0.3, "V_offset": "25.58cm3"}
    found = figures(read(measured / "rcm_position_pressure.csv", travel="2:m", pressure="3:Pa", **sizes))
    assert (found.loops, found.work) == pytest.approx((0, -364), abs=1 - 1e-9)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("stirling_scope_volts.csv", "No volume.*--volume"),
        ("boyle_syringe_3runs.csv", r"Pression 1.*Pression moyenne \(hPa\)'\. Choose"),
    ],
)
def test_measured_files_that_need_a_column_named(measured, name, message):
    with pytest.raises(InputError, match=message):
        read(measured / name)


@pytest.mark.parametrize(("samples", "sign"), [(40, -1), (200, -1), (2000, 1), (20_000, 1)])
def test_an_open_path_does_work_from_its_first_volume_to_its_last(samples, sign):
    V = np.linspace(1e-3, 3e-3, samples)
    P = sign * (1e5 + 3e7 * V) * np.random.default_rng(1).normal(1, 0.002, samples)
    assert fitting.fit((V, P)).work == pytest.approx(sign * 320, rel=0.008 / samples**0.5)


@pytest.mark.parametrize(("samples", "is_told"), [(8, True), (40, False)])
def test_a_loop_too_sparse_to_show_its_corners_says_so(samples, is_told):
    angle = np.linspace(0, 2 * np.pi, samples + 1)
    fit = fitting.fit((2e-3 + 5e-4 * np.cos(angle), 1e5 + 2e4 * np.cos(angle + 2.4)))
    assert (fit.loops, "may not tell its legs" in " ".join(fit.notes)) == (1, is_told)
