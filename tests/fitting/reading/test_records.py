"""Files that hold more or less than one whole table: runs, cycles side by side, gaps and clocks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cycles.errors import InputError
from fitting.reading import read
from fitting.reading.clocks import all_seconds

TIME = np.arange(60) / 10
V, P = 100 + 5 * np.cos(TIME), 101 + 2 * np.sin(TIME)
HEADER = "Time (s),Volume (mL),Pressure (kPa)\n"


def rows(*columns, missing=""):
    return "".join(",".join(map(str, row)) + "\n" for row in zip(*columns, strict=True)).replace(
        "nan", missing
    )


def only(values, kept):
    sparse = np.full(len(values), np.nan)
    sparse[kept] = values[kept]
    return sparse


def without(values, lost):
    return only(values, np.delete(np.arange(len(values)), lost))


FIRST, SECOND = rows(TIME, V, P), rows(TIME, V, 2 * P)
STACKED = {
    "titles": f"Export\nCold\n{HEADER}\n{FIRST}\nExport\nWarm\n{HEADER}\n{SECOND}",
    "labels": f"{HEADER}{FIRST}Run 2, higher pressure\n{SECOND}",
    "headers": HEADER + FIRST + HEADER + SECOND,
    "comment headers": f"# {HEADER}{FIRST}# {HEADER}{SECOND}",
    "label in a column that is not used": f"{HEADER}{FIRST}Again,,\n{rows(TIME + 6, V, 2 * P)}",
    "empty row": f"{HEADER}{FIRST}\n{SECOND}",
    "a label over every column": f"{HEADER}{FIRST}Run 2,load (50 g),hot\n{SECOND}",
    "nothing between": HEADER + FIRST + SECOND,
    "results between": f"{HEADER}{FIRST}Cycle,Work,Power\n1,2,3\n2,2,3\n{HEADER}{SECOND}",
    "comment": f"{HEADER}{FIRST}# again\n{SECOND}",
    "other columns and units": f"{HEADER}{FIRST}Mean,100,101\nP (bar),V (mL)\n{rows(P / 50, V)}",
    "other units in a comment": f"{HEADER}{FIRST}# t (s),V (mL),P (bar)\n{rows(TIME + 6, V, P / 50)}",
    "one more column": f"{HEADER}{FIRST}{HEADER.strip()},T (K)\n{rows(TIME, V, 2 * P, P)}",
}


@pytest.mark.parametrize("text", STACKED.values(), ids=STACKED)
def test_stacked_runs_are_named_and_chosen(saved, text):
    path = saved(text)
    with pytest.raises(InputError, match=r"holds 2 runs \(1: .*; 2: .*--run N"):
        read(path)
    for run in (1, 2):
        trace = read(path, run=run)
        assert (trace.V, trace.P) == (pytest.approx(V * 1e-6), pytest.approx(run * P * 1e3))
        assert any(note.startswith(f"Run {run} of 2") for note in trace.notes)
    with pytest.raises(InputError, match="There is no run 3"):
        read(path, run=3)


def test_runs_go_by_their_titles_and_one_damaged_run_spoils_no_other(saved, run):
    path = saved(STACKED["titles"].replace("105.0", "leak", 1))
    with pytest.raises(InputError, match="1: 'Cold', from row 5; 2: 'Warm', from row 70"):
        read(path)
    work = np.trapezoid(2 * P, V) * 1e-3
    assert run(f"fit {path} --run 2 --json").json()["work"] == pytest.approx(work, rel=0.1)


def test_runs_in_a_frame_are_chosen_or_read_as_one():
    frame = {"t (s)": np.tile(TIME, 2), "V (mL)": np.tile(V, 2), "P (kPa)": np.concatenate([P, 2 * P])}
    assert read(frame, run=2).P == pytest.approx(2e3 * P)
    assert len(read(frame, time="none")) == 120


@pytest.mark.parametrize("slip", [0, 99])
def test_one_wrong_time_starts_no_run(saved, slip):
    assert len(read(saved(HEADER + rows(np.where(TIME == 3, slip, TIME), V, P)))) == 60


@pytest.mark.parametrize("order", [slice(None, None, -1), np.argsort(V)], ids=["newest first", "by volume"])
def test_rows_are_read_in_the_order_of_time(saved, order):
    trace = read(saved(HEADER + rows(TIME[order], V[order], P[order])))
    assert (trace.time, trace.P) == (pytest.approx(TIME), pytest.approx(P * 1e3))


@pytest.mark.parametrize("summary", ["Mittel,100,101\nσ,3,1\n", ",,\n,100,101\n,3,1\n"])
def test_a_summary_is_no_data_whatever_it_is_called(saved, summary):
    assert read(saved(HEADER + FIRST + summary)).P == pytest.approx(P * 1e3)


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (1, 0, 3, 2)], ids=["time first", "time last"])
@pytest.mark.parametrize(("delay", "tolerance"), [(0, 1e-9), (0.03, 1e-4)])
def test_sensors_with_times_of_their_own_are_paired_by_them(saved, order, delay, tolerance):
    slow = TIME[::2] + delay
    padded = [np.pad(each, (0, 30), constant_values=np.nan) for each in (slow, 101 + 2 * np.sin(slow))]
    names, columns = ["t (s)", "V (mL)", "t (s)", "P (kPa)"], [TIME, V, *padded]
    path = saved(rows(*([names[index], *columns[index]] for index in order)))
    trace = read(path)
    assert trace.time == pytest.approx(slow)
    assert trace.V == pytest.approx((100 + 5 * np.cos(slow)) * 1e-6, rel=tolerance)
    assert trace.P == pytest.approx((101 + 2 * np.sin(slow)) * 1e3)
    assert read(path, time="none").V == pytest.approx(V[:30] * 1e-6)


def test_the_length_of_each_step_is_not_the_time(saved):
    trace = read(saved("Time (s),V (mL),Loop time (s),P (kPa)\n" + rows(TIME, V, [0.1] * 60, P)))
    assert trace.time == pytest.approx(TIME)


def test_times_of_their_own_in_different_units_are_refused(saved):
    with pytest.raises(InputError, match=r"times of their own.*--time none"):
        read(saved("t (s),V (mL),t (ms),P (kPa)\n" + rows(TIME, V, 2000 * TIME, P)))


@pytest.mark.parametrize("stamp", ["10:11:{:06.3f} -> ", "[2030-01-31 10:11:{:06.3f}] "])
@pytest.mark.parametrize("form", ["{},{}", "{} {}", "V:{},P:{}"])
def test_a_serial_monitor_s_stamp_is_the_time(saved, stamp, form):
    lines = [stamp.format(time) + form.format(*row) for time, *row in zip(TIME, V, P, strict=True)]
    trace = read(
        saved("\n".join([stamp.format(0) + "Sensor ready", *lines])), volume="2:mL", pressure="3:kPa"
    )
    assert (trace.time, trace.P) == (pytest.approx(TIME), pytest.approx(P * 1e3))


def test_a_file_of_one_run_has_no_second(saved):
    assert len(read(saved(HEADER + FIRST), run=1)) == 60
    with pytest.raises(InputError, match="holds one run"):
        read(saved(HEADER + FIRST), run=2)


@pytest.mark.parametrize("header", ["", "Time,Volume,1,2,3\n"])
def test_cycles_side_by_side_follow_one_another(saved, header):
    path = saved(header + rows(TIME, V, P, 2 * P, only(3 * P, slice(50))))
    trace = read(path, time="1:s", volume="2:mL", pressure="3-5:kPa")
    assert trace.P == pytest.approx(np.concatenate([P, 2 * P, 3 * P[:50]]) * 1e3)
    assert trace.V == pytest.approx(np.tile(V, 3)[:170] * 1e-6)
    assert trace.time == pytest.approx(np.arange(170) / 10)


@pytest.mark.parametrize("missing", ["", "NaN", "n/a", "#N/A", "-", "#DIV/0!"])
def test_a_lone_missing_reading_drops_its_row(saved, missing):
    trace = read(saved(HEADER + rows(without(TIME, 9), V, without(P, 20), missing=missing)))
    assert trace.P == pytest.approx(np.delete(P, 20) * 1e3)
    assert trace.time == pytest.approx(np.delete(TIME, 20))
    assert "row 22 (column 3" in trace.notes[-1]


def test_a_pause_overnight_is_counted(saved):
    text = HEADER + rows(["16:59:00", "17:00:00", "09:10:00"], V[:3], P[:3])
    assert read(saved(text)).time.tolist() == [0, 60, 60 + 16 * 3600 + 600]


DATED = ["%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M:%S", "%m/%d/%y %I:%M:%S %p", "%a %b %d %H:%M:%S %Y"]
DATED += ["%Y-%m-%dT%H:%M:%S-05:00", "%d-%b-%Y %H:%M:%S", "%Y/%m/%d,%H:%M:%S", "%d/%m/%Y,%I:%M:%S,%p"]


@pytest.mark.parametrize("form", DATED)
@pytest.mark.parametrize("missing", ["", "n/a"], ids=["by NumPy", "cell by cell"])
def test_whole_days_between_rows_are_counted(saved, form, missing):
    seconds = np.cumsum(np.arange(60) ** 3)
    stamps = [(np.datetime64("2028-02-20T11:59:00") + each).item().strftime(form) for each in seconds]
    header = ",".join(["Date", "Time", "Half"][: form.count(",") + 1]) + ",V (mL),P (kPa)\n"
    trace = read(saved(header + rows(stamps, V, without(P, 30), missing=missing)))
    assert trace.time.tolist() == np.delete(seconds, 30).tolist()


@pytest.mark.parametrize(
    ("header", "date"),
    [("Day", "{} Jan 2030"), ("Day", '"Jan {}, 2030"'), ("Date", "475{}"), ("Date", "203001{}")],
)
def test_a_date_in_its_own_column_counts_however_it_is_written(saved, header, date):
    lines = [f"{date.format(day)},10:00:15,{60 - day},{100 + day}" for day in (14, 15, 17)]
    trace = read(saved("\n".join([f"{header},Time,V (mL),P (kPa)", *lines, ""])))
    assert trace.time.tolist() == [0, 86400, 259200]


def test_dates_that_may_be_either_way_round(saved):
    def times(*days):
        return read(saved(HEADER + rows([f"{day}/2030 10:00:00" for day in days], V[:3], P[:3]))).time

    for days in (["01/02", "01/03", "01/04"], ["01/02", "02/02", "03/02"]):
        assert times(*days).tolist() == [0, 86400, 172800]
    with pytest.raises(InputError, match=r"days between '01/02/2030.*--time none"):
        times("01/02", "01/05", "01/09")


@given(st.lists(st.tuples(st.integers(0, 10**7), st.sampled_from([0, 1, 3])), min_size=1))
def test_clocks_of_any_widths_are_read_alike_in_bulk(readings):
    cells = [
        f"{t // 3600000}:{t // 60000 % 60:02}:{t % 60000 / 1000:0{2 + n + bool(n)}.{n}f}" for t, n in readings
    ]
    expected = [np.dot([3600, 60, 1], [float(part) for part in cell.split(":")]) for cell in cells]
    assert all_seconds(np.array(cells), None) == pytest.approx(expected, abs=1e-9)


def test_a_long_gap_is_refused(saved):
    with pytest.raises(InputError, match=r"Row 22, column 3 .*next 9"):
        read(saved(HEADER + rows(TIME, V, without(P, slice(20, 30)))))


@given(st.integers(2, 12), st.integers(0, 11))
def test_a_slower_sensor_keeps_its_rows(step, first):
    kept = slice(first % step, None, step)
    trace = read({"V (mL)": V, "P (kPa)": only(P, kept)})
    assert (trace.V, trace.P) == (pytest.approx(V[kept] * 1e-6), pytest.approx(P[kept] * 1e3))


def test_sensors_that_take_turns_are_interpolated(saved):
    trace = read(saved(HEADER + rows(TIME, only(V, slice(0, None, 2)), only(P, slice(1, None, 4)))))
    assert trace.P == pytest.approx(P[1::4] * 1e3)
    assert trace.V == pytest.approx(V[1::4] * 1e-6, rel=3e-4)


def test_a_slow_thermometer_costs_no_rows_unless_it_is_asked_for(saved):
    path = saved("V (mL),P (kPa),T (K)\n" + rows(V, P, only(3 * P, slice(0, None, 5))))
    assert (len(read(path)), read(path).T) == (60, None)
    assert "--temperature" in read(path).notes[-1]
    assert read(path, temperature="T").T == pytest.approx(3 * P[::5])


@pytest.mark.parametrize(
    "form", ["%Y-%m-%dT%H:%M:%S.%f+01:00", "%d.%m.%Y %H:%M:%S.%f", "%I:%M:%S.%f %p", "%M:%S.%f", "%H:%M:%S"]
)
def test_a_clock_that_turns_over_gives_seconds(saved, form):
    start = np.datetime64("2030-01-31T23:59:57.300")
    stamps = [(start + np.timedelta64(100 * step, "ms")).item().strftime(form) for step in range(60)]
    time = read(saved(HEADER + rows(stamps, V, P))).time
    assert time - time[0] == pytest.approx(TIME)
