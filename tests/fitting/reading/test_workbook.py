import numpy as np
import openpyxl
import pytest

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


def test_a_damaged_workbook_is_refused(saved):
    path = saved(Data=TABLE)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match="no readable xlsx"):
        read(path)
