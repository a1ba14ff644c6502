"""One small table, saved in the ways that people save it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from cycles.errors import InputError
from fitting.reading import grid, lines, read, sources

V = [1250.5, 1100.25, 950.0, 800.5]
P = [101.325, 121.5, 1149.25, 1189.75]
HEADER = "Volume (mL),Pressure (kPa)\n"
ROWS = "1250.5,101.325\n1100.25,121.5\n950,1149.25\n800.5,1189.75\n"
PLAIN = HEADER + ROWS
CONTINENTAL = PLAIN.replace(",", ";").replace(".", ",")


def with_column(cell, header):
    return header + "\n" + "".join(f"{cell},{row}\n" for row in ROWS.split())


def worded(form):
    return "".join(form.format(*row) + "\n" for row in zip(V, P, strict=True))


SAME_TABLE = {
    "labelled readings": "Sensor ready\n" + worded("V = {} mL, P = {} kPa"),
    "labelled readings between spaces": worded("Gas volume: {} mL  Pressure: {} kPa"),
    "labels with units": worded("V_mL:{},P_kPa:{}"),
    "each line in quotes": "".join(f'"{line}"\n' for line in PLAIN.splitlines()),
    "across the page": f"Boyle\nV (mL),{str(V)[1:-1]}\nP (kPa),{str(P)[1:-1]}\n",
    "fortran exponents": HEADER + worded("{:.8E},{:.8E}").replace("E", "D"),
    "units among the details": "Y_Unit_Label,mL,kPa\nX_Dimension,Time,Time\nX0,0,0\nDelta_X,1,1\nEnd\n"
    + with_column("", "X_Value,Volume,Pressure"),
    "summary labelled on the right": PLAIN + "1025.3,640.4,Average\n",
    "results below": PLAIN + "\nResults\nCycle,Work (J),Power (W)\n1,0.47,2\n2,0.48,2\n",
    "byte-order mark": "\ufeff" + PLAIN,
    "windows line ends": PLAIN.replace("\n", "\r\n"),
    "old mac line ends": PLAIN.replace("\n", "\r"),
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", " | "),
    "spaces": PLAIN.replace(",", "   "),
    "one space": PLAIN.replace(",", " "),
    "spaces, comment header": "# volume (mL), pressure (kPa)\n" + ROWS.replace(",", " "),
    "spaces, decimal commas": CONTINENTAL.replace(";", "  "),
    "space after comma": PLAIN.replace(",", ", "),
    "spaces around comma": PLAIN.replace(",", " , "),
    "trailing separators": PLAIN.replace("\n", ",,\n") + ",,,\n",
    "trailing separators in rows only": HEADER + ROWS.replace("\n", ",\n"),
    "empty rows": "\n" + PLAIN.replace("\n", "\n\n"),
    "quotes": "".join('"' + row.replace(",", '","') + '"\n' for row in PLAIN.splitlines()),
    "decimal commas": CONTINENTAL,
    "quoted decimal commas": "".join(
        '"' + row.replace(";", '","') + '"\n' for row in CONTINENTAL.splitlines()
    ),
    "thousands points": CONTINENTAL.replace("1250", "1.250").replace("1149", "1.149"),
    "thousands spaces": CONTINENTAL.replace("1250", "1\u00a0250").replace("1149", "1 149"),
    "thousands commas": PLAIN.replace("1250.5", '"1,250.5"'),
    "upper case": PLAIN.upper(),
    "lower case": PLAIN.lower(),
    "title": "Pressure against volume\n\n" + PLAIN,
    "title with a comma": "Pressure test, room 12\n" + PLAIN,
    "details above": "sep=,\nRate,1000\nStart,12,30\n" + PLAIN,
    "numbered columns": "1,2\n" + PLAIN,
    "comment as header": "# " + PLAIN,
    "units below": "Volume,Pressure\nmL,kPa\n" + ROWS,
    "units below in brackets": "V,P\n[cm³],[kPa]\n" + ROWS,
    "units above": "mL,kPa\nVolume,Pressure\n" + ROWS,
    "units alone": "mL,kPa\n" + ROWS,
    "header over two lines": "Syringe,Absolute\nVolume (mL),Pressure (kPa)\n" + ROWS,
    "name above its rest": "Volume,Absolute\n(mL),Pressure (kPa)\n" + ROWS,
    "line break in a cell": '"Volume\n(mL)","Pressure\n(kPa)"\n' + ROWS,
    "units after a slash": "V / cm^3,p / kPa\n" + ROWS,
    "units after a comma": "V, mL;P, kPa\n" + ROWS.replace(",", ";"),
    "units after an underscore": "vol_ml,pressure_kPa\n" + ROWS,
    "units in words": "Volumen in ml,Druck in kPa\n" + ROWS,
    "powers of ten": "V / 10⁻⁶ m³,P (x1000 Pa)\n" + ROWS,
    "tolerances": "V (±0.5 mL),Pressure (kPa) ± 2\n" + ROWS,
    "spaces in names": "Gas volume (mL) Absolute pressure (kPa)\n" + ROWS.replace(",", " "),
    "units in cells": "V,P\n" + ROWS.replace(",", " mL,").replace("\n", " kPa\n"),
    "logger names": "Volume (mL) Run #1;Absolute Pressure (kPa) Run #1\n" + CONTINENTAL.split("\n", 1)[1],
    "footer": PLAIN + "\nEnd of data\n",
    "summary": PLAIN + "Mean,640.4\n",
    "labelled summary": with_column("A", "Point," + HEADER.strip()) + "Average,1025.3,640.4\n",
    "clock column": with_column("2024-03-01 12:00:05", "Time," + HEADER.strip()),
    "uncertainty column": with_column(2, "ΔP (kPa)," + HEADER.strip()),
    "room pressure": with_column(101, "Atmospheric pressure (kPa)," + HEADER.strip()),
    "derived column": with_column(0.001, "1/V (1/mL)," + HEADER.strip()),
    "comment among rows": PLAIN.replace("950", "# paused\n950"),
    "repeated header": PLAIN.replace("950", HEADER + "950"),
    "title that names both": "Pressure, volume and all that\nV,P\nmL,kPa\n" + ROWS,
    "title about something relative": "Bench 4,Relative humidity 40 %\n" + PLAIN,
    "long names, short names, units": "Latest\nVolume,Pressure\nV,Pres\nmL,kPa\n\n" + ROWS,
    "units in words above": "(in mL),(in kPa)\nVolume,Pressure\n" + ROWS,
    "notes with commas and units": with_column('"at 20 °C, 3 bar and 5 s"', "Notes," + HEADER.strip()),
    "notes with other separators": with_column('"1;2;3|4|5|6"', "Notes," + HEADER.strip()),
    "notes without quotes": with_column("at 20 g and 3 s later", "Notes," + HEADER.strip()),
    "notes of two lines": with_column('"a ""b"",\n1,2"', "Notes," + HEADER.strip()),
    "zeros at the end": PLAIN + "\0" * 400,
    "a rule under the names": "V,P\nmL,kPa\n---,---\n" + ROWS,
    "sections": f"[Header]\nRate=10\n[Data]\n{PLAIN}[End]\n",
    "titled summary": with_column("A", "Point," + HEADER.strip()) + "\nStatistics\nMean,1025.3,640.4\n",
    "an inch mark": 'A 5" syringe\n' + PLAIN,
}

REFUSALS = {
    "readings in another order": (
        worded("V_mL:{},P_kPa:{}").replace("V_mL:950.0,P", "P_mL:950.0,V"),
        "Row 3|runs",
    ),
    "text cell": (PLAIN.replace("121.5", "high"), "Row 3, column 2 .*'high' is not a number"),
    "text in the first row": (PLAIN.replace("1250.5", "full"), "Row 2, column 1 .*'full'"),
    "error in the first column": (PLAIN.replace("950", "#DIV/0!"), "Row 4, column 1"),
    "empty cell": (PLAIN.replace("121.5", ""), "Row 3, column 2 .*empty"),
    "overflow": (PLAIN.replace("121.5", "1e999"), "Row 3, column 2"),
    "other unit in a cell": (PLAIN.replace("121.5", "1.2 bar"), "Row 3.*not in the column's unit"),
    "mixed marks": (CONTINENTAL.replace("121,5", "121.5"), "Row 3.*decimal mark"),
    "shifted row": (PLAIN.replace("950", "9,50"), "Row 4 has 3 cells"),
    "commas for both": (PLAIN.replace(".", ","), "semicolons"),
    "mark may group": ("V (mL);P (hPa)\n15;1.003\n20;792\n25;640\n", "'1.003'.*thousands"),
    "comma may group": ("V (mL)\tP (Pa)\n15\t101,325\n20\t79,200\n25\t64,010\n", "'101,325'.*thousands"),
    "points among commas": ("V (mL);P (bar)\n60,5;1.013\n50;1.215\n40;1.519\n", "'1.013'.*thousands"),
    "factor on the name": ("V x 10^6 (m3),P (kPa)\n" + ROWS, "factor.*--volume 1:UNIT"),
    "factor after the unit": ("V (m3) x1e-6,P (kPa)\n" + ROWS, "factor x1e-6.*--volume 1:UNIT"),
    "factor in a row of its own": ("Volume,Pressure\nm3,kPa\nx1e-6,\n" + ROWS, "factor x1e-6"),
    "a legend is no header": (
        "# Data : Pressure [Pa]\n# Column 2: Cylinder A\n" + ROWS.replace(",", " "),
        "among column 1, column 2\\.",
    ),
    "xml": ('<?xml version="1.0"?>\n<log>\n<r> 1 2 </r>\n<r> 3 4 </r>\n</log>\n', "not a table"),
    "json": ("[\n[1, 2, 3, 4],\n[3, 4, 5, 6]\n]", "not a table"),
    "text in the last row": (PLAIN + "700,leak\n", "Row 6, column 2"),
    "two pressures": (with_column(5, "P2 (kPa)," + HEADER.strip()), "column 1 'P2.*column 3 'Pressure"),
    "no header": (ROWS, "No volume was found among column 1, column 2.*--volume"),
    "volts": (PLAIN.replace("kPa", "V"), "'V' is not a unit of pressure.*--pressure 2:UNIT"),
    "wrong dimension": (PLAIN.replace("kPa", "mL"), "not a unit of pressure"),
    "too few": (HEADER + "1,2\n3,4\n", "Too few points"),
    "empty": ("", "empty"),
    "header only": (HEADER, "No row holds"),
    "nothing changes": (HEADER + "1,2\n" * 4, "Neither"),
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_every_way_of_saving_gives_the_same_trace(saved, text):
    trace = read(saved(text))
    assert trace.has_units
    assert trace.V == pytest.approx(np.array(V) * 1e-6, rel=1e-14)
    assert trace.P == pytest.approx(np.array(P) * 1e3, rel=1e-14)


@pytest.mark.parametrize(("text", "message"), REFUSALS.values(), ids=REFUSALS)
def test_a_refusal_names_its_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(text))


@pytest.mark.parametrize(
    "case", ["footer", "summary", "results below", "comment among rows", "repeated header"]
)
def test_rows_left_out_are_reported(saved, case):
    assert any(note.startswith("Left out") for note in read(saved(SAME_TABLE[case])).notes)


def test_the_decimal_setting_settles_an_ambiguous_mark(saved):
    path = saved(REFUSALS["mark may group"][0])
    assert read(path, decimal="comma").P[0] == 100300
    assert read(path, decimal="point").P[0] == pytest.approx(100.3)


@pytest.mark.parametrize(
    ("header", "encoding", "scale"),
    [
        ("V (cm³),P (kPa),T (°C)", "cp1252", 1e-6),
        ("V (µL),P (kPa),T (°C)", "cp1252", 1e-9),
        ("Volume (m³),Pression (kPa),Température (°C)", "cp1252", 1),
        ("Objem (ml),Tlak (kPa),Teplota měřená (°C)", "cp1250", 1e-6),
        ("Объем (mL),Давление (kPa),Температура (°C)", "cp1251", 1e-6),
        ("体积 (mL),压力 (kPa),温度 (℃)", "gbk", 1e-6),
        ("体積 (mL),圧力 (kPa),温度 (℃)", "cp932", 1e-6),
        ("Volumen (m³),Presión (kPa),T (°C)", "cp1252", 1),
        ("V (cm³),P (kPa),T (°C)", "utf-16", 1e-6),
        ("V (cm³),P (kPa),T (°C)", "utf-16-be", 1e-6),
    ],
)
@pytest.mark.parametrize("repeats", [1, 100])
def test_windows_code_pages_and_utf16(saved, header, encoding, scale, repeats):
    trace = read(saved(header + "\r\n3,100,20\r\n2,150,21\r\n1,300,22" * repeats, encoding))
    assert (trace.V[0], trace.P[0], trace.T[0]) == pytest.approx((3 * scale, 1e5, 293.15))


@pytest.mark.parametrize("repeats", [1, 100])
@pytest.mark.parametrize(
    ("name", "encoding", "is_read"),
    [
        ("ゲージ圧", "cp932", True),
        ("Přetlak", "cp1250", True),
        ("Nadciśnienie", "cp1250", True),
        ("Избыточное давление", "cp1251", False),
        ("P изб", "cp1251", False),
        ("Σχετική πίεση", "cp1253", False),
        ("게이지 압력", "cp949", False),
    ],
)
def test_a_gauge_pressure_in_another_code_page_is_never_taken_as_absolute(
    saved, name, encoding, is_read, repeats
):
    path = saved(f"V (mL),{name} (kPa)\n" + ROWS * repeats, encoding)
    if not is_read:
        with pytest.raises(InputError, match=r"CSV UTF-8.*P_offset=1atm"):
            read(path)
    assert read(path, P_offset=None if is_read else "1 atm").P[0] == pytest.approx(2 * 101325)


@pytest.mark.parametrize(("name", "added"), [("P изб", 101325), ("게이지 압력", 101325), ("传感器", 0)])
def test_names_in_unicode_are_not_garbled(saved, name, added):
    assert read(saved(f"V (mL),{name} (kPa)\n" + ROWS)).P[0] == pytest.approx(101325 + added)


def swing(form, count):
    """Rows of a pressure that swings about 150 kPa, with no line break after the last."""
    return HEADER + "\n".join(f"{row}.5,{form.format(150 + 40 * np.sin(row / 9))}" for row in range(count))


@pytest.mark.parametrize("form", ["{:.3f}", "{:.4e}", "{:.6g}", "{}"])
@pytest.mark.parametrize("count", [6, 60])
def test_a_last_number_that_is_cut_off_is_left_out_or_does_no_harm(saved, form, count):
    text = swing(form, count)
    whole = read(saved(text))
    assert len(whole) == count
    for lost in range(1, len(text.rpartition(",")[2])):
        trace = read(saved(text[:-lost]))
        if len(trace) < count:
            assert f"cut off within its last number: row {count + 1}" in trace.notes[-1]
        else:
            assert count < 10 or form in ("{:.6g}", "{}")
            assert trace.P[-1] == pytest.approx(whole.P[-1], rel=0.01 if count < 10 else 0.001)


@pytest.mark.parametrize(
    "pressures",
    [
        np.linspace(1, 2, 38),
        np.linspace(130, 90, 21, dtype=int),
        [101.3, 121.6, 151.9, 202.7, 304],
        [1.5, 18.4, 55.1, 3],
    ],
)
def test_a_round_last_number_without_a_line_break_is_kept(saved, pressures):
    text = HEADER + "\n".join(f"{row + 1},{each:.10g}" for row, each in enumerate(pressures))
    assert read(saved(text)).P == pytest.approx(1e3 * np.array(pressures))


def test_a_cubic_sign_alone_is_not_taken_for_a_foreign_letter(saved):
    assert read(saved(PLAIN.replace("mL", "cm³"), "cp1252")).V == pytest.approx(np.array(V) * 1e-6)


def test_a_matlab_file_is_not_a_table(tmp_path):
    savemat(tmp_path / "run.mat", {"V": np.linspace(1, 2, 500), "P": np.linspace(2, 1, 500)})
    with pytest.raises(InputError, match="binary file, not a table"):
        read(tmp_path / "run.mat")


def test_the_decimal_comma_is_noted_only_where_there_is_one(saved):
    assert "comma" in read(saved(CONTINENTAL)).notes[-1]
    assert "comma" not in " ".join(read(saved("V;P\nmL;hPa\n30;1003\n20;1505\n09;3343\n")).notes)


@pytest.mark.parametrize("above", ["", "Bench 2,22.5 °C\n,,\n", "n,load,gap,force,reading\n"])
def test_one_letter_names_are_not_units_and_each_is_found(saved, above):
    path = saved(above + "trial,m,L,F,P\n1,0,120,0,100\n2,500,110,4.9,107\n3,900,100,9.8,115\n")
    trace = read(path, length="L:mm", pressure="P:kPa", bore="2 cm")
    assert (trace.V[0], trace.P[0], trace.T) == (pytest.approx(np.pi * 1e-4 * 0.12), 1e5, None)
    with pytest.raises(InputError, match="No volume"):
        read(path, pressure="5:kPa")


def test_a_long_name_above_a_short_one_still_counts(saved):
    trace = read(saved("Syringe,Relative pressure\nV,p\nmL,kPa\n" + ROWS), volume="Syringe")
    assert trace.P[0] == pytest.approx(2 * 101325)


def test_a_bad_cell_far_down_a_long_file_is_found_by_its_row(saved):
    rows = [f"{index},{index % 7}.5" for index in range(1, 45_001)]
    assert read(saved(HEADER + "\n".join(rows))).V[-1] == pytest.approx(0.045)
    rows[40_100] = "3,oops"
    with pytest.raises(InputError, match="Row 40102,"):
        read(saved(HEADER + "\n".join(rows)))


@pytest.mark.parametrize(
    ("module", "limit"),
    [(sources, "MAX_BYTES"), (lines, "MAX_ROWS"), (grid, "MAX_COLUMNS"), (lines, "MAX_LINE_LENGTH")],
)
def test_a_file_past_a_limit_is_refused(saved, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 3)
    with pytest.raises(InputError, match="the limit is 3"):
        read(saved(PLAIN.replace("\n", ",,\n")))


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="not a file"):
        read(tmp_path)


PIECES = [
    *',;\t |"#()[]\n\n\n\0.-:/',
    "1",
    "25",
    "1,5",
    "1e308",
    "nan",
    "V",
    "P",
    "t",
    "kPa",
    "mL",
    "°C",
    HEADER,
]


@settings(max_examples=200)
@given(st.lists(st.tuples(st.integers(0, len(PLAIN)), st.sampled_from(PIECES) | st.text(max_size=3))))
def test_a_damaged_file_gives_a_trace_or_a_message(tmp_path_factory, edits):
    text = PLAIN
    for place, piece in edits:
        text = text[:place] + piece + text[place:]
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_text(text, encoding="utf-8")
    try:
        assert np.isfinite(read(path).P).all()
    except InputError as error:
        assert str(error).startswith(str(path))


@pytest.mark.parametrize(
    "title", ["All pressures are gauge", "# Sensor: 0-30 psig", "Run 4\nGauge pressure, bench 2\n"]
)
def test_a_gauge_that_only_a_title_speaks_of_is_asked_about(saved, title):
    path = saved(f"{title}\nV (mL),P (kPa)\n{ROWS}")
    with pytest.raises(InputError, match=r"speaks of a gauge.*P_offset=1atm"):
        read(path)
    assert read(path, P_offset="1 atm").P[0] == pytest.approx(2 * 101325)
    assert read(saved(f"{title}\nV (mL),Absolute pressure (kPa)\n{ROWS}")).P[0] == pytest.approx(101325)


@pytest.mark.parametrize(
    "title", ["Pressure at different volumes", "Strain gauge lab", "Pressure gauge: absolute"]
)
def test_other_titles_leave_a_pressure_absolute(saved, title):
    assert read(saved(f"{title}\nV (mL),P (kPa)\n{ROWS}")).P[0] == pytest.approx(101325)
