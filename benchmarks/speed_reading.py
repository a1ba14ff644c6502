"""`read` on each form of file, beside the faster of pandas and numpy.loadtxt, which are told the layout.

Usage: speed_reading.py [ROWS] [FORM ...]. The memory is the peak that Python and NumPy allocate in one read.
"""

import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xlwt
from measuring import compare, seconds

import fitting

V, P, T = NAMES = ["V (mL)", "P (kPa)", "T (K)"]
MOST_ROWS = {"xls": 65_000, "ods": 20_000}  # The format's own limit, and what odfpy writes in a minute.


def table(rows):
    turns = np.arange(rows) / 100
    noise = 1 + 0.003 * np.random.default_rng(0).standard_normal((3, rows))
    columns = np.array([500 + 300 * np.cos(turns), 200 + 90 * np.sin(turns), 400 + 50 * np.sin(turns)])
    return pd.DataFrame(dict(zip(NAMES, (columns * noise).round(4), strict=True)))


def clock(rows):
    start = np.datetime64("2030-01-31T23:55:00.000")
    return np.strings.replace((start + 10 * np.arange(rows)).astype(str), "T", " ")


def lines(path, header, form, *columns):
    path.write_text(header + "".join(map(form.format, *columns)))


def loadtxt(path, **options):
    return partial(np.loadtxt, path, **{"delimiter": ",", "skiprows": 1} | options)


# Each form writes a frame to a path, and returns the options of `read` and the peers' ways to read it.


def plain(path, frame):
    frame.to_csv(path, index=False)
    return {}, [loadtxt(path), partial(pd.read_csv, path)]


def decimal_commas(path, frame):
    frame.to_csv(path, index=False, sep=";", decimal=",", lineterminator="\r\n")
    return {}, [partial(pd.read_csv, path, sep=";", decimal=",")]


def utf16(path, frame):
    frame.to_csv(path, index=False, sep="\t", encoding="utf-16")
    options = {"delimiter": "\t", "encoding": "utf-16"}
    return {}, [loadtxt(path, **options), partial(pd.read_csv, path, **options)]


def clock_times(path, frame):
    frame.assign(Time=clock(len(frame))).to_csv(path, index=False)
    return {}, [partial(pd.read_csv, path, parse_dates=["Time"], date_format="ISO8601")]


def missing_readings(path, frame):
    frame.assign(**{P: frame[P].mask(frame.index % 2 == 1)}).to_csv(path, index=False)
    return {}, [lambda: pd.read_csv(path).dropna()]


def units_beside_numbers(path, frame):
    lines(path, "V,P\n", "{} mL,{} kPa\n", frame[V], frame[P])
    return {}, [loadtxt(path, converters=lambda cell: float(cell.partition(" ")[0]))]


def stamped_log(path, frame):
    lines(path, "", "{} -> {} {}\n", np.strings.slice(clock(len(frame)), 11, None), frame[V], frame[P])
    split = partial(pd.read_csv, path, sep=" ", header=None, usecols=[0, 2, 3])
    return {"volume": "2:mL", "pressure": "3:kPa"}, [lambda: pd.to_timedelta(split()[0])]


def labelled_log(path, frame):
    lines(path, "", "V = {} mL, P = {} kPa\n", frame[V], frame[P])
    return {}, [loadtxt(path, delimiter=" ", skiprows=0, usecols=(2, 6))]


def stacked_runs(path, frame):
    half = len(frame) // 2
    path.write_text(f"Cold\n{frame[:half].to_csv(index=False)}Warm\n{frame[half:].to_csv(index=False)}")
    return {"run": 2}, [loadtxt(path, skiprows=half + 4), partial(pd.read_csv, path, skiprows=half + 3)]


def side_by_side(path, frame):
    pressures = frame[P].to_numpy().reshape(100, -1)
    pd.DataFrame(np.column_stack([frame[V][: pressures.shape[1]], *pressures])).to_csv(
        path, index=False, header=False
    )
    return {"volume": "1:mL", "pressure": "2-101:kPa"}, [loadtxt(path, skiprows=0)]


def xlsx(path, frame):
    frame.to_excel(path, index=False, engine="xlsxwriter")
    return {}, [partial(pd.read_excel, path, engine="calamine")]


def ods(path, frame):
    frame.to_excel(path, index=False, engine="odf")
    return {}, [partial(pd.read_excel, path, engine="calamine")]


def xls(path, frame):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for (row, column), cell in np.ndenumerate(np.array([NAMES, *frame.to_numpy().tolist()], object)):
        sheet.write(row, column, cell)
    book.save(path)
    return {}, [partial(pd.read_excel, path, engine="calamine")]


TEXTS = [plain, decimal_commas, utf16, clock_times, missing_readings, units_beside_numbers]
TEXTS += [stamped_log, labelled_log, stacked_runs, side_by_side]
FORMS = {form.__name__: form for form in [*TEXTS, xlsx, ods, xls]}


def measure(folder, name, rows):
    path = Path(folder) / f"data.{'csv' if FORMS[name] in TEXTS else name}"
    options, peers = FORMS[name](path, table(rows))
    ours = partial(fitting.read, path, **options)
    ours()
    tracemalloc.start()
    ours()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    label = f"{name}, {rows:,} rows, {path.stat().st_size / 1e6:.0f} MB read in {peak / 1e6:.0f} MB"
    compare(label, ours, min(peers, key=seconds), repeats=3)


if __name__ == "__main__":
    count = int(float(sys.argv[1])) if sys.argv[1:] else 100_000
    with tempfile.TemporaryDirectory() as scratch:
        for each in sys.argv[2:] or FORMS:
            measure(scratch, each, min(count, MOST_ROWS.get(each, count)))
