import datetime
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
import xlwt

from cycles.errors import InputError
from fitting.reading import read, workbook

TABLE = [["V (mL)", "P (kPa)"], [60, 101.325], [40, 151.988], [20, 303.975]]


@pytest.fixture
def saved(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook(write_only=True)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "data.xlsx")
        return tmp_path / "data.xlsx"

    return save


def test_the_sheet_with_a_trace_is_found_among_others(saved):
    shifted = [["Boyle's law"], [], *([None, *row] for row in TABLE)]
    trace = read(saved(Notes=[["by hand"]], Empty=[], Marks=[[1, 2], [3, 4]], Data=shifted))
    assert trace.P == pytest.approx([101325, 151988, 303975])
    assert trace.notes[:2] == ("Sheet: 'Data'.", "Volume: column 2 'V (mL)', in mL.")


def test_numbers_stored_as_text_with_decimal_commas(saved):
    rows = [TABLE[0], [60, "101,5"], [40, "152,25"], [20, "1.304,5"]]
    assert read(saved(Data=rows)).P == pytest.approx([101500, 152250, 1304500])


def test_stored_numbers_may_stand_among_text_with_decimal_commas(saved):
    rows = [TABLE[0], [60, 101.325], [40.5, "152,25"], [2e-7, 1.5e20]]
    trace = read(saved(Data=rows))
    assert (trace.V[2], *trace.P) == pytest.approx([2e-13, 101325, 152250, 1.5e23], rel=1e-15, abs=0)


def test_text_pasted_into_one_column(saved):
    assert read(saved(Data=[["{},{}".format(*row)] for row in TABLE])).P[0] == 101325


def test_two_sheets_of_data_need_a_choice(saved):
    path = saved(First=TABLE, Second=[TABLE[0], *TABLE[:0:-1]])
    with pytest.raises(InputError, match=r"First.*Second.*--sheet"):
        read(path)
    assert np.array_equal(read(path, sheet="second").V, read(path, sheet=1).V[::-1])
    with pytest.raises(InputError, match="Did you mean 'First'"):
        read(path, sheet="Frist")


def test_a_text_cell_is_refused_by_its_row_in_the_sheet(saved):
    with pytest.raises(InputError, match=r"Row 4, column 2 .*'leak'"):
        read(saved(Data=[[], *TABLE[:2], [50, "leak"], *TABLE[2:]]))


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_WORKBOOK_CELLS"])
def test_a_workbook_past_a_limit_is_refused(saved, monkeypatch, limit):
    monkeypatch.setattr(workbook, limit, 7)
    with pytest.raises(InputError, match="the limit is 7"):
        read(saved(Data=TABLE))


def test_a_stray_far_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "V", "oops"  # Loading this would take 500 GB.
    book.save(tmp_path / "stray.xlsx")
    with pytest.raises(InputError, match="row 1,000,000 and column 16,384"):
        read(tmp_path / "stray.xlsx")


def test_a_stray_far_cell_is_refused_before_an_xls_or_ods_workbook_is_opened(tmp_path, monkeypatch):
    old = xlwt.Workbook()
    old.add_sheet("Data").write(60_000, 250, "oops")
    old.save(tmp_path / "stray.xls")
    filled = '<table:table-cell office:value-type="float" office:value="1"/>'
    empty = '<table:table-cell table:number-columns-repeated="250"/>'
    gap = f'<table:table-row table:number-rows-repeated="60000">{empty}</table:table-row>'
    with zipfile.ZipFile(tmp_path / "stray.ods", "w") as archive:
        stray = f"<table:table-row>{empty}{filled}{empty}</table:table-row>"
        archive.writestr("content.xml", f'<table:table table:name="Data">{gap}{stray}{gap}</table:table>')
    monkeypatch.setattr(workbook, "CalamineWorkbook", None)
    for name in ("stray.xls", "stray.ods"):
        with pytest.raises(InputError, match="row 60,001 and column 251"):
            read(tmp_path / name)


def test_hidden_sheets_and_far_cells_that_are_only_formatted_do_not_count(saved):
    path = saved(Old=[TABLE[0], *TABLE[:0:-1]], Data=TABLE)
    book = openpyxl.load_workbook(path)
    book["Old"].sheet_state, book["Data"]["XFD9000"].number_format = "hidden", "0.00"
    book.save(path)
    assert read(path).V[0] == read(path, sheet=1).V[0] == read(path, sheet="Old").V[-1]


def test_xls_ods_and_text_that_is_called_xls(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for (row, column), cell in np.ndenumerate(np.array(TABLE, object)):
        sheet.write(row, column, cell)
    book.save(tmp_path / "old.xls")
    frame = pd.DataFrame(TABLE[1:], columns=TABLE[0])
    frame.to_excel(tmp_path / "open.ods")
    frame.to_csv(tmp_path / "text.xls", sep="\t")
    for name in ("old.xls", "open.ods", "text.xls"):
        assert read(tmp_path / name).P == pytest.approx([101325, 151988, 303975])


@pytest.mark.parametrize("header", ["P (kPa)", "T (K)"])
def test_formulas_without_values_ask_for_the_workbook_to_be_saved(saved, header):
    names = ["V (mL)", "x" if header == "P (kPa)" else "P (kPa)", header]
    with pytest.raises(InputError, match=r"Row 2, column 3 .*save it once"):
        read(saved(Data=[names, *([*row, "=2*A2"] for row in TABLE[1:])]))


def test_formulas_stored_as_zero_are_refused_only_where_they_are_used(tmp_path):
    def with_values(values):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
            sheet = book.add_worksheet()
            for row, (cells, value) in enumerate(zip(TABLE, ["other", *values], strict=True)):
                sheet.write_row(row, 0, cells)
                sheet.write(row, 2, *(("=A2", None, value) if row else (value,)))
        return tmp_path / "a.xlsx"

    assert read(with_values([0, 1, 2]), pressure="other:Pa").P.tolist() == [0, 1, 2]
    assert read(with_values([0, 0, 0])).P[0] == 101325
    with pytest.raises(InputError, match="save it once"):
        read(with_values([0, 0, 0]), pressure="other:Pa")


@pytest.mark.parametrize(
    "cell",
    [
        lambda step: step,
        lambda step: datetime.timedelta(hours=30) + step,
        lambda step: datetime.datetime(2030, 1, 1, 23, 59, 59, 500_000) + step,
        lambda step: (datetime.datetime(2030, 1, 1, 9) + step).time(),
    ],
    ids=["duration", "long duration", "date and time", "time"],
)
def test_time_cells_are_seconds(saved, cell):
    times = ["Time", *(cell(datetime.timedelta(seconds=step / 2)) for step in range(3))]
    trace = read(saved(Data=[[time, *row] for time, row in zip(times, TABLE, strict=True)]))
    assert trace.time == pytest.approx([0, 0.5, 1], abs=1e-3)


def test_a_damaged_workbook_is_refused(saved):
    path = saved(Data=TABLE)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match="damaged workbook"):
        read(path)
