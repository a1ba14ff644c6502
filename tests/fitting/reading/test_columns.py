"""Choosing columns, their units, and the volume of a cylinder."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pint
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cycles.errors import InputError
from cycles.inputs.dimensions import NAMED
from cycles.inputs.quantities import to_si
from cycles.inputs.units import UNITS, find_unit
from cycles.trace import Trace
from fitting.reading import read
from fitting.reading.headers import DIMENSIONS, parse_header

V, P = np.array([3.0, 2.0, 1.0]), np.array([1.0, 1.5, 3.0])
GAS = {"V (L)": V, "P (bar)": P}
COMMON = (
    "L mL uL in^3 ft^3 hPa kPa mbar bar MPa atm torr mmHg inHg cmH2O psi degC degF ms us min cm mm inch deg"
)
GAUGES = [
    "P (barg)",
    "P (bar) (g)",
    "Gauge pressure (bar)",
    "P [bar(g)]",
    "Relative pressure (bar)",
    "P rel (bar)",
]
GAUGES += ["Überdruck in bar", "p_rel_bar", "P (bar, gauge)", "P (bar rel.)", "Pression relative (bar)"]
GAUGES += ["Overdruk (bar)", "Övertryck (bar)", "ゲージ圧 (bar)", "Nadciśnienie (bar)", "P - Patm (bar)"]
GAUGES += ["Pressure difference (bar)", "Pressure above atmospheric (bar)", "Избыточное давление (бар)"]
ENGINE = {"bore": "80 mm", "stroke": "90 mm", "rod": "150 mm", "compression_ratio": 10}


@pytest.mark.parametrize("text", COMMON.split())
def test_the_common_units_agree_with_pint(text):
    unit = find_unit(text)
    assert 7 * unit.scale + unit.offset == pytest.approx(pint.Quantity(7, text).to_base_units().m, rel=1e-9)


@pytest.mark.parametrize(
    ("text", "dimension", "expected"),
    [
        ("2 Mbar", "pressure", 2e11),
        ("5 mPa", "pressure", 5e-3),
        ("5 MPA", "pressure", 5e6),
        ("2 MBAR", "pressure", 200),
        ("1 psia", "pressure", 0.45359237 * 9.80665 / 0.0254**2),
        *((f"540 {name}", "temperature", 300) for name in ("R", "°R", "degR")),
        ("2 lbm", "mass", 0.90718474),
        ("2 g", "mass", 2e-3),
        ("2 MJ", "energy", 2e6),
        ("2 mJ", "energy", 2e-3),
        ("1 Btu", "energy", 4.1868 * 453.59237 / 1.8),
    ],
)
def test_the_units_of_values(text, dimension, expected):
    assert to_si("x", text, NAMED[dimension][0]) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("quantity", "header", "unit"),
    [
        ("pressure", "P (mPa abs)", "mPa abs"),
        ("pressure", "P (Mbar)", "Mbar"),
        ("pressure", "P_mPa", "mPa"),
        ("pressure", "P / wombats", "wombats"),
        ("pressure", "P (Pa) ×10⁵", "10"),
        ("volume", "V (Nm3)", "Nm3"),
        ("volume", "Volume in NL", "NL"),
        ("volume", "V (L) x 0.001", "0.001"),
        ("volume", "V (cm3)/g", "/g"),
        ("volume", "V (cm3/g)", "cm3/g"),
    ],
)
@pytest.mark.parametrize("is_asked", [False, True])
def test_a_unit_that_is_not_wholly_understood_is_refused_by_name(quantity, header, unit, is_asked):
    other = {"V (L)": V} if quantity == "pressure" else {"P (bar)": P}
    with pytest.raises(InputError, match=f"', .*{unit}.*--{quantity} 1:UNIT"):
        read({header: P} | other, **({quantity: 1} if is_asked else {}))


@pytest.mark.parametrize(
    ("calibration", "expected"),
    [
        ("250*(x - 0.5) kPa", 250e3 * (P - 0.5)),
        ("2.5x+1bar", 2.5e5 * P + 1e5),
        ("4 - x/2 barg", (4 - P / 2) * 1e5 + 101325),
        ("1e-2*x MPa", 1e4 * P),
        ("1e5 Pa", 1e5 * P),
    ],
)
def test_a_sensor_in_volts_takes_its_calibration(calibration, expected):
    trace = read(
        {"V (L)": V, "a (V)": P, "b (V)": V}, pressure=f"a:{calibration}", temperature="b:100*x degC"
    )
    assert trace.has_units
    assert trace.P == pytest.approx(expected)
    assert trace.T == pytest.approx(100 * V + 273.15)


@pytest.mark.parametrize("source", [GAS | {"T (K)": P, "t (s)": P}, Trace(V, P, P, P)])
def test_the_temperature_and_the_time_can_be_left_out(source):
    assert (read(source, temperature="none").T, read(source, time="None").time) == (None, None)
    assert read(source, time="none").T is not None


def test_a_frame_s_dates_and_durations_are_seconds():
    steps = pd.to_timedelta([0, 250, 500], unit="ms")
    for times in (steps, pd.Timestamp("2030-01-01", tz="UTC") + steps):
        assert read(pd.DataFrame(GAS | {"when": times})).time.tolist() == [0, 0.25, 0.5]


def test_what_is_said_of_a_gauge_outlasts_a_unit_that_says_nothing():
    assert read({"V (L)": V, "P (kPag)": P}, pressure="P:bar").P[0] == 201325
    assert read({"V (L)": V, "P rel": P}, pressure="2:bara").P[0] == 1e5


@pytest.mark.parametrize("form", ["Reading ({})", "Reading [{}] Run #1", "Reading ({}) (mean)"])
def test_every_common_unit_is_itself_in_a_header(form):
    assert {text: parse_header(form.format(text)).unit for text in UNITS} == UNITS


def test_ratios_have_no_unit():
    assert not read({"V/V0": V, "P/P_atm": P}, pressure=2).has_units


def test_an_uncommon_unit_goes_to_pint():
    assert read({"V (gallon)": V, "P (dbar)": P}).P[0] == pytest.approx(1e4)


def test_a_small_file_loads_no_heavy_library(tmp_path):
    (tmp_path / "a.csv").write_text("V (mL),P (kPa),T (°C)\n1,2,3\n2,1,3\n3,1,3\n", encoding="utf-8")
    heavy = "{'pint', 'pandas', 'scipy', 'numba', 'python_calamine'}"
    code = f"import sys, fitting; fitting.read('a.csv'); print(sys.modules.keys() & {heavy})"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "set()\n"


@pytest.mark.parametrize(
    "source",
    [(V, P), [list(V), list(P)], np.column_stack([V, P]), pd.DataFrame({"p": P, "v": V}), Trace(V, P)],
)
def test_arrays_and_frames(source):
    trace = read(source)
    assert (trace.V.tolist(), trace.P.tolist()) == (V.tolist(), P.tolist())
    assert trace.has_units == isinstance(source, Trace)


def test_a_trace_survives_its_own_csv(tmp_path):
    trace = Trace(V / 7e3, P * 1e5 / 3, 300 + P / 9, np.arange(3) / 3)
    (tmp_path / "trace.csv").write_text(trace.to_csv())
    assert read(tmp_path / "trace.csv").to_csv() == trace.to_csv()


def test_options_override_headers_and_offsets_are_added():
    trace = read(
        {"Run 1:x": V, "y (bar)": P}, volume="Run 1:x:mL", pressure="2:kPa", V_offset="1 mL", T="20 °C"
    )
    assert (trace.V[0], trace.P[0], trace.T[0]) == pytest.approx((4e-6, 1e3, 293.15))


def test_a_sensor_in_volts_can_be_asked_for_and_has_no_units():
    assert not read({"a (V)": V, "b (V)": P}, volume="a", pressure="b").has_units


@pytest.mark.parametrize("header", GAUGES)
def test_the_atmosphere_is_added_to_a_gauge_pressure_once(header):
    assert read({"V (L)": V, header: P}).P[0] == pytest.approx(201325)
    assert read({"V (L)": V, header: P}, P_offset="1 bar").P[0] == pytest.approx(2e5)


def test_a_bare_t_is_a_time_only_if_it_runs_like_one():
    assert read(GAS | {"t": [5, 6, 7]}).time is not None
    assert read(GAS | {"T": [0, 1, 2]}).T is None
    assert read(GAS | {"T": [300, 310, 320]}).T is not None
    assert read(GAS | {"t": [300, 320, 310]}).T is not None


@pytest.mark.parametrize(
    "others", [{"T1 (K)": P, "T2 (K)": V}, {"Temperature": [20, 21, 22]}, {"T (furlong)": P}], ids=str
)
def test_a_doubtful_temperature_is_left_out_with_a_note(others):
    trace = read(GAS | others)
    assert trace.T is None
    assert "--temperature" in trace.notes[-1]


@pytest.mark.parametrize(
    "times", [47497.5 + np.arange(3) / 86400, [1003, 1015, 1028]], ids=["days", "millis"]
)
def test_a_time_without_a_unit_that_may_not_be_seconds_is_left_out(times):
    trace = read(GAS | {"Time": times})
    assert trace.time is None
    assert "--time 3:UNIT" in trace.notes[-1]
    assert read(GAS | {"Time": times}, time="3:ms").time == pytest.approx(np.divide(times, 1000))


@pytest.mark.parametrize("header", ["T_h", "T_c", "Room temperature (K)", "T_wall (K)"])
def test_the_surroundings_are_not_the_gas(header):
    trace = read(GAS | {header: [300, 301, 300]})
    assert (trace.T, trace.time) == (None, None)


@pytest.mark.parametrize(
    "name", ["Volume change", "Change in volume", "Volumenänderung", "Displaced volume", "Volume difference"]
)
def test_a_change_of_volume_is_not_the_volume(name):
    change = {f"{name} (L)": V - 3, "P (bar)": P}
    with pytest.raises(InputError, match=r"only its change.*--volume 1.*V_offset"):
        read(change)
    assert read(change, volume=1, V_offset="3 L").V == pytest.approx(V / 1e3)
    assert read(change | GAS).V == pytest.approx(V / 1e3)


def test_a_change_of_temperature_or_pressure_is_passed_over():
    trace = read(GAS | {"Temperature rise (K)": P, "Pressure drop (bar)": V})
    assert (trace.T, trace.P[0]) == (None, 1e5)


@pytest.mark.parametrize("unit", ["deg", "°KW", "°CA aTDC"])
def test_slider_crank_against_the_triangle_of_crank_and_rod(unit):
    trace = read({f"Crank angle ({unit})": [0, 90, 180], "P (bar)": P}, **ENGINE)
    pin_heights = np.array([0.195, np.sqrt(0.15**2 - 0.045**2), 0.105])
    assert trace.V == pytest.approx(np.pi * 0.04**2 * (0.205 - pin_heights))


def test_length_and_travel():
    area, place = np.pi * 0.01**2, {"x (cm)": V, "P (bar)": P}
    assert read(place, length="x", bore="2 cm").V == pytest.approx(area * V / 100)
    assert read(place, travel="x", bore="2 cm", stroke="4 cm").V == pytest.approx(area * (4 - V) / 100)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (GAS, {"volume": "W"}, "names no column"),
        (GAS, {"volume": "1", "pressure": "1:bar"}, "two quantities"),
        (GAS, {"volume": "1:bar"}, "not a unit of volume"),
        (GAS, {"V_ofset": 1}, "Did you mean 'V_offset'"),
        (GAS, {"bore": 0.1}, "does not depend on bore"),
        (GAS, {"T": "-5 K"}, "absolute zero"),
        (GAS, {"pressure": "2:x*x bar"}, "straight line"),
        (GAS, {"pressure": "2:0*x bar"}, "straight line"),
        (GAS, {"pressure": "2:2*x"}, "ends with its unit"),
        (GAS, {"pressure": "3-2"}, "run upwards"),
        (GAS, {"volume": "1:Nm3"}, "'Nm3' is not a known unit"),
        ({"V (L)": V, "Pressure gauge (bar)": P}, {}, "P_offset=0"),
        (GAS, {"sheet": 1}, "sheets"),
        (GAS, {"angle": "1:deg", "bore": 0.1}, "needs stroke, rod, compression_ratio"),
        (GAS, {"angle": "1:deg", **ENGINE, "rod": "4 cm"}, "longer than half"),
        (GAS, {"travel": "1:m", "bore": 0.1, "stroke": 0.1}, "outside the stroke"),
        ((V, P), {"angle": 1, **ENGINE}, "angle .* has no unit"),
        ((V, P), {"P_offset": "1 atm"}, "the pressure has none"),
        ((V, P[:2]), {}, "differ in length"),
        ((V, [1, np.nan, 2]), {}, "Sample 1, column 2"),
        ((V, ["1", "x", "2"]), {}, "'x'"),
        (3.5, {}, "Cannot read a trace"),
    ],
)
def test_refusals(source, options, message):
    with pytest.raises(InputError, match=message):
        read(source, **options)


@given(st.text(alphabet="()[]/_, °³VPTtkPamL1") | st.text())
def test_any_header_is_understood_or_passed_over(text):
    assert set(parse_header(text).quantities) <= DIMENSIONS.keys()


@pytest.mark.parametrize(("top", "is_kept"), [(0, True), (360, True), (180, False), (10, False)])
def test_an_angle_beside_the_volume_is_kept_if_it_counts_from_top_dead_centre(top, is_kept):
    degrees = np.arange(0.0, 720, 5)
    V = 300 - 250 * np.cos(np.radians(degrees - top))
    trace = read({"Crank (deg)": degrees, "V (mL)": V, "P (bar)": 550 / V})
    assert trace.V == pytest.approx(V / 1e6)
    assert trace.angle == (pytest.approx(np.radians(degrees)) if is_kept else None)
